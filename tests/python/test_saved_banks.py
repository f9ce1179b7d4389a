"""Banks that are saved and resumed, by the program and from Python."""

import copy
import pickle
import shutil

import h5py
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import isokern

FILTERED = "--kernel matern32 --variance 4 --length 6h --noise 0.1 --mean 20"
DENSE = "--kernel 'rbf(length=2d) * periodic(length=1, period=1d)' --variance 4 --noise 0.1"
SPLIT = "2024-03-03T02:00"


@pytest.fixture
def readings(program):
    """As all.csv, and in two as early.csv and late.csv. One sensor ends, and one begins late."""
    rng = np.random.default_rng(1)
    times = pd.date_range("2024-03-01", periods=80, freq="h")
    spans = {"a": times, "b": times[:20], "c": times[60:], "d": times[::3].repeat(2)}
    table = pd.concat(pd.DataFrame({"sensor": s, "time": own}) for s, own in spans.items())
    table["value"] = rng.normal(20, 2, len(table)).round(2)
    table["sigma"] = rng.uniform(0, 1, len(table)).round(2)
    table["x"], table["y"] = rng.uniform(0, 5, (2, len(table))).round(2)
    for name, rows in (
        ("all", table),
        ("early", table[table.time < SPLIT]),
        ("late", table[table.time >= SPLIT]),
    ):
        program.write(f"{name}.csv", rows.to_csv(index=False))
    return table


def lines(program, arguments, backend="serial"):
    outcome = program.run(f"isokern gp {arguments} --value-column value --backend {backend}")
    assert outcome.returncode == 0, outcome.stderr
    return outcome.stdout.splitlines()[1:]


@pytest.mark.usefixtures("readings")
@pytest.mark.parametrize(
    ("model", "columns"),
    [
        (FILTERED, ""),
        (f"{FILTERED} --window 33", "--sigma-column sigma"),
        (DENSE, "--sigma-column sigma"),
        (f"{DENSE} --window 25", ""),
        ("--kernel rbf --variance 4 --length 2 --noise 1 --window 25", "--x-column x --y-column y"),
    ],
)
def test_a_resumed_run_has_the_bytes_of_an_unbroken_one(program, backend, model, columns):
    whole = lines(program, f"all.csv {model} {columns} --one-step --save whole.h5")
    lines(program, f"all.csv {model} {columns} --save alone.h5")
    assert (program.folder / "alone.h5").read_bytes() == (program.folder / "whole.h5").read_bytes()
    first = lines(program, f"early.csv {model} {columns} --one-step --save early.h5")
    for later, again in (("late.csv", model), ("all.csv", "")):
        shutil.copy(program.folder / "early.h5", program.folder / "bank.h5")
        options = f"{later} {again} {columns} --one-step --resume bank.h5 --save bank.h5"
        second = lines(program, options, backend)
        assert sorted(first + second, key=lambda line: line[:3]) == whole
        assert (program.folder / "bank.h5").read_bytes() == (
            program.folder / "whole.h5"
        ).read_bytes()

    program.write("at.csv", "time,x,y\n2024-03-02T01:30,1,2\n2024-03-05T00:00,3,1\n")
    asked = lines(program, f"all.csv {model} {columns} --at at.csv")
    assert lines(program, f"late.csv {columns} --resume early.h5 --at at.csv", backend) == asked
    assert lines(program, "--resume whole.h5 --at at.csv", backend) == asked


@pytest.mark.usefixtures("readings")
def test_late_readings_join_those_that_were_saved(program):
    whole = lines(program, f"all.csv {FILTERED} --one-step --save whole.h5")
    lines(program, f"late.csv {FILTERED} --save bank.h5")
    early = lines(program, "early.csv --resume bank.h5 --one-step --save bank.h5")
    assert early == [line for line in whole if line.split(",")[1] < SPLIT]
    assert (program.folder / "bank.h5").read_bytes() == (program.folder / "whole.h5").read_bytes()
    fit = "--kernel matern12 --fit --parameters -"
    lines(program, f"early.csv {fit} --save fitted.h5")
    assert lines(program, f"late.csv {fit} --resume fitted.h5") == lines(program, f"all.csv {fit}")


