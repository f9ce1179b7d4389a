"""Tables of digis and links: their events and their modules, by the program's keys."""

from collections.abc import Sequence
from typing import TypeAlias

import numpy as np

from . import _core
from ._arguments import INT64, UINT32, UINT64, as_array, column, to_host
from ._libraries import HOST, Array, library_of
from ._pixel_conditions import Geometry
from ._pixel_results import Links
from ._tables import Table, column_names, find_column, name_key, need_column

#: By role, the columns that tell events apart, with an entry an event.
Keys: TypeAlias = dict[str, Array]

_NAMES = _core.pixel_columns
_KNOWN = {name_key(name) for names in _NAMES.values() for name in names} | {"entry"}
_INVALID = 2**32 - 1
_MOST_TIMES = 64


def on_host(values: Array) -> Array:
    return (
        np.asarray(values) if library_of(values) is HOST else to_host(as_array("a column", values))
    )


def distinct(*columns: Array) -> tuple[Array, Array]:
    """The first row of each combination, in rising order, and each row's place among them."""
    ranks = np.stack([np.unique(each, return_inverse=True)[1].ravel() for each in columns], axis=1)
    _, first, place = np.unique(ranks, axis=0, return_index=True, return_inverse=True)
    return first, place.ravel()


def _count(*columns: Array) -> int:
    return len(distinct(*columns)[0]) if columns else 1


def _counts_rows(values: Array) -> bool:
    first = values[:200]
    return len(first) >= 3 and not (
        (first[1:] == first[:-1]).any() or (first[2:] == first[:-2]).any()
    )


def event_fields(whose: str, table: Table) -> dict[str, Array]:
    """Those columns of the key that tell events apart, and the event's own number."""
    found = {
        role: find_column(table, *_NAMES.get(role, [role]))
        for role in ("run", "lumi", "event", "entry", "time")
    }
    fields = {role: on_host(values) for role, values in found.items() if values is not None}
    if (
        "entry" in fields
        and find_column(table, "subentry") is None
        and _counts_rows(fields["entry"])
    ):
        del fields["entry"]
    if "event" not in fields and "entry" in fields:
        fields = {("event" if role == "entry" else role): values for role, values in fields.items()}
    if "event" in fields:
        fields["event"] = column(whose + " event", fields["event"], INT64)
    for role in ("entry", "time", "lumi", "run"):
        others = [values for each, values in fields.items() if each != role]
        if role in fields and _count(*others, fields[role]) <= _count(*others):
            del fields[role]
        elif (
            role == "time"
            and role in fields
            and _count(*others, fields[role]) > _MOST_TIMES * _count(*others)
        ):
            raise ValueError(
                f"the times of the {whose} look measured, and would split clusters; round them "
                "to bunch crossings, or drop that column"
            )
    return fields


def _has_column(table: Table, role: str, names: Sequence[str]) -> bool:
    """Whether the column that takes `role` has one of `names`."""
    best = next((name for name in _NAMES[role] if find_column(table, name) is not None), None)
    return best in names


def is_of_acts(table: Table) -> bool:
    return column_names(table) is not None and _has_column(table, "module", ["geometry_id"])


def module_key(whose: str, table: Table) -> dict[str, Array]:
    key = {"module": need_column(f"the table of {whose}", table, *_NAMES["module"])}
    for role in (
        () if _has_column(table, "module", _NAMES["global_module"]) else ("layer", "volume")
    ):
        if (values := find_column(table, *_NAMES[role])) is not None:
            key[role] = values
    return key


def repeats_numbers(key: dict[str, Array]) -> bool:
    return len(key) > 1 and _count(*map(on_host, key.values())) > _count(on_host(key["module"]))


def packed_ids(key: dict[str, Array]) -> Array:
    module, layer, volume = (
        to_host(column(role, key.get(role, [0]), UINT64)) for role in ("module", "layer", "volume")
    )
    if len(key) == 1 or module.max() >= 10**6 or layer.max() >= 1000:
        raise ValueError(
            "a module is in two layers, so every table needs its layers, under 1000, and "
            "modules under a million; or number the modules through, in a column 'module'"
        )
    return (volume * 1000 + layer) * 10**6 + module


