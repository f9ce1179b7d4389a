"""Exact streaming unweighting, of arrays and of Les Houches files."""

import hashlib
import os
import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, TypeAlias

import numpy as np
from numpy.typing import NDArray

from . import _core, _owner
from ._arguments import (
    Array,
    Backend,
    as_array,
    backend_for,
    choice,
    column,
    lend,
    real_type,
    whole,
)
from ._floating_point import in_default_mode

Path: TypeAlias = str | os.PathLike[str]

_NORMS = ("average", "sum", "unit", "trials", "process-average")
_COMBINATIONS = ("average", "add")


@dataclass(frozen=True)
class Survivors:
    """The events of a batch that can still be in the final sample.

    They have their own weights; with `fudge`, their new ones.
    """

    #: In the stream, from 0.
    index: NDArray[np.int64]
    weight: NDArray[np.float64]
    #: The batch's largest |w|, and a threshold that the final one is not below.
    largest: float
    threshold: float
    #: sign(w) max(|w|, threshold). Whatever sums the survivors, or thins them with random numbers
    #: of its own, must use these.
    weight_to_write: NDArray[np.float64]


@dataclass(frozen=True)
class WeightStatistics:
    """Of all weights seen. The sums are exact until they are rounded here."""

    trials: int
    nonzero: int
    negative: int
    largest: float
    sum: float
    sum_abs: float
    sum_squares: float
    cross_section: float
    error: float
    efficiency: float
    effective_size: float


@dataclass(frozen=True)
class Sample:
    """The kept events. Their new weights, summed, over the trials estimate the cross section."""

    index: NDArray[np.int64]
    weight: NDArray[np.float64]
    threshold: float
    #: The events with |w| > threshold, and the sum of their |w| / threshold - 1.
    overweights: int
    excess: float
    statistics: WeightStatistics


@dataclass(frozen=True)
class FileReport:
    """Cross sections are in picobarns."""

    events_read: int
    events_written: int
    overweights: int
    threshold: float
    cross_section: float
    cross_section_error: float
    #: What the written weights give. Under "sum" and "unit" a shower reads `cross_section`.
    written_cross_section: float
    #: By how much the choice of events makes the written cross section scatter about the input's.
    written_cross_section_error: float
    seed: int


def _seed(seed: int) -> int:
    return whole("seed", seed, 0, 2**64 - 1)


class Unweighter(_owner.Uncopyable):
    """Unweights a stream of events. The sample does not depend on how it is cut into batches.

    The threshold is the largest |w|, unless one of these is given: exactly `events` are kept; the
    overweights stand for at most `budget` more events than they are; it is `threshold`; or each
    batch is cut at `fudge` times its own largest |w|, and no sample is kept. With fewer non-zero
    weights than `events`, all are kept as they are, and the threshold is 0.

    Streams whose samples are added or averaged need a different `seed` each, or else different
    indices: with the same random numbers, their fluctuations never cancel.
    """

    def __init__(
        self,
        *,
        events: int | None = None,
        budget: float | None = None,
        threshold: float | None = None,
        fudge: float | None = None,
        seed: int,
        backend: Backend | None = None,
    ) -> None:
        rules = {"events": events, "budget": budget, "threshold": threshold, "fudge": fudge}
        given = [(name, value) for name, value in rules.items() if value is not None]
        if len(given) > 1:
            raise ValueError("give at most one of events, budget, threshold and fudge")
        rule, value = given[0] if given else ("largest", 0)
        self._backend = backend
        chosen = backend_for(backend)
        count, seed = whole("events", events or 0), _seed(seed)
        self._stream = _owner.Resident(
            lambda: _core.make_stream(chosen, rule, count, float(value), seed)
        )

    def push(self, *factors: Array, constant: float = 1.0) -> Survivors:
        """Adds a batch whose weights are the products of `factors` and `constant`."""
        arrays = [as_array("a factor", factor) for factor in factors]
        backend_for(self._backend, *arrays)
        lent = [lend(column("a factor", array, real_type(array))) for array in arrays]
        return self._stream.change(
            lambda stream, confirm: stream.push(lent, constant, confirm), Survivors
        )

    def skip_to(self, index: int) -> None:
        """Leaves the indices below `index` to other streams."""
        index = whole("index", index)
        self._stream.change(lambda stream, confirm: stream.skip_to(index, confirm), _owner.nothing)

    def merge(self, other: "Unweighter") -> None:
        """Adds the events of a stream with the same options and other indices."""
        if not isinstance(other, Unweighter):
            raise TypeError(f"other is {other!r}, expected an Unweighter")
        self._stream.change(
            lambda stream, confirm: stream.merge(other._stream.get(), confirm), _owner.nothing
        )

    def statistics(self) -> WeightStatistics:
        return WeightStatistics(*self._stream.call(lambda stream: stream.statistics()))

    def finish(self) -> Sample:
        """The sample of all events so far; more may be pushed afterwards."""
        kept, totals = self._stream.call(lambda stream: (stream.finish(), stream.statistics()))
        return Sample(*kept, WeightStatistics(*totals))