@pytest.mark.usefixtures("readings")
@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("late.csv --kernel matern52", "the saved bank has matern32"),
        ("late.csv --length 7h", "was saved with 0.25"),
        ("late.csv --mean 0", "was saved with 20"),
        ("late.csv --window 9", "the saved bank has 40"),
        ("late.csv --method dense", "has --method automatic"),
        ("late.csv --sigma-column sigma", "those of the saved bank had none"),
        ("late.csv --x-column x --y-column y", "inputs are times"),
        ("late.csv --fit", "the saved windows have dropped"),
        ("numbers.csv", "but the readings have numbers"),
        ("zoned.csv", "the saved bank's times had none"),
        ("late.csv --from 2024-03-03", "--from and --to leave out"),
        ("joined.csv", "the sensors 'a' and 'a/no2'"),
    ],
)
def test_what_contradicts_a_saved_bank_is_refused_and_leaves_it_alone(program, options, message):
    lines(program, f"early.csv {FILTERED} --window 40 --save bank.h5")
    before = (program.folder / "bank.h5").read_bytes()
    for name, time in (
        ("numbers", "5"),
        ("zoned", "2024-04-01T00:00+09:00"),
    ):
        program.write(f"{name}.csv", f"sensor,time,value\na,{time},1\n")
    program.write(
        "joined.csv", "sensor,parameter,time,value\na,no2,2024-04-01,1\na,o3,2024-04-01,2\n"
    )
    common = "--value-column value --one-step --resume bank.h5 --save bank.h5"
    assert message in program.refusal(f"gp {options} {common}")
    assert (program.folder / "bank.h5").read_bytes() == before


@pytest.mark.usefixtures("readings")
def test_a_range_applies_to_saved_readings_too(program):
    lines(program, f"all.csv {FILTERED} --save bank.h5")
    query = f"--from 2024-03-01T05:00 --to {SPLIT} --at {SPLIT}"
    assert lines(program, f"--resume bank.h5 {query}") == lines(
        program, f"all.csv {FILTERED} {query}"
    )
    assert "--save would then lose" in program.refusal(
        f"gp --resume bank.h5 {query} --save bank.h5"
    )


@pytest.mark.usefixtures("readings")
def test_a_full_window_takes_late_readings_with_a_warning(program):
    lines(program, f"early.csv {FILTERED} --window 40 --save bank.h5")
    program.write("r.csv", "sensor,time,value\na,2024-03-01,1\na,2024-03-02T10:00,1\n")
    assert list(program.table("gp r.csv --resume bank.h5 --one-step").n) == [40]
    assert (program.summary["before_window"], program.summary["simultaneous"]) == (1, 1)
    assert len(program.summary["warnings"]) == 2


@pytest.mark.usefixtures("readings")
def test_a_new_sensor_of_a_fitted_bank(program):
    lines(program, "early.csv --kernel matern12 --fit --parameters p.csv --save bank.h5")
    program.write("r.csv", "sensor,time,value,sigma\nnew,2024-04-01,1,0\n")
    assert "--median-for-new" in program.refusal("gp r.csv --resume bank.h5 --one-step")
    first = program.table("gp r.csv --resume bank.h5 --one-step --median-for-new").iloc[0]
    fitted = pd.read_csv(program.folder / "p.csv")
    assert_allclose([first["mean"], first.variance], fitted[["mean", "variance"]].median())

    assert program.run("isokern gp r.csv --resume bank.h5 --fit --save bank.h5").returncode == 3
    program.table("gp --resume bank.h5 --at 2024-04-02")
    assert "such as 'new'" in program.summary["warnings"][0]
    with pytest.warns(UserWarning, match="such as 'new'"):
        isokern.SensorBank.load(program.folder / "bank.h5")


