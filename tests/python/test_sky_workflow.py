"""Clustering in space from the package: forms of input, and a survey's workflow."""

import pickle
import re
import warnings
from itertools import product

import astropy.units as u
import h5py
import numpy as np
import pandas as pd
import pytest
from astropy.table import MaskedColumn, QTable, Table
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import cdist, pdist
from surveys import (
    ANGLES,
    AXES,
    CUBE,
    DISTANCE,
    EDGES,
    SURVEY,
    XYZ,
    D,
    R,
    cartesian,
    in_r,
    on_sky,
    points,
    rows,
    survey,
)

import isokern
from isokern import Catalogue, Points, correlate

pytestmark = pytest.mark.filterwarnings("error::UserWarning")

SMU = {"mode": "smu", "bins": EDGES, "mu_bins": 4}
JOB = SURVEY | SMU | {"weight": "A*B", "patch": "PIXEL"}


def joined(*tables):
    return {name: np.concatenate([table[name] for table in tables]) for name in tables[0]}


def image(result):
    return result._counts.image()


def scatter(samples):
    return np.cov(samples.reshape(len(samples), -1).T, ddof=0) * (len(samples) - 1)


FORMS = {
    "redshift": lambda: (ANGLES, {"redshift": D["Z"], "omega_m": 0.3}),
    "cz": lambda: (ANGLES, {"cz": D["Z"] * 299792.458, "omega_m": 0.3}),
    "cz in m/s": lambda: (ANGLES, {"cz": D["Z"] * 299792458 * u.m / u.s, "omega_m": 0.3}),
    "distance": lambda: (ANGLES, {"distance": DISTANCE * u.Mpc}),
    "xyz": lambda: ((), {"xyz": XYZ}),
    "Points of axes": lambda: ((Points(**AXES),), {}),
    "Points of xyz": lambda: ((Points(xyz=XYZ.tolist()),), {}),
    "Points of a redshift": lambda: ((Points(*ANGLES, redshift=D["Z"]),), {"omega_m": 0.3}),
    "dict": lambda: ((D,), SURVEY),
    "DataFrame": lambda: ((pd.DataFrame(D),), SURVEY),
    "Table": lambda: ((Table(D),), SURVEY),
    "records": lambda: ((np.array(Table(D)),), SURVEY),
    "usual axes": lambda: ((pd.DataFrame(AXES),), {}),
    "named axes": lambda: ((Table(XYZ, names=("p", "q", "r")),), {"xyz": "p, q, r"}),
    "listed axes": lambda: (
        (D | {"X": XYZ[:, 0], "Y": XYZ[:, 1], "H": XYZ[:, 2]},),
        {"xyz": [*"XYH"]},
    ),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_of_positions_gives_the_pairs_of_scipy(backend, form):
    arguments, keywords = FORMS[form]()
    expected = np.histogram(pdist(XYZ), EDGES)[0]
    job = {"mode": "r", "bins": EDGES, "backend": backend}
    assert_array_equal(correlate(*arguments, **keywords, **job).dd, expected)
    assert_array_equal(
        correlate(Catalogue(*arguments, **keywords, backend=backend), **job).dd, expected
    )


def test_a_box_has_rows_and_columns_and_analytic_randoms():
    xyz = np.random.default_rng(0).uniform(0, 40, (500, 3))
    found = correlate(xyz=xyz, mode="rppi", bins=EDGES, pi_bins="lin:0:15:3", box=40, los="x")
    first, second = np.triu_indices(500, 1)
    d = np.abs((xyz[first] - xyz[second] + 20) % 40 - 20)
    dd = np.histogram2d(np.hypot(d[:, 1], d[:, 2]), d[:, 0], [EDGES, [0, 5, 10, 15]])[0]
    rr = np.outer(np.pi * np.diff(np.square(EDGES)), [10] * 3) * len(d) / 40**3
    assert_array_equal(found.dd, dd)
    assert_allclose([found.rr_w, found.xi], [rr, dd / rr - 1], atol=1e-13)
    assert_allclose(found.wp(10).values, 10 * found.xi[:, :2].sum(axis=1))
    assert (found.box, found.los, found.norms["dd"]) == ((40, 40, 40), "x", len(d))
    assert_array_equal(found.pi_edges, [0, 5, 10, 15])
    for absent in found.rr, found.dr, found.dd_w, found.omega, found.xi_err, found.wp().covariance:
        assert absent is None


@pytest.mark.parametrize("table", [dict, pd.DataFrame, QTable])
def test_selections_and_products_are_those_of_numpy(table):
    def cut(each):
        return points(
            rows(each, (each["Z"] >= D["Z"][1]) & (each["Z"] < 0.069) & (each["A"] < 1.8))
        )

    expected = correlate(cut(D), randoms=cut(R), omega_m=0.3, **SMU)
    low = float(D["Z"][1])
    for select in {"Z": (low, 0.069), "A": (None, 1.8)}, [f"z:{low}:0.069", "A::1.8"]:
        assert image(correlate(table(D), randoms=table(R), select=select, **JOB)) == image(expected)


def test_a_selection_cuts_points_too_and_passes_over_bad_rows():
    select = {"Z": (0.055, None)}
    expected = correlate(D, randoms=R, select=select, **JOB)
    spoilt = Table(joined(D, rows(D, [0])))
    spoilt["Z"][-1], spoilt["RA"][-1] = -1, np.nan
    spoilt["A"] = MaskedColumn(spoilt["A"], mask=spoilt["Z"] < 0)
    for randoms in points(R), Catalogue(R, select=select, weight="A*B", patch="PIXEL", **SURVEY):
        assert image(correlate(spoilt, randoms=randoms, select=select, **JOB)) == image(expected)


def test_each_catalogue_may_have_its_own_weights_and_selection():
    def cut(each, kept, weight):
        each = rows(each, kept(each["Z"]))
        return Points(each["RA"], each["DEC"], weight=each.get(weight))

    near, far = (lambda z: z < 0.06), (lambda z: z >= 0.06)
    job = {"bins": [0.5, 1, 2], "select": {"Z": (0, 0.06)}, "cross_select": {"Z": (0.06, 1)}}
    for keywords, weights in (
        ({"weight": "A"}, "AAAA"),
        ({"weight": "A", "cross_weight": "B"}, "AABB"),
        ({"weight": "A", "random_weight": "none"}, "A-A-"),
        ({"random_weight": R["B"]}, "-B-B"),
        ({"random_weight": "A", "cross_weight": "B", "cross_random_weight": "none"}, "-AB-"),
    ):
        d1, r1, d2, r2 = map(cut, (D, R, D, R), (near, near, far, far), weights)
        expected = correlate(d1, bins=job["bins"], randoms=r1, cross=d2, cross_randoms=r2)
        assert image(correlate(D, randoms=R, cross=D, **job, **keywords)) == image(expected)


def test_randoms_are_joined_or_split(backend):
    files = [R, survey(3, 1000)]
    job = JOB | {"backend": backend}
    whole = correlate(D, randoms=joined(*files), **job)
    assert image(correlate(D, randoms=[R, points(files[1])], **job)) == image(whole)
    split = correlate(D, randoms=files, split_randoms=True, **job)
    each = [correlate(D, randoms=file, **job) for file in files]
    assert_array_equal([split.dr, split.rr], [whole.dr, each[0].rr + each[1].rr])
    assert split.norms["rr"] == pytest.approx(each[0].norms["rr"] + each[1].norms["rr"])
    pairs = [(file["RA"], file["DEC"]) for file in files]
    assert correlate(*ANGLES, [0, 180], randoms=pairs).dr == 600 * 2500


@pytest.mark.parametrize(
    "relabel",
    [
        lambda p: p,
        lambda p: 5000 * p - 10_000,
        lambda p: p * 2**58 + 1,
        lambda p: p.astype(np.uint64) + np.uint64(2**63),
        lambda p: np.where(p == 8, -1, p),
    ],
)
@pytest.mark.parametrize("lacking", [0, 4, 8])
def test_any_labels_mean_the_same_patch_in_every_catalogue(backend, relabel, lacking):
    """The data lack a patch, so their own labels would be numbered in another way."""
    warnings.filterwarnings("ignore", ".*outside the footprint of the data")

    def labelled(table, label):
        return table | {"PIXEL": label((table["PIXEL"] + 7) >> 55)}

    data = rows(D, (D["PIXEL"] + 7) >> 55 != lacking)
    job = JOB | {"backend": backend}
    expected = correlate(labelled(data, np.int32), randoms=labelled(R, np.int32), **job)
    names = [str(label) for label in relabel(np.arange(9)).tolist()]
    tables = labelled(data, relabel), labelled(R, relabel)
    made = {"weight": "A*B", "patch": "PIXEL", "backend": backend} | SURVEY
    for first, second in product(*([table, Catalogue(table, **made)] for table in tables)):
        found = correlate(first, randoms=second, **job)
        # Norms are summed in the order of the labels.
        in_order = found.samples[[*map(found.patches.index, names)]]
        assert_allclose(in_order, expected.samples, rtol=0, atol=1e-14)


def test_samples_are_the_jobs_without_each_patch():
    found = correlate(D, randoms=R, cross_patch_weight="simple", **JOB).rebin(2)
    poles = found.multipoles()
    assert (found.samples.shape, poles.samples.shape) == ((9, 2, 4), (9, 3, 2))
    for k, label in enumerate(found.patches):
        data, randoms = (rows(each, each["PIXEL"] != int(label)) for each in (D, R))
        alone = correlate(data, randoms=randoms, **JOB | {"bins": EDGES[::2]})
        assert_allclose(found.samples[k], alone.xi, atol=1e-9)
        assert_allclose(poles.samples[k], alone.multipoles().values, atol=1e-9)
    for statistic in found.statistic, poles:
        assert_allclose(statistic.covariance, scatter(statistic.samples), atol=1e-15)
        assert_allclose(statistic.errors.ravel() ** 2, statistic.covariance.diagonal())
    matched = found.estimated_with(cross_patch_weight="match")
    assert_array_equal(matched.xi_err, correlate(D, randoms=R, **JOB).rebin(2).xi_err)


def test_a_joint_covariance_spans_statistics():
    smu = correlate(D, randoms=R, **JOB)
    wp = correlate(D, randoms=R, **JOB | {"mode": "rppi", "mu_bins": None, "pi_bins": [0, 9]}).wp()
    parts = smu.multipoles([0, 2]), wp, smu.statistic
    together = isokern.joint(*parts[:2], smu)
    assert_array_equal(together.values, np.concatenate([part.values.ravel() for part in parts]))
    samples = np.hstack([part.samples.reshape(9, -1) for part in parts])
    assert_allclose(together.covariance, scatter(samples), atol=1e-14)
    with pytest.raises(ValueError, match="patches"):
        isokern.joint(smu, correlate(D, randoms=R, jackknife=9, **SURVEY, **SMU))


def test_a_joint_covariance_unites_labels():
    edge = D | {"PIXEL": np.where(np.arange(600) == np.argmin(D["RA"] + D["DEC"]), -9, D["PIXEL"])}
    job = JOB | {"randoms": R, "cross_patch_weight": "simple"}
    lacking, having = correlate(survey(3), **job), correlate(edge, **job)
    assert having.patches == ("-9", *lacking.patches)
    padded = np.vstack([lacking.xi.ravel(), lacking.samples.reshape(9, -1)])
    expected = scatter(np.hstack([padded, having.samples.reshape(10, -1)]))
    assert_allclose(isokern.joint(lacking, having).covariance, expected, atol=1e-14)
    data, randoms = (each | {"PIXEL": each["PIXEL"] + 5 * 2**55} for each in (D, R))
    with pytest.raises(ValueError, match=r"10 of the 14 .* such as patch -7;"):
        isokern.joint(lacking, correlate(data, randoms=randoms, **JOB))


def test_lists_of_data_are_joined(backend):
    job = JOB | {"randoms": R, "backend": backend}
    halves = [rows(D, slice(300)), Table(rows(D, slice(300, None)))]
    assert image(correlate(halves, **job)) == image(correlate(D, **job))
    other = survey(3)
    assert image(correlate(other, cross=halves, **job)) == image(correlate(other, cross=D, **job))


def test_randoms_without_the_fkp_weight_are_named():
    data, bare = D | {"W_FKP": D["B"]}, Points(R["RA"], R["DEC"])
    with pytest.warns(UserWarning, match="FKP weight in A.W_FKP"):
        on_sky(data, weight="A*W_FKP", randoms=bare)
    for keywords in {"weight": "A"}, {"weight": "W_FKP", "random_weight": "none"}:
        assert on_sky(data, randoms=bare, **keywords).norms["rr"] == 1500 * 1499 / 2


def test_weights_may_equal_a_constant_position():
    ones = np.ones(600)
    assert in_r(*ANGLES, distance=ones, weight=ones).norms["dd"] == 600 * 599 / 2


def test_many_bins_have_errors_and_no_covariance():
    found = correlate(D, randoms=R, **JOB | {"bins": "lin:2:18:200", "mu_bins": 200})
    assert (found.xi_err.shape, found.covariance) == ((200, 200), None)
    with pytest.warns(UserWarning, match="no random pairs"):
        found.multipoles()
    assert_array_equal(found.rebin(50, 50).rr, correlate(D, randoms=R, **JOB).rr)


def test_two_caps_add_up():
    north = correlate(D, randoms=R, **JOB)
    south = correlate(survey(3, 400, 180), randoms=survey(4, 2000, 180), **JOB)
    dd, dr, rr = (
        sum(getattr(c, f"{t}_w") * c.norms["dd"] / c.norms[t] for c in (north, south))
        for t in ("dd", "dr", "rr")
    )
    both = sum([north, south])
    assert_allclose(both.xi, (dd - 2 * dr + rr) / rr, atol=1e-13)
    assert_array_equal(both.dd, north.dd + south.dd)
    assert len(both.patches) == 18
    with pytest.raises(ValueError, match="bins"):
        north + south.rebin(2)


def test_davis_peebles_needs_only_the_cross_samples_randoms():
    cross = survey(3)
    job = {"mode": "r", "bins": EDGES, "estimator": "davis-peebles"} | SURVEY
    found = correlate(D, cross=cross, cross_randoms=R, **job)
    dd, dr = (np.histogram(cdist(XYZ, cartesian(each)), EDGES)[0] for each in (cross, R))
    assert_allclose(found.xi, dd / 600 / (dr / 1500) - 1, atol=1e-13)
    assert found.rr is None


def test_five_samples_count_each_term_once(backend):
    samples = [survey(10 + k, 300) for k in range(5)]
    job = JOB | {"randoms": R, "backend": backend}
    found, counted = {}, []
    for i, first in enumerate(samples):
        for j in range(i, -1, -1):
            cross = None if i == j else samples[j]
            found[i, j] = result = correlate(first, cross=cross, reuse=found.values(), **job)
            counted += [term for term in result.norms if term not in result.reused]
            assert image(result) == image(correlate(first, cross=cross, **job))
    assert sorted(counted) == ["dd"] * 15 + ["dr"] * 5 + ["rr"]


def test_a_result_of_one_backend_serves_every_other(backend):
    first = correlate(D, randoms=R, backend=backend, **JOB)
    for other in isokern.backends():
        again = correlate(D, randoms=R, reuse=first, backend=other, **JOB)
        assert (again.reused, image(again)) == (("dd", "dr", "rr"), image(first))
        assert isokern.joint(first, again).values.size == 32


@pytest.mark.parametrize(
    ("options", "keywords"),
    [
        (
            "--mode smu --patch PIXEL --mean-separation",
            {"mode": "smu", "patch": "PIXEL", "mean_separation": True},
        ),
        ("--mode rppi --signed --jackknife 5", {"mode": "rppi", "signed": True, "jackknife": 5}),
        (
            "--mode rppi --los first --split-randoms",
            {"mode": "rppi", "los": "first", "split_randoms": True},
        ),
    ],
)
def test_a_saved_file_is_the_programs(program, tmp_path, options, keywords):
    tables = D, R, survey(3)
    for name, table in zip("dab", tables, strict=True):
        Table(table).write(tmp_path / f"{name}.fits")
    program.table(
        "correlate d.fits a.fits b.fits --bins log:2:20:5 --redshift Z --omega-m 0.3 "
        f"--weight 'A*B' --select Z:0.052: --save theirs.h5 {options}"
    )
    job = {"bins": "log:2:20:5", "weight": "A*B", "select": "Z:0.052:"} | SURVEY | keywords
    found = correlate(D, randoms=tables[1:], **job)
    found.save(tmp_path / "ours.h5")
    assert (tmp_path / "ours.h5").read_bytes() == (tmp_path / "theirs.h5").read_bytes()
    with h5py.File(tmp_path / "ours.h5") as file:
        assert_array_equal(file["regions/0/RR/counts"], found.rr)
    assert_array_equal(isokern.load_counts(tmp_path / "theirs.h5").xi, found.xi)
    assert correlate(survey(4), randoms=tables[1:], reuse=tmp_path / "theirs.h5", **job).reused == (
        "rr",
    )
    with pytest.raises(ValueError, match=r"theirs\.h5: .*other edges"):
        correlate(D, randoms=tables[1:], reuse=[tmp_path / "theirs.h5"], **job | {"bins": EDGES})


def test_points_and_results_are_pickled():
    assert_array_equal(pickle.loads(pickle.dumps(points(D))).weight, D["A"] * D["B"])
    found = correlate(D, randoms=R, jackknife=4, mean_separation=True, **SURVEY, **SMU)
    again, poles = pickle.loads(pickle.dumps((found, found.multipoles())))
    for name in "dd", "xi", "covariance", "mean_separation", "patch", "random_patch":
        assert_array_equal(getattr(again, name), getattr(found, name))
    assert_array_equal(poles.covariance, again.multipoles().covariance)
    assert isokern.joint(poles, found).covariance.shape == (28, 28)


def test_the_quick_start_runs(project, tmp_path, monkeypatch):
    def table(seed, size, start=0):
        made = survey(seed, size, start)
        named = {"WEIGHT": made.pop("A"), "WEIGHT_FKP": made.pop("B"), "HEALPIX": made.pop("PIXEL")}
        return made | named | {"Z": 0.4 + 15 * (made["Z"] - 0.05)}

    given = {"positions": 1000 * CUBE, "galaxies": table(1, 900), "randoms": table(2, 2000)}
    given["samples"] = [table(seed, 200) for seed in range(3, 8)]
    for cap, start in ("north", 0), ("south", 180):
        given[f"{cap}_galaxies"] = table(8, 300, start)
        given[f"{cap}_randoms"] = [table(seed, 600, start) for seed in (9, 10)]
    blocks = re.findall(r"```python\n(.*?)```", (project / "docs/clustering.md").read_text(), re.S)
    monkeypatch.chdir(tmp_path)
    with pytest.warns(UserWarning, match="no random pairs|weights that is not used"):
        exec("".join(block for block in blocks if "sys.argv" not in block), given)
    assert given["slices"][-1].reused == ("rr",)
    assert given["poles"].covariance.shape == (150, 150)
    assert (len(given["found"]), given["together"].covariance.shape) == (15, (30, 30))
