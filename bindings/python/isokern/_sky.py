"""Pair counts on the sphere, and the angular correlation."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple, TypeAlias, get_args

import numpy as np
from numpy.typing import NDArray

from . import _core, _owner
from ._arguments import Array, Backend, backend_for, choice, column, lend, to_host, whole
from ._floating_point import CALLER, in_default_mode

Estimator: TypeAlias = Literal["landy-szalay", "natural", "davis-peebles", "hamilton"]
CrossPatchWeight: TypeAlias = Literal["match", "simple", "mean"]


class Points(NamedTuple):
    """A catalogue, in degrees. A plain tuple such as `(ra, dec)` serves too."""

    ra: Array
    dec: Array
    weight: Array | None = None
    #: Each row's jackknife patch, from 0.
    patch: Array | None = None


@dataclass(frozen=True)
class Correlation:
    """An entry a bin. What the call's arguments do not provide for is None."""

    edges: NDArray[np.float64]
    dd: NDArray[np.int64]
    dr: NDArray[np.int64] | None = None
    #: Of a cross-correlation: the first sample's randoms with the second's data.
    rd: NDArray[np.int64] | None = None
    rr: NDArray[np.int64] | None = None
    #: The sums of the pairs' products of weights.
    dd_w: NDArray[np.float64] | None = None
    dr_w: NDArray[np.float64] | None = None
    rd_w: NDArray[np.float64] | None = None
    rr_w: NDArray[np.float64] | None = None
    omega: NDArray[np.float64] | None = None
    omega_err: NDArray[np.float64] | None = None
    #: Of omega, for up to 5,000 bins.
    covariance: NDArray[np.float64] | None = None
    #: The patches that `jackknife` gave the rows.
    patch: NDArray[np.int32] | None = None
    random_patch: NDArray[np.int32] | None = None


def _degrees(name: str, angles: Array, size: int | None = None) -> Array:
    unit = getattr(angles, "unit", None)  # Astropy's columns and quantities state one.
    values = column(name, angles, np.float64, size)
    return values if unit is None or str(unit) in ("", "deg") else values * unit.to("deg")


def _columns(name: str, rows: Sequence[Array]) -> tuple[Array, ...]:
    if not 2 <= len(rows) <= 4:
        raise ValueError(f"{name}must be (ra, dec[, weight[, patch]]), not {len(rows)} things")
    points = Points(*rows)
    ra = _degrees(name + "ra", points.ra)

    def optional(label: str, values: Array | None, dtype: type) -> Array:
        return np.empty(0, dtype) if values is None else column(label, values, dtype, len(ra))

    return (
        ra,
        _degrees(name + "dec", points.dec, len(ra)),
        optional(name + "weight", points.weight, np.float64),
        optional(name + "patch", points.patch, np.int32),
    )


@in_default_mode
def correlate(
    ra: Array,
    dec: Array,
    bins: Array,
    *,
    randoms: Sequence[Array] | None = None,
    weight: Array | None = None,
    patch: Array | None = None,
    jackknife: int | None = None,
    cross_patch_weight: CrossPatchWeight = "match",
    estimator: Estimator = "landy-szalay",
    self_pairs: bool = False,
    cross: Sequence[Array] | None = None,
    cross_randoms: Sequence[Array] | None = None,
    backend: Backend | None = None,
) -> Correlation:
    """Counts the pairs between the edges `bins` exactly; with `randoms`, estimates omega too.

    Angles are degrees unless they carry an Astropy unit. `randoms`, `cross` and `cross_randoms`
    are each a `Points`; without `cross_randoms` both samples use `randoms`. Errors come from
    `jackknife` patches of the randoms, or from a `patch` for every catalogue, with pairs across
    patches weighed as TreeCorr's `cross_patch_weight` does. With randoms, a point that stands in
    two catalogues is not paired with itself. `self_pairs` counts ordered pairs, and each row with
    itself.

    A sample that does not overlap its randoms, or patches that disagree, raise ValueError.
    Footprints that match only in part give a UserWarning.
    """
    if cross is None and cross_randoms is not None:
        raise ValueError("cross_randoms needs cross")
    if patch is not None and randoms is None:
        raise ValueError("patch needs randoms")
    first = [_columns("", Points(ra, dec, weight, patch))]
    if randoms is not None:
        first.append(_columns("randoms ", randoms))
    others = (("cross ", cross), ("cross_randoms ", cross_randoms))
    second = [_columns(name, rows) for name, rows in others if rows is not None]
    chosen = backend_for(backend, *(array for rows in first + second for array in rows))
    edges = np.array(to_host(_degrees("bins", bins)))
    number = choice("estimator", estimator, get_args(Estimator))
    weighting = choice("cross_patch_weight", cross_patch_weight, get_args(CrossPatchWeight))
    one, two = ([tuple(map(lend, rows)) for rows in sample] for sample in (first, second))
    patches = None if jackknife is None else whole("jackknife", jackknife)
    stop = _core.Stop()
    found = _owner.call(
        lambda: _core.correlate(
            chosen, one, two, edges.tolist(), number, bool(self_pairs), patches, weighting, stop
        ),
        stop,
    )
    for warning in found.pop("warnings"):
        warnings.warn(warning, stacklevel=CALLER)
    if "covariance" in found:
        found["covariance"] = found["covariance"].reshape(len(edges) - 1, -1)
    return Correlation(edges=edges, **found)
