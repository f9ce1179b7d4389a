import re
import subprocess
import sys

import numpy as np
import pytest
from astropy.table import Table


@pytest.mark.parametrize(
    "family", ["gp", "growing", "linalg", "pixel", "sky", "tracks", "unweight", "unweight_pool"]
)
def test_an_example_prints_what_it_says(project, family):
    path = project / "examples" / "python" / f"{family}.py"
    done = subprocess.run([sys.executable, path], capture_output=True, text=True, check=True)
    promised = re.findall(r"# Prints: (.*)", path.read_text())
    assert done.stdout.splitlines() == promised if promised else "nan" not in done.stdout


def test_the_pictures_are_drawn(project, data, tmp_path):
    pytest.importorskip("matplotlib")
    script = project / "examples" / "python" / "pictures.py"
    subprocess.run([sys.executable, script, data, tmp_path / "four.png"], check=True)
    assert (tmp_path / "four.png").stat().st_size > 50_000


def test_the_track_pictures_are_drawn_and_trackmls_particles_found(project, data, tmp_path):
    command = [
        sys.executable,
        project / "examples/python/track_pictures.py",
        data.resolve(),
        "tracks.png",
    ]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True)
    efficiency, fakes = map(float, re.findall(r"\d\.\d+", done.stdout))
    assert efficiency > 0.9
    assert fakes < 0.1
    assert (tmp_path / "tracks.png").stat().st_size > 50_000


def test_the_survey_example_finds_the_clustering_of_a_fits_file(project, tmp_path):
    rng = np.random.default_rng(0)
    low, high, names = (0, -10, 9000), (20, 10, 15_000), ("RA", "DEC", "CZ")
    groups = np.repeat(rng.uniform(low, high, (500, 3)), 4, axis=0)
    galaxies = Table(groups + rng.normal(0, (0.3, 0.3, 300), groups.shape), names=names)
    galaxies["WEIGHT"] = rng.uniform(0.5, 1, len(galaxies))
    galaxies.write(tmp_path / "d.fits")
    Table(rng.uniform(low, high, (6000, 3)), names=names).write(tmp_path / "r.fits")
    command = [
        sys.executable,
        project / "examples/python/clustering.py",
        "d.fits",
        "r.fits",
        "o.png",
    ]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True)
    numbers = np.array(re.sub(r"[][]", " ", done.stdout).split(), float)
    poles, errors = numbers[:84].reshape(2, 3, 14)
    assert np.isfinite(numbers).all()
    # Groups that are drawn out along the line of sight.
    assert (poles[:2, 0] > 3 * errors[:2, 0]).all()
    assert (tmp_path / "o.png").stat().st_size > 20_000


def test_the_sensor_example_goes_from_an_export_to_alarms(project, data, tmp_path):
    script = project / "examples/python/sensors.py"
    command = [sys.executable, script, data / "gp/pm10/readings.csv.gz", tmp_path]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    converged, within, _, alarms, readings = map(int, re.findall(r"\d+", done.stdout))
    assert converged == 100
    assert 90 <= within <= 99
    assert 0 < alarms < 0.02 * readings
    assert (tmp_path / "sensor.png").stat().st_size > 10_000
