"""Catalogues that are sorted once, and the numbers that a call gives to the labels of patches."""

import warnings
from collections.abc import Sequence

import numpy as np

from . import _core
from ._arguments import INT32, Backend, Call, convert, dtype_of, extremes, to_host
from ._floating_point import CALLER, in_default_mode
from ._libraries import Array
from ._resident import Uncopyable
from ._runtimes import backend_named
from ._sky_points import Columns, rows_in
from ._sky_reader import Reader, Role, Sample
from ._sky_selection import Select, cuts_of
from ._sky_units import LengthUnit
from ._tables import name_key


def _distinct(columns: Columns) -> list[int]:
    return np.unique(to_host(columns["patch"])).tolist() if "patch" in columns else []


def _numbering(labels: Sequence[int]) -> dict[int, int]:
    if len(labels) > _core.max_patches:
        raise ValueError(
            f"the rows have {len(labels)} different patches, past the limit of "
            f"{_core.max_patches}; take larger ones"
        )
    return {label: number for number, label in enumerate(labels)}


def _numbered(columns: Columns, labels: list[int], number_of: dict[int, int]) -> Columns:
    """`labels` are the distinct ones of `columns`, in rising order."""
    if "patch" not in columns:
        return columns
    given = to_host(columns["patch"])
    numbers = np.array([number_of[label] for label in labels], INT32)
    return columns | {"patch": numbers[np.searchsorted(np.array(labels, given.dtype), given)]}


def lent(call: Call, columns: Columns, omega_m: float | None) -> dict[str, object]:
    arrays = dict(zip(columns, call.lend(*columns.values()), strict=True))
    return arrays | {"omega_m": omega_m if "redshift" in columns else None}


def checked_omega_m(
    omega_m: float | None, all_rows: Sequence["Catalogue | Columns"]
) -> float | None:
    """Every redshift of a call must stand for a distance in one universe."""
    made_with = {rows._omega_m for rows in all_rows if isinstance(rows, Catalogue)} - {None}
    is_needed = any(isinstance(rows, dict) and "redshift" in rows for rows in all_rows)
    if omega_m is None and is_needed:
        raise ValueError(
            "redshift and cz need omega_m, the Omega_m of the flat universe that gives the "
            "distances, such as 0.315"
        )
    if omega_m is not None:
        if not (isinstance(omega_m, int | float | np.number) and 0 <= omega_m <= 1):
            raise ValueError(f"omega_m is {omega_m!r}, expected 0 to 1, such as 0.315")
        if not is_needed and not made_with:
            raise ValueError("omega_m needs redshift or cz, and mode='r', 'smu' or 'rppi'")
        made_with.add(omega_m := float(omega_m))
    if len(made_with) > 1:
        raise ValueError(
            f"omega_m is both {' and '.join(sorted(map(str, made_with)))}; make each Catalogue "
            "with the same"
        )
    return omega_m


