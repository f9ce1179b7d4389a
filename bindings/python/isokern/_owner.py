"""The one thread that owns Kokkos. Calls from all other threads queue for it."""

import atexit
import itertools
import os
import queue
import threading
import weakref
from collections.abc import Callable
from typing import Any, Generic, NoReturn, TypeVar

from . import _core
from ._floating_point import in_default_mode

T = TypeVar("T")
R = TypeVar("R")


class _InterruptedError(Exception):
    """Tells the compiled module to take a change back."""


class _Job(Generic[T]):
    """Work for the owner. It is no Future, whose lock an interrupt could leave held."""

    def __init__(self, work: Callable[[], object], stop: _core.Stop | None = None) -> None:
        self.work = work
        self.stop = stop or _core.Stop()
        self.abandoned = False
        #: The first entry counts: a result, or an exception.
        self.replies: queue.SimpleQueue[Any] = queue.SimpleQueue()

    def wait(self) -> T:
        reply = self.replies.get()
        if isinstance(reply, Exception):
            raise reply
        result: T = reply
        return result


_jobs: "queue.SimpleQueue[_Job[Any] | None]" = queue.SimpleQueue()
_lock = threading.RLock()
_thread: threading.Thread | None = None
_refusal: str | None = None
_running = _core.Stop()
# What holds memory of Kokkos lives here, so that only the owner ever destroys it.
_residents: dict[int, Any] = {}
_keys = itertools.count()
# Has the `verdicts` of each thread's latest change.
_caller = threading.local()


@in_default_mode
def _serve() -> None:
    global _running
    started = False
    while (job := _jobs.get()) is not None:
        _running = job.stop
        if not job.abandoned:
            try:
                if not started:
                    _core.start()
                    started = True
                job.replies.put(job.work())
            except Exception as error:
                # Its frames could keep a resident alive beyond Kokkos.
                job.replies.put(error.with_traceback(None))
        del job
    _residents.clear()
    _core.finish()


def _submit(job: _Job[Any], verdicts: "queue.SimpleQueue[bool] | None" = None) -> None:
    global _thread
    # A signal handler that calls in the middle of a change must not wait for the frame below it.
    if (undecided := getattr(_caller, "verdicts", None)) is not None:
        undecided.put(True)
    _caller.verdicts = verdicts
    with _lock:
        if _refusal is not None:
            raise RuntimeError(_refusal)
        if _thread is None:
            _thread = threading.Thread(target=_serve, name="isokern", daemon=True)
            _thread.start()
        _jobs.put(job)


def call(work: Callable[[], T], stop: _core.Stop | None = None) -> T:
    """Returns `work()`, run by the owner. An interrupt ends the wait and requests `stop`."""
    job: _Job[T] = _Job(work, stop)
    try:
        _submit(job)
        return job.wait()
    finally:
        job.abandoned = True
        job.stop.request()


def nothing() -> None:
    """The result of a change that has none."""


class Uncopyable:
    """Holds a Resident, which a shallow copy would share."""

    def __reduce__(self) -> NoReturn:
        raise TypeError(
            f"a {type(self).__name__} lives in a backend's memory, and cannot be copied or pickled"
        )


class Resident(Generic[T]):
    """An object that the owner makes, uses and destroys."""

    def __init__(self, make: Callable[[], T]) -> None:
        key = self._key = next(_keys)
        weakref.finalize(self, _evict, key)
        call(lambda: _residents.update({key: make()}))

    def call(self, work: Callable[[T], R]) -> R:
        return call(lambda: work(self.get()))

    def change(self, work: Callable[[T, Callable[..., None]], None], result: Callable[..., R]) -> R:
        """Runs `work(resident, confirm)`, which undoes its change if `confirm` raises.

        That passes its arguments to `result`, and holds the owner until this call has either
        returned that value or been interrupted.
        """
        verdicts: queue.SimpleQueue[bool] = queue.SimpleQueue()

        def confirm(*found: object) -> None:
            replies.put(result(*found))
            kept = verdicts.get()
            # An interrupt can come while the caller wakes this thread, and a False then follows.
            while kept and not verdicts.empty():
                kept = verdicts.get()
            if not kept:
                raise _InterruptedError

        job: _Job[R] = _Job(lambda: work(self.get(), confirm))
        replies = job.replies
        try:
            _submit(job, verdicts)
            value = job.wait()
            verdicts.put(True)
        except BaseException:
            job.abandoned = True
            verdicts.put(False)
            raise
        return value

    def get(self) -> T:
        """For the owner alone."""
        resident: T = _residents[self._key]
        return resident


def _evict(key: int) -> None:
    def drop() -> None:
        _residents.pop(key, None)

    _jobs.put(_Job(drop))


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
    _lock = threading.RLock()
    if _thread is not None:
        _refusal = "isokern was in use before this process forked; use the 'spawn' start method"


atexit.register(_shut_down)
os.register_at_fork(after_in_child=_refuse_in_child)
