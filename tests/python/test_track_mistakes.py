"""Mistakes of units, layers and conditions, which must not give wrong tracks in silence."""

import numpy as np
import pandas as pd
import pytest
from helices import BARREL, block, hits_of, particles, word
from numpy.testing import assert_allclose, assert_array_equal

import isokern
from isokern import pixel_chain

pytestmark = pytest.mark.filterwarnings("error::UserWarning")

HITS = hits_of(particles(12, events=2))
IN_MM = HITS.assign(x=10 * HITS.x, y=10 * HITS.y, z=10 * HITS.z)
JOB = {"layer_pairs": BARREL, "tracks": True}
PRESET = {"layer_pairs": "cms-phase1", "tracks": True}


def straight_hits(radii):
    phi, layer = (each.ravel() for each in np.meshgrid([0.3, 1.5, 2.8], np.arange(len(radii))))
    r = np.asarray(radii, float)[layer]
    return pd.DataFrame({"layer": layer, "x": r * np.cos(phi), "y": r * np.sin(phi), "z": r / 4})


def neighbours(layers):
    return [(k, k + 1, 900, -400, 400, 200) for k in range(layers - 1)]


def modules(radii, **columns):
    """One in each layer, facing the beam."""
    return {
        "module": np.arange(len(radii)),
        "layer": np.arange(len(radii)),
        "centre": np.outer(radii, [1, 0, 0]),
        "u": [0, 1, 0],
        "v": [0, 0, 1],
        "rows": 160,
        "cols": 416,
        "pitch_x": 0.01,
        "pitch_y": 0.015,
        "thickness": 0.03,
    } | columns


def test_only_the_selection_calls_a_track_good():
    whole = pixel_chain(HITS, **JOB, track_min_pt=4)
    assert 0 < whole.tracks.good.sum() < 24
    for earlier in (isokern.find_ntuplets(whole), isokern.fit_tracks(whole, material=0)):
        assert not earlier.tracks.good.any()
        assert_array_equal(earlier.tracks.fate == "unselected", whole.tracks.fate != "shorter")
        with pytest.raises(ValueError, match="select_tracks"):
            isokern.compare_with_truth(earlier)
        assert_array_equal(isokern.select_tracks(earlier).tracks.fate, whole.tracks.fate)


def test_plots_have_units_and_need_the_selection():
    figure = pytest.importorskip("matplotlib.figure").Figure()
    plot = pytest.importorskip("isokern.plot")
    result = pixel_chain(IN_MM, **PRESET, unit="mm")
    assert plot.tracks(result, ax=figure.subplots()).get_xlabel() == "x (mm)"
    with pytest.raises(ValueError, match="select_tracks"):
        plot.tracks(isokern.fit_tracks(result))


@pytest.mark.parametrize(
    ("hits", "options", "words"),
    [
        (HITS.assign(layer=HITS.layer + 1), PRESET, "layer 0 has no hits"),
        (HITS.assign(layer=HITS.layer + 1), PRESET | {"barrel_layers": range(5)}, "count from 0"),
        (straight_hits([3, 7, 11, 16, 19]), PRESET | {"barrel_layers": range(5)}, "4 is a cyl"),
        (HITS.assign(layer=HITS.layer.replace(3, 11)), PRESET, "there is a layer 11"),
        (IN_MM, PRESET, "not 2.9 cm; if lengths are in mm, give unit='mm'"),
        (IN_MM, JOB | {"unit": "mm"}, "layer_pairs in the unit of the hits"),
        (IN_MM.rename(columns={k: f"{k}[mm]" for k in "xyz"}), PRESET, "give unit='mm'"),
        (HITS, JOB | {"size_cuts": True}, "size_cuts needs the hits' lengths"),
        (HITS.assign(sigma_x=15, sigma_y=30), JOB, r"sigma_x\[um\]"),
        (HITS, JOB | {"hit_sigma": (15, 30)}, "give hit_sigma in the unit"),
    ],
)
def test_what_cannot_be_right_is_refused(hits, options, words):
    with pytest.raises(ValueError, match=words):
        pixel_chain(hits, **options)


