"""Positive definite matrices that grow by rows, and their Gaussian forms."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import DTypeLike, NDArray

from . import _core
from ._arguments import (
    FLOAT32,
    FLOAT64,
    INT32,
    INT64,
    Backend,
    Call,
    as_array,
    broadcast,
    column,
    computable,
    convert,
    to_host,
    whole,
)
from ._deferred import deferred
from ._libraries import HOST, Array, DType, Shape, library_of
from ._linalg import GaussianForms, _statuses
from ._resident import Uncopyable, commit
from ._runtimes import backend_named


def _is_list_of_arrays(values: Array) -> bool:
    return isinstance(values, list | tuple) and any(
        isinstance(part, list | tuple) or getattr(part, "ndim", 0) for part in values
    )


def _require_shape(name: str, values: Array, shape: Shape) -> None:
    if tuple(values.shape) != shape:
        raise ValueError(f"{name} has shape {tuple(values.shape)}, expected {shape}")


def _of_shape(name: str, values: Array, shape: Shape) -> Array:
    """A number is every entry."""
    values = as_array(name, values)
    if not values.shape:
        return broadcast(values, shape)
    _require_shape(name, values, shape)
    return values


def _parts(name: str, values: Array, items: int) -> list[Array]:
    """The arrays of a list that has one for each item, on the host."""
    if len(values) != items:
        raise ValueError(f"{name} has {len(values)} items, expected {items}")
    return [to_host(as_array(f"{name}[{k}]", part)) for k, part in enumerate(values)]


@dataclass(frozen=True)
class _Rows:
    """The arguments of an append, in a form that the compiled module takes."""

    matrices: NDArray[np.int64]
    rows: Array
    c: Array | None


class GrowingMatrices(Uncopyable):
    """`count` positive definite matrices b + diag c, which start with no rows and grow apart.

    Their factors stay in the backend's memory, so that a new row and a form each cost O(n^2).
    Results have the bits of `gaussian_forms` on the lower triangles. All numbers are converted to
    `dtype`, float64 or float32. Each matrix has room for `reserve` rows from the start.

    In each method `matrix` is one number from 0, a list of them, which may repeat, or a mask.
    Item k of the other arguments belongs to the k-th of those matrices. A matrix that fails raises
    nothing: the `status` of its forms says so until it is cleared.
    """

    def __init__(
        self,
        count: int,
        *,
        dtype: DTypeLike = np.float64,
        reserve: int = 0,
        backend: Backend | None = None,
    ) -> None:
        self._count = whole("count", count, 0, 2**31 - 1)
        reserve = whole("reserve", reserve, 0, _core.max_matrix_size)
        if np.dtype(dtype) not in (FLOAT32, FLOAT64):
            raise ValueError(f"dtype is {np.dtype(dtype)}, expected float32 or float64")
        self._real: DType = FLOAT32 if np.dtype(dtype) == FLOAT32 else FLOAT64
        self._backend = chosen = backend_named(backend)
        make = chosen.make_growing32 if self._real is FLOAT32 else chosen.make_growing
        self._native = make(self._count, reserve)

    def __len__(self) -> int:
        return self._count

    @property
    def dtype(self) -> DType:
        """The type of all numbers: float64 or float32."""
        return self._real

    @property
    def sizes(self) -> NDArray[np.int32]:
        """A new array of the rows of each matrix."""
        sizes: NDArray[np.int32] = self._native.sizes()
        return sizes

    def append(self, matrix: Array, rows: Array, c: Array = None) -> None:
        """Adds rows of b, each up to and with the diagonal, and their entries of c.

        A matrix that has n rows takes one more as n + 1 entries, or r more as an array (r, n + r),
        of which nothing right of the diagonal is read. So a square array loads a whole matrix.
        For one `matrix`, `rows` is either of those. For several it is

        - a list of them;
        - a stack of them, (items, n + 1) or (items, r, n + r); or
        - a flat array that packs one row for each item, which keeps mixed sizes on the GPU.

        `c` has a number for each row, arranged likewise, or one for all; None stands for zeros.
        A call that raises, as on Ctrl-C, adds nothing.
        """
        matrices, is_one = self._listed(matrix)
        if is_one:
            given = self._rows_of_one(matrices, rows, c)
        elif _is_list_of_arrays(rows):
            given = self._rows_of_list(matrices, rows, c)
        else:
            rows = as_array("rows", rows)
            if rows.ndim not in (1, 2, 3):
                raise ValueError(f"rows has shape {tuple(rows.shape)}, expected 1 to 3 axes")
            each = (len(matrices), *rows.shape[1:-1])
            given = _Rows(matrices, rows, None if c is None else _of_shape("c", c, each))
        inputs = self._converted(rows=given.rows, c=given.c)
        call = Call(self._backend, *inputs)
        return commit[None, self._native.append, (call.stream, given.matrices, call.lend(*inputs))]

    def gaussian_forms(
        self, matrix: Array, a: Array, d: Array = None, e: Array = None
    ) -> GaussianForms:
        """The mean a'(b + diag c)^-1 d and the variance e - a'(b + diag c)^-1 a of each item.

        `a` is a list of vectors, a stack (items, n), or a flat array that packs them. For one
        `matrix` it is a vector, or a stack of them. `d` is like `a`, and `e` has a number for each
        item; either may be one number for all, and None stands for zeros. The results have an
        entry for each item, and the mean and the variance are where `a` was.
        """
        matrices, is_one = self._listed(matrix)
        if not is_one and (_is_list_of_arrays(a) or _is_list_of_arrays(d)):
            a, d = self._packed("a", matrices, a), self._packed("d", matrices, d)
        a = as_array("a", a)
        if a.ndim not in (1, 2):
            raise ValueError(f"a has shape {tuple(a.shape)}, expected 1 or 2 axes")
        if is_one and a.ndim == 2:
            matrices = matrices.repeat(a.shape[0])
        items = (len(matrices),)
        inputs = self._converted(
            a=a,
            d=None if d is None else _of_shape("d", d, tuple(a.shape)),
            e=None if e is None else _of_shape("e", e, items),
        )
        call, model = Call(self._backend, *inputs), inputs[0]
        library = library_of(model) if call.gpu is HOST or type(model) is np.ndarray else call.gpu
        mean, variance = (library.empty(model, items, self._real) for _ in range(2))
        status = call.records(model, (*items, 2), INT32)
        self._native.gaussian_forms(
            call.stream, matrices, call.lend(*inputs), call.lend(mean, variance, status)
        )
        return deferred(GaussianForms, lambda: _statuses(status), mean=mean, variance=variance)

    def clear(self, matrix: Array) -> None:
        """Forgets all rows of these matrices, and with them any failure."""
        return commit[None, self._native.clear, (self._listed(matrix)[0],)]

    def _listed(self, matrix: Array) -> tuple[NDArray[np.int64], bool]:
        """The matrices' numbers, and whether one was given bare."""
        matrix = to_host(as_array("matrix", matrix))
        if matrix.dtype == np.bool_:
            matrix = np.flatnonzero(column("the mask", matrix, matrix.dtype, self._count))
        return column("matrix", np.atleast_1d(matrix), INT64), matrix.ndim == 0

    def _converted(self, **arrays: Array) -> list[Array]:
        return [None if x is None else convert(name, x, self._real) for name, x in arrays.items()]

    def _sizes_by_number(self, matrices: NDArray[np.int64]) -> dict[int, int]:
        outside = matrices[(matrices < 0) | (matrices >= self._count)]
        if len(outside):
            raise ValueError(
                f"there is no matrix {outside[0]} among the {self._count}, which count from 0"
            )
        return dict(zip(matrices.tolist(), self.sizes[matrices].tolist(), strict=True))

    def _packed(self, name: str, matrices: NDArray[np.int64], vectors: Array) -> Array:
        """A list or a stack of vectors as one flat array; anything else as it is."""
        if getattr(vectors, "ndim", 0) == 2:
            vectors = list(to_host(as_array(name, vectors)))
        if not _is_list_of_arrays(vectors):
            return vectors
        parts, sizes = _parts(name, vectors, len(matrices)), self._sizes_by_number(matrices)
        for k, number in enumerate(matrices.tolist()):
            _require_shape(f"{name}[{k}]", parts[k], (sizes[number],))
        return np.concatenate([convert(name, part, self._real) for part in parts])

    @staticmethod
    def _rows_of_one(matrices: NDArray[np.int64], rows: Array, c: Array) -> _Rows:
        rows = as_array("rows", rows)
        shape = tuple(rows.shape)
        if len(shape) not in (1, 2):
            raise ValueError(f"rows has shape {shape}, expected (n + 1,) or (r, n + r)")
        if c is not None:
            c = computable(_of_shape("c", c, shape[:-1] or (1,))).reshape(1, *shape[:-1])
        return _Rows(matrices, computable(rows).reshape(1, *shape), c)

    def _rows_of_list(self, matrices: NDArray[np.int64], rows: Array, c: Array) -> _Rows:
        """Packs the lower triangles, and lists a matrix once for each of its rows."""
        parts, sizes = _parts("rows", rows, len(matrices)), self._sizes_by_number(matrices)
        counts, triangles = [], []
        for k, number in enumerate(matrices.tolist()):
            n, r = sizes[number], len(parts[k]) if parts[k].ndim == 2 else 1
            _require_shape(f"rows[{k}]", parts[k], (r, n + r) if parts[k].ndim == 2 else (n + 1,))
            lower = parts[k].reshape(r, n + r)[np.tri(r, n + r, n, dtype=bool)]
            triangles.append(convert("rows", lower, self._real))
            counts.append(r)
            sizes[number] += r
        if c is not None and not _is_list_of_arrays(c):
            c = to_host(as_array("c", c))
            c = c if c.ndim else broadcast(c, (len(parts),))
        if c is not None:
            of_each = enumerate(_parts("c", c, len(parts)))
            c = np.concatenate([_of_shape(f"c[{k}]", x, (counts[k],)) for k, x in of_each])
        return _Rows(matrices.repeat(counts), np.concatenate(triangles), c)
