"""Times whole Gaussian-process calls from Python, beside scikit-learn, celerite2 and GPyTorch.

Each pair takes turns, and must agree on its answer.
"""

import importlib
import time
import warnings
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

import isokern

from .inputs import smooth_series
from .results import DATA, Measurements, origin

#: By job, the public data that it reads if they are there.
FILES = {
    "stations": DATA / "gp_fit/pm10_first200.csv.gz",
    "mauna_loa": DATA / "gp_fit/mauna_loa.csv",
}
#: The parameters of Rasmussen and Williams' model of Mauna Loa, in the order of its kernel's text.
BOOK = (66**2, 67, 2.4**2, 90, 1.3, 0.66**2, 0.78, 1.2, 0.18**2, 1.6 / 12, 0.19**2)
#: The job, the peer, our call, the peer's, how far their answers may differ, and the repeats.
Pair = tuple[str, str, Callable[[], Any], Callable[[], Any], float, int]


def year() -> Iterator[Pair]:
    celerite2 = importlib.import_module("celerite2")
    days = 19000 + np.arange(8760) / 24
    values = np.random.default_rng(1).normal(size=len(days))
    peer = celerite2.GaussianProcess(celerite2.terms.Matern32Term(sigma=1, rho=0.25, eps=1e-4))

    def ours() -> Any:
        bank = isokern.SensorBank(
            1, kernel="matern32", variance=1, length=0.25, noise=1, backend="serial"
        )
        bank.append(0, days, values)
        return bank.fits().log_likelihood

    def theirs() -> Any:
        peer.compute(days - days[0], diag=1.0, check_sorted=False)
        return peer.log_likelihood(values)

    yield "year", "celerite2", ours, theirs, 1e-3, 200


def station_readings() -> Any:
    pandas = importlib.import_module("pandas")
    if FILES["stations"].exists():
        return pandas.read_csv(FILES["stations"]).rename(columns={"day": "t"})
    sensor, day = np.divmod(np.arange(59 * 200), 200)
    values = 20 + 7 * smooth_series(np.random.default_rng(1), len(day))
    return pandas.DataFrame({"sensor": sensor, "t": day, "value": values})


def stations() -> Iterator[Pair]:
    process = importlib.import_module("sklearn.gaussian_process")
    kernels, table = process.kernels, station_readings()
    means = table.groupby("sensor").value.mean().to_numpy()

    def fit_each() -> Any:
        kernel = kernels.ConstantKernel(100, (1e-2, 1e5)) * kernels.Matern(2.5, (0.1, 1e3), nu=1.5)
        kernel += kernels.WhiteKernel(20, (1e-3, 1e4))
        fitted = (
            process.GaussianProcessRegressor(kernel, alpha=0).fit(own[["t"]], own.value - mean)
            for (_, own), mean in zip(table.groupby("sensor"), means, strict=True)
        )
        return [each.log_marginal_likelihood_value_ for each in fitted]

    def fit_all() -> Any:
        return isokern.fit_sensors(table, kernel="matern32", backend="serial").log_likelihood

    # With its own means, a fit is up to 0.24 more likely.
    yield "stations", "sklearn", fit_all, fit_each, 0.25, 3


def co2_record() -> tuple[Any, Any]:
    """The years before 2004, and each month's CO2."""
    if FILES["mauna_loa"].exists():
        years, co2 = np.loadtxt(FILES["mauna_loa"], delimiter=",", skiprows=1).T
        return years[years < 2004], co2[years < 2004]
    age = np.arange(543) / 12
    noise = 0.2 * smooth_series(np.random.default_rng(1), len(age))
    return 1958 + age, 315 + 0.8 * age + 0.012 * age**2 + 3 * np.sin(2 * np.pi * age) + noise


