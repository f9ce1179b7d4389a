"""Shields a call from its caller's floating-point mode, which NumPy's conversions follow too."""

import functools
from collections.abc import Callable
from typing import ParamSpec, TypeVar

from . import _core

P = ParamSpec("P")
R = TypeVar("R")

#: The `stacklevel` at which a shielded function's warnings name its caller.
CALLER = 3


def in_default_mode(function: Callable[P, R]) -> Callable[P, R]:
    """Has `function` round to nearest, keep subnormals and trap on nothing."""

    @functools.wraps(function)
    def shielded(*args: P.args, **kwargs: P.kwargs) -> R:
        with _core.DefaultMode():
            return function(*args, **kwargs)

    return shielded
