"""What each part of a run measures. `measure` runs this module once for each."""

import importlib
import importlib.util
import os
import re
import shutil
import subprocess
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path

from . import commands, event_files, pixel_inputs, suites
from .results import Measurements, Part, origin

#: A part's steps, whose measurements are stored together.
Steps = list[Callable[[], Measurements]]


def describe_machine(programs: Path) -> dict[str, str]:
    info = subprocess.run([programs / "isokern", "info"], capture_output=True, check=True).stdout
    machine = dict(re.findall(r"(\S+) +(.*)", info.decode()))
    names = re.findall(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    machine["cpu"] = names[0] if names else os.uname().machine
    machine["cores"] = str(len(os.sched_getaffinity(0)))
    return machine


def installed(*packages: str) -> bool:
    return all(importlib.util.find_spec(package) is not None for package in packages)


def python(module: str, *arguments: object, needs: tuple[str, ...] = ()) -> Steps:
    """The `measure` of a module under `benchmarks`, unless a package that it needs is missing."""

    def step() -> Measurements:
        found: Measurements = importlib.import_module(f"benchmarks.{module}").measure(*arguments)
        return found

    return [step] if installed(*needs) else []


def pixel_rows(programs: Path, backend: str) -> Measurements:
    """Without the CMS event, bench_pixel's simulated events take its place."""
    generated = not pixel_inputs.has_cms_event()
    sample = "simulated" if generated else "cms"
    # The other ways to find duplicates are made for a GPU.
    jobs = f":({sample}-|.*-a-module).*" if backend == "Cuda" else f":{sample}-.*/(isokern|plain)"
    rows = suites.on_backend(programs, backend, "pixel", jobs + "/{}")
    return {
        name.replace(":simulated-", ":cms-"): row | origin(":simulated-" in name)
        for name, row in rows.items()
    }


def gpu_parts(programs: Path) -> dict[str, Steps]:
    def rows(program: str, pattern: str = "/{}", runs: int = 1) -> Steps:
        return [partial(suites.on_backend, programs, "Cuda", program, pattern, runs)]

    return {
        "floors": rows("floors"),
        "sky": rows("sky", "^sky/(course|survey|[0-9]+[km]-by-[0-9]+[km]/).*/{}"),
        "space": rows("sky", "^sky/(desi|box|mr19).*/{}"),
        "pixel": [partial(pixel_rows, programs, "Cuda"), *python("report.pixel_door", "cuda")],
        "linalg": rows("linalg") + python("baselines.linalg_torch", needs=("torch",)),
        "growing": rows("linalg_growing", "grow_f64.*/{}"),
        "bank": rows("gp", "/{}/(8|16|32|64|256|1024)/"),
        "gp": rows("gp_filter") + python("report.gp_jobs", "cuda", needs=("gpytorch",)),
        "unweight": rows("unweight", "(_batch|deep_tail|exact_count|_sent)/.*/{}", 3)
        + rows("unweight", "generator.*/(device_elements|plain_fortran|text_scratch)/{}"),
        "doors": rows("doors") + python("report.doors", "cuda", needs=("torch",)),
        "large": rows("sky", "^sky/2m-by-40m.*/{}"),
    }


def cpu_parts(programs: Path) -> dict[str, Steps]:
    """On a shared CPU a short benchmark's time varies twofold, so those run three times."""

    def rows(program: str, pattern: str = "/{}", runs: int = 1) -> Steps:
        return [partial(suites.on_backend, programs, "Serial", program, pattern, runs)]

    generator = "generator.*/(isokern|plain_fortran|text_scratch)"
    return {
        "floors": rows("floors", runs=3),
        "sky": rows("sky", "^sky/(course/|survey|100k-by-500k).*{}")
        + python("baselines.sky_corrfunc", needs=("Corrfunc",)),
        "space": rows("sky", "^sky/(box|mr19).*/{}")
        + python("baselines.sky_corrfunc_space", needs=("Corrfunc", "astropy")),
        "pixel": [partial(pixel_rows, programs, "Serial"), *python("report.pixel_door", "serial")],
        "linalg": rows("linalg", runs=3),
        "growing": rows("linalg_growing", "grow_f64.*/{}"),
        "bank": rows("gp", "(append|predict|fit)/(reserved|isokern|plain)/{}/(16|256)/"),
        "gp": rows("gp_filter")
        + python("report.gp_jobs", "serial", needs=("celerite2", "pandas", "sklearn")),
        "unweight": rows("unweight", f"(_batch/.*|(plain|gzip)_file/.*|{generator})/{{}}", 3),
        "doors": rows("doors") + python("report.doors", "serial"),
    }


def possible_parts(programs: Path, machine: dict[str, str]) -> dict[str, Steps]:
    cores = int(machine["cores"])
    threads, ranks = (sorted({1, min(4, cores), min(most, cores)}) for most in (16, 8))
    parts: dict[str, Steps] = {}
    for backend, own in (("cuda", gpu_parts), ("serial", cpu_parts)):
        if backend in machine:
            parts |= {f"{backend}-{name}": steps for name, steps in own(programs).items()}
    parts["commands"] = [partial(commands.whole_commands, programs, "cuda" in machine)]
    parts["reading"] = python("report.reading", programs, threads[-1], needs=("pyarrow",))
    if "openmp" in machine:
        parts["openmp"] = [partial(suites.by_threads, programs, threads)]
        parts["event-files"] = [partial(event_files.by_threads, programs, threads)]
    if machine["MPI"] == "built in" and shutil.which("mpirun"):
        by_backend = {"serial": ranks} | ({"cuda": [1, 4]} if "cuda" in machine else {})
        parts["mpi"] = [partial(commands.by_ranks, programs, by_backend)]
    return {name: steps for name, steps in parts.items() if steps}


def measure(name: str, programs: Path, results: Path) -> None:
    machine = describe_machine(programs)
    found: Measurements = {}
    for step in possible_parts(programs, machine)[name]:
        found |= step()
    Part(machine, found).store(results / f"{name}.json")


if __name__ == "__main__":
    measure(sys.argv[1], Path(sys.argv[2]), Path(sys.argv[3]))
