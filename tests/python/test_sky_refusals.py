"""Clustering from the package: what is refused or doubted, and with which cause."""

from itertools import product

import astropy.units as u
import numpy as np
import pytest
from numpy.testing import assert_allclose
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
    in_r,
    on_sky,
    points,
    rows,
    survey,
)

import isokern
from isokern import Catalogue, Points, correlate

pytestmark = pytest.mark.filterwarnings("error::UserWarning")


REVERSED = rows(D, slice(None, None, -1))
REFUSALS = [
    ("could be a redshift", lambda: on_sky(*ANGLES, randoms=(*ANGLES, D["Z"]))),
    ("could be a redshift", lambda: on_sky((*ANGLES, D["Z"], D["PIXEL"]))),
    ("could be a redshift", lambda: in_r((*ANGLES, D["Z"]), omega_m=0.3)),
    ("could be a redshift", lambda: in_r(xyz=XYZ, randoms=XYZ.T)),
    ("could be a redshift", lambda: Points(*ANGLES, D["Z"])),
    ("a redshift is redshift=", lambda: Points(*ANGLES, z=D["Z"])),
    ("as xyz=array", lambda: in_r(XYZ)),
    (r"Points\(xyz=array\)", lambda: in_r(xyz=XYZ, randoms=XYZ)),
    (r"expected \(n, 3\)", lambda: in_r(xyz=XYZ.T)),
    ("no positions", in_r),
    ("has only ra and dec", lambda: in_r(xyz=XYZ, randoms=ANGLES)),
    ("has only ra and dec", lambda: in_r(Catalogue(*ANGLES))),
    ("the mode is 'theta'", lambda: on_sky(points(D))),
    ("redshift needs mode", lambda: on_sky(D, **SURVEY)),
    ("cannot tell which columns", lambda: in_r(D | {"x": D["A"], "y": D["B"]})),
    ("cannot tell which columns", lambda: in_r(AXES | {"RAJ2000": D["RA"], "DEJ2000": D["DEC"]})),
    ("redshift or cz, not both", lambda: in_r(D, cz="Z", **SURVEY)),
    ("need omega_m", lambda: in_r(D, redshift="Z")),
    ("omega_m is 30", lambda: in_r(D, redshift="Z", omega_m=30)),
    ("omega_m needs", lambda: in_r(xyz=XYZ, omega_m=0.3)),
    (
        "both 0.25 and 0.3",
        lambda: in_r(D, randoms=Catalogue(R, redshift="Z", omega_m=0.25), **SURVEY),
    ),
    ("a negative redshift", lambda: in_r(D | {"Z": -D["Z"]}, **SURVEY)),
    ("give it as cz", lambda: in_r(D | {"Z": 3e5 * D["Z"]}, **SURVEY)),
    ("give it as redshift$", lambda: in_r(*ANGLES, cz=D["Z"], omega_m=0.3)),
    ("called like a redshift, but weight=", lambda: on_sky(D, weight="A*Z")),
    ("give it as redshift=", lambda: in_r(D, distance="Z")),
    ("has the unit km / s", lambda: in_r(*ANGLES, distance=DISTANCE * u.km / u.s)),
    ("kpc for bins and Mpc for xyz", lambda: in_r(xyz=XYZ * u.Mpc, bins=EDGES * u.kpc)),
    (
        "Mpc for bins and Mpc/h for the redshift of the data",
        lambda: in_r(D, bins=EDGES * u.Mpc, **SURVEY),
    ),
    ("half", lambda: in_r(xyz=XYZ, box=36)),
    ("box has 2 sides", lambda: in_r(xyz=XYZ, box=(99, 99))),
    ("box needs mode", lambda: on_sky(*ANGLES, box=99)),
    ("mu_bins needs mode='smu'", lambda: in_r(xyz=XYZ, mu_bins=5)),
    ("mode is 's'", lambda: in_r(xyz=XYZ, mode="s")),
    ("los is 'up'", lambda: in_r(xyz=XYZ, mode="smu", los="up")),
    ("bins is 'log:1:2'", lambda: in_r(xyz=XYZ, bins="log:1:2")),
    ("give random_weight=", lambda: on_sky(D, weight="A", randoms={"ra": [1], "dec": [1]})),
    ("give random_select=", lambda: on_sky(D, select="Z:0:", randoms=ANGLES)),
    ("not made with this selection", lambda: on_sky(D, select="Z:0:", randoms=Catalogue(R))),
    ("no row can meet", lambda: on_sky(D, select={"Z": (2, 1)})),
    ("no row of the data", lambda: on_sky(D, select={"Z": (1, 2)})),
    ("missing in row 0", lambda: on_sky(D | {"A": D["A"] * np.nan}, select="A:0:")),
    (
        "give cross_random_weight",
        lambda: on_sky(D, randoms=R, cross=D, random_weight="A", cross_weight="B"),
    ),
    (r"factor 2 \(B\) has shape", lambda: on_sky(D | {"B": [2]}, weight="A*B")),
    ("random_weight needs randoms", lambda: on_sky(D, random_weight="A")),
    ("holds its own", lambda: on_sky(Points(*ANGLES, weight=D["A"]), weight=D["B"])),
    ("takes no others", lambda: on_sky(Catalogue(D), weight=D["B"])),
    ("empty list", lambda: on_sky(D, randoms=[])),
    ("count twice", lambda: on_sky(D, randoms=[R, R])),
    (r"data\[1\] has the same positions as data\[0\]", lambda: on_sky([D, REVERSED])),
    ("count twice", lambda: on_sky(R, randoms=[D, Catalogue(REVERSED)], split_randoms=True)),
    (
        r"of randoms\[0\] lies outside randoms\[1\]",
        lambda: on_sky(D, randoms=[R, rows(R, R["RA"] < 8)], split_randoms=True),
    ),
    ("redshift is one array", lambda: in_r([D, R], redshift=D["Z"], omega_m=0.3)),
    ("same randoms", lambda: on_sky(D, randoms=R) + on_sky(survey(3), randoms=R)),
    (
        "same randoms",
        lambda: sum(
            on_sky(survey(k), cross=D, cross_randoms=R, estimator="davis-peebles") for k in (3, 4)
        ),
    ),
    ("values of redshift", lambda: in_r(D, weight=D["Z"].copy(), **SURVEY)),
    ("values of cz", lambda: in_r(*ANGLES, cz=D["Z"] * 3e5, weight=D["Z"] * 3e5, omega_m=0.3)),
    ("values of z", lambda: in_r(xyz=XYZ, weight=XYZ[:, 2])),
    ("randoms weight has the very", lambda: in_r(D, randoms=R, random_weight=R["Z"], **SURVEY)),
    ("is natural", lambda: in_r(xyz=99 * CUBE, box=99, estimator="hamilton")),
    ("is natural", lambda: in_r(xyz=99 * CUBE, box=99).estimated_with("davis-peebles")),
    ("order 2 is 0", lambda: in_r(xyz=99 * CUBE, box=99, mode="smu", mu_bins=1).multipoles()),
    ("is a path", lambda: on_sky(D, randoms=["a.fits", "b.fits"])),
    ("davis-peebles", lambda: on_sky(D, cross=D, cross_randoms=R)),
    ("limit of 4096", lambda: Catalogue(xyz=np.ones((5000, 3)), patch=np.arange(5000))),
    (r"reuse\[0\]: .*other positions", lambda: on_sky(D, reuse=[on_sky(R)])),
    ("absent.h5", lambda: isokern.load_counts("absent.h5")),
    ("multipoles need", lambda: in_r(xyz=99 * CUBE, box=99).multipoles()),
    ("divide", lambda: in_r(xyz=XYZ).rebin(3)),
]


