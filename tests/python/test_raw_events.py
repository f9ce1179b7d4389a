"""Raw words, from arrays and files to digis."""

import gzip

import numpy as np
import pandas as pd
import pytest
from helices import assert_same, block, raw_file, word
from numpy.testing import assert_array_equal

import isokern

CABLING = {
    "fed": [7, 9],
    "link": 1,
    "roc": 1,
    "module": [40, 50],
    "row0": [0, 79],
    "row_step": [1, -1],
    "col0": 0,
    "col_step": 1,
    "layout": "row_and_column",
}
GAINS = {"module": 40, "col": [3, 4, 5], "half": 0, "gain_byte": 10, "pedestal_byte": [20, 255, 0]}
TIMEOUT = 1 << 26 | 29 << 21
EVENTS = [
    {7: [word(1, 1, 2, 3, 100), word(1, 1, 3, 3, 50)], 9: [word(1, 1, 0, 8, 9)]},
    {},
    {9: [word(1, 1, 5, 6, 70)]},
]


@pytest.fixture(scope="module")
def geometry():
    return isokern.Geometry(
        module=[40, 50],
        layer=[0, 1],
        centre=[[3, 0, 0], [7, 0, 0]],
        u=[0, 1, 0],
        v=[0, 0, 1],
        pitch_x=0.01,
        pitch_y=0.01,
        rows=80,
        cols=52,
    )


def one_event(*payload):
    words = block(7, payload)
    return isokern.RawEvents(words, [7], [0, len(words)])


@pytest.mark.parametrize("with_geometry", [False, True])
def test_a_file_gives_its_digis_event_by_event(tmp_path, backend, geometry, with_geometry):
    (tmp_path / "raw.bin.gz").write_bytes(gzip.compress(raw_file(EVENTS)))
    readout = isokern.Readout(CABLING, geometry=geometry if with_geometry else None)
    words = isokern.unpack(tmp_path / "raw.bin.gz", readout, backend=backend)
    assert pd.DataFrame(words.digis.table()).to_numpy().tolist() == [
        [0, 40, 2, 3, 100, 100],
        [0, 40, 3, 3, 50, 50],
        [0, 50, 79, 8, 9, 9],
        [2, 50, 74, 6, 70, 70],
    ]
    counts = pd.DataFrame(words.counts)[["digi", "frame", "filler"]]
    assert counts.to_numpy().tolist() == [[3, 8, 1], [0, 0, 0], [1, 4, 1]]
    assert pd.DataFrame(words.errors).empty

    chain = isokern.pixel_chain(tmp_path / "raw.bin.gz", readout=readout, backend=backend)
    assert_array_equal(chain.clusters.of_digi, [0, 0, 1, 2])
    assert_array_equal(chain.clusters.event_offsets, [0, 2, 2, 3])
    alone = isokern.find_clusters(words, geometry=readout._geometry, backend=backend)
    assert_same(alone.clusters, chain.clusters)
    assert isokern.find_duplicates(words, backend=backend).keep.all()


def test_batches_and_slices_keep_the_numbers_of_their_events(tmp_path):
    (tmp_path / "raw.bin").write_bytes(raw_file(EVENTS))
    files, readout = [tmp_path / "raw.bin"] * 2, isokern.Readout(CABLING)
    whole = isokern.read_raw(files)
    for batches in isokern.read_raw_batches(files, 4), (whole[:4], whole[4:]):
        events = [isokern.unpack(batch, readout).digis.event.tolist() for batch in batches]
        assert events == [[0, 0, 0, 2, 3, 3, 3], [5]]
    assert len(isokern.pixel_chain(whole[1:2], readout=readout).clusters.size) == 0
    assert len(isokern.pixel_chain(whole[:0], readout=readout).clusters.size) == 0


def test_links_name_raw_events_by_their_numbers(tmp_path, geometry):
    (tmp_path / "raw.bin").write_bytes(raw_file(EVENTS))
    links = {"event": [0, 2], "module": 50, "row": [79, 74], "col": [8, 6], "particle": [11, 12]}
    links, readout = pd.DataFrame(links), isokern.Readout(CABLING, geometry=geometry)
    raw, chain = isokern.read_raw(tmp_path / "raw.bin"), isokern.PixelChain(readout=readout)
    assert_array_equal(chain(raw, links=links).association.particle1, [0, 11, 12])
    for later in raw[1:], isokern.unpack(raw[1:], readout):
        assert_array_equal(chain(later, links=links).association.particle1, [12])
    with pytest.raises(ValueError, match="events 100 to 102, which this batch lacks"):
        chain(raw, links=links.assign(event=links.event + 100))


