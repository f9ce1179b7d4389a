"""track_pictures.py DATA OUT.png draws a CMS event's tracks, and how well TrackML's are found."""

import sys
from functools import partial
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

import isokern
from isokern import plot

data = Path(sys.argv[1])
figure = Figure((13, 8), layout="constrained")
rows = figure.add_gridspec(2, 1, height_ratios=(4, 3))
top, bottom = figure.add_subfigure(rows[0]), figure.add_subfigure(rows[1])

errors = data / "tracks/cms_hit_sigmas.csv.gz"
cms = isokern.Geometry(data / "pixel/cms_modules.csv.gz", hit_errors=errors)
conditions = (data / f"tracks/cms_{name}.csv.gz" for name in ("cabling", "ttbar_gains"))
event = isokern.pixel_chain(
    data / "tracks/cms_ttbar_raw.bin",
    readout=isokern.Readout(*conditions, geometry=cms),
    min_charge=[2000, 4000],
    size_cuts=True,
    tracks=True,
)
assert event.tracks is not None
stiff = event.tracks.good & (event.tracks.pt > 1.5)
across, along = top.subplots(1, 2, width_ratios=(2, 3))
plot.tracks(event, which=stiff, ax=across)
plot.tracks(event, view="rz", which=stiff, ax=along)
top.suptitle("A simulated CMS event, from its raw words: hits, and good tracks above 1.5 GeV")

hits, particles = (
    np.genfromtxt(data / f"tracks/trackml_full_{name}.csv.gz", None, delimiter=",", names=True)
    for name in ("hits", "particles")
)
trackml = isokern.Geometry(data / "pixel/trackml_modules.csv.gz")
found = isokern.pixel_chain(
    hits[["module", "x", "y", "z", "particle_id"]],
    geometry=trackml,
    layer_pairs=trackml.read_layer_pairs(Path(__file__).parents[1] / "trackml_pairs.csv"),
    tracks=True,
    field=2,
    max_z0=25,
    min_radius=500,
    min_hits=4,
)
compare = partial(isokern.compare_with_truth, found, particles, particle_min_layers=4)
everything, hard = compare(pt_bins=np.geomspace(0.25, 16, 13)), compare(particle_min_pt=1)
by_pt, by_eta, wrong = bottom.subplots(1, 3)
plot.efficiency(everything, ax=by_pt)
plot.efficiency(hard, "eta", label="above 1 GeV", ax=by_eta)
plot.fake_rate(hard, "eta", label="fakes", ax=wrong)
plot.duplicate_rate(hard, "eta", label="duplicates", ax=wrong).set_ylabel("share of the tracks")
wrong.legend(loc="upper center")
bottom.suptitle("A whole TrackML event: the particles that cross four layers, and the good tracks")
print(f"efficiency {hard.efficiency.value:.3f}, fake rate {hard.fake_rate.value:.3f}")

figure.savefig(sys.argv[2], dpi=90)
