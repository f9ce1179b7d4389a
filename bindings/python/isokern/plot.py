"""Pictures of results. They need matplotlib, which the package's extra `plot` brings.

Each function draws on `ax`, or on a new figure, and returns the axes.
"""

import datetime
from typing import Literal

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.collections import LineCollection
from matplotlib.colors import LogNorm, Normalize, SymLogNorm
from matplotlib.container import ErrorbarContainer
from matplotlib.ticker import LogLocator, NullFormatter

from ._arguments import to_host
from ._gp import SensorBank
from ._libraries import Array
from ._pixel_quality import BinnedRate, Quality, Rate
from ._pixel_results import PixelResults
from ._pixel_tables import event_numbers
from ._sky_results import Correlation
from ._sky_statistics import Projection, Reals
from ._times import DAY, times_of, with_nan_for_missing
from ._track_results import Tracks
from ._unweight import Sample

__all__ = [
    "clusters",
    "doublet_efficiency",
    "duplicate_rate",
    "efficiency",
    "event",
    "fake_rate",
    "multipoles",
    "omega",
    "sensor",
    "tracks",
    "weights",
    "wp",
    "xi",
    "xi_rppi",
]

_SIDES: tuple[Literal["left", "right"], ...] = ("left", "right")
_ALL_SHARES = (-0.03, 1.03)
Against = Literal["pt", "eta"]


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


def _rows_of_event(result: PixelResults, index: int, event_of_row: Array) -> Array:
    """The first row of the batch's event `index`, and the one after its last."""
    called = event_numbers(result.events)
    if not -len(called) <= index < len(called):
        raise ValueError(f"there is no event {index} in a batch of {len(called)}")
    return [np.searchsorted(event_of_row, called[index], side) for side in _SIDES]


