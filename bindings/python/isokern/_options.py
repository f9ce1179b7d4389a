"""The options of the library's jobs, whose defaults and help are the program's too."""

import difflib
import functools
import inspect
import textwrap
from collections.abc import Callable, Mapping
from typing import Any, TypeVar

import numpy as np

from . import _core

F = TypeVar("F", bound=Callable[..., Any])


def default(job: str, name: str) -> Any:
    """For a signature, whose annotation states the type."""
    return _core.options[job][name][0]


@functools.cache
def _defaults(jobs: tuple[str, ...]) -> dict[str, Any]:
    return {name: entry[0] for job in jobs for name, entry in _core.options[job].items()}


def _plain(value: Any) -> Any:
    """A number such as 1e6 is also a whole one."""
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, list | tuple | range):
        return [_plain(each) for each in value]
    return (
        int(value) if type(value) is float and 0 < abs(value) < 2**53 and value % 1 == 0 else value
    )


def stated(options: Mapping[str, Any], *jobs: str) -> dict[str, Any]:
    """The `options` that are not None, as the compiled module takes them. Each must be a job's."""
    defaults, taken = _defaults(jobs), {}
    for name, value in options.items():
        if name not in defaults:
            near = difflib.get_close_matches(name, defaults, 1)
            hint = f"; did you mean {near[0]!r}?" if near else ""
            raise TypeError(f"got an unexpected keyword argument {name!r}{hint}")
        if value is not None:
            plain = _plain(value)
            is_single = type(defaults[name]) is list and type(plain) is not list
            taken[name] = [plain] if is_single else plain
    return taken


def first_of(job: str, options: Mapping[str, Any]) -> str | None:
    """The first of a job's options that `options` set to another value than its default."""
    defaults = _defaults((job,))
    return next(
        (name for name in options if options[name] != defaults.get(name, options[name])), None
    )


def _help_line(name: str, text: str, words: list[str]) -> str:
    choices = f" ({', '.join(words)})" if words else ""
    line = f"- `{name}`{choices}: {text}."
    return textwrap.fill(line, width=96, subsequent_indent="  ", break_on_hyphens=False)


def with_help(*jobs: str) -> Callable[[F], F]:
    """Ends a docstring with the help of each of the jobs' options that the function takes.

    One with a parameter `**options` takes them all.
    """

    def add(function: F) -> F:
        taken = inspect.signature(function).parameters
        lines = [
            _help_line(name, text, words)
            for job in jobs
            for name, (_, text, words) in _core.options[job].items()
            if name in taken or "options" in taken
        ]
        text = "\n".join([inspect.getdoc(function) or "", "", *lines])
        function.__doc__ = inspect.unwrap(function).__doc__ = text  # pdoc reads the innermost.
        return function

    return add
