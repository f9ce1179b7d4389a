"""Columns by name, from DataFrames, Astropy and Arrow tables, record arrays and mappings."""

from collections.abc import Mapping
from typing import Any, TypeAlias

import numpy as np

from ._libraries import Array

Table: TypeAlias = Any


def _index_names(table: Table) -> list[Any]:
    levels = getattr(getattr(table, "index", None), "names", ())
    return [name for name in levels if name is not None and name not in table.columns]


def name_key(name: object) -> str:
    """What is compared of a column's name."""
    return "".join(filter(str.isalnum, str(name).lower()))


def column_names(table: Table) -> list[Any] | None:
    """None if it is no table. The named levels of a DataFrame's index count as columns."""
    if type(table) is np.ndarray and table.dtype.names is None:
        return None
    if isinstance(table, Mapping):
        return list(table)
    if names := getattr(getattr(table, "dtype", None), "names", None):
        return list(names)
    for attribute in ("column_names", "columns"):
        if hasattr(table, attribute):
            return [*getattr(table, attribute), *_index_names(table)]
    return None


def find_name(table: Table, name: str) -> Any:
    """What the table calls the column `name`, whatever its case and punctuation; or else None."""
    alike = [each for each in column_names(table) or [] if name_key(each) == name_key(name)]
    if len(alike) > 1 and alike.count(name) != 1:
        raise ValueError(f"the table has several columns {name}: {alike}")
    return name if name in alike else next(iter(alike), None)


def find_column(table: Table, *names: str) -> Array | None:
    """The first of `names` that the table has."""
    for name in names:
        found = find_name(table, name)
        if found in _index_names(table):
            return table.index.get_level_values(found)
        if found is not None:
            return table[found]
    return None


def need_column(whose: str, table: Table, *names: str) -> Array:
    found = find_column(table, *names)
    if found is None:
        present = ", ".join(map(str, column_names(table) or []))
        raise ValueError(f"{whose} has no column {' or '.join(names)}; it has {present}")
    return found
