"""A batch's results in the backend's memory, and the arrays that are made of them on demand."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from . import _core
from ._arguments import UINT32, computable, to_host
from ._deferred import Fields, deferred_by_field, fetching
from ._floating_point import in_default_mode
from ._libraries import Array
from ._pixel_columns import Columns
from ._pixel_conditions import Geometry, LayerPair
from ._pixel_raw import Digis, RawEvents, Words
from ._pixel_results import Association, Clusters, Doublets, Duplicates, Hits, PixelResults
from ._pixel_tables import Keys, event_numbers
from ._runtimes import warn
from ._track_results import NOT_FITTED, Connections, Tracks

#: The stages in their order. From DOUBLETS on they are the runtime's TrackStage.
CLUSTERS, HITS, DOUBLETS, CONNECTIONS, FISHBONE, NTUPLETS, FIT, SELECTION = range(-2, 6)

_LEADERS = np.dtype([("particle1", "u8"), ("particle2", "u8"), ("n1", "u4"), ("n2", "u4")])
_SHARE = np.dtype([("particle", "u8"), ("cluster", "u4"), ("pixels", "u4")])
_HIT_COLUMNS = ("cluster", "local_x", "local_y", "x", "y", "z", "r", "iphi")
_KINDS = tuple(_core.word_kinds)


class Plan(NamedTuple):
    """How a batch is processed. The compiled module reads these fields by name."""

    backend: _core.Backend
    geometry: Geometry | None
    units_per_cm: float
    charge_scale: float
    pairs: Sequence[LayerPair]
    options: dict[str, Any]
    #: The last stage.
    stage: int
    states_unit: bool
    has_cms_pairs: bool

    @property
    def with_hits(self) -> bool:
        return self.stage >= HITS

    @property
    def with_tracks(self) -> bool:
        return self.stage > DOUBLETS


class Origin(NamedTuple):
    """What a batch was made of."""

    events: int
    has_links: bool
    keys: Keys | None = None
    raw: RawEvents | None = None
    has_gains: bool = False
    #: Kept only by `find_clusters`, for `find_hits`.
    digis: Columns | None = None
    drops_repeats: bool = False
    #: Of measured hits. Those of clusters have the first two.
    has_lengths: bool = True
    has_modules: bool = True
    has_sigmas: bool = False


class Batch:
    """Has a method for each field of `PixelResults`."""

    __slots__ = ("origin", "outputs", "plan")

    def __init__(self, outputs: _core.PixelOutputs, plan: Plan, origin: Origin) -> None:
        self.outputs, self.plan, self.origin = outputs, plan, origin

    def results(self) -> PixelResults:
        return deferred_by_field(PixelResults, self)

    def fetch(self, part: str) -> Fields:
        with fetching:
            return self.outputs.fetch(part, self.plan.backend.is_gpu)

    def check(self, digis: Columns | None = None, *, drops_missing_gains: bool = True) -> None:
        """Raises or warns of all that went missing."""
        if faults := self.outputs.faults(self.plan.backend.is_gpu):
            self._tell_of(faults, digis, drops_missing_gains)
        if self.plan.stage >= DOUBLETS:
            self.review(DOUBLETS)

    @in_default_mode
    def review(self, first: int) -> None:
        """Raises or warns of wrong units, layers and defaults, in the stages from `first` on."""
        plan = self.plan
        if plan.with_tracks or plan.has_cms_pairs or not self.origin.has_lengths:
            geometry = plan.geometry._table.lend() if plan.geometry else None
            for message in self.outputs.review(
                first, plan, self.origin, geometry, plan.backend.is_gpu
            ):
                warn(message)

    def _tell_of(
        self,
        faults: tuple[int, list[int], dict[str, int], list[str]],
        digis: Columns | None,
        drops_missing_gains: bool,
    ) -> None:
        faulty, failed, bad_words, messages = faults
        if faulty >= 0 and digis is not None:
            module, row, col = (to_host(computable(each))[faulty] for each in digis[1:4])
            raise ValueError(
                f"digi {faulty} is outside its module, or the geometry lacks that module: "
                f"module {module}, row {row}, col {col}"
            )
        if "no_gain" in bad_words and not drops_missing_gains:
            raise ValueError(self._missing_gains(bad_words["no_gain"]))
        if bad_words:
            warn(
                f"the raw events have words of the kinds {', '.join(bad_words)}; "
                "their `Words` have the `counts` and the `errors`"
            )
        for message in messages:
            warn(message)
        self._warn_of(failed)

    def check_events(self) -> None:
        """The part of `check` that finding ntuplets adds."""
        if faults := self.outputs.faults(self.plan.backend.is_gpu):
            self._warn_of(faults[1])

    def _warn_of(self, failed: list[int]) -> None:
        if failed:
            warn(
                f"{len(failed)} of {self.origin.events} events, first event "
                f"{self.numbers()[failed[0]]}, have more than max_ntuplets and so no tracks; "
                "see `tracks.status`, and raise that limit or tighten the cuts"
            )

    def _missing_gains(self, count: int) -> str:
        words = self.words()
        assert words is not None
        first = np.flatnonzero(words.errors["kind"] == "no_gain")[0]
        event, fed, word = (words.errors[name][first] for name in ("event", "fed", "word"))
        return (
            f"the gains lack {count} fired pixels, first the word {word:#010x} of FED {fed} in "
            f"event {event}; complete them, or give Readout drop_missing_gains=True"
        )

    def events(self) -> Keys:
        first = self.origin.raw.first_event if self.origin.raw is not None else 0
        return self.origin.keys or {"event": np.arange(first, first + self.origin.events)}

    def numbers(self) -> Array:
        return event_numbers(self.events())

    def event_of_rows(self, offsets: Array) -> Array:
        return np.repeat(self.numbers(), np.diff(offsets))

    def ids(self, numbers: Array, found: Fields) -> Array:
        ids = found["module_ids"]
        if self.plan.geometry is not None:
            ids = self.plan.geometry.ids
        elif len(ids) == 0:
            return numbers
        elif ids[-1] < 2**32:
            ids = ids.astype(UINT32)
        none = np.array([np.iinfo(ids.dtype).max], ids.dtype)
        return np.concatenate([ids, none])[np.minimum(numbers, len(ids))]

    def _of_digis(self, values: Array) -> Array:
        """The library has an entry for each raw word, be it a digi or not."""
        return values if self.origin.raw is None else values[self.fetch("words")["kind"] == 0]

    def words(self) -> Words | None:
        raw = self.origin.raw
        return None if raw is None else deferred_by_field(Words, _WordSource(self, raw))

    def duplicate_fields(self) -> Fields:
        found, events = self.fetch("duplicates"), self.origin.events
        repeats = found["repeats"].reshape(events, len(found["repeats"]) // max(2 * events, 1), 2)
        ids = found["module_ids"] if self.plan.geometry is None else self.plan.geometry.ids
        return {
            "keep": self._of_digis(found["keep"].view(np.bool_)),
            "modules": ids if len(ids) else np.arange(repeats.shape[1], dtype=np.uint64),
            "repeats": repeats,
            "renumbered": len(found["module_ids"]) > 0,
        }

    def duplicates(self) -> Duplicates:
        return Duplicates(**self.duplicate_fields())

    @in_default_mode
    def clusters(self) -> Clusters:
        found, scale = self.fetch("clusters"), self.plan.charge_scale
        return Clusters(
            of_digi=self._of_digis(found["of_digi"]),
            event_offsets=found["event_offsets"],
            module=self.ids(found["module"], found),
            size=found["size"],
            charge=found["charge"] if scale == 1 else found["charge"] / scale,
            box=found["box"].reshape(-1, 4),
        )

    def hits(self) -> Hits | None:
        if not self.plan.with_hits:
            return None
        found = self.fetch("hits")
        return Hits(
            layer=found["layer"].astype(np.int64),
            event=self.event_of_rows(found["event_offsets"]),
            module=self.ids(found["module"], found),
            least_row=(found["least_pixel"] >> 16).astype(np.uint16),
            least_col=found["least_pixel"].astype(np.uint16),
            **{name: found[name] for name in (*_HIT_COLUMNS, "sigma_x", "sigma_y", "length")},
        )

    def association(self) -> Association | None:
        if not self.origin.has_links:
            return None
        found = self.fetch("association")
        leaders = found["leaders"].view(_LEADERS)
        return Association(
            shares=found["shares"].view(_SHARE),
            **{name: leaders[name] for name in _LEADERS.names or ()},
        )

    def doublets(self) -> Doublets | None:
        if self.plan.stage < DOUBLETS:
            return None
        found = self.fetch("doublets")
        counts = np.diff(found["pair_offsets"]).reshape(self.origin.events, len(self.plan.pairs))
        return Doublets(found["list"][0::2], found["list"][1::2], counts)

    def connections(self) -> Connections | None:
        if self.plan.stage < CONNECTIONS:
            return None
        found = self.fetch("connections")
        killed = found["killed"].view(np.bool_)
        if not len(killed):
            killed = np.zeros(max(len(found["offsets"]) - 1, 0), np.bool_)
        return Connections(found["list"][0::2], found["list"][1::2], killed)

    @in_default_mode
    def tracks(self) -> Tracks | None:
        if self.plan.stage < NTUPLETS:
            return None
        found = self.fetch("tracks")
        shape = len(found["length"]), found["width"]
        fit = found["fit"].view(NOT_FITTED.dtype)
        if len(fit) < shape[0]:
            fit = np.repeat(NOT_FITTED, shape[0])
        return Tracks(
            event=self.event_of_rows(found["event_offsets"]),
            hits=found["hits"].reshape(shape),
            doublets=found["doublets"].reshape(shape)[:, :-1],
            n_hits=found["length"].astype(np.int64),
            fate_code=found["fate"],
            good=found["fate"] == 0,
            **{name: fit[name] for name in ("charge", "pt", "eta", "phi", "d0", "z0", "chi2")},
            fit=fit,
            event_offsets=found["event_offsets"],
            status=found["status"],
            pt_per_radius=_core.field_of(self.plan.options, self.plan.units_per_cm),
            unit="cm" if self.plan.units_per_cm == 1 else "mm",
        )


class _WordSource:
    """Has a method for each field of `Words`."""

    def __init__(self, batch: Batch, raw: RawEvents) -> None:
        self._batch, self._raw = batch, raw

    @cached_property
    def _found(self) -> Fields:
        return self._batch.fetch("words")

    def kind(self) -> Array:
        return self._found["kind"]

    def kinds(self) -> tuple[str, ...]:
        return _KINDS

    def counts(self) -> dict[str, Array]:
        counts = np.zeros((len(self._raw), len(_KINDS)), np.int64)
        np.add.at(counts, self._raw._blocks[:, 1], self._found["counts"].reshape(-1, len(_KINDS)))
        return dict(zip(_KINDS, counts.T, strict=True))

    def digis(self) -> Digis:
        found = self._found
        fired = np.flatnonzero(found["kind"] == 0)
        offsets = np.searchsorted(fired, self._raw._word_offsets)
        module = self._batch.ids(found["module"][fired], found)
        return Digis(
            event=self._batch.event_of_rows(offsets),
            module=module.astype(UINT32) if module.max(initial=0) < 2**32 - 1 else module,
            **{name: found[name][fired] for name in ("row", "col", "adc", "charge")},
            event_offsets=offsets,
            first_event=self._raw.first_event,
            has_gains=self._batch.origin.has_gains,
        )

    def errors(self) -> dict[str, Array]:
        fed, event, begin, _ = self._raw._blocks.T
        index = np.flatnonzero(self.kind() >= _core.first_error_kind)
        block = np.searchsorted(begin, index, "right") - 1
        return {
            "event": self._batch.numbers()[event[block]],
            "fed": fed[block],
            "index": index,
            "word": (to_host(self._raw.words)[index] if len(index) else index).astype(UINT32),
            "kind": np.array(_KINDS)[self.kind()[index]],
        }


def batch_of(results: PixelResults) -> Batch:
    if not isinstance(results, PixelResults):
        raise TypeError(f"expected the PixelResults of a stage, not a {type(results).__name__}")
    batch: Batch | None = results.__dict__.get("_source")
    if batch is None:
        raise ValueError(
            "a copy of results holds only their arrays; start again from `results.hits.table()`"
        )
    return batch
