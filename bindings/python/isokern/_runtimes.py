"""Which compiled module serves a backend, and the life of each within the process.

A build for CUDA has two modules. `_core` has the CPU backends and does not know CUDA. `_cuda` is
the same on a Kokkos with CUDA, and is loaded only when the GPU is wanted. Kokkos starts at a
module's first call.
"""

import atexit
import functools
import importlib
import importlib.util
import inspect
import os
import threading
import warnings
from typing import Any, TypeVar

from . import _core

Name = TypeVar("Name", bound=str)

_HAS_CUDA_MODULE = importlib.util.find_spec("._cuda", __package__) is not None

_loaded: list[Any] = []
_loading = threading.Lock()
#: Why the GPU cannot be used; empty if it can, and None until it has been tried.
_gpu_fault: str | None = None
_has_warned = False


def _adopt(module: Any) -> None:
    module.set_main_thread(threading.main_thread().ident or 0)
    _loaded.append(module)


def _shut_down() -> None:
    for module in reversed(_loaded):
        module.shut_down()


def _after_fork() -> None:
    global _gpu_fault, _loading
    _loading = threading.Lock()
    if _gpu_fault == "":
        _gpu_fault = "CUDA was started before this process forked; use the 'spawn' start method"
    for module in _loaded:
        module.after_fork()


def _try_gpu() -> str:
    """Starts CUDA, once, and returns why it cannot be used, if so."""
    global _gpu_fault
    with _loading:
        if _gpu_fault is None:
            try:
                module = importlib.import_module("._cuda", __package__)
                _gpu_fault = str(module.gpu_fault())
            except ImportError as error:
                _gpu_fault = str(error)
            if not _gpu_fault:
                _adopt(module)
        return _gpu_fault


@functools.cache
def for_gpu() -> Any:
    """The module that can read arrays on the GPU."""
    return _loaded[-1] if _HAS_CUDA_MODULE and not _try_gpu() else _core


def backends() -> list[str]:
    """The backends that can run here, slowest first. In a build for CUDA, this starts CUDA."""
    return [*_core.backends(), *(["cuda"] if _HAS_CUDA_MODULE and not _try_gpu() else [])]


def if_present(backend: Name | None) -> Name | None:
    """For an unpickled object: the backend that it had, unless this process lacks that."""
    if backend is None or _core.has_backend(backend):
        return backend
    return backend if backend.split(":")[0] in (*backends(), "plain") else None


@functools.cache
def backend_named(name: str | None) -> _core.Backend:
    """Without a name, the fastest that can run here."""
    global _has_warned
    name = str(name) if name else None
    module = _core
    if _HAS_CUDA_MODULE and not (name and _core.has_backend(name)):
        fault = _try_gpu()
        if not fault:
            module = _loaded[-1]
        elif name in ("cuda", "cuda:plain"):
            raise ValueError(f"the backend {name} needs a usable GPU: {fault}")
        elif name not in (None, "plain"):
            here = ", ".join(_core.backends())
            raise ValueError(
                f"this build has no backend '{name}'; it has {here}, "
                "and cuda where there is a usable GPU"
            )
        elif not _has_warned:
            _has_warned = True
            warn(f"running on the CPU, with the same results, for want of a usable GPU: {fault}")
    return module.Backend(name or module.backends()[-1])


def warn(message: str) -> None:
    """Names the first caller outside this package."""
    frame, level = inspect.currentframe(), 1
    while frame and frame.f_globals.get("__package__") == __package__:
        frame, level = frame.f_back, level + 1
    warnings.warn(message, stacklevel=level)


def release_memory() -> None:
    for module in _loaded:
        module.release_memory()


_adopt(_core)
atexit.register(_shut_down)
os.register_at_fork(after_in_child=_after_fork)
