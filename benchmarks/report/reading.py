"""Times the program's reading of text tables, beside pyarrow.csv's."""

import json
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
import pyarrow
import pyarrow.csv

from . import commands, inputs
from .results import Measurements

# Each of these writes a table, and returns a command that does little but read it.


def catalogue(path: Path) -> str:
    inputs.write_sky(path, 5, 360, -1)
    return f"correlate {path.name} --header no --bins 0,0.001"


def digis(path: Path) -> str:
    rng = np.random.default_rng(1)
    module = np.sort(rng.integers(0, 1856, 50_000))
    rest = rng.integers(0, (160, 416, 30_000), (50_000, 3))
    rows = [",".join(map(str, row)) + "\n" for row in np.column_stack([module, rest]).tolist()]
    with path.open("w") as file:
        file.writelines(f"{event},".join(["", *rows]) for event in range(100))
    return f"pixel {path.name}"


def readings(path: Path) -> str:
    inputs.write_hourly_readings(path, 300)
    model = "--kernel rbf --variance 1 --length 6h --noise 1"
    return f"gp {path.name} {model} --window 1 --at 2025-01-01"


def compare(programs: Path, path: Path, words: str, threads: int) -> dict[str, float]:
    """The seconds of each reader."""

    def ours() -> float:
        arguments = f"{words} --threads {threads}".split()
        return commands.run([str(programs / "isokern")], arguments, path.parent)["reading_seconds"]

    def theirs() -> float:
        pyarrow.set_cpu_count(threads)
        options = pyarrow.csv.ReadOptions(use_threads=threads > 1, autogenerate_column_names=True)
        start = time.perf_counter()
        rows = pyarrow.csv.read_csv(path, options).num_rows
        seconds = time.perf_counter() - start
        if rows != json.loads(path.with_name("summary.json").read_text())["files"][0]["rows"]:
            raise RuntimeError(f"pyarrow reads other rows of the {path.name}")
        return seconds

    return {"isokern": commands.best_of_three(ours), "pyarrow": commands.best_of_three(theirs)}


def measure(programs: Path, cores: int) -> Measurements:
    found: Measurements = {}
    with tempfile.TemporaryDirectory() as name:
        with ProcessPoolExecutor(3) as pool:
            paths = {write: Path(name, write.__name__) for write in (catalogue, digis, readings)}
            written = {path: pool.submit(write, path) for write, path in paths.items()}
        for path, words in written.items():
            for threads in (1, cores):
                for method, seconds in compare(programs, path, words.result(), threads).items():
                    row = {"seconds": seconds, "bytes": path.stat().st_size}
                    found[f"reading/{path.name}:{threads}/{method}"] = row
    return found