def _seed_from(weights: Array, backend: Backend | None) -> int:
    """A digest of the weights' exact sums and of a few of them, found where the weights lie."""
    stream = Unweighter(events=64, seed=0, backend=backend)
    stream.push(weights)
    few = stream.finish()
    sums = few.statistics.trials, few.statistics.sum, few.statistics.sum_squares
    content = np.concatenate([sums, few.index, few.weight]).astype("<f8")
    return int.from_bytes(hashlib.sha256(content.tobytes()).digest()[:8], "little")


@in_default_mode
def unweight(
    weights: Array,
    *,
    events: int | None = None,
    budget: float | None = None,
    threshold: float | None = None,
    seed: int | None = None,
    backend: Backend | None = None,
) -> Sample:
    """The sample of an `Unweighter` that is given `weights` as one batch.

    Without a `seed`, one is derived from the weights, at the cost of a second pass over them.
    """
    if seed is None:
        seed = _seed_from(weights, backend)
    stream = Unweighter(
        events=events, budget=budget, threshold=threshold, seed=seed, backend=backend
    )
    stream.push(weights)
    return stream.finish()


def unweight_files(
    inputs: Path | Sequence[Path],
    output: Path,
    *,
    events: int | None = None,
    max_overweight: float | None = None,
    norm: Literal["average", "sum", "unit"] = "average",
    input_norm: Literal["auto", "average", "sum", "unit", "trials", "process-average"] = "auto",
    combine: Literal["average", "add"] | None = None,
    rescale: bool = True,
    allow_truncated: bool = False,
    allow_zero_nominal: bool = False,
    seed: int | None = None,
    backend: Backend | None = None,
) -> FileReport:
    """As `isokern unweight`: merges and unweights Les Houches files, plain or gzip."""
    listed = [inputs] if isinstance(inputs, str | os.PathLike) else inputs
    paths = [os.fspath(path) for path in listed]
    existing = filter(os.path.exists, paths)
    if os.path.exists(output) and any(os.path.samefile(output, path) for path in existing):
        raise ValueError(f"the output {output} would replace an input; choose another name")
    detected = choice("input_norm", input_norm, ("auto", *_NORMS)) == 0
    stop = _core.Stop()
    arguments = (
        backend_for(backend),
        paths,
        os.fspath(output),
        None if seed is None else _seed(seed),
        None if events is None else whole("events", events),
        max_overweight,
        choice("norm", norm, _NORMS[:3]),
        None if detected else _NORMS.index(input_norm),
        None if combine is None else choice("combine", combine, _COMBINATIONS),
        bool(rescale),
        bool(allow_truncated),
        bool(allow_zero_nominal),
        stop,
    )
    report = _owner.call(lambda: _core.unweight_files(*arguments), stop)
    for message in report.pop("warnings"):
        warnings.warn(message, stacklevel=2)
    return FileReport(**report)
