"""The CMS event, from raw words to tracks."""

import json

import numpy as np
import pandas as pd
import pytest
from helices import assert_same
from numpy.testing import assert_allclose, assert_array_equal

import isokern

CLUSTERS, BEAM = {"min_charge": [2000, 4000]}, {"beam": (0, 0, 0.00005)}
TRACKS = {"size_cuts": True, "tracks": True}
STAGES = ("clusters", "hits", "doublets", "connections", "tracks")


@pytest.fixture(scope="module")
def geometry(data):
    errors = data / "tracks/cms_hit_sigmas.csv.gz"
    return isokern.Geometry(data / "pixel/cms_modules.csv.gz", hit_errors=errors)


@pytest.fixture(scope="module")
def readout(data, geometry):
    files = (data / f"tracks/{name}.csv.gz" for name in ("cms_cabling", "cms_ttbar_gains"))
    return isokern.Readout(*files, geometry=geometry)


@pytest.fixture(scope="module")
def path(data):
    return data / "tracks/cms_ttbar_raw.bin"


@pytest.fixture(scope="module")
def whole(path, readout):
    return isokern.pixel_chain(
        path, readout=readout, **CLUSTERS, **BEAM, **TRACKS, backend="serial"
    )


def test_the_words_are_patatracks_digis(data, whole):
    expected = pd.read_csv(data / "tracks/cms_ttbar_digis_from_raw.csv.gz")
    found = pd.DataFrame(whole.words.digis.table()).drop(columns="event")
    assert_array_equal(found, expected)
    counts = {kind: each[0] for kind, each in whole.words.counts.items() if each[0]}
    assert counts == {"digi": 48265, "frame": 4 * 108, "filler": 51}


def test_the_tracks_are_the_order_free_ones(data, whole):
    figures = json.loads((data / "tracks/expected.json").read_text())
    figures = figures["order_free_float64_on_isokern_hits"]
    assert_array_equal(whole.doublets.counts, [figures["doublets_per_pair"]])
    assert len(whole.connections.inner) == figures["links"]
    assert whole.connections.killed.sum() == figures["killed_by_fishbone"]

    cluster, first_digi = np.unique(whole.clusters.of_digi, return_index=True)
    names = np.append(first_digi[cluster >= 0][whole.hits.cluster], -1)
    key = [f"h{k}" for k in range(5)]
    found = pd.DataFrame(whole.tracks.table())
    found[key] = names[whole.tracks.hits[:, :5]]
    expected = pd.read_csv(data / "tracks/cms_ttbar_order_free_tracks.csv.gz")
    found, expected = (each.sort_values(key, ignore_index=True) for each in (found, expected))
    assert_array_equal(found[key], expected[key])
    assert found.fate.value_counts().to_dict() == figures["fates"]

    # On one stiff track, the file's rule for the charge contradicts the circle that its fit starts
    # from. Its parameters are then wrong, and so is its contest with one other track.
    hits = whole.hits
    p = (hits.x.astype(float) + 1j * hits.y)[found[[f"hit{k}" for k in range(4)]]].T
    by_rule, by_circle = (((p[k] - p[0]).conj() * (p[3] - p[2])).imag > 0 for k in (1, 2))
    (stiff,) = np.flatnonzero((by_rule != by_circle) & (found.n_hits > 3) & found.pt.notna())
    is_apart = (found[key[:3]] == found.loc[stiff, key[:3]]).all(axis=1)
    assert is_apart.sum() == 2
    found, expected = found[~is_apart], expected[~is_apart]
    # The file broke ties by another rule. Tied tracks have the same first four hits.
    fates = [each.sort_values([*key[:4], "fate"]).fate for each in (found, expected)]
    assert_array_equal(*fates)
    assert_array_equal(found.charge, expected.q.fillna(0))
    for name in "pt", "eta", "phi", "d0", "z0", "chi2", "var_z0":
        assert_allclose(found[name], expected[name], rtol=1e-6, atol=1e-7, err_msg=name)


