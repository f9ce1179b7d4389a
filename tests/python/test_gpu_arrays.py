"""CuPy, PyTorch and JAX arrays; skipped without a CUDA build and those packages."""

import os

import numpy as np
import pytest
from helices import BARREL, assert_same, block, hits_of, particles, word
from numpy.testing import assert_array_equal

import isokern
from isokern._arguments import convert, to_host

pytestmark = pytest.mark.skipif("cuda" not in isokern.backends(), reason="needs a CUDA build")
# JAX would otherwise take most of the card from the others.
os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")


class Cupy:
    def __init__(self):
        self.module = pytest.importorskip("cupy")
        self.put = self.module.asarray

    def own_stream(self):
        return self.module.cuda.Stream(non_blocking=True)

    def stall(self):
        spin = "long long t = clock64(); while (clock64() - t < 400000000) {} y = x;"
        self.module.ElementwiseKernel("int64 x", "int64 y", spin)(self.module.arange(1))

    def is_idle(self):
        return self.module.cuda.get_current_stream().done

    def address(self, array):
        return array.data.ptr


class ManagedCupy(Cupy):
    def __init__(self):
        super().__init__()
        self.put = self.put_managed

    def put_managed(self, array):
        with self.module.cuda.using_allocator(self.module.cuda.malloc_managed):
            managed = self.module.asarray(array)
        assert managed.__dlpack_device__()[0] == 13
        return managed


class Jax:
    def __init__(self):
        self.module = pytest.importorskip("jax")
        if self.module.default_backend() != "gpu":
            pytest.skip("needs JAX with CUDA")
        self.module.config.update("jax_enable_x64", True)
        self.put = self.module.numpy.asarray

    def address(self, array):
        return array.unsafe_buffer_pointer()


class Torch:
    def __init__(self):
        self.module = pytest.importorskip("torch")

    def put(self, array):
        return self.module.as_tensor(array, device="cuda")

    def own_stream(self):
        return self.module.cuda.stream(self.module.cuda.Stream())

    def stall(self):
        self.module.cuda._sleep(400_000_000)

    def is_idle(self):
        return self.module.cuda.current_stream().query()

    def address(self, array):
        return array.data_ptr()


@pytest.fixture(params=[Cupy, ManagedCupy, Torch, Jax])
def gpu(request):
    return request.param()


def test_every_family_gives_the_bits_of_the_cpu(gpu):
    rng = np.random.default_rng(0)
    x, y = rng.uniform(1, 9, (2, 3000))
    pixels = rng.integers(0, 30, (4, 3000))
    b = rng.normal(size=(300, 10, 10)) + 9 * np.eye(10)

    def results(put, backend):
        on = {"backend": backend}
        sky = isokern.correlate(
            put(x), put(y), [0, 1, 2], randoms=(put(y), put(x)), weight=put(x), jackknife=4, **on
        )
        chain = isokern.pixel_chain(*map(put, pixels), links=tuple(map(put, pixels)), **on)
        a = put(x.reshape(300, 10))
        bank = isokern.SensorBank(30, kernel="rbf", variance=1, length=1, noise=1, **on)
        rows = put(y.reshape(30, 100))
        filters = isokern.SensorBank(30, kernel="matern32", variance=1, length=1, noise=1, **on)
        return [
            filters.append(t=put(x[:100]), value=rows).mean,
            filters.predict_mean(t=put(x[100:150])),
            isokern.log_likelihood(
                t=put(x[:100]), value=rows, kernel="rbf", variance=1, length=1, noise=1, **on
            ).gradient["length"],
            isokern.fit_sensors(t=put(x[:100]), value=rows, kernel="matern12", **on).log_likelihood,
            sky.omega_err,
            chain.association.particle1,
            isokern.invert(put(b.astype(np.float32))[::2], **on).inverse,
            isokern.gaussian_forms(a, put(b @ b.swapaxes(1, 2)), d=a, **on).mean,
            isokern.gaussian_forms(a[..., None], put(b[0] @ b[0].T), 0.5, a[0], **on).mean,
            isokern.invert(put(b), **on).condition,
            isokern.solve(put(b), a, **on).x,
            isokern.solve(put(b[0]), put(b), **on).x,
            isokern.cholesky(put(b), triangle="lower", **on).lower,
            isokern.slogdet(put(b), **on).logabsdet,
            isokern.pixel_chain(put(pixels[0] << 40), *map(put, pixels[1:]), **on).clusters.module,
            isokern.find_duplicates(*map(put, pixels), **on).digis,
            isokern.correlate(isokern.Catalogue(put(x), put(y), **on), bins=[0, 1]).dd,
            bank.append(put(pixels[0]), put(x), put(y)).mean,
            isokern.unweight(put(x), events=99, **on).index,
        ]

    for ours, cpu in zip(results(gpu.put, "cuda"), results(np.asarray, "serial"), strict=True):
        assert_array_equal(to_host(ours), cpu)