def geometry_ids(table: Table, key: dict[str, Array], geometry: Geometry) -> Array:
    """What the geometry calls each row's module. One that it lacks keeps an id that it lacks."""
    module = on_host(key["module"])
    if len(key) == 1 and np.isin(module, geometry.ids).all():
        return key["module"]
    parts = {
        role: values
        for role in key
        if (values := on_host(key[role])).dtype.kind in "iuf" and values.min(initial=0) >= 0
    }
    first, place = distinct(*map(on_host, key.values()))
    is_called_module = _has_column(table, "module", ["module"])
    ids = []
    for row in first:
        layer, volume = (
            int(parts[role][row]) if role in parts else None for role in ("layer", "volume")
        )
        own = int(column("module", module[row : row + 1], UINT64)[0])
        found = geometry._table.id_of(own, layer, volume, is_called_module)
        ids.append(found if found is not None else _INVALID - 1 if own in geometry.ids else own)
    listed = [each for each in ids if each in geometry.ids] if len(key) > 1 else []
    if len(set(listed)) < len(listed):
        raise ValueError(
            "a module is in two layers or volumes, but the geometry has one such module"
        )
    return np.array(ids, UINT32 if max(ids, default=0) <= _INVALID else UINT64)[place]


def check_other_columns(
    whose: str, table: Table, pixel: Sequence[Array], events: Sequence[Array], charge: object
) -> None:
    """Refuses a column that has no role, but tells apart rows which would be merged."""
    for name in column_names(table) or ():
        key = name_key(name)
        if (
            key in _KNOWN
            or _core.is_no_key(str(name))
            or (isinstance(charge, str) and key == name_key(charge))
        ):
            continue
        values = on_host(find_column(table, name))
        values = values.astype(str) if values.dtype == object else values
        if values.ndim != 1 or (values.dtype.kind == "f" and (values % 1 != 0).any()):
            continue
        names_events = "event" in key or key.startswith("ev")
        changes = (values[1:] != values[:-1]).sum()
        has_runs = 2 * changes <= len(values) and changes < _count(values)
        if not names_events and (_counts_rows(values) or not has_runs):
            continue
        shared = [*events] if names_events else [*events, *map(on_host, pixel)]
        if _count(*shared, values) > _count(*shared):
            raise ValueError(
                f"column {name} tells apart {whose} that would be merged; call it 'event', "
                "'module', 'layer' or 'time', or drop it"
            )


def events_of(fields: dict[str, dict[str, Array]]) -> tuple[Keys, dict[str, Array]]:
    """The events that any of the tables names, in rising order, and each table's offsets."""
    roles = next(iter(fields.values()))
    joined = [np.concatenate([own[role] for own in fields.values()]) for role in roles]
    first, events = (
        np.unique(joined[0], return_index=True, return_inverse=True)[1:]
        if len(joined) == 1
        else distinct(*joined)
    )
    offsets = {}
    for whose, columns in fields.items():
        own, events = np.split(events, [len(next(iter(columns.values())))])
        if (own[1:] < own[:-1]).any():
            raise ValueError(
                f"the {whose} are not in order of {', '.join(columns)}; sort the table by that"
            )
        offsets[whose] = np.searchsorted(own, np.arange(len(first) + 1))
    return {role: values[first] for role, values in zip(roles, joined, strict=True)}, offsets


def event_numbers(keys: Keys) -> Array:
    """What a column `event` calls each: its number if that is the whole key, or else its place."""
    return keys["event"] if list(keys) == ["event"] else np.arange(len(next(iter(keys.values()))))


def _with_offsets(
    tables: dict[str, Links], fields: dict[str, dict[str, Array]]
) -> tuple[dict[str, Links], Keys | None]:
    if any(own.keys() != fields["digis"].keys() for own in fields.values()):
        raise ValueError(
            "digis and links must both have the columns that tell events apart, or neither"
        )
    if not fields["digis"]:
        return tables, None
    if tables["digis"].event_offsets is not None:
        raise ValueError("give event_offsets or a column of events, not both")
    keys, offsets = events_of(fields)
    return tables | {
        whose: tables[whose]._replace(event_offsets=own) for whose, own in offsets.items()
    }, keys


