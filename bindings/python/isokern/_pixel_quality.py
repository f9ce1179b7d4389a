"""Tracks and doublets against the particles that made them."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from . import _core
from ._arguments import FLOAT64, INT64, UINT64, column
from ._deferred import fetching
from ._floating_point import in_default_mode
from ._libraries import Array
from ._options import stated, with_help
from ._pixel_batch import DOUBLETS, NTUPLETS, Batch, batch_of
from ._pixel_results import PixelResults
from ._pixel_tables import distinct, on_host
from ._runtimes import warn
from ._tables import Table, column_names, find_column, need_column

_NAMES = _core.pixel_columns


@dataclass(frozen=True)
class Rate:
    """A share, `count` of `total`, as single numbers or arrays. A total of 0 gives NaN."""

    count: Array
    total: Array

    @cached_property
    def _estimates(self) -> Array:
        count, total = (np.array(each, INT64).ravel() for each in (self.count, self.total))
        return _core.rates(count, total).reshape(-1, 4).T.reshape(4, *np.shape(self.count))

    @property
    def value(self) -> Array:
        """`count` / `total`."""
        return self._estimates[0]

    @property
    def error(self) -> Array:
        """The binomial error, sqrt(value (1 - value) / total)."""
        return self._estimates[1]

    @property
    def low(self) -> Array:
        """With `high`, Wilson's interval of one standard deviation: it has a width at 0 and 1."""
        return self._estimates[2]

    @property
    def high(self) -> Array:
        """The upper end of the interval that starts at `low`."""
        return self._estimates[3]

    def __add__(self, other: "Rate") -> "Rate":
        return Rate(self.count + other.count, self.total + other.total)


@dataclass(frozen=True)
class BinnedRate(Rate):
    """The rate of all, whether they fall in a bin or not, and that in each bin."""

    by_pt: Rate
    """The rate in each bin of `Quality.pt_edges`."""
    by_eta: Rate
    """The rate in each bin of `Quality.eta_edges`."""

    def __add__(self, other: Any) -> "BinnedRate":
        count, total = self.count + other.count, self.total + other.total
        return BinnedRate(count, total, self.by_pt + other.by_pt, self.by_eta + other.by_eta)


@dataclass(frozen=True)
class Quality:
    """How well particles were found. Only good tracks count. `a + b` joins two batches.

    Without tracks, the three rates of tracks have totals of 0.
    """

    efficiency: BinnedRate
    """Of the selected particles, those that have a track; by their own pT and eta."""
    fake_rate: BinnedRate
    """Of the tracks, those without a particle; by the fitted pT and eta, whatever the selection."""
    duplicate_rate: BinnedRate
    """Of the tracks, those whose particle has another track; by the fitted pT and eta."""
    pt_edges: NDArray[np.float64]
    """The edges of the bins of pT. A bin holds its lower edge."""
    eta_edges: NDArray[np.float64]
    """The edges of the bins of eta."""
    doublet_efficiency: Rate
    """By layer pair: of the selected particles with a hit in both layers, those with a doublet."""
    doublet_purity: Rate
    """By layer pair: of the doublets, those whose hits have the same first particle."""
    pairs: list[tuple[int, int]]
    """The inner and outer layer of each pair."""
    particle: NDArray[np.uint64]
    """For each track of any fate, its particle, or 0 for a fake."""
    matched_hits: NDArray[np.int32]
    """For each track, the most hits that one particle has on it."""
    particle_row: NDArray[np.int64]
    """For each track, its particle's row in `particles`, or -1."""
    particles: dict[str, Array]
    """A table of the particles that left a hit: event, particle, pt, eta, layers and selected."""
    particles_without_pt: int
    """The particles that pass the other cuts, but whose pT is unknown."""
    options: dict[str, Any]
    """The options that were given to `compare_with_truth`."""

    def __add__(self, other: "Quality") -> "Quality":
        if not isinstance(other, Quality):
            return NotImplemented
        if (self.options, self.pairs) != (other.options, other.pairs):
            raise ValueError("these have other options or layer pairs, and so cannot be added")
        later_rows = np.where(
            other.particle_row < 0, -1, other.particle_row + len(self.particles["particle"])
        )
        return Quality(
            efficiency=self.efficiency + other.efficiency,
            fake_rate=self.fake_rate + other.fake_rate,
            duplicate_rate=self.duplicate_rate + other.duplicate_rate,
            pt_edges=self.pt_edges,
            eta_edges=self.eta_edges,
            doublet_efficiency=self.doublet_efficiency + other.doublet_efficiency,
            doublet_purity=self.doublet_purity + other.doublet_purity,
            pairs=self.pairs,
            particle=np.append(self.particle, other.particle),
            matched_hits=np.append(self.matched_hits, other.matched_hits),
            particle_row=np.append(self.particle_row, later_rows),
            particles={
                name: np.append(values, other.particles[name])
                for name, values in self.particles.items()
            },
            particles_without_pt=self.particles_without_pt + other.particles_without_pt,
            options=self.options,
        )

    def __radd__(self, other: int) -> "Quality":
        """So that `sum` works."""
        return self if other == 0 else NotImplemented


