"""Every public table of pair counts in space, from the package."""

from functools import partial

import pandas as pd
import pytest
import sky3d

import isokern

MEANS = {"theta": "mean_deg", "r": "mean_r", "smu": "mean_s", "rppi": "mean_rp"}


def table_of(columns):
    return pd.DataFrame({name: each.ravel() for name, each in columns.items() if each is not None})


def run(backend, job):
    others = {"randoms": job.randoms, "cross": job.cross, "cross_randoms": job.cross_randoms}
    keywords = {name: each.table for name, each in others.items() if each}
    keywords |= {name: name for name in ("cz", "distance") if name in job.data.table}
    if job.randoms and job.weight not in job.randoms.table:
        keywords["random_weight"] = "none"
    found = isokern.correlate(
        job.data.table,
        bins=job.edges,
        pi_bins=job.pi_edges,
        weight=job.weight or "none",
        backend=backend,
        **{
            name: getattr(job, name)
            for name in ("mode", "mu_bins", "signed", "box", "omega_m", "mean_separation")
        },
        **keywords,
    )
    terms = ("DD", "DR", "RD", "RR", "DD_w", "DR_w", "RD_w", "RR_w", "xi", "omega")
    mean = MEANS[job.mode]
    bins = table_of({t: getattr(found, t.lower()) for t in terms} | {mean: found.mean_separation})
    if not job.projection:
        return sky3d.Result(bins)
    projected = getattr(found.rebin(job.rebin), job.projection)()
    names = [f"xi{order}" for order in projected.orders] if projected.orders else ["wp"]
    values = dict(zip(names, projected.values.reshape(len(names), -1), strict=True))
    return sky3d.Result(bins, table_of(values | {mean: projected.mean_separation}))


@pytest.mark.parametrize("case", sky3d.CASES)
def test_the_counts_are_the_published_ones(data, backend, case):
    sky3d.CASES[case](data, partial(run, backend), False)


@pytest.mark.parametrize("case", sky3d.CASES)
def test_the_mean_separations_are_the_published_ones(data, case):
    sky3d.CASES[case](data, partial(run, None), True)
