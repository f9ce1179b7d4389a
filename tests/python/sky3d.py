"""The public tables of pair counts in space, and the jobs that must give them.

Each of CASES is called as `case(data, run, means)`. `data` is the folder of public data, and `run`
takes a Job and returns its Result, from the program or from the package. With `means` the jobs
also ask for mean separations, which are slow.
"""

from dataclasses import dataclass, replace
from functools import cache, partial
from pathlib import Path

import numpy as np
import pandas as pd
from astropy.io import fits
from numpy.testing import assert_allclose, assert_array_equal
from scipy.integrate import quad


@dataclass(frozen=True)
class Catalogue:
    """The columns are x, y, z, or ra, dec and perhaps distance or cz; and perhaps a weight."""

    table: pd.DataFrame
    path: Path | None = None  # A file of the same columns, in any letter case.


@dataclass(frozen=True)
class Job:
    mode: str
    edges: np.ndarray
    data: Catalogue
    randoms: Catalogue | None = None
    cross: Catalogue | None = None
    cross_randoms: Catalogue | None = None
    weight: str | None = None  # The column of every catalogue that has it.
    mu_bins: int | None = None
    pi_edges: np.ndarray | None = None
    signed: bool = False
    box: tuple[float, float, float] | None = None
    omega_m: float | None = None
    mean_separation: bool = False
    projection: str | None = None  # "multipoles" or "wp".
    rebin: int = 1  # For the projection alone.


@dataclass(frozen=True)
class Result:
    """Columns by the names that `isokern correlate` gives them. Edges may be left out."""

    bins: pd.DataFrame
    projection: pd.DataFrame | None = None


def read_exactly(path):
    """Some releases of pandas round a number's last digits in their own way."""
    return pd.DataFrame(np.genfromtxt(path, delimiter=",", names=True))


def read(data, name):
    return read_exactly(data / "sky3d" / name)


@cache
def catalogue(path):
    if path.suffix != ".fits":
        return Catalogue(read_exactly(path), path)
    rows = fits.getdata(path)
    return Catalogue(pd.DataFrame({n.lower(): rows[n].astype(float) for n in rows.names}), path)


def compare(found, expected, names):
    """Counts must be equal. Sums of weights are promised to 1e-9, and xi is a ratio of those."""
    assert len(found) == len(expected)
    for name in expected.columns.intersection(found.columns):
        if name.endswith(("_lo", "_hi")):
            assert_allclose(found[name], expected[name], rtol=1e-6, atol=1e-15, err_msg=name)
    for name in names:
        if name in ("DD", "DR", "RD", "RR"):
            assert_array_equal(found[name], expected[name], err_msg=name)
        elif name.endswith("_w") or name.startswith("mean"):
            assert_allclose(found[name], expected[name], rtol=1e-9, err_msg=name)
        else:
            assert_allclose(found[name], expected[name], rtol=1e-8, atol=1e-8, err_msg=name)


def compare_corrfunc(found, path, job):
    """It counts ordered pairs, does not weigh its mean rp, and prints eight decimals."""
    pairs, mean_rp, log_rp_hi, pi_hi, mean_weight = np.loadtxt(path, unpack=True)
    assert_allclose(np.log10(job.edges[1:]), np.unique(log_rp_hi), atol=1e-8)
    assert_array_equal(job.pi_edges[1:], np.unique(pi_hi))
    assert_array_equal(2 * found["DD"], pairs)
    if job.weight:
        assert_allclose(found["DD_w"] / found["DD"], mean_weight, rtol=0, atol=1e-8)
    elif job.mean_separation:
        assert_allclose(found["mean_rp"], np.where(pairs, mean_rp, np.nan), rtol=0, atol=1e-8)


def cmass(data, means, mode, edges, **more):
    box = catalogue(data / "sky3d/cmass_box.csv.gz")
    sides = (999.99365, 999.99127, 632.2948721505829)
    return Job(mode, edges, box, weight="w", box=sides, mean_separation=means, **more)


def cmass_rppi_job(data, means):
    table = read(data, "expected_cmass_wp.csv")
    edges = np.append(table.rp_lo, table.rp_hi.iloc[-1])
    return cmass(data, means, "rppi", edges, pi_edges=np.arange(81.0))


def cmass_rppi(data, run, means):
    found = run(replace(cmass_rppi_job(data, means), projection="wp"))
    compare(found.bins, read(data, "expected_cmass_rppi.csv.gz"), ["DD", "DD_w"])
    wp = read(data, "expected_cmass_wp.csv")
    compare(found.projection, wp, ["wp"] + ["mean_rp"] * means)
    assert_array_equal(np.reshape(found.bins["DD"], (14, 80)).sum(axis=1), wp.DD)


def corrfunc_cmass(data, run, means):
    job = replace(cmass_rppi_job(data, means), weight=None)
    compare_corrfunc(run(job).bins, data / "sky3d/published_corrfunc_cmass_rppi.txt.gz", job)


def cmass_smu(data, run, means):
    job = cmass(data, means, "smu", np.arange(201.0), mu_bins=100, projection="multipoles", rebin=4)
    found = run(job)
    compare(found.bins, read(data, "expected_cmass_smu.csv.gz"), ["DD", "DD_w"])
    multipoles = read(data, "expected_cmass_multipoles.csv")
    compare(found.projection, multipoles, ["xi0", "xi2", "xi4"] + ["mean_s"] * means)


