"""A pool of processes unweights four shares, and their streams merge into one sample."""

import multiprocessing

import numpy as np

import isokern

SHARE = 250_000


def generate(job: int) -> isokern.Unweighter:
    stream = isokern.Unweighter(max_overweight=0.01, seed=1)
    stream.skip_to(job * SHARE)  # One seed for all, and indices of its own for each.
    stream.push(np.random.default_rng(job).uniform(size=SHARE))
    return stream


if __name__ == "__main__":
    with multiprocessing.get_context("spawn").Pool(2) as pool:
        total, *others = pool.map(generate, range(4))
    for other in others:
        total.merge(other)
    sample = total.finish()
    print(sample.statistics.trials, round(sample.threshold, 2))  # Prints: 1000000 0.9