def test_each_helix_passes_its_hits(whole):
    tracks, hits = whole.tracks, whole.hits
    good = np.flatnonzero(tracks.good & (tracks.pt > 1))
    curves = tracks.points(np.linspace(0, 17, 3400), good)
    for k in range(3):
        at = np.column_stack([hits.x, hits.y, hits.z])[tracks.hits[good, k]]
        misses = np.linalg.norm(curves - at[:, None], axis=2).min(axis=1)
        assert np.median(misses) < 0.01
        assert misses.max() < 0.3


def test_the_stages_alone_equal_the_chain(path, readout, geometry, whole, backend):
    words = isokern.unpack(path, readout, backend=backend)
    found = isokern.find_clusters(words, geometry=geometry, **CLUSTERS, backend=backend)
    assert found.hits is None
    found = isokern.find_hits(found, **BEAM)
    assert found.doublets is None
    found = isokern.find_doublets(found, "cms-phase1", size_cuts=True)
    assert found.connections is None
    connected = isokern.connect_doublets(found)
    found = isokern.apply_fishbone(connected)
    assert found.tracks is None
    ntuplets = isokern.find_ntuplets(found)
    fitted = isokern.fit_tracks(ntuplets)
    selected = isokern.select_tracks(fitted)
    for stage in STAGES:
        assert_same(getattr(selected, stage), getattr(whole, stage))
    assert_array_equal(connected.connections.killed, np.zeros(len(whole.doublets.inner)))
    assert np.isnan(ntuplets.tracks.pt).all()
    assert set(fitted.tracks.fate) == {"unselected", "shorter"}


@pytest.mark.parametrize(
    ("stage", "options"),
    [
        (isokern.find_doublets, {"size_cuts": False, "max_z0": 9}),
        (isokern.connect_doublets, {"max_dca": 0.1}),
        (isokern.apply_fishbone, {"fishbone_cos2": 0.999}),
        (isokern.find_ntuplets, {"fishbone": False}),
        (isokern.find_ntuplets, {"min_hits": 4}),
        (isokern.fit_tracks, {"field": 2}),
        (isokern.select_tracks, {"track_min_pt": 1}),
    ],
)
def test_a_stage_runs_again_with_its_own_options(path, readout, whole, stage, options):
    found = isokern.select_tracks(stage(whole, **options))
    expected = isokern.pixel_chain(path, readout=readout, **CLUSTERS, **BEAM, **TRACKS | options)
    assert_same(found.tracks, expected.tracks)
    assert found.tracks.good.sum() != whole.tracks.good.sum()


def test_shuffled_digis_and_a_table_of_hits_give_the_same_tracks(geometry, whole, backend):
    digis = pd.DataFrame(whole.words.digis.table()).sample(frac=1, random_state=0)
    job = {"geometry": geometry, **TRACKS, "backend": backend}
    shuffled = isokern.pixel_chain(digis, **CLUSTERS, **BEAM, **job)
    from_hits = isokern.pixel_chain(pd.DataFrame(whole.hits.table()), **job)

    def listed(result):
        hits = result.hits
        names = np.append(hits.module << 32 | hits.least_row.astype("u8") << 16 | hits.least_col, 0)
        rows = zip(names[result.tracks.hits], result.tracks.fate, result.tracks.fit, strict=True)
        return sorted((*row, fate, fit.tobytes()) for row, fate, fit in rows)

    assert listed(shuffled) == listed(whole) == listed(from_hits)


def test_a_batch_has_each_events_own_tracks(path, readout, whole, backend):
    one = isokern.read_raw(path)
    feds, size = len(one.fed), len(one.words)
    raw = isokern.RawEvents(
        np.tile(one.words, 2),
        np.tile(one.fed, 2),
        np.append(one.block_offsets, one.block_offsets[1:] + size),
        [0, feds, feds, 2 * feds],
    )
    found = isokern.pixel_chain(raw, readout=readout, **CLUSTERS, **BEAM, **TRACKS, backend=backend)
    assert_array_equal(found.tracks.event_offsets, [0, 3447, 3447, 2 * 3447])
    assert_array_equal(found.tracks.event, np.repeat([0, 2], 3447))
    assert found.tracks.fit.tobytes() == 2 * whole.tracks.fit.tobytes()
    hits = whole.tracks.hits
    assert_array_equal(found.tracks.hits[3447:], np.where(hits < 0, -1, hits + 12285))


