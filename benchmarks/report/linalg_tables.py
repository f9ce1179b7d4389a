"""The tables of linear algebra, in nanoseconds a matrix."""

import math
from typing import NamedTuple

from .cells import Table, number, times
from .floors import floor
from .results import Part

#: On a CPU this route is handed its matrices already interleaved, so it does not do the same job.
INTERLEAVED = "KokkosKernels"
PEERS = {
    "cublas_getri": "cuBLAS getri",
    "cublas_getrs": "cuBLAS getrs",
    "cublas_matinv": "cuBLAS matinv",
    "cusolver_potrs": "cuSOLVER potrs",
    "cusolver_trsm": "cuSOLVER trsm",
    "cusolver_trsm_8_queues": "cuSOLVER trsm",
    "eigen": "Eigen",
    "eigen_cofactors": "Eigen's formulas",
    "KokkosKernels_with_packing": "KokkosKernels",
    "lapack": "LAPACK",
    "pytorch": "PyTorch",
}


class Contest(NamedTuple):
    ours: float
    peer: str
    theirs: float

    def gain(self) -> str:
        return times(self.theirs / self.ours)


def nanoseconds(part: Part, job: str, size: int | str, method: str, bits: int = 64) -> float:
    return part.value(f"linalg/{job}_f{bits}_{size}/{method}", "ns_per_matrix")


def matrix_sizes(part: Part, job: str) -> list[int]:
    sizes = {name.split("/")[1].removeprefix(f"{job}_f64_") for name in part.measurements}
    return sorted(int(size) for size in sizes if size.isdigit())


def contest(part: Part, job: str, size: int | str, bits: int = 64, but: str = "") -> Contest:
    """Against the fastest route of another library, `but` one."""
    routes = part.methods(f"linalg/{job}_f{bits}_{size}", "ns_per_matrix")
    peers = sorted(name for name in routes if not name.startswith("isokern") and name != but)
    best = min(peers, key=routes.__getitem__, default="")
    return Contest(
        routes.get("isokern", math.nan), PEERS.get(best, best), routes.get(best, math.nan)
    )


def matrix_floor(part: Part, job: str, n: int) -> float:
    numbers, fmas = (n * (n + 7) / 2, n**3 / 6 + n**2) if job == "mean" else (2 * n**2, n**3)
    return 1e9 * floor(part, 8 * numbers, fmas)


def matrices(part: Part, job: str, *, on_gpu: bool) -> Table:
    others = {"Both triangles": "isokern_both_triangles"} if job == "mean" else {}
    apart = "" if on_gpu or job == "mean" else INTERLEAVED
    if on_gpu:
        others["PyTorch"] = "pytorch"
    if apart:
        others["KokkosKernels"] = "KokkosKernels_with_packing"
        others["The same, already interleaved"] = apart
    against = ["Fastest peer", "Its time", "Gain"]
    yield ["n", "isokern", "Floor", *against, *others, "isokern, float32", "Gain, float32"]
    sizes: list[int | str] = [*matrix_sizes(part, job), *["mixed"] * (on_gpu and job == "mean")]
    for size in sizes:
        double, single = (contest(part, job, size, bits, apart) for bits in (64, 32))
        yield [
            size,
            number(double.ours),
            number(matrix_floor(part, job, size)) if isinstance(size, int) else "",
            *(double.peer, number(double.theirs), double.gain()),
            *(number(nanoseconds(part, job, size, method)) for method in others.values()),
            *(number(single.ours), single.gain()),
        ]


def growing(gpu: Part, cpu: Part) -> Table:
    sizes = (32, 64, 128, 256, 512, "mixed")
    yield ["n", *sizes]
    for place, part in (("GPU", gpu), ("One CPU thread", cpu)):
        ours, afresh = (
            [nanoseconds(part, "grow", n, method) for n in sizes]
            for method in ("isokern", "refactor")
        )
        yield [place, *map(number, ours)]
        yield ["Gain", *(times(other / own) for own, other in zip(ours, afresh, strict=True))]


def layouts(gpu: Part, cpu: Part) -> Table:
    def ratio(part: Part, job: str, n: int) -> float:
        interleaved = nanoseconds(part, job, n, "isokern_layout_left")
        return interleaved / nanoseconds(part, job, n, "isokern")

    sizes = (8, 16, 17, 32, 64, 128, 256, 1024)
    yield ["n", *sizes]
    for place, part in (("GPU", gpu), ("CPU", cpu)):
        for job in ("inverse", "mean"):
            yield [f"{place}, {job}", *(times(ratio(part, job, n)) for n in sizes)]


def kokkos_kernels(gpu: Part, cpu: Part) -> Table:
    sizes = (8, 16, 32, 64, 128)
    yield ["n", *sizes]
    for place, part in (("GPU", gpu), ("CPU", cpu)):
        for method, label in (
            ("isokern", "the default method"),
            ("isokern_kokkos_kernels", "`Method::kokkos_kernels`"),
            ("KokkosKernels", "KokkosKernels itself"),
        ):
            row = (nanoseconds(part, "inverse", n, method) for n in sizes)
            yield [f"{place}, {label}", *map(number, row)]
