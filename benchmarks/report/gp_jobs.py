"""Times whole Gaussian-process calls from Python, beside scikit-learn, celerite2 and GPyTorch.

Each pair takes turns, and must agree on its answer.
"""

import importlib
import json
import os
import time
import warnings
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np

import isokern

from .results import PROJECT, Measurements

DATA = Path(os.environ.get("ISOKERN_DATA", PROJECT.parent / "shared" / "data")) / "gp_fit"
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


def on_public_data() -> Iterator[Pair]:
    pandas = importlib.import_module("pandas")
    process = importlib.import_module("sklearn.gaussian_process")
    kernels = process.kernels
    table = pandas.read_csv(DATA / "pm10_first200.csv.gz").rename(columns={"day": "t"})
    means = table.groupby("sensor").value.mean().to_numpy()

    def fit_each() -> Any:
        kernel = kernels.ConstantKernel(100, (1e-2, 1e5)) * kernels.Matern(2.5, (0.1, 1e3), nu=1.5)
        kernel += kernels.WhiteKernel(20, (1e-3, 1e4))
        fitted = (
            process.GaussianProcessRegressor(kernel, alpha=0).fit(own[["t"]], own.value - mean)
            for (_, own), mean in zip(table.groupby("sensor"), means, strict=True)
        )
        return [each.log_marginal_likelihood_value_ for each in fitted]

    def fit_all(**options: Any) -> Any:
        return isokern.fit_sensors(table, kernel="matern32", backend="serial", **options)

    # With its own means, a fit is up to 0.24 more likely.
    yield "stations", "sklearn", lambda: fit_all().log_likelihood, fit_each, 0.25, 3

    record = pandas.read_csv(DATA / "mauna_loa.csv").query("year < 2004")
    v = json.loads((DATA / "mauna_loa_expected.json").read_text())["book"]["parameters"]
    years, excess = record.year.to_numpy(), (record.co2 - record.co2.mean()).to_numpy()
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


def from_python(backend: str) -> Measurements:
    warnings.simplefilter("ignore")
    jobs = [on_gpu] if backend == "cuda" else [year, grids] + [on_public_data] * DATA.exists()
    found: Measurements = {}
    for job, peer, ours, theirs, tolerance, repeats in (pair for each in jobs for pair in each()):
        np.testing.assert_allclose(ours(), theirs(), rtol=0, atol=tolerance)
        seconds: dict[str, list[float]] = {"python": [], peer: []}
        for _ in range(repeats):
            for method, call in (("python", ours), (peer, theirs)):
                start = time.perf_counter()
                call()
                seconds[method].append(time.perf_counter() - start)
        for method, times in seconds.items():
            found[f"gp/{job}/{method}"] = {"seconds": float(np.median(times))}
    return found
