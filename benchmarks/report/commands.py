"""Times the isokern program from start to exit, on files that are made here."""

import gzip
import json
import os
import subprocess
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import NamedTuple

import numpy as np

from . import inputs, pixel_inputs
from .results import DATA, Measurements, origin

SCALES = (1, 10)


class Job(NamedTuple):
    name: str
    #: Paths are from the folder of the inputs. A job may read what one before it wrote.
    arguments: list[str]
    #: The files that grow with the job.
    inputs: list[Path]
    generated: bool = False


def job(name: str, words: str, *paths: Path, generated: bool = False) -> Job:
    """`paths` follow the command's name, which is the first of the `words`."""
    command, *options = words.split()
    return Job(name, [command, *map(str, paths), *options], [*paths], generated)


# Each of these writes its inputs at some scale, and returns the jobs that read them.


def course(folder: Path, scale: int) -> list[Job]:
    if scale > 1:
        return []
    paths = [DATA / f"sky/{name}_100k_arcmin.txt.gz" for name in ("data", "flat")]
    if generated := not paths[0].exists():
        paths = inputs.write_course(folder)
    return [job("course", "correlate --unit arcmin", *paths, generated=generated)]


def on_sky(folder: Path, scale: int) -> list[Job]:
    """The area grows with the points, so that the pairs in range do too."""
    inputs.write_sky(folder / "sky", scale, 36 * scale, -1)
    return [job("correlate", "correlate --bins log:0.01:1:20", folder / "sky")]


def in_space(folder: Path, scale: int) -> list[Job]:
    """The volume grows with the points, so that the pairs in range do too."""
    side = round(750 * scale ** (1 / 3))
    inputs.write_box(folder / "box", 200_000 * scale, (side, side, side))
    count = f"correlate --mode smu --bins lin:0:60:60 --box {side} --weight w --multipoles xi.csv"
    return [
        job("smu", f"{count} --save counts.h5", folder / "box"),
        job("reuse", f"{count} --reuse counts.h5", folder / "box"),
    ]


def pixels(folder: Path, scale: int) -> list[Job]:
    event = pixel_inputs.event_files(folder)
    with (gzip.open if event.digis.suffix == ".gz" else open)(event.digis, "rt") as file:
        header, *rows = file
    with (folder / "digis").open("w") as file:
        file.write("event," + header)
        file.writelines(f"{number},".join(["", *rows]) for number in range(20 * scale))
    (folder / "raw").write_bytes(event.raw.read_bytes() * 20 * scale)
    for table in ("modules", "layer_pairs", "hit_errors", "cabling", "gains"):
        (folder / table).symlink_to(getattr(event, table))
    doublets = "pixel --geometry modules --layer-pairs layer_pairs"
    tracks = f"{doublets} --cabling cabling --gains gains --hit-errors hit_errors"
    tracks += " --min-charge 2000,4000 --tracks tracks.csv" + " --size-cuts" * (not event.generated)
    return [
        job("pixel", doublets, folder / "digis", generated=event.generated),
        job("tracks", tracks, folder / "raw", generated=event.generated),
    ]


def matrices(folder: Path, scale: int) -> list[Job]:
    general = np.random.default_rng(1).normal(size=(100, 16, 16))
    inputs.write_matrices(folder / "general", general, 40 * scale)
    rng, terms = np.random.default_rng(1), folder / "terms"
    terms.mkdir()
    b = rng.uniform(size=(100, 16, 16))
    inputs.write_matrices(terms / "b.mats", b + b.swapaxes(1, 2) + 32 * np.eye(16), 40 * scale)
    for name, rows in (("a", 16), ("c", 16), ("d", 16), ("e", 1)):
        inputs.write_matrices(terms / f"{name}.mats", rng.uniform(size=(100, rows, 1)), 40 * scale)
    return [job("invert", "invert", folder / "general"), job("gp_mean", "gp-mean", terms)]


def sensors(folder: Path, scale: int) -> list[Job]:
    year, month = folder / "year", folder / "month"
    inputs.write_daily_readings(year, 200 * scale, range(365))
    inputs.write_daily_readings(month, 200 * scale, range(365, 395))
    return [
        job("gp", "gp --kernel matern32 --variance 1 --length 3 --noise 1 --one-step", year),
        job("fit", "gp --kernel matern32 --fit --one-step --save bank.h5", year),
        job("resume", "gp --resume bank.h5 --one-step --save next.h5", month),
    ]


