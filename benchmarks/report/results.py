"""Stored measurements: a JSON file for each part of a run."""

import json
import math
import re
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path
from typing import TypeAlias

PROJECT = Path(__file__).resolve().parents[2]
FOLDER = PROJECT / "benchmarks" / "results"

#: By name, as family/job/method/variant: "seconds", and whatever else the benchmark counts.
Measurements: TypeAlias = dict[str, dict[str, float]]

#: The jobs that run only where the public data are. Elsewhere their values are NaN.
NEEDS_DATA = re.compile(r"sky/course|pixel/\w+:cms|doors/\w+:cms|command/(course|pixel|unweight)")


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

    def with_rows_of(self, other: "Part") -> "Part":
        return Part(self.machine, other.measurements | self.measurements)

    def value(self, name: str, counter: str = "seconds") -> float:
        if name not in self.measurements and NEEDS_DATA.match(name):
            return math.nan
        return self.measurements[name][counter]

    def methods(self, job: str, counter: str = "seconds") -> dict[str, float]:
        """The value of each method that has done `job`, which is family/job."""
        found = {
            name.removeprefix(job + "/"): row[counter]
            for name, row in self.measurements.items()
            if name.startswith(job + "/")
        }
        return (
            defaultdict(lambda: math.nan, found) if not found and NEEDS_DATA.match(job) else found
        )


def stored_parts() -> dict[str, Part]:
    """By path without the extension. Those in a folder are of a build to compare with."""
    return {
        str(path.relative_to(FOLDER).with_suffix("")): Part.load(path)
        for path in sorted(FOLDER.rglob("*.json"))
    }
