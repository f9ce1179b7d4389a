"""Stored measurements: a JSON file for each part of a run."""

import json
import math
import os
from dataclasses import dataclass
from pathlib import Path
from typing import TypeAlias

PROJECT = Path(__file__).resolve().parents[2]
FOLDER = PROJECT / "benchmarks" / "results"
#: The public data. Where they are absent, generated data stand in for them.
DATA = Path(os.environ.get("ISOKERN_DATA", PROJECT.parent / "shared" / "data")).resolve()

#: By name, as family/job/method/variant: "seconds", and whatever else the benchmark counts.
Measurements: TypeAlias = dict[str, dict[str, float]]

#: The size and count of the matrices in whole calls: on a CPU, and on a GPU.
SHAPES = ((8, 100), (32, 2000), (128, 100))
GPU_SHAPES = (
    (8, 100),
    (8, 500_000),
    (32, 2000),
    (32, 32_768),
    (128, 100),
    (256, 512),
    (1024, 32),
    (1024, 1),
    (4096, 1),
)


def origin(generated: bool) -> dict[str, float]:
    """What a measurement also holds if generated data stood in for the public data of its job."""
    return {"generated": 1} if generated else {}


@dataclass(frozen=True)
class Part:
    machine: dict[str, str]
    measurements: Measurements

    @staticmethod
    def load(path: Path) -> "Part":
        return Part(**json.loads(path.read_text()))

    def store(self, path: Path) -> None:
        """A line a measurement, so that two runs can be compared with diff."""
        lines = ",\n".join(
            f"  {json.dumps(name)}: {json.dumps({k: float(f'{v:.5g}') for k, v in row.items()})}"
            for name, row in self.measurements.items()
        )
        machine = json.dumps(self.machine)
        path.write_text(f'{{"machine": {machine},\n "measurements": {{\n{lines}\n}}}}\n')

    def value(self, name: str, counter: str = "seconds") -> float:
        """NaN if it was not measured."""
        return self.measurements.get(name, {}).get(counter, math.nan)

    def methods(self, job: str, counter: str = "seconds") -> dict[str, float]:
        """The value of each method that has done `job`, which is family/job."""
        return {
            name.removeprefix(job + "/"): row[counter]
            for name, row in self.measurements.items()
            if name.startswith(job + "/")
        }

    def has_stand_in(self, job: str) -> bool:
        """Whether a measurement whose name starts with `job` was made on a stand-in."""
        rows = (row for name, row in self.measurements.items() if name.startswith(job))
        return any("generated" in row for row in rows)


def stored_parts() -> dict[str, Part]:
    return {path.stem: Part.load(path) for path in sorted(FOLDER.glob("*.json"))}


def of_backend(parts: dict[str, Part], backend: str) -> Part:
    """The measurements of all parts called BACKEND-FAMILY. Those by hand yield to the others."""
    found: Measurements = {}
    for name in sorted(parts, key=lambda name: not name.endswith("by-hand")):
        if name.startswith(backend + "-"):
            found |= parts[name].measurements
    return Part({}, found)
