"""Tracks against particles whose fates are known by construction, and the pictures of that."""

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from helices import BARREL, hits_of, particles
from numpy.testing import assert_allclose, assert_array_equal

import isokern
from isokern import plot

JOB = {"layer_pairs": BARREL, "tracks": True}
BINS = {"pt_bins": [1, 3, 9], "eta_bins": [-1, 0, 1]}
MADE = particles(10, events=2).assign(pt=np.tile([2.0] * 4 + [5.0] * 6, 2))


def spoilt_hits():
    """In each event particle 1 is lost, 2 leaves a fake, and 10 has the hits of 9 as well."""
    hits = hits_of(MADE)
    hits.loc[(hits.particle_id == 1) & hits.layer.isin([1, 2]), "z"] += 5
    hits.loc[(hits.particle_id == 2) & (hits.layer > 1), "particle_id"] = 0
    return hits.replace({"particle_id": {9: 10}})


@pytest.fixture
def result(backend):
    return isokern.pixel_chain(spoilt_hits(), **JOB, backend=backend)


@pytest.fixture(autouse=True)
def _draw_and_close():
    plt.switch_backend("agg")
    yield
    plt.gcf().canvas.draw()
    plt.close("all")


def counts(rate):
    return np.array([rate.count, rate.total]).T.tolist()


def test_rates_and_each_tracks_particle(result):
    quality = isokern.compare_with_truth(result, MADE, **BINS)
    assert counts(quality.efficiency) == [14, 16]
    assert counts(quality.efficiency.by_pt) == [[4, 6], [10, 10]]
    assert counts(quality.fake_rate.by_pt) == [[2, 6], [0, 12]]
    assert counts(quality.duplicate_rate) == [4, 18]
    counted = MADE[~MADE.particle_id.isin([2, 9])]
    assert_array_equal(quality.efficiency.by_eta.total, np.histogram(counted.eta, [-1, 0, 1])[0])
    good = result.tracks.good
    assert sorted(quality.particle[good]) == sorted([0, 3, 4, 5, 6, 7, 8, 10, 10] * 2)
    assert_array_equal(quality.matched_hits[good], np.where(quality.particle[good], 4, 2))
    matched = good & (quality.particle_row >= 0)
    true = pd.DataFrame(quality.particles).iloc[quality.particle_row[matched]]
    assert_allclose(result.tracks.pt[matched], true.pt, rtol=1e-3)
    assert_array_equal(result.tracks.event[matched], true.event)


def test_the_selection_and_the_matching(result):
    hard = isokern.compare_with_truth(result, MADE, particle_min_pt=3)
    assert (counts(hard.efficiency), counts(hard.fake_rate)) == ([10, 10], [2, 18])
    assert counts(hard.doublet_efficiency) == [[10, 10]] * 3
    assert isokern.compare_with_truth(result, match_fraction=0.5).fake_rate.count == 0
    doublets = isokern.compare_with_truth(isokern.find_doublets(result, BARREL[1:]))
    assert (doublets.pairs, doublets.efficiency.total) == ([(1, 2), (2, 3)], 0)
    assert_array_equal(doublets.doublet_efficiency.total, [16, 16])
    assert np.isnan(doublets.efficiency.value)


def test_momenta_and_events_in_any_order(result):
    expected = isokern.compare_with_truth(result, MADE, **BINS)
    vectors = MADE[["event", "particle_id"]].assign(
        px=MADE.pt * np.cos(MADE.phi), py=MADE.pt * np.sin(MADE.phi), pz=MADE.pt * np.sinh(MADE.eta)
    )
    renamed = isokern.pixel_chain(spoilt_hits().replace({"event": {0: 5, 1: 8}}), **JOB)
    others = vectors.assign(event=6, px=50.0)
    table = pd.concat([others, vectors.replace({"event": {0: 5, 1: 8}})[::-1]])
    found = isokern.compare_with_truth(renamed, table, **BINS)
    for name in "pt", "eta":
        assert_allclose(found.particles[name], expected.particles[name])


