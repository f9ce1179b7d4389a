"""A bank of Gaussian processes, one a sensor."""

import enum
import math
import os
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _core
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
    fetched,
    to_host,
    whole,
)
from ._deferred import Deferred, Fields, deferred
from ._floating_point import in_default_mode
from ._libraries import Array, Shape
from ._models import Clock, Kernel, Method, Parameters, Values, by_name, for_each
from ._options import default, with_help
from ._resident import commit
from ._runtimes import backend_named, if_present, warn
from ._sensors import Sensors, columns_of, is_table, own_noise_of
from ._tables import Table, column_names, find_column, need_column
from ._times import DAY, with_nan_for_missing

FIT = np.dtype([("log_likelihood", "f8"), ("readings", "i4"), ("status", "i4")])
_PREDICTION = np.dtype([("mean", "f8"), ("variance", "f8"), *FIT.descr])
METHOD: Method = default("model", "method")


class SensorStatus(enum.IntEnum):
    """A sensor that has failed gives NaN until the reading at fault is gone."""

    ok = 0
    not_positive_definite = 1
    """Earlier readings determine one to within rounding. Raise the noise."""
    not_finite = 2
    """An input is NaN or infinite, a value is infinite, or a result overflows."""


@dataclass(frozen=True)
class Fits(Deferred):
    """How well each sensor's model explains the readings that it holds."""

    log_likelihood: NDArray[np.float64]
    """The log marginal likelihood of the readings held."""
    readings: NDArray[np.int32]
    """The number of readings held."""
    status: NDArray[np.int32]
    """A `SensorStatus`."""


@dataclass(frozen=True)
class Predictions(Fits):
    """The expected value at each input, and the `Fits` of the readings that it was made from."""

    mean: NDArray[np.float64]
    """The expected value."""
    variance: NDArray[np.float64]
    """The variance of the sensor's true value. Add the noise for that of a reading."""


def fields_of(records: Array, layout: np.dtype[np.void], shape: Shape = (-1,)) -> Fields:
    found = fetched(records).view(layout).reshape(shape)
    return {name: found[name] for name in layout.names or ()}


def _numbers(name: str, values: Array, shape: Shape) -> Array:
    """One for each item. A single item may be a number."""
    values = as_array(name, values)
    if values.ndim == 0 and math.prod(shape) == 1:
        values = computable(values).reshape(shape)
    if tuple(values.shape) != shape:
        raise ValueError(f"{name} has shape {tuple(values.shape)}, expected {shape}")
    return convert(name, values, FLOAT64)


@dataclass(slots=True)
class _Items:
    #: Each item's sensor, or how many items every sensor has.
    owners: NDArray[np.int64] | int
    inputs: Array
    shape: Shape


