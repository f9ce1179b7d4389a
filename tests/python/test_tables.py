"""Tables, objects that are used again, and arrays that offer only DLPack."""

import inspect
import typing

import astropy.units as u
import numpy as np
import pandas as pd
import pytest
from astropy.table import QTable, Table
from numpy.testing import assert_array_equal

import isokern

EDGES = [0.1, 0.5, 1]
TABLES = [pd.DataFrame, Table, dict, lambda columns: np.array(Table(columns))]


def sky(seed, size=300):
    ra, dec, weight = np.random.default_rng(seed).uniform(1, 5, (3, size))
    return {"RA": ra, "Dec": dec, "w_fkp": weight, "region": (ra // 1).astype(int)}


@pytest.mark.parametrize("table", TABLES)
def test_a_table_is_its_columns(table):
    data, randoms = sky(1), sky(2)
    ra, dec, weight, patch = data.values()
    footprint = isokern.Points(
        randoms["RA"], randoms["Dec"], weight=randoms["w_fkp"], patch=randoms["region"]
    )
    expected = isokern.correlate(ra, dec, EDGES, weight=weight, patch=patch, randoms=footprint)
    found = isokern.correlate(
        table(data), bins=EDGES, randoms=table(randoms), weight="w_fkp", patch="region"
    )
    assert_array_equal([found.omega, found.omega_err], [expected.omega, expected.omega_err])


def test_a_tables_units_are_honoured_and_its_weights_not_passed_over():
    table = QTable({"ra": [0, 0], "dec": [0, 45.0]}, units={"ra": "arcmin", "dec": "arcmin"})
    assert list(isokern.correlate(table, bins=EDGES).dd) == [0, 1]
    table["WEIGHT"] = [1, 2]
    with pytest.warns(UserWarning, match="weights that is not used"):
        isokern.correlate(table, bins=EDGES)
    with pytest.raises(ValueError, match="randoms table has no column WEIGHT; it has RA, Dec"):
        isokern.correlate(table, bins=EDGES, weight="WEIGHT", randoms=sky(1))


def test_a_catalogue_serves_many_calls(backend):
    data, randoms = ((*sky(seed).values(),)[:2] for seed in (1, 2))
    expected = isokern.correlate(*data, EDGES, randoms=randoms, jackknife=4)
    first = isokern.Catalogue(*data, patch=expected.patch, backend=backend)
    second = isokern.Catalogue(*randoms, patch=expected.random_patch, backend=backend)
    for _ in range(2):
        found = isokern.correlate(first, bins=EDGES, randoms=second)
        assert_array_equal(found.covariance, expected.covariance)
    crossed = isokern.correlate(*data, EDGES, cross=data)
    assert_array_equal(isokern.correlate(first, bins=EDGES, cross=first).dd, crossed.dd)
    with pytest.raises(ValueError, match="patches that it was made with"):
        isokern.correlate(*data, EDGES, randoms=second, jackknife=4)


@pytest.mark.parametrize("table", TABLES)
def test_digis_and_links_as_tables_with_events(table):
    places = {"module": [3, 3, 3], "row": [1, 1, 2], "col": [1, 1, 1]}
    digis = table({"event": [7, 9, 9], **places, "charge": [5, 6, 7]})
    links = table({"event": [8, 9, 9], **places, "particle_id": [1, 2, 2]})
    found = isokern.pixel_chain(digis, links=links)
    assert list(found.clusters.event_offsets) == [0, 1, 1, 2]
    assert list(found.association.particle1) == [0, 2]
    with pytest.raises(ValueError, match="order of event"):
        isokern.pixel_chain(table({"event": [9, 7, 9], **places, "charge": [5, 6, 7]}))


def test_no_column_that_tells_events_apart_is_passed_over():
    digis = pd.DataFrame({"evt": [1, 2], "det": 5, "ch0": 1, "ch1": 1, "adc": 9, "tot": 4})
    for table in (digis, digis.set_index("evt")):
        assert list(isokern.pixel_chain(table).clusters.charge) == [9, 9]
    assert list(isokern.pixel_chain(digis, charge="tot").clusters.charge) == [4, 4]
    assert list(isokern.pixel_chain(digis, charge=[1, 2]).clusters.charge) == [1, 2]
    one = digis.assign(evt=1)
    for table in (one.assign(run=[1, 2]), one.assign(lumi=[1, 2]), one.assign(layer_id=[1, 2])):
        assert list(isokern.pixel_chain(table).clusters.charge) == [9, 9]
    for name in ("evnr", "frame"):
        with pytest.raises(ValueError, match=f"column {name} tells apart"):
            isokern.pixel_chain(digis.rename(columns={"evt": name}))
    uproot = (
        digis.drop(columns="evt").assign(entry=[0, 1], subentry=0).set_index(["entry", "subentry"])
    )
    assert list(isokern.pixel_chain(uproot).clusters.event_offsets) == [0, 1, 2]


def test_acts_cells_are_summed_and_their_times_kept_apart():
    cells = pd.DataFrame(
        {
            "geometry_id": 2**60,
            "channel0": 1,
            "channel1": 1,
            "timestamp": [0, 0, 25],
            "value": [1, 2, 4],
        }
    )
    assert list(isokern.pixel_chain(cells).clusters.charge) == [3, 4]
    assert list(isokern.pixel_chain(cells, duplicates="drop-all").clusters.charge) == [4]


def test_a_geometry_from_arrays_knows_det_ids_and_invalid_digis():
    shifts = dict.fromkeys(["shift_x", "shift_y", "charge_width_x", "charge_width_y"], 0)
    geometry = isokern.Geometry(
        module=[0, 1],
        det_id=[303042564, 303042568],
        layer=[0, 1],
        centre=[[3, 0, 0], [7, 0, 0]],
        u=[0, 1, 0],
        v=[0, 0, 1],
        rows=672,
        cols=434,
        pitch_x=0.0025,
        pitch_y=0.01,
        **shifts,
    )
    digis = {"detId": [303042568, 9999], "row": [100, 0], "col": [200, 0], "adc": [50, 0]}
    hits = isokern.pixel_chain(digis, geometry=geometry).hits
    assert (*hits.x, *hits.y, *hits.z) == pytest.approx((7, -0.58875, -0.165))
    with pytest.raises(ValueError, match="no gains"):
        isokern.pixel_chain(digis, geometry=geometry, min_charge=4000)


@pytest.mark.parametrize("ids", [[3, 2**32 - 1], [3, 2**63 + 1]])
def test_a_list_keeps_every_id(ids):
    assert isokern.pixel_chain(ids, [1, 1], [1, 1], [5, 5]).clusters.module.tolist() == ids


def test_a_named_weight_holds_for_catalogues_too():
    data, randoms = sky(1), sky(2)
    expected = isokern.correlate(data, bins=EDGES, randoms=randoms, weight="w_fkp").omega
    weighted = isokern.Catalogue(data, weight="w_fkp")
    assert_array_equal(
        isokern.correlate(weighted, bins=EDGES, randoms=randoms, weight="w_fkp").omega, expected
    )
    unweighted = isokern.Catalogue(randoms, weight="none")
    with pytest.raises(ValueError, match="made without weights"):
        isokern.correlate(data, bins=EDGES, randoms=unweighted, weight="w_fkp")


@pytest.mark.parametrize("ids", [[0, 1, 2], [5, 70_000, 1_600_000], [7, 2**32 - 1, 2**64 - 1]])
def test_any_ids_name_modules(backend, ids):
    rng = np.random.default_rng(0)
    number, row, col, charge = rng.integers(0, 3, 500), *rng.integers(0, 20, (3, 500))
    chain, ids = isokern.PixelChain(duplicates="sum", backend=backend), np.array(ids, np.uint64)

    def run(module):
        links = (module, row, col, charge, [0, 200, 500])
        return chain(module, row, col, charge, event_offsets=[0, 200, 500], links=links)

    expected, found = run(number), run(ids[number])
    assert_array_equal(found.clusters.module, ids[expected.clusters.module])
    assert_array_equal(found.clusters.of_digi, expected.clusters.of_digi)
    assert_array_equal(found.association.shares, expected.association.shares)
    assert_array_equal(found.duplicates.modules, ids)
    assert_array_equal(found.duplicates.repeats, expected.duplicates.repeats)
    if ids[-1] < 2**24:
        assert_array_equal(found.duplicates.pixels[:, ids], expected.duplicates.pixels)


def test_readings_as_a_table():
    bank = isokern.SensorBank(2, kernel="rbf", variance=3, length=1, noise=1)
    readings = pd.DataFrame({"sensor": [1], "time": [0], "value": [4]})
    bank.append(readings)
    assert bank.predict(readings).mean == 3


def test_dates_and_lengths_with_units(backend):
    def forecasts(length, t, value=(1.0, np.nan, 3.0)):
        bank = isokern.SensorBank(
            1, kernel="matern32", variance=3, length=length, noise=1, backend=backend
        )
        found = bank.append(0, t, value)
        return [*found.mean, *found.variance]

    expected = forecasts(0.25, 19783 + np.array([0, 0.125, 0.25]))
    dates = pd.date_range("2024-03-01", periods=3, freq="3h")
    tokyo = dates.tz_localize("UTC").tz_convert("Asia/Tokyo")
    for t in (
        dates,
        dates.to_numpy().astype("M8[h]"),
        pd.Series(tokyo),
        list(tokyo),
        dates - dates[0],
        [0, 3, 6] * u.hour,
    ):
        for length in ("6h", pd.Timedelta("6h"), np.timedelta64(6, "h"), 360 * u.min):
            assert forecasts(length, t) == expected
    for value in (
        [1, None, 3],
        pd.Series([1, pd.NA, 3], dtype="Float64"),
        np.ma.array([1, 2, 3], mask=[0, 1, 0]),
    ):
        assert forecasts(0.25, dates, value) == expected
    bank = isokern.SensorBank(1, kernel="rbf", variance=1, length="1d", noise=1)
    bank.append(0, tokyo, [1, 2, 3])
    for t, message in (
        (dates, "without a zone"),
        ([1.0], "plain numbers"),
        (tokyo.insert(0, pd.NaT), "NaT"),
    ):
        with pytest.raises(ValueError, match=message):
            bank.predict(0, t)


@pytest.mark.parametrize("window", [None, 20])
def test_a_noise_for_each_reading(backend, window):
    t, value, noise = np.random.default_rng(1).uniform(0, 5, (3, 50))
    model = {"kernel": "matern12", "variance": 2, "length": 1, "noise": 0.5}
    bank = isokern.SensorBank(1, **model, window=window, own_noise=True, backend=backend)
    bank.append(0, t[:3], value[:3], noise[:3])
    bank.append(0, t[3:], value[3:], noise[3:])
    t, value, noise = (each[-(window or 50) :] for each in (t, value, noise))
    covariance = 2 * np.exp(-abs(t[:, None] - t)) + np.diag(0.5 + noise)
    expected = 2 * np.exp(-abs(t - 2.5)) @ np.linalg.solve(covariance, value)
    assert bank.predict(0, 2.5).mean == pytest.approx(expected, rel=1e-12)
    with pytest.raises(ValueError, match="own_noise"):
        isokern.SensorBank(1, **model).append(0, 0, 1, 1)


class OnlyDlpack:
    def __init__(self, array):
        self.__dlpack__, self.array = array.__dlpack__, array

    def __dlpack_device__(self):
        return self.array.__dlpack_device__()


def test_an_array_that_offers_only_dlpack():
    assert isokern.invert(OnlyDlpack(np.array([[4.0]]))).inverse == 0.25


@pytest.mark.parametrize(
    ("job", "function"),
    [
        ("correlate", isokern.correlate),
        ("matrices", isokern.invert),
        ("pixel", isokern.pixel_chain),
        ("pixel", isokern.PixelChain.__init__),
        ("truth", isokern.compare_with_truth),
        ("model", isokern.SensorBank.__init__),
        ("fitting", isokern.fit_sensors),
        ("files", isokern.unweight_files),
    ],
)
def test_a_function_has_every_option_of_its_job(job, function):
    def words_in(kind):
        if typing.get_origin(kind) is typing.Literal:
            return {str(word) for word in typing.get_args(kind)}
        return set().union(*map(words_in, typing.get_args(kind)))

    for name, (_, text, words) in isokern._core.options[job].items():
        assert words_in(inspect.signature(function).parameters[name].annotation) == set(words)
        assert text in " ".join(function.__doc__.split())
