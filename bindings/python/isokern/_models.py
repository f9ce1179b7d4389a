"""Kernel expressions and their values, and the unit of time that those are in."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Literal, TypeAlias

import numpy as np
from numpy.typing import NDArray

from . import _core
from ._arguments import as_array, to_host
from ._libraries import Array
from ._sensors import Sensors
from ._times import DAY, Kind, lengths_of, times_of

Kernel: TypeAlias = str
Method: TypeAlias = Literal["automatic", "dense"]
#: A value, or one for each sensor, by the name of a parameter.
Parameters: TypeAlias = Mapping[str, Array]

_WITH_UNIT = ("length", "period", "origin")


@dataclass(frozen=True)
class Clock:
    """What a model's times are, so that those of another kind are refused."""

    #: The seconds in one unit of its lengths, if that is known.
    unit: float | None = None
    #: Whether the lengths were given with a unit, which a plain number does not have.
    needs_unit: bool = False
    kind: Kind | None = None

    def read(self, t: Array) -> tuple[Array, "Clock"]:
        """`t` as numbers, and the clock of a model that has had them."""
        if isinstance(t, str):
            raise TypeError(f"t is the text {t!r}; give a date, as numpy.datetime64 makes one")
        t, kind = times_of("t", t)
        if kind == "numbers" and self.needs_unit:
            raise ValueError(
                "length has a unit, so t must be dates or durations, not plain numbers"
            )
        if kind == "durations" and self.unit is None:
            raise ValueError("t has a unit, so length needs one too, as in '6h'")
        if self.kind not in (None, kind):
            raise ValueError(f"t holds {kind}, but the bank's readings had {self.kind}")
        if kind != "numbers" and self.unit not in (None, DAY):
            raise ValueError(f"t holds {kind}, but the model counts in units of {self.unit} s")
        if kind == self.kind:
            return t, self
        return t, replace(self, kind=kind, unit=self.unit if kind == "numbers" else DAY)


def for_each(sensors: int, name: str, values: Array) -> Array:
    if str(getattr(values, "unit", None) or ""):
        raise ValueError(f"{name} has the unit {values.unit}; give plain numbers, all in one unit")
    values = to_host(as_array(name, values))
    if values.shape not in ((), (1,), (sensors,)):
        raise ValueError(f"{name} has shape {values.shape}, expected one value or ({sensors},)")
    return np.broadcast_to(values, sensors)


def in_days(role: str, values: Array) -> tuple[Array, bool]:
    """Values of a parameter of that role, and whether they had a unit."""
    if role not in _WITH_UNIT:
        return values, False
    if role != "origin" or isinstance(values, str):
        return lengths_of(values)
    values, kind = times_of("origin", values)
    return values, kind != "numbers"


class Values:
    """A row of a kernel's parameters for each sensor, with NaN for those that were left out."""

    def __init__(
        self, kernel: str, sensors: Sensors, general: Parameters, named: Parameters | None
    ) -> None:
        """`general` has, by role, what the kernel's text leaves out; `named` overrules both."""
        if not isinstance(kernel, str):
            raise TypeError(f"kernel is {kernel!r}, expected a text such as 'matern32'")
        self.kernel = _core.Kernel(kernel)
        stated, self.has_unit = self.kernel.stated()
        self.rows: NDArray[np.float64] = np.tile(stated, (sensors.size, 1))
        self._sensors = sensors
        roles = self.kernel.roles
        for role, values in general.items():
            if values is not None:
                places = [k for k, own in enumerate(roles) if own == role and np.isnan(stated[k])]
                if not places:
                    raise ValueError(f"{role} is given, but the kernel leaves none out")
                self._set(role, places, values)
        for name, values in (named or {}).items():
            self._set(name, self.kernel.find(name), values)

    def _set(self, name: str, places: list[int], values: Array) -> None:
        values, has_unit = in_days(
            self.kernel.roles[places[0]], self._sensors.aligned(name, values)
        )
        self.has_unit |= has_unit
        column = for_each(len(self.rows), name, values)
        if np.isnan(column).any():
            raise ValueError(f"{name} is nan, expected a number")
        self.rows[:, places] = column[:, None]

    def complete(self, has_own_noise: bool) -> NDArray[np.float64]:
        """The rows for a model that is not fitted, where only what may be 0 may be left out."""
        lacking = []
        for k in np.flatnonzero(np.isnan(self.rows).any(axis=0)):
            role = self.kernel.roles[k]
            if role in ("mean", "origin") or (role == "noise" and has_own_noise):
                self.rows[:, k] = 0
            else:
                lacking.append(self.kernel.names[k])
        if lacking:
            raise TypeError(f"no value is given for {', '.join(lacking)}; fit_sensors finds them")
        return self.rows

    def clock(self) -> Clock:
        return Clock(DAY, needs_unit=True) if self.has_unit else Clock()


def by_name(kernel: _core.Kernel, rows: Array) -> dict[str, NDArray[np.float64]]:
    rows = rows.reshape(-1, len(kernel.names))
    return {name: rows[:, k] for k, name in enumerate(kernel.names)}
