"""How figures are written in a Markdown table."""

import re
from collections.abc import Iterable, Sequence

Table = Iterable[Sequence[object]]


def cell(value: object) -> str:
    return re.sub(r"\bnan(x|\b).*", "no data", str(value))


def markdown(table: Table) -> str:
    header, *rows = table
    lines = ["| " + " | ".join(map(cell, row)) + " |" for row in (header, *rows)]
    return "\n".join([lines[0], "|---" * len(header) + "|", *lines[1:]])


def number(value: float) -> str:
    """Three digits, with no exponent."""
    rounded = float(f"{value:.3g}")
    return f"{rounded:,.0f}" if rounded >= 100 else f"{rounded:g}"


def duration(seconds: float) -> str:
    units = ((1, "s"), (1e-3, "ms"), (1e-6, "µs"))
    size, name = next(((size, name) for size, name in units if seconds >= size), (1e-9, "ns"))
    return f"{number(seconds / size)} {name}"


def times(ratio: float) -> str:
    return number(ratio) + "x"


def megabytes(size: float) -> str:
    return number(size / 1e6) + " MB"


def target(text: str, missed: bool) -> str:
    return f"{text}, **missed**" if missed else text


def at_least(ratio: float, wanted: float | None) -> str:
    return "" if wanted is None else target(times(wanted), ratio < wanted)


def within(seconds: float, limit: float | None) -> str:
    return "" if limit is None else target(duration(limit), seconds > limit)


def versus(job: str, ours: float, other: str, theirs: float, wanted: float | None) -> list[str]:
    """A row under VERSUS."""
    gain = theirs / ours
    return [job, duration(ours), other, duration(theirs), times(gain), at_least(gain, wanted)]


VERSUS = ["Job", "isokern", "Baseline", "Its time", "Gain", "Target"]
