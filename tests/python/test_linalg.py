"""Solutions, factors and determinants against NumPy's, and the shapes that they take."""

import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import isokern


def draw(*shape):
    return np.random.default_rng(sum(shape)).normal(size=shape)


def positive(*shape):
    a = draw(*shape)
    return a @ a.swapaxes(-1, -2) + np.eye(shape[-1])


@pytest.mark.parametrize("n", [1, 5, 40, 150])
def test_factors_and_determinants_are_numpys(backend, n):
    a, b = draw(2, 3, n, n), positive(4, n, n)
    found, (sign, logarithm) = isokern.slogdet(a, backend=backend), np.linalg.slogdet(a)
    assert_array_equal(next(iter(found)), sign)
    assert_allclose(found.logabsdet, logarithm, rtol=1e-11)
    assert_allclose(
        isokern.slogdet(b, spd=True, backend=backend).logabsdet, np.linalg.slogdet(b)[1]
    )
    lower = isokern.cholesky(np.triu(b), triangle="upper", backend=backend).lower
    assert_allclose(lower, np.linalg.cholesky(b), atol=1e-11)


@pytest.mark.parametrize(
    ("stack", "sides"),
    [
        ((), (4, 2)),
        ((3,), (3, 4, 2)),
        ((3,), (4, 5)),
        ((), (6, 4, 2)),
        ((1,), (2, 6, 4, 1)),
        ((2, 1), (3, 4, 2)),
        ((0,), (4, 2)),
        ((3,), (3, 4, 0)),
    ],
)
def test_solve_broadcasts_as_numpy_does(backend, stack, sides):
    a, b = draw(*stack, 4, 4), draw(*sides)
    found, expected = isokern.solve(a, b, backend=backend), np.linalg.solve(a, b)
    assert found.x.shape == expected.shape
    assert_allclose(found.x, expected, rtol=1e-9)
    assert_array_equal(found.status, np.zeros(expected.shape[:-2]), strict=False)


def test_solve_takes_vectors_and_mixed_sizes(backend):
    a, b = draw(4, 4, 4), draw(4, 4)
    assert_allclose(
        isokern.solve(a, b, backend=backend).x, np.linalg.solve(a, b[..., None])[..., 0]
    )
    assert_allclose(isokern.solve(a, b[0], backend=backend).x, np.linalg.solve(a, b[0]))
    found = isokern.solve(
        [[[2]], np.ones((2, 2)), np.eye(3)], [[8], [1, 1], [1, 2, 3]], backend=backend
    )
    assert_array_equal(np.concatenate(found.x), [4, np.nan, np.nan, 1, 2, 3])
    assert list(found.status) == [0, isokern.MatrixStatus.singular, 0]


@pytest.mark.parametrize("n", [2, 3, 20, 140])
def test_forms_broadcast_and_take_columns(backend, n):
    a, b, d = draw(3, n), positive(3, n, n), draw(2, 1, n)

    def forms(*terms):
        found = isokern.gaussian_forms(*terms, backend=backend)
        return np.array([found.mean, found.variance])

    whole = forms(a, b, np.full((3, n), 0.5), a, np.full(3, 2.0))
    assert_allclose(
        whole[0], (a[:, None] @ np.linalg.solve(b + np.eye(n) / 2, a[..., None])).ravel()
    )
    assert_array_equal(forms(a[..., None], b, 0.5, a[..., None], np.full((3, 1, 1), 2)), whole)
    assert_array_equal(
        forms(a[0], b[0], None, None, [1, 2]), forms(a[[0, 0]], b[0], None, None, [1, 2])
    )
    assert_array_equal(forms(a[0, :, None], b[[0] * 4]), forms(a[0], b[[0] * 4]))
    assert_array_equal(forms(a, b[0], None, a), forms(a, b[[0, 0, 0]], None, a))
    assert_array_equal(forms(a, b, None, d)[:, 1], forms(a, b, None, d[1].repeat(3, 0)))


def test_a_python_number_keeps_float32():
    ones = np.ones((2, 1, 1), np.float32)
    assert isokern.gaussian_forms(ones, ones, 0.1, ones, 1).mean.dtype == np.float32


def test_the_plain_schedule_gives_the_same_bits(backend):
    a = draw(9, 30, 30)
    assert_array_equal(
        isokern.invert(a, backend=backend + ":plain").inverse, isokern.invert(a).inverse
    )


def test_a_result_can_be_pickled_before_its_statuses_are_read():
    found = pickle.loads(pickle.dumps(isokern.invert([[0.0]])))
    assert found.status == isokern.MatrixStatus.singular
    assert not hasattr(found, "statuses")


@pytest.mark.parametrize(
    ("message", "call"),
    [
        (r"b has shape \(3,\)", lambda: isokern.solve(np.eye(2), np.ones(3))),
        ("does not broadcast", lambda: isokern.solve(draw(3, 2, 2), draw(4, 2, 1))),
        (
            r"c has shape \(2, 1\)",
            lambda: isokern.gaussian_forms(draw(2, 2), draw(2, 2, 2), draw(2, 1)),
        ),
        (
            r"batch of e has shape \(3,\)",
            lambda: isokern.gaussian_forms(draw(2, 2), draw(2, 2, 2), e=draw(3)),
        ),
        ("each matrix's rows", lambda: isokern.solve([np.eye(1), np.eye(2)], [[1], [1]])),
    ],
)
def test_shapes_that_do_not_fit_are_named(message, call):
    with pytest.raises(ValueError, match=message):
        call()
