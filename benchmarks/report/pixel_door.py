"""Raw words to tracks from Python, with the words and the tracks in the host's memory."""

from typing import Literal

import numpy as np

import isokern

from .commands import DATA
from .doors import median_seconds, require
from .results import Measurements

TRACKS = DATA / "tracks"


def copies(one: isokern.RawEvents, count: int) -> isokern.RawEvents:
    offsets = np.concatenate([[0], np.cumsum(np.tile(np.diff(one.block_offsets), count))])
    words, fed = np.tile(one.words, count), np.tile(one.fed, count)
    return isokern.RawEvents(words, fed, offsets, len(one.fed) * np.arange(count + 1))


def from_python(backend: Literal["cuda", "serial"]) -> Measurements:
    if not TRACKS.exists():
        return {}
    geometry = isokern.Geometry(
        DATA / "pixel/cms_modules.csv.gz", hit_errors=TRACKS / "cms_hit_sigmas.csv.gz"
    )
    readout = isokern.Readout(
        TRACKS / "cms_cabling.csv.gz", TRACKS / "cms_ttbar_gains.csv.gz", geometry=geometry
    )
    chain = isokern.PixelChain(
        readout=readout,
        min_charge=(2000, 4000),
        beam=(0, 0, 0.00005),
        size_cuts=True,
        tracks=True,
        backend=backend,
    )
    one = isokern.read_raw(TRACKS / "cms_ttbar_raw.bin")
    fates = np.loadtxt(
        TRACKS / "cms_ttbar_order_free_tracks.csv.gz", str, delimiter=",", skiprows=1, usecols=5
    )

    def timed(events: int) -> dict[str, float]:
        raw = copies(one, events)

        def good_tracks() -> int:
            tracks = chain(raw).tracks
            return 0 if tracks is None else int(np.count_nonzero(tracks.good))

        require(good_tracks() == events * np.count_nonzero(fates == "good"), "raw_to_tracks")
        seconds = median_seconds(good_tracks)
        return {"seconds": seconds, "per_event": seconds / events}

    sizes = (1, 256 if backend == "cuda" else 16)
    return {f"pixel/raw_to_tracks:cms-x{events}/python": timed(events) for events in sizes}
