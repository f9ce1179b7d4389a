"""Raw words to tracks from Python, with the words and the tracks in the host's memory."""

import tempfile
from pathlib import Path
from typing import Literal

import numpy as np

import isokern

from .doors import median_seconds, require
from .pixel_inputs import event_files
from .results import Measurements, origin


def copies(one: isokern.RawEvents, count: int) -> isokern.RawEvents:
    offsets = np.concatenate([[0], np.cumsum(np.tile(np.diff(one.block_offsets), count))])
    words, fed = np.tile(one.words, count), np.tile(one.fed, count)
    return isokern.RawEvents(words, fed, offsets, len(one.fed) * np.arange(count + 1))


def measure(backend: Literal["cuda", "serial"]) -> Measurements:
    with tempfile.TemporaryDirectory() as folder:
        files = event_files(Path(folder))
        geometry = isokern.Geometry(files.modules, hit_errors=files.hit_errors)
        chain = isokern.PixelChain(
            readout=isokern.Readout(files.cabling, files.gains, geometry=geometry),
            layer_pairs=geometry.read_layer_pairs(files.layer_pairs),
            min_charge=(2000, 4000),
            beam=(0, 0, 0.00005),
            size_cuts=not files.generated,
            tracks=True,
            backend=backend,
        )
        one = isokern.read_raw(files.raw)

    def timed(events: int) -> dict[str, float]:
        raw = copies(one, events)

        def good_tracks() -> int:
            tracks = chain(raw).tracks
            return 0 if tracks is None else int(np.count_nonzero(tracks.good))

        require(good_tracks() / events in files.good_tracks, "raw_to_tracks")
        seconds = median_seconds(good_tracks)
        return {"seconds": seconds, "per_event": seconds / events} | origin(files.generated)

    sizes = (1, 256 if backend == "cuda" else 16)
    return {f"pixel/raw_to_tracks:cms-x{events}/python": timed(events) for events in sizes}
