"""Unweighting of event files."""

import os
import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, TypeAlias

from ._arguments import Backend, whole
from ._options import default, with_help
from ._runtimes import backend_named

Path: TypeAlias = str | os.PathLike[str]
Norm: TypeAlias = Literal["average", "sum", "unit"]
InputNorm: TypeAlias = Literal["auto", "average", "sum", "unit", "trials", "process-average"]
Combine: TypeAlias = Literal["average", "add"]

_NORM: Norm = default("files", "norm")
_INPUT_NORM: InputNorm = default("files", "input_norm")
_RESCALE: bool = default("files", "rescale")
_ALLOW_TRUNCATED: bool = default("files", "allow_truncated")
_ALLOW_ZERO_NOMINAL: bool = default("files", "allow_zero_nominal")


@dataclass(frozen=True)
class FileReport:
    """Cross sections are in picobarns."""

    events_read: int
    events_written: int
    overweights: int
    threshold: float
    cross_section: float
    cross_section_error: float
    #: What the written weights give. Under "sum" and "unit" a shower reads `cross_section`.
    written_cross_section: float
    #: By how much the choice of events makes the written cross section scatter about the input's.
    written_cross_section_error: float
    seed: int


@with_help("files")
def unweight_files(
    inputs: Path | Sequence[Path],
    output: Path,
    *,
    events: int | None = None,
    max_overweight: float | None = None,
    norm: Norm = _NORM,
    input_norm: InputNorm = _INPUT_NORM,
    combine: Combine | None = None,
    rescale: bool = _RESCALE,
    allow_truncated: bool = _ALLOW_TRUNCATED,
    allow_zero_nominal: bool = _ALLOW_ZERO_NOMINAL,
    seed: int | None = None,
    backend: Backend | None = None,
) -> FileReport:
    """As `isokern unweight`: merges and unweights Les Houches files, plain or gzip."""
    listed = [inputs] if isinstance(inputs, str | os.PathLike) else inputs
    paths = [os.fspath(path) for path in listed]
    options = {
        "seed": None if seed is None else whole("seed", seed, 0, 2**64 - 1),
        "events": None if events is None else whole("events", events),
        "max_overweight": max_overweight,
        "norm": norm,
        "input_norm": input_norm,
        "combine": combine,
        "rescale": rescale,
        "allow_truncated": allow_truncated,
        "allow_zero_nominal": allow_zero_nominal,
    }
    report = backend_named(backend).unweight_files(paths, os.fspath(output), options)
    for message in report.pop("warnings"):
        warnings.warn(message, stacklevel=2)
    return FileReport(**report)