def _events_of_particles(particles: Table, batch: Batch, size: int) -> Array:
    """For each row, its event's place in the batch, or -1."""
    keys = {role: values for role, values in batch.events().items() if role != "time"}
    own = {role: find_column(particles, *_NAMES.get(role, []), role) for role in keys}
    if batch.origin.events == 1 and all(values is None for values in own.values()):
        return np.zeros(size, INT64)
    if not keys or len(distinct(*keys.values())[0]) < batch.origin.events:
        raise ValueError("events that only their times tell apart cannot be given particles")
    if missing := [role for role, values in own.items() if values is None]:
        raise ValueError(f"the particles need a column {missing[0]!r}, as there are several events")
    first, kind = distinct(*(np.append(keys[role], on_host(own[role])) for role in keys))
    # The batch's events come first, so any other has its first row beyond them.
    place = first[kind[batch.origin.events :]]
    place[place >= batch.origin.events] = -1
    is_counted = batch.origin.keys is None and batch.origin.raw is None
    if (place < 0).any() and (is_counted or (place < 0).all()):
        raise ValueError(
            "the particles are of events that the batch lacks; without a column of their own, "
            "its events count from 0"
        )
    return place


def _particle_columns(particles: Table, batch: Batch) -> tuple[Array, ...]:
    if column_names(particles) is None:
        raise TypeError("particles must be a table, such as a DataFrame or a dict of columns")
    called = "the table of particles"
    ids = on_host(
        column("particle", need_column(called, particles, *_NAMES["particle"], "id"), UINT64)
    )
    found = {name: find_column(particles, name) for name in ("pt", "eta", "px", "py", "pz")}
    if found["px"] is None or found["py"] is None:
        pt = need_column(called, particles, "pt", "pt_estimate")
        found |= {"pt": pt, "px": pt, "py": np.zeros(len(ids))}
    reals = {
        name: None if values is None else on_host(column(name, values, FLOAT64, len(ids)))
        for name, values in found.items()
    }
    if reals["pt"] is not None and (reals["pt"] < 0).any():
        raise ValueError("a particle has a negative pt")
    place = _events_of_particles(particles, batch, len(ids))
    rows = np.flatnonzero(place >= 0)
    return tuple(None if each is None else each[rows] for each in (place, ids, *reals.values()))


def _binned(counts: tuple[Array, Array, Array]) -> BinnedRate:
    (count, total), by_pt, by_eta = counts
    return BinnedRate(
        int(count), int(total), *(Rate(*each.reshape(-1, 2).T) for each in (by_pt, by_eta))
    )


@with_help("truth")
@in_default_mode
def compare_with_truth(
    results: PixelResults,
    particles: Table = None,
    *,
    match_fraction: float | None = None,
    hit_owners: Literal["all", "first"] | None = None,
    particle_min_pt: float | None = None,
    particle_max_eta: float | None = None,
    particle_min_layers: int | None = None,
    pt_bins: Sequence[float] | Array = None,
    eta_bins: Sequence[float] | Array = None,
) -> Quality:
    """Each track's particle, and the rates of `results` that have links, or hits with particles.

    `particles` is a table of `particle_id`, with `pt` in GeV or `px` and `py`, perhaps `eta` or
    `pz`, and with the batch's columns of events. A particle that it lacks has no known pT. An eta
    that it lacks is taken from the particle's hits.
    """
    batch = batch_of(results)
    plan = batch.plan
    if not batch.origin.has_links:
        raise ValueError("these results have no truth; give links, or hits with their particles")
    if plan.stage < DOUBLETS:
        raise ValueError("these results have neither doublets nor tracks to compare")
    given = {
        "match_fraction": match_fraction,
        "hit_owners": hit_owners,
        "particle_min_pt": particle_min_pt,
        "particle_max_eta": particle_max_eta,
        "particle_min_layers": particle_min_layers,
        "pt_bins": pt_bins,
        "eta_bins": eta_bins,
    }
    options = stated(given, "truth")
    columns = None if particles is None else _particle_columns(particles, batch)
    with fetching:
        found = batch.outputs.compare(columns, plan.pairs, plan.stage >= NTUPLETS, options)
    if particles is not None and len(found["pt"]) and np.isnan(found["pt"]).all():
        warn("the table gives the pT of no particle that has left a hit; do their ids agree?")
    doublets, true_doublets, crossing, with_doublet = found["pairs"].reshape(-1, 4).T
    return Quality(
        **{name: _binned(found[name]) for name in ("efficiency", "fake_rate", "duplicate_rate")},
        pt_edges=found["pt_edges"],
        eta_edges=found["eta_edges"],
        doublet_efficiency=Rate(with_doublet, crossing),
        doublet_purity=Rate(true_doublets, doublets),
        pairs=[(pair.inner, pair.outer) for pair in plan.pairs],
        particle=found["particle"],
        matched_hits=found["matched_hits"],
        particle_row=found["particle_index"].astype(INT64),
        particles={
            "event": batch.event_of_rows(found["event_offsets"]),
            "particle": found["id"],
            **{name: found[name] for name in ("pt", "eta", "layers")},
            "selected": found["selected"].view(np.bool_),
        },
        particles_without_pt=found["particles_without_pt"],
        options=options,
    )
