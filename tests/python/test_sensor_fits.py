"""Fits and likelihoods, from the program and from Python, against scikit-learn."""

import io
import json

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.gaussian_process import GaussianProcessRegressor, kernels

import isokern

CYCLE = "matern32(length=6h) + rbf(length=30d) * periodic(period=1d)"


def exactly(text):
    """Some releases of pandas round a number wrongly, which Python's float does not."""
    table = pd.read_csv(io.StringIO(text), keep_default_na=False)
    numbers = dict.fromkeys(table.select_dtypes(float), float)
    return pd.read_csv(io.StringIO(text), keep_default_na=False, converters=numbers)


@pytest.fixture
def hourly(program):
    """Two sensors with a daily cycle, also as the file r.csv."""
    rng = np.random.default_rng(1)
    times = pd.date_range("2024-03-01", periods=96, freq="h")
    parts = [
        pd.DataFrame({"sensor": name, "time": times}).assign(
            value=level + 3 * np.sin(np.arange(96) * np.pi / 12) + rng.normal(0, 0.3, 96)
        )
        for name, level in (("=north", 10), ("south", 20))
    ]
    table = pd.concat(parts, ignore_index=True)
    program.write("r.csv", table.to_csv(index=False))
    return table


def test_all_stations_reach_scikit_learns_optimum(program, data):
    readings = data / "gp_fit/pm10_first200.csv.gz"
    expected = pd.read_csv(data / "gp_fit/pm10_fit_matern32.csv")
    found = program.everywhere(f"gp {readings} --kernel matern32 --fit")
    assert list(found.columns[:4]) == ["sensor", "n", "lml", "status"]
    assert_array_equal(found[["sensor", "n"]], expected[["sensor", "n"]])
    assert (found.lml >= expected.free_lml - 1e-5).all()
    assert_allclose(found["mean"], expected.free_mean, atol=0.01)
    assert_array_equal(found.status == "at_bound", expected.at_bound == "noise")
    assert set(found.at_bound.dropna()) == {"noise:lower"}
    assert program.summary["fits"] == {"ok": 45, "at_bound": 14}

    # With scikit-learn's means and bounds, the optimum is the very same.
    expected[["sensor", "mean"]].to_csv(program.folder / "means.csv", index=False)
    options = "--fit --parameters-from means.csv --fix mean --bounds noise=1e-3:1e4"
    for method in ("automatic", "dense --starts 1"):
        held = program.table(f"gp {readings} --kernel matern32 {options} --method {method}")
        assert_allclose(held.lml, expected.lml_best_known, atol=1e-5, rtol=0)
        assert_array_equal(held.noise == 1e-3, expected.at_bound == "noise")


def test_the_stations_gradients_at_the_start(data, backend):
    table = pd.read_csv(data / "gp_fit/pm10_first200.csv.gz").rename(columns={"day": "t"})
    expected = pd.read_csv(data / "gp_fit/pm10_fit_matern32.csv")
    model = {"kernel": "matern32", "variance": 100, "length": 2.5, "noise": 20}
    means = table.groupby("sensor").value.mean()
    for method in ("automatic", "dense"):
        found = isokern.log_likelihood(
            table.sample(frac=1, random_state=1),
            **model,
            mean=means,
            method=method,
            backend=backend,
        )
        assert_allclose(found.log_likelihood, expected.start_lml, rtol=1e-13)
        for name, column in (("variance", "V"), ("length", "L"), ("noise", "noise")):
            assert_allclose(found.gradient[name], expected[f"start_dlog{column}"], atol=1e-9)


def test_mauna_loa(program, data):
    expected = json.loads((data / "gp_fit/mauna_loa_expected.json").read_text())
    book, v = expected["book"], expected["book"]["parameters"]
    command = (
        f"gp {data}/gp_fit/mauna_loa.csv --to 2004 --mean {expected['mean']!r} --noise {v[10]}"
        f" --kernel 'rbf(variance={v[0]}, length={v[1]}) + rbf(variance={v[2]}, length={v[3]})"
        f" * periodic(length={v[4]}, period=1) + rq(variance={v[5]}, alpha={v[6]}, length={v[7]})"
        f" + rbf(variance={v[8]}, length={v[9]})'"
    )
    found = program.everywhere(f"{command} --gradient").iloc[0]
    names = [name for name in found.index if name.startswith("d_")]
    names = [name for name in names if name not in ("d_periodic.period", "d_mean")]
    names[6:8] = names[7], names[6]  # There alpha comes before its length.
    assert abs(found.lml - book["lml"]) < 1e-6
    assert_allclose(list(found[names]), book["gradient_wrt_log"], atol=1e-5)

    at = ",".join(map(str, book["query"]))
    predicted = program.everywhere(f"{command} --at {at}")
    assert_allclose(predicted["mean"], book["mean"], atol=1e-6, rtol=0)
    assert_allclose(predicted.variance, book["latent_variance"], atol=1e-6, rtol=0)
    means = program.everywhere(f"{command} --at {at} --means-only")
    assert "variance" not in means
    assert_allclose(means["mean"], book["mean"], atol=1e-6, rtol=0)

    fitted = program.table(f"{command} --fit --fix period --starts 1").iloc[0]
    assert (fitted.status, fitted["periodic.period"]) == ("ok", 1)
    assert fitted.lml > expected["fitted"]["lml"] - 1e-5


