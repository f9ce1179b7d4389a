"""Keeps exactly 1,000 of a million events, which arrive in batches."""

import numpy as np

import isokern

rng = np.random.default_rng(1)
stream = isokern.Unweighter(events=1000, seed=1)
for _ in range(100):
    stream.push(rng.lognormal(size=10_000), rng.uniform(size=10_000))  # A weight's two factors.
sample = stream.finish()
print(len(sample.index), round(sample.statistics.cross_section, 1))  # Prints: 1000 0.8