def test_batches_add_up(result):
    hits, whole = spoilt_hits(), isokern.compare_with_truth(result, MADE, **BINS)
    parts = [
        isokern.compare_with_truth(isokern.pixel_chain(each, **JOB), MADE, **BINS)
        for _, each in hits.groupby("event")
    ]
    assert counts(sum(parts).efficiency.by_pt) == counts(whole.efficiency.by_pt)
    assert counts(sum(parts).doublet_purity) == counts(whole.doublet_purity)
    assert_array_equal(sum(parts).particle_row, whole.particle_row)
    with pytest.raises(ValueError, match="cannot be added"):
        whole + isokern.compare_with_truth(result, MADE, particle_min_pt=3, **BINS)


def test_the_intervals_are_wilsons():
    rate = isokern.Rate(np.array([0, 3, 4]), np.array([4, 4, 4]))
    assert_allclose(rate.error, [0, np.sqrt(3) / 8, 0])
    for end in rate.low, rate.high:
        assert_allclose((end - rate.value) ** 2, end * (1 - end) / 4, atol=1e-12)
    assert (rate.low < rate.high).all()


def test_missing_truth_is_refused(result):
    with pytest.raises(ValueError, match="no truth"):
        isokern.compare_with_truth(isokern.pixel_chain(result.hits.table(), **JOB))
    with pytest.raises(ValueError, match="need a column 'event'"):
        isokern.compare_with_truth(result, MADE.drop(columns="event"))
    with pytest.raises(ValueError, match="events that the batch lacks"):
        isokern.compare_with_truth(result, MADE.assign(event=9))
    with pytest.raises(ValueError, match="no column pt"):
        isokern.compare_with_truth(result, MADE.drop(columns="pt"))
    with pytest.raises(ValueError, match=r"(?i)pt"):
        isokern.compare_with_truth(result, particle_min_pt=1)
    with pytest.warns(UserWarning, match="do their ids agree"):
        isokern.compare_with_truth(result, MADE.assign(particle_id=MADE.particle_id + 99))
    with pytest.raises(ValueError, match="nothing falls in a bin of pt"):
        plot.efficiency(isokern.compare_with_truth(result))


def test_rates_are_drawn_with_their_intervals(result):
    quality = isokern.compare_with_truth(result, MADE, **BINS)
    for ax, rate in (
        (plot.efficiency(quality), quality.efficiency.by_pt),
        (plot.fake_rate(quality, "eta"), quality.fake_rate.by_eta),
        (plot.duplicate_rate(quality), quality.duplicate_rate.by_pt),
        (plot.doublet_efficiency(quality), quality.doublet_efficiency),
    ):
        points, _, bars = ax.containers[0].lines
        assert_allclose(np.array(points.get_ydata(), float), rate.value)
        assert_allclose(np.array(bars[-1].get_segments())[:, :, 1].T, [rate.low, rate.high])


@pytest.mark.parametrize("field", [3.81, 0])
def test_each_drawn_helix_ends_on_its_last_hit(field):
    hits = hits_of(MADE, field)
    result = isokern.pixel_chain(hits, **JOB, field=field)
    last = hits[(hits.event == 1) & (hits.layer == 3)]
    ends = {"xy": [last.x, last.y], "rz": [last.z, np.copysign(16, last.y)]}
    for view, expected in ends.items():
        everything, helices, on_tracks = plot.tracks(result, 1, view=view).collections
        assert len(everything.get_offsets()) == len(on_tracks.get_offsets()) == 40
        drawn = np.array(helices.get_segments())[:, -1]
        misses = np.linalg.norm(drawn[:, None] - np.transpose(expected), axis=2)
        assert misses.min(axis=0).max() < 1e-3
    assert len(plot.tracks(result, which=[]).collections[1].get_segments()) == 0
    assert len(plot.event(result, 1).collections[1].get_offsets()) == 40
    with pytest.raises(ValueError, match="no event 2 in a batch of 2"):
        plot.tracks(result, 2)
