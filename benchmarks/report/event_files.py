"""Times `isokern unweight` from start to exit, by the number of threads, on files made here."""

import hashlib
import json
import math
import subprocess
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from .cells import Table, duration, times
from .results import Measurements, Part

EVENTS = 1_000_000
CHANNELS = 4000

#: By name: its label, and its arguments. A job may read the output of an earlier one.
JOBS = {
    "text": ("A text file", "all.lhe -o out.lhe"),
    "channels": (
        f"Its events in {CHANNELS:,} files, added",
        "channels --combine add --input-norm sum -o out.lhe",
    ),
    "gzip": ("A quarter of them kept, to gzip", f"all.lhe --events {EVENTS // 4} -o out.lhe.gz"),
    "split": (
        "The same, shuffled and split in ten",
        f"all.lhe --events {EVENTS // 4} --split {EVENTS // 40} -o part.lhe.gz",
    ),
    "to_lheh5": ("All of them, to LHEH5", f"all.lhe --events {EVENTS} -o all.h5"),
    "lheh5": ("That LHEH5 file", "all.h5 -o out.h5"),
}


def channel_texts() -> Iterator[tuple[str, float]]:
    """Events as MadGraph writes them, with six particles and nine variations; and their sum."""
    rng = np.random.default_rng(1)
    particle = " 21 1 1 2 501 502" + " %+.10e" * 4 + " 0.0000000000e+00 0.0000e+00 9.0000e+00\n"
    variations = "".join(f"<wgt id='{k}'> %+.7e </wgt>\n" for k in range(9))
    head = "<event>\n 6 1 %+.7e 91.2 0.0075 0.118\n"
    event = f"{head}{particle * 6}<rwgt>\n{variations}</rwgt>\n</event>\n"
    for _ in range(CHANNELS):
        weights = rng.lognormal(0, 1.2, (EVENTS // CHANNELS, 1))
        momenta = rng.normal(0, 50, (len(weights), 24))
        rows = np.hstack([weights, momenta, weights * np.linspace(0.6, 1.4, 9)])
        yield "".join(event % tuple(row) for row in rows.tolist()), weights.sum()


def write_inputs(folder: Path) -> float:
    """Returns the sum of the weights."""
    (folder / "channels").mkdir()
    total = 0.0
    with (folder / "all.lhe").open("w") as file:
        file.write(
            "<LesHouchesEvents>\n<init>\n2212 2212 6500 6500 0 0 0 0 4 1\n-1 -1 1 1\n</init>\n"
        )
        for k, (text, weight) in enumerate(channel_texts()):
            (folder / f"channels/{k}.lhe").write_text(text)
            file.write(text)
            total += weight
        file.write("</LesHouchesEvents>\n")
    return total


def by_threads(programs: Path, counts: list[int]) -> Measurements:
    """The best of three runs. All must give the cross section, and the same bytes."""
    found: Measurements = {}
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        total = write_inputs(folder)
        for job, (_, arguments) in JOBS.items():
            digests = set()
            for count in counts:
                options = f"--backend openmp --threads {count} --summary summary.json"
                command = [str(programs / "isokern"), "unweight", *f"{arguments} {options}".split()]
                seconds = []
                for _ in range(3):
                    start = time.perf_counter()
                    subprocess.run(command, cwd=folder, check=True, capture_output=True)
                    seconds.append(time.perf_counter() - start)
                found[f"event_files/{job}/{count}"] = {"seconds": min(seconds)}
                summary = json.loads((folder / "summary.json").read_text())
                expected = total if job == "channels" else total / EVENTS
                if not math.isclose(summary["written_cross_section"], expected, rel_tol=1e-6):
                    raise RuntimeError(f"{job} gives another cross section than {expected}")
                output = summary.get("outputs", arguments.split())[-1]
                digests.add(hashlib.sha256((folder / output).read_bytes()).digest())
            if len(digests) > 1:
                raise RuntimeError(f"the output of {job} depends on the threads")
    return found


def table(part: Part) -> Table:
    counts = list(part.methods("event_files/text"))
    yield ["Threads", *counts]
    for job, (label, _) in JOBS.items():
        first, *others = part.methods(f"event_files/{job}").values()
        yield [label, duration(first), *(times(first / seconds) for seconds in others)]
