"""The options of the library's jobs, whose defaults and help are the program's too."""

import inspect
import textwrap
from collections.abc import Callable
from typing import Any, TypeVar

from . import _core

F = TypeVar("F", bound=Callable[..., Any])


def default(job: str, name: str) -> Any:
    """For a signature, whose annotation states the type."""
    return _core.options[job][name][0]


def _help_line(name: str, text: str, words: list[str]) -> str:
    choices = f" ({', '.join(words)})" if words else ""
    return textwrap.fill(f"{name}{choices}: {text}.", width=96, subsequent_indent="    ")


def with_help(job: str) -> Callable[[F], F]:
    """Ends a docstring with the help of each of the job's options that the function takes."""

    def add(function: F) -> F:
        taken = inspect.signature(function).parameters
        lines = [
            _help_line(name, text, words)
            for name, (_, text, words) in _core.options[job].items()
            if name in taken
        ]
        function.__doc__ = "\n".join([inspect.getdoc(function) or "", "", *lines])
        return function

    return add