def small_bank(**options):
    bank = isokern.SensorBank(
        ["north", "süd"], kernel=["rbf", "matern32"], variance=2, length="6h", noise=0.1, **options
    )
    hours = np.datetime64("2024-03-01T00") + np.arange(40)
    bank.add(t=hours, value=np.arange(80).reshape(2, 40) % 7)
    return bank


def next_step(bank):
    forecast = bank.append(t=np.datetime64("2024-03-02T18"), value=[1, 2])
    return [forecast.mean, forecast.variance, bank.fits().log_likelihood]


@pytest.mark.parametrize("window", [None, 33])
def test_copies_pickles_and_files_go_on_with_the_same_bits(tmp_path, backend, window):
    bank = small_bank(window=window, backend="serial")
    bank.save(tmp_path / "bank.h5")
    others = [
        copy.copy(bank),
        copy.deepcopy(bank),
        pickle.loads(pickle.dumps(bank)),
        isokern.SensorBank.load(tmp_path / "bank.h5", backend=backend),
    ]
    expected = next_step(bank)
    for other in others:
        assert other.names == ("north", "süd")
        assert_array_equal(next_step(other), expected)
        with pytest.raises(ValueError, match="had dates without a zone"):
            other.append("north", 5.0, 1.0)


def test_the_program_and_python_read_each_others_banks(program):
    bank = small_bank()
    bank.save(program.folder / "bank.h5")
    program.write("r.csv", "sensor,time,value\nnorth,2024-03-02T18:00,1\nsüd,2024-03-02T18:00,2\n")
    rows = lines(program, "r.csv --resume bank.h5 --one-step --save bank.h5")
    assert [float(row.split(",")[3]) for row in rows] == list(next_step(bank)[0])
    assert_array_equal(
        next_step(isokern.SensorBank.load(program.folder / "bank.h5")), next_step(bank)
    )


def test_the_stored_file_of_version_1_opens_whole(project):
    path = project / "tests/gp/bank_version_1.h5"
    with h5py.File(path) as file:
        assert (file.attrs["format"], file.attrs["version"]) == (b"isokern sensor bank", 1)
        assert_array_equal(file["parameters"], [[2, 0.25, 0.1, 0]] * 2)
        assert_array_equal(file["values"][:33], np.arange(7, 40) % 7)
        assert_array_equal(file["factor_rows"], [33, 0])
    stored = isokern.SensorBank.load(path)
    assert stored.names == ("north", "süd")
    assert_allclose(next_step(stored), next_step(small_bank(window=33)), rtol=1e-12)


def test_no_damage_passes_unseen(tmp_path):
    path = tmp_path / "bank.h5"
    small_bank(window=33, backend="serial").save(path)
    whole = path.read_bytes()
    refused = 0
    for place in range(0, len(whole), 23):
        path.write_bytes(whole[:place] + bytes([whole[place] ^ 4]) + whole[place + 1 :])
        try:
            isokern.SensorBank.load(path, backend="serial").save(path)
        except ValueError:
            refused += 1
        else:
            assert path.read_bytes() == whole, place
    assert refused > 0.7 * len(whole) / 23
    for damaged, message in ((whole[:-9], "bank.h5"), (b"sensor,t\n", "no HDF5 file")):
        path.write_bytes(damaged)
        with pytest.raises(ValueError, match=message):
            isokern.SensorBank.load(path)


@pytest.mark.parametrize(
    ("name", "value", "message"),
    [("version", 2, "use a later one"), ("window", 5, "more than the window")],
)
def test_a_later_or_contradictory_file_is_refused(program, name, value, message):
    small_bank().save(program.folder / "bank.h5")
    with h5py.File(program.folder / "bank.h5", "r+") as file:
        file.attrs[name] = value
    assert message in program.refusal("gp --resume bank.h5 --at 2024-03-05")
