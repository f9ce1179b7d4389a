"""Jackknife errors against TreeCorr and against mocks, and catalogues that do not go together."""

import numpy as np
import pytest
import treecorr
from numpy.testing import assert_allclose, assert_array_equal

import isokern

pytestmark = pytest.mark.filterwarnings("error::UserWarning")


def field(seed, count, side=10):
    return tuple(np.random.default_rng(seed).uniform(0, side, (2, count)))


def in_grid(points):
    ra, dec = points
    return isokern.Points(ra, dec, weight=1 + dec / 10, patch=4 * (ra // 2.5) + dec // 2.5)


@pytest.mark.parametrize("choice", [None, "simple", "mean"])
def test_treecorr_weighs_pairs_across_patches_alike(choice):
    """A cross-correlation, in which TreeCorr normalises as we do."""
    d1, r1, d2, r2 = (in_grid(field(seed, 700)) for seed in range(4))
    ours = isokern.correlate(
        *d1[:2],
        np.geomspace(0.5, 6, 5),
        weight=d1.weight,
        patch=d1.patch,
        randoms=r1,
        cross=d2,
        cross_randoms=r2,
        **({"cross_patch_weight": choice} if choice else {}),
    )

    def count(*samples):
        units = {"ra_units": "deg", "dec_units": "deg"}
        bins = {"min_sep": 0.5, "max_sep": 6, "nbins": 4, "sep_units": "deg", "metric": "Arc"}
        term = treecorr.NNCorrelation(**bins, bin_slop=0, angle_slop=0)
        term.process(
            *(
                treecorr.Catalog(ra=ra, dec=dec, w=w, patch=patch.astype(int), **units)
                for ra, dec, w, patch, *_ in samples
            )
        )
        return term

    dd = count(d1, d2)
    omega, _ = dd.calculateXi(rr=count(r1, r2), dr=count(d1, r2), rd=count(r1, d2))
    theirs = dd.estimate_cov("jackknife", cross_patch_weight=choice or "match")
    # It keeps weights in float32.
    assert_allclose(ours.omega, omega, rtol=0, atol=1e-6)
    assert_allclose(ours.covariance, theirs, rtol=0, atol=1e-5 * theirs.max())


def test_errors_match_the_scatter_of_mocks_where_most_pairs_cross_patches():
    edges = [0.5, 2, 4, 7, 10]
    found = [
        isokern.correlate(
            *field(seed, 500, 30), edges, randoms=field(1000 + seed, 1000, 30), jackknife=100
        )
        for seed in range(400)
    ]
    scatter = np.std([mock.omega for mock in found], axis=0, ddof=1)
    errors = np.sqrt(np.mean([mock.omega_err**2 for mock in found], axis=0))
    assert_allclose(errors / scatter, 1, atol=0.15)


def test_shared_randoms_are_counted_once(backend):
    data, randoms, cross = field(1, 2000), field(2, 4000), field(3, 2000)
    distinct = isokern.correlate(*randoms, [0, 0.1], backend=backend).dd
    for same in (None, randoms, np.flip(randoms, axis=1)):
        found = isokern.correlate(
            *data, [0, 0.1], randoms=randoms, cross=cross, cross_randoms=same, backend=backend
        )
        assert_array_equal(found.rr, distinct)
        assert abs(found.omega[0]) < 0.1


def test_mismatches_raise_or_warn(backend):
    data, randoms = in_grid(field(1, 1000)), in_grid(field(2, 3000))

    def correlate(randoms, **more):
        return isokern.correlate(*data[:2], [0.1, 1], randoms=randoms, backend=backend, **more)

    with pytest.raises(ValueError, match="do not overlap"):
        correlate(np.radians(randoms[:2]))
    with pytest.raises(ValueError, match="disagree"):
        correlate(randoms._replace(patch=randoms.patch + 1), patch=data.patch)
    with pytest.warns(UserWarning, match="of the data is outside the footprint of the randoms"):
        correlate((randoms.ra / 2, randoms.dec))


def test_real_catalogues_raise_no_doubt(data):
    course = [
        np.loadtxt(data / f"sky/{name}_100k_arcmin.txt.gz", skiprows=1).T / 60
        for name in ("data", "flat")
    ]
    assert isokern.correlate(*course[0], [0, 0.01], randoms=course[1], jackknife=20).dr[0] > 0
    ra, dec = np.loadtxt(
        data / "sky/openngc_galaxies.csv", delimiter=",", skiprows=1, usecols=(1, 2)
    ).T
    u, v = field(1, 20_000, 1)
    sphere = 360 * u, np.degrees(np.arcsin(2 * v - 1))
    assert isokern.correlate(ra, dec, [0, 1], randoms=sphere, jackknife=50).omega[0] > 1
