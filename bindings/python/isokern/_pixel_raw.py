"""Raw events, and what becomes of their words."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from . import _core
from ._arguments import INT32, INT64, UINT32, as_array, column, dtype_of, to_host, whole
from ._deferred import DeferredByField
from ._libraries import Array
from ._pixel_conditions import Path


def _offsets(name: str, given: Array | None, total: int, what: str) -> NDArray[np.int64]:
    offsets = np.array([0, total] if given is None else to_host(column(name, given, INT64)))
    if not len(offsets) or offsets[0] != 0 or offsets[-1] != total or (np.diff(offsets) < 0).any():
        raise ValueError(f"{name} must rise from 0 to the number of {what}, which is {total}")
    offsets.flags.writeable = False
    return offsets


def _words(given: Array) -> Array:
    words = as_array("words", given)
    dtype = dtype_of(words)
    if dtype.itemsize < 4 or (dtype.kind == "u" and dtype.itemsize == 8):
        raise TypeError(f"words holds {dtype}, expected 32-bit words; give its view as uint32")
    words = column("words", words, INT32 if dtype == INT32 else UINT32)
    if words.shape[0] > _core.max_batch_size:
        raise ValueError(f"a batch holds at most {_core.max_batch_size} words; split it")
    return words


class RawEvents:
    """A batch of raw events: what each front-end driver (FED) sent, with header and trailer.

    `words` are 32-bit, the low half of each 64-bit word first. They are used in place, also on the
    GPU, and again when `Words.errors` are first read.

    Block b is from the FED `fed[b]`, and has the words from `block_offsets[b]` up to
    `block_offsets[b + 1]`. Event e has the blocks from `event_offsets[e]` up to the next entry; by
    default all are one event. Events are numbered from `first_event`. A slice gives some of them.
    """

    def __init__(
        self,
        words: Array,
        fed: Array,
        block_offsets: Array,
        event_offsets: Array | None = None,
        *,
        first_event: int = 0,
    ) -> None:
        self.words = _words(words)
        self.block_offsets = _offsets("block_offsets", block_offsets, self.words.shape[0], "words")
        begin, end = self.block_offsets[:-1], self.block_offsets[1:]
        self.fed: NDArray[np.uint32] = np.array(to_host(column("fed", fed, UINT32, len(begin))))
        self.fed.flags.writeable = False
        self.event_offsets = _offsets("event_offsets", event_offsets, len(begin), "blocks")
        self.first_event = whole("first_event", first_event)
        if len(odd := np.flatnonzero((end - begin) % 2)):
            raise ValueError(f"block {odd[0]} has an odd number of words, but a FED sends pairs")
        if (highest := self.fed.max(initial=0)) >= _core.max_feds:
            raise ValueError(f"fed holds {highest}, expected 0 to {_core.max_feds - 1}")
        event = np.repeat(np.arange(len(self)), np.diff(self.event_offsets))
        names = np.sort(event * _core.max_feds + self.fed)
        if len(twice := names[1:][names[1:] == names[:-1]]):
            in_event, repeated = divmod(twice[0], _core.max_feds)
            raise ValueError(
                f"event {in_event} has FED {repeated} twice; tell events apart with event_offsets"
            )
        #: The library's FedBlocks. A FED that sent nothing has none.
        self._blocks = np.column_stack([self.fed, event, begin, end])[end > begin].astype(UINT32)
        self._word_offsets = self.block_offsets[self.event_offsets]

    def __len__(self) -> int:
        return len(self.event_offsets) - 1

    def __getitem__(self, events: slice) -> "RawEvents":
        """Some consecutive events, as in `raw[3:5]`."""
        if not isinstance(events, slice) or events.step not in (None, 1):
            raise TypeError("raw events take a slice without a step, such as [3:4]")
        start, stop, _ = events.indices(len(self))
        blocks = self.event_offsets[start : max(start, stop) + 1]
        words = self.block_offsets[blocks[0] : blocks[-1] + 1]
        return RawEvents(
            self.words[int(words[0]) : int(words[-1])],
            self.fed[blocks[0] : blocks[-1]],
            words - words[0],
            blocks - blocks[0],
            first_event=self.first_event + start,
        )


def _reader(paths: Path | Sequence[Path]) -> _core.RawReader:
    listed = [paths] if isinstance(paths, str | os.PathLike) else paths
    if not listed:
        raise ValueError("there is no file of raw events to read")
    return _core.RawReader([os.fspath(path) for path in listed])


def _batches(reader: _core.RawReader, events: int) -> Iterator[RawEvents]:
    first = 0
    while batch := reader.read(events):
        offsets, blocks, words = batch
        fed, event, begin, _ = blocks.reshape(-1, 4).T
        block_offsets = np.append(begin.astype(INT64), len(words))
        event_offsets = np.searchsorted(event, np.arange(len(offsets)))
        yield RawEvents(words, fed, block_offsets, event_offsets, first_event=first)
        first += len(offsets) - 1


def read_raw(paths: Path | Sequence[Path]) -> RawEvents:
    """All events of files in the format of Patatrack's raw.bin, perhaps gzip, as one batch."""
    reader = _reader(paths)
    batch = next(_batches(reader, 2**63 - 1))
    if not reader.at_end():
        raise ValueError("the files hold too many words for one batch; use read_raw_batches")
    return batch


def read_raw_batches(paths: Path | Sequence[Path], events: int = 256) -> Iterator[RawEvents]:
    """The same in batches of at most so many `events`, each read when it is asked for."""
    return _batches(_reader(paths), whole("events", events, 1))


@dataclass(frozen=True)
class Digis:
    """The words that are fired pixels, in their order. A chain takes them as they are."""

    event: NDArray[np.int64]
    """The number of each digi's event, as `RawEvents` counts them."""
    module: NDArray[np.unsignedinteger]
    row: NDArray[np.uint16]
    col: NDArray[np.uint16]
    adc: NDArray[np.uint8]
    """The charge in counts of the ADC, before the gains."""
    charge: NDArray[np.uint32]
    """The charge in electrons; without gains, the ADC count."""
    event_offsets: NDArray[np.int64]
    """Event e of the batch has the digis from entry e up to entry e + 1."""
    first_event: int
    """The number of the batch's first event."""
    has_gains: bool
    """Whether `charge` is in electrons."""

    def table(self) -> dict[str, Array]:
        """Columns with an entry a digi, for `pandas.DataFrame`."""
        names = ("event", "module", "row", "col", "adc", "charge")
        return {name: getattr(self, name) for name in names}


@dataclass(frozen=True)
class Words(DeferredByField):
    """What became of the words of raw events."""

    digis: Digis
    """The words that are fired pixels."""
    kind: NDArray[np.uint8]
    """For each word, its kind as an index into `kinds`."""
    kinds: tuple[str, ...]
    """"digi", "frame", "filler", "not_cabled", "dead_column", "noisy_column", and then the errors.
    """
    counts: dict[str, NDArray[np.int64]]
    """By kind, how many such words each event has. `pandas.DataFrame` takes it, and `errors`."""
    errors: dict[str, Array]
    """For each word that is an error: its `event`, `fed`, `index` in the batch, `word` and `kind`.
    """
