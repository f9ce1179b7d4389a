"""The ways to say whose a bank's readings and queries are."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import isokern

MODEL = {"kernel": "matern32 + rbf", "variance": 1, "length": [1, 2, 3], "noise": 0.1}
TIMES = np.array([0.5, 1, 3, 2])
VALUES = np.arange(12.0).reshape(3, 4) % 5


def listed(backend):
    bank = isokern.SensorBank(3, **MODEL, backend=backend)
    return bank, bank.append(np.repeat(range(3), 4), np.tile(TIMES, 3), VALUES.ravel())


def test_one_time_or_one_row_of_times_serves_all_sensors(backend):
    expected = listed(backend)[1].mean.reshape(3, 4)
    for t in (TIMES, np.tile(TIMES, (3, 1))):
        bank = isokern.SensorBank(3, **MODEL, backend=backend)
        assert_array_equal(bank.append(t=t, value=VALUES).mean, expected)
    for sensor in (None, [0, 1, 2]):
        bank = isokern.SensorBank(3, **MODEL, backend=backend)
        steps = [bank.append(sensor, t, VALUES[:, k]).mean for k, t in enumerate(TIMES)]
        assert_array_equal(np.transpose(steps), expected)
    with pytest.raises(ValueError, match=r"value has shape \(4, 3\), expected \(3, 4\)"):
        bank.append(t=TIMES, value=VALUES.T)


def test_a_grid_has_a_row_for_each_sensor(backend):
    bank, grid = listed(backend)[0], np.linspace(-1, 4, 11)
    expected = [bank.predict(s, grid).mean for s in range(3)]
    assert_array_equal(bank.predict(t=grid).mean, expected)
    assert_array_equal(bank.predict([2, 0], grid[3]).mean, [expected[2][3], expected[0][3]])
    assert_allclose(bank.predict_mean(t=grid), expected, atol=1e-13)


@pytest.mark.parametrize("names", [["c", "a", "b"], [1007, 2, 1]])
def test_sensors_by_name(backend, names):
    bank = isokern.SensorBank(names, **MODEL, backend=backend)
    table = pd.DataFrame(
        {"sensor": np.repeat(names, 4), "t": np.tile(TIMES, 3), "value": VALUES.ravel()}
    )
    other, expected = listed(backend)
    assert_array_equal(bank.append(table).mean, expected.mean)
    assert bank.predict(names[1], 2.5).mean == other.predict(1, 2.5).mean
    with pytest.raises(ValueError, match="no sensor called '0'"):
        bank.append([names[0], 0], 9, [1, 1])
    bank.clear(names[2])
    assert_array_equal(bank.fits().readings, [4, 4, 0])


def test_four_years_of_hours_in_any_order(backend):
    hours = np.datetime64("2020-01-01T00") + np.arange(35_064)
    values = np.sin(np.arange(35_064) / 9)
    model = {"kernel": "matern52(variance=1, length=6h)", "noise": 0.01, "backend": backend}
    forward, backward = isokern.SensorBank(1, **model), isokern.SensorBank(1, **model)
    assert np.abs(forward.append(0, hours, values).mean - values)[9:].max() < 0.2
    backward.add(0, hours[::-1], values[::-1])
    assert_array_equal(
        backward.predict(0, hours[::999]).mean, forward.predict(0, hours[::999]).mean
    )


def test_parameters_by_name_overrule_the_text():
    bank = isokern.SensorBank(
        2,
        kernel="rbf(variance=2, length=1d) * periodic(period=12h)",
        noise=1,
        parameters={"periodic.length": [3, 4], "rbf.length": "6h"},
    )
    assert {name: list(values) for name, values in bank.parameters.items()} == {
        "rbf.variance": [2, 2],
        "rbf.length": [0.25, 0.25],
        "periodic.length": [3, 4],
        "periodic.period": [0.5, 0.5],
        "noise": [1, 1],
        "mean": [0, 0],
    }
    with pytest.raises(TypeError, match=r"no value is given for periodic\.length"):
        isokern.SensorBank(1, kernel="rbf * periodic(period=1)", variance=1, length=1, noise=1)


def test_pandas_labels_say_whose_a_value_is():
    variance = pd.Series({"a": 1.0, "b": 3.0})
    bank = isokern.SensorBank(["b", "a"], kernel="rbf", variance=variance, length=1, noise=1)
    bank.add(t=0, value=pd.Series({"a": 2.0, "b": 8.0}))
    assert_allclose(bank.predict(["a", "b"], 0).mean, [1, 6])
    wide = pd.DataFrame({"a": [2.0, 4], "b": [8.0, 4]}, index=[100, 200])
    bank.add(t=wide.index, value=wide)
    assert_allclose(bank.predict(t=[100, 200]).mean, [[6, 3], [1, 2]])
    with pytest.raises(ValueError, match="not with each once"):
        bank.add(t=5, value=pd.Series({"a": 1.0, "c": 1.0}))
