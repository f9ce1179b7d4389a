"""Digis and links, from arrays or tables to the columns that the chain takes."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ._arguments import (
    FLOAT64,
    INT64,
    UINT16,
    UINT32,
    UINT64,
    as_array,
    column,
    computable,
    dtype_of,
    extremes,
    to_host,
)
from ._floating_point import in_default_mode
from ._libraries import Array, DType
from ._pixel_conditions import Geometry
from ._pixel_results import Links
from ._pixel_tables import Keys, from_tables
from ._tables import Table


class Columns(NamedTuple):
    event_offsets: Array
    module: Array
    row: Array
    col: Array
    value: Array


def module_ids(name: str, module: Array, *, has_wide_ids: bool) -> Array:
    """In 32 bits if they fit. The highest of those marks a digi invalid, so it stays wide."""
    module = as_array(name, module)
    dtype = dtype_of(module)
    if dtype.kind in "iu" and dtype.itemsize <= 4:
        return column(name, module, UINT32)
    module = computable(module)
    is_wide = has_wide_ids or max(extremes(module), default=0) >= 2**32 - 1
    return column(name, module, UINT64 if is_wide else UINT32)


def offsets_of(name: str, offsets: Array | None, size: int) -> Array:
    """On the host. Without any, all `size` rows are one event."""
    return np.array([0, size], INT64) if offsets is None else to_host(column(name, offsets, INT64))


def _converted(
    prefix: str, given: Links, last: str, dtype: DType, *, has_wide_ids: bool
) -> Columns:
    module = module_ids(prefix + "module", given.module, has_wide_ids=has_wide_ids)
    size = module.shape[0]
    return Columns(
        offsets_of(prefix + "event_offsets", given.event_offsets, size),
        module,
        column(prefix + "row", given.row, UINT16, size),
        column(prefix + "col", given.col, UINT16, size),
        column(prefix + last, given.particle, dtype, size),
    )


@in_default_mode
def _scaled(charge: Array, scale: float) -> Array:
    return (computable(column("charge", charge, FLOAT64)) * scale).round()


def link_columns(links: Links, *, has_wide_ids: bool) -> Columns:
    return _converted("links ", links, "particle", UINT64, has_wide_ids=has_wide_ids)


def columns_of(
    digis: Links,
    links: Table | Sequence[Array] | None,
    charge_scale: float,
    geometry: Geometry | None,
    *,
    has_wide_ids: bool,
) -> tuple[Columns, Columns | None, Keys | None]:
    """In `digis`, charges stand for the particles, and the first column may be a whole table."""
    digis, truth, keys = from_tables(digis, links, geometry)
    if charge_scale != 1:
        digis = digis._replace(particle=_scaled(digis.particle, charge_scale))
    fired = _converted("", digis, "charge", UINT32, has_wide_ids=has_wide_ids)
    return fired, truth and link_columns(truth, has_wide_ids=has_wide_ids), keys
