"""Times `isokern unweight` from start to exit, by the number of threads, on files made here."""

import hashlib
import json
import math
import tempfile
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

from . import commands, inputs
from .results import Measurements

EVENTS = 500_000
EVENTS_A_CHANNEL = 250

#: By name, the arguments. A job may read the output of an earlier one.
JOBS = {
    "text": "all.lhe -o out.lhe",
    "channels": "channels --combine add --input-norm sum -o out.lhe",
    "gzip": f"all.lhe --events {EVENTS // 4} -o out.lhe.gz",
    "split": f"all.lhe --events {EVENTS // 4} --split {EVENTS // 40} -o part.lhe.gz",
    "to_lheh5": f"all.lhe --events {EVENTS} -o all.h5",
    "lheh5": "all.h5 -o out.h5",
}


def write_channel(folder: Path, number: int) -> float:
    text, weight = inputs.lhe_events(EVENTS_A_CHANNEL, number)
    (folder / f"channels/{number}.lhe").write_text(text)
    return weight


def write_inputs(folder: Path) -> float:
    """Returns the sum of the weights."""
    (folder / "channels").mkdir()
    channels = range(EVENTS // EVENTS_A_CHANNEL)
    with ProcessPoolExecutor() as pool:
        total = sum(pool.map(partial(write_channel, folder), channels, chunksize=50))
    with (folder / "all.lhe").open("w") as file:
        file.write(inputs.LHE_START)
        file.writelines((folder / f"channels/{number}.lhe").read_text() for number in channels)
        file.write(inputs.LHE_END)
    return total


def by_threads(programs: Path, counts: list[int]) -> Measurements:
    """All runs of a job must give the cross section, and the same bytes."""
    found: Measurements = {}
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        total = write_inputs(folder)

        def seconds_of(words: str) -> float:
            return commands.run([str(programs / "isokern")], words.split(), folder)["seconds"]

        for job, arguments in JOBS.items():
            digests = set()
            for count in counts:
                words = f"unweight {arguments} --backend openmp --threads {count}"
                seconds = commands.best_of_three(partial(seconds_of, words))
                found[f"event_files/{job}/{count}"] = {"seconds": seconds, "events": EVENTS}
                summary = json.loads((folder / "summary.json").read_text())
                expected = total if job == "channels" else total / EVENTS
                if not math.isclose(summary["written_cross_section"], expected, rel_tol=1e-6):
                    raise RuntimeError(f"{job} gives another cross section than {expected}")
                output = summary.get("outputs", arguments.split())[-1]
                digests.add(hashlib.sha256((folder / output).read_bytes()).digest())
            if len(digests) > 1:
                raise RuntimeError(f"the output of {job} depends on the threads")
    return found
