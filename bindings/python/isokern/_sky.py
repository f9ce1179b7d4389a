"""Pair counts on the sphere, and the angular correlation."""

import os
import warnings
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from ._arguments import (
    FLOAT64,
    INT32,
    Backend,
    Call,
    column,
    computable,
    to_host,
    whole,
)
from ._floating_point import CALLER, in_default_mode
from ._libraries import Array
from ._options import default, with_help
from ._resident import Uncopyable
from ._runtimes import backend_named
from ._tables import column_names, find_column, need_column

Estimator: TypeAlias = Literal["landy-szalay", "natural", "davis-peebles", "hamilton"]
CrossPatchWeight: TypeAlias = Literal["match", "simple", "mean"]
#: A `Points` or a tuple like it, a table with the columns `ra` and `dec`, or a `Catalogue`.
Sample: TypeAlias = Any

_ESTIMATOR: Estimator = default("correlate", "estimator")
_CROSS_PATCH_WEIGHT: CrossPatchWeight = default("correlate", "cross_patch_weight")
_SELF_PAIRS: bool = default("correlate", "self_pairs")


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
    values = column(name, angles, FLOAT64, size)
    return (
        values if unit is None or str(unit) in ("", "deg") else computable(values) * unit.to("deg")
    )


def _columns(name: str, points: Points) -> Points:
    ra = _degrees(name + "ra", points.ra)
    size = ra.shape[0]
    return Points(
        ra,
        _degrees(name + "dec", points.dec, size),
        None if points.weight is None else column(name + "weight", points.weight, FLOAT64, size),
        None if points.patch is None else column(name + "patch", points.patch, INT32, size),
    )


class _Reader:
    """Takes samples in any form to columns. A `weight` or `patch` that is text names a column."""

    def __init__(self, weight: Array, patch: Array) -> None:
        self._given = {"weight": weight, "patch": patch}
        self.doubts: list[str] = []

    def _named(self, role: str, whose: str, table: Sample, *, first: bool) -> Array:
        given = self._given[role]
        if isinstance(given, str):
            return need_column(whose, table, given)
        if first and given is not None:
            return given
        if role == "weight" and find_column(table, "weight") is not None:
            self.doubts.append(
                f"{whose} has a column of weights that is not used; give weight='weight', or give "
                "its (ra, dec) to count without"
            )
        return None

    def first(self, ra: Sample, dec: Array) -> "Points | Catalogue":
        weight, patch = self._given.values()
        if dec is None and column_names(ra) is not None:
            return self._table("", ra, first=True)
        names_only = all(each is None or isinstance(each, str) for each in (weight, patch))
        if isinstance(ra, Catalogue) and dec is None and names_only:
            return self.other("", ra)
        if isinstance(weight, str) or isinstance(patch, str):
            raise ValueError("weight or patch names a column, but the data are no table")
        if dec is not None:
            return _columns("", Points(ra, dec, weight, patch))
        if weight is not None or patch is not None or not isinstance(ra, Catalogue | tuple):
            raise ValueError(
                "give ra and dec, or else a table, or a Points or Catalogue that holds its own "
                "weight and patch"
            )
        return self.other("", ra)

    def other(self, name: str, sample: Sample) -> "Points | Catalogue":
        if isinstance(sample, str | os.PathLike):
            raise TypeError(
                f"{name}is a path; read the file into a table, or use `isokern correlate`"
            )
        if isinstance(sample, Catalogue):
            if isinstance(self._given["weight"], str) and not sample._is_weighted:
                raise ValueError(
                    f"weight names a column, but the {name}Catalogue was made without weights"
                )
            return sample
        if not isinstance(sample, tuple) and column_names(sample) is not None:
            return self._table(name, sample, first=False)
        if not 2 <= len(sample) <= 4:
            raise ValueError(
                f"{name}must be (ra, dec[, weight[, patch]]), not {len(sample)} things"
            )
        return _columns(name, Points(*sample))

    def _table(self, name: str, table: Sample, *, first: bool) -> Points:
        whose = f"the {name}table"
        positions = (need_column(whose, table, each) for each in ("ra", "dec"))
        extras = (self._named(role, whose, table, first=first) for role in self._given)
        return _columns(name, Points(*positions, *extras))


