"""PyTorch's ways to invert a batch and to find its Gaussian forms, on the host or on a GPU."""

import importlib
import itertools
import statistics
import time
from collections.abc import Callable
from typing import Any, TypeAlias

from benchmarks.report.results import Measurements

Tensor: TypeAlias = Any

#: Those of bench_linalg on a GPU.
SIZES = (8, 16, 17, 32, 33, 64, 65, 128, 129, 256, 512, 1024)

torch: Any = importlib.import_module("torch")


def invert(matrices: Tensor) -> Tensor:
    return torch.linalg.inv_ex(matrices).inverse


def gaussian_forms(a: Tensor, b: Tensor, d: Tensor) -> tuple[Tensor, Tensor]:
    """a' b^-1 d and -a' b^-1 a."""
    lower = torch.linalg.cholesky_ex(b).L
    solved = torch.linalg.solve_triangular(lower, torch.stack([a, d], -1), upper=False)
    sums = (solved * solved[..., :1]).sum(-2)
    return sums[..., 1], -sums[..., 0]


def _seconds(call: Callable[[], object]) -> float:
    times = []
    for _ in range(6):
        torch.cuda.synchronize()
        start = time.perf_counter()
        call()
        torch.cuda.synchronize()
        times.append(time.perf_counter() - start)
    return statistics.median(times[1:])


def batch_nanoseconds(job: str, bits: int, n: int) -> float:
    """For a matrix of a 256 MB batch on the GPU, which is drawn as that of bench_linalg is."""
    count = (256 << 20) * 8 // bits // n**2
    options = {"dtype": getattr(torch, f"float{bits}"), "device": "cuda"}
    b = 2 * torch.rand(count, n, n, **options) - 1
    large = (n + 1) * torch.eye(n, **options)
    x = torch.rand(count, n, 1, **options)
    if job == "inverse":
        b += large[torch.randperm(n)]
        seconds = _seconds(lambda: invert(b))
        found, expected = invert(b) @ (b @ x), x
    else:
        b = b.tril() + b.tril(-1).mT + large
        a, c = torch.rand(2, count, n, **options)
        d = (b @ x)[..., 0] + c * x[..., 0]

        def mean() -> Tensor:
            sums = b.clone()
            sums.diagonal(dim1=-2, dim2=-1).add_(c)
            return gaussian_forms(a, sums, d)[0]

        seconds = _seconds(mean)
        found, expected = mean(), (a * x[..., 0]).sum(-1)
    if not torch.allclose(found, expected, rtol=1e-3, atol=1e-3):
        raise RuntimeError(f"PyTorch's {job} is wrong at n = {n}")
    return 1e9 * seconds / int(count)


def measure() -> Measurements:
    return {
        f"linalg/{job}_f{bits}_{n}/pytorch": {"ns_per_matrix": batch_nanoseconds(job, bits, n)}
        for bits, job, n in itertools.product((64, 32), ("mean", "inverse"), SIZES)
    }
