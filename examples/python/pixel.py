"""The clusters of one small event, and the particles in them."""

import isokern

module, row, col = [0, 0, 0, 1], [10, 11, 12, 3], [10, 11, 11, 4]
result = isokern.pixel_chain(
    module, row, col, charge=[500, 700, 90, 200], links=(module, row, col, [9, 4, 4, 7])
)
assert result.association is not None
print(result.clusters.charge, result.association.particle1)  # Prints: [1290  200] [4 7]
