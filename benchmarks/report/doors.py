"""Whole warm calls from Python, beside PyTorch and NumPy. bench_doors does the same jobs in C++."""

import importlib
import importlib.util
import math
import statistics
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, Literal, TypeAlias

import numpy as np

import isokern

from .pixel_inputs import event_files, has_cms_event
from .results import GPU_SHAPES, SHAPES, Measurements, origin

Array: TypeAlias = Any
#: A job, a method, and its call.
Timed: TypeAlias = tuple[str, str, Callable[[], object]]

GOLDEN = 0.6180339887498949


def spread(size: int, step: float = GOLDEN) -> Array:
    return np.arange(size) * step % 1


def require(correct: object, job: str) -> None:
    if not correct:
        raise RuntimeError(f"{job} gave a wrong answer")


def median_seconds(call: Callable[[], object]) -> float:
    def once() -> float:
        start = time.perf_counter()
        call()
        return time.perf_counter() - start

    once()
    return statistics.median(once() for _ in range(min(max(int(0.1 / once()), 5), 500)))


class Jobs:
    """On PyTorch's arrays on a GPU, or on NumPy's on one thread."""

    def __init__(self, backend: Literal["cuda", "serial"]) -> None:
        self.backend, self.on_gpu = backend, backend == "cuda"
        self.peer: Any = None
        if self.on_gpu or importlib.util.find_spec("torch") is not None:
            self.peer = importlib.import_module("benchmarks.baselines.linalg_torch")
            self.peer.torch.set_num_threads(1)

    def put(self, values: Array) -> Array:
        return self.peer.torch.as_tensor(values, device="cuda") if self.on_gpu else values

    def seconds(self, call: Callable[[], object]) -> float:
        if self.on_gpu:
            return median_seconds(lambda: (call(), self.peer.torch.cuda.synchronize()))
        return median_seconds(call)

    def matrices(self, n: int, count: int) -> Iterator[Timed]:
        products = np.outer(np.arange(1, n + 1), np.arange(1, n + 1))
        b = self.put(np.arange(count, dtype=float))[:, None, None] + self.put(products)
        b = b * GOLDEN % 1 - 0.5 + self.put(n * np.eye(n))
        a, backend = self.put(spread(n * count).reshape(count, n)), self.backend
        invert, forms = f"invert:{n}x{count}", f"gaussian_forms:{n}x{count}"
        inverse = isokern.invert(b, backend=backend).inverse[-1]
        mean = isokern.gaussian_forms(a, b, d=a, backend=backend).mean[-1]
        require(abs(inverse @ b[-1] - self.put(np.eye(n))).max() < 1e-12, invert)
        require(math.isclose(mean, a[-1] @ inverse @ a[-1]), forms)
        yield invert, "python", lambda: isokern.invert(b, backend=backend)
        yield forms, "python", lambda: isokern.gaussian_forms(a, b, d=a, backend=backend)
        if self.peer is not None:
            vectors, stack = (self.peer.torch.as_tensor(each) for each in (a, b))
            require(
                math.isclose(mean, self.peer.gaussian_forms(vectors, stack, vectors)[0][-1]), forms
            )
            yield invert, "pytorch", lambda: self.peer.invert(stack)
            yield forms, "pytorch", lambda: self.peer.gaussian_forms(vectors, stack, vectors)
        if not self.on_gpu:
            yield invert, "numpy", lambda: np.linalg.inv(b)
            yield forms, "numpy", lambda: a[:, None] @ np.linalg.solve(b, np.stack([a, a], -1))

    def clusters(self) -> Iterator[Timed]:
        with tempfile.TemporaryDirectory() as folder:
            path = event_files(Path(folder)).digis
            table: Array = np.genfromtxt(path, np.uint32, delimiter=",", names=True)
        types = {"module": "u4", "row": "u2", "col": "u2", "adc": "u4"}
        digis = [table[name].astype(kind) for name, kind in types.items()]
        placed = [self.put(column) for column in digis]
        chain = isokern.PixelChain(backend=self.backend)
        require(chain(*placed).clusters.charge.sum() == digis[3].sum(), "clusters")
        yield "clusters:cms", "python", lambda: chain(*placed)
        if self.on_gpu:
            yield "clusters:cms-from-host", "python", lambda: isokern.pixel_chain(*digis).clusters

    def others(self) -> Iterator[Timed]:
        backend = self.backend
        bank = isokern.SensorBank(
            1000, kernel="rbf", variance=1, length=1, noise=1, window=64, backend=backend
        )
        sensors, numbers = np.arange(1000), self.put(spread(1000))
        for _ in range(64):
            bank.append(sensors, numbers, numbers)
        yield "append", "python", lambda: bank.append(sensors, numbers, numbers)

        steps = (0.7548776662466927, 0.5698402909980532)
        ra, dec = (self.put(10 * spread(20_000, step)) for step in steps)
        edges = np.arange(11) / 10
        yield "correlate", "python", lambda: isokern.correlate(ra, dec, edges, backend=backend)

    def unweighting(self) -> Iterator[Timed]:
        """One in a hundred is kept. The threshold is given, or by default the largest weight."""
        weights, backend = self.put(spread(1 << (26 if self.on_gpu else 22))), self.backend
        weights[0] = 50
        uniform = np.random.default_rng(1).random

        def by_peer(threshold: Array) -> Array:
            if self.on_gpu:
                return (weights > threshold * self.peer.torch.rand_like(weights)).nonzero()
            return np.flatnonzero(weights > threshold * uniform(len(weights)))

        def as_told() -> isokern.Sample:
            return isokern.unweight(weights, threshold=50, seed=1, backend=backend)

        if self.on_gpu:
            yield "unweight", "python", as_told  # Like the C++ call, it leaves the sample there.
        peer = "pytorch" if self.on_gpu else "numpy"
        calls: list[tuple[str, str, Callable[[], Array]]] = [
            ("unweight:read" if self.on_gpu else "unweight", "python", lambda: as_told().index),
            ("unweight", peer, lambda: by_peer(50)),
            (
                "unweight:defaults",
                "python",
                lambda: isokern.unweight(weights, backend=backend).index,
            ),
            ("unweight:defaults", peer, lambda: by_peer(weights.max())),
        ]
        for job, method, call in calls:
            require(abs(len(call()) / len(weights) - 0.01) < 0.001, job)
            yield job, method, call

    def all(self) -> Iterator[Timed]:
        for n, count in GPU_SHAPES if self.on_gpu else SHAPES:
            yield from self.matrices(n, count)
        yield from self.clusters()
        yield from self.others()
        yield from self.unweighting()


def measure(backend: Literal["cuda", "serial"]) -> Measurements:
    jobs = Jobs(backend)
    return {
        f"doors/{job}/{method}": {"seconds": jobs.seconds(call)}
        | origin(":cms" in job and not has_cms_event())
        for job, method, call in jobs.all()
    }
