"""Exact streaming unweighting."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _core
from ._arguments import Backend, Call, as_array, column, real_type, whole
from ._deferred import Deferred, Fields, deferred
from ._floating_point import in_default_mode
from ._libraries import HOST, Array
from ._resident import commit
from ._runtimes import backend_named, if_present


@dataclass(frozen=True)
class Survivors:
    """The events of a batch that can still be in the final sample.

    They have their own weights; with `fudge`, their new ones.
    """

    index: NDArray[np.int64]
    """Each survivor's place in the stream, from 0."""
    weight: NDArray[np.float64]
    """The weight that was pushed; with `fudge`, the new weight."""
    largest: float
    """The batch's largest |w|."""
    threshold: float
    """A threshold that the final one is not below."""
    weight_to_write: NDArray[np.float64]
    """sign(w) max(|w|, threshold). Whatever sums the survivors, or thins them with random numbers
    of its own, must use these.
    """


@dataclass(frozen=True)
class WeightStatistics:
    """Of all weights seen. The sums are exact until they are rounded here."""

    trials: int
    """The number of weights, zeros included."""
    nonzero: int
    """The number of weights that are not 0."""
    negative: int
    """The number of weights below 0."""
    largest: float
    """The largest |w|."""
    sum: float
    """The sum of w."""
    sum_abs: float
    """The sum of |w|."""
    sum_squares: float
    """The sum of w^2."""
    cross_section: float
    """The mean weight."""
    error: float
    """The standard error of that mean."""
    efficiency: float
    """The mean |w| over the largest."""
    effective_size: float
    """(sum of w)^2 / sum of w^2: the number of equal weights that would be as precise."""


@dataclass(frozen=True)
class Sample(Deferred):
    """The kept events. Their new weights, summed, over the trials estimate the cross section."""

    index: NDArray[np.int64]
    """Each kept event's place in the stream, from 0."""
    weight: NDArray[np.float64]
    """Its new weight, sign(w) max(|w|, threshold)."""
    threshold: float
    """The weight below which events were thinned."""
    overweights: int
    """The number of events with |w| > threshold."""
    excess: float
    """The sum of |w| / threshold - 1 over those events."""
    statistics: WeightStatistics
    """The statistics of all weights, kept or not."""


def _seed(seed: int) -> int:
    return whole("seed", seed, 0, 2**64 - 1)


def _number(name: str, value: float) -> float:
    if isinstance(value, str | bytes) or not hasattr(value, "__float__") or np.ndim(value) != 0:
        raise TypeError(f"{name} is {value!r:.60}, expected a number")
    return float(value)


