"""A build for CUDA, where there is no usable card, and where a CPU backend is asked for."""

import importlib.util
import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import isokern

pytestmark = pytest.mark.skipif(
    importlib.util.find_spec("isokern._cuda") is None, reason="this build has one runtime"
)
needs_gpu = pytest.mark.skipif("cuda" not in isokern.backends(), reason="there is no GPU")

NO_CARD = {"CUDA_VISIBLE_DEVICES": ""}
FALLBACK = "on the CPU, with the same results, for want of a usable GPU"


@pytest.fixture(scope="module")
def program():
    in_build = Path(importlib.util.find_spec("isokern._cuda").origin).parents[2] / "bin" / "isokern"
    return in_build if in_build.exists() else Path(sys.executable).with_name("isokern")


@pytest.fixture
def job(tmp_path):
    points = np.random.default_rng(1).uniform(0, 20, (500, 2))
    np.savetxt(tmp_path / "sky.csv", points, delimiter=",", header="ra,dec", comments="")
    return ["correlate", tmp_path / "sky.csv", "--bins", "log:0.1:10:8"]


def run(*command, **variables):
    return subprocess.run(command, env=os.environ | variables, capture_output=True, text=True)


def python(script, **variables):
    start = "import sys, warnings, isokern\na = [[[2.0, 1], [1, 3]]]\n"
    outcome = run(sys.executable, "-c", start + script, **variables)
    assert outcome.returncode == 0, outcome.stderr
    return outcome


def test_the_program_falls_back_once_with_the_same_bytes(program, job, tmp_path):
    fallen = run(program, *job, "--summary", tmp_path / "summary.json", **NO_CARD)
    assert fallen.returncode == 0
    assert fallen.stderr.count(FALLBACK) == 1
    assert json.loads((tmp_path / "summary.json").read_text())["backend"] == "openmp"
    for backend in isokern.backends():
        assert run(program, *job, "--backend", backend).stdout == fallen.stdout != ""


@pytest.mark.parametrize("backend", ["cuda", "cuda:plain"])
def test_the_program_refuses_cuda_without_a_card(program, job, tmp_path, backend):
    refused = run(program, *job, "--backend", backend, "-o", tmp_path / "out", **NO_CARD)
    assert refused.returncode == 2
    assert f"--backend {backend} needs a usable GPU: " in refused.stderr
    assert not (tmp_path / "out").exists()


def test_the_program_loads_cuda_only_for_the_gpu(program, job):
    assert "cuda_program.so" in run(program, *job, LD_DEBUG="files").stderr
    for command in ([*job, "--backend", "serial"], [*job, "--backend", "openmp:plain"], ["--help"]):
        outcome = run(program, *command, LD_DEBUG="files")
        assert outcome.returncode == 0
        assert "cuda_program.so" not in outcome.stderr
        assert "libcuda" not in outcome.stderr


def test_the_program_runs_without_its_cuda_part(program, job, tmp_path):
    alone = run(shutil.copy(program, tmp_path), *job)
    assert alone.returncode == 0
    assert FALLBACK in alone.stderr


def test_python_falls_back_once_and_refuses_cuda():
    outcome = python(
        """
warnings.simplefilter("always")
expected = isokern.invert(a, backend="serial").inverse.tobytes()
for backend in (None, None, "plain"):
    assert isokern.invert(a, backend=backend).inverse.tobytes() == expected
assert isokern.backends() == ["serial", "openmp"]
try:
    isokern.invert(a, backend="cuda")
except ValueError as error:
    print(error)
""",
        **NO_CARD,
    )
    assert outcome.stderr.count(FALLBACK) == 1
    assert outcome.stderr.startswith("<string>:")  # It names the caller's line.
    assert outcome.stdout.startswith("the backend cuda needs a usable GPU: ")


def test_python_loads_cuda_only_for_the_gpu():
    python("""
warnings.simplefilter("error")
isokern.invert(a, backend="openmp").status
isokern.unweight([1.0, 2.0], backend="serial")
isokern.release_memory()
assert "isokern._cuda" not in sys.modules
assert "libcuda" not in open("/proc/self/maps").read()
""")


@needs_gpu
def test_a_child_of_a_process_that_only_listed_the_backends_runs_on_the_cpu():
    outcome = python("""
import os
isokern.backends()
if os.fork() == 0:
    print(isokern.invert(a).inverse[0, 0, 0], flush=True)
    os._exit(0)
os.wait()
""")
    assert float(outcome.stdout) == pytest.approx(0.6)
    assert "use the 'spawn' start method" in outcome.stderr


@needs_gpu
def test_streams_of_both_runtimes_merge():
    weights = np.random.default_rng(2).exponential(size=2000)
    whole, first, second = (
        isokern.Unweighter(seed=5, backend=backend) for backend in ("serial", "cuda", "serial")
    )
    whole.push(weights)
    first.push(weights[:700])
    second.skip_to(700)
    second.push(weights[700:])
    first.merge(second)
    assert first.finish().index.tolist() == whole.finish().index.tolist() != []


@needs_gpu
def test_a_catalogue_of_the_other_runtime_is_refused():
    catalogue = isokern.Catalogue([1.0, 2.0], [3.0, 4.0], backend="cuda")
    with pytest.raises(ValueError, match="made on another backend"):
        isokern.correlate(catalogue, bins=[0.1, 5], backend="serial")
