"""What the pixel stages take and give. Indices run through the whole batch, from 0."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ._deferred import Deferred, DeferredByField
from ._libraries import Array
from ._pixel_raw import Words
from ._track_results import Connections, Tracks


class Links(NamedTuple):
    """Which particles hit which pixels; particle 0 is noise. A plain tuple serves too."""

    module: Array
    """The id of the pixel's module."""
    row: Array
    """The pixel's row."""
    col: Array
    """The pixel's column."""
    particle: Array
    """The id of the particle that fired the pixel."""
    event_offsets: Array | None = None
    """Event e has the links from entry e up to entry e + 1."""


@dataclass(frozen=True)
class Duplicates(Deferred):
    """The pixels that were read out more than once in an event."""

    keep: NDArray[np.bool_]
    """For each digi, whether it stands for its pixel."""
    modules: NDArray[np.uint64]
    """The ids of the batch's modules, among them all that have a digi."""
    repeats: NDArray[np.uint32]
    """By event and place in `modules`: the pixels that occur more than once, and the digis on them.
    """
    renumbered: bool
    """Whether `modules` are just the sparse ids that the digis name."""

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
    """Groups of fired pixels that touch, in order of event, module and first digi."""

    of_digi: NDArray[np.int32]
    """For each digi, its cluster or -1."""
    event_offsets: NDArray[np.uint32]
    """Event e has the clusters, and the hits, from entry e up to entry e + 1."""
    module: NDArray[np.unsignedinteger]
    """The id of each cluster's module."""
    size: NDArray[np.uint32]
    """The number of its pixels."""
    charge: NDArray[np.int64] | NDArray[np.float64]
    """The sum of their charges."""
    box: NDArray[np.uint16]
    """The least and greatest row, and then column."""


@dataclass(frozen=True)
class Hits:
    """The position of each cluster, in order of event, layer and phi bin."""

    cluster: NDArray[np.uint32]
    """Each hit's cluster; for a hit that was given, its row in the input."""
    layer: NDArray[np.int64]
    local_x: NDArray[np.float32]
    """With `local_y`, the position within the module, along its rows and columns."""
    local_y: NDArray[np.float32]
    x: NDArray[np.float32]
    """With `y` and `z`, the global position, measured from the beam."""
    y: NDArray[np.float32]
    z: NDArray[np.float32]
    r: NDArray[np.float32]
    """The distance from the beam."""
    iphi: NDArray[np.int16]
    """The azimuth, as phi x 32768 / pi."""
    event: NDArray[np.int64]
    """The number of each hit's event, as in `Tracks.event`."""
    module: NDArray[np.unsignedinteger]
    """The module's id; the highest value of its type for a measured hit that has none."""
    sigma_x: NDArray[np.float32]
    """The error along the module's rows."""
    sigma_y: NDArray[np.float32]
    """The error along the module's columns."""
    length: NDArray[np.int16]
    """The cluster's length along the columns, in eighths of a pixel; negative at the module's ends,
    and 0 if unknown.
    """
    least_row: NDArray[np.uint16]
    """With `least_col`, the cluster's least pixel, which names it in any order of the digis."""
    least_col: NDArray[np.uint16]

    def table(self) -> dict[str, Array]:
        """The columns, for `pandas.DataFrame`, or for a chain that starts from hits."""
        return {"event": self.event} | vars(self)


@dataclass(frozen=True)
class Association:
    """For each cluster, the two particles with most pixels in it; 0 where it has fewer."""

    particle1: NDArray[np.uint64]
    particle2: NDArray[np.uint64]
    n1: NDArray[np.uint32]
    """The number of pixels that `particle1` fired in the cluster."""
    n2: NDArray[np.uint32]
    """The number that `particle2` fired."""
    shares: NDArray[np.void]
    """Records of `particle`, `cluster` and `pixels` for all particles, by cluster and rank."""


@dataclass(frozen=True)
class Doublets:
    """Pairs of hits in two layers that one particle may have made."""

    inner: NDArray[np.uint32]
    """The index of each doublet's inner hit."""
    outer: NDArray[np.uint32]
    """The index of its outer hit."""
    counts: NDArray[np.int64]
    """The number of doublets of each event and layer pair. They are listed in that order."""


@dataclass(frozen=True)
class PixelResults(DeferredByField):
    """A stage that did not run is None; measured hits have empty `duplicates` and `clusters`.

    The digis of raw events are those of `words.digis`. Each field is copied from the backend's
    memory when it is first read.
    """

    duplicates: Duplicates
    clusters: Clusters
    hits: Hits | None
    association: Association | None
    doublets: Doublets | None
    words: Words | None
    connections: Connections | None
    tracks: Tracks | None
    events: dict[str, Array]
    """What names each event: the columns of a table's key, or else `event`, which counts them."""
