"""Each family on the public data, with NumPy alone."""

import gzip
import json

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import isokern


def table(path):
    return np.genfromtxt(path, delimiter=",", names=True, dtype=None, encoding="utf-8")


def mats(path):
    numbers = np.array(gzip.decompress(path.read_bytes()).split(), float)
    return numbers[3:].reshape(numbers[:3].astype(int))


def test_galaxies_of_the_whole_sky(data, backend):
    ra, dec = np.loadtxt(
        data / "sky/openngc_galaxies.csv", delimiter=",", skiprows=1, usecols=(1, 2), unpack=True
    )
    result = isokern.correlate(ra, dec, np.arange(721) / 4, backend=backend)
    assert_array_equal(result.dd, table(data / "sky/expected_openngc_720.csv")["DD"])
    assert result.omega is None


def test_the_cms_event(data, backend):
    digis = table(data / "tracks/cms_ttbar_digis_from_raw.csv.gz")
    geometry = isokern.Geometry(data / "pixel/cms_modules.csv.gz")
    result = isokern.pixel_chain(
        *(digis[name] for name in ("module", "row", "col", "electrons")),
        min_charge=[2000, 4000],
        geometry=geometry,
        layer_pairs=geometry.read_layer_pairs(data / "pixel/cms_layer_pairs.csv"),
        beam=(0, 0, 0.00005),
        backend=backend,
    )
    expected = json.loads((data / "pixel/expected.json").read_text())["cms_ttbar"]
    assert_array_equal(np.bincount(result.hits.layer), expected["hits_per_layer"])
    later = json.loads((data / "tracks/expected.json").read_text())
    doublets = later["order_free_float64_on_isokern_hits"]["doublets_without_size_cuts"]
    assert result.doublets.counts.sum() == doublets
    assert_array_equal(result.clusters.event_offsets, [0, 12285])


def test_trackml_truth_with_fractional_charges(data, backend):
    cells = table(data / "pixel/trackml_cells.csv.gz")
    place = (np.zeros(len(cells), int), cells["ch0"], cells["ch1"])
    result = isokern.pixel_chain(
        *place,
        cells["value"],
        charge_scale=1e8,
        duplicates="sum",
        links=(*place, cells["particle_id"]),
        backend=backend,
    )
    expected = json.loads((data / "pixel/expected.json").read_text())["trackml_folded"]
    assert result.duplicates.pixels.sum() == expected["repeated_pixels"]
    assert result.association.n2.sum() == expected["sum_n2"]
    checksum = (result.association.particle1 % 1000003).sum()
    assert checksum == expected["sum_first_particle_id_mod_1000003"]
    assert result.clusters.charge.sum() == pytest.approx(cells["value"].sum(), abs=1e-4)


def test_matrices(data, backend):
    folder = data / "gp/square_5_128_128"
    result = isokern.invert(mats(folder / "a.mats.gz"), backend=backend)
    assert_allclose(result.inverse, mats(folder / "aInv_f64.mats.gz"), rtol=0, atol=1e-10)
    folder = data / "gp/gaussian_100_16x16"
    terms = [mats(folder / f"{name}.mats.gz").squeeze() for name in "abcde"]
    forms = isokern.gaussian_forms(*terms, backend=backend)
    assert_allclose(forms.mean, mats(folder / "means_f64.mats.gz").ravel(), rtol=0, atol=1e-10)
    assert_allclose(forms.variance, mats(folder / "variances_f64.mats.gz").ravel(), atol=1e-10)


def test_air_quality_stations(data, backend):
    readings = table(data / "gp/pm10/readings.csv.gz")
    expected = table(data / "gp/pm10/expected_next_matern32.csv.gz")
    names = np.unique(expected["sensor"])
    own = np.sort(readings[np.isin(readings["sensor"], names)], order=["sensor", "day"])
    bank = isokern.SensorBank(
        len(names), kernel="matern32", variance=100, length=2.5, noise=20, mean=18, backend=backend
    )
    found = bank.append(np.searchsorted(names, own["sensor"]), own["day"], own["value"])
    expected = np.sort(expected, order=["sensor", "day"])
    assert_allclose(found.mean, expected["mean"], rtol=0, atol=1e-10)
    assert_allclose(found.variance, expected["variance"], rtol=0, atol=1e-10)


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_an_event_file(data, backend, tmp_path):
    output = tmp_path / "out.lhe"
    source = data / "lhe/gibuu_weighted.lhe.gz"
    report = isokern.unweight_files(source, output, events=50, input_norm="sum", backend=backend)
    assert report.events_written == output.read_text().count("</event>") == 50
    assert report.written_cross_section == pytest.approx(report.cross_section, rel=0.5)
    with pytest.raises(ValueError, match="would replace"):
        isokern.unweight_files(output, output)
