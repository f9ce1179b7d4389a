"""Matrices that grow by rows, against `gaussian_forms` on the whole of them."""

import copy
import signal

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from test_changes import SignalFirst
from test_public_data import mats

import isokern


def draw(seed, *shape):
    return np.random.default_rng(seed).uniform(-1, 1, shape)


def lower(seed, *shape):
    """Positive definite matrices, with NaN where nothing may be read."""
    n = shape[-1]
    return np.where(np.tri(n, dtype=bool), draw(seed, *shape) + (n + 2) * np.eye(n), np.nan)


def assert_fused(found, a, b, c=None, d=None, e=None):
    expected = isokern.gaussian_forms(a, b, c, d, e, triangle="lower", backend="serial")
    for name in ("mean", "variance", "status", "step"):
        assert getattr(found, name).tobytes() == getattr(expected, name).tobytes(), name


@pytest.mark.parametrize("n", [8, 16, 64])
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_the_public_matrices_row_by_row(data, backend, n, dtype):
    folder = data / f"gp/gaussian_100_{n}x{n}"
    a, b, c, d, e = (mats(folder / f"{name}.mats.gz").squeeze().astype(dtype) for name in "abcde")
    growing = isokern.GrowingMatrices(100, dtype=dtype, backend=backend)
    for k in range(1, n + 1):
        growing.append(range(100), b[:, k - 1, :k], c[:, k - 1])
        found = growing.gaussian_forms(range(100), a[:, :k], d[:, :k], e)
        assert_fused(found, a[:, :k], b[:, :k, :k], c[:, :k], d[:, :k], e)
    within = {"rtol": 0, "atol": 1e-10 if dtype is np.float64 else 1e-5}
    assert_allclose(found.mean, mats(folder / "means_f64.mats.gz").ravel(), **within)
    assert_allclose(found.variance, mats(folder / "variances_f64.mats.gz").ravel(), **within)


def test_the_public_matrices_of_three_sizes_at_once(data, backend):
    folders = [data / f"gp/gaussian_100_{n}x{n}" for n in (64, 8, 16)]
    a, b, c, d, e, means = (
        [each.squeeze() for folder in folders for each in mats(folder / f"{name}.mats.gz")]
        for name in (*"abcde", "means_f64")
    )
    growing = isokern.GrowingMatrices(300, backend=backend)
    growing.append(range(300), [each[:-1, :-1] for each in b], [each[:-1] for each in c])
    growing.append(range(300), [each[-1] for each in b], [each[-1] for each in c])
    found = growing.gaussian_forms(range(300), a, d, e)
    assert_fused(found, a, b, c, d, e)
    assert_allclose(found.mean, means, rtol=0, atol=1e-10)


def test_every_form_of_rows_gives_the_same_matrices(backend):
    b, c, a = lower(0, 2, 12, 12), draw(1, 2, 12), draw(2, 2, 12)
    growing = isokern.GrowingMatrices(3, backend=backend)
    growing.append([2, 0], b[:, :3, :3], c[:, :3])
    growing.append([2, 0], b[:, 3, :4], c[:, 3])
    growing.append(2, b[0, 4, :5], c[0, 4])
    growing.append(2, b[0, 5:7, :7], c[0, 5:7])
    packed = np.concatenate([b[1, 4, :5], b[0, 7, :8], b[1, 5, :6]])
    growing.append([0, 2, 0], packed, [c[1, 4], c[0, 7], c[1, 5]])
    assert_array_equal(growing.sizes, [6, 0, 8])
    growing.append(
        [0, 2, 0], [b[1, 6, :7].tolist(), b[0, 8:], b[1, 7:]], [c[1, 6], c[0, 8:], c[1, 7:]]
    )
    for vectors in (a, list(a), a.ravel()):
        assert_fused(growing.gaussian_forms([2, 0], vectors, vectors, 3), a, b, c, a, 3)
    assert_fused(growing.gaussian_forms([2, 0], list(a), a), a, b, c, a)
    assert_fused(growing.gaussian_forms([2, 0], a.ravel(), list(a)), a, b, c, a)
    assert_fused(growing.gaussian_forms(2, a, 1), a, b[0], c[0], 1)
    assert_fused(growing.gaussian_forms([True, False, False], a[0]), a[:1], b[1:], c[1:])
    assert growing.gaussian_forms(1, [], e=5).variance == [5]
    assert growing.gaussian_forms([], []).mean.shape == (0,)