def from_tables(
    digis: Links, links: Table | Sequence[Array] | None, geometry: Geometry | None
) -> tuple[Links, Links | None, Keys | None]:
    """In `digis`, the first column may be a whole table, and the charge then a column's name."""
    tables = {}
    if digis.row is None and digis.col is None and column_names(digis.module) is not None:
        tables["digis"] = digis.module
    if links is not None and column_names(links) is not None:
        tables["links"] = links
    made = {"digis": digis} | (
        {} if links is None or "links" in tables else {"links": Links(*links)}
    )
    if not tables:
        return digis, made.get("links"), None
    keys = {whose: module_key(whose, table) for whose, table in tables.items()}
    fields: dict[str, dict[str, Array]] = {"digis": {}}
    fields |= {whose: event_fields(whose, table) for whose, table in tables.items()}
    if "time" not in fields["digis"]:  # A link's own time is that of its hit.
        fields.get("links", {}).pop("time", None)
    are_packed = geometry is None and any(map(repeats_numbers, keys.values()))
    for whose, table in tables.items():
        key, called = keys[whose], f"the table of {whose}"
        module = (
            geometry_ids(table, key, geometry)
            if geometry
            else packed_ids(key)
            if are_packed
            else key["module"]
        )
        row, col = (need_column(called, table, *_NAMES[role]) for role in ("row", "col"))
        if whose == "links":
            made[whose] = Links(module, row, col, need_column(called, table, *_NAMES["particle"]))
            continue
        charge = digis.particle
        check_other_columns(whose, table, (module, row, col), [*fields[whose].values()], charge)
        if charge is None or isinstance(charge, str):
            charge = need_column(called, table, *([charge] if charge else _NAMES["charge"]))
        made[whose] = Links(module, row, col, charge, digis.event_offsets)
    made, events = _with_offsets(made, fields)
    return made["digis"], made.get("links"), events


def links_of_events(
    links: Table | Sequence[Array], geometry: Geometry | None, events: Array
) -> Links:
    """For a batch whose `events` have these rising numbers. A table may also hold others."""
    if column_names(links) is None:
        return Links(*links)
    fields, key = event_fields("links", links), module_key("links", links)
    fields.pop("time", None)
    module = geometry_ids(links, key, geometry) if geometry else key["module"]
    named = (_NAMES[role] for role in ("row", "col", "particle"))
    columns = [module, *(need_column("the table of links", links, *names) for names in named)]
    if not fields and len(events) == 1:
        return Links(*columns)
    if list(fields) != ["event"]:
        raise ValueError("these links need a column 'event', which alone tells their events apart")
    own = fields["event"]
    if (own[1:] < own[:-1]).any():
        raise ValueError("the links are not in order of event; sort the table by that")
    rows = np.flatnonzero(np.isin(own, events))
    if len(own) and not len(rows):
        raise ValueError(
            f"the links are of events {own[0]} to {own[-1]}, which this batch lacks; raw events "
            "count from 0"
        )
    module, row, col, particle = (on_host(each)[rows] for each in columns)
    return Links(
        module, row, col, particle, np.append(np.searchsorted(own[rows], events), len(rows))
    )


def require_cuts_in_counts(digis: Links, cuts: Sequence[float]) -> None:
    """Refuses a cut in electrons on a table that has only ADC counts."""
    table = digis.module
    if max(cuts, default=0) <= 255 or digis.particle is not None or column_names(table) is None:
        return
    if _has_column(table, "charge", ["adc"]) and max(cuts) > on_host(find_column(table, "adc")).max(
        initial=0
    ):
        raise ValueError(
            "min_charge looks like electrons, but the table has only ADC counts, and no gains; "
            "add a column of electrons, or give charge='adc'"
        )