def test_tracks_give_the_bits_of_the_cpu(gpu):
    made = particles(15, events=3)
    table = hits_of(made)

    def results(put, backend):
        names = {"x": "f4", "y": "f8", "z": "f4", "layer": "i4", "particle_id": "i8"}
        *columns, particle = (put(np.array(table[name], kind)) for name, kind in names.items())
        hits = isokern.MeasuredHits(*columns, particle=particle, event_offsets=[0, 60, 120, 180])
        chain = isokern.pixel_chain(hits, layer_pairs=BARREL, tracks=True, backend=backend)
        quality = isokern.compare_with_truth(chain, made)
        assert quality.efficiency.count == 45
        again = isokern.fit_tracks(chain, field=2)
        return again.tracks, chain.tracks, chain.hits, chain.connections, quality.efficiency.by_pt

    for ours, cpu in zip(results(gpu.put, "cuda"), results(np.asarray, "serial"), strict=True):
        assert_same(ours, cpu)


def test_raw_words_and_the_first_stages_give_the_bits_of_the_cpu(gpu):
    axes = {"centre": [[3, 0, 0]], "u": [0, 1, 0], "v": [0, 0, 1], "pitch_x": 0.01, "pitch_y": 0.01}
    geometry = isokern.Geometry(module=5, layer=0, rows=80, cols=52, **axes)
    chip = {"fed": [7], "link": 1, "roc": 1, "module": 5, "layout": "row_and_column"}
    chip |= {"row0": 0, "row_step": 1, "col0": 0, "col_step": 1}
    readout = isokern.Readout(chip, geometry=geometry)
    fired = [word(1, 1, *each) for each in np.random.default_rng(0).integers(1, 50, (99, 3))]
    words = np.array(block(7, [*fired, word(1, 29, 0, 0, 0)]), np.uint32).view(np.int32)

    def results(put, backend):
        raw = isokern.RawEvents(put(words), [7], [0, len(words)])
        with pytest.warns(UserWarning, match="timeout"):
            chain = isokern.pixel_chain(raw[:], readout=readout, backend=backend)
        assert chain.words.errors["word"] == [word(1, 29, 0, 0, 0)]
        digis = chain.words.digis
        columns = (
            put(each.astype("i4")) for each in (digis.module, digis.row, digis.col, digis.adc)
        )
        alone = isokern.find_hits(
            isokern.find_clusters(*columns, geometry=geometry, backend=backend)
        )
        assert_same(alone.hits, chain.hits)
        return digis, chain.clusters, chain.hits

    for ours, cpu in zip(results(gpu.put, "cuda"), results(np.asarray, "serial"), strict=True):
        assert_same(ours, cpu)


def test_weights_that_are_a_position_and_copied_files_are_refused(gpu):
    ra, dec = np.random.default_rng(0).uniform(1, 20, (2, 1000))
    job = {"bins": [0, 1], "backend": "cuda"}
    with pytest.raises(ValueError, match="very values of distance"):
        isokern.correlate(
            gpu.put(ra), gpu.put(dec), distance=gpu.put(ra), weight=gpu.put(ra), mode="r", **job
        )
    with pytest.raises(ValueError, match="same positions"):
        isokern.correlate([(ra, dec), (gpu.put(ra), gpu.put(dec))], **job)


