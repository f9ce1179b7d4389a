"""The tables of Gaussian processes beside other packages, of windows, and of matrices that grow."""

import math

from .cells import VERSUS, Table, duration, number, times, versus
from .results import Part


def _seconds(part: Part, name: str, counter: str = "seconds") -> float:
    return part.measurements.get(name, {}).get(counter, math.nan)


def beside_peers(gpu: Part, cpu: Part) -> Table:
    def row(label: str, part: Part, job: str, peer: str) -> list[str]:
        method = "isokern" if label.endswith("C++") else "python"
        ours, theirs = _seconds(part, f"gp/{job}/{method}"), _seconds(part, f"gp/{job}/{peer}")
        name = {"sklearn": "scikit-learn", "gpytorch": "GPyTorch"}.get(peer, peer)
        return versus(label, ours, name, theirs, None)[:-1]

    def alone(label: str, part: Part, job: str) -> list[str]:
        seconds = _seconds(part, f"gp/{job}/isokern")
        return [label, duration(seconds), "", "", ""]

    yield VERSUS[:-1]
    yield row("A year of hourly forecasts, `matern32`, C++", cpu, "year", "celerite2")
    yield row("The same from Python, with making the bank", cpu, "year", "celerite2")
    yield alone("A year of hourly forecasts, `matern32 + matern52`, C++", cpu, "year_of_sums")
    yield row("Fitting 59 stations, `matern32`", cpu, "stations", "sklearn")
    yield row("Mauna Loa's likelihood and gradient", cpu, "mauna_loa", "sklearn")
    for kernel in ("rbf", "matern32"):
        label = f"1,000 predictions from 3,000 readings, `{kernel}`"
        yield row(label, cpu, f"grid_{kernel}", "sklearn")
        yield row("Their means alone", cpu, f"means_{kernel}", "sklearn")
    label = "GPU: forecasts for 100,000 sensors of 1,000 readings, `matern32`, C++"
    yield alone(label, gpu, "many_series")
    yield alone("GPU: the same for `matern32 + matern52`, C++", gpu, "many_series_of_sums")
    label = "GPU: likelihoods and gradients of 10,000 sensors of 128 readings, `rbf`"
    yield row(label, gpu, "likelihood", "gpytorch")
    yield alone("GPU: the same for `matern32`, C++", gpu, "filtered_likelihood")


def headline(cpu: Part) -> list[str]:
    ours, theirs = (_seconds(cpu, f"gp/stations/{method}") for method in ("python", "sklearn"))
    label = "Fitting 59 stations' Gaussian processes, one CPU thread"
    return versus(label, ours, "scikit-learn", theirs, None)[:-1]


def windows(gpu: Part, cpu: Part) -> Table:
    jobs = [("window", n) for n in (32, 64, 256)] + [("window_of_sums", n) for n in (320, 1024)]
    yield ["Window", *(f"{n}{'' if job == 'window' else ', the sum'}" for job, n in jobs)]
    for place, part in (("One CPU thread", cpu), ("GPU", gpu)):
        for form, method in (("filter", "automatic"), ("dense", "dense")):
            each = (_seconds(part, f"gp/{job}/{method}/{n}", "per_item") for job, n in jobs)
            yield [f"{place}, {form}", *(number(1e9 * seconds) for seconds in each)]


def growing(gpu: Part, cpu: Part) -> Table:
    sizes = (32, 64, 128, 256, 512, "mixed")
    yield ["n", *sizes]
    for place, part in (("GPU", gpu), ("One CPU thread", cpu)):
        ours, afresh = (
            [_seconds(part, f"linalg/grow_f64_{n}/{method}", "ns_per_matrix") for n in sizes]
            for method in ("isokern", "refactor")
        )
        yield [place, *map(number, ours)]
        yield ["Gain", *(times(other / own) for own, other in zip(ours, afresh, strict=True))]