class Catalogue(Uncopyable):
    """Points that are sorted once, in a backend's memory, for any number of `correlate` calls.

    The arguments are as there. For errors give each row's `patch` here, such as `jackknife` found
    in an earlier call: patches are part of the order. Unless their labels are all of 0 to K - 1,
    it also holds a copy of its columns on the host, and sorts that again when it meets a catalogue
    with other labels. It keeps no reference to its input.
    """

    @in_default_mode
    def __init__(
        self,
        ra: Sample = None,
        dec: Array = None,
        *,
        redshift: Array = None,
        cz: Array = None,
        distance: Array = None,
        xyz: Array = None,
        omega_m: float | None = None,
        weight: Array = None,
        select: Select | None = None,
        patch: Array = None,
        backend: Backend | None = None,
    ) -> None:
        if isinstance(ra, Catalogue):
            raise TypeError("the points are a Catalogue already")
        reader = Reader(
            LengthUnit(), None, redshift=redshift, cz=cz, distance=distance, xyz=xyz, patch=patch
        )
        role = Role("", "", weight, cuts_of("select", select))
        columns = reader.data(ra, dec, role)
        self._omega_m: float | None = checked_omega_m(omega_m, [columns])
        self._backend = backend_named(backend)
        self._cuts = role.cuts
        self._unit = reader.lengths.stated
        self._has = set(columns)
        self._size = rows_in(columns)
        self._labels = _distinct(columns)
        self._sorted = self._sort(columns, _numbering(self._labels))
        self._copy: Columns = {}
        if self._labels != list(range(len(self._labels))):
            self._copy = {name: np.array(to_host(values)) for name, values in columns.items()}
        for doubt in reader.doubts:
            warnings.warn(doubt, stacklevel=CALLER)

    def __len__(self) -> int:
        return self._size

    def _sort(
        self, columns: Columns, number_of: dict[int, int]
    ) -> tuple[list[int], _core.Catalogue]:
        """The numbers of its labels, and the points as they are sorted with those."""
        columns = _numbered(columns, self._labels, number_of)
        call = Call(self._backend, *columns.values())
        points = call.backend.make_catalogue(call.stream, lent(call, columns, self._omega_m))
        return [number_of[label] for label in self._labels], points

    def _sorted_with(self, number_of: dict[int, int]) -> _core.Catalogue:
        numbers, points = self._sorted
        if numbers != [number_of[label] for label in self._labels]:
            _, points = self._sorted = self._sort(self._copy, number_of)
        return points

    def _require_fit(self, reader: Reader, role: Role) -> None:
        """It cannot be weighed or selected any more, so it must be as the call would make it."""
        whose, keyword = f"the {role.prefix}Catalogue", role.keyword + "weight"
        reader.require_kind(whose, in_space=not self._has <= {"ra", "dec", "weight", "patch"})
        if self._unit:
            reader.lengths.state(whose, self._unit[1])
        if role.names_weight and "weight" not in self._has:
            raise ValueError(
                f"weight names a column, but {whose} was made without weights; make it with them, "
                f"or give {keyword}='none'"
            )
        if role.is_unweighted and role.owns_weight and "weight" in self._has:
            raise ValueError(f"{keyword} is 'none', but {whose} was made with weights")
        if not isinstance(role.weight, str | None) or (reader.arrays and not role.prefix):
            raise ValueError(f"{whose} has the columns that it was made with, and takes no others")
        own, wanted = (
            {(name_key(name), low, high) for name, low, high in cuts}
            for cuts in (self._cuts, role.cuts)
        )
        if not wanted <= own:
            raise ValueError(
                f"{whose} was not made with this selection; make it so, or give "
                f"{role.keyword}select='none'"
            )


def _has_small_labels(rows: Catalogue | Columns) -> bool:
    if isinstance(rows, Catalogue):
        return not rows._labels
    if "patch" not in rows or dtype_of(rows["patch"]) == INT32:
        return True
    return all(-(2**31) <= end < 2**31 for end in extremes(rows["patch"]))


def number_patches(
    all_rows: Sequence[Catalogue | Columns],
) -> tuple[list[_core.Catalogue | Columns], list[str]]:
    """The rows with patches of int32, which mean the same in all; and the label of each number.

    There are no labels where the numbers are the labels themselves.
    """
    if all(map(_has_small_labels, all_rows)):
        return [
            rows._sorted_with({})
            if isinstance(rows, Catalogue)
            else rows | {key: convert(key, rows[key], INT32) for key in {*rows} & {"patch"}}
            for rows in all_rows
        ], []
    own = [rows._labels if isinstance(rows, Catalogue) else _distinct(rows) for rows in all_rows]
    labels = sorted(set().union(*own))
    if any(isinstance(rows, Catalogue) and not rows._copy for rows in all_rows):
        labels.sort(key=lambda label: label < 0)  # Its labels must stay its numbers.
    number_of = _numbering(labels)
    return [
        rows._sorted_with(number_of)
        if isinstance(rows, Catalogue)
        else _numbered(rows, distinct, number_of)
        for rows, distinct in zip(all_rows, own, strict=True)
    ], [str(label) for label in labels]