def test_clustering_in_space_gives_the_bits_of_the_cpu(gpu):
    rng = np.random.default_rng(0)
    xyz = rng.uniform(0, 50, (3000, 3))
    ra, dec, cz, w = rng.uniform((0, 0, 9000, 1), (20, 20, 12_000, 2), (3, 2000, 4)).T
    pixel = (ra // 5).astype(np.int64) << 40

    def results(put, backend):
        columns = {"ra": ra, "dec": dec, "cz": cz, "w": w, "pixel": pixel}
        data, *randoms = (
            {name: put(each[:, k].copy()) for name, each in columns.items()} for k in range(3)
        )
        job = {"cz": "cz", "omega_m": 0.3, "weight": "w*w", "patch": "pixel", "backend": backend}
        job["select"] = {"cz": (9500, None)}
        bins = {"mode": "smu", "bins": [2, 6, 10], "mu_bins": 4, "mean_separation": True}
        return [
            isokern.correlate(
                xyz=put(xyz), mode="rppi", bins=[1, 5], pi_bins=[0, 9], box=50, backend=backend
            ),
            isokern.correlate(data, randoms=randoms, **bins, **job),
            isokern.correlate(
                isokern.Catalogue(data, **job), randoms=randoms, split_randoms=True, **bins, **job
            ),
        ]

    for ours, cpu in zip(results(gpu.put, "cuda"), results(np.asarray, "serial"), strict=True):
        assert ours.dd.all()
        assert ours._counts.image() == cpu._counts.image()


def test_growing_matrices_give_the_bits_of_the_cpu(gpu):
    rng = np.random.default_rng(0)
    b, a = rng.uniform(-1, 1, (50, 40, 40)) + 41 * np.eye(40), rng.normal(size=(50, 40))
    growing = isokern.GrowingMatrices(50, backend="cuda")
    growing.append(range(50), gpu.put(b)[:, :38, :38], 0.5)
    growing.append(range(50), gpu.put(b[:, 38, :39].ravel()), gpu.put(np.full(50, 0.5)))
    for k in range(50):
        growing.append(k, gpu.put(b[k, 39]), 0.5)
    found = growing.gaussian_forms(gpu.put(np.arange(50)), gpu.put(a), 1, 2)
    expected = isokern.gaussian_forms(a, b, 0.5, 1, 2, triangle="lower", backend="serial")
    assert type(found.mean) is type(gpu.put(a))
    assert_array_equal(to_host(found.mean), expected.mean)
    assert_array_equal(to_host(found.variance), expected.variance)
    assert not found.status.any()


def test_arrays_are_used_in_place_and_results_stay_on_the_gpu(gpu):
    a = gpu.put(np.eye(4))
    assert gpu.address(convert("a", a, np.dtype(float))) == gpu.address(a)
    assert type(isokern.invert(a).inverse) is type(a)
    with pytest.raises(ValueError, match="GPU's memory"):
        isokern.invert(a, backend="serial")


def test_jax_without_its_64_bit_types_loses_no_digits():
    gpu = Jax()
    gpu.module.config.update("jax_enable_x64", False)
    integers = np.array([[2**24 + 1, 0], [0, 3]], np.int32)
    assert_array_equal(isokern.invert(gpu.put(integers)).inverse, np.diag([1 / (2**24 + 1), 1 / 3]))
    singles = gpu.put(np.diag([2, 4]).astype(np.float32))
    assert_array_equal((isokern.invert(singles).inverse * 4).tolist(), [[2, 0], [0, 1]])
    assert_array_equal(singles.tolist(), [[2, 0], [0, 4]])


@pytest.mark.parametrize("gpu", [Cupy, ManagedCupy, Torch], indirect=True)
def test_a_call_waits_for_the_callers_stream(gpu):
    # Nothing in the later rounds allocates or compiles, either of which could wait by accident.
    stream = isokern.Unweighter(threshold=1e9, seed=1)
    weights = gpu.put(np.zeros(1000))
    stream.push(weights)
    with gpu.own_stream():
        for expected in (1, 2, 3):
            gpu.stall()
            weights += 1
            assert stream.push(weights).largest == expected


@pytest.mark.parametrize("gpu", [Cupy, Torch], indirect=True)
def test_work_is_queued_on_the_callers_stream(gpu):
    a = gpu.put(np.tile(np.eye(300), (50, 1, 1)))
    with gpu.own_stream():
        for scale in (2, 4, 8):
            gpu.stall()
            a *= 2
            found = isokern.invert(a)
            is_done = gpu.is_idle()
            assert (found.inverse * scale).sum().item() == 300 * 50
        assert not is_done
        gpu.stall()
        found = isokern.invert(0 * a)
    assert (found.status == isokern.MatrixStatus.singular).all()


class OnlyDlpack:
    def __init__(self, array):
        self.__dlpack__, self.array = array.__dlpack__, array

    def __dlpack_device__(self):
        return self.array.__dlpack_device__()


def test_an_array_of_any_library_and_arrays_of_two():
    cupy, torch = Cupy(), Torch()
    a = np.random.default_rng(0).normal(size=(6, 4, 4))
    for form in (lambda x: x, lambda x: x[::-2], lambda x: x.astype(np.int32) + x.astype(int)):
        assert_array_equal(
            isokern.invert(OnlyDlpack(form(cupy.put(a)))).inverse, isokern.invert(form(a)).inverse
        )
    assert_array_equal(to_host(isokern.solve(cupy.put(a), torch.put(a)).x), isokern.solve(a, a).x)
    learnt = torch.put(a).requires_grad_()
    assert_array_equal(
        to_host(isokern.invert(learnt).inverse), isokern.invert(learnt.cpu()).inverse
    )
