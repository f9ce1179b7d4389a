"""A bank of Gaussian processes, one a sensor."""

import enum
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, TypeAlias

import numpy as np
from numpy.typing import NDArray

from ._arguments import (
    FLOAT64,
    INT64,
    Backend,
    Call,
    as_array,
    broadcast,
    column,
    computable,
    convert,
    dtype_of,
    fetched,
    to_host,
    whole,
)
from ._deferred import Deferred, Fields, deferred
from ._floating_point import in_default_mode
from ._libraries import Array
from ._options import default, with_help
from ._resident import Uncopyable, commit
from ._runtimes import backend_named
from ._tables import column_names, need_column
from ._times import Kind, lengths_of, times_of, with_nan_for_missing

Kernel: TypeAlias = Literal["rbf", "matern12", "matern32", "matern52"]

_FIT = np.dtype([("log_likelihood", "f8"), ("readings", "i4"), ("status", "i4")])
_PREDICTION = np.dtype([("mean", "f8"), ("variance", "f8"), *_FIT.descr])
_COLUMNS = (("sensor",), ("t", "time", "timestamp", "datetime", "date"), ("value",))
_MEAN: float = default("model", "mean")


class SensorStatus(enum.IntEnum):
    """A sensor that has failed gives NaN until the reading at fault is gone."""

    ok = 0
    not_positive_definite = 1
    not_finite = 2


@dataclass(frozen=True)
class Fits(Deferred):
    #: The log marginal likelihood of the readings held, their number, and a `SensorStatus`.
    log_likelihood: NDArray[np.float64]
    readings: NDArray[np.int32]
    status: NDArray[np.int32]


@dataclass(frozen=True)
class Predictions(Fits):
    mean: NDArray[np.float64]
    #: Of the latent function, without the noise.
    variance: NDArray[np.float64]


def _fields(records: Array, layout: np.dtype[np.void]) -> Fields:
    found = fetched(records).view(layout)
    return {name: found[name] for name in layout.names or ()}


def _at_least_one(values: Array) -> Array:
    return computable(values).reshape(1) if values.ndim == 0 else values


def _plain(name: str, values: Array) -> Array:
    """A unit would be lost."""
    if str(getattr(values, "unit", None) or ""):
        raise ValueError(f"{name} has the unit {values.unit}; give plain numbers, all in one unit")
    return as_array(name, values)


def _for_each(sensors: int, name: str, values: Array) -> Array:
    values = to_host(_plain(name, values))
    if values.shape not in ((), (1,), (sensors,)):
        raise ValueError(f"{name} has shape {values.shape}, expected one value or ({sensors},)")
    return np.broadcast_to(values, sensors)