def test_patatracks_files_give_the_tracks_of_the_tables(data, path, whole, tmp_path):
    def write(name, *parts):
        (tmp_path / name).write_bytes(
            b"".join(np.array(each, kind).tobytes() for kind, each in parts)
        )
        return tmp_path / name

    chips = pd.read_csv(data / "tracks/cms_cabling.csv.gz")
    entries = np.full((6, 57_600), 9999)
    entries[:, 384 * (chips.fed - 1200) + 8 * (chips.link - 1) + chips.roc] = chips.T
    unmarked, size = ("u1", np.zeros(57_600)), ("u4", [57_600, *[0] * 31])
    cabling = write("cablingMap.bin", ("u4", entries), unmarked, size, ("u4", 57_600), unmarked)

    listed, count = pd.read_csv(data / "tracks/cms_ttbar_gains.csv.gz"), 1856
    blocks, ranges = np.zeros((count, 416, 2, 2)), np.zeros((2000, 3))
    blocks[listed.module, listed.col, listed.half] = listed[["gain_byte", "pedestal_byte"]]
    ranges[:count] = np.outer(np.arange(count), [1664, 1664, 0]) + np.array([0, 1664, 416])
    scale = ("f4", [0, 255, 0, 10, 1.00791, 0.0395257]), ("u4", [80, 253, 255, 254, blocks.size])
    gains = write("gain.bin", ("u8", 0), ("u4", ranges), *scale, ("u1", blocks))

    modules = pd.read_csv(data / "pixel/cms_modules.csv.gz")
    sigmas = pd.read_csv(data / "tracks/cms_hit_sigmas.csv.gz").iloc[:, 1:]
    records = np.zeros(
        count, [("flags", "u1", 2), ("place", "u2", 3), ("id", "u4"), ("reals", "f4", 25)]
    )
    records["flags"][:, 0], records["id"] = modules.layer < 4, modules.det_id
    records["place"][:, 0], records["place"][:, 1] = modules.layer, modules.module
    reals = [modules.iloc[:, 15:], np.zeros((count, 3)), sigmas, modules.iloc[:, 3:15]]
    records["reals"] = np.column_stack(reals)
    common = ("f4", [0.0285, 0.029, 0.01, 0.015]), ("u4", count)
    geometry = isokern.Geometry(write("cpefast.bin", *common, (records.dtype, records)))

    readout = isokern.Readout(cabling, gains, geometry=geometry)
    found = isokern.pixel_chain(path, readout=readout, **CLUSTERS, **BEAM, **TRACKS)
    assert_same(found.words.digis, whole.words.digis)
    # The file's geometry is in float32.
    assert_allclose(found.hits.z, whole.hits.z, atol=1e-5)
    assert_array_equal(found.hits.sigma_x, whole.hits.sigma_x)
    assert found.tracks.good.sum() == 770


def test_the_preset_is_cmss_table(data, geometry):
    assert isokern.cms_phase1_pairs() == geometry.read_layer_pairs(
        data / "pixel/cms_layer_pairs.csv"
    )


def test_hits_in_another_unit_than_the_geometry_are_refused(geometry, whole):
    table = whole.hits.table() | {axis: 10 * getattr(whole.hits, axis) for axis in "xyz"}
    with pytest.raises(ValueError, match="from the centre of its module"):
        isokern.pixel_chain(table, geometry=geometry, tracks=True)


def test_a_large_batch_has_each_events_tracks(path, readout, whole, tmp_path):
    """Its arrays are large enough to be copied in pieces."""
    events = 24
    (tmp_path / "raw.bin").write_bytes(path.read_bytes() * events)
    found = isokern.pixel_chain(tmp_path / "raw.bin", readout=readout, **CLUSTERS, **BEAM, **TRACKS)
    assert found.tracks.fit.tobytes() == whole.tracks.fit.tobytes() * events
    assert_array_equal(found.doublets.inner[-100:] % len(whole.hits.x), whole.doublets.inner[-100:])
