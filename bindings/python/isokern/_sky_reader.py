"""From a table, a `Points` or two arrays, and the keywords that go with it, to its columns."""

import functools
import os
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np

from . import _core
from ._arguments import FLOAT64, as_array, column, computable, to_host
from ._libraries import Array
from ._sky_points import (
    DEPTHS,
    NAME_THEM,
    Columns,
    Points,
    converted,
    given_columns,
    require_positions,
    rows_in,
)
from ._sky_selection import Cuts, selected_rows, take
from ._sky_units import LengthUnit, unit_of
from ._tables import Table, column_names, find_column, find_name, name_key, need_column

#: A `Points`, a `Catalogue`, a table, or on the sky a tuple `(ra, dec)`.
Sample: TypeAlias = Any

_IN_WORDS = {"angle": "an angle", "cz": "cz in km/s"}


@dataclass(frozen=True)
class Role:
    """How the data, the randoms, the cross sample or its randoms are weighed and selected."""

    #: These start messages, as "randoms ", and the role's own keywords, as "random_".
    prefix: str
    keyword: str
    #: An array, the name of a column, a product such as "A*B", "none", or None.
    weight: Array
    cuts: Cuts
    #: Whether those were given for this role, and not taken over from another.
    owns_weight: bool = True
    owns_cuts: bool = True

    @property
    def is_unweighted(self) -> bool:
        return isinstance(self.weight, str) and self.weight == "none"

    @property
    def names_weight(self) -> bool:
        return isinstance(self.weight, str) and not self.is_unweighted


def is_table(sample: Sample) -> bool:
    return not isinstance(sample, tuple) and column_names(sample) is not None


def _names_columns(keyword: str, given: Array) -> bool:
    if keyword == "xyz" and isinstance(given, list | tuple):
        return bool(given) and all(isinstance(each, str) for each in given)
    return isinstance(given, str)


def _quantities(table: Table) -> dict[str, str]:
    """By column, what its name says that it holds."""
    names = [str(each) for each in column_names(table) or []]
    return dict(zip(names, _core.quantities_of(names, []), strict=True)) if names else {}


def _has_evident_xyz(table: Table) -> bool:
    """Beside angles, z may be a redshift."""
    has_all = all(find_name(table, axis) is not None for axis in "xyz")
    return has_all and "angle" not in _quantities(table).values()


def _column_as(whose: str, table: Table, name: str, keyword: str, wanted: str) -> Array:
    values = need_column(whose, table, name)
    name = str(find_name(table, name))
    found = _quantities(table)[name]
    if found in DEPTHS:  # Its unit may overrule its name.
        (found,) = _core.quantities_of([name], [str(unit_of(values) or "")])
    if found in ("", wanted) or (wanted == "coordinate" and name_key(name) == "z"):
        return values
    cure = f"give it as {found}=" if {found, wanted} <= {*DEPTHS} else "choose another column"
    raise ValueError(
        f"column {name} of {whose} is called like {_IN_WORDS.get(found, 'a ' + found)}, but "
        f"{keyword}= takes {_IN_WORDS.get(wanted, 'a ' + wanted)}; {cure}, or if the name "
        "misleads, give the columns themselves in a Points"
    )


