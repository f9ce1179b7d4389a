"""The correlation of a clustered sky, with jackknife errors."""

import numpy as np

import isokern

rng = np.random.default_rng(1)
ra, dec = np.repeat(rng.uniform(0, 20, (2, 2000)), 10, axis=1) + rng.normal(0, 0.1, (2, 20_000))
randoms = rng.uniform(0, 20, 100_000), rng.uniform(0, 20, 100_000)

result = isokern.correlate(ra, dec, np.geomspace(0.02, 2, 11), randoms=randoms, jackknife=25)
print(result.dd, result.omega, result.omega_err, sep="\n")
