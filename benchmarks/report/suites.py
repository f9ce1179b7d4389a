"""Runs the Google Benchmark programs, each of which checks its answers."""

import json
import os
import re
import subprocess
import tempfile
from pathlib import Path

from .results import Measurements

COUNTERS = (
    "bytes_per_second",
    "generated",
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


def run_suite(
    programs: Path, family: str, pattern: str, threads: int = 1, runs: int = 1
) -> Measurements:
    """Those of a family's benchmarks whose names match `pattern`. The fastest run counts."""
    with tempfile.NamedTemporaryFile() as output:
        command = [
            str(programs / f"bench_{family}"),
            f"--benchmark_filter={pattern}",
            f"--benchmark_out={output.name}",
            "--benchmark_min_time=0.2",
            f"--benchmark_repetitions={runs}",
            # A slow spell of the machine then spares some run of each.
            f"--benchmark_enable_random_interleaving={str(runs > 1).lower()}",
        ]
        subprocess.run(command, check=True, env=os.environ | {"OMP_NUM_THREADS": str(threads)})
        printed = output.read()
    rows = json.loads(printed)["benchmarks"] if printed else []
    found: Measurements = {}
    for row in sorted(
        rows, key=lambda row: (row["family_index"], row["per_family_instance_index"])
    ):
        name = re.sub(r"/(iterations:\d+|real_time|manual_time)", "", row["name"])
        seconds = row["real_time"] * SECONDS[row["time_unit"]]
        if row["run_type"] == "iteration" and (
            name not in found or seconds < found[name]["seconds"]
        ):
            found[name] = {"seconds": seconds, **{key: row[key] for key in COUNTERS if key in row}}
    return found


def on_backend(
    programs: Path, backend: str, family: str, pattern: str, runs: int = 1
) -> Measurements:
    """`pattern` has {} for the backend, which the names of the measurements leave out."""
    rows = run_suite(programs, family, pattern.format(backend), runs=runs)
    return {name.replace(f"/{backend}", ""): row for name, row in rows.items()}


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
