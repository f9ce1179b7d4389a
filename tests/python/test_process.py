"""Threads, signals, fork and exit."""

import subprocess
import sys
import textwrap
from concurrent.futures import ThreadPoolExecutor

import numpy as np
from numpy.testing import assert_array_equal

import isokern


def run(script):
    prelude = "import os, signal, threading, time, numpy as np, isokern\n"
    # A build for CUDA says so where it has no GPU.
    command = [
        sys.executable,
        "-W",
        "ignore:running on the CPU",
        "-c",
        prelude + textwrap.dedent(script),
    ]
    done = subprocess.run(command, capture_output=True, text=True, timeout=120, check=False)
    return done.returncode, done.stdout, done.stderr


def test_many_threads_get_their_own_answers(backend):
    def job(seed):
        bank = isokern.SensorBank(1, kernel="rbf", variance=3, length=1, noise=1, backend=backend)
        bank.append(0, [0], [4 * seed])
        inverse = isokern.invert(np.eye(40) * 2.0**-seed, backend=backend).inverse
        return bank.predict(0, [0]).mean[0], inverse[39, 39]

    with ThreadPoolExecutor(8) as pool:
        assert_array_equal(list(pool.map(job, range(64))), [(3 * k, 2.0**k) for k in range(64)])


def test_an_interrupt_stops_a_count_that_would_take_minutes():
    # The timer fires only if the GIL is released, and the next call runs only if the count stopped.
    assert run("""
        ra, dec = np.random.default_rng(0).uniform(0, 90, (2, 3_000_000))
        threading.Timer(1, os.kill, (os.getpid(), signal.SIGINT)).start()
        try:
            isokern.correlate(ra, dec, np.arange(721) / 4, backend="serial")
        except KeyboardInterrupt:
            print(isokern.invert([[4]]).inverse)
    """) == (0, "[[0.25]]\n", "")


def test_an_interrupt_stops_a_count_in_space():
    assert run("""
        xyz = np.random.default_rng(0).uniform(0, 100, (2_000_000, 3))
        threading.Timer(1, os.kill, (os.getpid(), signal.SIGINT)).start()
        try:
            isokern.correlate(xyz=xyz, mode="smu", bins=[0, 5, 10], backend="serial:plain")
        except KeyboardInterrupt:
            print(isokern.correlate(xyz=xyz[:3], mode="r", bins=[0, 200], backend="serial").dd)
    """) == (0, "[3]\n", "")


def test_exit_is_clean_with_results_alive():
    assert run("""
        bank = isokern.SensorBank(9, kernel="rbf", variance=1, length=1, noise=1)
        stream = isokern.Unweighter(seed=1)
        cycle = [bank, bank.append(0, [0], [1]), stream.push([1, 2]), isokern.invert([[2]])]
        cycle.append(cycle)
    """) == (0, "", "")


def test_a_forked_child_is_told_what_to_do():
    status, output, _ = run("""
        isokern.invert([[2]])
        if os.fork() == 0:
            try:
                isokern.invert([[2]])
            except RuntimeError as error:
                print(error, flush=True)
            os._exit(0)
        os.wait()
    """)
    assert status == 0
    assert "spawn" in output


def test_exit_is_clean_while_other_threads_call():
    status, _, errors = run("""
        def work():
            try:
                while True:
                    isokern.invert(np.ones((50, 40, 40)))
            except RuntimeError:
                pass
        for _ in range(3):
            threading.Thread(target=work, daemon=True).start()
        time.sleep(0.5)
    """)
    assert (status, errors) == (0, "")


def test_memory_follows_the_digis_and_is_released():
    assert run("""
        import resource
        def resident():
            return int(open("/proc/self/statm").read().split()[1]) * resource.getpagesize()
        a = np.tile(np.eye(100), (2000, 1, 1))
        isokern.pixel_chain([16], [1], [1], [5], backend="serial")
        start = resident()
        found = isokern.pixel_chain([16_000_000], [1], [1], [5], backend="serial")
        print(found.clusters.module, resident() - start < 5e6)
        isokern.slogdet(a, backend="serial")
        print(resident() - start > 0.9 * a.nbytes)
        isokern.release_memory()
        print(resident() - start < 0.1 * a.nbytes)
    """) == (0, "[16000000] True\nTrue\nTrue\n", "")


def test_pixel_results_can_be_read_in_the_child_of_a_fork():
    assert run("""
        import os
        found = isokern.pixel_chain([0, 0], [1, 5], [1, 1], [5, 7], backend="serial")
        if os.fork() == 0:
            print(found.clusters.charge, flush=True)
            os._exit(0)
        os.wait()
    """)[:2] == (0, "[5 7]\n")