@pytest.mark.parametrize(("cause", "call"), REFUSALS, ids=[cause for cause, _ in REFUSALS])
def test_bad_input_is_refused_with_its_cause(cause, call):
    with pytest.raises((ValueError, TypeError), match=cause):
        call()


@pytest.mark.parametrize(("side", "doubt"), [(150, "fills only"), (70, "more than the box's side")])
def test_a_box_of_the_wrong_size_is_doubted(side, doubt):
    xyz = np.random.default_rng(1).uniform(-50, 50, (3000, 3))
    with pytest.warns(UserWarning, match=doubt):
        correlate(xyz=xyz, mode="r", bins=EDGES, box=side)


def test_a_box_of_the_right_size_is_not_doubted():
    rng = np.random.default_rng(1)
    spilled = rng.uniform(0, 100, (3000, 3)) + rng.normal(0, 2, (3000, 3))
    lattice = 25.0 * np.array(list(product(range(4), repeat=3)))
    assert_allclose(correlate(xyz=spilled, mode="r", bins=[10, 30], box=100).xi, 0, atol=0.01)
    assert correlate(xyz=lattice, mode="r", bins=[10, 30], box=100).dd == 3 * 64


def test_wp_needs_pi_from_zero():
    xyz = np.random.default_rng(1).uniform(0, 100, (300, 3))
    with pytest.raises(ValueError, match="start at 0"):
        correlate(xyz=xyz, mode="rppi", bins=EDGES, pi_bins=[5, 10], box=100).wp()
