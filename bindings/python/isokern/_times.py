"""Dates, durations and missing readings, as the numbers that a bank takes."""

import datetime
from typing import Any, Literal, TypeAlias

import numpy as np

from . import _core
from ._floating_point import in_default_mode
from ._libraries import HOST, Array, library_of

#: All but numbers count in days, and dates from 1970-01-01 UTC, as in the program.
Kind: TypeAlias = Literal["numbers", "durations", "dates without a zone", "dates with a zone"]

DAY = 86400


def _is_plain(values: Array) -> bool:
    if type(values) is np.ndarray:
        return values.dtype.kind in "biuf"
    return library_of(values) is not HOST


def _days(values: Array) -> Array:
    """Through seconds, so that one instant is one number in any unit."""
    if values.dtype.kind == "M":
        values = values - np.datetime64(0, "s")
    if np.isnat(values).any():
        raise ValueError("a time is NaT; leave its row out")
    seconds, rest = np.divmod(values, np.timedelta64(1, "s"))
    return (seconds + rest / np.timedelta64(1, "s")) / DAY


def _from_objects(name: str, values: Array) -> tuple[Array, Kind]:
    items: list[Any] = values.ravel().tolist()
    if all(isinstance(item, datetime.timedelta) for item in items):
        return _days(values.astype("m8[us]")), "durations"
    if not all(isinstance(item, datetime.date) for item in items):
        return values, "numbers"
    zoned = {getattr(item, "tzinfo", None) is not None for item in items}
    if len(zoned) > 1:
        raise ValueError(f"{name} mixes dates with and without a zone")
    if True in zoned:
        items = [item.astimezone(datetime.timezone.utc).replace(tzinfo=None) for item in items]
    days = _days(
        np.array([None if item != item else item for item in items], "M8[us]").reshape(values.shape)
    )
    return days, "dates with a zone" if True in zoned else "dates without a zone"


@in_default_mode
def _converted(name: str, values: Array) -> tuple[Array, Kind]:
    if getattr(getattr(values, "dtype", None), "tz", None) is not None:
        return _days(np.asarray(values, "M8[ns]")), "dates with a zone"
    if hasattr(values, "datetime64"):
        return _days(np.asarray(values.utc.datetime64)), "dates with a zone"
    unit: Any = getattr(values, "unit", None)
    if hasattr(unit, "is_equivalent") and str(unit):
        if not unit.is_equivalent("s"):
            raise ValueError(f"{name} has the unit {unit}; give plain numbers, all in one unit")
        return np.asarray(values) * unit.to("s") / DAY, "durations"
    if hasattr(values, "__dlpack__") and not hasattr(values, "dtype"):
        return values, "numbers"
    if getattr(values, "requires_grad", False):
        return values, "numbers"
    array = np.asarray(values)
    if array.dtype.kind in "mM":
        return _days(array), "durations" if array.dtype.kind == "m" else "dates without a zone"
    return (
        _from_objects(name, array) if array.dtype == object and array.size else (values, "numbers")
    )


def times_of(name: str, values: Array) -> tuple[Array, Kind]:
    """Numbers as they are, and anything else in days."""
    return (values, "numbers") if _is_plain(values) else _converted(name, values)


def lengths_of(length: Array) -> tuple[Array, bool]:
    """The lengths, and whether they had a unit, and so are now in days."""
    texts = [length] if isinstance(length, str) else length
    if isinstance(texts, list | tuple) and texts and all(isinstance(each, str) for each in texts):
        seconds = [_core.parse_duration(text) for text in texts]
        if None in seconds:
            raise ValueError(f"length is {length!r}, expected a number with a unit, such as '6h'")
        return np.array(seconds, float) / DAY, True
    length, kind = times_of("length", length)
    if kind not in ("numbers", "durations"):
        raise TypeError("length is a date, expected a number or a duration")
    return length, kind == "durations"


def with_nan_for_missing(values: Array) -> Array:
    """NaN in place of None, pandas' NA and masked entries."""
    if _is_plain(values) or values is None:
        return values
    if np.ma.isMaskedArray(values) and values.dtype.kind in "biuf":
        return np.ma.filled(values.astype(float), np.nan)
    if (
        isinstance(values, list | tuple)
        or getattr(values, "dtype", None) == np.dtype(object)
        or hasattr(getattr(values, "dtype", None), "na_value")
    ):
        return [
            np.nan if each is None or type(each).__name__ == "NAType" else each for each in values
        ]
    return np.nan if type(values).__name__ == "NAType" else values