class SensorBank:
    """Independent Gaussian processes, which stay in the backend's memory.

    `sensors` is their number, or their names. Each hyperparameter is one value for all, or one
    for each sensor; `parameters` gives any of the kernel's by name, as in {"rbf.length": [3, 4]}.
    Results do not depend on how the readings are split into calls. A copy, or a bank that is
    pickled or saved, goes on with the same bits on any backend.

    Times may be dates, which count in days. A length may have a unit, as "6h" or a timedelta has,
    and times must then be dates or durations. With `own_noise`, `append` takes a noise for each
    reading, which is added to `noise`.
    """

    @with_help("model")
    @in_default_mode
    def __init__(
        self,
        sensors: int | Sequence[object],
        *,
        kernel: Kernel | Sequence[Kernel],
        variance: Array = None,
        length: Array = None,
        noise: Array = None,
        mean: Array = None,
        parameters: Parameters | None = None,
        dimensions: int = 1,
        window: int | None = None,
        own_noise: bool = False,
        method: Method = METHOD,
        backend: Backend | None = None,
    ) -> None:
        given: Any = sensors
        if np.ndim(given) == 0:
            self._sensors = Sensors(whole("sensors", given, 0, 2**31 - 1))
        else:
            self._sensors = Sensors(len(given), given)
        size = len(self)
        self._dimensions = whole("dimensions", dimensions, 1, 3)
        held = 0 if window is None else whole("window", window, 1)
        texts, kernel_of = np.unique([kernel] if isinstance(kernel, str) else kernel, False, True)
        kernel_of = for_each(size, "kernel", kernel_of)
        kernels = [str(text) for text in texts] or ["rbf"]
        general = {"variance": variance, "length": length, "noise": noise, "mean": mean}
        each = [Values(text, self._sensors, general, parameters) for text in kernels]
        if any(values.kernel.names != each[0].kernel.names for values in each):
            raise ValueError("the kernels of one bank must have the same parameters")
        rows = np.stack([values.complete(own_noise) for values in each])[kernel_of, np.arange(size)]
        self._clock = max(each, key=lambda values: values.has_unit).clock()
        self._parameters = by_name(each[0].kernel, rows)
        self._own_noise = own_noise
        self._unfitted: list[int] = []
        self._asked_backend = backend
        self._backend = backend_named(backend)
        places = np.array(kernel_of if len(kernels) > 1 else [], np.int32)
        self._bank = self._backend.make_bank(
            kernels, places, rows, self._dimensions, held, own_noise, method
        )

    @classmethod
    def from_parameters(cls, table: Table, **options: Any) -> "SensorBank":
        """An empty bank with the models of a table, as `isokern gp --parameters` writes one.

        It has a row for each sensor. `options` are those of the constructor.
        """
        if column_names(table) is None:
            raise TypeError(f"table is {table!r}, expected one such as pandas.read_csv gives")
        if "kernel" not in options:
            options["kernel"] = list(need_column("the table", table, "kernel"))
        kernel = options["kernel"] if isinstance(options["kernel"], str) else options["kernel"][0]
        columns = {name: find_column(table, name) for name in _core.Kernel(kernel).names}
        values = {name: np.asarray(each) for name, each in columns.items() if each is not None}
        options.setdefault("own_noise", find_column(table, "own_noise") is not None)
        bank = cls(list(need_column("the table", table, "sensor")), parameters=values, **options)
        unit, kind, status = (
            None if (found := find_column(table, name)) is None else np.asarray(found)
            for name in ("unit_seconds", "time_kind", "status")
        )
        if len(bank) and (unit is not None or kind is not None):
            seconds = None if unit is None else float(unit[0])
            has_numbers = kind is None or str(kind[0]).startswith("numbers")
            bank._clock = Clock(seconds, not has_numbers, "numbers" if seconds is None else None)
        if status is not None:
            bank._note_unfitted(np.flatnonzero(~np.isin(status, ["ok", "at_bound"])))
        return bank

    def __len__(self) -> int:
        return self._sensors.size

    @property
    def names(self) -> tuple[str, ...] | None:
        """The sensors' names, in the order of results that have an entry for each."""
        return self._sensors.names

    @property
    def parameters(self) -> dict[str, NDArray[np.float64]]:
        """Each sensor's values, by the parameter's name. Lengths that had a unit are in days."""
        return {name: values.copy() for name, values in self._parameters.items()}

    def index(self, sensor: Array) -> Array:
        """The number of a sensor that is named, or of each of several."""
        return self._sensors.numbers(sensor)

    def _items(self, sensor: Array, t: Array) -> _Items:
        inputs = convert("t", as_array("t", t), FLOAT64)
        given = tuple(inputs.shape)
        has_axis = self._dimensions > 1 or (sensor is not None and given[1:] == (1,))
        shape = given[:-1] if has_axis else given
        if (has_axis and given[-1:] != (self._dimensions,)) or len(shape) > 1 + (sensor is None):
            raise ValueError(f"t has shape {given}, expected (items, {self._dimensions})")
        if not given:
            inputs = computable(inputs).reshape(1)
        if sensor is None:
            if len(shape) == 2 and shape[0] != len(self):
                raise ValueError(f"t has shape {given}, expected a row for each of {len(self)}")
            return _Items(shape[-1] if shape else 1, inputs, (len(self), *shape[-1:]))
        sensors = self._sensors.numbers(sensor)
        if sensors.ndim == 0:
            sensors = np.full(shape or 1, sensors)
        elif not shape:
            spread = broadcast(inputs, (len(sensors), self._dimensions))
            inputs = convert("t", spread, FLOAT64)
        sensors = column("sensor", sensors, INT64, shape[0] if shape else None)
        return _Items(sensors, inputs, (len(sensors),))

    @staticmethod
    def _room(call: Call, model: Array, shape: Shape) -> tuple[Array, Predictions]:
        records = call.records(model, (math.prod(shape) * _PREDICTION.itemsize // 8,), FLOAT64)
        return records, deferred(Predictions, lambda: fields_of(records, _PREDICTION, shape))

    def append(
        self, sensor: Array = None, t: Array = None, value: Array = None, noise: Array = None
    ) -> Predictions:
        """Adds readings in order, and returns each one's prediction from those before it.

        `sensor` and `t` are each one for all readings, or one for each. Without `sensor`, every
        sensor gets one value at the time `t`, or a row of values at the times `t`; those too may
        have a row for each sensor. The results have the shape of `value`.

        A `value` of NaN is a missing reading: it gets its prediction, and is not added. A call
        that raises, as on Ctrl-C, adds nothing. In place of the three, a table may have the
        columns `sensor`, `t` and `value`, and for a bank with `own_noise` also `noise` or `sigma`.
        """
        call, items, values, noise = self._readings(sensor, t, value, noise)
        records, forecasts = self._room(call, values, items.shape)
        lent = call.lend(items.inputs, values, records, noise)
        return commit[forecasts, self._bank.append, (call.stream, items.owners, *lent)]

    def add(
        self, sensor: Array = None, t: Array = None, value: Array = None, noise: Array = None
    ) -> None:
        """As `append`, with no predictions. A filter then takes readings in any order quickly."""
        call, items, values, noise = self._readings(sensor, t, value, noise)
        lent = call.lend(items.inputs, values, None, noise)
        return commit[None, self._bank.append, (call.stream, items.owners, *lent)]

    def _readings(
        self, sensor: Array, t: Array, value: Array, noise: Array
    ) -> tuple[Call, _Items, Array, Array]:
        if is_table(sensor, t, value):
            if self._own_noise and noise is None:
                need_column("the table", sensor, "noise", "sigma")
                noise = own_noise_of(sensor)
            sensor, t, value = columns_of(sensor, 3)
        if sensor is None:
            value, noise = (
                self._sensors.aligned("value", value),
                self._sensors.aligned("noise", noise),
            )
            t = self._sensors.aligned("t", t) if np.ndim(t) == 2 else t
        t, clock = self._clock.read(t)
        items = self._items(sensor, t)
        values = _numbers("value", with_nan_for_missing(value), items.shape)
        if noise is not None:
            noise = convert("noise", broadcast(as_array("noise", noise), items.shape), FLOAT64)
        call = Call(self._backend, items.inputs, values, noise)
        self._clock = clock
        return call, items, values, noise

    def _queries(self, sensor: Array, t: Array) -> tuple[Call, _Items]:
        if is_table(sensor, t):
            sensor, t = columns_of(sensor, 2)
        items = self._items(sensor, self._clock.read(t)[0])
        return Call(self._backend, items.inputs), items

    def predict(self, sensor: Array = None, t: Array = None) -> Predictions:
        """The latent function at each of `t`. A sensor with no readings gives its prior.

        Without `sensor`, every sensor answers all of `t`, in a row of its own.
        """
        call, items = self._queries(sensor, t)
        records, predictions = self._room(call, items.inputs, items.shape)
        self._bank.predict(call.stream, items.owners, *call.lend(items.inputs, records))
        return predictions

    def predict_mean(self, sensor: Array = None, t: Array = None) -> Array:
        """The means of `predict` alone, in an array beside `t`; NaN for a failed sensor.

        In the dense form they are far faster, and round differently.
        """
        call, items = self._queries(sensor, t)
        means = call.records(items.inputs, items.shape, FLOAT64)
        self._bank.predict_means(call.stream, items.owners, *call.lend(items.inputs, means))
        return means

    def fits(self) -> Fits:
        """Each sensor's log marginal likelihood, number of readings and status."""
        records = np.empty(len(self) * FIT.itemsize // 8)
        self._bank.summarize(records)
        return Fits(**fields_of(records, FIT))

    def clear(self, sensor: Array) -> None:
        """Forgets all readings of a sensor, a list or a mask of them, and with them any failure."""
        given = np.asarray(sensor) if self.names else to_host(as_array("sensor", sensor))
        if given.dtype == np.bool_:
            chosen = np.flatnonzero(column("the mask", given, given.dtype, len(self)))
        else:
            chosen = np.asarray(self._sensors.numbers(given))
        sensors = convert("sensor", chosen, INT64).ravel()
        return commit[None, self._bank.clear, (sensors,)]

    def _store(self, path: str | None) -> bytes:
        clock = self._clock
        return self._bank.store(
            path, list(self.names or ()), clock.kind or "unknown", clock.unit or 0.0, self._unfitted
        )

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes an HDF5 file, whole or not at all, which `isokern gp --resume` reads too."""
        self._store(os.fspath(path))

    @classmethod
    def load(cls, path: str | os.PathLike[str], *, backend: Backend | None = None) -> "SensorBank":
        """The bank that `save`, or `isokern gp --save`, wrote. A damaged file raises ValueError."""
        bank = object.__new__(cls)
        bank._restore(os.fspath(path), backend)
        bank._note_unfitted(bank._unfitted)
        return bank

    def _note_unfitted(self, sensors: Array) -> None:
        self._unfitted = [int(sensor) for sensor in sensors]
        if self._unfitted:
            first = self.names[self._unfitted[0]] if self.names else self._unfitted[0]
            warn(
                f"the fit of {len(self._unfitted)} sensors had failed, such as {first!r}, "
                "so their models are only a guess"
            )

    def _restore(self, source: str | bytes, backend: Backend | None) -> None:
        self._asked_backend = backend
        self._backend = backend_named(backend)
        self._bank, facts = self._backend.restore_bank(source)
        self._parameters = by_name(_core.Kernel(facts["kernel"]), facts["parameters"])
        self._sensors = Sensors(len(self._parameters["mean"]), facts["names"] or None)
        self._dimensions = facts["dimensions"]
        self._unfitted = facts["unfitted"]
        self._own_noise = facts["own_noise"]
        kind, unit = facts["time_kind"].removesuffix(" from 1970"), facts["time_unit"] or None
        if self._dimensions > 1:
            self._clock = Clock()
        elif kind == "unknown":
            self._clock = Clock(unit, needs_unit=unit == DAY)
        else:
            self._clock = Clock(unit, kind=kind)

    def __getstate__(self) -> tuple[bytes, Backend | None]:
        return self._store(None), self._asked_backend

    def __setstate__(self, state: tuple[bytes, Backend | None]) -> None:
        """On the backend that was asked for; or on the default one, where that is missing."""
        image, backend = state
        self._restore(image, if_present(backend))
