"""Whose readings are: sensors by number or by name, and the columns of a table."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from ._arguments import as_array, dtype_of, to_host
from ._libraries import HOST, Array, library_of
from ._tables import column_names, find_column, need_column

_COLUMNS = (("sensor",), ("t", "time", "timestamp", "datetime", "date"), ("value",))


def is_table(first: Array, *others: Array) -> bool:
    """Whether the first argument stands for the others, which are then left out."""
    return all(other is None for other in others) and column_names(first) is not None


def columns_of(table: Array, count: int) -> list[Array]:
    """The first so many of sensor, t and value."""
    return [need_column("the table", table, *names) for names in _COLUMNS[:count]]


def own_noise_of(table: Array) -> Array | None:
    """A table's column `noise`, or the squares of its column `sigma`."""
    noise, sigma = find_column(table, "noise"), find_column(table, "sigma")
    return np.square(np.asarray(sigma, float)) if noise is None and sigma is not None else noise


def distinct(sensor: Array) -> tuple[NDArray[np.generic], NDArray[np.int64]]:
    """The different ones in order, and the place of each entry among those."""
    given = np.asarray(
        sensor if library_of(sensor) is HOST else to_host(as_array("sensor", sensor))
    )
    if given.dtype == object:
        if any(each is None or each != each for each in set(given.ravel().tolist())):
            raise ValueError("a sensor is missing; name it, or leave its row out")
        given = np.array(given.tolist())
    if given.dtype.kind == "f":
        if not (given % 1 == 0).all():
            raise ValueError("sensor holds fractions or NaN, expected names or whole numbers")
        given = given.astype(np.int64)
    found, places = np.unique(given.astype(str) if given.dtype.kind == "S" else given, False, True)
    return found, places.reshape(given.shape).astype(np.int64, copy=False)


class Sensors:
    """A bank's. If they have names, a number too is a name."""

    def __init__(self, size: int, names: Iterable[object] | None = None) -> None:
        self.size = size
        self.names = None if names is None else tuple(str(name) for name in names)
        self._places = {name: k for k, name in enumerate(self.names or ())}
        if self.names is not None and len(self._places) != size:
            twice = next(name for k, name in enumerate(self.names) if self._places[name] != k)
            raise ValueError(f"two sensors are called {twice!r}")

    def aligned(self, name: str, values: Array) -> Array:
        """A pandas Series or DataFrame that is labelled with the sensors, in their order.

        Whole numbers are labels only in an index that has a name, since row numbers are none.
        """
        if not hasattr(values, "iloc"):
            return values
        names = self.names or tuple(map(str, range(self.size)))
        for table in (values, values.T) if values.ndim == 2 else (values,):
            places = {str(label): k for k, label in enumerate(table.index)}
            are_row_numbers = table.index.dtype.kind in "iu" and table.index.name is None
            if are_row_numbers or places.keys().isdisjoint(names):
                continue
            if len(table) == len(names) and places.keys() == set(names):
                return table.iloc[[places[each] for each in names]]
            if self.names is not None:
                odd = sorted(places.keys() ^ set(names)) or "repeats"
                raise ValueError(f"{name} is labelled by sensor, but not with each once: {odd}")
        return values

    def numbers(self, sensor: Array) -> Array:
        """On the host, in the shape of `sensor`."""
        if self.names is None:
            if isinstance(sensor, str):
                raise TypeError(f"sensor is {sensor!r}, but the bank's sensors have no names")
            sensor = as_array("sensor", sensor)
            if dtype_of(sensor).kind == "b":
                raise TypeError("sensor holds booleans, expected the sensors' numbers")
            return to_host(sensor)
        found, places = distinct(sensor)
        try:
            return np.array([self._places[str(name)] for name in found], np.int64)[places]
        except KeyError as error:
            raise ValueError(f"the bank has no sensor called {error}") from None
