"""Runs every benchmark that a build and this machine allow, and stores the results as JSON."""

import argparse
import importlib.util
import json
import os
import re
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Literal

from . import commands, event_files, suites
from .results import FOLDER, Measurements, Part


def describe_machine(programs: Path) -> dict[str, str]:
    info = subprocess.run([programs / "isokern", "info"], capture_output=True, check=True).stdout
    machine = dict(re.findall(r"(\S+) +(.*)", info.decode()))
    machine["cpu"] = re.findall(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())[0]
    machine["cores"] = str(len(os.sched_getaffinity(0)))
    return machine


def on_one_thread(programs: Path) -> Measurements:
    # On a shared CPU a short benchmark's time varies twofold, and its baseline's with it.
    repeats = 2 * ("floors", "linalg")
    found = suites.on_backend(programs, "Serial", suites.FAMILIES + repeats)
    if importlib.util.find_spec("Corrfunc") is not None:
        from benchmarks.baselines.sky_corrfunc import survey_seconds

        found["sky/survey/corrfunc"] = {"seconds": survey_seconds()}
    return found


def in_space(programs: Path, backend: str) -> Measurements:
    found = suites.on_backend(programs, backend, ["sky"], suites.IN_SPACE)
    if backend == "Serial" and importlib.util.find_spec("Corrfunc") is not None:
        from benchmarks.baselines.sky_corrfunc_space import seconds_by_job

        found |= {f"sky/{job}/corrfunc": {"seconds": s} for job, s in seconds_by_job().items()}
    return found


def reading(programs: Path, cores: int) -> Measurements:
    from .reading import tables

    return tables(programs, cores)


def on_gpu(programs: Path) -> Measurements:
    found = suites.on_backend(programs, "Cuda")
    if importlib.util.find_spec("torch") is not None:
        from benchmarks.baselines.linalg_torch import batch_nanoseconds

        for name in list(found):
            if ours := re.fullmatch(r"(linalg/(\w+)_f(\d+)_(\d+))/isokern", name):
                each = batch_nanoseconds(ours[2], int(ours[3]), int(ours[4]))
                found[f"{ours[1]}/pytorch"] = {"ns_per_matrix": each}
    return found


def from_python(programs: Path, module: str, backend: str) -> Measurements:
    """In a process of its own, which gets the build's package and one thread for BLAS."""
    script = (
        f"import json, {__package__}.{module} as m; print(json.dumps(m.from_python({backend!r})))"
    )
    settings = {"PYTHONPATH": str(programs.parent / "python"), "OPENBLAS_NUM_THREADS": "1"}
    printed = subprocess.check_output([sys.executable, "-c", script], env=os.environ | settings)
    found: Measurements = json.loads(printed)
    return found


def through_doors(programs: Path, backend: Literal["cuda", "serial"]) -> Measurements:
    found = suites.on_backend(programs, backend.title(), ["doors"])
    return found | from_python(programs, "doors", backend)


def of_pixels(programs: Path, backend: Literal["cuda", "serial"]) -> Measurements:
    found = suites.on_backend(programs, backend.title(), ["floors", "pixel"])
    if (programs.parent / "python" / "isokern").exists():
        found |= from_python(programs, "pixel_door", backend)
    return found


def of_sensors(programs: Path, backend: Literal["cuda", "serial"]) -> Measurements:
    found = suites.on_backend(programs, backend.title(), ["floors", "gp_filter", "linalg_growing"])
    return found | from_python(programs, "gp_jobs", backend)


def of_unweighting(programs: Path, backend: str) -> Measurements:
    return suites.on_backend(programs, backend, ["floors", *3 * ["unweight"]])


def possible_parts(
    programs: Path, machine: dict[str, str]
) -> dict[str, Callable[[], Measurements]]:
    counts = [count for count in (1, 2, 4, 8, 16) if count <= int(machine["cores"])]
    ranks = {"serial": counts[:4]} | ({"cuda": [1, 2, 4]} if "cuda" in machine else {})
    has_torch = importlib.util.find_spec("torch") is not None
    has_pyarrow = importlib.util.find_spec("pyarrow") is not None
    levels = suites.SIMD_LEVELS[: suites.SIMD_LEVELS.index(machine["SIMD"]) + 1]
    if "-march" in machine["compiler"]:  # Then the lower levels have its instructions too.
        levels = levels[-1:]
    parts = (
        ("commands", True, lambda: commands.whole_commands(programs)),
        ("mpi", machine["MPI"] == "built in", lambda: commands.by_ranks(programs, ranks)),
        ("event-files", "openmp" in machine, lambda: event_files.by_threads(programs, counts)),
        ("reading", has_pyarrow, lambda: reading(programs, counts[-1])),
        ("cuda", "cuda" in machine, lambda: on_gpu(programs)),
        ("cuda-space", "cuda" in machine, lambda: in_space(programs, "Cuda")),
        ("serial-space", "serial" in machine, lambda: in_space(programs, "Serial")),
        ("cuda-pixel", "cuda" in machine, lambda: of_pixels(programs, "cuda")),
        ("serial-pixel", "serial" in machine, lambda: of_pixels(programs, "serial")),
        ("cuda-gp", "cuda" in machine and has_torch, lambda: of_sensors(programs, "cuda")),
        ("serial-gp", "serial" in machine, lambda: of_sensors(programs, "serial")),
        ("cuda-unweight", "cuda" in machine, lambda: of_unweighting(programs, "Cuda")),
        ("serial-unweight", "serial" in machine, lambda: of_unweighting(programs, "Serial")),
        ("cuda-doors", "cuda" in machine and has_torch, lambda: through_doors(programs, "cuda")),
        ("serial-doors", "serial" in machine, lambda: through_doors(programs, "serial")),
        ("openmp", "openmp" in machine, lambda: suites.by_threads(programs, counts)),
        ("simd", "serial" in machine, lambda: suites.by_levels(programs, levels)),
        ("serial", "serial" in machine, lambda: on_one_thread(programs)),
    )
    return {name: measure for name, possible, measure in parts if possible}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "parts",
        nargs="*",
        help="commands, mpi, event-files, reading, cuda, cuda-space, serial-space, cuda-pixel, "
        "serial-pixel, cuda-gp, serial-gp, cuda-unweight, serial-unweight, cuda-doors, "
        "serial-doors, openmp, serial; default all. Also simd, which is of use only beside "
        "another build",
    )
    parser.add_argument("--build", type=Path, default=Path("build"))
    parser.add_argument("--results", type=Path, default=FOLDER, help="the folder to write to")
    arguments = parser.parse_args()
    programs = arguments.build.resolve() / "bin"
    if not (programs / "bench_floors").exists():
        parser.error(f"{programs} has no benchmarks; run ./bootstrap.sh test, or give --build")
    machine = describe_machine(programs)
    parts = possible_parts(programs, machine)
    if unknown := set(arguments.parts) - set(parts):
        parser.error(f"cannot measure {', '.join(unknown)} here, only {', '.join(parts)}")
    arguments.results.mkdir(parents=True, exist_ok=True)
    for name in arguments.parts or [name for name in parts if name != "simd"]:
        Part(machine, parts[name]()).store(arguments.results / f"{name}.json")


if __name__ == "__main__":
    main()
