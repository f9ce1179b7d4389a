"""Likelihoods and fits of Gaussian processes, for all sensors at once."""

import enum
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._arguments import (
    FLOAT64,
    Backend,
    Call,
    as_array,
    broadcast,
    computable,
    convert,
    to_host,
    whole,
)
from ._floating_point import in_default_mode
from ._gp import FIT, METHOD, SensorBank, SensorStatus, fields_of
from ._libraries import Array
from ._models import Clock, Kernel, Method, Parameters, Values, by_name, in_days
from ._options import default, stated, with_help
from ._runtimes import backend_named
from ._sensors import Sensors, columns_of, distinct, is_table, own_noise_of
from ._times import DAY, times_of, with_nan_for_missing

_SCORE = np.dtype([*FIT.descr, ("loo_rmse", "f8"), ("loo_log_density", "f8")])
_REPORT = np.dtype(
    [*_SCORE.descr, ("fit", "i4"), ("evaluations", "i4"), ("lower", "u4"), ("upper", "u4")]
)
_HELD_OUT = np.dtype([("n", "i8"), ("rmse", "f8"), ("log_density", "f8"), ("within_95", "f8")])


class FitStatus(enum.IntEnum):
    """How a sensor's fit ended. `ok` and `at_bound` are successes."""

    ok = 0
    at_bound = 1
    """An optimum, with some parameter on one of its bounds."""
    not_converged = 2
    """The parameters are the best that were found."""
    too_few_readings = 3
    """The sensor has no more readings than free parameters."""
    no_variation = 4
    """All values are equal, as those of a stuck sensor are."""
    failed = 5
    """The likelihood could not be computed at any starting point."""


@dataclass(frozen=True)
class _Scores:
    sensors: NDArray[Any]
    """The sensors in order. Every other array has an entry for each."""
    log_likelihood: NDArray[np.float64]
    """The log marginal likelihood of each sensor's readings."""
    readings: NDArray[np.int32]
    """The number of those readings."""
    loo_rmse: NDArray[np.float64]
    """The root mean square error when each reading in turn is predicted from all the others."""
    loo_log_density: NDArray[np.float64]
    """The mean log density of those same predictions."""


@dataclass(frozen=True)
class Likelihoods(_Scores):
    """What `log_likelihood` returns, with an entry for each of `sensors`."""

    status: NDArray[np.int32]
    """A `SensorStatus`."""
    gradient: dict[str, NDArray[np.float64]]
    """The derivatives of the log likelihood: by `mean` and an origin themselves, and by the
    logarithm of every other parameter.
    """


@dataclass(frozen=True)
class FittedSensors(_Scores):
    """What `fit_sensors` returns, with an entry for each of `sensors`."""

    kernel: str
    """The kernel, as text."""
    parameters: dict[str, NDArray[np.float64]]
    """Each parameter's values, by its name. If the times had a unit, lengths are in days."""
    status: NDArray[np.int32]
    """A `FitStatus`."""
    at_bound: dict[str, NDArray[np.int8]]
    """For each parameter: -1 where it ended on its lower bound, 1 on its upper one, and else 0."""
    evaluations: NDArray[np.int32]
    """How often the likelihood was computed, over all starting points."""
    held_out: dict[str, NDArray[Any]]
    """With `hold_out`, of those readings' forecasts: `n`, `rmse`, `log_density` and `within_95`."""
    _clock: Clock = field(repr=False)
    _options: dict[str, Any] = field(repr=False)
    _sensor_status: NDArray[np.int32] = field(repr=False)
    _has_names: bool = field(repr=False)

    def bank(self, *, window: int | None = None, backend: Backend | None = None) -> SensorBank:
        """An empty bank with these models, whose sensors are called as these were."""
        bank = SensorBank(
            self.sensors.tolist() if self._has_names else len(self.sensors),
            kernel=self.kernel,
            parameters=self.parameters,
            window=window,
            backend=backend,
            **self._options,
        )
        bank._clock = self._clock
        bank._note_unfitted(np.flatnonzero(self.status > FitStatus.at_bound))
        return bank

    def table(self) -> dict[str, NDArray[Any]]:
        """The columns of `isokern gp --parameters`, as for a DataFrame."""
        count = len(self.sensors)
        statuses = [
            SensorStatus(why).name if own == FitStatus.failed else FitStatus(own).name
            for own, why in zip(self.status, self._sensor_status, strict=True)
        ]
        met = [
            " ".join(
                f"{name}:{'lower' if side[s] < 0 else 'upper'}"
                for name, side in self.at_bound.items()
                if side[s]
            )
            for s in range(count)
        ]
        shared = {
            "time_kind": self._options["dimensions"] == 1 and self._clock.kind,
            "unit_seconds": self._clock.unit,
            "own_noise": int(self._options["own_noise"]),
            "kernel": self.kernel,
        }
        return {
            "sensor": self.sensors,
            "n": self.readings,
            "lml": self.log_likelihood,
            "status": np.array(statuses),
            **self.parameters,
            "at_bound": np.array(met),
            "loo_rmse": self.loo_rmse,
            "loo_log_density": self.loo_log_density,
            **{f"held_out_{name}": scores for name, scores in self.held_out.items()},
            **{name: np.full(count, value) for name, value in shared.items() if value},
        }


