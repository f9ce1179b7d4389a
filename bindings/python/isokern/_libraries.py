"""What isokern needs of each library of arrays, in the cheapest way that it offers."""

import functools
import importlib
from typing import Any, TypeAlias

import numpy as np

from ._runtimes import for_gpu

#: Anything that NumPy converts, or any array that has DLPack's methods, on the host or on the GPU.
Array: TypeAlias = Any
DType: TypeAlias = np.dtype[Any]
Shape: TypeAlias = tuple[int, ...]

#: DLPack's kDLCUDA and kDLCUDAManaged.
_GPU_MEMORIES = (2, 13)


class Library:
    """NumPy, for all arrays on the host. The subclasses are for arrays on the GPU."""

    module: Any = np

    def dtype(self, values: Array) -> DType:
        dtype: DType = values.dtype
        return dtype

    def is_ready(self, values: Array, dtype: DType) -> bool:
        """A quick test that there is nothing to convert."""
        return type(values) is np.ndarray and values.dtype is dtype and values.flags.carray

    def convert(self, values: Array, dtype: DType) -> Array:
        """Contiguous and of `dtype`; a copy only if they were not."""
        values = np.asarray(values, dtype, order="C")
        return values if values.flags.aligned else values.copy()

    def extremes(self, values: Array) -> list[Any]:
        return [values.min().item(), values.max().item()]

    def empty(self, model: Array, shape: Shape, dtype: DType) -> Array:
        """An unset array where `model` is."""
        del model
        return self.module.empty(shape, dtype)

    def to_host(self, values: Array) -> Array:
        return values

    def stream(self, values: Array) -> int | None:
        """The CUDA stream that the library's next work on `values` goes to, if it tells."""
        del values
        return None

    def lend(self, values: Array) -> object:
        """An array on the GPU for one call, whose stream first waits for the library's."""
        return values.__dlpack__(stream=for_gpu().cuda_stream())

    def lend_in_order(self, values: Array) -> object:
        """The same for a call that is queued on the library's stream."""
        return values.__dlpack__(stream=-1)


class _Cupy(Library):
    def __init__(self) -> None:
        self.module = importlib.import_module("cupy")

    def is_ready(self, values: Array, dtype: DType) -> bool:
        return bool(values.dtype == dtype and values.flags.c_contiguous)

    def convert(self, values: Array, dtype: DType) -> Array:
        return self.module.asarray(values, dtype=dtype, order="C")

    def to_host(self, values: Array) -> Array:
        return values.get()

    def stream(self, values: Array) -> int:
        del values
        return int(self.module.cuda.get_current_stream().ptr)


class _Torch(Library):
    def __init__(self) -> None:
        self.module = importlib.import_module("torch")
        self._to_dlpack = importlib.import_module("torch.utils.dlpack").to_dlpack
        self._to_torch = functools.cache(lambda dtype: getattr(self.module, dtype.name))
        self._to_numpy = functools.cache(lambda dtype: np.dtype(str(dtype).removeprefix("torch.")))

    def dtype(self, values: Array) -> DType:
        return self._to_numpy(values.dtype)

    def is_ready(self, values: Array, dtype: DType) -> bool:
        return values.dtype is self._to_torch(dtype) and bool(values.is_contiguous())

    def convert(self, values: Array, dtype: DType) -> Array:
        return values.detach().to(self._to_torch(dtype)).contiguous()

    def extremes(self, values: Array) -> list[Any]:
        if self.dtype(values).kind == "u":  # PyTorch compares no unsigned type but the byte.
            return super().extremes(self.to_host(values))
        both: list[Any] = self.module.stack(self.module.aminmax(values.detach())).tolist()
        return both

    def empty(self, model: Array, shape: Shape, dtype: DType) -> Array:
        return model.new_empty(shape, dtype=self._to_torch(dtype))

    def to_host(self, values: Array) -> Array:
        return values.detach().cpu().numpy()

    def stream(self, values: Array) -> int:
        return int(self.module.cuda.current_stream(values.get_device()).cuda_stream)

    def lend(self, values: Array) -> object:
        return super().lend(values.detach())

    def lend_in_order(self, values: Array) -> object:
        return self._to_dlpack(values)


