"""LHEH5 files, made and read by h5py and pylhe."""

import re

import h5py
import numpy as np
import pylhe
import pytest

import isokern

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

EVENTS = "pid nparticles start trials scale fscale rscale aqed aqcd NOMINAL"
PARTICLES = "id status mother1 mother2 color1 color2 px py pz e m lifetime spin"
PID, COUNT, START, TRIALS, SCALE, WEIGHT = 0, 1, 2, 3, 4, 9
PICOBARNS = 3.89379656e8


def write(path, count=400, seed=1, size=1.0, particles=4, variations=("up", "a<&>'b"), **storage):
    """Two processes, the second with one particle more. An event's scale tells which it is."""
    rng = np.random.default_rng(seed)
    rows = particles + 1
    weights = size * rng.uniform(1, 9, count) * (rng.random(count) < 0.8)
    events = np.zeros((count, 10 + len(variations)))
    events[:, PID] = rng.integers(1, 3, count)
    events[:, COUNT] = particles - 1 + events[:, PID]
    events[:, START] = rows * np.arange(count)
    events[:, TRIALS] = rng.integers(1, 20, count)
    events[:, SCALE] = 1_000_000 * seed + np.arange(count)
    events[:, 5:9] = 50, 60, 0.0078, 0.118
    factors = {name: 1 + len(name) / 8 for name in variations}
    events[:, WEIGHT:] = np.outer(weights, [1, *factors.values()])
    table = np.zeros((count, rows, 13))
    table[:, :, :4] = 21, 1, 1, 2
    table[:, :2, 1:4] = -1, 0, 0
    table[:, :, 6:10] = rng.uniform(1, 50, (count, rows, 4))
    table[:, 1, 8] *= -1
    table[events[:, PID] == 1, -1] = 0
    half = weights.sum() / events[:, TRIALS].sum() / 2
    processes = [[k + 1, particles + k, -1, half, half / 20, 9 / PICOBARNS] for k in (0, 1)]
    with h5py.File(path, "w") as file:
        file["version"] = np.int32([2, 0, 0])
        file["init"] = [2212.0, 2212, 6500, 6500, 0, 0, 13000, 13000, 1, 2]
        file["procInfo"] = processes
        file.create_dataset("events", data=events, **storage)
        file.create_dataset("particles", data=table.reshape(-1, 13), **storage)
        file["events"].attrs["properties"] = [*EVENTS.split(), *variations]
        file["particles"].attrs["properties"] = PARTICLES.split()
    return path


def read(path):
    with h5py.File(path) as file:
        return {name: file[name][()] for name in file if isinstance(file[name], h5py.Dataset)}


def cross_section(path):
    events = read(path)["events"]
    return events[:, WEIGHT].sum() / events[:, TRIALS].sum()


def replace(file, name, values, columns):
    del file[name]
    file[name] = values
    file[name].attrs[name] = np.array(columns, dtype="S")


def test_the_public_sample(data, tmp_path):
    source, output = data / "lhe_merge/hpcgen_dy.hdf5", tmp_path / "out.h5"
    report = isokern.unweight_files(source, output, rescale=False)
    assert (report.input_norm, report.events_read) == ("trials", 100)
    assert report.cross_section == pytest.approx(1617.0416, abs=1e-4)
    assert report.header_cross_section == pytest.approx(1661.5257, abs=1e-4)
    written = read(output)
    assert written["events"][:, TRIALS].sum() == 102
    assert set(written["events"][:, WEIGHT]) == {5497.111309114095}
    assert written["procInfo"][0, 5] * PICOBARNS == pytest.approx(5497.111309114095)
    assert written["init"].tolist() == read(source)["init"].tolist()
    with pytest.raises(ValueError, match="old layout of LHEH5"):
        isokern.unweight_files(data / "lhe_merge/pythia_ttbar_v0.hdf5", output)


