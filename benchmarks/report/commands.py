"""Times the isokern program from start to exit, on files that are made here."""

import gzip
import itertools
import json
import os
import subprocess
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import numpy.typing as npt

from .results import PROJECT, Measurements

DATA = Path(os.environ.get("ISOKERN_DATA", PROJECT.parent / "shared" / "data"))

# A child's peak memory starts at that of this process, so files are written in small pieces.


def write_sky(path: Path, millions: int, ra_span: float, least_sine: float) -> None:
    rng = np.random.default_rng(1)
    with path.open("w") as file:
        for _ in range(100 * millions):
            ra = rng.uniform(0, ra_span, 10_000).tolist()
            dec = np.degrees(np.arcsin(rng.uniform(least_sine, 1, 10_000))).tolist()
            file.writelines(map("{:.6f},{:.6f}\n".format, ra, dec))


def correlate(path: Path, scale: int) -> str:
    """The area grows with the points, so that the pairs in range do too."""
    write_sky(path, scale, 36 * scale, -1)
    return f"correlate {path} --bins log:0.01:1:20"


def pixel(path: Path, scale: int) -> str:
    with gzip.open(DATA / "tracks/cms_ttbar_digis_from_raw.csv.gz", "rt") as file:
        header, *rows = file
    with path.open("w") as file:
        file.write("event," + header)
        for event in range(20 * scale):
            file.write(f"{event},".join(["", *rows]))
    tables = f"--geometry {DATA}/pixel/cms_modules.csv.gz"
    return f"pixel {path} {tables} --layer-pairs {DATA}/pixel/cms_layer_pairs.csv"


def write_matrices(path: Path, hundred: npt.NDArray[np.float64], scale: int) -> None:
    _, rows, columns = hundred.shape
    text = "".join(" ".join(map(repr, row)) + "\n" for row in hundred.reshape(-1, columns).tolist())
    with path.open("w") as file:
        file.write(f"{4000 * scale} {rows} {columns}\n")
        file.writelines([text] * 40 * scale)


def invert(path: Path, scale: int) -> str:
    write_matrices(path, np.random.default_rng(1).normal(size=(100, 16, 16)), scale)
    return f"invert {path}"


def gp_mean(path: Path, scale: int) -> str:
    rng = np.random.default_rng(1)
    b = rng.uniform(size=(100, 16, 16))
    write_matrices(path.with_name("b.mats"), b + b.swapaxes(1, 2) + 32 * np.eye(16), scale)
    for name, rows in (("a", 16), ("c", 16), ("d", 16), ("e", 1)):
        write_matrices(path.with_name(f"{name}.mats"), rng.uniform(size=(100, rows, 1)), scale)
    return f"gp-mean {path.parent}"


def gp(path: Path, scale: int) -> str:
    rng = np.random.default_rng(1)
    with path.open("w") as file:
        for sensor in range(200 * scale):
            values = enumerate(rng.normal(size=365).tolist())
            file.writelines(f"{sensor},{day},{value:.3f}\n" for day, value in values)
    return f"gp {path} --kernel matern32 --variance 1 --length 3 --noise 1 --one-step"


def unweight(path: Path, scale: int) -> str:
    with gzip.open(DATA / "lhe/powheg_directphoton_rwgt.lhe.gz", "rt") as file:
        text = file.read()
    first, end = text.index("<event>"), text.rindex("</LesHouchesEvents>")
    with path.open("w") as file:
        file.writelines([text[:first], *[text[first:end]] * 50 * scale, text[end:]])
    return f"unweight {path}"


#: Each job writes its input at some scale and returns its arguments. Some need public data.
JOBS: dict[Callable[[Path, int], str], Path | None] = {
    correlate: None,
    pixel: DATA / "tracks",
    invert: None,
    gp_mean: None,
    gp: None,
    unweight: DATA / "lhe",
}


def run(launch: list[str], arguments: str, folder: Path) -> dict[str, float]:
    summary = folder / "summary.json"
    command = [*launch, *arguments.split(), "-o", str(folder / "out"), "--summary", str(summary)]
    start = time.perf_counter()
    _, status, usage = os.wait4(os.posix_spawnp(command[0], command, os.environ), 0)
    seconds = time.perf_counter() - start
    if status != 0:
        raise subprocess.CalledProcessError(os.waitstatus_to_exitcode(status), command)
    inner = {k: v for k, v in json.loads(summary.read_text()).items() if k.endswith("ing_seconds")}
    return {"seconds": seconds, "peak_bytes": 1024 * usage.ru_maxrss, **inner}


def whole_commands(programs: Path) -> Measurements:
    """Each command at a usual size and at ten times that, on the default backend."""
    launch = [str(programs / "isokern")]
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        found = {"command/info/1": run(launch, "info", folder)}
        if (DATA / "sky").exists():
            course = f"{DATA}/sky/data_100k_arcmin.txt.gz {DATA}/sky/flat_100k_arcmin.txt.gz"
            found["command/course/1"] = run(launch, f"correlate {course} --unit arcmin", folder)
        for (job, data), scale in itertools.product(JOBS.items(), (1, 10)):
            if data is not None and not data.exists():
                continue
            with tempfile.TemporaryDirectory() as inputs:
                arguments = job(Path(inputs) / "input", scale)
                row = run(launch, arguments, folder)
                if scale == 10:
                    row["cpu_seconds"] = run(launch, arguments + " --backend openmp", folder)[
                        "seconds"
                    ]
                size = sum(path.stat().st_size for path in Path(inputs).iterdir())
            found[f"command/{job.__name__}/{scale}"] = row | {"bytes": size}
    return found


def by_ranks(programs: Path, counts: dict[str, list[int]]) -> Measurements:
    """A job like bench_sky's survey, with each backend's numbers of ranks."""
    found: Measurements = {}
    outputs = set()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        write_sky(folder / "octant", 1, 90, 0)
        for backend, all_ranks in counts.items():
            for ranks in all_ranks:
                launch = ["mpirun", "-n", str(ranks), str(programs / "isokern")]
                job = f"correlate {folder}/octant --bins log:0.01:10:20 --backend {backend}"
                job += " --threads 1"
                found[f"mpi/{backend}/{ranks}"] = run(launch, job, folder)
                outputs.add((folder / "out").read_bytes())
    if len(outputs) != 1:
        raise RuntimeError("the output depends on the backend or the number of ranks")
    return found
