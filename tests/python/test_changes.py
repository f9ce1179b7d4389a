"""Calls that change an object or a file do all of it, or raise and do none of it."""

import contextlib
import copy
import ctypes
import dataclasses
import functools
import gc
import os
import pickle
import signal

import numpy as np
import pytest
from numpy.testing import assert_array_equal, assert_equal

import isokern

EVENT = "<event>\n 1 1 2.0 1 1 1\n 21 -1 0 0 0 0 0 0 1 1 0 0 9\n</event>\n"


class SignalFirst:
    """Stands for `commit`, and has SIGINT arrive after Python's last look and before the work."""

    def __init__(self):
        self.kill = ctypes.CDLL(None)["raise"]

    def __getitem__(self, parts):
        result, function, arguments = parts
        # C code alone runs both, so no handler can run between them.
        steps = [functools.partial(self.kill, signal.SIGINT)]
        steps.append(functools.partial(function, *arguments))
        list(map(functools.partial.__call__, steps))
        return result


@contextlib.contextmanager
def signalled(handler):
    previous = signal.signal(signal.SIGINT, handler)
    # Once JAX is imported, a collection runs a callback of its, which would swallow the exception.
    gc.disable()
    with pytest.MonkeyPatch.context() as patch:
        for module in (isokern._gp, isokern._unweight):
            patch.setattr(module, "commit", SignalFirst())
        try:
            yield
        finally:
            gc.enable()
            signal.signal(signal.SIGINT, previous)


@contextlib.contextmanager
def interrupted():
    with pytest.raises(KeyboardInterrupt), signalled(signal.default_int_handler):
        yield


def assert_same(one, other):
    assert_equal(dataclasses.asdict(one), dataclasses.asdict(other))


def make_bank(**options):
    return isokern.SensorBank(3, kernel="matern32", variance=1, length=1, noise=0.1, **options)


@pytest.mark.parametrize("window", [None, 20, 33])
def test_an_interrupted_bank_goes_on_as_if_never_called(backend, window):
    rng = np.random.default_rng(0)
    bank, twin = (make_bank(window=window, backend=backend) for _ in range(2))
    for count in (1, 3, 90, 1, 3, 200):
        with interrupted():
            bank.append(rng.integers(0, 3, count), *rng.normal(size=(2, count)))
        with interrupted():
            bank.append([0, 1, 2], [0, 0, 0], [1, np.inf, np.nan])
        with interrupted():
            bank.clear([0, 2])
        readings = rng.integers(0, 3, count), *rng.normal(size=(2, count))
        assert_same(bank.append(*readings), twin.append(*readings))
        assert_same(bank.fits(), twin.fits())


@pytest.mark.parametrize(
    "rule",
    [{}, {"events": 50}, {"budget": 3}, {"threshold": 9}, {"fudge": 0.5}, {"max_overweight": 0.01}],
    ids=str,
)
def test_an_interrupted_stream_goes_on_as_if_never_called(backend, rule):
    rng = np.random.default_rng(0)
    stream, twin, other = (isokern.Unweighter(**rule, seed=1, backend=backend) for _ in range(3))
    other.skip_to(10**9)
    other.push([1e6, 5])
    for count in (10, 3000, 5, 200_000, 100):
        for scale in (0.01, 1000):
            with interrupted():
                stream.push(scale * rng.lognormal(size=count))
        with interrupted():
            stream.skip_to(10**8)
        weights = rng.lognormal(size=count)
        assert_same(stream.push(weights), twin.push(weights))
        assert stream.statistics() == twin.statistics()
    if "fudge" not in rule:
        with interrupted():
            stream.merge(other)
        assert_same(stream.finish(), twin.finish())


def test_a_signal_handler_may_use_the_bank_in_the_middle_of_a_change():
    bank, seen = make_bank(), []
    with signalled(lambda *_: seen.append(bank.fits().readings[0])):
        bank.append(0, [1, 2], [3, 4])
    assert (seen, bank.fits().readings[0]) == ([0], 2)


def test_an_interrupt_leaves_the_old_event_file(tmp_path, monkeypatch):
    (tmp_path / "in").write_text(EVENT)
    (tmp_path / "out").write_text("old")
    backend = type(isokern._runtimes.backend_named(None))
    write = backend.unweight_files
    monkeypatch.setattr(backend, "unweight_files", lambda *given: SignalFirst()[None, write, given])
    with interrupted():
        isokern.unweight_files(tmp_path / "in", tmp_path / "out", input_norm="average")
    assert (tmp_path / "out").read_text() == "old"
    assert sorted(os.listdir(tmp_path)) == ["in", "out"]


def test_an_event_file_is_written_through_a_link_and_never_over_a_read_only_one(tmp_path):
    (tmp_path / "in").write_text(EVENT)
    (tmp_path / "link").symlink_to("out")
    isokern.unweight_files(tmp_path / "in", tmp_path / "link", input_norm="average")
    assert (tmp_path / "link").is_symlink()
    assert "<event>" in (tmp_path / "out").read_text()
    (tmp_path / "out").chmod(0o444)
    with pytest.raises(ValueError, match="read-only"):
        isokern.unweight_files(tmp_path / "in", tmp_path / "out", input_norm="average")


@pytest.mark.parametrize("duplicate", [copy.copy, copy.deepcopy, pickle.dumps])
def test_no_copy_shares_growing_matrices(duplicate):
    with pytest.raises(TypeError, match="cannot be copied"):
        duplicate(isokern.GrowingMatrices(1))


def test_nan_is_a_missing_reading(backend):
    bank = isokern.SensorBank(1, kernel="rbf", variance=3, length=1, noise=1, backend=backend)
    forecast = bank.append(0, [0, 0, 0], [np.nan, 4, np.nan])
    assert_array_equal(forecast.mean, [0, 0, 3])
    assert_array_equal(forecast.readings, [0, 0, 1])
    assert (bank.predict(0, 0).mean, bank.fits().readings, bank.fits().status) == (3, 1, 0)
