"""What the stages after doublets give. Indices run through the whole batch, from 0."""

import enum
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from . import _core
from ._libraries import Array

_PARAMETERS = ("pt", "eta", "phi", "d0", "z0", "chi2")
#: The fit's terms of the covariance, with their places in it.
_TERMS = {
    "var_phi": (0, 0),
    "var_d0": (1, 1),
    "var_qpt": (2, 2),
    "cov_phi_d0": (0, 1),
    "cov_phi_qpt": (0, 2),
    "cov_d0_qpt": (1, 2),
    "var_cot": (3, 3),
    "var_z0": (4, 4),
    "cov_cot_z0": (3, 4),
}
_REALS = (*_PARAMETERS, *_TERMS)
#: One of the library's TrackFit.
NOT_FITTED = np.array(
    [(*[np.nan] * len(_REALS), 0)], [*((name, "f8") for name in _REALS), ("charge", "i8")]
)


class EventStatus(enum.IntEnum):
    """What became of an event. One that is not `ok` has no tracks."""

    ok = 0
    too_many_ntuplets = 1
    """The event has more track candidates than `max_ntuplets`."""


@dataclass(frozen=True)
class Connections:
    """Which doublets may follow which on a track, in order of `inner` and then `outer`."""

    inner: NDArray[np.uint32]
    """The index of each connection's inner doublet."""
    outer: NDArray[np.uint32]
    """The index of its outer doublet, which starts on the hit where the inner one ends."""
    killed: NDArray[np.bool_]
    """For each doublet, whether the fishbone has killed it."""


@dataclass(frozen=True)
class Tracks:
    """Every ntuplet, in order of event; `good` picks those that passed the selection.

    The helix is stated at its closest approach to the beam, which is at (d0 sin phi, -d0 cos phi,
    z0). Lengths are in the geometry's units, and pt in GeV. A track that was not fitted has NaN
    and a charge of 0; a straight one has an infinite pt and a charge of 0.
    """

    event: NDArray[np.int64]
    """A table's own number for the event, if that alone names it; or else its place in the batch.
    """
    hits: NDArray[np.int32]
    """A row for each track: the indices of its hits from the inside out, and then -1."""
    doublets: NDArray[np.int32]
    """A row for each track: the indices of its doublets from the inside out, and then -1."""
    n_hits: NDArray[np.int64]
    """The number of each track's hits."""
    fate_code: NDArray[np.uint8]
    """Each `fate`, as its place in the list there."""
    good: NDArray[np.bool_]
    """Whether each track has passed the selection."""
    charge: NDArray[np.int64]
    """1 or -1."""
    pt: NDArray[np.float64]
    """The momentum across the beam, in GeV."""
    eta: NDArray[np.float64]
    """The pseudorapidity of the momentum."""
    phi: NDArray[np.float64]
    """The azimuth of the momentum, from -pi to pi."""
    d0: NDArray[np.float64]
    """The signed distance from the beam at the closest approach."""
    z0: NDArray[np.float64]
    """The z of the closest approach."""
    chi2: NDArray[np.float64]
    """The fit's chi2 for each degree of freedom."""
    fit: NDArray[np.void]
    """The fit's records: the fields above, with var_phi, cov_phi_d0 and the other covariances."""
    event_offsets: NDArray[np.uint32]
    """Event e has the tracks from entry e up to entry e + 1."""
    status: NDArray[np.uint8]
    """An `EventStatus` for each event."""
    pt_per_radius: float
    """The field along z, as the pt of a unit radius."""
    unit: str
    """The unit of lengths: "cm" or "mm"."""

    def __len__(self) -> int:
        return len(self.good)

    @cached_property
    def fate(self) -> NDArray[np.str_]:
        """One of "good", "shorter", "failed", "shares_doublet", "shares_hit" and "unselected".

        The last is that of all but the "shorter" until the selection has run, or after a new fit.
        """
        names: NDArray[np.str_] = np.array(_core.fates)[self.fate_code]
        return names

    @cached_property
    def covariance(self) -> NDArray[np.float64]:
        """The covariance of (phi, d0, charge / pt, cot theta, z0), in blocks of three and two."""
        matrices = np.zeros((len(self), 5, 5))
        for name, (row, col) in _TERMS.items():
            matrices[:, row, col] = matrices[:, col, row] = self.fit[name]
        matrices[np.isnan(self.phi)] = np.nan
        return matrices

    def points(self, s: Array, index: Array = slice(None)) -> NDArray[np.float64]:
        """The x, y and z of the tracks `index`, along a last axis, after a path `s` in x and y.

        `s` counts from the closest approach. It has a row for each track, or one for all.
        """
        fit, s = self.fit[index], np.asarray(s, float)
        phi, d0, z0, eta, pt, charge = (
            fit[name][..., None] for name in ("phi", "d0", "z0", "eta", "pt", "charge")
        )
        half_turn = charge * self.pt_per_radius / pt * s / 2
        chord = s * np.sinc(half_turn / np.pi)
        x = d0 * np.sin(phi) + chord * np.cos(phi - half_turn)
        y = -d0 * np.cos(phi) + chord * np.sin(phi - half_turn)
        return np.stack([x, y, z0 + s * np.sinh(eta)], axis=-1)

    def table(self) -> dict[str, Array]:
        """Columns with an entry a track, for `pandas.DataFrame`. The hits are hit0, hit1, ..."""
        return {
            "event": self.event,
            "n_hits": self.n_hits,
            "fate": self.fate,
            **{name: self.fit[name] for name in ("charge", *_PARAMETERS, *_TERMS)},
            **{f"hit{k}": column for k, column in enumerate(self.hits.T)},
        }