class _Readings:
    """Grouped by sensor, in flat arrays. Those that came in rows stay where they were."""

    def __init__(
        self, sensor: Array, t: Array, value: Array, own_noise: Array, dimensions: int
    ) -> None:
        self.dimensions = whole("dimensions", dimensions, 1, 3)
        values = computable(as_array("value", with_nan_for_missing(value)))
        inputs = computable(as_array("t", t))
        shape = tuple(values.shape)
        if len(shape) not in ((1, 2) if sensor is None else (1,)):
            raise ValueError(f"value has shape {shape}, expected a series, or a row of each sensor")
        each = (self.dimensions,) if self.dimensions > 1 else ()
        if tuple(inputs.shape) not in (shape + each, shape[-1:] + each):
            raise ValueError(f"t has shape {tuple(inputs.shape)}, expected {shape + each}")

        def flat(name: str, array: Array, of_one: tuple[int, ...] = ()) -> Array:
            whole_array = convert(name, broadcast(array, shape + of_one), FLOAT64)
            return whole_array.reshape(math.prod(shape), *of_one)

        self.inputs, self.values = flat("t", inputs, each), flat("value", values)
        self.noise = None if own_noise is None else flat("noise", as_array("noise", own_noise))
        if sensor is None:
            self.sensors: NDArray[Any] = np.arange(shape[0] if len(shape) == 2 else 1)
            self.starts = np.arange(len(self.sensors) + 1) * shape[-1]
            self.labels = Sensors(len(self.sensors))
            return
        self.sensors, owners = distinct(sensor)
        self.labels = Sensors(len(self.sensors), self.sensors)
        if owners.shape not in ((), shape):
            raise ValueError(f"sensor has shape {owners.shape}, expected {shape}")
        owners = np.broadcast_to(owners, shape)
        self.starts = np.append(0, np.cumsum(np.bincount(owners, minlength=len(self.sensors))))
        self._reorder(np.argsort(owners, kind="stable"))

    def _reorder(self, order: NDArray[np.intp] | slice) -> None:
        self.inputs, self.values = to_host(self.inputs)[order], to_host(self.values)[order]
        self.noise = None if self.noise is None else to_host(self.noise)[order]

    def sort_on_host(self) -> None:
        """Readings over time get the order that the program gives them."""
        self._reorder(slice(None))
        if self.dimensions > 1:
            return
        if not np.isfinite(self.inputs).all():
            raise ValueError("a time is not finite; leave its row out")
        owners = np.repeat(np.arange(len(self.sensors)), np.diff(self.starts))
        if ((np.diff(self.inputs) <= 0) & (np.diff(owners) == 0)).any():
            noise = () if self.noise is None else (self.noise,)
            self._reorder(np.lexsort((*noise, self.values, self.inputs, owners)))


