"""Times the isokern program from start to exit, on files that are made here."""

import gzip
import json
import os
import subprocess
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np

from .results import PROJECT, Measurements

DATA = Path(os.environ.get("ISOKERN_DATA", PROJECT.parent / "shared" / "data"))

# A child's peak memory starts at that of this process, so files are written in small pieces.


def write_sky(path: Path, millions: int, ra_span: float, least_sine: float) -> None:
    rng = np.random.default_rng(1)
    with path.open("w") as file:
        for _ in range(100 * millions):
            ra = rng.uniform(0, ra_span, 10_000).tolist()
            dec = np.degrees(np.arcsin(rng.uniform(least_sine, 1, 10_000))).tolist()
            file.writelines(map("{:.6f},{:.6f}\n".format, ra, dec))


def correlate(path: Path, scale: int) -> str:
    """The area grows with the points, so that the pairs in range do too."""
    write_sky(path, scale, 36 * scale, -1)
    return f"correlate {path} --bins log:0.01:1:20"


def pixel(path: Path, scale: int) -> str:
    with gzip.open(DATA / "pixel/cms_ttbar_digis.csv.gz", "rt") as file:
        header, *rows = file
    with path.open("w") as file:
        file.write("event," + header)
        for event in range(20 * scale):
            file.write(f"{event},".join(["", *rows]))
    tables = f"--geometry {DATA}/pixel/cms_modules.csv.gz"
    return f"pixel {path} {tables} --layer-pairs {DATA}/pixel/cms_layer_pairs.csv"


def invert(path: Path, scale: int) -> str:
    rows = np.random.default_rng(1).normal(size=(1600, 16)).tolist()
    hundred = "".join(" ".join(map(repr, row)) + "\n" for row in rows)
    with path.open("w") as file:
        file.write(f"{4000 * scale} 16 16\n")
        file.writelines([hundred] * 40 * scale)
    return f"invert {path}"


def gp(path: Path, scale: int) -> str:
    rng = np.random.default_rng(1)
    with path.open("w") as file:
        for sensor in range(200 * scale):
            values = enumerate(rng.normal(size=365).tolist())
            file.writelines(f"{sensor},{day},{value:.3f}\n" for day, value in values)
    return f"gp {path} --kernel matern32 --variance 1 --length 3 --noise 1 --one-step"


def unweight(path: Path, scale: int) -> str:
    with gzip.open(DATA / "lhe/powheg_directphoton_rwgt.lhe.gz", "rt") as file:
        text = file.read()
    first, end = text.index("<event>"), text.rindex("</LesHouchesEvents>")
    with path.open("w") as file:
        file.writelines([text[:first], *[text[first:end]] * 50 * scale, text[end:]])
    return f"unweight {path}"


JOBS: tuple[Callable[[Path, int], str], ...] = (correlate, pixel, invert, gp, unweight)


def run(launch: list[str], arguments: str, folder: Path) -> dict[str, float]:
    summary = folder / "summary.json"
    command = [*launch, *arguments.split(), "-o", str(folder / "out"), "--summary", str(summary)]
    start = time.perf_counter()
    _, status, usage = os.wait4(os.posix_spawnp(command[0], command, os.environ), 0)
    seconds = time.perf_counter() - start
    if status != 0:
        raise subprocess.CalledProcessError(os.waitstatus_to_exitcode(status), command)
    inner = {k: v for k, v in json.loads(summary.read_text()).items() if k == "counting_seconds"}
    return {"seconds": seconds, "peak_bytes": 1024 * usage.ru_maxrss, **inner}


def whole_commands(programs: Path) -> Measurements:
    """Each command at a usual size and at ten times that, on the default backend."""
    launch = [str(programs / "isokern")]
    with tempfile.TemporaryDirectory() as name:
        folder, path = Path(name), Path(name) / "input"
        course = f"{DATA}/sky/data_100k_arcmin.txt.gz {DATA}/sky/flat_100k_arcmin.txt.gz"
        found = {"command/info/1": run(launch, "info", folder)}
        found["command/course/1"] = run(launch, f"correlate {course} --unit arcmin", folder)
        for job in JOBS:
            for scale in (1, 10):
                row = run(launch, job(path, scale), folder)
                found[f"command/{job.__name__}/{scale}"] = row | {"bytes": path.stat().st_size}
    return found


def by_ranks(programs: Path, counts: dict[str, list[int]]) -> Measurements:
    """A job like bench_sky's survey, with each backend's numbers of ranks."""
    found: Measurements = {}
    outputs = set()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        write_sky(folder / "octant", 1, 90, 0)
        for backend, all_ranks in counts.items():
            for ranks in all_ranks:
                launch = ["mpirun", "-n", str(ranks), str(programs / "isokern")]
                job = f"correlate {folder}/octant --bins log:0.01:10:20 --backend {backend}"
                found[f"mpi/{backend}/{ranks}"] = run(launch, job, folder)
                outputs.add((folder / "out").read_bytes())
    if len(outputs) != 1:
        raise RuntimeError("the output depends on the backend or the number of ranks")
    return found
