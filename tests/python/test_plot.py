import matplotlib.pyplot as plt
import numpy as np
import pytest
from numpy.testing import assert_array_equal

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


def test_clusters_marks_dropped_digis():
    row, col = [1, 5, 5], [2, 6, 6]
    ax = plot.clusters(isokern.pixel_chain([0] * 3, row, col, row), row, col, [0, 1, 2])
    assert [len(marks.get_offsets()) for marks in ax.collections] == [1, 2]


def test_event_shows_every_hit(data):
    digis = np.loadtxt(data / "pixel/cms_ttbar_digis.csv.gz", int, delimiter=",", skiprows=1).T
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
