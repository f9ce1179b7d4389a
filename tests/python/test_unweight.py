"""The seeds of streams and arrays, the weights of survivors, and copies of streams."""

import copy
import multiprocessing
import pickle
import sys
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import isokern

RULES = [{}, {"events": 50}, {"budget": 3}, {"max_overweight": 0.01}, {"threshold": 9}]


def filled(stream, weights):
    stream.push(weights)
    return stream


def assert_same(found, expected):
    np.testing.assert_equal(vars(found), vars(expected))


def test_a_stream_has_no_default_seed():
    with pytest.raises(TypeError, match="seed"):
        isokern.Unweighter(events=10)


def test_an_array_gives_its_own_seed(backend):
    # Every job has the same weights in another order. With one seed for all, the same few places
    # would be kept again and again.
    rng = np.random.default_rng(1)
    jobs = [rng.permutation(np.linspace(1, 2, 100)) for _ in range(100)]
    kept = [isokern.unweight(weights, events=10, backend=backend).index for weights in jobs]
    assert np.bincount(np.concatenate(kept)).max() < 30
    assert_array_equal(isokern.unweight(jobs[0], events=10).index, kept[0])


def test_the_weights_to_write_sum_to_those_pushed(backend):
    weights = np.random.default_rng(2).uniform(size=100_000)
    survivors = isokern.Unweighter(seed=1, backend=backend).push(weights)
    assert_array_equal(survivors.weight, weights[survivors.index])
    assert survivors.weight_to_write.sum() == pytest.approx(weights.sum(), rel=0.01)


def test_a_fraction_of_the_weight_lies_above_the_threshold(backend):
    weights = np.random.default_rng(3).lognormal(size=50_000)
    sample = isokern.unweight(weights, max_overweight=0.01, seed=1, backend=backend)
    above = np.maximum(weights - sample.threshold, 0).sum()
    assert above / weights.sum() == pytest.approx(0.01, rel=1e-12)
    assert_same(sample, isokern.unweight(weights, threshold=sample.threshold, seed=1))
    with pytest.raises(ValueError, match="fraction is 1"):
        isokern.Unweighter(max_overweight=1, seed=1)


@pytest.mark.parametrize("rule", [*RULES, {"fudge": 0.5}], ids=str)
def test_a_copy_is_a_stream_of_its_own_with_the_same_bits(backend, rule):
    first, second = np.random.default_rng(4).lognormal(size=(2, 3000))
    stream, twin = (isokern.Unweighter(**rule, seed=1, backend=backend) for _ in range(2))
    for each in (stream, twin):
        each.push(first)
        each.skip_to(10**12)
    copies = copy.copy(stream), copy.deepcopy(stream), pickle.loads(pickle.dumps(stream))
    survivors = stream.push(second)
    twin.push(second)
    for duplicate in copies:
        assert duplicate.statistics().trials == 3000
        assert_same(duplicate.push(second), survivors)
        assert duplicate.statistics() == twin.statistics()
        if "fudge" not in rule:
            assert_same(duplicate.finish(), twin.finish())


def test_a_damaged_pickle_is_refused():
    stream = isokern.Unweighter(seed=1)
    stream.push([1.5, 2.5])
    damaged = pickle.dumps(stream).replace(np.float64(2.5).tobytes(), np.float64(3.5).tobytes())
    with pytest.raises(ValueError, match="stored stream is damaged"):
        pickle.loads(damaged)


def test_a_pickle_from_a_backend_that_is_missing_here_takes_the_default():
    stream = isokern.Unweighter(seed=1, backend="serial")
    stream.push([1.5, 2.5])
    moved = pickle.loads(pickle.dumps(stream).replace(b"serial", b"abacus"))
    assert_same(moved.finish(), stream.finish())


def test_streams_from_a_process_pool_merge_into_one_sample(backend):
    weights = np.random.default_rng(5).lognormal(size=(3, 5000))
    with ProcessPoolExecutor(2, multiprocessing.get_context("spawn")) as pool:
        for rule in RULES:
            streams = [isokern.Unweighter(**rule, seed=1, backend=backend) for _ in weights]
            for job, stream in enumerate(streams):
                stream.skip_to(5000 * job)
            total, *others = pool.map(filled, streams, weights)
            for other in others:
                total.merge(other)
            assert_same(total.finish(), isokern.unweight(weights.ravel(), **rule, seed=1))


def test_a_pickle_keeps_what_its_owner_added():
    stream = isokern.Unweighter(seed=1)
    stream.channel = "G3"
    assert pickle.loads(pickle.dumps(copy.copy(stream))).channel == "G3"


def test_a_pickle_of_version_1_opens():
    stream = pickle.loads((Path(__file__).parent / "stream_version_1.pickle").read_bytes())
    weights = np.arange(1.0, 41)
    stream.push(weights[20:])
    assert_same(stream.finish(), isokern.unweight(weights, events=5, seed=7))


def test_a_forked_worker_that_cannot_use_a_stream_reports_it(program):
    program.write(
        "pool.py",
        "import multiprocessing, isokern\n"
        "stream = isokern.Unweighter(seed=1)\n"
        "multiprocessing.get_context('fork').Pool(1).map(isokern.Unweighter.finish, [stream])\n",
    )
    outcome = program.run(f"timeout 60 {sys.executable} pool.py")
    assert outcome.returncode == 1
    assert "forked" in outcome.stderr


@pytest.mark.parametrize("value", [None, "0.5", [0.5]])
def test_numbers_are_numbers(value):
    with pytest.raises(TypeError, match="constant is"):
        isokern.Unweighter(seed=1).push([1.0], constant=value)