def test_kept_rows_are_copied_and_take_the_trials_of_those_dropped(tmp_path):
    # More rows than one thread takes at a time.
    source = write(tmp_path / "in.h5", 40_000, compression="gzip", compression_opts=1)
    isokern.unweight_files(source, tmp_path / "out.hdf5")
    old, new = read(source), read(tmp_path / "out.hdf5")
    events = new["events"]
    kept = (events[:, SCALE] - 1_000_000).astype(int)
    assert len(kept) == pytest.approx(40_000 * 4 / 9, rel=0.03)
    ends = np.cumsum(old["events"][:, TRIALS])[[*kept[:-1], -1]]
    assert np.array_equal(np.cumsum(events[:, TRIALS]), ends)
    assert cross_section(tmp_path / "out.hdf5") == pytest.approx(cross_section(source), rel=1e-13)
    assert len(set(events[:, WEIGHT])) == 1
    assert np.allclose(events[:, WEIGHT:] / events[0, WEIGHT], [1, 1.25, 1.75], rtol=1e-14)
    same = [PID, COUNT, 4, 5, 6, 7, 8]
    assert np.array_equal(events[:, same], old["events"][kept][:, same])
    assert np.array_equal(events[:, START], 5 * np.arange(len(kept)))
    assert np.array_equal(new["particles"].reshape(-1, 65), old["particles"].reshape(-1, 65)[kept])
    assert np.array_equal(new["procInfo"][:, :5], old["procInfo"][:, :5])


def test_columns_are_found_by_name_and_particles_by_start(tmp_path):
    source, other = write(tmp_path / "in.h5"), write(tmp_path / "other.h5")
    with h5py.File(other, "r+") as file:
        events = file["events"][()]
        events[:, START] = events[::-1, START]
        names = [*EVENTS.replace("NOMINAL", "weight").split(), "up", "a<&>'b"]
        order = [3, 0, 1, 2, *range(4, 12)]
        replace(file, "events", events[:, order], [names[k] for k in order])
        backwards = file["particles"][()].reshape(-1, 5, 13)[::-1].reshape(-1, 13)
        replace(file, "particles", backwards[:, ::-1], PARTICLES.split()[::-1])
    isokern.unweight_files(source, tmp_path / "a.h5")
    isokern.unweight_files(other, tmp_path / "b.h5")
    assert (tmp_path / "a.h5").read_bytes() == (tmp_path / "b.h5").read_bytes()


def test_runs_merge_by_their_trials(tmp_path):
    runs = [write(tmp_path / "a.h5"), write(tmp_path / "b.h5", 100, 2, variations=("a<&>'b", "up"))]
    with h5py.File(runs[1], "r+") as file:
        file["events"][:, TRIALS] *= 3
        file["events"][:, WEIGHT:] *= 3
    both = np.concatenate([read(run)["events"] for run in runs])
    expected = both[:, WEIGHT].sum() / both[:, TRIALS].sum()
    apart = [run.with_suffix(".lheh5") for run in runs]
    for run, output in zip(runs, apart, strict=True):
        isokern.unweight_files(run, output)
    for inputs in runs, apart:
        isokern.unweight_files(inputs, tmp_path / "out.h5")
        events = read(tmp_path / "out.h5")["events"]
        assert events[:, TRIALS].sum() == both[:, TRIALS].sum()
        assert cross_section(tmp_path / "out.h5") == pytest.approx(expected, rel=1e-13)
        assert np.allclose(events[:, WEIGHT:] / events[0, WEIGHT], [1, 1.25, 1.75])


def test_multiplicities_are_added_shuffled_and_split(tmp_path):
    inputs = [write(tmp_path / "0j.h5", 3000), write(tmp_path / "2j.h5", 3000, 2, 1 / 3, 6)]
    report = isokern.unweight_files(inputs, tmp_path / "out.h5", combine="add", split=500)
    assert len(report.outputs) == 4
    trials = 0
    for path in report.outputs:
        part = read(path)
        assert cross_section(path) == pytest.approx(sum(map(cross_section, inputs)), rel=1e-13)
        assert part["procInfo"][:, :2].tolist() == [[1, 4], [2, 5], [3, 6], [4, 7]]
        assert np.array_equal(part["events"][:, COUNT], 3 + part["events"][:, PID])
        assert len(part["particles"]) == 7 * len(part["events"])
        assert np.mean(part["events"][:, PID] > 2) == pytest.approx(0.25, abs=0.08)
        trials += part["events"][:, TRIALS].sum()
    assert trials == sum(read(path)["events"][:, TRIALS].sum() for path in inputs)


