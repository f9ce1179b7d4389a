"""Times the program's reading of text tables, beside pyarrow.csv's."""

import datetime
import json
import tempfile
import time
from pathlib import Path

import numpy as np
import pyarrow
import pyarrow.csv

from . import commands
from .results import Measurements

REPEATS = 3


def catalogue(path: Path) -> str:
    commands.write_sky(path, 5, 360, -1)
    return f"correlate {path} --header no --bins 0,0.001"


def digis(path: Path) -> str:
    rng = np.random.default_rng(1)
    module = np.sort(rng.integers(0, 1856, 50_000))
    rest = rng.integers(0, (160, 416, 30_000), (50_000, 3))
    rows = [",".join(map(str, row)) + "\n" for row in np.column_stack([module, rest]).tolist()]
    with path.open("w") as file:
        file.writelines(f"{event},".join(["", *rows]) for event in range(100))
    return f"pixel {path}"


def readings(path: Path) -> str:
    rng = np.random.default_rng(1)
    start = datetime.datetime(2024, 1, 1)
    dates = [(start + datetime.timedelta(hours=hour)).isoformat() for hour in range(8760)]
    with path.open("w") as file:
        for sensor in range(300):
            values = zip(dates, rng.normal(20, 5, len(dates)).tolist(), strict=True)
            file.writelines(f"station{sensor},{date}Z,{value:.2f}\n" for date, value in values)
    return f"gp {path} --kernel rbf --variance 1 --length 6h --noise 1 --window 1 --at 2025-01-01"


def by_pyarrow(path: Path, threads: int) -> tuple[float, int]:
    """The seconds and the rows."""
    pyarrow.set_cpu_count(threads)
    options = pyarrow.csv.ReadOptions(use_threads=threads > 1, autogenerate_column_names=True)
    start = time.perf_counter()
    rows = pyarrow.csv.read_csv(path, options).num_rows
    return time.perf_counter() - start, rows


def tables(programs: Path, cores: int) -> Measurements:
    found: Measurements = {}
    for write in (catalogue, digis, readings):
        with tempfile.TemporaryDirectory() as name:
            folder = Path(name)
            job, size = write(folder / "table"), (folder / "table").stat().st_size
            for threads in (1, cores):
                ours, theirs = [], []
                for _ in range(REPEATS):
                    commands.run([str(programs / "isokern")], f"{job} --threads {threads}", folder)
                    summary = json.loads((folder / "summary.json").read_text())
                    seconds, rows = by_pyarrow(folder / "table", threads)
                    if rows != summary["files"][0]["rows"]:
                        raise RuntimeError(f"pyarrow reads other rows of the {write.__name__}")
                    ours.append(summary["reading_seconds"])
                    theirs.append(seconds)
                for method, times in (("isokern", ours), ("pyarrow", theirs)):
                    found[f"reading/{write.__name__}:{threads}/{method}"] = {
                        "seconds": min(times),
                        "bytes": size,
                    }
    return found
