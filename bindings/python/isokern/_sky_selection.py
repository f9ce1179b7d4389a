"""Which rows of a catalogue are wanted."""

import math
from collections.abc import Callable, Mapping, Sequence
from typing import TypeAlias

import numpy as np

from . import _core
from ._arguments import FLOAT64, as_array, column, computable, to_host
from ._libraries import Array

#: By column, the lowest value and the one above the highest, either of which may be None. Or else
#: "COL:LO:HI", a list of those, or "none".
Select: TypeAlias = Mapping[str, tuple[float | None, float | None]] | str | Sequence[str]
Cuts: TypeAlias = tuple[tuple[str, float, float], ...]


def _cut(keyword: str, name: str, ends: Array) -> tuple[str, float, float]:
    try:
        low, high = ends
        low = -math.inf if low is None else float(low)
        high = math.inf if high is None else float(high)
    except (TypeError, ValueError):
        raise ValueError(f"{keyword} of {name} is {ends!r}, expected (low, high)") from None
    if not low < high:
        raise ValueError(
            f"{keyword} of {name} is {ends!r}, which no row can meet: it takes values from low up "
            "to, but not including, high"
        )
    return str(name), low, high


def cuts_of(keyword: str, select: Select | None) -> Cuts:
    if select is None:
        return ()
    if isinstance(select, Mapping):
        return tuple(sorted(_cut(keyword, *each) for each in select.items()))
    texts = [select] if isinstance(select, str) else select
    if not isinstance(texts, list | tuple) or not all(isinstance(each, str) for each in texts):
        raise TypeError(f"{keyword} must be such as {{'Z': (0.4, 0.6)}} or 'Z:0.4:0.6'")
    return tuple(sorted(_core.parse_selection(keyword, each) for each in texts if each != "none"))


def selected_rows(whose: str, cuts: Cuts, column_named: Callable[[str], Array]) -> Array:
    """A mask on the host. A row with a missing value is refused, unless another cut excludes it."""
    kept: Array = None
    judged = []
    for name, low, high in cuts:
        given = column_named(name)
        if np.ma.is_masked(given):
            given = np.where(np.ma.getmaskarray(given), np.nan, np.asarray(given, FLOAT64))
        size = None if kept is None else len(kept)
        values = to_host(column(f"column {name} of {whose}", given, FLOAT64, size))
        outside = (values < low) | ((values >= high) & (high < math.inf))
        kept = ~outside if kept is None else kept & ~outside
        judged.append((name, np.isnan(values)))
    for name, missing in judged:
        if len(rows := np.flatnonzero(missing & kept)):
            raise ValueError(
                f"column {name} of {whose} is missing in row {rows[0]}, which the selection "
                "therefore cannot judge; leave such rows out"
            )
    return kept


def take(name: str, values: Array, kept: Array) -> Array:
    """The rows of the mask `kept`, with the unit and the mask of `values`."""
    if not isinstance(values, np.ndarray):
        values = computable(as_array(name, values))
    if tuple(values.shape[:1]) != kept.shape:
        raise ValueError(f"{name} has shape {tuple(values.shape)}, expected {len(kept)} rows")
    return values[kept]
