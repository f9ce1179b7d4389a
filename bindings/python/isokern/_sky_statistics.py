"""Numbers that were estimated from pair counts, with their jackknife."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Protocol, TypeAlias

import numpy as np
from numpy.typing import NDArray

from . import _core

Reals: TypeAlias = NDArray[np.float64]
#: As the compiled module has a statistic: its values, its samples, its patches and their cut.
Parts: TypeAlias = tuple[Any, Any, list[str], int]


@dataclass(frozen=True, eq=False)
class Statistic:
    """Values with jackknife errors. Without a jackknife, `samples`, `errors` and `covariance` are
    None.
    """

    values: Reals
    """The values from the whole catalogues."""
    samples: Reals | None = field(repr=False)
    """Along its first axis, the values with each of `patches` left out."""
    patches: tuple[str, ...] = field(repr=False)
    """The patches' labels."""
    _cut: int = field(repr=False)

    def _parts(self) -> Parts:
        samples = np.empty(0) if self.samples is None else self.samples
        return self.values.ravel(), samples.ravel(), list(self.patches), self._cut

    @cached_property
    def errors(self) -> Reals | None:
        """The jackknife errors, in the shape of `values`."""
        return _core.errors(self._parts()).reshape(self.values.shape) if self.patches else None

    @cached_property
    def covariance(self) -> Reals | None:
        """The covariance of `values.ravel()`. Raises ValueError past 5,000 values."""
        if not self.patches:
            return None
        matrix: Reals = _core.covariance(self._parts()).reshape(self.values.size, -1)
        return matrix


@dataclass(frozen=True, eq=False)
class Projection(Statistic):
    """Multipoles, whose `values` have a row for each order; or wp, whose have one axis."""

    edges: Reals
    """The edges of the bins of s or rp."""
    mean_separation: Reals | None
    """In each of those bins, if the pairs were counted with `mean_separation`."""
    orders: tuple[int, ...] | None
    """The orders of the multipoles; None for wp."""


def fields_of(parts: Parts, *shape: int) -> tuple[Reals, Reals | None, tuple[str, ...], int]:
    """Those of a Statistic whose values have `shape`."""
    values, samples, patches, cut = parts
    by_patch = samples.reshape(len(patches), *shape) if patches else None
    return values.reshape(shape), by_patch, tuple(patches), cut


class HasStatistic(Protocol):
    @property
    def statistic(self) -> Statistic: ...


def joint(*statistics: Statistic | HasStatistic) -> Statistic:
    """The values of all, flat and one after the other, for their joint covariance.

    Each is a `Statistic`, such as multipoles or wp, or a `Correlation` for its xi. They must have
    the same patches from `jackknife` on the same randoms, or mostly the same labels. Leaving out a
    label that one of them lacks leaves its values as they are.
    """
    found = [getattr(each, "statistic", each) for each in statistics]
    parts = [each._parts() for each in found if isinstance(each, Statistic)]
    if not parts or len(parts) != len(found):
        raise TypeError("joint takes one or more of Statistic and Correlation, each as an argument")
    joined = _core.joint(parts)
    return Statistic(*fields_of(joined, len(joined[0])))
