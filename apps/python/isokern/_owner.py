"""The one thread that owns Kokkos. Calls from all other threads queue for it."""

import atexit
import itertools
import os
import queue
import threading
import weakref
from collections.abc import Callable
from concurrent.futures import Future
from typing import Any, Generic, TypeVar

from . import _core

T = TypeVar("T")
R = TypeVar("R")

_Job = tuple[Callable[[], Any], "Future[Any]", _core.Stop]

_jobs: "queue.SimpleQueue[_Job | None]" = queue.SimpleQueue()
_lock = threading.Lock()
_thread: threading.Thread | None = None
_refusal: str | None = None
_running = _core.Stop()
# What holds memory of Kokkos lives here, so that only the owner ever destroys it.
_residents: dict[int, Any] = {}
_keys = itertools.count()


def _serve() -> None:
    global _running
    started = False
    while (job := _jobs.get()) is not None:
        work, future, _running = job
        if future.set_running_or_notify_cancel():
            try:
                if not started:
                    _core.start()
                    started = True
                future.set_result(work())
            except Exception as error:
                # Its frames could keep a resident alive beyond Kokkos.
                future.set_exception(error.with_traceback(None))
        del job, work, future
    _residents.clear()
    _core.finish()


def call(work: Callable[[], T], stop: _core.Stop | None = None) -> T:
    """Returns `work()`, run by the owner. An interrupt ends the wait and requests `stop`."""
    global _thread
    stop = stop or _core.Stop()
    future: Future[T] = Future()
    with _lock:
        if _refusal is not None:
            raise RuntimeError(_refusal)
        if _thread is None:
            _thread = threading.Thread(target=_serve, name="isokern", daemon=True)
            _thread.start()
        _jobs.put((work, future, stop))
    try:
        return future.result()
    finally:
        future.cancel()
        stop.request()


class Resident(Generic[T]):
    """An object that the owner makes, uses and destroys."""

    def __init__(self, make: Callable[[], T]) -> None:
        key = self._key = next(_keys)
        weakref.finalize(self, _evict, key)
        call(lambda: _residents.update({key: make()}))

    def __reduce__(self) -> str:
        raise TypeError("an object that lives in a backend's memory cannot be copied or pickled")

    def call(self, work: Callable[[T], R]) -> R:
        return call(lambda: work(self.get()))

    def get(self) -> T:
        """For the owner alone."""
        resident: T = _residents[self._key]
        return resident


def _evict(key: int) -> None:
    def drop() -> None:
        _residents.pop(key, None)

    _jobs.put((drop, Future(), _core.Stop()))


def _shut_down() -> None:
    global _refusal
    with _lock:
        _refusal = "isokern has shut down, as the interpreter is exiting"
    if _thread is not None and _thread.is_alive():
        _running.request()
        _jobs.put(None)
        _thread.join()


def _refuse_in_child() -> None:
    global _lock, _refusal
    _lock = threading.Lock()
    if _thread is not None:
        _refusal = "isokern was in use before this process forked; use the 'spawn' start method"


atexit.register(_shut_down)
os.register_at_fork(after_in_child=_refuse_in_child)
