"""Pictures of results. They need matplotlib, which the package's extra `plot` brings.

Each function draws on `ax`, or on a new figure, and returns the axes.
"""

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection

from ._arguments import to_host
from ._gp import SensorBank
from ._libraries import Array
from ._pixel_results import PixelResults
from ._sky import Correlation
from ._unweight import Sample

__all__ = ["clusters", "event", "omega", "sensor", "weights"]


def _axes(ax: Axes | None, xlabel: str, ylabel: str) -> Axes:
    ax = ax or plt.subplots()[1]
    ax.set(xlabel=xlabel, ylabel=ylabel)
    return ax


def _host(values: Array) -> Array:
    return np.asarray(to_host(values))


def omega(result: Correlation, *, ax: Axes | None = None) -> Axes:
    """The correlation in each bin, with its errors if it has any."""
    if result.omega is None:
        raise ValueError("there is no omega without randoms")
    ax = _axes(ax, "separation (degrees)", r"$\omega(\theta)$")
    low, high = result.edges[:-1], result.edges[1:]
    logarithmic = low[0] > 0 and high[-1] - low[-1] > 4 * (high[0] - low[0])
    centres = np.sqrt(low * high) if logarithmic else (low + high) / 2
    ax.axhline(0, color="0.8", linewidth=0.8)
    ax.errorbar(centres, result.omega, result.omega_err, fmt="o", markersize=3, capsize=2)
    if logarithmic:
        ax.set_xscale("log")
    return ax


def clusters(
    result: PixelResults, row: Array, col: Array, digis: Array, *, ax: Axes | None = None
) -> Axes:
    """The `digis` of one module, a mask or indices, in a colour for each cluster."""
    ax = _axes(ax, "column", "row")
    rows, cols, labels = _host(row)[digis], _host(col)[digis], result.clusters.of_digi[digis]
    kept = labels >= 0
    ax.scatter(cols[kept], rows[kept], 6, labels[kept] % 10, marker="s", cmap="tab10", linewidths=0)
    if not kept.all():
        ax.scatter(cols[~kept], rows[~kept], 14, "k", marker="x", linewidths=0.6, label="dropped")
        ax.legend(loc="upper right")
    return ax


def event(
    result: PixelResults, index: int = 0, *, most_doublets: int = 1000, ax: Axes | None = None
) -> Axes:
    """One event's hits in z and signed r, and an even choice of its doublets."""
    hits = result.hits
    if hits is None:
        raise ValueError("there are no hits without a geometry")
    ax = _axes(ax, "z", "r, with the sign of y")
    points = np.column_stack([hits.z, np.copysign(hits.r, hits.y)])
    begin, end = result.clusters.event_offsets[index : index + 2]
    if result.doublets is not None:
        inner, outer = result.doublets.inner, result.doublets.outer
        own = np.flatnonzero((inner >= begin) & (inner < end))
        own = own[points[inner[own], 1] * points[outer[own], 1] > 0]
        shown = own[:: len(own) // most_doublets + 1]
        lines = np.stack([points[inner[shown]], points[outer[shown]]], axis=1)
        ax.add_collection(LineCollection(list(lines), colors="C1", linewidths=0.3, alpha=0.6))
    ax.scatter(points[begin:end, 0], points[begin:end, 1], 1.5, "C0", linewidths=0, zorder=3)
    return ax


def sensor(bank: SensorBank, index: int, t: Array, value: Array, *, ax: Axes | None = None) -> Axes:
    """One sensor's readings, and its latent function over their span with a two-sigma band."""
    ax = _axes(ax, "time", "value")
    times = _host(t)
    grid = np.linspace(times.min(), times.max(), 600)
    curve = bank.predict(index, grid)
    width = 2 * np.sqrt(curve.variance)
    ax.fill_between(grid, curve.mean - width, curve.mean + width, alpha=0.25, linewidth=0)
    ax.plot(grid, curve.mean, linewidth=1)
    ax.plot(times, _host(value), "k.", markersize=3)
    return ax


def weights(before: Array, sample: Sample, *, ax: Axes | None = None) -> Axes:
    """The sizes of the non-zero weights before unweighting, and after."""
    ax = _axes(ax, "|weight|", "events")
    old = np.abs(_host(before))
    old, new = old[old > 0], np.abs(sample.weight)
    edges = np.geomspace(old.min() / 1.1, max(old.max(), sample.threshold) * 1.1, 60).tolist()
    ax.hist(old, edges, log=True, alpha=0.6, label=f"before: {len(old):,}")
    ax.hist(new, edges, log=True, alpha=0.8, label=f"after: {len(new):,}")
    ax.set_xscale("log")
    ax.legend(loc="upper left")
    return ax
