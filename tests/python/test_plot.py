import matplotlib.pyplot as plt
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import isokern
from isokern import plot


@pytest.fixture(autouse=True)
def _draw_and_close():
    plt.switch_backend("agg")
    yield
    plt.gcf().canvas.draw()
    plt.close("all")


def test_omega_shows_each_bin():
    ra, dec, *randoms = np.random.default_rng(0).uniform(0, 5, (4, 900))
    result = isokern.correlate(ra, dec, np.geomspace(0.1, 2, 6), randoms=randoms, jackknife=4)
    ax = plot.omega(result)
    assert_array_equal(ax.containers[0].lines[0].get_ydata(), result.omega)
    assert ax.get_xscale() == "log"


def in_space(**keywords):
    rng = np.random.default_rng(0)
    groups = np.repeat(rng.uniform(0, 30, (200, 3)), 5, axis=0) + rng.normal(0, 1, (1000, 3))
    randoms = isokern.Points(xyz=rng.uniform(0, 30, (3000, 3)))
    return isokern.correlate(xyz=groups, randoms=randoms, box=30, jackknife=8, **keywords)


def drawn(container):
    """The places, the values and the errors."""
    ends = np.array(container.lines[2][0].get_segments())[:, :, 1]
    return *container.lines[0].get_data(), (ends[:, 1] - ends[:, 0]) / 2


def test_multipoles_show_each_order_times_s_squared():
    poles = in_space(mode="smu", bins=[1, 3, 5], mu_bins=4).multipoles([0, 2])
    s = np.array([2, 4])
    containers = plot.multipoles(poles).containers
    for container, values, errors in zip(containers, poles.values, poles.errors, strict=True):
        assert_allclose(np.array(drawn(container), float), [s, s**2 * values, s**2 * errors])
    with pytest.raises(ValueError, match=r"plot\.multipoles"):
        plot.wp(poles)


def test_xi_is_drawn_at_the_mean_separations_and_hides_no_point():
    result = in_space(mode="r", bins="log:0.3:14:8", mean_separation=True)
    ax = plot.xi(result)
    expected = [result.mean_separation, result.xi, result.xi_err]
    assert_allclose(np.array(drawn(ax.containers[0]), float), expected)
    assert result.xi.min() < 0
    assert (ax.get_xscale(), ax.get_yscale()) == ("log", "linear")
    with pytest.raises(ValueError, match="mode='theta', not 'r'"):
        plot.omega(result)


def test_wp_and_the_map_of_xi():
    result = in_space(mode="rppi", bins=[0.25, 0.5, 1, 2, 4], pi_bins=[0, 1, 2, 3])
    ax = plot.wp(result)
    assert_allclose(
        np.array(drawn(ax.containers[0])[1:], float), [result.wp().values, result.wp().errors]
    )
    assert (ax.get_xscale(), ax.get_yscale()) == ("log", "log")
    for errors, values in (False, result.xi), (True, result.xi_err):
        mesh = plot.xi_rppi(result, errors=errors).collections[0]
        assert_array_equal(mesh.get_array().reshape(3, 4), values.T)


def test_clusters_marks_dropped_digis():
    row, col = [1, 5, 5], [2, 6, 6]
    ax = plot.clusters(isokern.pixel_chain([0] * 3, row, col, row), row, col, [0, 1, 2])
    assert [len(marks.get_offsets()) for marks in ax.collections] == [1, 2]


def test_event_shows_every_hit(data):
    digis = np.loadtxt(
        data / "tracks/cms_ttbar_digis_from_raw.csv.gz", int, delimiter=",", skiprows=1
    ).T
    geometry = isokern.Geometry(data / "pixel/cms_modules.csv.gz")
    pairs = geometry.read_layer_pairs(data / "pixel/cms_layer_pairs.csv")
    result = isokern.pixel_chain(*digis[:3], digis[4], geometry=geometry, layer_pairs=pairs)
    lines, hits = plot.event(result, most_doublets=50).collections
    assert len(hits.get_offsets()) == 12326
    assert 40 <= len(lines.get_segments()) <= 50


def test_sensor_follows_its_readings():
    bank = isokern.SensorBank(1, kernel="rbf", variance=9, length=1, noise=1e-6)
    bank.append(0, [0, 1], [2, 3])
    curve = plot.sensor(bank, 0, [0, 1], [2, 3]).lines[0].get_ydata()
    assert curve[[0, -1]] == pytest.approx([2, 3], abs=1e-4)


def test_weights_shows_every_event():
    before = np.random.default_rng(0).lognormal(size=2000)
    ax = plot.weights(before, isokern.unweight(before, events=30))
    assert [sum(bars.datavalues) for bars in ax.containers] == [2000, 30]
