"""Batched inverses and Gaussian forms."""

import enum
import math
from dataclasses import dataclass
from typing import Literal, TypeAlias, get_args

import numpy as np
from numpy.typing import NDArray

from . import _core, _owner
from ._arguments import (
    Array,
    Backend,
    as_array,
    backend_for,
    choice,
    convert,
    empty_like,
    lend,
    real_type,
    to_host,
)
from ._floating_point import in_default_mode

Method: TypeAlias = Literal["auto", "kokkos-kernels"]
Triangle: TypeAlias = Literal["both", "lower", "upper"]


class MatrixStatus(enum.IntEnum):
    """What became of a matrix.

    `nearly_singular` and `unstable` are warnings: the results may have no correct digit. The other
    faults leave them NaN.
    """

    ok = 0
    nearly_singular = 1
    singular = 2
    not_positive_definite = 3
    not_finite = 4
    not_symmetric = 5
    unstable = 6


@dataclass(frozen=True)
class Inverses:
    #: Of the input's shape, type and place; a list if that had mixed sizes.
    inverse: Array
    #: A `MatrixStatus` for each matrix, and the elimination step at which a failure was met.
    status: NDArray[np.int32]
    step: NDArray[np.int32]
    #: Within a factor of n of the condition number.
    condition: NDArray[np.floating]


@dataclass(frozen=True)
class GaussianForms:
    #: Where `b` was.
    mean: Array
    variance: Array
    status: NDArray[np.int32]
    step: NDArray[np.int32]


class _Batch:
    """Square matrices, packed: a stack of one size, or a list of mixed sizes."""

    def __init__(self, name: str, matrices: Array) -> None:
        listed = isinstance(matrices, list | tuple)
        self.mixed = listed and len({len(m) for m in matrices if np.ndim(m) == 2}) > 1
        stacks = [as_array(name, m) for m in (matrices if self.mixed else [matrices])]
        for stack in stacks:
            if stack.ndim < 2 or stack.shape[-1] != stack.shape[-2]:
                raise ValueError(f"{name} has shape {tuple(stack.shape)}, expected (..., n, n)")
        self.shape = (len(stacks),) if self.mixed else tuple(stacks[0].shape[:-2])
        self.sizes = np.empty(math.prod(self.shape), np.int32)
        self.sizes[:] = [stack.shape[-1] for stack in stacks]
        self.values = self._join(stacks) if self.mixed else stacks[0]
        self.status = np.zeros((*self.shape, 2), np.int32)

    @staticmethod
    def _join(parts: list[Array]) -> Array:
        return np.concatenate([to_host(part).ravel() for part in parts])

    def vectors(self, name: str, values: Array) -> Array:
        """One for each matrix."""
        if self.mixed:
            parts = [as_array(name, part) for part in values]
            if [tuple(part.shape) for part in parts] != [(n,) for n in self.sizes]:
                raise ValueError(f"{name} needs a vector of each matrix's size")
            return self._join(parts)
        return self.shaped(name, values, tuple(self.values.shape[:-1]))

    @staticmethod
    def shaped(name: str, values: Array, shape: tuple[int, ...]) -> Array:
        values = as_array(name, values)
        if tuple(values.shape) != shape:
            raise ValueError(f"{name} has shape {tuple(values.shape)}, expected {shape}")
        return values

    def unpack(self, values: Array) -> Array:
        if not self.mixed:
            return values
        parts = np.split(values, np.cumsum(self.sizes.astype(np.int64) ** 2)[:-1])
        return [part.reshape(n, n) for part, n in zip(parts, self.sizes, strict=True)]


@in_default_mode
def invert(
    a: Array,
    *,
    spd: bool = False,
    triangle: Triangle = "both",
    method: Method = "auto",
    backend: Backend | None = None,
) -> Inverses:
    """Inverts a stack of matrices, (..., n, n), or a list of matrices of mixed sizes.

    float32 stays float32; all else becomes float64. With `spd` the matrices are symmetric positive
    definite: their triangles must agree, unless `triangle` names the one to read. A matrix that
    fails raises nothing: look at the result's `status`.
    """
    batch = _Batch("a", a)
    real = real_type(batch.values)
    matrices = convert("a", batch.values, real)
    inverse = empty_like(matrices, matrices.shape)
    condition = np.empty(batch.shape, real)
    arguments = (
        backend_for(backend, matrices),
        batch.sizes,
        lend(matrices),
        bool(spd),
        choice("triangle", triangle, get_args(Triangle)),
        choice("method", method, get_args(Method)),
        lend(inverse),
        batch.status,
        condition,
    )
    run = _core.invert32 if real is np.float32 else _core.invert64
    _owner.call(lambda: run(*arguments))
    return Inverses(batch.unpack(inverse), batch.status[..., 0], batch.status[..., 1], condition)


@in_default_mode
def gaussian_forms(
    a: Array,
    b: Array,
    c: Array | None = None,
    d: Array | None = None,
    e: Array | None = None,
    *,
    triangle: Triangle = "both",
    backend: Backend | None = None,
) -> GaussianForms:
    """The mean a'(b + diag c)^-1 d and the variance e - a'(b + diag c)^-1 a, with no inverse.

    `b` and `triangle` are as for `invert` with `spd`. `a`, `c` and `d` have a vector
    for each matrix, and `e` a number; None stands for zeros. The variance is not clamped at 0.
    """
    batch = _Batch("b", b)
    given = {"a": batch.vectors("a", a), "b": batch.values}
    given |= {name: batch.vectors(name, x) for name, x in (("c", c), ("d", d)) if x is not None}
    if e is not None:
        given["e"] = batch.shaped("e", e, batch.shape)
    real = real_type(*given.values())
    terms = [convert(name, given.get(name, []), real) for name in "abcde"]
    mean, variance = (empty_like(terms[1], batch.shape) for _ in range(2))
    arguments = (
        backend_for(backend, *terms),
        batch.sizes,
        [lend(term) for term in terms],
        choice("triangle", triangle, get_args(Triangle)),
        lend(mean),
        lend(variance),
        batch.status,
    )
    run = _core.gaussian_forms32 if real is np.float32 else _core.gaussian_forms64
    _owner.call(lambda: run(*arguments))
    return GaussianForms(mean, variance, batch.status[..., 0], batch.status[..., 1])