def test_one_c_serves_all_rows(backend):
    b, a = lower(0, 3, 4, 4), draw(1, 3, 4)
    growing = isokern.GrowingMatrices(3, backend=backend)
    growing.append(0, b[0], 0.5)
    growing.append([1], b[1:2], 0.5)
    growing.append([2], [b[2]], 0.5)
    assert_fused(growing.gaussian_forms(range(3), a), a, b, 0.5)


def test_a_matrix_fails_alone_until_it_is_cleared(backend):
    growing = isokern.GrowingMatrices(2, backend=backend)
    growing.append([0, 1], [[[1, 0], [2, 1]], [[2]]])
    growing.append([0, 1], [[0, 0, 1], [0, 4]])
    found = growing.gaussian_forms([0, 1], [[1, 1, 1], [2, 2]], 1)
    assert_array_equal(found.mean, [np.nan, 1.5])
    assert (found.status[0], found.step[0]) == (isokern.MatrixStatus.not_positive_definite, 1)
    growing.clear(found.status != 0)
    growing.append(0, [4])
    assert_array_equal(growing.gaussian_forms([0, 1], [[2], [2, 2]], 1).mean, [0.5, 1.5])


@pytest.mark.parametrize(
    ("message", "call"),
    [
        ("no matrix 2", lambda m: m.append([0, 2], np.ones(4))),
        ("no matrix -1", lambda m: m.append([0, -1], [[1, 1, 1], [1, 1]])),
        ("no matrix 5", lambda m: m.clear([0, 5])),
        ("fractions", lambda m: m.clear(0.5)),
        (r"the mask has shape \(1,\)", lambda m: m.clear([True])),
        ("call for 5", lambda m: m.append([0, 1], np.ones(6))),
        ("matrix 1 of size 1 calls for 2", lambda m: m.append([0, 1], np.ones((2, 3)))),
        ("matrix 0 of size 2 calls for 5", lambda m: m.append(0, np.eye(3))),
        (r"rows\[0\] has shape \(2,\)", lambda m: m.append([0, 1], [[1, 1], [1, 1, 1]])),
        ("rows has 1 items", lambda m: m.append([0, 1], [[1, 1, 1]])),
        (r"rows has shape \(\)", lambda m: m.append([1], 1)),
        (r"c has shape \(0,\)", lambda m: m.append([0, 1], np.ones(5), [])),
        (r"c\[1\] has shape \(2,\)", lambda m: m.append([0, 1], [[1] * 3, [1] * 2], [1, [1, 1]])),
        (r"a\[0\] has shape \(1,\)", lambda m: m.gaussian_forms([0, 1], [[1], [1, 1]])),
        ("call for 3", lambda m: m.gaussian_forms([0, 1], np.ones(4))),
        (r"d has shape \(0,\)", lambda m: m.gaussian_forms(0, [1, 1], [])),
        (r"e has shape \(2,\)", lambda m: m.gaussian_forms(0, [1, 1], e=[1, 2])),
        ("dtype is int32", lambda _: isokern.GrowingMatrices(1, dtype=np.int32)),
        ("reserve is 40000", lambda _: isokern.GrowingMatrices(1, reserve=40_000)),
    ],
)
def test_bad_arguments_are_named_and_change_nothing(message, call):
    growing = isokern.GrowingMatrices(2)
    growing.append([0, 1], [2 * np.eye(2), [4]])
    with pytest.raises(ValueError, match=message):
        call(growing)
    assert_array_equal(growing.gaussian_forms([0, 1], [[1, 1], [1]], 1).mean, [1, 0.25])


def test_an_interrupted_call_changes_nothing(backend, monkeypatch):
    b, a = lower(0, 30, 30), draw(1, 30)
    growing = isokern.GrowingMatrices(1, backend=backend)
    growing.append(0, b[:2, :2])
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with monkeypatch.context() as patch:
            patch.setattr(isokern._growing, "commit", SignalFirst())
            with pytest.raises(KeyboardInterrupt):
                growing.append(0, -b[2:])
            with pytest.raises(KeyboardInterrupt):
                growing.clear(0)
    finally:
        signal.signal(signal.SIGINT, previous)
    growing.append(0, b[2:])
    assert_fused(growing.gaussian_forms(0, a), a, b)


def test_no_copy_shares_the_matrices():
    with pytest.raises(TypeError, match="cannot be copied"):
        copy.copy(isokern.GrowingMatrices(1))