def test_counter_terms_and_all_else_are_copied(tmp_path):
    source = write(tmp_path / "in.h5")
    with h5py.File(source, "r+") as file:
        terms = np.outer(file["events"][:, SCALE], np.ones(9))
        terms[::2, :2] = -1
        terms[file["events"][:, PID] == 2, :2] = -1
        file["ctevents"] = terms
        file["ctparticles"] = np.arange(8000.0).reshape(-1, 4)
        file["init"].attrs["generatorName"] = "Pepper"
        file["cuts"] = [20.0, 2.5]
    isokern.unweight_files(source, tmp_path / "out.h5")
    old, new = read(source), read(tmp_path / "out.h5")
    kept = (new["events"][:, SCALE] - 1_000_000).astype(int)
    assert np.array_equal(new["ctevents"], terms[kept])
    used = terms[kept, 0] >= 0
    assert used.sum() > 20
    assert np.array_equal(
        new["ctparticles"].reshape(-1, 20)[used], old["ctparticles"].reshape(-1, 20)[kept[used]]
    )
    assert new["cuts"].tolist() == [20, 2.5]
    assert pylhe.LHEFile.fromfile(tmp_path / "out.h5").init.generators[0].name == "Pepper"
    with pytest.raises(ValueError, match="counter-term"):
        isokern.unweight_files(source, tmp_path / "out.lhe")


def test_text_has_the_cross_section_as_its_mean_weight_and_converts_back(tmp_path):
    source = write(tmp_path / "in.h5")
    isokern.unweight_files(source, tmp_path / "out.h5", seed=1)
    isokern.unweight_files(source, tmp_path / "out.lhe", seed=1)
    isokern.unweight_files(tmp_path / "out.lhe", tmp_path / "back.h5")
    direct, text, back = (
        list(pylhe.LHEFile.fromfile(tmp_path / name).events)
        for name in ("out.h5", "out.lhe", "back.h5")
    )
    assert len(direct) > 100
    for a, b, c in zip(direct, text, back, strict=True):
        assert a.particles == b.particles == c.particles
        assert b.eventinfo == c.eventinfo
        assert b.eventinfo.weight == pytest.approx(cross_section(source))
        assert (
            b.weights
            == c.weights
            == pytest.approx({"up": 1.25 * b.eventinfo.weight, "a<&>'b": 1.75 * b.eventinfo.weight})
        )
        assert a.scales == c.scales == {"fscale": 50, "rscale": 60}
        assert float(b.attributes["trials"]) == 1


def test_text_has_the_particle_along_z_first(tmp_path):
    source = write(tmp_path / "in.h5", 20)
    with h5py.File(source, "r+") as file:
        file["particles"][:, 8] *= -1
        file["particles"][0::5, 0] = 2
        file["particles"][3::5, 2:4] = 1, 1
    isokern.unweight_files(source, tmp_path / "out.lhe")
    for event in pylhe.LHEFile.fromfile(tmp_path / "out.lhe").events:
        first, second, of_both, of_quark = event.particles[:4]
        assert (first.id, second.id) == (21, 2)
        assert first.pz > 0 > second.pz
        assert (of_both.mother1, of_both.mother2, of_quark.mother1, of_quark.mother2) == (
            1,
            2,
            2,
            2,
        )


@pytest.mark.parametrize(
    "name",
    [
        "lhe/mg5_hj_fxfx_rwgt",
        "lhe/powheg_directphoton_rwgt",
        "lhe/pythia6_ttbar",
        "lhe/sherpa_eejjj",
        "lhe_merge/cms_wjets_1",
        "lhe_merge/powheg_hvq_weights",
    ],
)
def test_real_text_keeps_its_events_and_header_through_lheh5(data, tmp_path, name):
    source = data / f"{name}.lhe.gz"
    direct = isokern.unweight_files(source, tmp_path / "direct.lhe", seed=1)
    isokern.unweight_files(source, tmp_path / "out.h5", seed=1)
    assert cross_section(tmp_path / "out.h5") == pytest.approx(direct.written_cross_section)
    assert pylhe.LHEFile.count_events(tmp_path / "out.h5") == direct.events_written
    isokern.unweight_files(tmp_path / "out.h5", tmp_path / "back.lhe")
    texts = [(tmp_path / name).read_text().split("<event") for name in ("direct.lhe", "back.lhe")]
    assert len(texts[0]) == len(texts[1])
    headers = [re.sub(r"[\d.+-]+(e[+-]\d+)?", "", text[0].split("<init>")[0]) for text in texts]
    assert set(headers[0].splitlines()) <= set(headers[1].splitlines())
    for old, new in zip(texts[0][1:], texts[1][1:], strict=True):
        numbers = [text.split(">", 1)[1].split() for text in (old, new)]
        count = 6 + 13 * int(numbers[0][0])
        assert np.allclose(*(np.float64(words[:count]) for words in numbers), rtol=1e-13, atol=0)


