"""From what users pass to what the compiled module takes."""

from typing import Any, Literal, TypeAlias

import numpy as np

from . import _core
from ._floating_point import in_default_mode
from ._libraries import DLPACK, HOST, Array, DType, Foreign, Library, Shape, library_of
from ._runtimes import for_gpu

Backend: TypeAlias = Literal[
    "serial",
    "openmp",
    "threads",
    "cuda",
    "plain",
    "serial:plain",
    "openmp:plain",
    "threads:plain",
    "cuda:plain",
]

FLOAT32, FLOAT64 = np.dtype(np.float32), np.dtype(np.float64)
INT32, INT64 = np.dtype(np.int32), np.dtype(np.int64)
UINT16, UINT32, UINT64 = np.dtype(np.uint16), np.dtype(np.uint32), np.dtype(np.uint64)


#: The types of converted arrays that are not on the GPU.
_ON_HOST = (np.ndarray, type(None))


class Call:
    """Where one call on `arrays`, which have been converted, runs; None among them is left out.

    If all those on the GPU are of one library that tells its stream, the call is queued on that.
    """

    __slots__ = ("backend", "gpu", "stream")

    def __init__(self, backend: _core.Backend, *arrays: Array) -> None:
        self.backend = backend
        self.stream: int | None = None
        #: The one library of the arrays on the GPU; HOST if there is none, or more than one.
        self.gpu: Library = HOST
        kinds = {type(array): array for array in arrays if type(array) not in _ON_HOST}
        found = {library_of(array): array for array in kinds.values()}
        if found and not backend.is_gpu:
            raise ValueError(f"an array is in a GPU's memory, but the backend is {backend.name}")
        if len(found) == 1:
            self.gpu, model = found.popitem()
            self.stream = self.gpu.stream(model)

    def lend(self, *arrays: Array) -> tuple[Any, ...]:
        if self.stream is None:
            return tuple(
                [each if type(each) in _ON_HOST else library_of(each).lend(each) for each in arrays]
            )
        lend = self.gpu.lend_in_order
        return tuple([each if type(each) in _ON_HOST else lend(each) for each in arrays])

    def records(self, model: Array, shape: Shape, dtype: DType) -> Array:
        """Room for results that `fetched` will give. It is beside `model` if the call can queue."""
        library = HOST if self.stream is None or type(model) is np.ndarray else self.gpu
        return library.empty(model, shape, dtype)


def fetched(records: Array) -> Array:
    """What `Call.records` holds once its call is done, whichever stream is current now."""
    library = library_of(records)
    if library is HOST:
        return records
    copy = np.empty(records.shape, library.dtype(records))
    for_gpu().fetch(library.lend_in_order(records), 0, copy.reshape(-1).view(np.uint8))
    return copy


def whole(name: str, value: float, least: int = 0, most: int = 2**63 - 1) -> int:
    """`value`, which may be written as 1e3."""
    if not (
        isinstance(value, int | float | np.number) and least <= value <= most and value % 1 == 0
    ):
        raise ValueError(f"{name} is {value!r}, expected a whole number from {least} to {most}")
    return int(value)


def dtype_of(values: Array) -> DType:
    return library_of(values).dtype(values)


@in_default_mode
def _to_numpy(name: str, values: Array) -> Array:
    if values is None:
        raise TypeError(f"{name} is missing")
    parts = values if isinstance(values, list | tuple) else [values]
    if any(map(np.ma.is_masked, parts)):
        raise ValueError(f"{name} has masked entries; fill them in or leave their rows out")
    if getattr(values, "requires_grad", False):
        values = values.detach()
    if hasattr(values, "__dlpack__") and not hasattr(values, "__array__"):
        return np.from_dlpack(values)
    array = np.asarray(values)
    # NumPy makes floats of integers on both sides of 2^63.
    if (
        array.dtype.kind == "f"
        and array.size
        and all(type(part) is int and part >= 0 for part in parts)
    ):
        return np.array(values, UINT64)
    return array


def as_array(name: str, values: Array) -> Array:
    """A NumPy array of real numbers, unless `values` is on the GPU."""
    library = library_of(values)
    if library is HOST and type(values) is not np.ndarray:
        values = _to_numpy(name, values)
    elif library is DLPACK and type(values) is not Foreign:
        values = Foreign(values)
    if library.dtype(values).kind not in "biuf":
        raise TypeError(f"{name} holds {values.dtype}, expected real numbers")
    return values


def real_type(*arrays: Array) -> DType:
    """float32 if all the arrays are, and float64 otherwise."""
    for array in arrays:
        if dtype_of(array).type is not np.float32:
            return FLOAT64
    return FLOAT32


def computable(values: Array) -> Array:
    """An array that has NumPy's arithmetic and changes of shape."""
    return values.to_host() if type(values) is Foreign else values


def extremes(values: Array) -> list[Any]:
    """The least and the greatest; none if there are no values."""
    return [] if 0 in values.shape else library_of(values).extremes(values)


def _require_exact(name: str, values: Array, target: DType) -> None:
    limits, dtype, ends = np.iinfo(target), dtype_of(values), extremes(values)
    for extreme in ends:
        if not limits.min <= extreme <= limits.max:
            raise ValueError(f"{name} holds {extreme}, expected {limits.min} to {limits.max}")
    if dtype.kind == "f" and not (values % 1 == 0).all():
        raise ValueError(f"{name} holds fractions, expected whole numbers")
    if dtype.kind == "f" and max(map(abs, ends), default=0) > 2 ** np.finfo(dtype).nmant:
        raise ValueError(f"{name} may have lost digits as floats; read it as integers")


@in_default_mode
def _cast(name: str, values: Array, dtype: DType) -> Array:
    if dtype.kind in "iu" and not np.can_cast(dtype_of(values), dtype):
        _require_exact(name, values, dtype)
    return library_of(values).convert(values, dtype)


def convert(name: str, values: Array, dtype: DType) -> Array:
    """`values` where they are, contiguous and of `dtype`; a copy only if they were not."""
    library = library_of(values)
    if library.is_ready(values, dtype):
        return values
    values = as_array(name, values)
    if library.dtype(values) == dtype:
        return library.convert(values, dtype)
    return _cast(name, computable(values), dtype)


def column(name: str, values: Array, dtype: DType, size: int | None = None) -> Array:
    converted = convert(name, values, dtype)
    shape = converted.shape
    if len(shape) != 1 or (size is not None and size != shape[0]):
        expected = "one axis" if size is None else f"({size},)"
        raise ValueError(f"{name} has shape {tuple(shape)}, expected {expected}")
    return converted


def to_host(values: Array) -> Array:
    return library_of(values).to_host(values)


def broadcast(values: Array, shape: Shape) -> Array:
    if tuple(values.shape) == shape:
        return values
    values = computable(values)
    return library_of(values).module.broadcast_to(values, shape)
