"""Runs the Google Benchmark programs, each of which checks its answers."""

import itertools
import json
import os
import re
import subprocess
import tempfile
from collections.abc import Iterable, Sequence
from pathlib import Path

from .results import Measurements

#: Those of the parts "cuda" and "serial". The pixel chain and unweighting have their own.
FAMILIES = ("floors", "sky", "linalg", "gp")
COUNTERS = (
    "bytes_per_second",
    "good_tracks",
    "items_per_second",
    "kept",
    "ns_per_matrix",
    "peak_bytes",
    "per_digi",
    "per_event",
    "per_item",
    "sent_per_final_event",
    "wrong_bins",
)
SECONDS = {"ns": 1e-9, "us": 1e-6, "ms": 1e-3, "s": 1.0}
SCALED_JOBS = (
    "sky/survey/isokern",
    "pixel/chain:simulated-x16/isokern",
    "linalg/inverse_f64_32/isokern",
    "gp/fit/isokern/OpenMP/256",
    "unweight/large_batch/isokern",
)
#: Patterns of bench_sky's jobs on the sky, and of those in space, which are parts of their own.
ON_SKY = "^sky/(course|survey|[0-9]+[km]-by-[0-9]+[km]/).*"
IN_SPACE = "^sky/(desi|box|mr19|2m-by-40m).*"
SIMD_LEVELS = ("baseline", "avx2", "avx512")
#: Patterns, by family, of the jobs that are timed at each level.
JOBS_BY_LEVEL = {
    "sky": "100k-by-500k/isokern/Serial",
    "pixel": "(clusters|hits|doublets):simulated-x16/isokern/Serial",
    "linalg": "(inverse|mean)_f64_(8|32|256)/isokern/Serial",
    "gp": "(slide|predict|fit)/isokern/Serial/64/",
    "unweight": "(small|large)_batch/isokern/Serial",
}


def run_suite(
    programs: Path, family: str, pattern: str, threads: int, simd: str = ""
) -> Measurements:
    """Those of a family's benchmarks whose names match `pattern`."""
    with tempfile.NamedTemporaryFile() as output:
        command = [
            str(programs / f"bench_{family}"),
            f"--benchmark_filter={pattern}",
            f"--benchmark_out={output.name}",
            "--benchmark_min_time=0.2",
        ]
        settings = {"OPENBLAS_NUM_THREADS": "1", "OMP_NUM_THREADS": str(threads)}
        if simd:
            settings["ISOKERN_SIMD"] = simd
        subprocess.run(command, check=True, env=os.environ | settings)
        rows = json.load(output)["benchmarks"]
    return {
        re.sub(r"/(iterations:\d+|real_time|manual_time)", "", row["name"]): {
            "seconds": row["real_time"] * SECONDS[row["time_unit"]],
            **{counter: row[counter] for counter in COUNTERS if counter in row},
        }
        for row in rows
    }


def fastest_of(runs: Iterable[Measurements]) -> Measurements:
    fastest: Measurements = {}
    for run in runs:
        for name, row in run.items():
            if name not in fastest or row["seconds"] < fastest[name]["seconds"]:
                fastest[name] = row
    return fastest


def on_backend(
    programs: Path, backend: str, families: Sequence[str] = FAMILIES, sky: str = ON_SKY
) -> Measurements:
    """One backend's benchmarks, whose names leave it out. Of repeated ones the fastest counts."""
    fastest = fastest_of(
        run_suite(programs, family, f"{sky if family == 'sky' else ''}/{backend}", 1)
        for family in families
    )
    return {name.replace(f"/{backend}", ""): row for name, row in fastest.items()}


def by_threads(programs: Path, counts: list[int]) -> Measurements:
    """A job of each family on OpenMP; each name ends in its thread count."""
    found: Measurements = {}
    for job in SCALED_JOBS:
        family, name, *_ = job.split("/")
        pattern = job if "OpenMP" in job else f"{job}/OpenMP"
        for threads in counts:
            (row,) = run_suite(programs, family, pattern, threads).values()
            found[f"{family}/{name}/{threads}"] = row
    return found


def by_levels(programs: Path, levels: Sequence[str]) -> Measurements:
    """Jobs on one thread, the best of three runs; each name ends in its level of SIMD."""

    def timed(level: str, family: str) -> Measurements:
        rows = run_suite(programs, family, JOBS_BY_LEVEL[family], 1, level)
        return {f"{name.replace('/isokern/Serial', '')}/{level}": row for name, row in rows.items()}

    return fastest_of(
        timed(level, family)
        for repeat, level, family in itertools.product(range(3), levels, JOBS_BY_LEVEL)
        if repeat == 0 or level != "baseline"  # It is slow, and nothing is decided by it.
    )
