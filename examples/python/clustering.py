"""clustering.py GALAXIES.fits RANDOMS.fits OUT.png draws a survey's clustering, with errors.

Both files have RA and DEC in degrees, and CZ in km/s. The galaxies also have a WEIGHT.
"""

import sys
from functools import partial

import numpy as np
from astropy.table import Table
from matplotlib.figure import Figure

import isokern
from isokern import plot

correlate = partial(
    isokern.correlate,
    Table.read(sys.argv[1]),
    randoms=Table.read(sys.argv[2]),
    cz="CZ",
    omega_m=0.25,
    weight="WEIGHT",
    random_weight="none",
    jackknife=50,
)
poles = correlate(mode="smu", bins=np.arange(2, 31, 2), mu_bins=20).multipoles()
across = correlate(mode="rppi", bins=np.geomspace(0.5, 20, 11), pi_bins=np.arange(0, 31, 2))
print(poles.values, poles.errors, across.wp().values, across.wp().errors, sep="\n")

figure = Figure((13, 4), layout="constrained")
plot.multipoles(poles, ax=figure.add_subplot(131)).set_xlabel("$s$ (Mpc/h)")
plot.wp(across, ax=figure.add_subplot(132)).set_xlabel("$r_p$ (Mpc/h)")
plot.xi_rppi(across, ax=figure.add_subplot(133)).set_xlabel("$r_p$ (Mpc/h)")
figure.savefig(sys.argv[3], dpi=90)
