"""The tables of Gaussian processes."""

from .cells import VERSUS, Table, labelled, number, times, versus
from .floors import floor
from .results import Part

PEERS = {"sklearn": "scikit-learn", "gpytorch": "GPyTorch"}


def beside_peers(gpu: Part, cpu: Part) -> Table:
    def row(label: str, part: Part, job: str, peer: str = "") -> list[str]:
        method = "isokern" if label.endswith("C++") else "python"
        ours, theirs = part.value(f"gp/{job}/{method}"), part.value(f"gp/{job}/{peer}")
        return versus(labelled(label, f"gp/{job}/", part), ours, PEERS.get(peer, peer), theirs)

    yield VERSUS
    yield row("A year of hourly forecasts, `matern32`, C++", cpu, "year", "celerite2")
    yield row("The same from Python, with making the bank", cpu, "year", "celerite2")
    yield row("A year of hourly forecasts, `matern32 + matern52`, C++", cpu, "year_of_sums")
    yield row("Fitting 59 stations, `matern32`", cpu, "stations", "sklearn")
    yield row("Mauna Loa's likelihood and gradient", cpu, "mauna_loa", "sklearn")
    for kernel in ("rbf", "matern32"):
        label = f"1,000 predictions from 3,000 readings, `{kernel}`"
        yield row(label, cpu, f"grid_{kernel}", "sklearn")
        yield row("Their means alone", cpu, f"means_{kernel}", "sklearn")
    label = "GPU: forecasts for 100,000 sensors of 1,000 readings, `matern32`, C++"
    yield row(label, gpu, "many_series")
    yield row("GPU: the same for `matern32 + matern52`, C++", gpu, "many_series_of_sums")
    label = "GPU: likelihoods and gradients of 10,000 sensors of 128 readings, `rbf`"
    yield row(label, gpu, "likelihood", "gpytorch")
    yield row("GPU: the same for `matern32`, C++", gpu, "filtered_likelihood")


def windows(gpu: Part, cpu: Part) -> Table:
    jobs = [("window", n) for n in (32, 64, 256)] + [("window_of_sums", n) for n in (320, 1024)]
    yield ["Window", *(f"{n}{'' if job == 'window' else ', the sum'}" for job, n in jobs)]
    for place, part in (("One CPU thread", cpu), ("GPU", gpu)):
        for form, method in (("filter", "automatic"), ("dense", "dense")):
            each = (part.value(f"gp/{job}/{method}/{n}", "per_item") for job, n in jobs)
            yield [f"{place}, {form}", *(number(1e9 * seconds) for seconds in each)]


def dense_bank(gpu: Part) -> Table:
    sizes = (8, 16, 32, 64, 256, 1024)

    def nanoseconds(job: str) -> list[float]:
        return [1e9 * gpu.value(f"gp/{job}/{n}", "per_item") for n in sizes]

    yield ["Readings held, n", *sizes]
    for job, label in (
        ("append/reserved", "`append`, room reserved"),
        ("append/scattered", "`append`, sensors in any order"),
        ("append/growing", "`append`, storage growing"),
        ("slide/isokern", "`append` to a full window"),
        ("fit/isokern", "`append` of all n in one call"),
        ("predict/isokern", "`predict`"),
    ):
        yield [label, *map(number, nanoseconds(job))]
    cublas = list(map(min, nanoseconds("append/cublas_lower"), nanoseconds("append/cublas_upper")))
    yield ["`cublasDtrsmBatched`", *map(number, cublas)]
    gains = (c / ours for c, ours in zip(cublas, nanoseconds("append/reserved"), strict=True))
    yield ["Gain of the first row over it", *map(times, gains)]
    triangles = (1e9 * floor(gpu, 4 * n * (n + 1)) for n in sizes)
    yield ["Floor: reading the sensor's factor once", *map(number, triangles)]
