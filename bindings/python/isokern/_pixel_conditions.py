"""What describes a detector: its modules, its readout and its layer pairs."""

import csv
import io
import os
from collections.abc import Sequence
from typing import Any, Literal, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from . import _core
from ._arguments import as_array, to_host, whole
from ._libraries import HOST, Array, library_of
from ._options import first_of, stated, with_help
from ._tables import Table, column_names, find_column, name_key, need_column

Path: TypeAlias = str | os.PathLike[str]
Unit: TypeAlias = Literal["cm", "mm"]


class LayerPair(NamedTuple):
    """Two layers whose hits may form doublets, with their cuts. All bounds are inclusive."""

    inner: int
    """The layer of the inner hit, from 0."""
    outer: int
    """The layer of the outer hit."""
    max_diphi: int
    """The greatest difference of the hits' phi, in units of pi / 32768."""
    min_z: float
    """The least z of the inner hit."""
    max_z: float
    """The greatest z of the inner hit."""
    max_dr: float
    """The greatest difference of the hits' distances from the beam."""


LayerPairs: TypeAlias = Sequence[LayerPair] | Literal["cms-phase1"] | Table


def units_per_cm(unit: Unit | None) -> float | None:
    if unit not in (None, "cm", "mm"):
        raise ValueError(f"unit is {unit!r}, expected 'cm' or 'mm'")
    return {None: None, "cm": 1.0, "mm": 10.0}[unit]


def _as_text(columns: dict[str, Array]) -> tuple[str, list[str]]:
    """Rows that read back exactly, and their names, so that arrays get the checks of a file."""
    for name, prefix in (("centre", "c"), ("u", "u"), ("v", "v"), ("w", "w")):
        if name in columns:
            vectors = to_host(as_array(name, columns.pop(name)))
            if vectors.shape[-1:] != (3,):
                raise ValueError(f"{name} has shape {vectors.shape}, expected (modules, 3)")
            columns |= {prefix + axis: vectors[..., k] for k, axis in enumerate("xyz")}
    arrays = [
        np.atleast_1d(to_host(each) if library_of(each) is not HOST else each)
        for each in columns.values()
    ]
    cells = [
        (each.astype(int) if each.dtype == bool else each).tolist()
        for each in np.broadcast_arrays(*arrays)
    ]
    text = io.StringIO()
    csv.writer(text).writerows(zip(*cells, strict=True))
    return text.getvalue(), list(columns)


def _columns_of(table: Table) -> dict[str, Array]:
    return {
        str(name): find_column(table, name) for name in column_names(table) or () if name_key(name)
    }


def _input(name: str, given: Path | Table) -> tuple[str, str | None, list[str]]:
    """A file or a table, as the readers take it."""
    if column_names(given) is not None:
        return name, *_as_text(_columns_of(given))
    if not isinstance(given, str | bytes | os.PathLike):
        raise TypeError(f"{name} is a {type(given).__name__}, expected a path or a table")
    return os.fsdecode(given), None, []


class Geometry:
    """A table of modules: a file, a table such as a DataFrame, or its columns as keywords.

    The columns are those that `isokern pixel --geometry` reads, and the file may be Patatrack's
    cpefast.bin. One number serves all modules, and `centre`, `u`, `v` and `w`, of shape
    (modules, 3), stand for three columns each. `unit` is that of the lengths, and sets the default
    cuts. `hit_errors` is a file or a table, as for `--hit-errors`.
    """

    def __init__(
        self,
        path: Path | Table = None,
        *,
        unit: Unit | None = None,
        hit_errors: Path | Table = None,
        **columns: Array,
    ) -> None:
        if path is None or column_names(path) is not None:
            path = _columns_of(path) | columns
        elif columns:
            raise TypeError("give a file or columns, not both")
        errors = None if hit_errors is None else _input("the hit errors", hit_errors)
        self._table = _core.read_geometry(_input("the geometry", path), units_per_cm(unit), errors)
        self.ids: NDArray[np.uint64] = np.array(self._table.ids, np.uint64)
        """The modules' ids, in ascending order."""
        self.layers: NDArray[np.int64] = np.array(self._table.layers(), np.int64)
        """The layer of each of `ids`, from 0."""

    def read_layer_pairs(self, path: Path) -> list[LayerPair]:
        """Reads layer pairs from a table of inner, outer, max_diphi, min_z, max_z and max_dr."""
        return [LayerPair(*row) for row in self._table.read_layer_pairs(os.fspath(path))]


