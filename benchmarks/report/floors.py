"""The least time that a machine's measured rates allow."""

from .cells import Table, number
from .results import Part


def floor(part: Part, moved_bytes: float, fmas: float = 0, bits: int = 64) -> float:
    return max(
        moved_bytes / part.value("floors/copy/peak", "bytes_per_second"),
        fmas / part.value(f"floors/fma_f{bits}/peak", "items_per_second"),
    )


def rates(gpu: Part, cpu: Part) -> Table:
    yield ["", "Copy, GB/s", "float32 FMA, 10^9/s", "float64 FMA, 10^9/s"]
    for name, part in (("GPU", gpu), ("One CPU thread", cpu)):
        seconds = (floor(part, 1e9), floor(part, 0, 1e9, 32), floor(part, 0, 1e9, 64))
        yield [name, *(number(1 / each) for each in seconds)]
