"""Hits that were found elsewhere, from arrays or a table to the columns that the chain takes."""

import re
from typing import NamedTuple

import numpy as np

from . import _core
from ._arguments import FLOAT32, UINT16, UINT32, UINT64, column
from ._floating_point import in_default_mode
from ._libraries import Array, DType
from ._pixel_columns import module_ids, offsets_of
from ._pixel_conditions import Geometry
from ._pixel_tables import (
    Keys,
    check_other_columns,
    event_fields,
    events_of,
    geometry_ids,
    module_key,
    on_host,
    packed_ids,
    repeats_numbers,
)
from ._tables import Table, column_names, find_column, name_key

_NAMES = _core.pixel_columns
#: What `Hits` have in place of a module that they lack.
_NO_MODULE = np.array([2**32 - 1, 2**64 - 1], UINT64)
_STATED_UNIT = re.compile(r"(.+?)\s*[\[(]\s*(um|µm|μm|mm|cm|m)\s*[\])]")
_PER_CM = {"um": 1e4, "µm": 1e4, "μm": 1e4, "mm": 10.0, "cm": 1.0, "m": 0.01}
_INT16 = np.dtype(np.int16)
#: In the order of the runtime's HitColumns.
_OPTIONAL: tuple[tuple[str, DType], ...] = (
    ("layer", UINT16),
    ("sigma_x", FLOAT32),
    ("sigma_y", FLOAT32),
    ("length", _INT16),
    ("least_pixel", UINT32),
    ("r", FLOAT32),
    ("iphi", _INT16),
    ("particle", UINT64),
)


class MeasuredHits(NamedTuple):
    """Hits that were found elsewhere, in any order within an event. They are used in place.

    Each needs a `layer`, from 0, or else a `module` of the chain's geometry. The rest may be None.
    """

    x: Array
    """The global x."""
    y: Array
    """The global y."""
    z: Array
    """The global z, along the beam."""
    layer: Array | None = None
    """The layer, from 0."""
    module: Array | None = None
    """The id of the module."""
    sigma_x: Array | None = None
    """The error along the module's rows; without a geometry, along phi."""
    sigma_y: Array | None = None
    """The error along the module's columns; without a geometry, across phi."""
    particle: Array | None = None
    """The particle that made the hit, or 0 for noise."""
    event_offsets: Array | None = None
    """Event e has the hits from entry e up to entry e + 1. By default all are one event."""
    length: Array | None = None
    """The cluster's length, as in `Hits`."""
    least_pixel: Array | None = None
    """65536 x least_row + least_col, which are as in `Hits`."""
    r: Array | None = None
    """The distance from the beam, if it is not to be computed from x and y."""
    iphi: Array | None = None
    """phi x 32768 / pi, if it is not to be computed from x and y."""


def _with_unit(table: Table, *names: str) -> tuple[str, str] | None:
    """The name and the unit of a column such as x[mm]."""
    for each in column_names(table) or ():
        match = _STATED_UNIT.fullmatch(str(each))
        if match and name_key(match[1]) in map(name_key, names):
            return each, match[2]
    return None


def _length(table: Table, per_cm: float | None, *names: str) -> Array | None:
    """In the chain's unit. If that was not given, `per_cm` is None, and it is cm."""
    if (found := find_column(table, *names)) is not None or not (
        stated := _with_unit(table, *names)
    ):
        return found
    name, unit = stated
    if per_cm is None and unit == "mm" and not names[0].startswith("sigma"):
        raise ValueError(
            f"the hits have {name}, but the layer pairs and the cuts are taken to be in cm; give "
            "unit='mm', or unit='cm' to have the hits converted"
        )
    scale = (per_cm or 1) / _PER_CM[unit]
    return table[name] if scale == 1 else on_host(table[name]) * scale


def holds_hits(table: Table) -> bool:
    """Whether it is a table with positions and without pixels."""

    def has(*roles: str) -> bool:
        return all(find_column(table, *_NAMES[role]) is not None for role in roles)

    return (
        column_names(table) is not None
        and not has("row", "col")
        and all(has(axis) or _with_unit(table, *_NAMES[axis]) for axis in "xyz")
    )


def _layers_of_volumes(volume: Array, layer: Array, geometry: Geometry | None) -> Array:
    if geometry is None or not geometry._table.layer_ids:
        raise ValueError(
            "the hits have volumes, but no geometry numbers their layers; give one, or replace "
            "both columns by a 'layer' that counts from 0"
        )
    listed = np.array([(each << 32) + within for each, within in geometry._table.layer_ids])
    own = (on_host(volume).astype(np.int64) << 32) + on_host(layer)
    if len(unknown := own[~np.isin(own, listed)]):
        raise ValueError(
            f"the geometry has no layer {unknown[0] & 0xFFFFFFFF} in volume {unknown[0] >> 32}"
        )
    return np.searchsorted(listed, own)