def test_a_daily_cycle_is_fitted_written_and_read_back(program, hourly):
    fit = f"isokern gp r.csv --kernel '{CYCLE}' --fit --fix period --backend serial"
    fitted = program.run(f"{fit} --parameters p.csv --one-step")
    assert fitted.returncode == 0, fitted.stderr
    table = exactly((program.folder / "p.csv").read_text())
    assert_allclose(table.noise + table["matern32.variance"], 0.09, rtol=0.5)
    assert (table.loo_rmse < 0.4).all()
    for kernel in ("", f"--kernel '{CYCLE}'"):
        again = program.run(f"isokern gp r.csv {kernel} --parameters-from p.csv --one-step")
        assert again.stdout == fitted.stdout

    own = table.iloc[1]
    peer = GaussianProcessRegressor(
        own["matern32.variance"] * kernels.Matern(own["matern32.length"], nu=1.5)
        + own["rbf.variance"]
        * kernels.RBF(own["rbf.length"])
        * kernels.ExpSineSquared(own["periodic.length"], 1),
        alpha=own.noise,
        optimizer=None,
    ).fit(np.arange(96)[:, None] / 24, hourly.value[96:] - own["mean"])
    assert abs(peer.log_marginal_likelihood_value_ - own.lml) < 1e-6

    ours = isokern.fit_sensors(hourly, kernel=CYCLE, fixed="period", backend="serial")
    assert list(ours.table()) == list(table)
    for name in ("lml", "status", "at_bound", "loo_rmse", *ours.parameters):
        assert_array_equal(ours.table()[name], table[name])
    for bank in (ours.bank(), isokern.SensorBank.from_parameters(ours.table())):
        assert_array_equal(bank.append(hourly).mean, exactly(fitted.stdout)["mean"])


def test_held_out_readings_do_not_reach_the_fit(program, hourly):
    found = program.everywhere("gp r.csv --kernel matern52 --fit --hold-out 0.25")
    early = program.table("gp r.csv --kernel matern52 --fit --to 2024-03-04 --parameters -")
    assert_array_equal(found[["n", "lml", "noise"]], early[["n", "lml", "noise"]])

    fitted = isokern.fit_sensors(hourly, kernel="matern52", hold_out=24)
    forecast = fitted.bank().append(hourly)
    errors = (hourly.value - forecast.mean).to_numpy().reshape(2, 96)[:, 72:]
    spreads = forecast.variance.reshape(2, 96)[:, 72:] + fitted.parameters["noise"][:, None]
    densities = -(errors**2 / spreads + np.log(2 * np.pi * spreads)) / 2
    for scores in (fitted.table(), found):
        assert_array_equal(scores["held_out_n"], 24)
        assert_allclose(scores["held_out_rmse"], np.sqrt((errors**2).mean(axis=1)))
        assert_allclose(scores["held_out_log_density"], densities.mean(axis=1))
        assert_allclose(scores["held_out_within_95"], (errors**2 < 1.96**2 * spreads).mean(axis=1))


def test_a_fit_does_not_depend_on_units():
    rng = np.random.default_rng(2)
    t = np.sort(rng.uniform(0, 50, 80))
    value = np.sin(t / 2) + rng.normal(0, 0.2, 80)
    plain = isokern.fit_sensors(t=t, value=value, kernel="matern32")
    other = isokern.fit_sensors(t=1.7e9 + 3600 * t, value=1e5 + 1e-3 * value, kernel="matern32")
    assert_allclose(other.log_likelihood + 80 * np.log(1e-3), plain.log_likelihood, atol=1e-4)
    assert_allclose(other.parameters["length"], 3600 * plain.parameters["length"], rtol=1e-3)


