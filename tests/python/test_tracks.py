"""From made-up hits to tracks."""

import inspect
import pickle
import warnings

import numpy as np
import pandas as pd
import pytest
from helices import BARREL, assert_same, hits_of, particles
from numpy.testing import assert_allclose, assert_array_equal

import isokern

MADE = particles(12, events=3)
HITS = hits_of(MADE)
JOB = {"layer_pairs": BARREL, "tracks": True}


def good_tracks(result):
    """Beside the particle of each one's first hit."""
    table = pd.DataFrame(result.tracks.table())
    table["particle_id"] = result.association.particle1[result.hits.cluster[table.hit0]]
    return table[table.fate == "good"].sort_values(["event", "particle_id"], ignore_index=True)


@pytest.mark.parametrize("field", [3.81, 2, -2])
@pytest.mark.parametrize(("unit", "scale"), [(None, 1), ("mm", 10)])
def test_tracks_have_the_parameters_of_their_helices(backend, field, unit, scale):
    hits = hits_of(MADE, field)
    hits[["x", "y", "z"]] *= scale
    job = {"layer_pairs": "cms-phase1", "tracks": True, "field": field, "unit": unit}
    result = isokern.pixel_chain(hits, **job, backend=backend)
    found = good_tracks(result)
    assert_array_equal(found[["event", "charge"]], MADE[["event", "charge"]])
    assert_allclose(found.pt, MADE.pt, rtol=1e-3)
    assert_allclose(found[["eta", "phi"]], MADE[["eta", "phi"]], atol=1e-5)
    assert_allclose(found[["z0", "d0"]] / scale, MADE.assign(d0=0)[["z0", "d0"]], atol=1e-4)
    tracks, at = result.tracks, result.hits
    outermost = tracks.hits[tracks.good, 3]
    path = (at.z[outermost] - tracks.z0[tracks.good]) / np.sinh(tracks.eta[tracks.good])
    ends = tracks.points(path[:, None], tracks.good)[:, 0]
    assert_allclose(ends[:, :2], np.column_stack([at.x, at.y])[outermost], atol=0.01 * scale)


def test_straight_tracks():
    result = isokern.pixel_chain(hits_of(MADE, 0), **JOB, field=0)
    found = good_tracks(result)
    assert (np.isinf(found.pt) & (found.charge == 0)).all()
    assert_allclose(found[["eta", "phi"]], MADE[["eta", "phi"]], atol=1e-5)
    ends = result.tracks.points([16], result.tracks.good)[:, 0]
    assert_allclose(np.hypot(ends[:, 0], ends[:, 1]), 16)


