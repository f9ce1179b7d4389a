"""pictures.py DATA OUT.png draws a result of each family from the public data."""

import gzip
import re
import sys
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

import isokern
from isokern import plot

data = Path(sys.argv[1])
figure = Figure((11, 7), layout="constrained")
sky, pixel, sensor, events = (figure.add_subplot(2, 2, k) for k in range(1, 5))

catalogues = (data / f"sky/{name}_100k_arcmin.txt.gz" for name in ("data", "flat"))
galaxies, randoms = (np.loadtxt(path, skiprows=1).T / 60 for path in catalogues)
edges = np.geomspace(0.05, 20, 21)
found = isokern.correlate(galaxies[0], galaxies[1], edges, randoms=tuple(randoms), jackknife=50)
plot.omega(found, ax=sky).set_title("100,000 galaxies against a flat sky")

digis = np.loadtxt(
    data / "tracks/cms_ttbar_digis_from_raw.csv.gz", int, delimiter=",", skiprows=1
).T
geometry = isokern.Geometry(data / "pixel/cms_modules.csv.gz")
pairs = geometry.read_layer_pairs(data / "pixel/cms_layer_pairs.csv")
chain = isokern.pixel_chain(*digis[[0, 1, 2, 4]], geometry=geometry, layer_pairs=pairs)
plot.event(chain, ax=pixel).set_title("Hits and some doublets of a CMS event (cm)")

rows = np.loadtxt(data / "gp/pm10/readings.csv.gz", str, delimiter=",", skiprows=1)
days, values = rows[rows[:, 0] == rows[0, 0], 1:][:120].astype(float).T
bank = isokern.SensorBank(1, kernel="matern32", variance=100, length=2.5, noise=20, mean=18)
bank.append(0, days, values)
plot.sensor(bank, 0, days, values, ax=sensor).set_title(f"Daily PM10 at station {rows[0, 0]}")

text = gzip.decompress((data / "lhe/gibuu_weighted.lhe.gz").read_bytes()).decode()
weights = np.array(re.findall(r"<event>\s+\S+\s+\S+\s+(\S+)", text), float)
plot.weights(weights, isokern.unweight(weights, events=150), ax=events).set_title("GiBUU events")

figure.savefig(sys.argv[2], dpi=90)
