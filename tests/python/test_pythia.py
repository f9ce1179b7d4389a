"""Pythia 8 reads the input's cross section from what we write."""

import re
from dataclasses import dataclass

import numpy as np
import pytest
import pythia8mc

import isokern

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

NORMS = ["average", "sum", "unit"]


@dataclass
class Reading:
    cross_section: float
    weights: np.ndarray
    processes: np.ndarray


def pythia_reads(path, *settings):
    """The hard processes alone, with no shower."""
    pythia = pythia8mc.Pythia("", False)
    for setting in [
        "Print:quiet = on",
        "Beams:frameType = 4",
        f"Beams:LHEF = {path}",
        "SLHA:readFrom = 0",
        "ProcessLevel:resonanceDecays = off",
        "PartonLevel:all = off",
        "HadronLevel:all = off",
        "Check:event = off",
        *settings,
    ]:
        assert pythia.readString(setting)
    assert pythia.init()
    weights, processes = [], []
    while True:
        made = pythia.next()
        info = pythia.infoPython()
        if info.atEndOfFile():
            return Reading(1e9 * info.sigmaGen(), np.array(weights), np.array(processes))
        if made:
            weights.append(info.weight())
            processes.append(info.codeSub())


def expect_cross_section(path, report, norm, expected):
    """Only the mean of weights of both signs scatters; the report says by how much."""
    found = pythia_reads(path).cross_section
    scatter = report.written_cross_section_error if norm == "average" else 0
    assert abs(found - expected) <= 1e-4 * abs(expected) + 5 * scatter
    stated = report.written_cross_section if norm == "average" else report.cross_section
    assert found == pytest.approx(stated, rel=1e-9)


def drell_yan(path, weights, processes=None, lines=("-1 -1 1 1",), strategy=-4, seed=1):
    angles = np.random.default_rng(seed).uniform(0.5, 2.5, len(weights))
    processes = [1] * len(weights) if processes is None else processes
    with path.open("w") as file:
        file.write('<LesHouchesEvents version="3.0">\n<init>\n')
        file.write(f"2212 2212 6500 6500 0 0 0 0 {strategy} {len(lines)}\n")
        file.write("\n".join(lines) + "\n</init>\n")
        for weight, process, angle in zip(weights, processes, angles, strict=True):
            px, pz = 45 * np.sin(angle), 45 * np.cos(angle)
            file.write(
                f"<event>\n4 {process} {weight} 90 0.0078 0.118\n"
                "2 -1 0 0 501 0 0 0 45 45 0 0 9\n-2 -1 0 0 0 501 0 0 -45 45 0 0 9\n"
                f"11 1 1 2 0 0 {px} 0 {pz} 45 0 0 9\n-11 1 1 2 0 0 {-px} 0 {-pz} 45 0 0 9\n"
                "</event>\n"
            )
        file.write("</LesHouchesEvents>\n")
    return path


def replace_beams_and_particles(path):
    """Keeps the file's strategy, process lines, and each event's process and weight."""
    text = path.read_text()
    run, *lines = re.search(r"<init\b[^>]*>([^<]*)", text)[1].strip().splitlines()
    processes, weights = zip(
        *re.findall(r"<event\b[^>]*>\s*\S+\s+(\S+)\s+(\S+)", text), strict=True
    )
    drell_yan(path, weights, processes, lines, strategy=run.split()[8])


@pytest.mark.parametrize("norm", NORMS)
@pytest.mark.parametrize("negative", [0, 0.2])
def test_generated_files(tmp_path, norm, negative):
    rng = np.random.default_rng(1)
    weights = rng.lognormal(size=2000) * np.where(rng.random(2000) < negative, -1, 1)
    source = drell_yan(tmp_path / "in.lhe", weights, lines=[f"{1.05 * weights.mean()} 0.1 1 1"])
    report = isokern.unweight_files(source, tmp_path / "out.lhe", norm=norm)
    expect_cross_section(tmp_path / "out.lhe", report, norm, weights.mean())


@pytest.mark.parametrize("norm", NORMS[:2])
def test_overweights_count_in_full(tmp_path, norm):
    # Process 2 has a tenth of the events and half the cross section, and stays overweight.
    weights, processes = ([1] * 9 + [9]) * 400, ([1] * 9 + [2]) * 400
    source = drell_yan(tmp_path / "in.lhe", weights, processes, ["0.9 0.1 1 1", "0.9 0.1 9 2"])
    report = isokern.unweight_files(source, tmp_path / "out.lhe", norm=norm, events=2000)
    assert report.overweights == 400
    read = pythia_reads(tmp_path / "out.lhe")
    assert read.cross_section == pytest.approx(1.8)
    assert read.weights[read.processes == 2].sum() / read.weights.sum() == pytest.approx(
        0.5, abs=0.05
    )


@pytest.mark.parametrize("norm", NORMS)
@pytest.mark.parametrize("strategy", [1, 2])
def test_processes_that_the_shower_picks(tmp_path, norm, strategy):
    lines = ["10 0.1 10 1", "30 0.1 30 2"]
    source = drell_yan(tmp_path / "in.lhe", [10, 30] * 20, [1, 2] * 20, lines, strategy)
    assert pythia_reads(source).cross_section == pytest.approx(40)
    report = isokern.unweight_files(source, tmp_path / "out.lhe", norm=norm)
    expect_cross_section(tmp_path / "out.lhe", report, norm, 40)


