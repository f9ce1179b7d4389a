"""The tables that compare builds: with Debian's Kokkos or a current one, portable or native."""

import math
from collections.abc import Iterator

from .cells import Table, duration, times
from .results import Part
from .suites import SIMD_LEVELS

#: The methods, in the names of measurements, that are the library's.
OURS = ("isokern", "plain", "reserved", "scattered", "growing", "cpp", "c", "fortran", "python")
SLOWER = 1.1


def simd_levels(portable: Part, native: Part) -> Table:
    yield ["Job", "`-march=native`", "AVX-512", "AVX2", "Baseline"]
    for name in native.measurements:
        job = name.rpartition("/")[0]
        own = portable.methods(job)
        ratios = [own.get(level, math.nan) / native.value(name) for level in reversed(SIMD_LEVELS)]
        yield [f"`{job}`", duration(native.value(name)), *map(times, ratios)]


def on_both(parts: dict[str, Part]) -> Iterator[tuple[str, float, float]]:
    """Each time of the library that both builds have: with Debian's Kokkos and a current one."""
    for path, debian in parts.items():
        folder, _, part = path.rpartition("/")
        if folder != "debian-kokkos":
            continue
        current = parts[f"current-kokkos/{part}"]
        for name in debian.measurements:
            method = name.split("/")[2]
            is_ours = method.isdigit() or method.partition("_")[0] in OURS or "instance" in method
            if is_ours and name in current.measurements:
                yield f"{part}: `{name}`", debian.value(name), current.value(name)


def debian_kokkos(parts: dict[str, Part]) -> Table:
    rows = list(on_both(parts))
    slower = [row for row in rows if row[1] > SLOWER * row[2]]
    yield [f"Over 10% slower: {len(slower)} of {len(rows)}", "Debian's", "Current", "Ratio"]
    for name, debian, current in slower:
        yield [name, duration(debian), duration(current), times(debian / current)]
