"""A small seeded survey, in the forms that `correlate` takes."""

import numpy as np
from scipy.integrate import quad

from isokern import Points, correlate

EDGES = [2, 6, 10, 14, 18]
SURVEY = {"redshift": "Z", "omega_m": 0.3}


def survey(seed, size=600, start=0):
    low, high = (start, 0, 0.05, 0.5, 0.5), (start + 12, 12, 0.07, 2, 2)
    ra, dec, z, a, b = np.random.default_rng(seed).uniform(low, high, (size, 5)).T
    pixel = (3 * (ra // 4) + dec // 4).astype(np.int64) * 2**55 - 7
    return {"RA": ra, "DEC": dec, "Z": z, "A": a, "B": b, "PIXEL": pixel}


def rows(table, kept):
    return {name: values[kept] for name, values in table.items()}


def points(table):
    weight = table["A"] * table["B"]
    return Points(
        table["RA"], table["DEC"], redshift=table["Z"], weight=weight, patch=table["PIXEL"]
    )


def cartesian(table):
    def inverse_hubble(z):
        return 2997.92458 / np.sqrt(0.3 * (1 + z) ** 3 + 0.7)

    ra, dec = np.radians([table["RA"], table["DEC"]])
    distance = np.array([quad(inverse_hubble, 0, z)[0] for z in table["Z"]])
    return (distance * [np.cos(dec) * np.cos(ra), np.cos(dec) * np.sin(ra), np.sin(dec)]).T


D, R = survey(1), survey(2, 1500)
XYZ = cartesian(D)
DISTANCE = np.linalg.norm(XYZ, axis=1)
CUBE = np.random.default_rng(0).random((600, 3))
ANGLES = D["RA"], D["DEC"]
AXES = dict(zip("xyz", XYZ.T, strict=True))


def in_r(*arguments, **keywords):
    return correlate(*arguments, **{"mode": "r", "bins": EDGES} | keywords)


def on_sky(*arguments, **keywords):
    return correlate(*arguments, bins=[0, 1], **keywords)
