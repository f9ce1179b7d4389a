"""Catalogues as named columns, and as the compiled module takes them."""

from typing import NamedTuple, TypeAlias

import numpy as np

from ._arguments import INT32, INT64, UINT64, as_array, column, computable, dtype_of
from ._libraries import Array
from ._sky_units import LengthUnit, degrees, redshifts, redshifts_of_cz

#: By name, the columns that a catalogue has.
Columns: TypeAlias = dict[str, Array]

DEPTHS = ("redshift", "cz", "distance")
_POSITIONS = [{"ra", "dec"}, *({"ra", "dec", each} for each in DEPTHS), {"x", "y", "z"}, {"xyz"}]

NAME_THEM = (
    "a third column could be a redshift as well as a weight; name it, as in "
    "Points(ra, dec, weight=w) or Points(ra, dec, redshift=z), or give Points(x=x, y=y, z=z)"
)


class _Fields(NamedTuple):
    ra: Array
    dec: Array
    weight: Array
    patch: Array
    redshift: Array
    cz: Array
    distance: Array
    x: Array
    y: Array
    z: Array
    xyz: Array


class Points(_Fields):
    """A catalogue. Its positions are one of these, and all but `ra` and `dec` must be named:

    - on the sky, `ra` and `dec`, in degrees;
    - in space, `ra` and `dec` with one of `redshift`, `cz` in km/s, and `distance`;
    - in space, `x`, `y` and `z`; or `xyz`, an array of shape (n, 3).

    `patch` is each row's jackknife patch: any integers, such as HEALPix numbers.
    """

    __slots__ = ()

    def __new__(
        cls,
        ra: Array = None,
        dec: Array = None,
        *unnamed: None,
        weight: Array = None,
        patch: Array = None,
        redshift: Array = None,
        cz: Array = None,
        distance: Array = None,
        x: Array = None,
        y: Array = None,
        z: Array = None,
        xyz: Array = None,
    ) -> "Points":
        if any(each is not None for each in unnamed):
            raise TypeError(NAME_THEM)
        points = super().__new__(cls, ra, dec, weight, patch, redshift, cz, distance, x, y, z, xyz)
        require_positions("Points", given_columns(points))
        return points

    def __getnewargs_ex__(self) -> tuple[tuple[()], Columns]:
        return (), given_columns(self)


def given_columns(points: Points) -> Columns:
    return {name: values for name, values in points._asdict().items() if values is not None}


def require_positions(whose: str, columns: Columns) -> None:
    positions = [name for name in columns if name not in ("weight", "patch")]
    if set(positions) in _POSITIONS:
        return
    doubt = " (z is a coordinate; a redshift is redshift=)" if {"ra", "z"} <= {*positions} else ""
    raise ValueError(
        f"{whose} has {', '.join(positions) or 'no positions'}{doubt}; expected ra and dec, alone "
        "or with one of redshift, cz and distance; or x, y and z; or xyz"
    )


def _axes(prefix: str, xyz: Array, lengths: LengthUnit) -> Columns:
    lengths.note(prefix + "xyz", xyz)
    rows = computable(as_array(prefix + "xyz", xyz))
    if len(rows.shape) != 2 or rows.shape[1] != 3:
        raise ValueError(
            f"{prefix}xyz has shape {tuple(rows.shape)}, expected (n, 3); give three columns as "
            "Points(x=x, y=y, z=z)"
        )
    return {axis: rows[:, k] for k, axis in enumerate("xyz")}


def _labels(name: str, labels: Array, size: int) -> Array:
    labels = as_array(name, labels)
    dtype = dtype_of(labels)
    wide = UINT64 if dtype.type is np.uint64 else INT64
    return column(name, labels, INT32 if np.can_cast(dtype, INT32) else wide, size)


def converted(prefix: str, given: Columns, lengths: LengthUnit) -> Columns:
    """Positions in degrees, redshifts or lengths, each contiguous and of the library's type.

    Patches are still labels, and a weight is left out.
    """
    if "xyz" in given:
        given = given | _axes(prefix, given["xyz"], lengths)
    if "ra" in given:
        columns = {"ra": degrees(prefix + "ra", given["ra"])}
    else:
        columns = {"x": lengths.column(prefix + "x", given["x"])}
    size = rows_in(columns)
    for key, values in given.items():
        name = prefix + key
        if key == "dec":
            columns[key] = degrees(name, values, size)
        elif key in ("y", "z", "distance"):
            columns[key] = lengths.column(name, values, size)
        elif key in ("redshift", "cz"):
            columns["redshift"] = (redshifts_of_cz if key == "cz" else redshifts)(
                name, values, size
            )
            lengths.state(f"the {key} of the {prefix.strip() or 'data'}", "Mpc/h")
        elif key == "patch":
            columns[key] = _labels(name, values, size)
    return columns


def rows_in(columns: Columns) -> int:
    return int(columns["ra" if "ra" in columns else "x"].shape[0])