def cmass_r(data, run, means):
    """Its means are those of the first ten bins, since `cmass_smu` has them all."""
    expected = read(data, "expected_cmass_multipoles.csv")[: 10 if means else None]
    found = run(cmass(data, means, "r", 4.0 * np.arange(len(expected) + 1)))
    expected = expected.rename(columns={"xi0": "xi", "mean_s": "mean_r"})
    compare(found.bins, expected, ["DD", "DD_w", "xi"] + ["mean_r"] * means)


MR19_RP_EDGES = 0.1 * 250 ** (np.arange(15) / 14)
SURVEY_COLUMNS = ["DD", "DR", "RR", "DD_w", "DR_w", "xi"]


def mr19(data, means, mode, edges, **more):
    galaxies = catalogue(data / "sky/mr19_mock_north.fits")
    randoms = catalogue(data / "sky3d/mr19_randoms.fits")
    return Job(
        mode, edges, galaxies, randoms, weight="weight", omega_m=0.25, mean_separation=means, **more
    )


def mr19_smu(data, run, means):
    edges = np.linspace(1, 21, 11)
    found = run(mr19(data, means, "smu", edges, mu_bins=20, projection="multipoles"))
    compare(found.bins, read(data, "expected_mr19_smu.csv"), SURVEY_COLUMNS)
    multipoles = read(data, "expected_mr19_multipoles.csv")
    compare(found.projection, multipoles, ["xi0", "xi2", "xi4"] + ["mean_s"] * means)


def mr19_rppi(data, run, means):
    edges = MR19_RP_EDGES[:13]
    found = run(mr19(data, means, "rppi", edges, pi_edges=np.arange(21.0), projection="wp"))
    compare(found.bins, read(data, "expected_mr19_rppi.csv"), SURVEY_COLUMNS)
    compare(found.projection, read(data, "expected_mr19_wp.csv"), ["wp"] + ["mean_rp"] * means)


def corrfunc_distances(cz):
    """From a table in steps of 1e-4, and with c = 299800 km/s."""
    redshift = cz / 299800
    grid = np.arange(int(redshift.max() * 1e4) + 2) / 1e4
    table = [2998 * quad(lambda z: (0.25 * (1 + z) ** 3 + 0.75) ** -0.5, 0, end)[0] for end in grid]
    return np.interp(redshift, grid, table)


def corrfunc_mr19(data, run, means):
    table = catalogue(data / "sky/mr19_mock_north.fits").table
    table = table.assign(distance=corrfunc_distances(table.cz)).drop(columns="cz")
    job = Job("rppi", MR19_RP_EDGES, Catalogue(table), pi_edges=np.arange(41.0))
    job = replace(job, mean_separation=True) if means else replace(job, weight="weight")
    compare_corrfunc(run(job).bins, data / "sky3d/published_corrfunc_mr19_rppi.txt.gz", job)


PYCORR_BINS = {
    "theta": {"mode": "theta", "edges": 10 ** np.linspace(-2, 0, 31)},
    "s": {"mode": "r", "edges": 10 ** np.linspace(-0.5, 1, 31)},
    "smu": {"mode": "smu", "edges": np.arange(1.0, 42), "mu_bins": 20, "signed": True},
    "rppi": {
        "mode": "rppi",
        "edges": np.arange(1.0, 42),
        "pi_edges": np.arange(-20.0, 21),
        "signed": True,
    },
}


def on_the_sky(points):
    x, y, z, w = points.table.to_numpy().T
    ra, dec = np.degrees([np.arctan2(y, x), np.arctan2(z, np.hypot(x, y))])
    return Catalogue(pd.DataFrame({"ra": ra, "dec": dec, "w": w}))


def pycorr(name, data, run, means):
    files = ("data_1", "randoms_1", "data_2", "randoms_2")
    points = [catalogue(data / f"sky3d/pycorr_{file}.csv.gz") for file in files]
    d1, r1, d2, r2 = map(on_the_sky, points) if name == "theta" else points
    job = Job(data=d1, randoms=r1, **PYCORR_BINS[name])
    published = read(data, f"published_pycorr_{name}.csv.gz")
    xi = "omega" if name == "theta" else "xi"
    if not job.signed:  # pycorr counts a catalogue's own pairs in both orders in every mode.
        published[["D1D1", "R1R1", "D1D1_w", "R1R1_w"]] /= 2

    def expect(found, names):
        compare(found, published.rename(columns=names), names.values())

    auto = {"D1D1": "DD", "D1R1": "DR", "R1R1": "RR"}
    plain = run(replace(job, mean_separation=means)).bins
    expect(plain, auto | {"xi_auto": xi})
    if means:
        mean = {"theta": "mean_deg", "s": "mean_r", "smu": "mean_s", "rppi": "mean_rp"}[name]
        assert_allclose(plain[mean], published.D1D1_mean_sep, rtol=5e-7)  # It has seven digits.
        return
    job = replace(job, weight="w")
    sums = {f"{theirs}_w": f"{ours}_w" for theirs, ours in auto.items()}
    expect(run(job).bins, auto | sums | {"xi_auto_w": xi})
    cross = {"D1D2": "DD", "D1R2": "DR", "R1D2": "RD", "R1R2": "RR", "xi_cross_w": xi}
    expect(run(replace(job, cross=d2, cross_randoms=r2)).bins, cross)


CASES = {
    case.__name__: case
    for case in (cmass_rppi, corrfunc_cmass, cmass_smu, cmass_r, mr19_smu, mr19_rppi, corrfunc_mr19)
} | {f"pycorr_{name}": partial(pycorr, name) for name in PYCORR_BINS}