@pytest.mark.parametrize("norm", NORMS)
def test_unit_weights_of_both_signs_keep_xsecup(tmp_path, norm):
    source = drell_yan(tmp_path / "in.lhe", [1, 1, 1, -1] * 10, lines=["30 0.3 1 1"], strategy=-3)
    # For the input, Pythia multiplies XSECUP by the mean sign, which XSECUP already holds.
    assert pythia_reads(source).cross_section == pytest.approx(15)
    report = isokern.unweight_files(source, tmp_path / "out.lhe", norm=norm)
    expect_cross_section(tmp_path / "out.lhe", report, norm, 30)


@pytest.mark.parametrize("norm", NORMS)
def test_added_channels(tmp_path, norm):
    channels = [
        drell_yan(tmp_path / f"{seed}.lhe", [value] * 20, lines=[f"{value} 0.01 1 1"], seed=seed)
        for seed, value in enumerate([10, 10.5])
    ]
    with pytest.raises(ValueError, match="combine add"):
        isokern.unweight_files(channels, tmp_path / "out.lhe")
    report = isokern.unweight_files(channels, tmp_path / "out.lhe", norm=norm, combine="add")
    expect_cross_section(tmp_path / "out.lhe", report, norm, 20.5)


def test_weights_that_are_not_rescaled_are_right_only_in_expectation(tmp_path):
    source, output = drell_yan(tmp_path / "in.lhe", [10] * 100), tmp_path / "out.lhe"
    report = isokern.unweight_files(source, output, events=10, seed=0, rescale=False)
    assert pythia_reads(output).cross_section == pytest.approx(report.threshold / 10)
    assert report.threshold != pytest.approx(100)


#: From the sources' own figures.
REAL = {
    "lhe/mg5_2j_partial": 1.20588e8,
    "lhe/mg5_hj_fxfx_rwgt": 64.372,
    "lhe/mg5_wbj_lhef3": 50.109,
    "lhe/mg5_z_fxfx": 3396.3,
    "lhe/powheg_directphoton_rwgt": 8.0323e6,
    "lhe/powheg_gghh_unclosed": 0.033605,
    "lhe/powheg_hj_minnlo_1": 80.099,
    "lhe/powheg_hj_minnlo_2": 68.193,
    "lhe/powheg_trijet": 1.2384e11,
    "lhe/pythia6_ttbar": 5.48036,
    "lhe/whizard_eeww": 7.19887,
    "lhe_merge/cms_wjets_1": 120767.07,
    "lhe_merge/cms_wjets_2": 108293.571,
    "lhe_merge/mg5_ttbar_nlo": 763.72,
    "lhe_merge/mg5_wplus_0j": 4922.6,
    "lhe_merge/mg5_wplus_1j": 451.48,
    "lhe_merge/mg5_wplus_2j": 143.64,
    "lhe_merge/powheg_hvq_weights": 3715100,
}


@pytest.mark.parametrize("norm", NORMS)
@pytest.mark.parametrize("name", REAL)
def test_real_files(data, tmp_path, name, norm):
    output = tmp_path / "out.lhe"
    report = isokern.unweight_files(
        data / f"{name}.lhe.gz", output, norm=norm, allow_truncated=True
    )
    expect_cross_section(output, report, norm, REAL[name])


#: Pythia cannot read these inputs: the first two have no colours, and the rest no beams.
INCOMPLETE = {
    "lhe/hej_fog": ("auto", 0.0054620),
    "lhe/sherpa_eejjj": ("auto", 206.62),
    "lhe/gibuu_weighted": ("sum", 11.568),
    "lhe/mg5_channel_fragment": ("sum", 132.78),
}


@pytest.mark.parametrize("norm", NORMS)
@pytest.mark.parametrize("name", INCOMPLETE)
def test_the_weights_of_real_files_that_lack_colours_or_beams(data, tmp_path, name, norm):
    source, output = data / f"{name}.lhe.gz", tmp_path / "out.lhe"
    input_norm, expected = INCOMPLETE[name]
    report = isokern.unweight_files(source, output, norm=norm, input_norm=input_norm)
    replace_beams_and_particles(output)
    expect_cross_section(output, report, norm, expected)


@pytest.mark.parametrize("norm", NORMS)
@pytest.mark.parametrize("split", [None, 1000])
def test_madevents_channels_with_a_banner(data, tmp_path, norm, split):
    banner = tmp_path / "banner.txt"
    banner.write_text("<init>\n-11 11 44 44 0 0 0 0 -4 0\n</init>\n")
    channels = [data / f"lhe_merge/madevent_channel_{k}.lhe.gz" for k in (1, 2, 3)]
    report = isokern.unweight_files(
        channels,
        tmp_path / "out.lhe",
        combine="add",
        input_norm="sum",
        banner=banner,
        norm=norm,
        split=split,
    )
    readings = [
        pythia_reads(path, "PDF:lepton = off", "Check:event = on") for path in report.outputs
    ]
    assert len(readings) == (1 if split is None else 3)
    assert sum(len(reading.weights) for reading in readings) == report.events_written
    for reading in readings:
        assert reading.cross_section == pytest.approx(3172.688244, abs=1e-6)  # The sum of XWGTUP.


def test_text_that_was_lheh5(data, tmp_path):
    isokern.unweight_files(data / "lhe/mg5_wbj_lhef3.lhe.gz", tmp_path / "out.h5")
    report = isokern.unweight_files(tmp_path / "out.h5", tmp_path / "out.lhe")
    expect_cross_section(tmp_path / "out.lhe", report, "average", REAL["lhe/mg5_wbj_lhef3"])
