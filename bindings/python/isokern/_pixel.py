"""The pixel chain, from raw words, digis or hits to tracks."""

import os
from collections.abc import Sequence
from typing import Any, Literal, TypeAlias

import numpy as np

from . import _core
from ._arguments import FLOAT64, Backend, Call, column, computable, extremes, to_host, whole
from ._floating_point import in_default_mode
from ._libraries import Array
from ._options import default, first_of, stated, with_help
from ._pixel_batch import CLUSTERS, DOUBLETS, HITS, SELECTION, Batch, Origin, Plan
from ._pixel_columns import Columns, columns_of, link_columns
from ._pixel_conditions import (
    Geometry,
    LayerPairs,
    Path,
    Readout,
    Unit,
    listed_pairs,
    require_geometry,
    units_per_cm,
)
from ._pixel_hit_table import MeasuredHits, from_table, hit_columns, holds_hits
from ._pixel_raw import Digis, RawEvents, Words, read_raw
from ._pixel_results import Links, PixelResults
from ._pixel_tables import Keys, is_of_acts, links_of_events, require_cuts_in_counts
from ._resident import Uncopyable
from ._runtimes import backend_named, warn
from ._tables import Table, column_names

Policy: TypeAlias = Literal["drop-all", "keep-first", "keep-last", "sum", "max"]
Position: TypeAlias = Literal["edge", "centroid"]
Connectivity: TypeAlias = Literal[8, 4]
#: A batch, or the modules of its digis.
Source: TypeAlias = Array | Table | RawEvents | Path | Words | Digis | MeasuredHits
LinkSource: TypeAlias = Sequence[Array] | Table | None

_DUPLICATES: Policy = default("pixel", "duplicates")
CONNECTIVITY: Any = int(default("pixel", "connectivity"))
ORIGIN = (0.0, 0.0, 0.0)
_WHOLE_BATCHES = (RawEvents, MeasuredHits, Words, Digis, str, os.PathLike)
OPTION_GROUPS = ("sizes", "measured", "tracks")
_NEED_A_GEOMETRY = "layer_pairs, position, beam and a min_charge for each layer need a geometry"


def numbers(name: str, values: Array, size: int | None = None) -> list[float]:
    listed: list[float] = to_host(column(name, values, FLOAT64, size)).tolist()
    return listed


def _geometry_of(geometry: Geometry | None, readout: Readout | None) -> Geometry | None:
    require_geometry(geometry)
    if readout is None:
        return geometry
    if not isinstance(readout, Readout):
        raise TypeError(f"readout is {readout!r}, expected isokern.Readout(cabling, gains)")
    if geometry not in (None, readout._geometry):
        raise ValueError("the readout was not made for this geometry; give Readout that geometry")
    return readout._geometry


def _units(geometry: Geometry | None, unit: Unit | None) -> float:
    if geometry is not None and unit is not None:
        raise ValueError("unit is for hits without a geometry; give it to Geometry instead")
    return geometry._table.units_per_cm if geometry else units_per_cm(unit) or 1.0


