"""The pixel chain, from digis to doublets."""

import functools
from collections.abc import Sequence
from typing import Any, Literal, TypeAlias

import numpy as np

from ._arguments import FLOAT64, Backend, Call, column, computable, to_host, whole
from ._deferred import Fields, deferred
from ._floating_point import in_default_mode
from ._libraries import HOST, Array, library_of
from ._options import default, with_help
from ._pixel_columns import columns_of
from ._pixel_results import (
    Association,
    Clusters,
    Doublets,
    Duplicates,
    Geometry,
    Hits,
    LayerPair,
    Links,
    PixelResults,
)
from ._pixel_tables import is_of_acts, require_cuts_in_counts
from ._resident import Uncopyable
from ._runtimes import backend_named
from ._tables import Table

Policy: TypeAlias = Literal["drop-all", "keep-first", "keep-last", "sum", "max"]
Position: TypeAlias = Literal["edge", "centroid"]
Connectivity: TypeAlias = Literal[8, 4]

_DUPLICATES: Policy = default("pixel", "duplicates")
_CONNECTIVITY: Any = int(default("pixel", "connectivity"))
_ORIGIN = (0.0, 0.0, 0.0)
_LEADERS = np.dtype([("particle1", "u8"), ("particle2", "u8"), ("n1", "u4"), ("n2", "u4")])
_SHARE = np.dtype([("particle", "u8"), ("cluster", "u4"), ("pixels", "u4")])
_HIT_COLUMNS = ("cluster", "local_x", "local_y", "x", "y", "z", "r", "iphi")


def _index(name: str, value: float) -> int:
    return whole(name, value, 0, 2**31 - 1)


def _numbers(name: str, values: Array, size: int | None = None) -> list[float]:
    listed: list[float] = to_host(column(name, values, FLOAT64, size)).tolist()
    return listed


