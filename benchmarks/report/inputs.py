"""Generated input files for the program. Each is written in small pieces."""

import datetime
import gzip
from pathlib import Path

import numpy as np
import numpy.typing as npt

from .results import DATA

POWHEG_FILE = DATA / "lhe/powheg_directphoton_rwgt.lhe.gz"
LHE_START = "<LesHouchesEvents>\n<init>\n2212 2212 6500 6500 0 0 0 0 4 1\n-1 -1 1 1\n</init>\n"
LHE_END = "</LesHouchesEvents>\n"


def write_sky(path: Path, millions: int, ra_span: float, least_sine: float) -> None:
    rng = np.random.default_rng(1)
    with path.open("w") as file:
        for _ in range(100 * millions):
            ra = rng.uniform(0, ra_span, 10_000).tolist()
            dec = np.degrees(np.arcsin(rng.uniform(least_sine, 1, 10_000))).tolist()
            file.writelines(map("{:.6f},{:.6f}\n".format, ra, dec))


def write_course(folder: Path) -> list[Path]:
    """Two catalogues like the course's: gzip, of 100,000 even points in an octant, in arcmin."""
    rng = np.random.default_rng(1)
    paths = [folder / "data.txt.gz", folder / "randoms.txt.gz"]
    for path in paths:
        ra, sine = rng.uniform(size=(2, 100_000))
        np.savetxt(path, np.transpose([5400 * ra, 60 * np.degrees(np.arcsin(sine))]), "%.6f")
    return paths


def write_box(path: Path, points: int, sides: tuple[float, float, float]) -> None:
    """Even points, with weights from 1 to 2."""
    rng = np.random.default_rng(1)
    with path.open("w") as file:
        file.write("x,y,z,w\n")
        for _ in range(points // 10_000):
            columns = rng.uniform((0, 0, 0, 1), (*sides, 2), (10_000, 4)).T.tolist()
            file.writelines(map("{:.4f},{:.4f},{:.4f},{:.3f}\n".format, *columns))


def write_matrices(path: Path, hundred: npt.NDArray[np.float64], copies: int) -> None:
    _, rows, columns = hundred.shape
    text = "".join(" ".join(map(repr, row)) + "\n" for row in hundred.reshape(-1, columns).tolist())
    with path.open("w") as file:
        file.write(f"{100 * copies} {rows} {columns}\n")
        file.writelines([text] * copies)


def smooth_series(rng: np.random.Generator, count: int) -> npt.NDArray[np.float64]:
    """Values that correlate over a few steps, with noise."""
    bump = np.exp(-np.abs(np.arange(-15, 16)) / 2)
    signal = np.convolve(rng.normal(size=count + 30), bump, "valid")
    return np.asarray(signal + rng.normal(0, 0.5, count))


def write_daily_readings(path: Path, sensors: int, days: range) -> None:
    rng = np.random.default_rng(1)
    with path.open("w") as file:
        for sensor in range(sensors):
            values = zip(days, smooth_series(rng, len(days)).tolist(), strict=True)
            file.writelines(f"{sensor},{day},{value:.3f}\n" for day, value in values)


def write_hourly_readings(path: Path, sensors: int) -> None:
    """A year of them, with names and ISO times."""
    rng = np.random.default_rng(1)
    start = datetime.datetime(2024, 1, 1)
    dates = [(start + datetime.timedelta(hours=hour)).isoformat() for hour in range(8760)]
    with path.open("w") as file:
        for sensor in range(sensors):
            values = zip(dates, rng.normal(20, 5, len(dates)).tolist(), strict=True)
            file.writelines(f"station{sensor},{date}Z,{value:.2f}\n" for date, value in values)


def lhe_events(count: int, seed: int) -> tuple[str, float]:
    """Events as MadGraph writes them, with six particles and nine variations; and their sum."""
    rng = np.random.default_rng(seed)
    particle = " 21 1 1 2 501 502" + " %+.10e" * 4 + " 0.0000000000e+00 0.0000e+00 9.0000e+00\n"
    variations = "".join(f"<wgt id='{k}'> %+.7e </wgt>\n" for k in range(9))
    head = "<event>\n 6 1 %+.7e 91.2 0.0075 0.118\n"
    event = f"{head}{particle * 6}<rwgt>\n{variations}</rwgt>\n</event>\n"
    weights = rng.lognormal(0, 1.2, (count, 1))
    momenta = rng.normal(0, 50, (count, 24))
    rows = np.hstack([weights, momenta, weights * np.linspace(0.6, 1.4, 9)])
    return "".join(event % tuple(row) for row in rows.tolist()), weights.sum()


def write_powheg(path: Path, thousands: int) -> bool:
    """Copies of the public POWHEG file's 1,000 events. Returns whether generated ones stand in."""
    generated = not POWHEG_FILE.exists()
    if generated:
        text = LHE_START + lhe_events(1000, 1)[0] + LHE_END
    else:
        text = gzip.decompress(POWHEG_FILE.read_bytes()).decode()
    first, end = text.index("<event>"), text.rindex("</LesHouchesEvents>")
    with path.open("w") as file:
        file.writelines([text[:first], *[text[first:end]] * thousands, text[end:]])
    return generated
