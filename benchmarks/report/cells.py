"""How figures are written in a Markdown table. One that was not measured is NaN, and left out."""

import math
from collections.abc import Iterable, Sequence

from .results import Part

Table = Iterable[Sequence[object]]

VERSUS = ["Job", "isokern", "Peer", "Its time", "Gain"]
STAND_IN = " (generated stand-in)"


def markdown(table: Table) -> str:
    header, *rows = table
    lines = ["| " + " | ".join(map(str, row)) + " |" for row in (header, *rows)]
    return "\n".join([lines[0], "|---" * len(header) + "|", *lines[1:]])


def number(value: float, unit: str = "") -> str:
    """Three digits, with no exponent."""
    if math.isnan(value):
        return ""
    rounded = float(f"{value:.3g}")
    return (f"{rounded:,.0f}" if rounded >= 100 else f"{rounded:g}") + unit


def duration(seconds: float) -> str:
    units = ((1, "s"), (1e-3, "ms"), (1e-6, "µs"))
    size, name = next(((size, name) for size, name in units if seconds >= size), (1e-9, "ns"))
    return number(seconds / size, " " + name)


def times(ratio: float) -> str:
    return number(ratio, "x")


def megabytes(size: float) -> str:
    return number(size / 1e6, " MB")


def versus(job: str, ours: float, peer: str, theirs: float) -> list[str]:
    """A row under VERSUS."""
    return [job, duration(ours), peer, duration(theirs), times(theirs / ours)]


def labelled(label: str, job: str, *parts: Part) -> str:
    """Says so if generated data stood in for the public data of `job`, the start of a name."""
    return label + STAND_IN * any(part.has_stand_in(job) for part in parts)