class PixelChain(Uncopyable):
    """Takes digis to clusters; with a `geometry` to hits, and with `layer_pairs` to doublets.

    It keeps the geometry in the backend's memory, so make it once and call it for each batch.
    Charges are whole numbers, or else are rounded to multiples of 1 / `charge_scale`. Without
    `duplicates`, a table of ACTS cells takes "sum", and all else "drop-all".
    """

    @with_help("pixel")
    @in_default_mode
    def __init__(
        self,
        *,
        duplicates: Policy | None = None,
        connectivity: Connectivity = _CONNECTIVITY,
        min_charge: float | Sequence[float] = (),
        charge_scale: float = 1,
        geometry: Geometry | None = None,
        position: Position | None = None,
        beam: Sequence[float] = _ORIGIN,
        layer_pairs: Sequence[LayerPair] = (),
        max_z0: float | None = None,
        min_radius: float | None = None,
        backend: Backend | None = None,
    ) -> None:
        if not isinstance(geometry, Geometry | None):
            raise TypeError(f"geometry is {geometry!r}, expected isokern.Geometry(path)")
        pairs = [
            LayerPair(
                _index("inner", inner), _index("outer", outer), _index("max_diphi", diphi), *cuts
            )
            for inner, outer, diphi, *cuts in layer_pairs
        ]
        cuts, origin = _numbers("min_charge", np.atleast_1d(min_charge)), _numbers("beam", beam, 3)
        if not 0 < charge_scale < np.inf:
            raise ValueError(f"charge_scale is {charge_scale!r}, expected a positive number")
        if not pairs and (max_z0, min_radius) != (None, None):
            raise ValueError("max_z0 and min_radius need layer_pairs")
        if geometry is None and (pairs or position or any(origin) or len(cuts) > 1):
            raise ValueError(
                "layer_pairs, position, beam and a min_charge for each layer need a geometry"
            )
        options = {
            "duplicates": duplicates or _DUPLICATES,
            "connectivity": whole("connectivity", connectivity),
            "min_charge": cuts,
            "position": position,
            "beam": origin,
            "max_z0": max_z0,
            "min_radius": min_radius,
        }
        self._backend = chosen = backend_named(backend)
        self._geometry, self._pairs, self._charge_scale = geometry, len(pairs), charge_scale
        self._has_wide_ids = geometry is not None and bool((geometry.ids >= 2**32 - 1).any())
        self._cuts = cuts

        def make_chain(**changes: str) -> Any:
            lent = geometry._table.lend() if geometry else None
            return chosen.make_chain(options | changes, charge_scale, lent, pairs)

        self._make_chain = make_chain
        self._chain = self._make_chain()
        self._acts_chain = None if duplicates is None else self._chain

    def __call__(
        self,
        module: Array | Table,
        row: Array = None,
        col: Array = None,
        charge: Array = None,
        *,
        event_offsets: Array | None = None,
        links: Sequence[Array] | Table | None = None,
    ) -> PixelResults:
        """The results for one batch. With `links`, each cluster gets its particles.

        A module is named by any id of up to 64 bits; in an array of uint32, as in C, the highest
        value marks a digi invalid. Event e has the digis from `event_offsets[e]` up to
        `event_offsets[e + 1]`; by default all are one event. The digis and the links may be tables,
        with the columns that `isokern pixel` reads, and `charge` may then name another. The columns
        of run, lumi, event and time, by which a table is sorted, take the place of the offsets.
        """
        given = Links(module, row, col, charge, event_offsets)
        outputs, events, is_on_gpu = self._run(given, links, duplicates_alone=False)
        if not is_on_gpu:
            outputs = outputs.fetch()
            return deferred(PixelResults, lambda: self._stages(outputs, events))
        return deferred(PixelResults, lambda: self._stages(outputs.fetch(), events))

    def _run(
        self, given: Links, links: Sequence[Array] | Table | None, *, duplicates_alone: bool
    ) -> tuple[Any, int, bool]:
        """The outputs, the number of events, and whether the digis were on the GPU."""
        digis, truth = columns_of(
            given, links, self._charge_scale, self._geometry, has_wide_ids=self._has_wide_ids
        )
        call = Call(self._backend, *digis, *(truth or ()))
        chain = self._chain
        if given.row is None:
            require_cuts_in_counts(given, self._cuts)
            if is_of_acts(given.module):
                chain = self._acts_chain = self._acts_chain or self._make_chain(duplicates="sum")
        faulty, outputs = chain.run(
            call.stream, call.lend(*digis), truth and call.lend(*truth), duplicates_alone
        )
        if faulty >= 0:
            module, row, col = (to_host(computable(each))[faulty] for each in digis[1:4])
            raise ValueError(
                f"digi {faulty} is outside its module, or the geometry lacks that module: "
                f"module {module}, row {row}, col {col}"
            )
        return outputs, len(digis.event_offsets) - 1, library_of(digis.row) is not HOST

    def _duplicates(self, found: Fields, events: int) -> Fields:
        repeats = found["repeats"].reshape(events, len(found["repeats"]) // max(2 * events, 1), 2)
        ids = found["module_ids"] if self._geometry is None else self._geometry.ids
        return {
            "keep": found["keep"].view(np.bool_),
            "modules": ids if len(ids) else np.arange(repeats.shape[1], dtype=np.uint64),
            "repeats": repeats,
            "renumbered": len(found["module_ids"]) > 0,
        }

    def _ids(self, found: Fields) -> Array:
        numbers, ids = found["module"], found["module_ids"]
        if self._geometry is not None:
            return self._geometry.ids[numbers]
        if len(ids) == 0:
            return numbers
        return (ids if ids[-1] >= 2**32 else ids.astype(np.uint32))[numbers]

    @in_default_mode
    def _stages(self, found: Fields, events: int) -> Fields:
        repeated = Duplicates(**self._duplicates(found, events))
        scale = self._charge_scale
        clusters = Clusters(
            of_digi=found["of_digi"],
            event_offsets=found["module_offsets"][
                np.arange(events + 1) * repeated.repeats.shape[1]
            ],
            module=self._ids(found),
            size=found["size"],
            charge=found["charge"] if scale == 1 else found["charge"] / scale,
            box=found["box"].reshape(-1, 4),
        )
        hits = association = doublets = None
        if self._geometry is not None:
            layer = self._geometry.layers[found["module"][found["cluster"]]]
            hits = Hits(layer=layer, **{name: found[name] for name in _HIT_COLUMNS})
        if "leaders" in found:
            leaders = found["leaders"].view(_LEADERS)
            association = Association(
                shares=found["shares"].view(_SHARE),
                **{name: leaders[name] for name in _LEADERS.names or ()},
            )
        if self._pairs:
            counts = np.diff(found["pair_offsets"]).reshape(events, self._pairs)
            doublets = Doublets(found["doublets"][0::2], found["doublets"][1::2], counts)
        return {
            "duplicates": repeated,
            "clusters": clusters,
            "hits": hits,
            "association": association,
            "doublets": doublets,
        }


@functools.lru_cache(maxsize=4)
def _kept_chain(options: tuple[tuple[str, Any], ...]) -> PixelChain:
    return PixelChain(**dict(options))


def _chain_for(**options: Any) -> PixelChain:
    """The chain of an earlier call with the same options, if they are of kinds that compare."""
    for name in ("min_charge", "beam", "layer_pairs"):
        if type(options.get(name)) is list:
            options[name] = tuple(options[name])
    key = tuple(options.items())
    try:
        hash(key)
    except TypeError:
        return PixelChain(**options)
    return _kept_chain(key)


def forget_chains() -> None:
    _kept_chain.cache_clear()


@with_help("pixel")
def find_duplicates(
    module: Array | Table,
    row: Array = None,
    col: Array = None,
    charge: Array = None,
    *,
    event_offsets: Array | None = None,
    duplicates: Policy | None = None,
    backend: Backend | None = None,
) -> Duplicates:
    """The first stage of `pixel_chain` alone: the pixels that occur more than once in an event."""
    chain = _chain_for(duplicates=duplicates, backend=backend)
    given = Links(module, row, col, charge, event_offsets)
    outputs, events, is_on_gpu = chain._run(given, None, duplicates_alone=True)
    if not is_on_gpu:
        return Duplicates(**chain._duplicates(outputs.fetch(), events))
    return deferred(Duplicates, lambda: chain._duplicates(outputs.fetch(), events))


@with_help("pixel")
def pixel_chain(
    module: Array | Table,
    row: Array = None,
    col: Array = None,
    charge: Array = None,
    *,
    event_offsets: Array | None = None,
    duplicates: Policy | None = None,
    connectivity: Connectivity = _CONNECTIVITY,
    min_charge: float | Sequence[float] = (),
    charge_scale: float = 1,
    links: Sequence[Array] | Table | None = None,
    geometry: Geometry | None = None,
    position: Position | None = None,
    beam: Sequence[float] = _ORIGIN,
    layer_pairs: Sequence[LayerPair] = (),
    max_z0: float | None = None,
    min_radius: float | None = None,
    backend: Backend | None = None,
) -> PixelResults:
    """Makes a `PixelChain` and calls it on one batch; that class describes the arguments."""
    chain = _chain_for(
        duplicates=duplicates,
        connectivity=connectivity,
        min_charge=min_charge,
        charge_scale=charge_scale,
        geometry=geometry,
        position=position,
        beam=beam,
        layer_pairs=layer_pairs,
        max_z0=max_z0,
        min_radius=min_radius,
        backend=backend,
    )
    return chain(module, row, col, charge, event_offsets=event_offsets, links=links)
