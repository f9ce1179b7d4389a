"""Batched inverses, solutions, Cholesky factors, determinants and Gaussian forms."""

import enum
import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal, TypeAlias

import numpy as np
from numpy.typing import NDArray

from ._arguments import (
    FLOAT32,
    INT32,
    Backend,
    Call,
    as_array,
    broadcast,
    computable,
    convert,
    fetched,
    real_type,
)
from ._deferred import Deferred, Fields, deferred
from ._libraries import HOST, Array, DType, Shape, library_of
from ._matrices import Matrices, numbers
from ._options import default, with_help
from ._runtimes import backend_named

Method: TypeAlias = Literal["auto", "kokkos-kernels"]
Triangle: TypeAlias = Literal["both", "lower", "upper"]

_SPD: bool = default("matrices", "spd")
_TRIANGLE: Triangle = default("matrices", "triangle")
_METHOD: Method = default("matrices", "method")


class MatrixStatus(enum.IntEnum):
    """What became of a matrix.

    `nearly_singular` and `unstable` are warnings: the results may have no correct digit. The other
    faults leave them NaN.
    """

    ok = 0
    nearly_singular = 1
    """The matrix is within rounding errors of a singular one."""
    singular = 2
    """A pivot is zero or subnormal."""
    not_positive_definite = 3
    """A pivot is negative, zero or subnormal."""
    not_finite = 4
    """The input holds a NaN or an infinity, or a result is out of range."""
    not_symmetric = 5
    """The two triangles of a positive definite input disagree."""
    unstable = 6
    """Entries grew far during the elimination, and so did the errors."""


@dataclass(frozen=True)
class Inverses(Deferred):
    """What `invert` returns."""

    inverse: Array
    """The inverses, with the input's shape and type, in the same memory; a list for mixed sizes."""
    status: NDArray[np.int32]
    """A `MatrixStatus` for each matrix."""
    step: NDArray[np.int32]
    """The step of the elimination at which a failure was met."""
    condition: NDArray[np.floating]
    """An estimate of each matrix's condition number, within a factor of n."""


@dataclass(frozen=True)
class Solutions(Deferred):
    """What `solve` returns."""

    x: Array
    """The solutions, in the same memory as `b`, and of its shape once it is broadcast."""
    status: NDArray[np.int32]
    """A `MatrixStatus` for each matrix."""
    step: NDArray[np.int32]
    """The step of the elimination at which a failure was met."""


@dataclass(frozen=True)
class CholeskyFactors(Deferred):
    """What `cholesky` returns."""

    lower: Array
    """Each L, with zeros above its diagonal; of the input's shape and type, in the same memory."""
    status: NDArray[np.int32]
    """A `MatrixStatus` for each matrix."""
    step: NDArray[np.int32]
    """The step of the elimination at which a failure was met."""


@dataclass(frozen=True)
class LogDeterminants(Deferred):
    """What `slogdet` returns. Its numbers are on the GPU if the matrices were."""

    sign: Array
    """The sign of each determinant: 1 or -1, and NaN for a matrix that failed."""
    logabsdet: Array
    """The logarithm of each determinant's magnitude."""
    status: NDArray[np.int32]
    """A `MatrixStatus` for each matrix."""
    step: NDArray[np.int32]
    """The step of the elimination at which a failure was met."""

    def __iter__(self) -> Iterator[Array]:
        """For `sign, logabsdet = slogdet(a)`, as with NumPy."""
        return iter((self.sign, self.logabsdet))


@dataclass(frozen=True)
class GaussianForms(Deferred):
    """What `gaussian_forms` returns. Its numbers are on the GPU if `b` was."""

    mean: Array
    """a'(b + diag c)^-1 d, for each matrix."""
    variance: Array
    """e - a'(b + diag c)^-1 a, for each matrix."""
    status: NDArray[np.int32]
    """A `MatrixStatus` for each matrix."""
    step: NDArray[np.int32]
    """The step of the elimination at which a failure was met."""


