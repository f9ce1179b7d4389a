"""`isokern correlate` gives every public table of pair counts in space."""

from functools import partial

import pandas as pd
import pytest
import sky3d

import isokern


def listed(numbers):
    return ",".join(repr(float(number)) for number in numbers)


def arguments_for(job, folder):
    words = ["correlate"]
    for option, points in [
        ("", job.data),
        ("", job.randoms),
        ("--cross", job.cross),
        ("--cross-randoms", job.cross_randoms),
    ]:
        if points is None:
            continue
        path = points.path or folder / f"points{len(words)}.csv"
        if points.path is None:
            points.table.to_csv(path, index=False)
        words += [option, path]
    words += [f"--mode {job.mode} --bins {listed(job.edges)} --weight {job.weight or 'none'}"]
    words += [f"--{name} {name}" for name in ("distance", "cz") if name in job.data.table]
    for option, value in {
        "--mu-bins": job.mu_bins,
        "--pi-bins": job.pi_edges is not None and listed(job.pi_edges),
        "--box": job.box and listed(job.box),
        "--omega-m": job.omega_m,
    }.items():
        words += [f"{option}={value}"] * bool(value)
    words += ["--signed"] * job.signed + ["--mean-separation"] * job.mean_separation
    return " ".join(map(str, words))


def run(program, backends, job):
    """The projection is made from the saved counts, which is how one job gets two binnings."""
    arguments = arguments_for(job, program.folder)
    bins = program.table(f"{arguments} --save counts.h5", backends=backends)
    if job.projection is None:
        return sky3d.Result(bins)
    program.table(f"{arguments} --reuse counts.h5 --rebin {job.rebin} --{job.projection} p.csv")
    assert "DD" in program.summary["reused"]
    return sky3d.Result(bins, pd.read_csv(program.folder / "p.csv"))


@pytest.mark.parametrize("case", sky3d.CASES)
def test_on_every_backend(program, data, case):
    sky3d.CASES[case](data, partial(run, program, isokern.backends()), means=False)


@pytest.mark.parametrize("case", sky3d.CASES)
def test_mean_separations(program, data, case):
    sky3d.CASES[case](data, partial(run, program, isokern.backends()[-1:]), means=True)