def mauna_loa() -> Iterator[Pair]:
    process = importlib.import_module("sklearn.gaussian_process")
    kernels, v = process.kernels, BOOK
    years, co2 = co2_record()
    excess = co2 - co2.mean()
    text = (
        f"rbf(variance={v[0]}, length={v[1]}) + rbf(variance={v[2]}, length={v[3]})"
        f" * periodic(length={v[4]}, period=1) + rq(variance={v[5]}, alpha={v[6]}, length={v[7]})"
        f" + rbf(variance={v[8]}, length={v[9]})"
    )
    kernel = (
        v[0] * kernels.RBF(v[1])
        + v[2] * kernels.RBF(v[3]) * kernels.ExpSineSquared(v[4], 1, periodicity_bounds="fixed")
        + v[5] * kernels.RationalQuadratic(v[7], v[6])
        + v[8] * kernels.RBF(v[9])
        + kernels.WhiteKernel(v[10])
    )
    peer = process.GaussianProcessRegressor(kernel, alpha=0, optimizer=None)
    peer.fit(years[:, None], excess)

    def ours() -> Any:
        found = isokern.log_likelihood(
            t=years, value=excess, kernel=text, noise=v[10], backend="serial"
        )
        return [found.log_likelihood[0], found.gradient["noise"][0]]

    def theirs() -> Any:
        value, gradient = peer.log_marginal_likelihood(kernel.theta, eval_gradient=True)
        return [value, gradient[-1]]

    yield "mauna_loa", "sklearn", ours, theirs, 1e-5, 10


def grids() -> Iterator[Pair]:
    """No covariance is so small that either side could skip it, or be slowed by it."""
    process = importlib.import_module("sklearn.gaussian_process")
    rng = np.random.default_rng(2)
    times, values = np.sort(rng.uniform(0, 3000, 3000)), rng.normal(size=3000)
    grid = np.linspace(0, 3000, 1000)
    for name, form in (
        ("rbf", process.kernels.RBF(200)),
        ("matern32", process.kernels.Matern(200)),
    ):
        bank = isokern.SensorBank(1, kernel=name, variance=1, length=200, noise=1, backend="serial")
        bank.add(0, times, values)
        peer = process.GaussianProcessRegressor(form, alpha=1, optimizer=None)
        peer.fit(times[:, None], values)
        yield from grid_pairs(name, bank, peer, grid)


def grid_pairs(name: str, bank: isokern.SensorBank, peer: Any, grid: Any) -> Iterator[Pair]:
    def spreads() -> Any:
        return peer.predict(grid[:, None], return_std=True)[1] ** 2

    def means() -> Any:
        return peer.predict(grid[:, None])

    yield f"grid_{name}", "sklearn", lambda: bank.predict(0, grid).variance, spreads, 1e-9, 10
    yield f"means_{name}", "sklearn", lambda: bank.predict_mean(0, grid), means, 1e-9, 20


def on_gpu() -> Iterator[Pair]:
    torch, gpytorch = importlib.import_module("torch"), importlib.import_module("gpytorch")
    torch.manual_seed(1)
    batch = torch.Size([10_000])
    times = (128 * torch.rand(*batch, 128, dtype=torch.float64, device="cuda")).sort().values
    values = torch.randn_like(times)
    kernel = gpytorch.kernels.RBFKernel(batch_shape=batch)
    kernel = gpytorch.kernels.ScaleKernel(kernel, batch_shape=batch).double().cuda()
    noise = gpytorch.likelihoods.GaussianLikelihood(batch_shape=batch).double().cuda()
    mean = gpytorch.means.ConstantMean(batch_shape=batch).double().cuda()
    kernel.outputscale, kernel.base_kernel.lengthscale, noise.noise = 1.0, 4.0, 0.5

    def theirs() -> Any:
        with gpytorch.settings.fast_computations(False, False, False):
            inputs = times[..., None]
            prior = gpytorch.distributions.MultivariateNormal(mean(inputs), kernel(inputs))
            likelihoods = noise(prior).log_prob(values)
            likelihoods.sum().backward()
        return likelihoods.detach().cpu().numpy()

    def ours() -> Any:
        found = isokern.log_likelihood(
            t=times, value=values, kernel="rbf(variance=1, length=4)", noise=0.5, backend="cuda"
        )
        return found.log_likelihood

    yield "likelihood", "gpytorch", ours, theirs, 1e-4, 5


def measure(backend: str) -> Measurements:
    warnings.simplefilter("ignore")
    jobs = [on_gpu] if backend == "cuda" else [year, grids, stations, mauna_loa]
    found: Measurements = {}
    for job, peer, ours, theirs, tolerance, repeats in (pair for each in jobs for pair in each()):
        np.testing.assert_allclose(ours(), theirs(), rtol=0, atol=tolerance)
        seconds: dict[str, list[float]] = {"python": [], peer: []}
        for _ in range(repeats):
            for method, call in (("python", ours), (peer, theirs)):
                start = time.perf_counter()
                call()
                seconds[method].append(time.perf_counter() - start)
        mark = origin(job in FILES and not FILES[job].exists())
        for method, times in seconds.items():
            found[f"gp/{job}/{method}"] = {"seconds": float(np.median(times))} | mark
    return found