class _Job:
    """One call on `inputs`, which are converted; the first holds the matrices."""

    __slots__ = ("call", "inputs", "native", "real", "status")

    def __init__(
        self,
        batch: Matrices,
        real: DType,
        inputs: list[Array],
        backend: Backend | None,
        options: dict[str, object],
    ) -> None:
        if options["triangle"] in ("lower", "upper") and not options.get("spd", True):
            raise ValueError("one triangle can hold only a positive definite matrix; give spd=True")
        self.real, self.inputs = real, inputs
        self.call = call = Call(backend_named(backend), *inputs)
        self.status = call.records(inputs[0], (*batch.shape, 2), INT32)
        self.native = call.backend.make_matrices(
            call.stream, real is FLOAT32, batch.count, batch.n, batch.sizes, options
        )

    def empty(self, model: Array, shape: Shape) -> Array:
        library = self.call.gpu
        if library is HOST or type(model) is np.ndarray:
            library = library_of(model)
        return library.empty(model, shape, self.real)

    def run(self, name: str, outputs: list[Array], number: int = 0) -> None:
        status, *lent = self.call.lend(self.status, *outputs)
        getattr(self.native, name)(self.call.lend(*self.inputs), tuple(lent), status, number)


def _one_input(
    a: Array, backend: Backend | None, options: dict[str, object]
) -> tuple[Matrices, Array, _Job]:
    batch = Matrices("a", a)
    real = real_type(batch.values)
    matrices = convert("a", batch.values, real)
    return batch, matrices, _Job(batch, real, [matrices], backend, options)


def _statuses(records: Array, shape: Shape | None = None) -> Fields:
    pairs = fetched(records)
    if shape is not None:
        pairs = np.broadcast_to(pairs, (*shape, 2)).copy()
    return {"status": pairs[..., 0], "step": pairs[..., 1]}


@with_help("matrices")
def invert(
    a: Array,
    *,
    spd: bool = _SPD,
    triangle: Triangle = _TRIANGLE,
    method: Method = _METHOD,
    backend: Backend | None = None,
) -> Inverses:
    """Inverts a stack of matrices, (..., n, n), or a list of matrices of mixed sizes.

    float32 stays float32; all else becomes float64. A matrix that fails raises nothing: look at
    the result's `status`.
    """
    batch, matrices, job = _one_input(
        a, backend, {"spd": spd, "triangle": triangle, "method": method}
    )
    inverse = job.empty(matrices, matrices.shape)
    status, condition = job.status, job.call.records(matrices, batch.shape, job.real)
    job.run("invert", [inverse, condition])
    return deferred(
        Inverses,
        lambda: {**_statuses(status), "condition": fetched(condition)},
        inverse=batch.split(inverse),
    )


@with_help("matrices")
def cholesky(
    a: Array, *, triangle: Triangle = _TRIANGLE, backend: Backend | None = None
) -> CholeskyFactors:
    """The lower triangles L of positive definite matrices L L'. `a` is as for `invert`."""
    batch, matrices, job = _one_input(a, backend, {"triangle": triangle})
    lower, status = job.empty(matrices, matrices.shape), job.status
    job.run("cholesky", [lower])
    return deferred(CholeskyFactors, lambda: _statuses(status), lower=batch.split(lower))


@with_help("matrices")
def slogdet(
    a: Array, *, spd: bool = _SPD, triangle: Triangle = _TRIANGLE, backend: Backend | None = None
) -> LogDeterminants:
    """The sign of each determinant, and the logarithm of its size. `a` is as for `invert`.

    As in every call, a matrix that fails gives NaN, a singular one too; `status` says which it is.
    """
    batch, matrices, job = _one_input(a, backend, {"spd": spd, "triangle": triangle})
    sign, logarithm = job.empty(matrices, batch.shape), job.empty(matrices, batch.shape)
    status = job.status
    job.run("slogdet", [sign, logarithm])
    return deferred(LogDeterminants, lambda: _statuses(status), sign=sign, logabsdet=logarithm)


def _solve_packed(
    batch: Matrices, b: Array, columns: int, backend: Backend | None, options: dict[str, object]
) -> tuple[Array, Array]:
    """The solutions, of the shape of `b`, and the records of their statuses."""
    real = real_type(batch.values, b)
    b = convert("b", b, real)
    job = _Job(batch, real, [convert("a", batch.values, real), b], backend, options)
    x = job.empty(b, b.shape)
    job.run("solve", [x], columns)
    return x, job.status