def event(
    result: PixelResults, index: int = 0, *, most_doublets: int = 1000, ax: Axes | None = None
) -> Axes:
    """One event's hits in z and signed r, and an even choice of its doublets."""
    hits = result.hits
    if hits is None:
        raise ValueError("there are no hits without a geometry")
    ax = _axes(ax, "z", "r, with the sign of y")
    points = np.column_stack([hits.z, np.copysign(hits.r, hits.y)])
    begin, end = _rows_of_event(result, index, hits.event)
    if result.doublets is not None:
        inner, outer = result.doublets.inner, result.doublets.outer
        own = np.flatnonzero((inner >= begin) & (inner < end))
        own = own[points[inner[own], 1] * points[outer[own], 1] > 0]
        shown = own[:: len(own) // most_doublets + 1]
        lines = np.stack([points[inner[shown]], points[outer[shown]]], axis=1)
        ax.add_collection(LineCollection(list(lines), colors="C1", linewidths=0.3, alpha=0.6))
    ax.scatter(points[begin:end, 0], points[begin:end, 1], 1.5, "C0", linewidths=0, zorder=3)
    return ax


def _label_plainly(axis: Axis) -> None:
    """A logarithmic one, at 1, 2 and 5 times the powers of ten."""
    axis.set_major_locator(LogLocator(subs=(1, 2, 5)))
    axis.set_major_formatter("{x:g}")
    axis.set_minor_formatter(NullFormatter())


def _path_to(fitted: Tracks, shown: Array, x: Array, y: Array) -> Array:
    """How far each track runs in x and y, from its closest approach to the point given for it."""
    start = fitted.points([0], shown)[:, 0]
    chord = np.hypot(x - start[:, 0], y - start[:, 1])
    sine = np.minimum(np.abs(fitted.pt_per_radius) / fitted.pt[shown] * chord / 2, 1)
    return chord / np.sinc(np.arcsin(sine) / np.pi)


def tracks(
    result: PixelResults,
    index: int = 0,
    *,
    view: Literal["xy", "rz"] = "xy",
    which: Array | None = None,
    ax: Axes | None = None,
) -> Axes:
    """One event's hits, and the fitted helices of its good tracks, coloured by pT.

    `which`, a mask or indices into the batch's tracks, chooses others. In "rz", r has the sign of y
    at a track's last hit, or at a hit that is on no track.
    """
    hits, fitted = result.hits, result.tracks
    if hits is None or fitted is None:
        raise ValueError("there are no tracks; give tracks=True")
    if view not in ("xy", "rz"):
        raise ValueError(f"view is {view!r}, expected 'xy' or 'rz'")
    if which is None and (fitted.fate == "unselected").any():
        raise ValueError("these tracks are unselected, so none is good; call select_tracks first")
    own = slice(*_rows_of_event(result, index, hits.event))
    begin, end = _rows_of_event(result, index, fitted.event)
    shown = np.arange(len(fitted))[fitted.good if which is None else which]
    shown = shown[(begin <= shown) & (shown < end) & np.isfinite(fitted.phi[shown])]
    shown = shown[np.argsort(fitted.pt[shown])]
    last = fitted.hits[shown, fitted.n_hits[shown] - 1]
    path = _path_to(fitted, shown, hits.x[last], hits.y[last])
    x, y, z = np.moveaxis(fitted.points(np.outer(path, np.linspace(0, 1, 30)), shown), -1, 0)
    place = np.nonzero(fitted.hits[shown] >= 0)
    on_tracks = fitted.hits[shown][place]
    unit = f" ({fitted.unit})"
    if view == "xy":
        ax = _axes(ax, f"x{unit}", f"y{unit}")
        ax.set_aspect("equal", "datalim")
        curves, points = np.stack([x, y], axis=-1), np.column_stack([hits.x, hits.y])
    else:
        ax = _axes(ax, f"z{unit}", f"r{unit}, with the sign of y")
        side = hits.y.copy()
        side[on_tracks] = hits.y[last][place[0]]
        curves = np.stack([z, np.copysign(np.hypot(x, y), hits.y[last, None])], axis=-1)
        points = np.column_stack([hits.z, np.copysign(hits.r, side)])
    lines = LineCollection(list(curves), colors="C0", linewidths=0.6)
    if np.isfinite(pt := fitted.pt[shown]).any():
        least, most = pt[0], pt[np.isfinite(pt)][-1]
        norm = LogNorm(least, max(min(most, 30 * least), 2 * least))
        lines = LineCollection(list(curves), array=np.minimum(pt, most), norm=norm, linewidths=0.6)
        bar = ax.figure.colorbar(lines, ax=ax, label="$p_T$ (GeV)", extend="max")
        _label_plainly(bar.ax.yaxis)
    ax.scatter(points[own, 0], points[own, 1], 1, "0.75", linewidths=0, zorder=1)
    ax.add_collection(lines)
    ax.scatter(points[on_tracks, 0], points[on_tracks, 1], 2.5, "k", linewidths=0, zorder=3)
    return ax


def _draw_rate(ax: Axes, x: Array, widths: Array, rate: Rate, label: str | None) -> None:
    """With Wilson's intervals. What has nothing to count is left out."""
    has = rate.total > 0
    bars = np.maximum([rate.value - rate.low, rate.high - rate.value], 0)[:, has]
    across = None if widths is None else widths[:, has]
    ax.errorbar(x[has], rate.value[has], bars, across, fmt="o", markersize=3, label=label)
    _draw_zero(ax)
    if label:
        ax.legend()


def _binned_rate(
    quality: Quality,
    rate: BinnedRate,
    name: str,
    against: Against,
    label: str | None,
    ax: Axes | None,
) -> Axes:
    if against not in ("pt", "eta"):
        raise ValueError(f"against is {against!r}, expected 'pt' or 'eta'")
    by_pt = against == "pt"
    edges, binned = (quality.pt_edges, rate.by_pt) if by_pt else (quality.eta_edges, rate.by_eta)
    if not np.isfinite(edges).all():
        raise ValueError("a bin without an end cannot be drawn; give finite edges")
    if rate.total and not binned.total.any():
        raise ValueError(
            f"nothing falls in a bin of {against}; particles need a table with their pT, tracks "
            "a fit, and either perhaps other bins"
        )
    ax = _axes(ax, "$p_T$ (GeV)" if by_pt else r"$\eta$", name)
    x = _separations(edges, None)
    _draw_rate(ax, x, np.array([x - edges[:-1], edges[1:] - x]), binned, label)
    if _is_logarithmic(edges):
        ax.set_xscale("log")
        _label_plainly(ax.xaxis)
    return ax


def efficiency(
    quality: Quality, against: Against = "pt", *, label: str | None = None, ax: Axes | None = None
) -> Axes:
    """The share of the selected particles that have a good track, by their own pT or eta."""
    ax = _binned_rate(quality, quality.efficiency, "efficiency", against, label, ax)
    ax.set_ylim(_ALL_SHARES)
    return ax


def fake_rate(
    quality: Quality, against: Against = "pt", *, label: str | None = None, ax: Axes | None = None
) -> Axes:
    """The share of the good tracks that have no particle, by their fitted pT or eta."""
    return _binned_rate(quality, quality.fake_rate, "fake rate", against, label, ax)


def duplicate_rate(
    quality: Quality, against: Against = "pt", *, label: str | None = None, ax: Axes | None = None
) -> Axes:
    """The share of the good tracks whose particle has another, by their fitted pT or eta."""
    return _binned_rate(quality, quality.duplicate_rate, "duplicate rate", against, label, ax)


def doublet_efficiency(
    quality: Quality, *, label: str | None = None, ax: Axes | None = None
) -> Axes:
    """For each layer pair, the share that has a doublet, of the selected particles in both."""
    ax = _axes(ax, "layer pair", "doublet efficiency")
    places = np.arange(len(quality.pairs))
    _draw_rate(ax, places, None, quality.doublet_efficiency, label)
    labels = [f"{inner}-{outer}" for inner, outer in quality.pairs]
    ax.set_xlim(-1, len(places))
    points_each = 72 * ax.bbox.width / ax.figure.dpi / (len(places) + 1)
    ax.set_xticks(places, labels, rotation=90, fontsize=min(10, 0.85 * points_each))
    ax.set_ylim(_ALL_SHARES)
    return ax


def sensor(
    bank: SensorBank,
    index: int | str,
    t: Array,
    value: Array,
    *,
    alarms: Array = None,
    ax: Axes | None = None,
) -> Axes:
    """One sensor's readings, and its latent function over their span with a two-sigma band.

    The sensor is given by number or name, and times may be dates. The readings for which `alarms`
    is true are ringed.
    """
    ax = _axes(ax, "time", "value")
    days, kind = times_of("t", t)
    times, values = _host(days), _host(with_nan_for_missing(value))
    grid: Array = np.linspace(times.min(), times.max(), 600)
    asked = grid
    if kind != "numbers":
        unit = "m8[us]" if kind == "durations" else "M8[us]"
        asked = np.rint(grid * DAY * 1e6).astype(np.int64).astype(unit)
    if kind.startswith("dates"):
        grid, times = asked, np.rint(times * DAY * 1e6).astype(np.int64).astype(unit)
    if kind == "dates with a zone":
        asked = [each.replace(tzinfo=datetime.timezone.utc) for each in asked.tolist()]
    curve = bank.predict(index, asked)
    width = 2 * np.sqrt(curve.variance)
    ax.fill_between(grid, curve.mean - width, curve.mean + width, alpha=0.25, linewidth=0)
    ax.plot(grid, curve.mean, linewidth=1)
    ax.plot(times, values, "k.", markersize=3)
    if alarms is not None:
        ringed = _host(alarms).astype(bool)
        ax.plot(times[ringed], values[ringed], "o", color="tab:red", markerfacecolor="none")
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