def test_the_covariance_is_that_of_the_fitted_parameters():
    made, rng = particles(20, events=50), np.random.default_rng(1)
    hits = hits_of(made)
    along_phi = rng.normal(0, 0.002, len(hits)) / np.hypot(hits.x, hits.y)
    hits = hits.assign(x=hits.x - along_phi * hits.y, y=hits.y + along_phi * hits.x)
    hits["z"] += rng.normal(0, 0.003, len(hits))
    result = isokern.pixel_chain(hits, **JOB, hit_sigma=(0.002, 0.003), material=1e-9)
    tracks = result.tracks
    chosen = tracks.good & (tracks.n_hits == 4)
    true = made.iloc[result.hits.cluster[tracks.hits[chosen, 0]] // 4]
    assert len(true) > 950

    def parameters(of, d0):
        return np.column_stack([of.phi, d0, of.charge / of.pt, np.sinh(of.eta), of.z0])

    misses = parameters(tracks, tracks.d0)[chosen] - parameters(true, np.zeros(len(true)))
    pulls = np.linalg.solve(np.linalg.cholesky(tracks.covariance[chosen]), misses[..., None])
    assert_allclose(np.cov(pulls[..., 0].T), np.eye(5), atol=0.15)
    assert np.isnan(tracks.covariance[tracks.fate == "shorter"]).all()


def test_arrays_equal_a_table_and_events_keep_their_numbers():
    arrays = isokern.MeasuredHits(
        HITS.x,
        HITS.y,
        HITS.z,
        HITS.layer,
        particle=HITS.particle_id,
        event_offsets=[0, 48, 96, 144],
    )
    counted = isokern.pixel_chain(arrays, **JOB)
    assert_same(counted.tracks, isokern.pixel_chain(HITS, **JOB).tracks)
    assert_same(counted.tracks, isokern.pixel_chain(counted.hits.table(), **JOB).tracks)
    assert_array_equal(counted.hits.x, HITS.x.astype("f4")[counted.hits.cluster])
    assert len(counted.clusters.size) == len(counted.duplicates.keep) == 0

    named = isokern.pixel_chain(HITS.assign(event=HITS.event * 7 + 3), **JOB)
    assert_array_equal(named.events["event"], [3, 10, 17])
    assert_array_equal(named.tracks.event, counted.tracks.event * 7 + 3)
    runs = isokern.pixel_chain(HITS.assign(run=HITS.event // 2, event=HITS.event % 2), **JOB)
    assert pd.DataFrame(runs.events).to_numpy().tolist() == [[0, 0], [0, 1], [1, 0]]
    assert_array_equal(runs.tracks.event, counted.tracks.event)


def test_no_hits_give_no_tracks(backend):
    for hits in HITS[:0], isokern.MeasuredHits([], [], [], []):
        tracks = isokern.pixel_chain(hits, **JOB, backend=backend).tracks
        assert (len(tracks), tracks.covariance.shape) == (0, (0, 5, 5))
        assert pd.DataFrame(tracks.table()).empty


def test_an_event_with_too_many_ntuplets_fails_alone_and_aloud(backend):
    hits = HITS[(HITS.event == 1) | (HITS.particle_id < 3)]
    doublets = isokern.pixel_chain(hits, layer_pairs=BARREL, backend=backend)
    for run in (
        lambda: isokern.pixel_chain(hits, **JOB, max_ntuplets=1e1, backend=backend),
        lambda: isokern.find_ntuplets(doublets, max_ntuplets=10),
    ):
        with pytest.warns(UserWarning, match="1 of 3 events, first event 1, have more than"):
            tracks = run().tracks
        assert tracks.status.tolist() == [0, isokern.EventStatus.too_many_ntuplets, 0]
        assert_array_equal(tracks.event[tracks.n_hits == 4], [0, 0, 2, 2])
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        assert not isokern.find_ntuplets(doublets).tracks.status.any()


def test_results_outlive_later_calls_and_can_be_pickled():
    chain = isokern.PixelChain(**JOB)
    first = chain(HITS)
    for seed in range(4):
        chain(hits_of(particles(15, seed=seed)))
    isokern.release_memory()
    copy = pickle.loads(pickle.dumps(first))
    assert_same(copy.tracks, isokern.pixel_chain(HITS, **JOB).tracks)
    with pytest.raises(ValueError, match="holds only their arrays"):
        isokern.fit_tracks(copy)


def test_each_option_belongs_to_one_stage():
    stages = (
        isokern.find_doublets,
        isokern.connect_doublets,
        isokern.apply_fishbone,
        isokern.find_ntuplets,
        isokern.fit_tracks,
        isokern.select_tracks,
    )
    taken = [name for stage in stages for name in inspect.signature(stage).parameters]
    for job in "sizes", "tracks":
        for name, (_, text, _) in isokern._core.options[job].items():
            assert taken.count(name) == 1, name
            assert text in " ".join(isokern.pixel_chain.__doc__.split())


ONE = HITS[:4].drop(columns="event")
DIGI = ([0], [0], [0], [1])
REFUSALS = {
    "did you mean 'min_hits'": lambda: isokern.pixel_chain(ONE, **JOB, minhits=4),
    "min_hits is 2": lambda: isokern.pixel_chain(ONE, **JOB, min_hits=2),
    "expected a whole number": lambda: isokern.pixel_chain(ONE, **JOB, min_hits=3.5),
    "field needs tracks=True": lambda: isokern.pixel_chain(ONE, layer_pairs=BARREL, field=2),
    "size_cuts needs layer_pairs": lambda: isokern.pixel_chain(ONE, size_cuts=True),
    "tracks need layer_pairs": lambda: isokern.pixel_chain(ONE, tracks=True),
    "the only preset": lambda: isokern.pixel_chain(ONE, layer_pairs="cms-phase2"),
    "need a geometry": lambda: isokern.pixel_chain(*DIGI, **JOB),
    "hit 1 is at": lambda: isokern.pixel_chain(ONE.assign(z=[0, np.nan, 0, 0]), **JOB),
    "need a layer": lambda: isokern.pixel_chain(ONE.drop(columns="layer"), **JOB),
    "layer 5000 is too high": lambda: isokern.pixel_chain(ONE.assign(layer=5000), **JOB),
    "only one of sigma_x": lambda: isokern.pixel_chain(ONE.assign(sigma_x=1.0), **JOB),
    "have volumes": lambda: isokern.pixel_chain(ONE.assign(volume_id=8), **JOB),
    "not in order of event": lambda: isokern.pixel_chain(HITS[::-1], **JOB),
    "tells apart hits": lambda: isokern.pixel_chain(HITS.rename(columns={"event": "evno"}), **JOB),
    "links are for digis": lambda: isokern.pixel_chain(ONE, links=DIGI),
    "these are hits": lambda: isokern.pixel_chain(ONE, min_charge=5),
    "y has shape": lambda: isokern.pixel_chain(isokern.MeasuredHits([1], [1, 2], [1], [0])),
    "have no hits": lambda: isokern.find_doublets(isokern.pixel_chain(*DIGI), BARREL),
    "no layer pairs": lambda: isokern.fit_tracks(isokern.pixel_chain(ONE)),
    "must be given the geometry": lambda: isokern.find_hits(isokern.find_clusters(*DIGI)),
    "not a Tracks": lambda: isokern.fit_tracks(isokern.pixel_chain(ONE, **JOB).tracks),
}


@pytest.mark.parametrize("message", REFUSALS)
def test_bad_input_is_refused(message):
    with pytest.raises((ValueError, TypeError), match=message):
        REFUSALS[message]()
