"""Other people's programs, on the same inputs."""

import numpy as np
import pylhe
import pytest
import treecorr
from astropy.table import Table
from Corrfunc.mocks import DDtheta_mocks
from numpy.testing import assert_allclose, assert_array_equal
from scipy import ndimage
from sklearn.gaussian_process import GaussianProcessRegressor, kernels

import isokern


def test_corrfunc_counts_the_same_weighted_pairs(data):
    rows = Table.read(data / "sky/mr19_mock_north.fits")[::4]
    edges = np.geomspace(0.01, 5, 16)
    ours = isokern.correlate(rows["RA"], rows["DEC"], edges, weight=rows["WEIGHT"])
    ra, dec, weight = (np.array(rows[name], float) for name in ("RA", "DEC", "WEIGHT"))
    theirs = DDtheta_mocks(1, 1, edges, ra, dec, weights1=weight, weight_type="pair_product")
    assert_array_equal(2 * ours.dd, theirs["npairs"])
    assert_allclose(ours.dd_w / ours.dd, theirs["weightavg"], rtol=1e-9)


def test_treecorr_gives_the_same_jackknife():
    rng = np.random.default_rng(1)
    centres = rng.uniform(0, 12, (2, 300))
    ra, dec = np.repeat(centres, 8, axis=1) + rng.normal(0, 0.2, (2, 2400))
    weight = rng.uniform(0.5, 2, 2400)
    randoms = rng.uniform(0, 12, (2, 6000))
    edges = np.geomspace(0.1, 2, 7)
    errors = {"jackknife": 9, "cross_patch_weight": "simple"}
    ours = isokern.correlate(ra, dec, edges, randoms=randoms, weight=weight, **errors)

    units = {"ra_units": "deg", "dec_units": "deg"}
    d = treecorr.Catalog(ra=ra, dec=dec, w=weight, patch=ours.patch, **units)
    r = treecorr.Catalog(ra=randoms[0], dec=randoms[1], patch=ours.random_patch, **units)
    bins = {"min_sep": 0.1, "max_sep": 2, "nbins": 6, "sep_units": "deg", "metric": "Arc"}
    dd, dr, rr = (treecorr.NNCorrelation(**bins, bin_slop=0, angle_slop=0) for _ in range(3))
    dd.process(d)
    dr.process(d, r)
    rr.process(r)
    omega, _ = dd.calculateXi(rr=rr, dr=dr)
    assert_array_equal([ours.dd, ours.dr, ours.rr], [dd.npairs, dr.npairs, rr.npairs])
    assert_allclose(ours.dd_w, dd.weight, rtol=1e-6)  # It keeps weights in float32.
    # It normalises by (sum w)^2 / 2, which includes each row with itself: 1 part in 2,000 here.
    assert_allclose(1 + ours.omega, 1 + omega, rtol=2e-3)
    theirs = dd.estimate_cov("jackknife", cross_patch_weight="simple")
    assert_allclose(ours.omega_err, np.sqrt(np.diag(theirs)), rtol=1e-2)


@pytest.mark.parametrize("connectivity", [4, 8])
def test_scipy_labels_the_same_clusters(connectivity, backend):
    image = np.random.default_rng(2).random((160, 416)) < 0.4
    row, col = np.nonzero(image)
    result = isokern.pixel_chain(0 * row, row, col, row, connectivity=connectivity, backend=backend)
    labels, _ = ndimage.label(image, np.ones((3, 3)) if connectivity == 8 else None)
    assert_array_equal(result.clusters.of_digi, labels[row, col] - 1)
    boxes = [(r.start, r.stop - 1, c.start, c.stop - 1) for r, c in ndimage.find_objects(labels)]
    assert_array_equal(result.clusters.box, boxes)


def test_scikit_learn_fits_the_same_processes(backend):
    rng = np.random.default_rng(3)
    names = {"matern12": 0.5, "matern32": 1.5, "matern52": 2.5, "rbf": np.inf}
    lengths = [1, 2, 3, 4]
    bank = isokern.SensorBank(
        4, kernel=list(names), variance=2, length=lengths, noise=0.1, dimensions=2, backend=backend
    )
    inputs, values, queries = rng.uniform(0, 9, (60, 2)), rng.normal(size=60), rng.random((5, 2))
    for sensor, nu in enumerate(names.values()):
        bank.append(sensor, inputs, values)
        kernel = kernels.ConstantKernel(2) * kernels.Matern(lengths[sensor], nu=nu)
        peer = GaussianProcessRegressor(kernel, alpha=0.1, optimizer=None).fit(inputs, values)
        mean, deviation = peer.predict(queries, return_std=True)
        ours = bank.predict(sensor, queries)
        assert_allclose([ours.mean, ours.variance], [mean, deviation**2], rtol=0, atol=1e-10)
        assert bank.fits().log_likelihood[sensor] == pytest.approx(
            peer.log_marginal_likelihood_value_, rel=1e-12
        )


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_pylhe_reads_what_we_write(data, tmp_path):
    source, output = data / "lhe/mg5_z_fxfx.lhe.gz", tmp_path / "out.lhe"
    report = isokern.unweight_files(source, output, events=200, seed=4)
    before, after = (list(pylhe.LHEFile.fromfile(path).events) for path in (source, output))
    assert (len(before), len(after)) == (report.events_read, 200)
    mean = np.mean([event.eventinfo.weight for event in after])
    assert mean == pytest.approx(report.written_cross_section, rel=1e-6)
    momenta = {tuple(p.pz for p in event.particles) for event in before}
    assert all(tuple(p.pz for p in event.particles) in momenta for event in after)


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("name", ["powheg_trijet", "powheg_directphoton_rwgt"])
def test_pylhe_reads_an_output_that_notes_its_attempts(name, data, tmp_path):
    output = tmp_path / "out.lhe"
    report = isokern.unweight_files(data / f"lhe/{name}.lhe.gz", output)
    assert f'attempts="{report.events_read}"' in output.read_text()
    assert len(list(pylhe.LHEFile.fromfile(output).events)) == report.events_written
