"""A survey's workflow with `isokern correlate`, against sums over all pairs in NumPy."""

import h5py
import numpy as np
import pandas as pd
import pytest
from numpy.polynomial import Legendre
from numpy.testing import assert_allclose, assert_array_equal
from pandas.testing import assert_frame_equal

# Each mode's options, and its edges.
MODES = {
    "theta": ("--bins lin:1:13:4", [np.linspace(1, 13, 5)]),
    "r": ("--bins lin:10:90:4", [np.linspace(10, 90, 5)]),
    "smu": ("--bins lin:10:90:4 --mu-bins 4", [np.linspace(10, 90, 5), np.linspace(0, 1, 5)]),
    "rppi": ("--bins lin:10:90:4 --pi-bins 0,10,40", [np.linspace(10, 90, 5), [0, 10, 40]]),
}
EVERY_MODE = pytest.mark.parametrize("mode", MODES)


def survey(rows, seed):
    rng = np.random.default_rng(seed)
    values = rng.uniform([0, -10, 300, 0.5], [20, 10, 400, 2], (rows, 4))
    table = pd.DataFrame(values, columns=["ra", "dec", "chi", "w"])
    return table.assign(pixel=(table.ra // 7 * 100_003 + (table.dec > 0) - 1).astype(int))


FILES = {"d": survey(300, 1), "e": survey(250, 2), "r": survey(500, 3), "q": survey(400, 4)}
D, E, R, Q = FILES.values()


@pytest.fixture(autouse=True)
def files(program):
    for name, table in FILES.items():
        table.to_csv(program.folder / name, index=False)


def command(mode, arguments):
    distance = "" if mode == "theta" else "--distance chi"
    return f"correlate {arguments} --mode {mode} {MODES[mode][0]} {distance} --weight w"


def positions(table):
    ra, dec = np.radians([table.ra, table.dec])
    unit = np.stack([np.cos(dec) * np.cos(ra), np.cos(dec) * np.sin(ra), np.sin(dec)], axis=1)
    return unit * table.chi.to_numpy()[:, None]


class Pairs:
    """Those of two tables, or the unordered ones within one."""

    def __init__(self, mode, first, second=None):
        other = first if second is None else second
        i, j = np.indices((len(first), len(other))).reshape(2, -1)
        i, j = (i[i < j], j[i < j]) if second is None else (i, j)
        a, b = positions(first)[i], positions(other)[j]
        s = np.linalg.norm(b - a, axis=1)
        pi = np.abs(((b - a) * (a + b)).sum(axis=1)) / np.linalg.norm(a + b, axis=1)
        theta = np.degrees(np.arctan2(np.linalg.norm(np.cross(a, b), axis=1), (a * b).sum(axis=1)))
        axes = {"theta": [theta], "r": [s], "smu": [s, pi / s]}.get(mode) or [
            np.sqrt(s**2 - pi**2),
            pi,
        ]
        weight = first.w.to_numpy()[i] * other.w.to_numpy()[j]
        self.count, self.weight, self.separation = (
            np.histogramdd(axes, MODES[mode][1], weights=each)[0]
            for each in (None, weight, weight * axes[0])
        )
        self.norm = weight.sum()

    def share(self, rebin=1):
        return self.weight.reshape(4 // rebin, rebin, -1).sum(axis=1) / self.norm


def xi_of(table):
    return table["omega" if "omega" in table else "xi"]


def landy_szalay(mode, data, randoms, rebin=1):
    terms = Pairs(mode, data), Pairs(mode, data, randoms), Pairs(mode, randoms)
    dd, dr, rr = (term.share(rebin) for term in terms)
    return (dd - 2 * dr + rr) / rr


@pytest.mark.parametrize(
    ("mode", "header"),
    [
        ("theta", "lo_deg,hi_deg,DD,DR,RR,omega,DD_w,DR_w,RR_w,omega_err,mean_deg"),
        ("r", "r_lo,r_hi,DD,DR,RR,xi,DD_w,DR_w,RR_w,xi_err,mean_r"),
        ("smu", "s_lo,s_hi,mu_lo,mu_hi,DD,DR,RR,xi,DD_w,DR_w,RR_w,xi_err,mean_s"),
        ("rppi", "rp_lo,rp_hi,pi_lo,pi_hi,DD,DR,RR,xi,DD_w,DR_w,RR_w,xi_err,mean_rp"),
    ],
)
def test_the_columns_of_each_mode(program, mode, header):
    found = program.everywhere(command(mode, "d r q --jackknife 5 --mean-separation"))
    assert ",".join(found) == header
    assert_allclose(xi_of(found), landy_szalay(mode, D, pd.concat([R, Q])).ravel(), atol=1e-8)
    dd = Pairs(mode, D)
    assert_array_equal(found.DD, dd.count.ravel())
    assert_allclose(found.iloc[:, -1], (dd.separation / dd.weight).ravel(), rtol=1e-8)


@EVERY_MODE
def test_split_randoms_are_not_paired_across_files(program, mode):
    found = program.table(command(mode, "d r q --split-randoms --select chi:320:"))
    d, r, q = (table.query("chi >= 320") for table in (D, R, Q))
    parts = Pairs(mode, r), Pairs(mode, q)
    rr = sum(part.weight for part in parts).ravel() / sum(part.norm for part in parts)
    dd, dr = Pairs(mode, d), Pairs(mode, d, pd.concat([r, q]))
    assert_array_equal(found.RR, sum(part.count for part in parts).ravel())
    assert_array_equal(found.DR, dr.count.ravel())
    assert_allclose(xi_of(found), (dd.share() - 2 * dr.share()).ravel() / rr + 1, atol=1e-8)


@pytest.mark.parametrize(
    "arguments",
    ["d r q copy", "d r q copy --split-randoms", "r --more-data copy", "d --cross r --cross copy"],
)
def test_a_copy_of_a_file_is_refused(program, arguments):
    R[::-1].assign(w=1).to_csv(program.folder / "copy", index=False)
    assert "copy has the same positions as r," in program.refusal(command("r", arguments))


@pytest.mark.parametrize(
    ("mode", "cut"), [("theta", "ra < 10"), ("r", "dec < 5"), ("r", "chi < 380")]
)
def test_split_randoms_must_each_cover_the_others(program, mode, cut):
    R.query(cut).to_csv(program.folder / "part", index=False)
    R.query(f"not {cut}").to_csv(program.folder / "rest", index=False)
    for files in "rest part", "part q", "q part":
        refusal = program.refusal(command(mode, f"d {files} --split-randoms"))
        assert "split randoms must each cover" in refusal
        assert " part" in refusal
    joined = program.table(command(mode, "d part rest"))
    assert_array_equal(joined.RR, Pairs(mode, R).count)


def test_wp_ends_at_pi_max(program):
    program.table(command("rppi", "d r --wp p --pi-max 10"))
    expected = 20 * landy_szalay("rppi", D, R)[:, 0]
    assert_allclose(pd.read_csv(program.folder / "p").wp, expected, atol=1e-6)


@EVERY_MODE
def test_two_slices_of_one_file_are_crossed_with_their_own_randoms(program, mode):
    job = command(mode, "d r --cross d --select chi::350 --cross-select chi:350:")
    found = program.table(job)
    near = {"D": D.query("chi < 350"), "R": R.query("chi < 350")}
    far = {"D": D.query("chi >= 350"), "R": R.query("chi >= 350")}
    for term in ("DD", "DR", "RD", "RR"):
        assert_array_equal(found[term], Pairs(mode, near[term[0]], far[term[1]]).count.ravel())
    assert "--cross-random-select" in program.refusal(f"{job} --random-select chi::350")


@EVERY_MODE
def test_davis_peebles_with_the_randoms_of_one_sample(program, mode):
    job = command(mode, "d --cross e --cross-randoms r")
    assert "davis-peebles" in program.refusal(job)
    found = program.table(f"{job} --estimator davis-peebles --jackknife 4 --patch-labels l")
    assert "RR" not in found
    expected = Pairs(mode, D, E).share() / Pairs(mode, D, R).share() - 1
    assert_allclose(xi_of(found), expected.ravel(), atol=1e-8)
    rows = pd.read_csv(program.folder / "l").catalogue.value_counts()
    assert dict(rows) == {"data": 300, "cross": 250, "cross_randoms": 500}


def published(mode, xi):
    """The option that asks for it, its names, and its values."""
    if mode == "rppi":
        return "--wp", ["wp"], 2 * xi @ np.diff(MODES[mode][1][1])
    if mode != "smu":
        return None, ["omega" if mode == "theta" else "xi"], xi.ravel()
    mu = MODES[mode][1][1]
    parts = [(2 * n + 1) * xi @ np.diff(Legendre.basis(n).integ()(mu)) for n in (0, 2, 4)]
    return "--multipoles", ["xi0", "xi2", "xi4"], np.concatenate(parts)


@EVERY_MODE
def test_errors_and_covariance_are_of_what_is_published(program, mode):
    option, names, values = published(mode, landy_szalay(mode, D, R, rebin=2))
    samples = [
        published(mode, landy_szalay(mode, D[D.pixel != k], R[R.pixel != k], rebin=2))[2]
        for k in R.pixel.unique()
    ]
    covariance = np.cov(samples, rowvar=False, bias=True) * (len(samples) - 1)
    job = command(mode, "d r --patch pixel --cross-patch-weight simple --rebin 2 --covariance c")
    found = program.table(f"{job} {option} p" if option else job)
    assert program.summary["patches"] == 6
    assert found.DD.sum() == Pairs(mode, D).count.sum()
    if option:
        found = pd.read_csv(program.folder / "p")
        assert list(found)[2:] == names + [f"{name}_err" for name in names]
    assert_array_equal(found.iloc[:, 0], MODES[mode][1][0][:-1:2])
    assert_allclose(found[names].T.to_numpy().ravel(), values, atol=1e-6)
    errors = found[[f"{name}_err" for name in names]].T.to_numpy().ravel()
    assert_allclose(errors, np.sqrt(np.diag(covariance)), rtol=1e-6)
    assert_allclose(pd.read_csv(program.folder / "c"), covariance, atol=1e-6 * covariance.max())


def test_the_covariance_of_multipoles_from_40000_bins(program):
    job = "correlate d r --mode smu --bins lin:0:200:200 --signed --distance chi --jackknife 4"
    assert "at most 5000 bins, not 10000" in program.refusal(f"{job} --covariance c --rebin 4")
    found = program.table(f"{job} --covariance c --rebin 4 --multipoles m --orders 0,1,2")
    assert len(found) == 50 * 200
    assert "has nan where a bin of mu" in program.summary["warnings"][-1]
    covariance = pd.read_csv(program.folder / "c")
    assert covariance.shape == (150, 150)
    assert list(covariance)[49:51] == ["xi0_bin49", "xi1_bin0"]


@EVERY_MODE
def test_saved_counts_are_reused_term_by_term(program, mode):
    def job(arguments):
        return command(mode, f"{arguments} --patch pixel")

    first = program.table(job("d r --save d.h5"))
    program.table(job("e q --save e.h5 --rebin 2"))
    with h5py.File(program.folder / "d.h5") as file:
        assert {"format", "version"} <= set(file.attrs)
    R[::-1].to_csv(program.folder / "again", index=False)
    assert_frame_equal(program.table(job("d again --reuse d.h5")), first, check_exact=True)
    assert program.summary["reused"] == ["DD", "DR", "RR"]
    counted = program.table(job("e r"))
    assert "reused" not in program.summary
    for files, terms in (("d.h5", ["RR"]), ("d.h5 --reuse e.h5", ["DD", "RR"])):
        assert_frame_equal(program.table(job(f"e r --reuse {files}")), counted, check_exact=True)
        assert program.summary["reused"] == terms
    assert "--reuse e.h5: " in program.refusal(job("d r --reuse d.h5 --reuse e.h5"))


def test_a_saved_file_is_the_same_everywhere_and_is_not_replaced_by_its_user(program):
    job = command("smu", "d r --jackknife 4")
    program.table(f"{job} --save serial.h5")
    saved = (program.folder / "serial.h5").read_bytes()
    assert program.run(f"isokern {job} --save fastest.h5").returncode == 0
    assert (program.folder / "fastest.h5").read_bytes() == saved
    assert "would replace" in program.refusal(f"{job} --save serial.h5 --reuse ./serial.h5")
    assert (program.folder / "serial.h5").read_bytes() == saved
    program.write("cut.h5", saved[: len(saved) // 2])
    for name in ("cut.h5", "absent.h5", "e"):
        assert name in program.refusal(f"{job} --reuse {name} --save new.h5")
    assert not list(program.folder.glob("new*"))


def test_a_box_and_its_lines_of_sight(program):
    """Two points across a corner, 1, 2 and 3 apart."""
    program.write("b", "x y z\n0.5 19 1\n9.5 1 28\n")
    job = "correlate b --box 10,20,30 --mode rppi --bins 0,4 --pi-bins lin:0.5:3.5:3"
    for option, counts in (("", [0, 0, 1]), ("--los x", [1, 0, 0]), ("--los y", [0, 1, 0])):
        found = program.table(f"{job} {option}")
        assert list(found) == ["rp_lo", "rp_hi", "pi_lo", "pi_hi", "DD", "xi"]
        assert_allclose(found.xi, np.array(counts) * 6000 / (np.pi * 16 * 2) - 1)


def test_signs_and_the_first_points_line_of_sight(program):
    program.write("a", "x y z\n10 0 0\n")
    program.write("b", "x y z\n9 10 0\n")
    job = "--mode rppi --bins 0,20 --pi-bins=-8,-4,0,4,8 --signed"
    for arguments, counts in {
        "a --cross b": [0, 0, 1, 0],  # 81 / sqrt(461)
        "b --cross a": [0, 1, 0, 0],
        "a --cross b --los first": [0, 1, 0, 0],  # -1
        "b --cross a --los first": [1, 0, 0, 0],  # -91 / sqrt(181)
        "a --more-data b": [0, 1, 1, 0],
    }.items():
        assert list(program.table(f"correlate {arguments} {job}").DD) == counts, arguments
    assert "RD" in program.table(command("smu", "d r --los first"))
    assert "RD" not in program.table(command("smu", "d r --signed"))


SPACE = "--mode smu --bins lin:0:50:10"


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("--mode r", "--mode r needs --bins"),
        ("--redshift z --omega-m 0.3", "give --mode r, smu or rppi"),
        ("--xyz x,y,z", "--mode theta takes only RA and Dec"),
        ("--box 100", "--box needs --mode"),
        ("--mu-bins 4", "--mu-bins needs --mode smu"),
        ("--mode r --bins 0,1 --los z", "--los needs --mode smu or rppi"),
        ("--signed", "--signed needs --mode smu or rppi"),
        (f"{SPACE} --mu-bins 0", "--mu-bins is 0"),
        (f"{SPACE} --pi-bins 0,1", "--pi-bins needs --mode rppi"),
        (f"{SPACE} --redshift z", "--redshift needs --omega-m"),
        (f"absent {SPACE} --random-cz z", "--random-cz needs --omega-m"),
        (f"{SPACE} --cz z --omega-m 31", "--omega-m is 31"),
        (f"{SPACE} --cz z --omega-m=-0.3", "--omega-m is -0.3"),
        (f"{SPACE} --distance z --omega-m 0.3", "--omega-m needs --redshift or --cz"),
        (f"{SPACE} --distance z --cz z", "--distance or --cz, not both"),
        (f"{SPACE} --xyz x,y", "expected X,Y,Z"),
        (f"{SPACE} --ra a --dec b", "--ra is for RA and Dec"),
        (f"{SPACE} --random-xyz a,b,c", "--random-xyz needs a file of the randoms"),
        (f"{SPACE} --box 100", "half"),
        (f"{SPACE} --box 200,200", "--box has 2 sides"),
        (f"{SPACE} --box 200 --los midpoint", "box"),
        (f"{SPACE} --box 200 --distance z", "--box takes x, y and z"),
        (f"{SPACE} --box 200 --jackknife 8", "in a box too: against an analytic RR"),
        (f"{SPACE} --box 200 --patch p", "in a box too: against an analytic RR"),
        (f"{SPACE} --jackknife 8", "need a file of randoms"),
        (f"{SPACE} --box 200 --estimator hamilton", "the estimator is natural"),
        (f"absent {SPACE} --mu-bins 1 --multipoles m", "order 2 is 0 for any xi"),
        (f"absent {SPACE} --rebin 1,100 --multipoles m", "order 2 is 0 for any xi"),
        (f"absent {SPACE} --signed --mu-bins 2 --multipoles m --orders 1,4", "order 4 is 0"),
        ("absent --mode rppi --bins 0,1 --pi-max 20", "--pi-max needs --wp"),
        ("absent --mode rppi --bins 0,1 --pi-max 2.5 --wp w", "--pi-max is 2.5"),
        ("--mode rppi --bins 0,1 --box 50", "--pi-bins is lin:0:40:40 by default"),
        ("--mode rppi --bins 0,1 --pi-bins lin:0:1", "--pi-bins is 'lin:0:1'"),
        (
            "--mode rppi --bins 0,1 --pi-bins 0,1 --signed --box 9 --wp w",
            "bins of pi that are even about 0",
        ),
        (f"{SPACE} --multipoles m", "needs a file of randoms, or --box"),
        (f"absent {SPACE} --multipoles m --orders 1", "needs signed bins"),
        (f"absent {SPACE} --wp w", "--wp needs --mode rppi"),
        ("absent --multipoles m", "--multipoles needs --mode smu"),
        (f"{SPACE} --rebin 3", "cannot be rebinned by 3"),
        (f"{SPACE} --rebin 0", "cannot be rebinned by 0"),
        ("--rebin 2,2", "--rebin has 2 factors"),
        (f"{SPACE} --self-pairs", "--self-pairs needs --mode theta"),
        ("--split-randoms", "needs files of randoms"),
        ("--select z:1", "expected COL:LO:HI"),
        ("--select z:a:b", "expected COL:LO:HI"),
        ("--select z:1:1", "no row can meet"),
        ("--select z:1: --select none", "goes with no other"),
        ("--cross-select z:1:", "--cross-select needs a file of the cross sample"),
        ("--save c.csv", "end it in .h5"),
        ("--save c.h5.gz", "end the name in .h5"),
        ("--save nowhere/c.h5", "cannot write"),
    ],
)
def test_bad_usage_is_refused_before_anything_is_read(program, options, cause):
    assert cause in program.refusal(f"correlate absent {options}")
