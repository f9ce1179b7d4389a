"""Digis and links, from arrays or tables to the columns that the chain takes."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from . import _core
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
from ._pixel_results import Links
from ._tables import Table, column_names, find_column, name_key, need_column

_NAMES = _core.pixel_columns


class Columns(NamedTuple):
    event_offsets: Array
    module: Array
    row: Array
    col: Array
    value: Array


def _module_ids(name: str, module: Array, *, has_wide_ids: bool) -> Array:
    """In 32 bits if they fit. The highest of those marks a digi invalid, so it stays wide."""
    module = as_array(name, module)
    dtype = dtype_of(module)
    if dtype.kind in "iu" and dtype.itemsize <= 4:
        return column(name, module, UINT32)
    module = computable(module)
    is_wide = has_wide_ids or max(extremes(module), default=0) >= 2**32 - 1
    return column(name, module, UINT64 if is_wide else UINT32)


def _converted(
    prefix: str, given: Links, last: str, dtype: DType, *, has_wide_ids: bool
) -> Columns:
    module = _module_ids(prefix + "module", given.module, has_wide_ids=has_wide_ids)
    size = module.shape[0]
    offsets = given.event_offsets
    return Columns(
        np.array([0, size], INT64)
        if offsets is None
        else to_host(column(prefix + "event_offsets", offsets, INT64)),
        module,
        column(prefix + "row", given.row, UINT16, size),
        column(prefix + "col", given.col, UINT16, size),
        column(prefix + last, given.particle, dtype, size),
    )


def _events_of(whose: str, table: Table) -> Array | None:
    run = find_column(table, *_NAMES["run"])
    if run is not None and len(np.unique(run)) > 1:
        raise ValueError(
            f"the {whose} are of several runs, whose events would be merged; give each run its own "
            "call, or number the events through and remove that column"
        )
    found = find_column(table, *_NAMES["event"])
    if found is None:
        for name in column_names(table) or ():
            if name_key(name).startswith("ev") or "event" in name_key(name):
                raise ValueError(
                    f"if column {name} is the event, call it 'event'; if not, remove it"
                )
        return None
    events = to_host(column(whose + " event", found, INT64))
    if (events[1:] < events[:-1]).any():
        raise ValueError(f"the {whose} are not in order of event; sort the table by it")
    return events


def _from_table(whose: str, table: Table, role: str, values: Array = None) -> Links:
    """`values`, or the column that it names, stands for the last column."""
    whose = f"the table of {whose}"
    module, row, col = (
        need_column(whose, table, *_NAMES[each]) for each in ("module", "row", "col")
    )
    layer = find_column(table, "layer_id")
    if layer is not None and find_column(table, "module") is None:
        # TrackML's module_id starts again in each layer.
        pairs = np.unique(np.stack([np.asarray(module), np.asarray(layer)]), axis=1)
        if len(np.unique(pairs[0])) != pairs.shape[1]:
            raise ValueError(
                f"{whose} has a module in two layers; number the modules through, "
                "in a column 'module'"
            )
    if values is None or isinstance(values, str):
        values = need_column(whose, table, *([values] if values else _NAMES[role]))
    return Links(module, row, col, values)


def _from_tables(digis: Links, links: Table | Sequence[Array] | None) -> tuple[Links, Links | None]:
    """The events are those that either table names, in rising order."""
    digi_events = link_events = None
    if digis.row is None and digis.col is None and column_names(digis.module) is not None:
        digi_events, offsets = _events_of("digis", digis.module), digis.event_offsets
        if digi_events is not None and offsets is not None:
            raise ValueError("give event_offsets or a column of events, not both")
        digis = _from_table("digis", digis.module, "charge", digis.particle)._replace(
            event_offsets=offsets
        )
    if links is not None and column_names(links) is not None:
        link_events = _events_of("links", links)
        links = _from_table("links", links, "particle")
        if (digi_events is None) != (link_events is None):
            raise ValueError("digis and links must both have a column of events, or neither")
    truth = None if links is None else Links(*links)
    if digi_events is None:
        return digis, truth
    named = np.unique(digi_events) if link_events is None else np.union1d(digi_events, link_events)

    def with_offsets(table: Links, events: Array) -> Links:
        return table._replace(event_offsets=np.append(np.searchsorted(events, named), len(events)))

    if truth is not None and link_events is not None:
        truth = with_offsets(truth, link_events)
    return with_offsets(digis, digi_events), truth


@in_default_mode
def _scaled(charge: Array, scale: float) -> Array:
    return (computable(column("charge", charge, FLOAT64)) * scale).round()


def columns_of(
    digis: Links, links: Table | Sequence[Array] | None, charge_scale: float, *, has_wide_ids: bool
) -> tuple[Columns, Columns | None]:
    """In `digis`, charges stand for the particles, and the first column may be a whole table."""
    digis, truth = _from_tables(digis, links)
    if charge_scale != 1:
        digis = digis._replace(particle=_scaled(digis.particle, charge_scale))
    fired = _converted("", digis, "charge", UINT32, has_wide_ids=has_wide_ids)
    if truth is None:
        return fired, None
    return fired, _converted("links ", truth, "particle", UINT64, has_wide_ids=has_wide_ids)
