"""The units that Astropy's columns and quantities state, for angles, lengths and redshifts."""

from typing import Any

from . import _core
from ._arguments import FLOAT64, column, computable, extremes
from ._libraries import Array, library_of
from ._tables import name_key


def unit_of(values: Array) -> Any:
    """None if it states none."""
    unit = getattr(values, "unit", None)
    return unit if hasattr(unit, "is_equivalent") and str(unit) else None


def degrees(name: str, angles: Array, size: int | None = None) -> Array:
    unit, values = unit_of(angles), column(name, angles, FLOAT64, size)
    return values if unit is None or str(unit) == "deg" else computable(values) * unit.to("deg")


def redshifts(name: str, given: Array, size: int) -> Array:
    unit, values = unit_of(given), column(name, given, FLOAT64, size)
    if unit is not None and any(map(unit.is_equivalent, ("km/s", "pc", "deg"))):
        raise ValueError(f"{name} has the unit {unit}; give a speed as cz, or a length as distance")
    return _checked(name, values, "if it is cz in km/s, give it as cz")


def redshifts_of_cz(name: str, given: Array, size: int) -> Array:
    unit, speeds = unit_of(given), computable(column(name, given, FLOAT64, size))
    if unit is not None and unit.is_equivalent("km/s"):
        speeds = speeds * unit.to("km/s")
    elif unit is not None and not name_key(unit).startswith("kms"):
        raise ValueError(f"{name} has the unit {unit}, expected a speed such as km/s")
    ends = extremes(speeds)
    if ends and ends[0] >= 0 and ends[1] <= _core.highest_redshift:
        raise ValueError(
            f"{name} reaches only {ends[1]} km/s; if it is a redshift, give it as redshift"
        )
    # By a plain number, a library on the GPU may divide by way of its rounded inverse.
    light = library_of(speeds).module.full_like(speeds, _core.speed_of_light)
    return _checked(f"{name} / c", speeds / light, "cz is in km/s")


def _checked(name: str, values: Array, hint: str) -> Array:
    least, greatest = extremes(values) or (0, 0)
    if least < 0:
        raise ValueError(f"{name} holds {least}, a negative redshift; leave such rows out")
    if greatest > _core.highest_redshift:
        raise ValueError(
            f"{name} holds {greatest}, past the limit of {_core.highest_redshift:g} for a "
            f"redshift; {hint}, and if it marks a bad row, leave that out"
        )
    return values


class LengthUnit:
    """The one unit of a call's lengths. Nothing is converted, so all that state one must agree."""

    def __init__(self) -> None:
        #: Who first stated it, and as what.
        self.stated: tuple[str, str] | None = None

    def state(self, name: str, unit: str) -> None:
        def key(text: str) -> list[str]:  # Mpc/h, Mpc / littleh and h-1 Mpc are one.
            return sorted(name_key(text).replace("littleh", "h").replace("h1", "h"))

        first, known = self.stated = self.stated or (name, unit)
        if key(unit) != key(known):
            raise ValueError(
                f"the lengths have two units, {known} for {first} and {unit} for {name}, and none "
                "is converted; give all in one unit"
            )

    def note(self, name: str, values: Array) -> None:
        if (unit := unit_of(values)) is None:
            return
        if unit.is_equivalent("deg") or unit.is_equivalent("km/s"):
            raise ValueError(f"{name} has the unit {unit}, expected a length")
        self.state(name, str(unit))

    def column(self, name: str, values: Array, size: int | None = None) -> Array:
        self.note(name, values)
        return column(name, values, FLOAT64, size)
