"""A bank of Gaussian processes, one a sensor."""

import enum
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, TypeAlias, get_args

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
    convert,
    dtype_of,
    lend,
    to_host,
    whole,
)
from ._floating_point import in_default_mode

Kernel: TypeAlias = Literal["rbf", "matern12", "matern32", "matern52"]

_FIT = [("log_likelihood", "f8"), ("readings", "i4"), ("status", "i4")]
_PREDICTION = [("mean", "f8"), ("variance", "f8"), *_FIT]


class SensorStatus(enum.IntEnum):
    """A sensor that has failed gives NaN until the reading at fault is gone."""

    ok = 0
    not_positive_definite = 1
    not_finite = 2


@dataclass(frozen=True)
class Fits:
    #: The log marginal likelihood of the readings held, their number, and a `SensorStatus`.
    log_likelihood: NDArray[np.float64]
    readings: NDArray[np.int32]
    status: NDArray[np.int32]


@dataclass(frozen=True)
class Predictions(Fits):
    mean: NDArray[np.float64]
    #: Of the latent function, without the noise.
    variance: NDArray[np.float64]


def _at_least_one(values: Array) -> Array:
    return values.reshape(1) if values.ndim == 0 else values


def _plain(name: str, values: Array) -> Array:
    """Times and lengths are compared as they stand, so a unit would be lost."""
    if str(getattr(values, "unit", None) or ""):
        raise ValueError(f"{name} has the unit {values.unit}; give plain numbers, all in one unit")
    return as_array(name, values)


def _for_each(sensors: int, name: str, values: Array) -> Array:
    values = to_host(_plain(name, values))
    if values.shape not in ((), (1,), (sensors,)):
        raise ValueError(f"{name} has shape {values.shape}, expected one value or ({sensors},)")
    return np.broadcast_to(values, sensors)


class SensorBank(_owner.Uncopyable):
    """`sensors` independent Gaussian processes, which stay in the backend's memory.

    Each hyperparameter is one value for all, or one for each sensor. `noise` is the variance of a
    reading's error. With a `window`, a sensor keeps only so many readings. Results do not depend
    on how the readings are split into calls.
    """

    @in_default_mode
    def __init__(
        self,
        sensors: int,
        *,
        kernel: Kernel | Sequence[Kernel],
        variance: Array,
        length: Array,
        noise: Array,
        mean: Array = 0.0,
        dimensions: int = 1,
        window: int | None = None,
        backend: Backend | None = None,
    ) -> None:
        sensors = whole("sensors", sensors, 0, 2**31 - 1)
        dimensions = whole("dimensions", dimensions, 1, 3)
        held = 0 if window is None else whole("window", window, 1)
        names = [kernel] if isinstance(kernel, str) else kernel
        numbers = [choice("kernel", name, get_args(Kernel)) for name in names]
        kernels = _for_each(sensors, "kernel", numbers).tolist()
        given = {"variance": variance, "length": length, "noise": noise, "mean": mean}
        columns = [_for_each(sensors, name, values) for name, values in given.items()]
        parameters = np.stack(columns, axis=1, dtype=np.float64)
        chosen = backend_for(backend)
        self._size = sensors
        self._dimensions = dimensions
        self._bank = _owner.Resident(
            lambda: _core.make_bank(chosen, kernels, parameters, dimensions, held)
        )

    def __len__(self) -> int:
        return self._size

    def _items(self, sensor: Array, t: Array) -> tuple[NDArray[np.int64], object]:
        if dtype_of(as_array("sensor", sensor)).kind == "b":
            raise TypeError("sensor holds booleans, expected the sensors' numbers")
        inputs = _at_least_one(convert("t", _plain("t", t), np.float64))
        shape = tuple(inputs.shape)
        if shape[1:] != (self._dimensions,) and (len(shape) != 1 or self._dimensions != 1):
            raise ValueError(f"t has shape {shape}, expected (items, {self._dimensions})")
        sensors = to_host(convert("sensor", sensor, np.int64))
        if sensors.ndim == 0:
            sensors = np.full(len(inputs), sensors)
        return column("sensor", sensors, np.int64, len(inputs)), lend(inputs)

    def append(self, sensor: Array, t: Array, value: Array) -> Predictions:
        """Adds readings in order, and returns each one's prediction from those before it.

        `sensor` is one number from 0, or one for each reading. A `value` of NaN is a missing
        reading: it gets its prediction, and is not added. A call that raises, as on Ctrl-C, adds
        nothing.
        """
        sensors, inputs = self._items(sensor, t)
        values = lend(
            column("value", _at_least_one(as_array("value", value)), np.float64, len(sensors))
        )
        found = np.empty(len(sensors), _PREDICTION)
        raw = found.view(np.uint8)
        return self._bank.change(
            lambda bank, confirm: bank.append(sensors, inputs, values, raw, confirm),
            lambda: Predictions(**{name: found[name] for name, _ in _PREDICTION}),
        )

    def predict(self, sensor: Array, t: Array) -> Predictions:
        """The latent function at each of `t`. A sensor with no readings gives its prior."""
        sensors, inputs = self._items(sensor, t)
        found = np.empty(len(sensors), _PREDICTION)
        self._bank.call(lambda bank: bank.predict(sensors, inputs, found.view(np.uint8)))
        return Predictions(**{name: found[name] for name, _ in _PREDICTION})

    def fits(self) -> Fits:
        """An entry for each sensor."""
        found = np.empty(self._size, _FIT)
        self._bank.call(lambda bank: bank.summarize(found.view(np.uint8)))
        return Fits(**{name: found[name] for name, _ in _FIT})

    def clear(self, sensor: Array) -> None:
        """Forgets all readings of a sensor, a list or a mask of them, and with them any failure."""
        sensor = to_host(as_array("sensor", sensor))
        if sensor.dtype == np.bool_:
            sensor = np.flatnonzero(column("the mask", sensor, np.bool_, self._size))
        sensors = convert("sensor", sensor, np.int64).ravel()
        self._bank.change(lambda bank, confirm: bank.clear(sensors, confirm), _owner.nothing)