def events(folder: Path, scale: int) -> list[Job]:
    text, count = folder / "events.lhe", 50_000 * scale
    generated = inputs.write_powheg(text, count // 1000)
    split = f"unweight --events {count // 5} --split {count // 50} -o part.lhe"
    return [
        job("unweight", "unweight", text, generated=generated),
        job("split", split, text, generated=generated),
        job("to_lheh5", f"unweight --events {count // 5} -o kept.h5", text, generated=generated),
        job("lheh5", "unweight --shuffle -o again.h5", folder / "kept.h5", generated=generated),
    ]


FAMILIES = (on_sky, in_space, course, pixels, matrices, sensors, events)


def run(launch: list[str], arguments: list[str], folder: Path) -> dict[str, float]:
    """Leaves summary.json in `folder`, and the output in `out` unless the arguments name one."""
    output = [] if "-o" in arguments else ["-o", "out"]
    command = [*launch, *arguments, *output, "--summary", "summary.json"]
    with tempfile.TemporaryFile("w+") as log:
        start = time.perf_counter()
        with subprocess.Popen(command, cwd=folder, stdout=log, stderr=log) as child:
            _, status, usage = os.wait4(child.pid, 0)
        seconds = time.perf_counter() - start
        if status != 0:
            log.seek(0)
            raise RuntimeError(f"{' '.join(command)} failed:\n{log.read()}")
    summary = json.loads((folder / "summary.json").read_text())
    return {
        "seconds": seconds,
        "user_seconds": usage.ru_utime,
        "peak_bytes": 1024 * usage.ru_maxrss,
        **{name: value for name, value in summary.items() if name.endswith("ing_seconds")},
    }


def best_of_three(attempt: Callable[[], float]) -> float:
    """The least of the seconds that it returns. No attempt starts after two seconds."""
    start, seconds = time.perf_counter(), [attempt()]
    while len(seconds) < 3 and time.perf_counter() - start < 2:
        seconds.append(attempt())
    return min(seconds)


def size_of(paths: list[Path]) -> int:
    return sum(
        size_of([*path.iterdir()]) if path.is_dir() else path.stat().st_size for path in paths
    )


def whole_commands(programs: Path, has_gpu: bool) -> Measurements:
    """Each command at a usual size and at ten times that, on the default backend. If that is a
    GPU, "cpu_seconds" is the time with OpenMP."""
    launch = [str(programs / "isokern")]
    with tempfile.TemporaryDirectory() as name:
        # Other processes write the files, since a child's peak memory starts at that of this one.
        with ProcessPoolExecutor() as pool:
            folders = {
                (write, n): Path(tempfile.mkdtemp(dir=name)) for write in FAMILIES for n in SCALES
            }
            written = {(write, n): pool.submit(write, at, n) for (write, n), at in folders.items()}
        found = {"command/info/1": run(launch, ["info"], Path(name))}
        for (write, scale), folder in folders.items():
            for each in written[write, scale].result():
                row = run(launch, each.arguments, folder)
                if has_gpu:
                    on_cpu = run(launch, [*each.arguments, "--backend", "openmp"], folder)
                    row["cpu_seconds"] = on_cpu["seconds"]
                row |= {"bytes": size_of(each.inputs)} | origin(each.generated)
                found[f"command/{each.name}/{scale}"] = row
    return found


def by_ranks(programs: Path, counts: dict[str, list[int]]) -> Measurements:
    """A job like bench_sky's survey, with each backend's numbers of ranks."""
    found: Measurements = {}
    outputs = set()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        inputs.write_sky(folder / "octant", 1, 90, 0)
        for backend, all_ranks in counts.items():
            for ranks in all_ranks:
                launch = ["mpirun", "-n", str(ranks), str(programs / "isokern")]
                words = f"correlate octant --bins log:0.01:10:20 --backend {backend} --threads 1"
                found[f"mpi/{backend}/{ranks}"] = run(launch, words.split(), folder)
                outputs.add((folder / "out").read_bytes())
    if len(outputs) != 1:
        raise RuntimeError("the output depends on the backend or the number of ranks")
    return found