class _Jax(Library):
    def __init__(self) -> None:
        self._jax = importlib.import_module("jax")
        self.module = self._jax.numpy

    def convert(self, values: Array, dtype: DType) -> Array:
        if values.dtype == dtype:
            return values
        # Unless its user has enabled 64-bit types, JAX would narrow them.
        has_type = self._jax.dtypes.canonicalize_dtype(dtype) == dtype
        return values.astype(dtype) if has_type else np.array(values, dtype, order="C")

    def empty(self, model: Array, shape: Shape, dtype: DType) -> Array:
        return self.module.empty(shape, dtype, device=model.device)

    def to_host(self, values: Array) -> Array:
        return np.asarray(values)


class Foreign:
    """An array on the GPU of which only DLPack is known. It is used in place or on the host."""

    def __init__(self, source: Array) -> None:
        self.__dlpack__ = source.__dlpack__
        kind, size, shape, strides = for_gpu().describe(self._capsule())
        self.dtype = np.dtype(f"{kind}{size}")
        self.shape, self.strides, self.ndim = tuple(shape), tuple(strides), len(shape)

    def _capsule(self) -> object:
        return self.__dlpack__(stream=for_gpu().cuda_stream())

    def __len__(self) -> int:
        return int(self.shape[0])

    def is_contiguous(self) -> bool:
        step = self.dtype.itemsize
        for extent, stride in zip(self.shape[::-1], self.strides[::-1], strict=True):
            if extent > 1 and stride != step:
                return False
            step *= extent
        return True

    def to_host(self) -> Array:
        if 0 in self.shape:
            return np.empty(self.shape, self.dtype)
        reaches = [(n - 1) * stride for n, stride in zip(self.shape, self.strides, strict=True)]
        first = sum(reach for reach in reaches if reach < 0)
        memory = np.empty(sum(map(abs, reaches)) + self.dtype.itemsize, np.uint8)
        for_gpu().fetch(self._capsule(), first, memory)
        return np.ndarray(self.shape, self.dtype, memory, -first, self.strides)


class _Dlpack(Library):
    def convert(self, values: Array, dtype: DType) -> Array:
        if values.dtype == dtype and values.is_contiguous():
            return values
        return super().convert(values.to_host(), dtype)

    def to_host(self, values: Array) -> Array:
        return values.to_host()


HOST = Library()
DLPACK = _Dlpack()

#: By the package that defines an array's type.
_LIBRARIES = {"cupy": _Cupy, "torch": _Torch, "jax": _Jax, "jaxlib": _Jax}


@functools.cache
def _instance(library: type[Library]) -> Library:
    return library()


@functools.lru_cache(maxsize=256)
def _on_gpu_of(kind: type) -> Library:
    """The library that an array of this type has if it is on the GPU."""
    if kind is Foreign:
        return DLPACK
    if issubclass(kind, np.ndarray) or not hasattr(kind, "__dlpack_device__"):
        return HOST
    for base in kind.__mro__:
        if library := _LIBRARIES.get(base.__module__.partition(".")[0]):
            return _instance(library)
    return DLPACK


def library_of(values: Array) -> Library:
    kind: type = type(values)
    if kind is np.ndarray:
        return HOST
    library = _on_gpu_of(kind)
    if type(library) is _Torch:
        return library if values.is_cuda else HOST
    if library is HOST or kind is Foreign or type(library) is _Cupy:
        return library
    try:
        return library if values.__dlpack_device__()[0] in _GPU_MEMORIES else HOST
    except BufferError:  # A JAX array spread over several devices, which NumPy gathers.
        return HOST
