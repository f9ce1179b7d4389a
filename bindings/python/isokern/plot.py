"""Pictures of results. They need matplotlib, which the package's extra `plot` brings.

Each function draws on `ax`, or on a new figure, and returns the axes.
"""

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.colors import LogNorm, Normalize, SymLogNorm
from matplotlib.container import ErrorbarContainer

from ._arguments import to_host
from ._gp import SensorBank
from ._libraries import Array
from ._pixel_results import PixelResults
from ._sky_results import Correlation
from ._sky_statistics import Projection, Reals
from ._unweight import Sample

__all__ = ["clusters", "event", "multipoles", "omega", "sensor", "weights", "wp", "xi", "xi_rppi"]


def _axes(ax: Axes | None, xlabel: str, ylabel: str) -> Axes:
    ax = ax or plt.subplots()[1]
    ax.set(xlabel=xlabel, ylabel=ylabel)
    return ax


def _host(values: Array) -> Array:
    return np.asarray(to_host(values))


def _is_logarithmic(edges: Reals) -> bool:
    return bool(edges[0] > 0 and edges[-1] - edges[-2] > 4 * (edges[1] - edges[0]))


def _separations(edges: Reals, means: Reals | None) -> Reals:
    """Where each bin is drawn: at its pairs' mean if that is known, and else at its middle."""
    low, high = edges[:-1], edges[1:]
    centres = np.sqrt(low * high) if _is_logarithmic(edges) else (low + high) / 2
    return centres if means is None else np.where((low <= means) & (means <= high), means, centres)


def _draw_bins(
    ax: Axes,
    of: Correlation | Projection,
    values: Reals,
    errors: Reals | None,
    power: float,
    label: str | None,
) -> None:
    """Draws the values and their errors times the separation to `power`."""
    x = _separations(of.edges, of.mean_separation)
    bars = None if errors is None else x**power * errors
    ax.errorbar(x, x**power * values, bars, fmt="o", markersize=3, capsize=2, label=label)
    if _is_logarithmic(of.edges):
        ax.set_xscale("log")
    if label:
        ax.legend()


def _draw_zero(ax: Axes) -> None:
    ax.axhline(0, color="0.8", linewidth=0.8, zorder=0)


def _scale_values(ax: Axes, edges: Reals) -> None:
    """A logarithmic scale goes with logarithmic bins, unless it would hide a point."""
    drawn = np.concatenate([np.asarray(bars.lines[0].get_ydata(), float) for bars in _bars(ax)])
    if _is_logarithmic(edges) and (drawn > 0).any() and not (drawn <= 0).any():
        ax.set_yscale("log")
    else:
        ax.set_yscale("linear")
        _draw_zero(ax)


def _bars(ax: Axes) -> list[ErrorbarContainer]:
    return [each for each in ax.containers if isinstance(each, ErrorbarContainer)]


def _times(x: str, power: float) -> str:
    return "" if power == 0 else rf"{x}\," if power == 1 else rf"{x}^{{{power:g}}}\,"


def _xi_of(result: Correlation, mode: str, name: str) -> Reals:
    if result.mode != mode:
        raise ValueError(f"{name} needs a result of mode={mode!r}, not {result.mode!r}")
    if result.xi is None:
        raise ValueError(f"there is no {name} without randoms")
    return result.xi


def omega(result: Correlation, *, label: str | None = None, ax: Axes | None = None) -> Axes:
    """The angular correlation in each bin, with its errors if it has any."""
    values = _xi_of(result, "theta", "omega")
    ax = _axes(ax, "separation (degrees)", r"$\omega(\theta)$")
    _draw_zero(ax)
    _draw_bins(ax, result, values, result.xi_err, 0, label)
    return ax


def xi(
    result: Correlation, *, power: float = 0, label: str | None = None, ax: Axes | None = None
) -> Axes:
    """xi(r) times r to `power`, with its errors if it has any."""
    values = _xi_of(result, "r", "xi(r)")
    ax = _axes(ax, "$r$", rf"${_times('r', power)}\xi(r)$")
    _draw_bins(ax, result, values, result.xi_err, power, label)
    _scale_values(ax, result.edges)
    return ax


def multipoles(
    result: Correlation | Projection,
    *,
    power: float = 2,
    label: str | None = None,
    ax: Axes | None = None,
) -> Axes:
    """The multipoles times s to `power`, with their errors. Of a Correlation: orders 0, 2 and 4."""
    poles = result.multipoles() if isinstance(result, Correlation) else result
    if poles.orders is None:
        raise ValueError("this is wp; draw it with plot.wp")
    ax = _axes(ax, "$s$", rf"${_times('s', power)}\xi_\ell(s)$")
    _draw_zero(ax)
    for k, order in enumerate(poles.orders):
        errors = None if poles.errors is None else poles.errors[k]
        name = rf"{label + ', ' if label else ''}$\ell = {order}$"
        _draw_bins(ax, poles, poles.values[k], errors, power, name)
    return ax


def wp(
    result: Correlation | Projection,
    *,
    power: float = 0,
    label: str | None = None,
    ax: Axes | None = None,
) -> Axes:
    """wp times rp to `power`, with its errors. Of a Correlation: over all its bins of pi."""
    projected = result.wp() if isinstance(result, Correlation) else result
    if projected.orders is not None:
        raise ValueError("these are multipoles; draw them with plot.multipoles")
    ax = _axes(ax, "$r_p$", rf"${_times('r_p', power)}w_p(r_p)$")
    _draw_bins(ax, projected, projected.values, projected.errors, power, label)
    _scale_values(ax, projected.edges)
    return ax


def xi_rppi(result: Correlation, *, errors: bool = False, ax: Axes | None = None) -> Axes:
    """A map of xi(rp, pi), or of its `errors`. Bins without a value are grey.

    Where the jackknife's error is above the size of xi, its bin has a dot. Folded pi is mirrored
    about 0, and so is rp unless its bins are logarithmic.
    """
    values, sigma = _xi_of(result, "rppi", "xi(rp, pi)"), result.xi_err
    if errors and sigma is None:
        raise ValueError("there are no errors without a jackknife")
    shown = sigma if errors and sigma is not None else values
    ax = _axes(ax, "$r_p$", r"$\pi$")
    rp, pi = result.edges, np.asarray(result.pi_edges)
    top = np.abs(shown[np.isfinite(shown)]).max(initial=0) or 1
    if errors:
        norm: Normalize = LogNorm(shown[shown > 0].min(initial=top / 10), top)
    else:
        norm = SymLogNorm(10 ** np.floor(np.log10(min(0.1, top / 10))), vmin=-top, vmax=top)
    colours = plt.get_cmap("viridis" if errors else "RdBu_r").with_extremes(bad="0.7")
    doubtful = np.nonzero([[False]] if errors or sigma is None else sigma > np.abs(values))
    dots = _separations(rp, None)[doubtful[0]], ((pi[:-1] + pi[1:]) / 2)[doubtful[1]]
    for across in (1,) if _is_logarithmic(rp) else (1, -1):
        for along in (1,) if result.signed else (1, -1):
            mesh = ax.pcolormesh(across * rp, along * pi, shown.T, norm=norm, cmap=colours)
            ax.scatter(across * dots[0], along * dots[1], 1, "0.3", linewidths=0)
    if _is_logarithmic(rp):
        ax.set_xscale("log")
    else:
        ax.set_aspect("equal")
    name = r"\xi(r_p, \pi)"
    ax.figure.colorbar(mesh, ax=ax, label=f"error of ${name}$" if errors else f"${name}$")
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