def require_geometry(geometry: Geometry | None) -> None:
    if not isinstance(geometry, Geometry | None):
        raise TypeError(f"geometry is {geometry!r}, expected isokern.Geometry(path)")


class Readout:
    """The cabling and the gains that turn raw words into digis.

    Each is a table with the columns that `isokern pixel` reads, a file of one, or Patatrack's
    cablingMap.bin and gain.bin. Their modules are those of `geometry`, with which a chain then goes
    on to hits. Without `gains`, a digi's charge is its ADC count. A batch is refused if the gains
    lack one of its fired pixels; with `drop_missing_gains`, such words are counted and left out.
    """

    @with_help("gains")
    def __init__(
        self,
        cabling: Path | Table,
        gains: Path | Table = None,
        *,
        geometry: Geometry | None = None,
        drop_missing_gains: bool = False,
        **options: Any,
    ) -> None:
        require_geometry(geometry)
        options = stated(options, "gains")
        if gains is None and (name := first_of("gains", options)):
            raise ValueError(f"{name} needs gains")
        self._tables = _core.read_readout(
            _input("the cabling", cabling),
            None if gains is None else _input("the gains", gains),
            geometry._table if geometry else None,
            options,
        )
        self._has_gains, self._drops_missing_gains = gains is not None, drop_missing_gains
        self._geometry = geometry
        if self._has_gains and not self._knows_layers():
            raise ValueError("gains need the modules' layers: give a geometry, or CMS's cabling")

    def _knows_layers(self) -> bool:
        return self._geometry is not None or self._tables.has_layers()


def read_beam_spot(path: Path) -> tuple[float, float, float]:
    """The x, y and z in Patatrack's beamspot.bin, in cm."""
    x, y, z = _core.read_beam_spot(os.fspath(path))
    return x, y, z


def cms_phase1_pairs(unit: Unit = "cm") -> list[LayerPair]:
    """The 19 layer pairs of CMS's Phase-1 detector, which `layer_pairs="cms-phase1"` names."""
    return [LayerPair(*row) for row in _core.cms_phase1_pairs(units_per_cm(unit) or 1)]


def _index(name: str, value: float) -> int:
    return whole(name, value, 0, 2**31 - 1)


def listed_pairs(given: LayerPairs, geometry: Geometry | None, per_cm: float) -> list[LayerPair]:
    if isinstance(given, str | os.PathLike):
        if given != "cms-phase1":
            raise ValueError(
                f"layer_pairs is {given!r}, but the only preset is 'cms-phase1'; "
                "read a file with Geometry.read_layer_pairs"
            )
        if geometry is not None and (layers := geometry.layers.max() + 1) != 10:
            raise ValueError(f"'cms-phase1' is for 10 layers, but the geometry has {layers}")
        return [LayerPair(*row) for row in _core.cms_phase1_pairs(per_cm)]
    if column_names(given) is not None:
        if find_column(given, "inner_volume") is not None:
            raise ValueError("layer pairs with volumes are read by Geometry.read_layer_pairs")
        columns = (need_column("layer_pairs", given, name) for name in LayerPair._fields)
        given = zip(*(np.asarray(each).tolist() for each in columns), strict=True)
    return [
        LayerPair(_index("inner", inner), _index("outer", outer), _index("max_diphi", diphi), *cuts)
        for inner, outer, diphi, *cuts in given
    ]
