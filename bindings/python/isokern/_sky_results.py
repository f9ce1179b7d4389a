"""The pair counts of a correlation, and all that is estimated from them."""

import os
import tempfile
import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, Literal, TypeAlias

import numpy as np
from numpy.typing import NDArray

from . import _core
from ._arguments import whole
from ._sky_bins import LineOfSight, Mode
from ._sky_statistics import Parts, Projection, Reals, Statistic, fields_of

Estimator: TypeAlias = Literal["landy-szalay", "natural", "davis-peebles", "hamilton"]
CrossPatchWeight: TypeAlias = Literal["match", "simple", "mean"]
Integers: TypeAlias = NDArray[np.int64]
FilePath: TypeAlias = str | os.PathLike[str]


@dataclass(frozen=True, eq=False, repr=False)
class Correlation:
    """What `correlate` and `load_counts` return. It never changes, and may be pickled.

    Its arrays have an entry a bin: with two axes, a row for each bin of s or rp, and a column for
    each of mu or pi. Each is computed when it is first read. What the call's arguments do not
    provide for is None. `rd`, the first sample's randoms with the second's data, is there for two
    samples and for oriented bins. A box without randoms has its analytic RR in `rr_w`.
    """

    _counts: _core.Counts
    patch: NDArray[np.int32] | None = None
    """The patch that `jackknife` gave each row of the data that was counted. It is not saved."""
    random_patch: NDArray[np.int32] | None = None
    """As `patch`, for the randoms."""
    cross_patch: NDArray[np.int32] | None = None
    """As `patch`, for the cross sample."""
    cross_random_patch: NDArray[np.int32] | None = None
    """As `patch`, for the cross randoms."""
    reused: tuple[str, ...] = ()
    """The terms that were taken from `reuse`, such as "rr"."""

    @cached_property
    def _bins(self) -> _core.Bins:
        return self._counts.bins()

    @cached_property
    def _terms(self) -> dict[str, tuple[Any, Any, float]]:
        terms = self._counts.terms()
        if not (self._counts.is_cross() or self._bins.is_oriented()):
            terms.pop("RD", None)
        return terms

    @cached_property
    def mode(self) -> Mode:
        """What the bins are of: "theta", "r", "smu" or "rppi"."""
        mode: Mode = self._bins.mode()
        return mode

    @cached_property
    def edges(self) -> Reals:
        """The bin edges of theta in degrees, or of r, s or rp."""
        return np.asarray(self._bins.edges())

    @cached_property
    def mu_edges(self) -> Reals | None:
        """The edges of the bins of mu, in the mode "smu"."""
        return self._bins.second_edges() if self.mode == "smu" else None

    @cached_property
    def pi_edges(self) -> Reals | None:
        """The edges of the bins of pi, in the mode "rppi"."""
        return self._bins.second_edges() if self.mode == "rppi" else None

    @cached_property
    def shape(self) -> tuple[int, ...]:
        """The shape of each array that has an entry for each bin."""
        return tuple(len(e) - 1 for e in (self.edges, self._bins.second_edges()) if len(e))

    @property
    def box(self) -> tuple[float, ...] | None:
        """The three sides of the periodic box, if there is one."""
        sides = self._bins.box()
        return tuple(sides) if sides else None

    @property
    def los(self) -> LineOfSight | None:
        """The line of sight, in the modes "smu" and "rppi"."""
        los: LineOfSight | None = self._bins.los()
        return los

    @property
    def signed(self) -> bool:
        """Whether mu or pi keeps its sign."""
        return self._bins.is_signed()

    @property
    def estimator(self) -> Estimator | None:
        """The formula that gives `xi` from the counts."""
        return self._counts.estimator() if self._counts.has_randoms() else None

    def _pairs(self, term: str) -> Integers | None:
        counts = self._terms[term][0] if term in self._terms else ()
        return np.reshape(counts, self.shape) if len(counts) else None

    def _weights(self, term: str) -> Reals | None:
        if term not in self._terms:
            return None
        counts, weights, _ = self._terms[term]
        differ = self._counts.weighted() or self._counts.regions() > 1 or not len(counts)
        return np.reshape(weights, self.shape) if differ else None

    @property
    def dd(self) -> Integers:
        """The number of pairs. `dd_w` is the sum of their products of weights, if there are any."""
        return np.reshape(self._terms["DD"][0], self.shape)

    @property
    def dr(self) -> Integers | None:
        """The number of pairs of a data point and a random point in each bin."""
        return self._pairs("DR")

    @property
    def rd(self) -> Integers | None:
        """The number of pairs whose first point is a random one and whose second is of the data."""
        return self._pairs("RD")

    @property
    def rr(self) -> Integers | None:
        """The number of pairs of two random points in each bin."""
        return self._pairs("RR")

    @property
    def dd_w(self) -> Reals | None:
        """The sum of the weights of the pairs in `dd`."""
        return self._weights("DD")

    @property
    def dr_w(self) -> Reals | None:
        """The sum of the weights of the pairs in `dr`."""
        return self._weights("DR")

    @property
    def rd_w(self) -> Reals | None:
        """The sum of the weights of the pairs in `rd`."""
        return self._weights("RD")

    @property
    def rr_w(self) -> Reals | None:
        """The sum of the weights of the pairs in `rr`; in a box without randoms, its expected
        value.
        """
        return self._weights("RR")

    @property
    def norms(self) -> dict[str, float]:
        """By term, such as "dd": the weight of all its pairs at any separation."""
        return {term.lower(): norm for term, (_, _, norm) in self._terms.items()}

    @property
    def patches(self) -> tuple[str, ...]:
        """The labels of the patches that the jackknife leaves out; "REGION/LABEL" in a sum."""
        return tuple(self._counts.patches())

    @cached_property
    def statistic(self) -> Statistic:
        """xi with its jackknife. Raises ValueError without randoms or a box."""
        return Statistic(*fields_of(self._counts.xi(), *self.shape))

    @property
    def xi(self) -> Reals | None:
        """The correlation; NaN in a bin without the random pairs that the estimator divides by."""
        return self.statistic.values if self._counts.has_randoms() else None

    @property
    def xi_err(self) -> Reals | None:
        """The jackknife error of `xi`."""
        return self.statistic.errors if self.patches else None

    @property
    def omega(self) -> Reals | None:
        """`xi` under the name that it has on the sky; None in space."""
        return self.xi if self.mode == "theta" else None

    @property
    def omega_err(self) -> Reals | None:
        """The jackknife error of `omega`."""
        return self.xi_err if self.mode == "theta" else None

    @property
    def samples(self) -> Reals | None:
        """Along its first axis, xi with each of `patches` left out."""
        return self.statistic.samples if self.patches else None

    @property
    def covariance(self) -> Reals | None:
        """The covariance of `xi.ravel()`. For more than 5,000 bins, first rebin or project."""
        fits = np.prod(self.shape) <= _core.max_covariance_size
        return self.statistic.covariance if self.patches and fits else None

    @cached_property
    def mean_separation(self) -> Reals | None:
        """The weighted mean theta, r, s or rp of the data's pairs, if that was asked for."""
        if not self._counts.has_separations():
            return None
        return np.reshape(self._counts.mean_separations(False), self.shape)

    def _projection(self, parts: Parts, orders: tuple[int, ...] | None) -> Projection:
        if np.isnan(parts[0]).any():
            warnings.warn(
                f"there is NaN where a bin of {'mu' if orders else 'pi'} has no random pairs; give "
                "more randoms, or wider bins, as with rebin(rows, columns)",
                stacklevel=3,
            )
        shape = (len(orders), self.shape[0]) if orders else self.shape[:1]
        means = self._counts.mean_separations(True) if self._counts.has_separations() else None
        return Projection(*fields_of(parts, *shape), self.edges, means, orders)

    def multipoles(self, orders: Sequence[int] = (0, 2, 4)) -> Projection:
        """The multipoles of xi(s, mu), with P_l integrated in each bin. Odd ones need `signed`."""
        wanted = [whole("an order", each, 0, 2**31 - 1) for each in np.ravel([orders]).tolist()]
        return self._projection(self._counts.multipoles(wanted), tuple(wanted))

    def wp(self, pi_max: float | None = None) -> Projection:
        """The integral of xi(rp, pi) over pi on both sides of 0: all, or to the edge `pi_max`."""
        return self._projection(self._counts.wp(None if pi_max is None else float(pi_max)), None)

    def rebin(self, rows: int = 1, columns: int = 1) -> "Correlation":
        """Wider bins: joins every `rows` of the first axis, and every `columns` of mu or pi."""
        factors = whole("rows", rows, 1), whole("columns", columns, 1)
        return Correlation(self._counts.rebinned(*factors))

    def estimated_with(
        self,
        estimator: Estimator | None = None,
        *,
        cross_patch_weight: CrossPatchWeight | None = None,
    ) -> "Correlation":
        """The same counts, with another estimator or another kind of jackknife."""
        options = {"estimator": estimator, "cross_patch_weight": cross_patch_weight}
        return Correlation(self._counts.with_options(options))

    def __add__(self, other: "Correlation") -> "Correlation":
        """Adds regions that have no pairs between them, such as two caps. `sum` works too.

        Each region's terms with randoms are first scaled to its data, and `dr_w`, `rd_w` and `rr_w`
        are the sums of those. Counts of the same data, or with the same randoms, are refused.
        """
        if not isinstance(other, Correlation):
            return NotImplemented
        return Correlation(self._counts.plus(other._counts))

    def __radd__(self, start: int) -> "Correlation":
        return self if isinstance(start, int) and start == 0 else NotImplemented

    def save(self, path: FilePath) -> None:
        """Stores the counts as HDF5, as `isokern correlate --save` does: whole, or not at all."""
        self._counts.save(os.fspath(path))

    def __reduce__(self) -> tuple[Callable[..., "Correlation"], tuple[object, ...]]:
        labels = self.patch, self.random_patch, self.cross_patch, self.cross_random_patch
        return _unpickled, (self._counts.image(), *labels, self.reused)

    def __repr__(self) -> str:
        bins, terms = " x ".join(map(str, self.shape)), ", ".join(self._terms)
        return f"<Correlation: {bins} bins of {self.mode}; {terms}; {len(self.patches)} patches>"


def load_counts(path: FilePath) -> Correlation:
    """The counts that `Correlation.save` or `isokern correlate --save` stored."""
    return Correlation(_core.load_counts(os.fspath(path)))


def _unpickled(image: bytes, *fields: Any) -> Correlation:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "pickled.h5")
        path.write_bytes(image)
        return Correlation(_core.load_counts(str(path)), *fields)