def test_later_stages_are_checked_too():
    doublets = pixel_chain(HITS, layer_pairs=BARREL)
    with pytest.raises(ValueError, match="lengths"):
        isokern.find_doublets(doublets, size_cuts=True)
    with pytest.warns(UserWarning, match="hits of layer 3, which layer_pairs leaves out"):
        isokern.select_tracks(isokern.find_doublets(doublets, BARREL[:2]))


def test_a_header_states_a_unit():
    expected = pixel_chain(HITS, **PRESET).tracks
    assert expected.good.sum() == 24
    table = IN_MM.rename(columns={k: f"{k}[mm]" for k in "xyz"})
    table["sigma_x[um]"], table["sigma_y (um)"] = 15, 30
    for unit, per_cm in (("mm", 10), ("cm", 1)):
        found = pixel_chain(table, **PRESET, unit=unit).tracks
        assert_allclose(found.pt, expected.pt, 1e-3)
        assert_allclose(found.fit["var_z0"], per_cm**2 * expected.fit["var_z0"], 1e-3)


def test_the_beam_is_not_subtracted_twice():
    table = pixel_chain(HITS, **JOB).hits.table()
    with pytest.raises(ValueError, match="leave out beam, or drop iphi"):
        pixel_chain(table, **JOB, beam=(0.1, 0, 0))
    with pytest.warns(UserWarning, match="all the same"):
        pixel_chain(table, **JOB, beam=(0, 0, 0.1))


@pytest.mark.parametrize(
    ("radii", "options", "cure", "words"),
    [
        ([30, 70, 110], {"field": 0}, {"unit": "cm"}, "past 20 cm"),
        ([10, 20, 30], {}, {"field": 2}, "3.8112 T is assumed"),
        (range(3, 24, 3), {"field": 0}, {"fit_hits": 4}, "give fit_hits"),
        ([3, 7, 11], {"max_z0": 1e-9, "beam": (0, 0, 1)}, {"max_z0": 9}, "no doublets"),
    ],
)
def test_what_is_implausible_gives_one_warning(radii, options, cure, words):
    job = {"layer_pairs": neighbours(len(radii)), "barrel_layers": range(len(radii))} | options
    with pytest.warns(UserWarning, match=words) as caught:
        pixel_chain(straight_hits(radii), tracks=True, **job)
    assert len(caught) == 1
    pixel_chain(straight_hits(radii), tracks=True, **job | cure)


def test_hit_errors_in_microns_are_refused():
    names = [f"s{axis}_{shape}" for axis in "xy" for shape in ("many", "one", "one_big")]
    errors = {"module": [0]} | {name: [15] for name in names}
    with pytest.raises(ValueError, match=r"sx_many\[um\]"):
        isokern.Geometry(**modules([3]), hit_errors=errors)


def test_losing_most_digis_is_told_only_with_tracks():
    geometry = isokern.Geometry(**modules([3, 7, 11]))
    digis = [0, 1, 2, 0, 0, 0, 0], [80] * 3 + [5] * 4, [208] * 7, [9] * 7
    job = {"geometry": geometry, "layer_pairs": neighbours(3), "min_radius": 0}
    pixel_chain(*digis, **job)
    pixel_chain(*digis, **job, tracks=True, duplicates="sum")
    with pytest.warns(UserWarning, match="removed 4 of 7 digis"):
        pixel_chain(*digis, **job, tracks=True)


def test_over_a_twentieth_of_the_pixels_not_cabled_is_told():
    chip = {"fed": [7], "link": 1, "roc": 1, "module": 0, "row0": 0, "col0": 0}
    readout = isokern.Readout(chip | {"row_step": 1, "col_step": 1, "layout": "row_and_column"})

    def unpack(lost):
        words = block(7, [word(2 if k < lost else 1, 1, k, 3, 9) for k in range(40)])
        isokern.unpack(isokern.RawEvents(np.array(words, "u4"), [7], [0, len(words)]), readout)

    unpack(2)
    with pytest.warns(UserWarning, match="3 of 40 pixels are not_cabled"):
        unpack(3)