class Catalogue(Uncopyable):
    """Points that are sorted once, in a backend's memory, for any number of `correlate` calls.

    The arguments are as there. For errors give each row's `patch` here, such as `jackknife` found
    in an earlier call: patches are part of the order. It keeps no reference to its input.
    """

    @in_default_mode
    def __init__(
        self,
        ra: Sample,
        dec: Array = None,
        *,
        weight: Array = None,
        patch: Array = None,
        backend: Backend | None = None,
    ) -> None:
        reader = _Reader(weight, patch)
        points = reader.first(ra, dec)
        if not isinstance(points, Points):
            raise TypeError("the points are a Catalogue already")
        call = Call(backend_named(backend), *points)
        self._sorted = call.backend.make_catalogue(call.stream, call.lend(*points))
        self._backend = call.backend
        self._is_weighted = points.weight is not None
        self._size: int = points.ra.shape[0]
        for doubt in reader.doubts:
            warnings.warn(doubt, stacklevel=CALLER)

    def __len__(self) -> int:
        return self._size


@with_help("correlate")
@in_default_mode
def correlate(
    ra: Sample,
    dec: Array = None,
    bins: Array = None,
    *,
    randoms: Sample = None,
    weight: Array = None,
    patch: Array = None,
    jackknife: int | None = None,
    cross_patch_weight: CrossPatchWeight = _CROSS_PATCH_WEIGHT,
    estimator: Estimator = _ESTIMATOR,
    self_pairs: bool = _SELF_PAIRS,
    cross: Sample = None,
    cross_randoms: Sample = None,
    backend: Backend | None = None,
) -> Correlation:
    """Counts the pairs between the edges `bins` exactly; with `randoms`, estimates omega too.

    Angles are degrees unless they carry an Astropy unit. `randoms`, `cross` and `cross_randoms`
    are each a `Points`, a `Catalogue`, or a table with the columns `ra` and `dec`. So may the
    data be, as in `correlate(table, bins=edges)`; `weight` and `patch` may then name a column,
    which every table must have. Without `cross_randoms` both samples use `randoms`. Errors come
    from `jackknife`, or from a `patch` for every catalogue. With randoms, a point that stands in
    two catalogues is not paired with itself.

    A sample that does not overlap its randoms, or patches that disagree, raise ValueError.
    Footprints that match only in part give a UserWarning.
    """
    if bins is None:
        raise TypeError("correlate needs the edges of its bins, as bins=")
    if cross is None and cross_randoms is not None:
        raise ValueError("cross_randoms needs cross")
    if patch is not None and randoms is None:
        raise ValueError("patch needs randoms")
    reader = _Reader(weight, patch)
    others = (("randoms ", randoms), ("cross ", cross), ("cross_randoms ", cross_randoms))
    samples = [
        reader.first(ra, dec),
        *(None if sample is None else reader.other(name, sample) for name, sample in others),
    ]
    made_on = [sample._backend for sample in samples if isinstance(sample, Catalogue)]
    call = Call(
        made_on[0] if made_on and not backend else backend_named(backend),
        *(array for sample in samples if isinstance(sample, Points) for array in sample),
    )
    if any(type(each) is not type(call.backend) for each in made_on):  # Of the other module.
        raise ValueError("a catalogue was made on another backend")
    lent = [
        sample._sorted if isinstance(sample, Catalogue) else sample and call.lend(*sample)
        for sample in samples
    ]
    edges = np.array(to_host(_degrees("bins", bins)))
    options = {
        "estimator": estimator,
        "self_pairs": self_pairs,
        "jackknife": None if jackknife is None else whole("jackknife", jackknife),
        "cross_patch_weight": cross_patch_weight,
    }
    found = call.backend.correlate(call.stream, tuple(lent), edges, options)
    for warning in reader.doubts + found.pop("warnings"):
        warnings.warn(warning, stacklevel=CALLER)
    if "covariance" in found:
        found["covariance"] = found["covariance"].reshape(len(edges) - 1, -1)
    return Correlation(edges=edges, **found)