def test_errors_are_listed_and_announced(backend):
    raw = one_event(word(1, 1, 2, 3, 9), TIMEOUT, word(1, 9, 2, 3, 9), word(2, 1, 2, 3, 9))
    with pytest.warns(UserWarning, match="bad_roc, timeout") as caught:
        words = isokern.unpack(raw, isokern.Readout(CABLING), backend=backend)
    assert caught[0].filename == __file__
    assert pd.DataFrame(words.errors).to_numpy().tolist() == [
        [0, 7, 3, TIMEOUT, "timeout"],
        [0, 7, 4, word(1, 9, 2, 3, 9), "bad_roc"],
    ]
    assert [words.kinds[k] for k in words.kind[2:6]] == ["digi", "timeout", "bad_roc", "not_cabled"]
    with pytest.warns(UserWarning, match="not_cabled"):
        isokern.unpack(one_event(word(2, 1, 2, 3, 9)), isokern.Readout(CABLING), backend=backend)


def test_gains_calibrate_and_must_be_complete(backend, geometry):
    scale = {"gain_step": 0.5, "pedestal_step": 1, "vcal_slope": 2, "vcal_offset": 7}
    readout = isokern.Readout(CABLING, pd.DataFrame(GAINS), geometry=geometry, **scale)
    fired = [word(1, 1, 2, col, 100) for col in (3, 4, 5, 6)]
    words = isokern.unpack(one_event(*fired[:3]), readout, backend=backend)
    assert_array_equal(words.digis.charge, [80 * 5 * 2 + 7, 100 * 5 * 2 + 7])
    assert words.counts["dead_column"] == [1]
    with pytest.raises(ValueError, match=f"lack 1 fired pixels.*{fired[3]:#010x} of FED 7"):
        isokern.pixel_chain(one_event(*fired), readout=readout, backend=backend)
    lenient = isokern.Readout(CABLING, GAINS, geometry=geometry, drop_missing_gains=True)
    with pytest.warns(UserWarning, match="no_gain"):
        found = isokern.pixel_chain(one_event(*fired), readout=lenient, backend=backend)
    assert (found.words.counts["no_gain"], len(found.words.digis.row)) == ([1], 2)


def test_signed_words_are_taken_by_their_bits():
    words = np.array(block(7, [word(1, 1, 2, 3, 100)]), np.uint32).view(np.int32)
    raw = isokern.RawEvents(words, [7, 9], [0, 6, 6])
    assert isokern.unpack(raw, isokern.Readout(CABLING)).digis.adc == [100]


SIX = block(7, [0, 0])
REFUSALS = {
    "block_offsets must rise": lambda: isokern.RawEvents(SIX, [7], [0, 4]),
    "event_offsets must rise": lambda: isokern.RawEvents(SIX, [7], [0, 6], [0, 6]),
    "block 0 has an odd number": lambda: isokern.RawEvents(SIX, [7, 9], [0, 3, 6]),
    "event 0 has FED 7 twice": lambda: isokern.RawEvents(SIX * 2, [7, 7], [0, 6, 12]),
    "fed holds 4096": lambda: isokern.RawEvents(SIX, [4096], [0, 6]),
    "fed has shape": lambda: isokern.RawEvents(SIX, [7, 9], [0, 6]),
    "view as uint32": lambda: isokern.RawEvents(np.zeros(24, np.uint8), [7], [0, 24]),
    "need readout": lambda: isokern.pixel_chain(one_event()),
    "expected isokern.Readout": lambda: isokern.pixel_chain(one_event(), readout="cabling.csv"),
    "gain_step needs gains": lambda: isokern.Readout(CABLING, gain_step=2),
    "gains need the modules' layers": lambda: isokern.Readout(CABLING, GAINS),
    "did you mean 'gain_step'": lambda: isokern.Readout(CABLING, GAINS, gain_steps=2),
    "looks like electrons": lambda: isokern.pixel_chain(
        one_event(), readout=isokern.Readout(CABLING), min_charge=2000
    ),
    "charges are ADC counts": lambda: isokern.find_clusters(
        isokern.unpack(one_event(), isokern.Readout(CABLING)), min_charge=2000
    ),
    "a list is no batch": lambda: isokern.pixel_chain(["one.bin", "two.bin"]),
    "takes no event_offsets": lambda: isokern.pixel_chain(one_event(), event_offsets=[0, 0]),
    "`unpack` the raw events first": lambda: isokern.find_clusters(one_event()),
    "nowhere.bin": lambda: isokern.read_raw("nowhere.bin"),
}


@pytest.mark.parametrize("message", REFUSALS)
def test_bad_input_is_refused(message):
    with pytest.raises((ValueError, TypeError), match=message):
        REFUSALS[message]()


def test_a_readout_belongs_to_its_geometry(geometry):
    with pytest.raises(ValueError, match="not made for this geometry"):
        isokern.PixelChain(readout=isokern.Readout(CABLING), geometry=geometry)


def test_a_file_that_is_cut_off_is_refused_with_its_offset(tmp_path):
    (tmp_path / "raw.bin").write_bytes(raw_file(EVENTS)[:-4])
    with pytest.raises(ValueError, match=r"byte \d+"):
        isokern.read_raw(tmp_path / "raw.bin")


def test_the_beam_spot(tmp_path):
    np.array([0.5, -0.25, 2, *[0] * 8], "<f4").tofile(tmp_path / "beamspot.bin")
    assert isokern.read_beam_spot(tmp_path / "beamspot.bin") == (0.5, -0.25, 2)