class Unweighter:
    """Unweights a stream of events. The sample does not depend on how it is cut into batches.

    The threshold is the largest |w|, unless one of these is given: exactly `events` are kept; the
    overweights stand for at most `budget` more events than they are; at most the fraction
    `max_overweight` of the sum of |w| lies above it; it is `threshold`; or each batch is cut at
    `fudge` times its own largest |w|, and no sample is kept. With fewer non-zero weights than
    `events`, all are kept as they are, and the threshold is 0.

    A copy, or a pickled stream, is a stream of its own that goes on with the same bits.

    Streams whose samples are added or averaged need a different `seed` each, or else different
    indices: with the same random numbers, their fluctuations never cancel.
    """

    def __init__(
        self,
        *,
        events: int | None = None,
        budget: float | None = None,
        max_overweight: float | None = None,
        threshold: float | None = None,
        fudge: float | None = None,
        seed: int,
        backend: Backend | None = None,
    ) -> None:
        rules = {
            "events": events,
            "budget": budget,
            "max_overweight": max_overweight,
            "threshold": threshold,
            "fudge": fudge,
        }
        given = [(name, value) for name, value in rules.items() if value is not None]
        if len(given) > 1:
            raise ValueError(
                "give at most one of events, budget, max_overweight, threshold and fudge"
            )
        rule, value = given[0] if given else ("largest", 0)
        count, seed = whole("events", events or 0), _seed(seed)
        self._asked_backend = backend
        self._backend = backend_named(backend)
        self._stream = self._backend.make_stream(rule, count, _number(rule, value), seed)

    def __getstate__(self) -> dict[str, Any]:
        state = dict(vars(self))
        state.pop("_backend", None)
        if "_stream" in state:
            state["_image"] = state.pop("_stream").image()
        return state

    def __setstate__(self, state: dict[str, Any]) -> None:
        """Starts no backend, so that a process may still fork, and a pool reports what fails."""
        _core.check_stream_image(state["_image"])
        vars(self).update(state)

    # Until an unpickled stream is used, it has neither of these two. It then takes the backend that
    # was asked for, or the default one where that is missing.
    @cached_property
    def _backend(self) -> _core.Backend:
        return backend_named(if_present(self._asked_backend))

    @cached_property
    def _stream(self) -> _core.Stream:
        restored = self._backend.restore_stream(vars(self)["_image"])
        first: _core.Stream = vars(self).setdefault("_stream", restored)  # Of several threads.
        return first

    def _lent(self, factors: Sequence[Array]) -> tuple[Call, tuple[object, ...]]:
        arrays = [as_array("a factor", factor) for factor in factors]
        arrays = [column("a factor", array, real_type(array)) for array in arrays]
        call = Call(self._backend, *arrays)
        return call, call.lend(*arrays)

    def push(self, *factors: Array, constant: float = 1.0) -> Survivors:
        """Adds a batch whose weights are the products of `factors` and `constant`."""
        call, lent = self._lent(factors)
        constant = _number("constant", constant)
        survivors = object.__new__(Survivors)
        return commit[survivors, self._stream.push, (call.stream, lent, constant, vars(survivors))]

    def skip_to(self, index: int) -> None:
        """Leaves the indices below `index` to other streams."""
        return commit[None, self._stream.skip_to, (whole("index", index),)]

    def merge(self, other: "Unweighter") -> None:
        """Adds the events of a stream with the same options and other indices."""
        if not isinstance(other, Unweighter):
            raise TypeError(f"other is a {type(other).__name__}, expected an Unweighter")
        return commit[None, self._stream.merge, (other._stream.partial(),)]

    def statistics(self) -> WeightStatistics:
        """The statistics of all weights pushed so far."""
        return WeightStatistics(*self._stream.statistics())

    def finish(self) -> Sample:
        """The sample of all events so far; more may be pushed afterwards."""
        index, weight, threshold, overweights, excess, totals = self._stream.finish()
        return Sample(index, weight, threshold, overweights, excess, WeightStatistics(*totals))

    def _sample_of(self, weights: Array) -> Sample:
        """Of a stream that has no other batch. It stays on the GPU if the weights are there."""
        call, lent = self._lent([weights])
        self._stream.sample(call.stream, lent)
        return self.finish() if call.gpu is HOST else deferred(Sample, self._fields)

    def _fields(self) -> Fields:
        return vars(self.finish())


def _seed_from(weights: Array, backend: Backend | None) -> int:
    """A digest of the weights' exact sums and of a few of them, found where the weights lie."""
    few = Unweighter(events=64, seed=0, backend=backend)._sample_of(weights)
    sums = few.statistics.trials, few.statistics.sum, few.statistics.sum_squares
    content = np.concatenate([sums, few.index, few.weight]).astype("<f8")
    return int.from_bytes(hashlib.sha256(content.tobytes()).digest()[:8], "little")


@in_default_mode
def unweight(
    weights: Array,
    *,
    events: int | None = None,
    budget: float | None = None,
    max_overweight: float | None = None,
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
        events=events,
        budget=budget,
        max_overweight=max_overweight,
        threshold=threshold,
        seed=seed,
        backend=backend,
    )
    return stream._sample_of(weights)