class SensorBank(Uncopyable):
    """`sensors` independent Gaussian processes, which stay in the backend's memory.

    Each hyperparameter is one value for all, or one for each sensor. Results do not depend on
    how the readings are split into calls.

    Times may be dates, which count in days. `length` may have a unit, as "6h" or a timedelta has,
    and times must then be dates or durations. With `own_noise`, `append` takes a noise for each
    reading, which is added to `noise`.
    """

    @with_help("model")
    @in_default_mode
    def __init__(
        self,
        sensors: int,
        *,
        kernel: Kernel | Sequence[Kernel],
        variance: Array,
        length: Array,
        noise: Array,
        mean: Array = _MEAN,
        dimensions: int = 1,
        window: int | None = None,
        own_noise: bool = False,
        backend: Backend | None = None,
    ) -> None:
        sensors = whole("sensors", sensors, 0, 2**31 - 1)
        dimensions = whole("dimensions", dimensions, 1, 3)
        held = 0 if window is None else whole("window", window, 1)
        kernels = [str(name) for name in ([kernel] if isinstance(kernel, str) else kernel)]
        _for_each(sensors, "kernel", np.zeros(len(kernels)))
        length, self._length_has_unit = lengths_of(length)
        self._kind: Kind | None = None
        self._own_noise = own_noise
        given = {"variance": variance, "length": length, "noise": noise, "mean": mean}
        columns = [_for_each(sensors, name, values) for name, values in given.items()]
        parameters = np.stack(columns, axis=1, dtype=np.float64)
        self._backend = backend_named(backend)
        self._size = sensors
        self._dimensions = dimensions
        self._bank = self._backend.make_bank(kernels, parameters, dimensions, held, own_noise)

    def __len__(self) -> int:
        return self._size

    def _times(self, t: Array) -> tuple[Array, Kind]:
        t, kind = times_of("t", t)
        if kind == "numbers" and self._length_has_unit:
            raise ValueError(
                "length has a unit, so t must be dates or durations, not plain numbers"
            )
        if kind == "durations" and not self._length_has_unit:
            raise ValueError("t has a unit, so length needs one too, as in '6h'")
        if self._kind not in (None, kind):
            raise ValueError(f"t holds {kind}, but the bank's readings had {self._kind}")
        return t, kind

    def _items(self, sensor: Array, t: Array) -> tuple[NDArray[np.int64], Array]:
        sensor = as_array("sensor", sensor)
        if dtype_of(sensor).kind == "b":
            raise TypeError("sensor holds booleans, expected the sensors' numbers")
        inputs = _at_least_one(convert("t", as_array("t", t), FLOAT64))
        shape = tuple(inputs.shape)
        if shape[1:] != (self._dimensions,) and (len(shape) != 1 or self._dimensions != 1):
            raise ValueError(f"t has shape {shape}, expected (items, {self._dimensions})")
        sensors = to_host(sensor)
        if sensors.ndim == 0:
            sensors = np.full(shape[0], sensors)
        return column("sensor", sensors, INT64, shape[0]), inputs

    @staticmethod
    def _room(call: Call, inputs: Array) -> tuple[Array, Predictions]:
        records = call.records(inputs, (inputs.shape[0] * _PREDICTION.itemsize // 8,), FLOAT64)
        return records, deferred(Predictions, lambda: _fields(records, _PREDICTION))

    def append(
        self, sensor: Array, t: Array = None, value: Array = None, noise: Array = None
    ) -> Predictions:
        """Adds readings in order, and returns each one's prediction from those before it.

        `sensor` is one number from 0, or one for each reading. A `value` of NaN is a missing
        reading: it gets its prediction, and is not added. A call that raises, as on Ctrl-C, adds
        nothing. In place of the three, a table may have the columns `sensor`, `t` and `value`,
        and for a bank with `own_noise` also `noise`.
        """
        if t is None and value is None and column_names(sensor) is not None:
            table = sensor
            sensor, t, value = (need_column("the table", table, *names) for names in _COLUMNS)
            if self._own_noise and noise is None:
                noise = need_column("the table", table, "noise")
        t, kind = self._times(t)
        sensors, inputs = self._items(sensor, t)
        values = column(
            "value",
            _at_least_one(as_array("value", with_nan_for_missing(value))),
            FLOAT64,
            len(sensors),
        )
        if noise is not None:
            noise = column("noise", broadcast(as_array("noise", noise), (len(sensors),)), FLOAT64)
        call = Call(self._backend, inputs, values, noise)
        records, forecasts = self._room(call, inputs)
        self._kind = kind
        return commit[
            forecasts,
            self._bank.append,
            (call.stream, sensors, *call.lend(inputs, values, records, noise)),
        ]

    def predict(self, sensor: Array, t: Array = None) -> Predictions:
        """The latent function at each of `t`. A sensor with no readings gives its prior."""
        if t is None and column_names(sensor) is not None:
            sensor, t = (need_column("the table", sensor, *names) for names in _COLUMNS[:2])
        sensors, inputs = self._items(sensor, self._times(t)[0])
        call = Call(self._backend, inputs)
        records, predictions = self._room(call, inputs)
        self._bank.predict(call.stream, sensors, *call.lend(inputs, records))
        return predictions

    def fits(self) -> Fits:
        """An entry for each sensor."""
        records = np.empty(self._size * _FIT.itemsize // 8)
        self._bank.summarize(records)
        return Fits(**_fields(records, _FIT))

    def clear(self, sensor: Array) -> None:
        """Forgets all readings of a sensor, a list or a mask of them, and with them any failure."""
        sensor = to_host(as_array("sensor", sensor))
        if sensor.dtype == np.bool_:
            sensor = np.flatnonzero(column("the mask", sensor, sensor.dtype, self._size))
        sensors = convert("sensor", sensor, INT64).ravel()
        return commit[None, self._bank.clear, (sensors,)]
