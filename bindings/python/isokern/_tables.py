"""Columns by name, from DataFrames, Astropy and Arrow tables, record arrays and mappings."""

from collections.abc import Mapping
from typing import Any, TypeAlias

from ._libraries import Array

Table: TypeAlias = Any


def column_names(table: Table) -> list[Any] | None:
    """None if it is no table."""
    if isinstance(table, Mapping):
        return list(table)
    if names := getattr(getattr(table, "dtype", None), "names", None):
        return list(names)
    for attribute in ("column_names", "columns"):
        if hasattr(table, attribute):
            return list(getattr(table, attribute))
    return None


def find_column(table: Table, *names: str) -> Array | None:
    """The first of `names` that the table has, in any case of letters."""
    present = column_names(table) or []
    for name in names:
        alike = [each for each in present if str(each).lower() == name.lower()]
        if len(alike) > 1 and alike.count(name) != 1:
            raise ValueError(f"the table has several columns {name}: {alike}")
        if alike:
            return table[name if name in alike else alike[0]]
    return None


def need_column(whose: str, table: Table, *names: str) -> Array:
    found = find_column(table, *names)
    if found is None:
        present = ", ".join(map(str, column_names(table) or []))
        raise ValueError(f"{whose} has no column {' or '.join(names)}; it has {present}")
    return found
