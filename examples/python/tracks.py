"""One particle's hits in four barrel layers, and the track that is fitted to them."""

import numpy as np

import isokern

# In 2 T, a particle of 1.5 GeV runs on a circle of 250 cm.
r, radius = np.array([3.0, 7, 11, 16]), 1.5 / (0.00299792458 * 2)
turn = np.arcsin(r / (2 * radius))
x, y, z = r * np.cos(0.4 - turn), r * np.sin(0.4 - turn), 1 + 2 * radius * turn * np.sinh(0.7)

hits = isokern.MeasuredHits(x, y, z, layer=[0, 1, 2, 3])
tracks = isokern.pixel_chain(hits, layer_pairs="cms-phase1", tracks=True, field=2).tracks
assert tracks is not None
good = tracks.good
print(tracks.hits[good], tracks.charge[good])  # Prints: [[ 0  1  2  3 -1 -1]] [1]
print(tracks.pt[good].round(3), tracks.eta[good].round(3))  # Prints: [1.5] [0.7]
