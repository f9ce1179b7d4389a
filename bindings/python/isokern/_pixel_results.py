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

    #: Of a measured hit, its row among those that were given.
    cluster: NDArray[np.uint32]
    layer: NDArray[np.int64]
    local_x: NDArray[np.float32]
    local_y: NDArray[np.float32]
    x: NDArray[np.float32]
    y: NDArray[np.float32]
    z: NDArray[np.float32]
    r: NDArray[np.float32]
    iphi: NDArray[np.int16]
    #: As in `Tracks`.
    event: NDArray[np.int64]
    #: The id; the highest of its type for a measured hit that has none.
    module: NDArray[np.unsignedinteger]
    #: The errors along the module's rows and columns.
    sigma_x: NDArray[np.float32]
    sigma_y: NDArray[np.float32]
    #: Along the columns, in eighths of a pixel; negative at the module's ends, and 0 if unknown.
    length: NDArray[np.int16]
    #: The cluster's least pixel, which names it in whatever order the digis come.
    least_row: NDArray[np.uint16]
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
    #: What names each event: the columns of a table's key, or else `event`, which counts them.
    events: dict[str, Array]