def _require_near_modules(hits: MeasuredHits, geometry: Geometry) -> None:
    """Catches a table in another unit, or of another detector."""
    module = on_host(hits.module).astype(UINT64)
    if len(unknown := np.flatnonzero(~np.isin(module, geometry.ids))):
        raise ValueError(f"hit {unknown[0]} is on a module that the geometry lacks")
    extents = geometry._table.extents().reshape(-1, 4)[np.searchsorted(geometry.ids, module)]
    points = np.column_stack([on_host(each) for each in hits[:3]])
    distance = np.linalg.norm(points - extents[:, :3], axis=1)
    # The positions may be measured from a beam that is off the origin.
    if len(far := np.flatnonzero(distance > extents[:, 3] + 2 * geometry._table.units_per_cm)):
        raise ValueError(
            f"hit {far[0]} is {distance[far[0]]:.4g} from the centre of its module; give the "
            "positions in the geometry's unit"
        )


def _located(table: Table, hits: MeasuredHits, geometry: Geometry | None) -> MeasuredHits:
    """With their layers or their modules."""
    layer, volume, module = (find_column(table, *_NAMES[k]) for k in ("layer", "volume", "module"))
    if module is not None and not np.isin(on_host(module), _NO_MODULE).all():
        key = module_key("hits", table)
        if geometry is not None:
            hits = hits._replace(module=geometry_ids(table, key, geometry))
            _require_near_modules(hits, geometry)
            return hits
        hits = hits._replace(module=packed_ids(key) if repeats_numbers(key) else module)
    if layer is not None and volume is not None:
        layer = _layers_of_volumes(volume, layer, geometry)
    return hits._replace(layer=layer)


def _with_r_and_iphi(table: Table, hits: MeasuredHits, per_cm: float | None) -> MeasuredHits:
    """Those of `Hits` were made before x and y were rounded. Any others are made anew."""
    r, iphi = _length(table, per_cm, "r", "rg"), find_column(table, "iphi")
    if iphi is None:
        return hits
    x, y = on_host(hits.x), on_host(hits.y)
    turns = on_host(iphi) / 65536 - np.arctan2(y, x) / (2 * np.pi)
    agree = (r is None or np.allclose(on_host(r), np.hypot(x, y), 1e-4)) and np.allclose(
        turns, turns.round(), 0, 1e-4
    )
    return hits._replace(r=r, iphi=iphi) if agree else hits


@in_default_mode
def from_table(
    table: Table, event_offsets: Array | None, geometry: Geometry | None, per_cm: float | None
) -> tuple[MeasuredHits, Keys | None]:
    x, y, z = (_length(table, per_cm, *_NAMES[axis]) for axis in "xyz")
    keys, fields = None, event_fields("hits", table)
    check_other_columns("hits", table, (x, y, z), [*fields.values()], None)
    if fields:
        if event_offsets is not None:
            raise ValueError("give event_offsets or a column of events, not both")
        keys, offsets = events_of({"hits": fields})
        event_offsets = offsets["hits"]
    least_row, least_col = find_column(table, "least_row"), find_column(table, "least_col")
    hits = MeasuredHits(
        x,
        y,
        z,
        sigma_x=_length(table, per_cm, "sigma_x"),
        sigma_y=_length(table, per_cm, "sigma_y"),
        particle=find_column(table, *_NAMES["particle"]),
        event_offsets=event_offsets,
        length=find_column(table, "length", "ysize8"),
    )
    if least_row is not None and least_col is not None:
        row, col = (on_host(column("least_row", each, UINT16)) for each in (least_row, least_col))
        hits = hits._replace(least_pixel=row.astype(UINT32) << 16 | col)
    return _with_r_and_iphi(table, _located(table, hits, geometry), per_cm), keys


def hit_columns(hits: MeasuredHits, *, has_wide_ids: bool) -> tuple[Array, ...]:
    """The runtime's HitColumns."""
    if (hits.sigma_x is None) != (hits.sigma_y is None):
        raise ValueError("the hits have only one of sigma_x and sigma_y; give both or neither")
    x = column("x", hits.x, FLOAT32)
    size, module = x.shape[0], hits.module
    layer, *others = [
        None if (values := getattr(hits, name)) is None else column(name, values, dtype, size)
        for name, dtype in _OPTIONAL
    ]
    return (
        offsets_of("event_offsets", hits.event_offsets, size),
        layer,
        x,
        column("y", hits.y, FLOAT32, size),
        column("z", hits.z, FLOAT32, size),
        None if module is None else module_ids("module", module, has_wide_ids=has_wide_ids),
        *others,
    )
