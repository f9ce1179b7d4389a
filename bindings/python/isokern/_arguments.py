"""From what users pass to what the compiled module takes."""

import importlib
from collections.abc import Sequence
from types import ModuleType
from typing import Any, Literal, TypeAlias

import numpy as np
from numpy.typing import DTypeLike

from . import _core, _owner
from ._floating_point import in_default_mode

Backend: TypeAlias = Literal["serial", "openmp", "cuda"]
#: Anything that NumPy converts, or a CuPy, PyTorch or JAX array on the GPU.
Array: TypeAlias = Any

#: DLPack's kDLCUDA and kDLCUDAManaged.
_GPU_MEMORIES = (2, 13)
#: The library of an array, by the package that defines its type.
_LIBRARIES = {"cupy": "cupy", "torch": "torch", "jax": "jax", "jaxlib": "jax"}


def backends() -> list[str]:
    """The backends of this build, slowest first."""
    return _core.backends()


def on_gpu(values: Array) -> bool:
    if not hasattr(values, "__dlpack_device__"):
        return False
    try:
        return values.__dlpack_device__()[0] in _GPU_MEMORIES
    except BufferError:  # A JAX array spread over several devices, which NumPy gathers.
        return False


def backend_for(backend: Backend | None, *arrays: Array) -> str:
    name = backend or backends()[-1]
    if name not in backends():
        raise ValueError(f"this build has no backend {name!r}; it has {', '.join(backends())}")
    if name != "cuda" and any(on_gpu(array) for array in arrays):
        raise ValueError(f"an array is in a GPU's memory, but the backend is {name}")
    return name


def choice(name: str, value: object, choices: Sequence[object]) -> int:
    """The place of `value`; the library numbers its enumerators in the same order."""
    if value not in choices:
        raise ValueError(f"{name} is {value!r}, expected one of {', '.join(map(repr, choices))}")
    return choices.index(value)


def whole(name: str, value: float, least: int = 0, most: int = 2**63 - 1) -> int:
    """`value`, which may be written as 1e3."""
    if not (
        isinstance(value, int | float | np.number) and least <= value <= most and value % 1 == 0
    ):
        raise ValueError(f"{name} is {value!r}, expected a whole number from {least} to {most}")
    return int(value)


def _library(values: Array) -> ModuleType:
    """That of an array on the GPU."""
    packages = [kind.__module__.partition(".")[0] for kind in type(values).__mro__]
    for package in packages:
        if package in _LIBRARIES:
            return importlib.import_module(_LIBRARIES[package])
    raise TypeError(
        f"a GPU array must be CuPy's, PyTorch's or JAX's; use from_dlpack on {packages[0]}'s"
    )


def dtype_of(values: Array) -> "np.dtype[Any]":
    return np.dtype(str(values.dtype).removeprefix("torch.")) if on_gpu(values) else values.dtype


@in_default_mode
def as_array(name: str, values: Array) -> Array:
    """A NumPy array of real numbers, unless `values` is on the GPU."""
    if not on_gpu(values):
        parts = values if isinstance(values, list | tuple) else [values]
        if any(map(np.ma.is_masked, parts)):
            raise ValueError(f"{name} has masked entries; fill them in or leave their rows out")
        values = np.asarray(values)
    if dtype_of(values).kind not in "biuf":
        raise TypeError(f"{name} holds {values.dtype}, expected real numbers")
    return values


def real_type(*arrays: Array) -> type[np.floating[Any]]:
    """float32 if all the arrays are, and float64 otherwise."""
    types = {dtype_of(array).type for array in arrays}
    return np.float32 if types == {np.float32} else np.float64


def _require_exact(name: str, values: Array, target: "np.dtype[Any]") -> None:
    if 0 in values.shape:
        return
    limits = np.iinfo(target)
    for extreme in (values.min().item(), values.max().item()):
        if not limits.min <= extreme <= limits.max:
            raise ValueError(f"{name} holds {extreme}, expected {limits.min} to {limits.max}")
    if dtype_of(values).kind == "f" and not (values % 1 == 0).all():
        raise ValueError(f"{name} holds fractions, expected whole numbers")
    if dtype_of(values).kind == "f" and abs(values).max() > 2 ** (np.finfo(dtype_of(values)).nmant):
        raise ValueError(f"{name} may have lost digits as floats; read it as integers")


@in_default_mode
def convert(name: str, values: Array, dtype: DTypeLike) -> Array:
    """`values` where they are, contiguous and of `dtype`; a copy only if they were not."""
    values = as_array(name, values)
    target = np.dtype(dtype)
    if target.kind in "iu" and not np.can_cast(dtype_of(values), target):
        _require_exact(name, values, target)
    if not on_gpu(values):
        return np.require(values, target, ["C_CONTIGUOUS", "ALIGNED"])
    library = _library(values)
    if library.__name__ == "torch":
        return values.detach().to(getattr(library, target.name)).contiguous()
    if library.__name__ == "jax":
        # Unless its user has enabled 64-bit types, JAX would narrow them.
        has_type = library.dtypes.canonicalize_dtype(target) == target
        return values.astype(target) if has_type else np.array(values, target, order="C")
    return library.asarray(values, dtype=target, order="C")


def column(name: str, values: Array, dtype: DTypeLike, size: int | None = None) -> Array:
    converted = convert(name, values, dtype)
    if converted.ndim != 1 or size not in (None, len(converted)):
        expected = "one axis" if size is None else f"({size},)"
        raise ValueError(f"{name} has shape {tuple(converted.shape)}, expected {expected}")
    return converted


def to_host(values: Array) -> Array:
    if not on_gpu(values):
        return values
    name = _library(values).__name__
    if name == "jax":
        return np.asarray(values)
    return values.detach().cpu().numpy() if name == "torch" else values.get()


def empty_like(model: Array, shape: Sequence[int]) -> Array:
    """An unset array of the type of `model`, and in its place."""
    if not on_gpu(model):
        return np.empty(shape, model.dtype)
    library = _library(model)
    if library.__name__ == "torch":
        return model.new_empty(tuple(shape))
    if library.__name__ == "jax":
        return library.numpy.empty_like(model, shape=tuple(shape), device=model.device)
    return library.empty(shape, model.dtype)


def lend(values: Array) -> object:
    """A converted array for one call. Our stream first waits for the caller's current one."""
    if not on_gpu(values):
        return values
    return values.__dlpack__(stream=_owner.call(_core.cuda_stream))
