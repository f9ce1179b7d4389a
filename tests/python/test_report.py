import json
import subprocess
import sys

import numpy as np

import isokern
from benchmarks.report import pixel_inputs
from benchmarks.report.cells import STAND_IN, markdown
from benchmarks.report.publish import tables
from benchmarks.report.results import PROJECT, Part, of_backend, origin, stored_parts


def texts(parts):
    return {name: markdown(table) for name, table in tables(parts).items()}


def test_tables_mark_what_was_measured_on_a_stand_in_and_nothing_else():
    parts = stored_parts()
    public = ("course", "box", "mr19", ":cms", "stations", "mauna_loa", "command/pixel")
    for part in parts.values():
        for name, row in part.measurements.items():
            row.pop("generated", None)
            row |= origin(any(word in name for word in public) and "by_hand" not in name)
    made = texts(parts)
    words = ("course", "box", "mr19", "CMS", "stations", "Mauna", "an event", "one event")
    for name in ("sky", "sky-space", "duplicates", "gp-jobs", "plain", "calls-on-gpu"):
        for line in made[name].splitlines()[2:]:
            label = line.split("|")[1]
            expected = any(word in label for word in (*words, "256 events", "host arrays"))
            assert (STAND_IN in label) == expected, line
    assert made["headline"].count(STAND_IN) == 1
    for name in ("course", "pixel", "tracks", "commands", "calls-on-cpu"):
        assert STAND_IN in made[name], name


def test_tables_show_what_was_measured_and_leave_the_rest_empty():
    parts = stored_parts()
    del parts["cuda-space"]
    seconds = {"sky/box-r25/isokern": 0.04, "sky/box-r25/corrfunc": 0.12}
    rows = {name: {"seconds": each} for name, each in seconds.items()}
    parts["serial-space"] = Part(parts["serial-space"].machine, rows)
    made = texts(parts)
    assert "| box-r25 |  |  | 40 ms | 120 ms | 3x |" in made["sky-space"]
    assert "| desi |  |  |  |  |  |" in made["sky-space"]
    assert not any("nan" in text.split() for text in made.values())


def test_the_cpu_table_has_every_size_that_was_measured():
    parts = stored_parts()
    times = {"isokern": 10, "eigen": 30, "lapack": 90, "KokkosKernels": 5}
    times["KokkosKernels_with_packing"] = 40
    rows = {f"linalg/inverse_f64_7/{way}": {"ns_per_matrix": ns} for way, ns in times.items()}
    parts["serial-linalg"].measurements.update(rows)
    (line,) = (row for row in tables(parts)["inverse-on-cpu"] if row[0] == 7)
    assert [line[1], *line[3:8]] == ["10", "Eigen", "30", "3x", "40", "5"]


def test_the_headline_has_a_full_row_for_each_job():
    _, *rows = tables(stored_parts())["headline"]
    assert len(rows) == 5
    assert all(all(row) for row in rows)


def test_a_measurement_replaces_one_that_was_taken_by_hand():
    parts = {
        name: Part({}, {"job": {"seconds": seconds}})
        for name, seconds in (("cuda-bank", 1), ("cuda-by-hand", 2), ("serial-sky", 3))
    }
    assert of_backend(parts, "cuda").value("job") == 1


def test_the_generated_pixel_event_has_its_digis_and_its_tracks(tmp_path):
    files = pixel_inputs.write_stand_in(tmp_path)
    geometry = isokern.Geometry(files.modules, hit_errors=files.hit_errors)
    found = isokern.pixel_chain(
        files.raw,
        readout=isokern.Readout(files.cabling, files.gains, geometry=geometry),
        layer_pairs=geometry.read_layer_pairs(files.layer_pairs),
        tracks=True,
    )
    from_digis = isokern.pixel_chain(*np.loadtxt(files.digis, int, delimiter=",", skiprows=1).T)
    assert sorted(found.clusters.size) == sorted(from_digis.clusters.size)
    assert np.count_nonzero(found.tracks.good) in files.good_tracks


def test_a_part_that_fails_does_not_lose_the_others(tmp_path):
    row = {"name": "floors/copy/peak/Serial", "run_type": "iteration", "time_unit": "ms"}
    row |= {"family_index": 0, "per_family_instance_index": 0}
    printed = json.dumps({"benchmarks": [row | {"real_time": ms} for ms in (3, 2, 4)]})
    scripts = {
        "isokern": "printf 'MPI  not built\\nserial  CPU\\n'",
        "bench_sky": "exit 1",
        "bench_floors": f"echo '{printed}' > \"${{2#--benchmark_out=}}\"",
    }
    (tmp_path / "bin").mkdir()
    for name, script in scripts.items():
        (tmp_path / "bin" / name).write_text(f"#!/bin/sh\n{script}\n")
        (tmp_path / "bin" / name).chmod(0o755)
    command = [sys.executable, "-m", "benchmarks.report.measure", "serial-sky", "serial-floors"]
    command += ["--build", tmp_path, "--results", tmp_path]
    run = subprocess.run(command, cwd=PROJECT, capture_output=True, text=True)
    assert run.returncode == 1
    assert "serial-sky: failed" in run.stdout
    assert not (tmp_path / "serial-sky.json").exists()
    assert Part.load(tmp_path / "serial-floors.json").value("floors/copy/peak") == 0.002
