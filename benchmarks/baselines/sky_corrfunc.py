"""Times Corrfunc, on one thread, on the survey job of bench_sky, and checks its counts."""

import time

import numpy as np
from Corrfunc.mocks import DDtheta_mocks
from numpy.typing import NDArray

from benchmarks.report.results import Measurements

PAIRS = 27_063_385_452


def splitmix64_uniforms(count: int) -> NDArray[np.float64]:
    """From state 1, as the job's points are drawn."""
    z = np.arange(1, count + 1, dtype=np.uint64) * np.uint64(0x9E3779B97F4A7C15) + np.uint64(1)
    for shift, multiplier in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)):
        z = (z ^ (z >> np.uint64(shift))) * np.uint64(multiplier)
    leading: NDArray[np.uint64] = (z ^ (z >> np.uint64(31))) >> np.uint64(11)
    return leading.astype(np.float64) * 2.0**-53


def measure() -> Measurements:
    uniforms = splitmix64_uniforms(2_000_000)
    ra, dec = 90 * uniforms[0::2], np.degrees(np.arcsin(uniforms[1::2]))
    start = time.perf_counter()
    ordered_pairs = DDtheta_mocks(1, 1, np.logspace(-2, 1, 21), ra, dec)["npairs"].sum()
    seconds = time.perf_counter() - start
    if ordered_pairs != 2 * PAIRS:
        raise RuntimeError(f"Corrfunc counted {ordered_pairs} ordered pairs, expected {2 * PAIRS}")
    return {"sky/survey/corrfunc": {"seconds": seconds}}