def _require_no_position(name: str, weights: Array, positions: Columns) -> None:
    """Only a few rows leave the GPU, unless they match. Few or constant rows may by chance."""
    tried = 16
    if len(weights) < tried:
        return
    some = slice(None, None, len(weights) // tried)
    sample = to_host(computable(weights)[some])
    if (sample == sample[0]).all():
        return
    for key, values in positions.items():
        if np.array_equal(sample, to_host(computable(values)[some])) and np.array_equal(
            to_host(weights), to_host(values)
        ):
            raise ValueError(
                f"{name} has the very values of {key}, which is a position; give the weights, or "
                "to weigh by it on purpose, give a multiple of it"
            )


def _bare_columns(prefix: str, sample: Sample) -> Columns:
    if isinstance(sample, str | os.PathLike):
        raise TypeError(
            f"{prefix}is a path; read the file into a table, or use `isokern correlate`"
        )
    if not hasattr(sample, "__len__"):
        raise TypeError(f"{prefix}is {sample!r}, expected a Points, a Catalogue or a table")
    if not 2 <= len(sample) <= 4:
        raise ValueError(
            f"{prefix or 'the data '}must be a table, a Points or (ra, dec), not {len(sample)} "
            "things; give an array of shape (n, 3) as Points(xyz=array)"
        )
    ra, dec, third, patch = (*sample, None, None)[:4]
    if third is not None:
        raise ValueError(f"in {prefix or 'the data '}{NAME_THEM}")
    return {"ra": ra, "dec": dec} | ({} if patch is None else {"patch": patch})


class Reader:
    """Reads the samples of one call. A keyword that is text names a column of every table."""

    def __init__(self, lengths: LengthUnit, in_space: bool | None, **keywords: Array) -> None:
        """`keywords` are `patch` and those of positions. If `in_space` is None, they decide."""
        given = {key: value for key, value in keywords.items() if value is not None}
        in_space_by = [key for key in given if key != "patch"]
        if len(in_space_by) > 1:
            raise ValueError(f"give {in_space_by[0]} or {in_space_by[1]}, not both")
        if in_space_by and in_space is False:
            raise ValueError(f"{in_space_by[0]} needs mode='r', 'smu' or 'rppi', not 'theta'")
        self.names = {key: value for key, value in given.items() if _names_columns(key, value)}
        self.arrays = {key: value for key, value in given.items() if key not in self.names}
        self.lengths = lengths
        self.doubts: list[str] = []
        self._in_space = in_space

    def data(self, ra: Sample, dec: Array, role: Role) -> Columns:
        """The data, which alone take the keywords that are arrays."""
        if dec is None and ra is not None:
            if not (is_table(ra) or isinstance(ra, tuple | str | os.PathLike)):
                raise ValueError(
                    "give ra and dec, or else a table, a Points or a Catalogue; give an array of "
                    "shape (n, 3) as xyz=array"
                )
            return self.read(ra, role, self.arrays)
        angles = {key: each for key, each in (("ra", ra), ("dec", dec)) if each is not None}
        return self._finish(None, angles, role, self.arrays)

    def read(self, sample: Sample, role: Role, arrays: Columns | None = None) -> Columns:
        arrays = arrays or {}
        if isinstance(sample, Points):
            return self._finish(None, given_columns(sample), role, arrays)
        if is_table(sample):
            return self._finish(sample, self._of_table(sample, role, arrays), role, arrays)
        return self._finish(None, _bare_columns(role.prefix, sample), role, arrays)

    def _of_table(self, table: Table, role: Role, arrays: Columns) -> Columns:
        whose = f"the {role.prefix}table"
        chosen = {*self.names, *arrays} - {"patch"}
        axes = self.names.get("xyz")
        if not chosen and self._in_space is not False and _has_evident_xyz(table):
            axes = "x,y,z"
        columns: Columns = {}
        if axes is not None:
            names = axes.split(",") if isinstance(axes, str) else axes
            if len({*map(name_key, names)}) != 3 or len(names) != 3:
                raise ValueError(f"xyz is {axes!r}, expected the names of three columns")
            for axis, name in zip("xyz", names, strict=True):
                columns[axis] = _column_as(whose, table, name.strip(), "xyz", "coordinate")
        elif "xyz" not in chosen:
            if self._in_space and not chosen:
                raise ValueError(
                    f"cannot tell which columns place the points of {whose} in space; name them "
                    "with xyz='X,Y,Z', or beside ra and dec with redshift=, cz= or distance="
                )
            columns = {name: need_column(whose, table, name) for name in ("ra", "dec")}
        for key, name in self.names.items():
            if key in DEPTHS:
                columns[key] = _column_as(whose, table, name, key, key)
            elif key == "patch":
                columns[key] = need_column(whose, table, name)
        return columns

    def _weights(self, table: Table, columns: Columns, role: Role) -> Columns:
        """The factors of the weight, by their names in messages. It is taken out of `columns`."""
        whose, keyword = f"the {role.prefix}table", role.keyword + "weight"
        own = {"weight": columns.pop("weight")} if "weight" in columns else {}
        if role.weight is None:
            unused = [name for name, kind in _quantities(table).items() if kind == "weight"]
            if unused:
                self.doubts.append(
                    f"{whose} has a column of weights that is not used; give "
                    f"{keyword}={unused[0]!r}, or {keyword}='none' to count without"
                )
            return own
        if role.is_unweighted:
            return {} if role.owns_weight else own
        if not role.names_weight:
            if own:
                raise ValueError(f"{keyword} is given, but the Points holds its own")
            return {"weight": role.weight}
        if table is None:
            if role.owns_weight:
                raise ValueError(f"{keyword} names a column, but its catalogue is no table")
            if not own and "fkp" in name_key(role.weight):
                self.doubts.append(
                    f"the {role.prefix}catalogue has no weights, so its rows weigh 1, but the FKP "
                    f"weight in {role.weight} belongs in a sample and its randoms alike; give it "
                    f"as Points(..., weight=w), or give {keyword}='none'"
                )
            return own
        is_one = role.weight in (column_names(table) or [])
        names = [role.weight] if is_one else [each.strip() for each in role.weight.split("*")]
        if not all(names):
            raise ValueError(f"{keyword} is {role.weight!r}, expected a column or such as 'A*B'")
        try:
            return {
                f"weight factor {k} ({name})": _column_as(whose, table, name, keyword, "weight")
                for k, name in enumerate(names, 1)
            }
        except ValueError as fault:
            if role.owns_weight:
                raise
            raise ValueError(f"{fault}; give {keyword}=, which may be 'none'") from None

    def _to_select(self, table: Table, columns: Columns, role: Role, name: str) -> Array:
        """A `Points` is selected by its own fields, or by the names that those have in tables."""
        if table is None:
            fields = {name_key(column): key for key, column in self.names.items()}
            values = find_column(columns, name, fields.get(name_key(name), name))
        else:
            values = find_column(table, name)
        if values is None:
            present = ", ".join(map(str, column_names(columns if table is None else table) or []))
            raise ValueError(
                f"cannot select by {name} in the {role.prefix or 'data '}with the columns "
                f"{present}; give {role.keyword}select= with one of them, or 'none' for all rows"
            )
        return values

    def _finish(self, table: Table, columns: Columns, role: Role, arrays: Columns) -> Columns:
        whose = f"the {role.prefix or 'data '}catalogue"
        if table is None and not role.prefix and self.names:
            raise ValueError(f"{next(iter(self.names))} names a column, but the data are no table")
        if twice := [key for key in arrays if key in columns]:
            raise ValueError(f"{twice[0]} is given, but the Points holds its own")
        columns = columns | arrays
        require_positions(whose, columns)
        self.require_kind(whose, in_space=not {*columns} <= {"ra", "dec", "weight", "patch"})
        factors = self._weights(table, columns, role)
        if role.cuts:
            named = functools.partial(self._to_select, table, columns | factors, role)
            kept = selected_rows(whose, role.cuts, named)
            if len(kept) and not np.any(kept):
                raise ValueError(f"no row of {whose} meets the selection {role.cuts}")
            columns, factors = (
                {key: take(role.prefix + key, each, kept) for key, each in part.items()}
                for part in (columns, factors)
            )
        speeds = columns.get("cz")
        columns = converted(role.prefix, columns, self.lengths)
        size = rows_in(columns)
        weights = [column(role.prefix + key, each, FLOAT64, size) for key, each in factors.items()]
        positions = {
            key: each for key, each in columns.items() if key not in ("ra", "dec", "patch")
        }
        if weights and speeds is not None:
            positions["cz"] = as_array("cz", speeds)
        for key, each in zip(factors, weights, strict=True):
            _require_no_position(role.prefix + key, each, positions)
        if weights:
            columns["weight"] = functools.reduce(
                lambda a, b: computable(a) * computable(b), weights
            )
        return columns

    def require_kind(self, whose: str, *, in_space: bool) -> None:
        if self._in_space is None or in_space == self._in_space:
            return
        raise ValueError(
            f"{whose} is in space, but the mode is 'theta'; give mode='r', 'smu' or 'rppi', or for "
            "angles only its ra and dec"
            if in_space
            else f"{whose} has only ra and dec, but the bins are in space; give its redshift, cz "
            "or distance by name, as in Points(ra, dec, redshift=z)"
        )