@in_default_mode
def log_likelihood(
    sensor: Array = None,
    t: Array = None,
    value: Array = None,
    *,
    kernel: Kernel,
    variance: Array = None,
    length: Array = None,
    noise: Array = None,
    mean: Array = None,
    parameters: Parameters | None = None,
    own_noise: Array = None,
    dimensions: int = 1,
    method: Method = METHOD,
    backend: Backend | None = None,
) -> Likelihoods:
    """Each sensor's log marginal likelihood, and its exact gradient.

    Readings are as for `fit_sensors`; those in rows may be on the GPU. The model is as for a
    `SensorBank`, with values for each sensor in the order of the result's `sensors`.
    """
    if is_table(sensor, t, value):
        own_noise = own_noise_of(sensor) if own_noise is None else own_noise
        sensor, t, value = columns_of(sensor, 3)
    readings = _Readings(sensor, times_of("t", t)[0], value, own_noise, dimensions)
    general = {"variance": variance, "length": length, "noise": noise, "mean": mean}
    model = Values(kernel, readings.labels, general, parameters)
    model.clock().read(t)
    rows = model.complete(own_noise is not None)
    arrays = readings.inputs, readings.values, readings.noise
    call = Call(backend_named(backend), *arrays)
    records, gradient = np.empty(len(rows) * _SCORE.itemsize // 8), np.empty_like(rows)
    call.backend.log_likelihood(
        call.stream,
        kernel,
        method,
        readings.starts,
        readings.dimensions,
        rows,
        records,
        gradient,
        *call.lend(*arrays),
    )
    return Likelihoods(
        readings.sensors, gradient=by_name(model.kernel, gradient), **fields_of(records, _SCORE)
    )


def _bounds(model: Values, bounds: Mapping[str, Sequence[Any]]) -> list[tuple[str, float, float]]:
    def number(name: str, bound: Any) -> float:
        if bound is None:
            return math.nan
        days, has_unit = in_days(model.kernel.roles[model.kernel.find(name)[0]], bound)
        model.has_unit |= has_unit
        return float(np.asarray(days).item())

    return [(name, number(name, low), number(name, high)) for name, (low, high) in bounds.items()]


@with_help("fitting")
@in_default_mode
def fit_sensors(
    sensor: Array = None,
    t: Array = None,
    value: Array = None,
    *,
    kernel: Kernel,
    variance: Array = None,
    length: Array = None,
    noise: Array = None,
    mean: Array = None,
    parameters: Parameters | None = None,
    fixed: str | Sequence[str] = (),
    bounds: Mapping[str, Sequence[Any]] | None = None,
    own_noise: Array = None,
    dimensions: int = 1,
    starts: int | None = None,
    most_evaluations: int = default("fitting", "most_evaluations"),
    hold_out: float = default("fitting", "hold_out"),
    method: Method = METHOD,
    backend: Backend | None = None,
) -> FittedSensors:
    """The parameters of `kernel` that make each sensor's readings most likely.

    Each reading has a `sensor`, by name or number, a `t` and a `value`, in any order; or a table
    has those columns. Without `sensor`, `value` is one series or has a row for each sensor, and
    `t` may be one row for all. `own_noise` is each reading's own, beside the fitted noise; a table
    gives it as a column `noise` or `sigma`.

    Values that are given, as for a `SensorBank`, are the first start; the others come from the
    data. Those named in `fixed` keep theirs, and so does a `mean`. `bounds` has a (low, high) by
    name, where None leaves the usual one.
    """
    if is_table(sensor, t, value):
        own_noise = own_noise_of(sensor) if own_noise is None else own_noise
        sensor, t, value = columns_of(sensor, 3)
    times, kind = times_of("t", t)
    readings = _Readings(sensor, times, value, own_noise, dimensions)
    readings.sort_on_host()
    general = {"variance": variance, "length": length, "noise": noise, "mean": mean}
    model = Values(kernel, readings.labels, general, parameters)
    limits = _bounds(model, bounds or {})
    clock = model.clock()
    if kind == "numbers":
        clock.read(times)
    has_places = readings.dimensions > 1
    rows, records, held_out = backend_named(backend).fit_sensors(
        kernel,
        method,
        readings.starts,
        np.zeros(len(readings.values)) if has_places else readings.inputs,
        readings.values,
        readings.noise,
        readings.inputs if has_places else None,
        model.rows,
        [*([fixed] if isinstance(fixed, str) else fixed), *(["mean"] * (mean is not None))],
        limits,
        stated(
            {"starts": starts, "most_evaluations": most_evaluations, "hold_out": hold_out},
            "fitting",
        ),
    )
    report = fields_of(records, _REPORT)
    lower, upper = report.pop("lower"), report.pop("upper")
    sides = {
        name: (upper >> k & 1).astype(np.int8) - (lower >> k & 1).astype(np.int8)
        for k, name in enumerate(model.kernel.names)
    }
    return FittedSensors(
        readings.sensors,
        kernel=model.kernel.text,
        parameters=by_name(model.kernel, rows),
        at_bound=sides,
        held_out=fields_of(held_out, _HELD_OUT) if hold_out else {},
        _clock=replace(clock, kind=kind, unit=None if kind == "numbers" else DAY),
        _options={
            "dimensions": readings.dimensions,
            "own_noise": own_noise is not None,
            "method": method,
        },
        _sensor_status=report.pop("status"),
        _has_names=sensor is not None,
        status=report.pop("fit"),
        **report,
    )