def test_what_pylhe_writes_without_trials_is_normalised_as_text_is(data, tmp_path):
    source = data / "lhe_merge/mg5_wplus_0j.lhe.gz"
    pylhe.LHEFile.fromfile(source).tofile(str(tmp_path / "in.h5"))
    report = isokern.unweight_files(tmp_path / "in.h5", tmp_path / "out.h5")
    assert report.input_norm == "sum"
    assert cross_section(tmp_path / "out.h5") == pytest.approx(4922.6, rel=1e-4)
    old, new = (pylhe.LHEFile.fromfile(tmp_path / name) for name in ("in.h5", "out.h5"))
    assert [event.particles for event in new.events] == [event.particles for event in old.events]
    assert [part.tag for part in new.header.extra_elements] == [
        part.tag for part in old.header.extra_elements
    ]


def test_factors_become_weights(tmp_path):
    rest = "23 1 0 0 0 0 0 0 {} 91 91 0 9\n<weights>1 0.5</weights>"
    (tmp_path / "in.lhe").write_text(
        "".join(f"<event>\n1 1 {k + 50} 91 0 0\n{rest.format(k)}\n</event>\n" for k in range(30))
    )
    isokern.unweight_files(tmp_path / "in.lhe", tmp_path / "out.h5", input_norm="average")
    weights = read(tmp_path / "out.h5")["events"][:, WEIGHT:]
    assert np.array_equal(weights, np.outer(weights[:, 0], [1, 1, 0.5]))


@pytest.mark.parametrize(
    ("table", "column", "value", "cause"),
    [
        ("events", WEIGHT, np.nan, "NOMINAL is nan"),
        ("events", WEIGHT, 0, "--allow-zero-nominal"),
        ("events", TRIALS, -1, "trials is -1"),
        ("events", START, 1e9, "start is 1000000000"),
        ("events", COUNT, 2.5, "nparticles is 2.5"),
        ("events", PID, 7, "pid is 7"),
        ("particles", 0, np.nan, "a particle's id is nan"),
        ("procInfo", 3, np.inf, "xSection is inf"),
    ],
)
def test_wrong_numbers_are_refused(tmp_path, table, column, value, cause):
    source = write(tmp_path / "in.h5")
    with h5py.File(source, "r+") as file:
        file[table][:, column] = value
    with pytest.raises(ValueError, match=cause):
        isokern.unweight_files(source, tmp_path / "out.h5")
    assert list(tmp_path.iterdir()) == [source]


def test_other_files_and_names_are_refused(tmp_path):
    source = write(tmp_path / "in.h5")
    with pytest.raises(ValueError, match="leave out --norm"):
        isokern.unweight_files(source, tmp_path / "out.h5", norm="unit")
    with pytest.raises(ValueError, match="takes gzip"):
        isokern.unweight_files(source, tmp_path / "out.h5.gz")
    with pytest.raises(ValueError, match="repeats events"):
        isokern.unweight_files([source, write(tmp_path / "copy.h5")], tmp_path / "out.h5")
    (tmp_path / "cut.h5").write_bytes(source.read_bytes()[:50_000])
    with pytest.raises(ValueError, match="truncated"):
        isokern.unweight_files(tmp_path / "cut.h5", tmp_path / "out.h5")
    with h5py.File(source, "r+") as file:
        file["version"][0] = 3
    with pytest.raises(ValueError, match=r"version is 3\.0\.0"):
        isokern.unweight_files(source, tmp_path / "out.h5")
    with h5py.File(source, "r+") as file:
        del file["particles"]
    with pytest.raises(ValueError, match="not LHEH5"):
        isokern.unweight_files(source, tmp_path / "out.h5")