class PixelChain(Uncopyable):
    """The reconstruction for one pixel detector. Call it on a batch of fired pixels (digis).

    It always finds clusters. With a `geometry` it goes on to hits, with `layer_pairs` to doublets,
    and with `tracks` to fitted tracks. With a `readout` it also takes raw events, and uses the
    readout's geometry.

    It keeps the detector in the backend's memory, so make it once and call it for each batch.
    Charges are whole numbers, or else are rounded to multiples of 1 / `charge_scale`. Without
    `duplicates`, a table of ACTS cells takes "sum", and all else "drop-all". `layer_pairs` are a
    list, a table or "cms-phase1", which tracks in CMS's geometry take by default. Measured hits
    need no geometry; `unit` is then that of their lengths, and sets the default cuts.
    """

    @with_help("pixel", *OPTION_GROUPS)
    @in_default_mode
    def __init__(
        self,
        *,
        readout: Readout | None = None,
        duplicates: Policy | None = None,
        connectivity: Connectivity = CONNECTIVITY,
        min_charge: float | Sequence[float] = (),
        charge_scale: float = 1,
        geometry: Geometry | None = None,
        position: Position | None = None,
        beam: Sequence[float] = ORIGIN,
        unit: Unit | None = None,
        layer_pairs: LayerPairs = (),
        max_z0: float | None = None,
        min_radius: float | None = None,
        tracks: bool = False,
        backend: Backend | None = None,
        **options: Any,
    ) -> None:
        options = stated(options, *OPTION_GROUPS)
        geometry = _geometry_of(geometry, readout)
        per_cm = _units(geometry, unit)
        pairs = listed_pairs(layer_pairs, geometry, per_cm)
        has_cms_pairs = isinstance(layer_pairs, str) or bool(tracks and not pairs)
        if tracks and not pairs:
            if geometry is None or not geometry._table.is_cms_phase1():
                raise ValueError("tracks need layer_pairs: a list of LayerPair, or 'cms-phase1'")
            pairs = listed_pairs("cms-phase1", geometry, per_cm)
        cuts, origin = numbers("min_charge", np.atleast_1d(min_charge)), numbers("beam", beam, 3)
        if not 0 < charge_scale < np.inf:
            raise ValueError(f"charge_scale is {charge_scale!r}, expected a positive number")
        if not pairs and (max_z0, min_radius) != (None, None):
            raise ValueError("max_z0 and min_radius need layer_pairs")
        if not pairs and (name := first_of("sizes", options)):
            raise ValueError(f"{name} needs layer_pairs")
        if not tracks and (name := first_of("tracks", options)):
            raise ValueError(f"{name} needs tracks=True")
        if geometry is not None and (name := first_of("measured", options)):
            raise ValueError(f"{name} is for hits without a geometry")
        knows_layers = geometry is not None or (readout is not None and readout._knows_layers())
        if (position and geometry is None) or (len(cuts) > 1 and not knows_layers):
            raise ValueError(_NEED_A_GEOMETRY)
        if geometry is not None:
            if tracks and len(cuts) > (layers := geometry.layers.max() + 1):
                raise ValueError(
                    f"min_charge has {len(cuts)} values, but there are {layers} layers"
                )
            if field := geometry._table.known_field():
                options.setdefault("field", field)
        options |= {
            "duplicates": duplicates or _DUPLICATES,
            "connectivity": whole("connectivity", connectivity),
            "min_charge": cuts,
            "position": position,
            "beam": origin,
            "max_z0": max_z0,
            "min_radius": min_radius,
        }
        stage = SELECTION if tracks else DOUBLETS if pairs else HITS if geometry else CLUSTERS
        chosen = backend_named(backend)
        self._plan = Plan(
            chosen,
            geometry,
            per_cm,
            charge_scale,
            pairs,
            options,
            stage,
            unit is not None,
            has_cms_pairs,
        )
        self._readout, self._has_policy = readout, duplicates is not None
        self._drops_repeats = options["duplicates"] == "drop-all"
        self._has_wide_ids = geometry is not None and bool((geometry.ids >= 2**32 - 1).any())
        self._takes_only_hits = geometry is None and bool(
            pairs or any(origin) or unit or first_of("measured", options)
        )
        self._prepare()

    def _prepare(self) -> None:
        """Makes the chain that is most likely needed, which also checks the options."""
        self._chains: dict[tuple[int | None, bool], _core.Chain] = {}
        self._paired_layers = max((max(pair[:2]) + 1 for pair in self._plan.pairs), default=0)
        self._chain(self._paired_layers if self._takes_only_hits else None)

    def _chain(self, layers: int | None = None, *, sums: bool = False) -> _core.Chain:
        """With `layers`, the one for measured hits. With `sums`, the one for ACTS cells."""
        if (chain := self._chains.get((layers, sums))) is None:
            plan, readout = self._plan, self._readout if layers is None else None
            if sums:
                plan = plan._replace(options=plan.options | {"duplicates": "sum"})
            chain = self._chains[layers, sums] = plan.backend.make_chain(
                plan,
                plan.geometry._table.lend() if plan.geometry else None,
                readout._tables.lend() if readout else None,
                layers,
            )
        return chain

    def _ending_with_clusters(self) -> "PixelChain":
        chain = object.__new__(PixelChain)
        chain.__dict__.update(self.__dict__, _plan=self._plan._replace(stage=CLUSTERS))
        chain._prepare()
        return chain

    def __call__(
        self,
        module: Source,
        row: Array = None,
        col: Array = None,
        charge: Array = None,
        *,
        event_offsets: Array | None = None,
        links: LinkSource = None,
    ) -> PixelResults:
        """The results for one batch. With `links`, each cluster gets its particles.

        A module is named by any id of up to 64 bits; in an array of uint32, as in C, the highest
        value marks a digi invalid. Event e has the digis from `event_offsets[e]` up to
        `event_offsets[e + 1]`; by default all are one event. The digis and the links may be tables,
        with the columns that `isokern pixel` reads, and `charge` may then name another. The columns
        of run, lumi, event and time, by which a table is sorted, take the place of the offsets.

        The one argument may also be `RawEvents` or a file of them, what `unpack` gave,
        `MeasuredHits`, or a table of hits: one with x, y and z, and without row and col.
        """
        if row is None and col is None:
            has_own_events = isinstance(module, _WHOLE_BATCHES)
            if has_own_events and event_offsets is not None:
                raise ValueError(f"a {type(module).__name__} takes no event_offsets")
            if has_own_events or holds_hits(module):
                if charge is not None:
                    raise ValueError("charge is for arrays or a table of digis")
                return self._run_whole(module, event_offsets, links).results()
            if column_names(module) is None:
                raise TypeError(
                    f"row and col are missing, and a {type(module).__name__} is no batch; read "
                    "several files with read_raw, and go on from results with find_doublets"
                )
        given = Links(module, row, col, charge, event_offsets)
        return self._run_digis(given, links)[0].results()

    def _run_whole(self, source: Source, event_offsets: Array | None, links: LinkSource) -> Batch:
        if isinstance(source, MeasuredHits) and links is None:
            return self._run_hits(source, None)
        if isinstance(source, (RawEvents, str, os.PathLike)):
            return self._run_raw(source, links)
        if isinstance(source, Words | Digis):
            return self._run_digis(*self._unpacked(source, links))[0]
        if links is not None:
            raise ValueError("links are for digis; give hits a column of their particles")
        plan = self._plan
        per_cm = plan.units_per_cm if plan.geometry or plan.states_unit else None
        return self._run_hits(*from_table(source, event_offsets, plan.geometry, per_cm))

    def _require_gains_for_cuts(self, *, has_gains: bool) -> None:
        if not has_gains and max(self._plan.options["min_charge"], default=0) > 255:
            raise ValueError(
                "min_charge looks like electrons, but without gains the charges are ADC counts; "
                "give Readout the gains, or pass the digis' four arrays to cut on counts"
            )

    def _unpacked(
        self, source: Words | Digis, links: LinkSource
    ) -> tuple[Links, Links | None, Keys]:
        digis = source.digis if isinstance(source, Words) else source
        self._require_gains_for_cuts(has_gains=digis.has_gains)
        events = digis.first_event + np.arange(len(digis.event_offsets) - 1)
        truth = None if links is None else links_of_events(links, self._plan.geometry, events)
        given = Links(digis.module, digis.row, digis.col, digis.charge, digis.event_offsets)
        return given, truth, {"event": events}

    def _run_digis(
        self,
        given: Links,
        links: LinkSource,
        keys: Keys | None = None,
        *,
        duplicates_alone: bool = False,
    ) -> tuple[Batch, Columns]:
        if self._takes_only_hits:
            raise ValueError(_NEED_A_GEOMETRY)
        plan = self._plan
        digis, truth, own_keys = columns_of(
            given, links, plan.charge_scale, plan.geometry, has_wide_ids=self._has_wide_ids
        )
        call = Call(self._plan.backend, *digis, *(truth or ()))
        is_table = given.row is None
        if is_table:
            require_cuts_in_counts(given, self._plan.options["min_charge"])
        sums = is_table and not self._has_policy and is_of_acts(given.module)
        chain = self._chain(sums=sums)
        if duplicates_alone:
            outputs = chain.find_duplicates(call.stream, call.lend(*digis))
        else:
            outputs = chain.run_digis(call.stream, call.lend(*digis), truth and call.lend(*truth))
        origin = Origin(
            len(digis.event_offsets) - 1,
            truth is not None,
            keys or own_keys,
            drops_repeats=self._drops_repeats and not sums,
        )
        batch = Batch(outputs, self._plan, origin)
        batch.check(digis)
        return batch, digis

    def _run_raw(
        self, source: RawEvents | Path, links: LinkSource, *, words_alone: bool = False
    ) -> Batch:
        plan, readout = self._plan, self._readout
        if readout is None:
            raise ValueError(
                "raw events need readout=isokern.Readout(cabling, gains); digis or hits in a file "
                "must be read into a table first"
            )
        if self._takes_only_hits:
            raise ValueError(_NEED_A_GEOMETRY)
        if plan.charge_scale != 1:
            raise ValueError("charge_scale is for digis; raw events have whole charges")
        self._require_gains_for_cuts(has_gains=readout._has_gains)
        raw = source if isinstance(source, RawEvents) else read_raw(source)
        truth = None
        if links is not None:
            named = links_of_events(links, plan.geometry, raw.first_event + np.arange(len(raw)))
            truth = link_columns(named, has_wide_ids=self._has_wide_ids)
        call = Call(plan.backend, raw.words, *(truth or ()))
        lent = call.lend(raw._word_offsets, raw._blocks, raw.words)
        if words_alone:
            outputs = self._chain().unpack(call.stream, lent)
        else:
            outputs = self._chain().run_raw(call.stream, lent, truth and call.lend(*truth))
        batch = Batch(
            outputs,
            plan,
            Origin(
                len(raw),
                truth is not None,
                None,
                raw,
                readout._has_gains,
                drops_repeats=self._drops_repeats,
            ),
        )
        batch.check(drops_missing_gains=readout._drops_missing_gains)
        return batch

    def _run_hits(self, hits: MeasuredHits, keys: Keys | None) -> Batch:
        plan = self._plan
        if plan.options["min_charge"] or plan.options["position"]:
            raise ValueError("min_charge and position are for digis, and these are hits")
        if hits.iphi is not None:
            for message in _core.check_beam_of_iphi(*plan.options["beam"]):
                warn(message)
        columns = hit_columns(hits, has_wide_ids=self._has_wide_ids)
        offsets, layer, *_, particle = columns
        layers = self._paired_layers
        if plan.geometry is None and layer is not None and len(layer):
            # NumPy's argmax starts faster than its max.
            ends = (
                [layer[layer.argmax()]]
                if type(layer) is np.ndarray
                else extremes(computable(layer))
            )
            layers = max(layers, int(ends[-1]) + 1)
            if layers > _core.max_layers:
                raise ValueError(
                    f"layer {layers - 1} is too high; there are at most {_core.max_layers}"
                )
        call = Call(plan.backend, *columns)
        outputs = self._chain(layers).run_hits(call.stream, call.lend(*columns))
        origin = Origin(
            len(offsets) - 1,
            particle is not None,
            keys,
            has_lengths=hits.length is not None,
            has_modules=hits.module is not None,
            has_sigmas=hits.sigma_x is not None,
        )
        batch = Batch(outputs, plan if plan.with_hits else plan._replace(stage=HITS), origin)
        batch.check()
        return batch