@with_help("matrices")
def solve(
    a: Array,
    b: Array,
    *,
    spd: bool = _SPD,
    triangle: Triangle = _TRIANGLE,
    backend: Backend | None = None,
) -> Solutions:
    """Solves a x = b. `a` is as for `invert`, and the batches of `a` and `b` broadcast.

    `b` holds vectors if its shape is (n,), or that of `a` without the last axis, as in PyTorch;
    otherwise matrices, (..., n, k). A single matrix is factored once for all of them. The status
    is the matrix's: a `b` that is not finite, or an `x` out of range, shows in `x` alone.
    """
    batch = Matrices("a", a)
    options: dict[str, object] = {"spd": spd, "triangle": triangle}
    if batch.sizes is not None:
        packed, shapes = batch.right_sides("b", b)
        x, status = _solve_packed(batch, packed, math.prod(shapes[0][1:]), backend, options)
        return deferred(Solutions, lambda: _statuses(status), x=batch.split(x, shapes))

    b, n = as_array("b", b), batch.n
    given = tuple(b.shape)
    own = given[-1:] if given in ((n,), (*batch.shape, n)) else given[-2:]
    if own[:1] != (n,):
        raise ValueError(f"b has shape {given}, expected {(*batch.shape, n)} or (..., {n}, k)")
    common = batch.common_shape({"b": given[: -len(own)]})
    b, columns = broadcast(b, (*common, *own)), math.prod(own[1:])
    if batch.count == 1 and math.prod(common) > 1:
        # The right sides of the whole batch become columns of the one matrix.
        stack = computable(b).reshape(math.prod(common), n, columns).swapaxes(0, 1)
        x, status = _solve_packed(batch, stack, math.prod(common) * columns, backend, options)
        x = x.swapaxes(0, 1).reshape(*common, *own)
    else:
        batch.values, batch.shape = broadcast(batch.values, (*common, n, n)), common
        x, status = _solve_packed(batch, b, columns, backend, options)
    return deferred(Solutions, lambda: _statuses(status, common), x=x)


@with_help("matrices")
def gaussian_forms(
    a: Array,
    b: Array,
    c: Array | None = None,
    d: Array | None = None,
    e: Array | None = None,
    *,
    triangle: Triangle = _TRIANGLE,
    backend: Backend | None = None,
) -> GaussianForms:
    """The mean a'(b + diag c)^-1 d and the variance e - a'(b + diag c)^-1 a, with no inverse.

    `b` is as for `invert` with `spd`. `a`, `c` and `d` are vectors, (..., n) or (..., n, 1), or
    one number for every entry; `e` has a number for each matrix. None stands for zeros. The
    batches broadcast. The variance is not clamped at 0.
    """
    batch = Matrices("b", b)
    given = {"a": a, "c": c, "d": d}
    terms = {name: batch.vectors(name, x) for name, x in given.items() if x is not None}
    common, shares_b = batch.shape, False
    if batch.sizes is None:
        shapes = {name: tuple(x.shape)[:-1] for name, x in terms.items()}
        common = batch.common_shape(shapes)
    if e is not None:
        given["e"], e = e, numbers("e", e, common)
        common = batch.common_shape({"a": common, "e": tuple(e.shape)})
    if batch.sizes is None:
        for name, shape in shapes.items():
            if shape != common:
                terms[name] = broadcast(terms[name], (*common, batch.n))
        shares_b = batch.count == 1
        if not shares_b and batch.shape != common:
            batch.values = broadcast(batch.values, (*common, batch.n, batch.n))
        batch.shape = common
    elif common != batch.shape:
        raise ValueError(f"e has shape {common}, expected {batch.shape}")
    if e is not None:
        terms["e"] = broadcast(e, common)
    # As in NumPy, Python's own numbers take the precision of the arrays.
    typed = [x for name, x in terms.items() if type(given[name]) not in (int, float)]
    real = real_type(batch.values, *typed)
    matrices = convert("b", batch.values, real)
    others = [convert(name, terms[name], real) if name in terms else None for name in "acde"]
    job = _Job(batch, real, [matrices, *others], backend, {"triangle": triangle})
    mean, variance = job.empty(matrices, batch.shape), job.empty(matrices, batch.shape)
    status = job.status
    job.run("gaussian_forms", [mean, variance], int(shares_b))
    return deferred(GaussianForms, lambda: _statuses(status), mean=mean, variance=variance)
