"""Times Corrfunc, on one thread, on bench_sky's jobs of the box and of Mr19, or their stand-ins.

Each job is run with a few sizes of cell, and the fastest counts. Every run's counts are checked.
"""

import importlib
import time
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np
from Corrfunc.mocks import DDrppi_mocks
from Corrfunc.theory import DD, DDsmu
from numpy.typing import NDArray

from benchmarks.baselines.sky_corrfunc import splitmix64_uniforms
from benchmarks.report.results import DATA, Measurements, origin

BOX_FILE = DATA / "sky3d" / "cmass_box.csv.gz"
MR19_FILE = DATA / "sky" / "mr19_mock_north.fits"
BOX = (999.99365, 999.99127, 632.2948721505829)

#: How many cells span the largest separation, along each axis.
Cells = tuple[int, int, int]


class Job(NamedTuple):
    name: str
    run: Callable[[Cells], NDArray[Any]]
    cells: tuple[Cells, ...]
    #: Corrfunc's are ordered, and have each point with itself if the first edge is 0.
    ordered_pairs: int
    generated: bool


def even_points(count: int, corner: float, sides: tuple[float, ...]) -> NDArray[np.float64]:
    """x, y and z of bench_sky's stand-ins, and weights."""
    places = corner + np.array(sides) * splitmix64_uniforms(3 * count).reshape(count, 3)
    return np.array([*places.T, np.linspace(1, 2, count)])


def box_jobs() -> Iterator[Job]:
    generated = not BOX_FILE.exists()
    if generated:
        x, y, z, w = even_points(143_152, 0, BOX)
        pairs = (543_037_832, 543_037_832, 1_060_776)
    else:
        x, y, z, w = np.ascontiguousarray(np.loadtxt(BOX_FILE, delimiter=",", skiprows=1).T)
        pairs = (624_525_221, 624_525_206, 1_981_369)

    def settings(cells: Cells) -> dict[str, object]:
        names = ("xbin_refine_factor", "ybin_refine_factor", "zbin_refine_factor")
        return {"periodic": True, "boxsize": BOX, **dict(zip(names, cells, strict=True))}

    def in_smu(cells: Cells) -> NDArray[Any]:
        weighed = {"weights1": w, "weight_type": "pair_product"}
        return np.asarray(
            DDsmu(1, 1, np.arange(201.0), 1, 100, x, y, z, **weighed, **settings(cells))
        )

    def in_r(farthest: float) -> Callable[[Cells], NDArray[Any]]:
        return lambda cells: DD(1, 1, np.geomspace(0.1, farthest, 21), x, y, z, **settings(cells))

    yield Job("box-smu", in_smu, ((2, 2, 1), (3, 3, 3)), 2 * pairs[0] + len(x), generated)
    yield Job("box-r200", in_r(200), ((2, 2, 1), (3, 3, 1), (3, 3, 3)), 2 * pairs[1], generated)
    yield Job("box-r25", in_r(25), ((1, 1, 1), (2, 2, 1), (2, 2, 2)), 2 * pairs[2], generated)


def corrfunc_distances(cz: NDArray[np.float64]) -> NDArray[np.float64]:
    """From the table on which its published counts rest. They are made before the timing."""
    redshifts = np.arange(1001) / 10_000
    nodes, weights = np.polynomial.legendre.leggauss(10)
    inverse_rates = (0.25 * (1 + np.outer(redshifts, nodes + 1) / 2) ** 3 + 0.75) ** -0.5
    return np.interp(cz / 299_800, redshifts, 2998 * redshifts / 2 * (inverse_rates @ weights))


def mr19_job() -> Job:
    generated = not MR19_FILE.exists()
    if generated:
        x, y, z, w = even_points(84_383, 20, (160, 160, 160))
        distance = np.sqrt(x * x + y * y + z * z)
        ra, dec = np.degrees([np.arctan2(y, x), np.arcsin(z / distance)])
    else:
        table = importlib.import_module("astropy.io.fits").getdata(MR19_FILE)
        ra, dec, cz, w = (table[name].astype(np.float64) for name in ("RA", "DEC", "CZ", "WEIGHT"))
        distance = corrfunc_distances(cz)

    def count(cells: Cells) -> NDArray[Any]:
        names = ("xbin_refine_factor", "ybin_refine_factor", "zbin_refine_factor")
        settings = {"is_comoving_dist": True, **dict(zip(names, cells, strict=True))}
        weighed = {"weights1": w, "weight_type": "pair_product"}
        edges = np.geomspace(0.1, 25, 15)
        return np.asarray(
            DDrppi_mocks(1, 1, 1, 40, edges, ra, dec, distance, **weighed, **settings)
        )

    pairs = 104_077_310 if generated else 89_805_612
    return Job("mr19-rppi", count, ((2, 2, 1), (2, 2, 2), (3, 3, 3)), 2 * pairs, generated)


def seconds_with(job: Job, cells: Cells) -> float:
    start = time.perf_counter()
    found = job.run(cells)["npairs"].sum()
    seconds = time.perf_counter() - start
    if found != job.ordered_pairs:
        raise RuntimeError(f"Corrfunc counted {found} in {job.name}, expected {job.ordered_pairs}")
    return seconds


def measure() -> Measurements:
    return {
        f"sky/{job.name}/corrfunc": {
            "seconds": min(seconds_with(job, cells) for cells in job.cells),
            **origin(job.generated),
        }
        for job in (*box_jobs(), mr19_job())
    }
