"""The figure of the performance page."""

from pathlib import Path

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from . import linalg_tables, pixel_tables, program_tables
from .results import Part, of_backend


def matrices(ax: Axes, gpu: Part, job: str) -> None:
    sizes = linalg_tables.matrix_sizes(gpu, job)
    measured = [linalg_tables.contest(gpu, job, n) for n in sizes]
    ax.loglog(sizes, [ours for ours, _, _ in measured], "o-", label="isokern")
    ax.loglog(sizes, [theirs for _, _, theirs in measured], "s-", label="fastest peer")
    ax.loglog(sizes, [linalg_tables.matrix_floor(gpu, job, n) for n in sizes], "k:", label="floor")
    ax.set(title=f"float64 {job}, GPU", xlabel="n", ylabel="ns a matrix")


def duplicates(ax: Axes, gpu: Part) -> None:
    counts = pixel_tables.OCCUPANCIES
    for method in pixel_tables.DUPLICATE_METHODS:
        seconds = [gpu.value(f"pixel/duplicates:{count}-a-module/{method}") for count in counts]
        ax.loglog(counts, [1e6 * each for each in seconds], "o-", label=method)
    ax.set(title="Duplicates in 2^20 digis, GPU", xlabel="digis a module", ylabel="µs")


def threads(ax: Axes, openmp: Part) -> None:
    for job, gains in program_tables.speedups(openmp).items():
        ax.plot(list(gains), list(gains.values()), "o-", label=job.partition("/")[0])
    ax.axline((1, 1), slope=1, color="k", linestyle=":")
    ax.set(title="OpenMP", xlabel="threads", ylabel="gain over one thread")


def draw(parts: dict[str, Part], path: Path) -> None:
    gpu = of_backend(parts, "cuda")
    figure = Figure((10, 7.5), layout="constrained")
    matrices(figure.add_subplot(2, 2, 1), gpu, "mean")
    matrices(figure.add_subplot(2, 2, 2), gpu, "inverse")
    duplicates(figure.add_subplot(2, 2, 3), gpu)
    threads(figure.add_subplot(2, 2, 4), parts["openmp"])
    for ax in figure.axes:
        ax.legend(frameon=False)
    figure.savefig(path, dpi=90)
