"""A batch of matrices, and the arrays that go with it."""

import math
from typing import Any

import numpy as np

from ._arguments import INT32, as_array, broadcast, computable, to_host
from ._libraries import Array, Shape


def _join(parts: list[Array]) -> Array:
    return np.concatenate([to_host(part).ravel() for part in parts])


class Matrices:
    """Square matrices, packed: a stack of one size, or a list of mixed sizes."""

    __slots__ = ("n", "name", "shape", "sizes", "values")

    def __init__(self, name: str, matrices: Array) -> None:
        listed = isinstance(matrices, list | tuple)
        mixed = listed and len({len(m) for m in matrices if np.ndim(m) == 2}) > 1
        stacks = [as_array(name, m) for m in (matrices if mixed else [matrices])]
        for stack in stacks:
            shape = tuple(stack.shape)
            if len(shape) < 2 or shape[-1] != shape[-2] or (mixed and len(shape) > 2):
                raise ValueError(f"{name} has shape {shape}, expected (..., n, n)")
        self.name = name
        self.n: int = shape[-1]
        #: Of the batch.
        self.shape: Shape = (len(stacks),) if mixed else shape[:-2]
        #: None unless they are mixed.
        self.sizes: Any = np.array([len(stack) for stack in stacks], INT32) if mixed else None
        self.values = _join(stacks) if mixed else stacks[0]

    @property
    def count(self) -> int:
        return math.prod(self.shape)

    def vectors(self, name: str, values: Array) -> Array:
        """As (..., n), from that or from columns (..., n, 1). A number is every entry."""
        if self.sizes is not None and not np.isscalar(values):
            parts = [as_array(name, part) for part in values]
            shapes = [tuple(part.shape) for part in parts]
            if shapes not in ([(n,) for n in self.sizes], [(n, 1) for n in self.sizes]):
                raise ValueError(f"{name} needs a vector of each matrix's size")
            return _join(parts)
        values = as_array(name, values)
        shape = tuple(values.shape)
        if not shape:
            return broadcast(values, (self.n if self.sizes is None else int(self.sizes.sum()),))
        # With fewer axes than the matrices, (..., 1) may also mean a number for each of them.
        is_plain = len(shape) >= len(self.shape) + 2 or (self.n > 1 and shape[:-1] != self.shape)
        if is_plain and shape[-2:] == (self.n, 1):
            return computable(values).reshape(shape[:-1])
        if shape[-1] != self.n:
            raise ValueError(f"{name} has shape {shape}, expected {(*self.shape, self.n)}")
        return values

    def common_shape(self, others: dict[str, Shape]) -> Shape:
        """That to which the batch and `others`, the batches of other arrays, broadcast."""
        common = self.shape
        for name, shape in others.items():
            if shape != common:
                try:
                    common = np.broadcast_shapes(common, shape)
                except ValueError:
                    raise ValueError(
                        f"the batch of {name} has shape {shape}, which does not broadcast with "
                        f"that of {self.name}, {common}"
                    ) from None
        return common

    def split(self, values: Array, shapes: list[Shape] | None = None) -> Array:
        """Packed results as they were given: of the matrices' own shapes, or else of `shapes`."""
        if self.sizes is None:
            return values
        shapes = shapes or [(n, n) for n in self.sizes.tolist()]
        parts = np.split(values, np.cumsum([math.prod(shape) for shape in shapes])[:-1])
        return [part.reshape(shape) for part, shape in zip(parts, shapes, strict=True)]

    def right_sides(self, name: str, values: Array) -> tuple[Array, list[Shape]]:
        """For mixed sizes: all of them packed, and the shape of each."""
        parts = [as_array(name, part) for part in values]
        shapes = [tuple(part.shape) for part in parts]
        width = shapes[0][1:2] if shapes else ()
        if shapes != [(n, *width) for n in self.sizes]:
            raise ValueError(f"{name} needs each matrix's rows, and one number of columns for all")
        return _join(parts), shapes


def numbers(name: str, values: Array, batch: Shape) -> Array:
    """Numbers for the matrices of `batch`, which may be given as 1 x 1 matrices."""
    values = as_array(name, values)
    shape = tuple(values.shape)
    if len(shape) > len(batch) and set(shape[len(batch) :]) == {1}:
        return computable(values).reshape(shape[: len(batch)])
    return values
