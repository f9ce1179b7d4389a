import os

import astropy.units as u
import numpy as np
import pandas as pd
import pytest
from astropy.table import Column, MaskedColumn
from numpy.testing import assert_allclose, assert_array_equal

import isokern

DEC = np.arange(41) / 4
EDGES = [0, 0.3, 0.6]
FORMS = {
    "list": list,
    "pandas": lambda x: pd.Series(x, index=range(100, 141)),
    "nullable pandas": lambda x: pd.Series(x, dtype="Float64"),
    "big-endian": lambda x: Column(x.astype(">f8")),
    "strided": lambda x: np.repeat(x, 2)[::2],
    "reversed": lambda x: x[::-1],
    "float32": lambda x: x.astype(np.float32),
    "read-only": lambda x: np.frombuffer(x.tobytes()),
    "radians": lambda x: (x * u.deg).to(u.rad),
    "arcminutes": lambda x: Column(x * 60, unit="arcmin"),
}


@pytest.mark.parametrize("form", FORMS)
def test_columns_in_any_form(form):
    assert_array_equal(isokern.correlate([10] * 41, FORMS[form](DEC), EDGES).dd, [40, 39])


def test_a_cross_correlation_and_given_patches():
    points = isokern.Points(0 * DEC, DEC, patch=np.arange(41) // 21)
    result = isokern.correlate(
        *points[:2], EDGES, patch=points.patch, randoms=points, cross=points, cross_randoms=points
    )
    assert_array_equal([result.dd, result.rd], [[40, 39]] * 2)
    assert_array_equal(result.covariance, np.zeros((2, 2)))


def test_stacks_of_any_shape_order_and_precision(backend):
    a = np.random.default_rng(0).normal(size=(3, 4, 5, 5))
    for given in (a, a.swapaxes(-1, -2), a[1, 2], a[:0], a.astype(">f4"), (9 * a).astype(int)):
        result = isokern.invert(given, backend=backend)
        assert result.inverse.dtype == (np.float32 if given.itemsize == 4 else np.float64)
        assert_array_equal(result.status, np.zeros(given.shape[:-2]))
        assert_allclose(result.inverse, np.linalg.inv(given.astype(float)), rtol=1e-3, atol=1e-3)


def test_mixed_sizes(backend):
    b = [[[4]], np.ones((2, 2)), 2 * np.eye(3)]
    result = isokern.invert(b, spd=True, backend=backend)
    assert list(result.status) == [0, isokern.MatrixStatus.not_positive_definite, 0]
    assert_array_equal(result.inverse[2], np.eye(3) / 2)
    ones = [np.ones(n) for n in (1, 2, 3)]
    assert_array_equal(isokern.gaussian_forms(ones, b, d=ones).mean, [0.25, np.nan, 1.5])


def test_events_and_duplicates(backend):
    digis = ([2, 2, 2], [5, 5, 5], [1, 1, 1], [7, 9, 8])
    options = {"event_offsets": [0, 0, 2, 3], "duplicates": "max", "backend": backend}
    found = isokern.find_duplicates(*digis, **options)
    assert_array_equal(found.keep, [False, True, True])
    assert_array_equal(found.digis[:, 2], [0, 2, 0])
    clusters = isokern.pixel_chain(*digis, **options, min_charge=8.5).clusters
    assert_array_equal(clusters.event_offsets, [0, 0, 1, 1])
    assert len(isokern.pixel_chain([], [], [], [], backend=backend).clusters.size) == 0


def test_streams_merge_into_one_sample(backend):
    weights = np.random.default_rng(5).lognormal(size=5000)
    first, second = (isokern.Unweighter(events=70, seed=2, backend=backend) for _ in range(2))
    second.skip_to(3000)
    first.push(weights[:3000], np.full(3000, 2, np.float32), constant=0.5)
    assert second.push(weights[3000:]).index.min() >= 3000
    first.merge(second)
    merged, whole = first.finish(), isokern.unweight(weights, events=70, seed=2)
    assert_array_equal([merged.index, merged.weight], [whole.index, whole.weight])
    assert merged.statistics == whole.statistics
    assert whole.statistics.cross_section == pytest.approx(weights.mean())


def bank(sensors=2, length=1):
    return isokern.SensorBank(sensors, kernel="rbf", variance=1, length=length, noise=1)


def test_a_mask_clears_the_sensors_that_it_marks():
    sensors = bank()
    sensors.append(0, 1.0, 2.0)
    sensors.append(1, 1.0, np.inf)
    sensors.clear(sensors.fits().status != 0)
    assert_array_equal(sensors.fits().readings, [1, 0])


def test_errors_do_not_depend_on_how_patches_are_numbered():
    ra, dec, *randoms = np.random.default_rng(0).uniform(0, 4, (4, 400))

    def errors(label):
        footprint = (*randoms, None, label(randoms[0] // 1))
        return isokern.correlate(ra, dec, EDGES, patch=label(ra // 1), randoms=footprint).omega_err

    assert_array_equal(errors(lambda p: 100 * p + 1), errors(lambda p: p))


def test_counts_may_be_floats_and_links_one_array():
    assert len(isokern.unweight(np.ones(200), events=1e2).index) == 100
    links = np.array([[0], [1], [2], [9]])
    assert list(isokern.pixel_chain([0], [1], [2], [5], links=links).association.particle1) == [9]


REFUSALS = {
    "seed is None": lambda: isokern.Unweighter(seed=None),
    "dec 91": lambda: isokern.correlate([0], [91], EDGES),
    r"dec has shape \(2,\)": lambda: isokern.correlate([0], [1, 2], EDGES),
    "masked": lambda: isokern.correlate(MaskedColumn([1], mask=[True]), [0], EDGES),
    "must rise": lambda: isokern.correlate([0], [0], [2, 1]),
    "needs randoms": lambda: isokern.correlate([0], [0], EDGES, jackknife=2),
    "estimator is 'ls'": lambda: isokern.correlate([0], [0], EDGES, estimator="ls"),
    "no backend 'hip'": lambda: isokern.invert([[1]], backend="hip"),
    "expected .*n, n": lambda: isokern.invert(np.ones((2, 3))),
    "a has shape": lambda: isokern.gaussian_forms(np.ones(3), np.eye(2)),
    "row holds -1": lambda: isokern.pixel_chain([0], [-1], [0], [1]),
    "charge holds fractions": lambda: isokern.pixel_chain([0], [0], [0], [0.5]),
    "lost digits": lambda: isokern.pixel_chain(
        [0], [0], [0], [1], links=([0], [0], [0], [2.0**60])
    ),
    "digi 0 is outside.*row 65535": lambda: isokern.pixel_chain([0], [65535], [0], [1]),
    "sensor.* 2": lambda: bank().append(2, [0], [0]),
    "value has shape": lambda: bank().append(0, [0], [0, 1]),
    "sensors is 2147483648": lambda: bank(2**31),
    r"length has shape \(3,\)": lambda: bank(length=[1, 2, 3]),
    "length has masked": lambda: bank(length=np.ma.array([5, 2], mask=[1, 0])),
    "length has the unit km": lambda: bank(length=1 * u.km),
    "t has a unit, so length needs one": lambda: bank().predict(0, [12] * u.hour),
    "a has masked": lambda: isokern.invert([np.ma.array([[1]], mask=True)] * 2),
    "charge_scale is 0": lambda: isokern.pixel_chain([0], [0], [0], [1], charge_scale=0),
    "need layer_pairs": lambda: isokern.pixel_chain([0], [0], [0], [1], max_z0=1),
    "need a geometry": lambda: isokern.pixel_chain([0], [0], [0], [1], beam=(1, 0, 0)),
    "patch needs randoms": lambda: isokern.correlate([0], [0], EDGES, patch=[0]),
    "index is 0.5": lambda: isokern.Unweighter(seed=1).skip_to(0.5),
    "absent.lhe": lambda: isokern.unweight_files("absent.lhe", os.devnull),
    "event 1 is NaN": lambda: isokern.unweight([1, np.nan]),
    "at most one": lambda: isokern.Unweighter(events=1, budget=1, seed=1),
    "absent": lambda: isokern.Geometry("absent.csv"),
}


@pytest.mark.parametrize("message", REFUSALS)
def test_bad_arguments_name_their_cause(message):
    with pytest.raises(ValueError, match=message):
        REFUSALS[message]()


def test_complex_numbers_are_not_truncated():
    with pytest.raises(TypeError, match="real numbers"):
        isokern.invert([[1j]])