def test_a_meter_a_stray_time_and_a_stuck_sensor():
    rng = np.random.default_rng(4)
    hours = np.arange(20_000.0)
    meter = np.cumsum(20 + np.sin(hours / 30)) + rng.normal(0, 1, len(hours))
    fitted = isokern.fit_sensors(t=hours, value=meter, kernel="matern32")
    assert_allclose(fitted.parameters["noise"], 1, rtol=0.1)

    wave = 5 * np.sin(hours[:200] / 4) + rng.normal(0, 0.5, 200)
    stray = np.append(-470_000, hours[1:200])
    fitted = isokern.fit_sensors(t=stray, value=[wave, np.full(200, 21.3)], kernel="rbf")
    assert_allclose(fitted.parameters["noise"][0], 0.25, rtol=0.3)
    assert list(fitted.status) == [isokern.FitStatus.ok, isokern.FitStatus.no_variation]


def test_a_table_of_parameters_keeps_its_kind_of_time(hourly):
    table = isokern.fit_sensors(hourly, kernel="matern32").table()
    with pytest.raises(ValueError, match="must be dates"):
        isokern.SensorBank.from_parameters(table).append("south", 1.7e9, 20)


def test_a_length_for_each_axis_is_found():
    rng = np.random.default_rng(3)
    places = rng.uniform(0, 10, (90, 2))
    value = np.sin(places[:, 0]) * np.cos(places[:, 1] / 5) + rng.normal(0, 0.05, 90)
    found = isokern.fit_sensors(
        t=places, value=value, kernel="rbf(length=[?, ?])", mean=0, dimensions=2
    )
    start = kernels.ConstantKernel() * kernels.RBF([1, 1]) + kernels.WhiteKernel(0.1)
    peer = GaussianProcessRegressor(start, alpha=0).fit(places, value)
    assert abs(found.log_likelihood[0] - peer.log_marginal_likelihood_value_) < 1e-4
    assert found.parameters["length_y"] > 3 * found.parameters["length_x"]


def test_a_fit_that_fails_says_so_and_exits_with_3(program, hourly):
    program.write("few.csv", "sensor,time,value\nlone,2024-03-01,1\n")
    outcome = program.run("isokern gp r.csv few.csv --kernel matern32 --fit --backend serial")
    assert outcome.returncode == 3
    assert exactly(outcome.stdout).status[1] == "too_few_readings"
    outcome = program.run("isokern gp r.csv --kernel matern32 --fit --most-evaluations 2")
    assert (outcome.returncode, set(exactly(outcome.stdout).status)) == (3, {"not_converged"})


@pytest.mark.usefixtures("hourly")
@pytest.mark.parametrize(
    ("options", "message"),
    [
        (
            f"--kernel '{CYCLE}' --noise 1 --one-step",
            "no value for matern32.variance, rbf.variance",
        ),
        ("--kernel 'periodic(length=1h, period=1d)' --fit", "has no unit"),
        ("--kernel periodic --fit", "period has no value"),
        ("--kernel 'rbf(length=[1,2])' --fit", "lists of 2 values"),
        ("--kernel 'rbf(length=1)' --length 2 --fit", "the kernel leaves none out"),
        ("--kernel rbf --fit --fix alpha", "no parameter 'alpha'"),
        ("--kernel rbf --fit --bounds length=2d:1h", "expected the lower first"),
        ("--kernel rbf --fit --hold-out 1.5", "a share under 1"),
        ("--kernel rbf --fit --hold-out 5 --one-step", "need --parameters"),
        ("--kernel rbf --variance 1 --length 1 --noise 1 --fix noise --one-step", "need --fit"),
        ("--kernel matern52 --parameters-from p.csv --one-step", "has the parameters of rbf"),
        ("--parameters-from p.csv --one-step", "sensor '=north' has no value for variance"),
        ("--kernel 'periodic(period=24)' --fit", "write it with its unit"),
        ("--parameters-from others.csv --one-step", "a row for none of the sensors"),
        ("--parameters-from numbers.csv --one-step", "in an unknown unit"),
        ("--parameters-from seconds.csv --one-step", "in units of 1 s"),
    ],
)
def test_mistakes_are_named(program, options, message):
    program.write("p.csv", "sensor,variance,length,noise,kernel\nsouth,1,1,1,rbf\n")
    program.write("others.csv", "sensor,variance,length,noise,kernel\n7,1,1,1,rbf\n")
    program.write("numbers.csv", "variance,length,noise,kernel,time_kind\n1,1,1,rbf,numbers\n")
    program.write("seconds.csv", "variance,length,noise,kernel,unit_seconds\n1,1,1,rbf,1\n")
    assert message in program.refusal(f"gp r.csv {options}")
