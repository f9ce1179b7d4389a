"""What the pixel stages take and give. Indices run through the whole batch, from 0."""

import csv
import io
import os
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from . import _core
from ._arguments import as_array, to_host
from ._deferred import Deferred
from ._libraries import HOST, Array, library_of
from ._tables import Table, column_names, find_column, name_key


class LayerPair(NamedTuple):
    """Two layers whose hits may form doublets, with their cuts. All bounds are inclusive."""

    inner: int
    outer: int
    #: In units of pi / 32768.
    max_diphi: int
    #: Of the inner hit.
    min_z: float
    max_z: float
    max_dr: float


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


class Geometry:
    """A table of modules: a file, a table such as a DataFrame, or its columns as keywords.

    The columns are those that `isokern pixel --geometry` reads. One number serves all modules, and
    `centre`, `u`, `v` and `w`, of shape (modules, 3), stand for three columns each. `unit` is that
    of the lengths, and sets the default cuts.
    """

    def __init__(
        self,
        path: str | os.PathLike[str] | Table = None,
        *,
        unit: Literal["cm", "mm"] | None = None,
        **columns: Array,
    ) -> None:
        if unit not in (None, "cm", "mm"):
            raise ValueError(f"unit is {unit!r}, expected 'cm' or 'mm'")
        units_per_cm = {None: None, "cm": 1.0, "mm": 10.0}[unit]
        if path is None or column_names(path) is not None:
            columns = {
                str(name): find_column(path, name)
                for name in column_names(path) or ()
                if name_key(name)
            } | columns
            self._table = _core.read_geometry("the geometry", *_as_text(columns), units_per_cm)
        elif columns:
            raise TypeError("give a file or columns, not both")
        else:
            self._table = _core.read_geometry(os.fspath(path), None, [], units_per_cm)
        #: The modules' ids, in ascending order, and their layers, from 0.
        self.ids: NDArray[np.uint64] = np.array(self._table.ids, np.uint64)
        self.layers: NDArray[np.int64] = np.array(self._table.layers(), np.int64)

    def read_layer_pairs(self, path: str | os.PathLike[str]) -> list[LayerPair]:
        """From a table of inner, outer, max_diphi, min_z, max_z and max_dr."""
        return [LayerPair(*row) for row in self._table.read_layer_pairs(os.fspath(path))]


class Links(NamedTuple):
    """Which particles hit which pixels; particle 0 is noise. A plain tuple serves too."""

    module: Array
    row: Array
    col: Array
    particle: Array
    event_offsets: Array | None = None


@dataclass(frozen=True)
class Duplicates(Deferred):
    #: For each digi, whether it stands for its pixel.
    keep: NDArray[np.bool_]
    #: The ids of the batch's modules, among them all that have a digi.
    modules: NDArray[np.uint64]
    #: By event and place in `modules`: the pixels that occur more than once, and the digis on them.
    repeats: NDArray[np.uint32]
    #: Whether `modules` are just the sparse ids that the digis name.
    renumbered: bool

    @cached_property
    def _by_number(self) -> NDArray[np.uint32]:
        if not self.renumbered:
            return self.repeats
        if (highest := int(self.modules[-1])) >= 2**24:
            raise ValueError(
                f"module {highest} is too high to be an index; use `modules` and `repeats`"
            )
        spread = np.zeros((len(self.repeats), highest + 1, 2), np.uint32)
        spread[:, self.modules] = self.repeats
        return spread

    @property
    def pixels(self) -> NDArray[np.uint32]:
        """The repeated pixels by event and module: its place in the geometry, or else its id."""
        return self._by_number[..., 0]

    @property
    def digis(self) -> NDArray[np.uint32]:
        """The digis on those pixels."""
        return self._by_number[..., 1]


@dataclass(frozen=True)
class Clusters:
    """In order of event, module and first digi."""

    #: For each digi, its cluster or -1.
    of_digi: NDArray[np.int32]
    #: Event e has the clusters, and the hits, from entry e up to entry e + 1.
    event_offsets: NDArray[np.uint32]
    module: NDArray[np.unsignedinteger]
    size: NDArray[np.uint32]
    charge: NDArray[np.int64] | NDArray[np.float64]
    #: The least and greatest row, and then column.
    box: NDArray[np.uint16]


@dataclass(frozen=True)
class Hits:
    """One for each cluster, in order of event, layer and phi bin."""

    cluster: NDArray[np.uint32]
    layer: NDArray[np.int64]
    local_x: NDArray[np.float32]
    local_y: NDArray[np.float32]
    x: NDArray[np.float32]
    y: NDArray[np.float32]
    z: NDArray[np.float32]
    r: NDArray[np.float32]
    iphi: NDArray[np.int16]


@dataclass(frozen=True)
class Association:
    """For each cluster, the two particles with most pixels in it; 0 where it has fewer."""

    particle1: NDArray[np.uint64]
    particle2: NDArray[np.uint64]
    n1: NDArray[np.uint32]
    n2: NDArray[np.uint32]
    #: Records of `particle`, `cluster` and `pixels` for all of them, by cluster and rank.
    shares: NDArray[np.void]


@dataclass(frozen=True)
class Doublets:
    #: Hits.
    inner: NDArray[np.uint32]
    outer: NDArray[np.uint32]
    #: By event and layer pair, which is their order.
    counts: NDArray[np.int64]


@dataclass(frozen=True)
class PixelResults(Deferred):
    """A stage that did not run is None."""

    duplicates: Duplicates
    clusters: Clusters
    hits: Hits | None
    association: Association | None
    doublets: Doublets | None
