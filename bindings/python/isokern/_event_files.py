"""Unweighting of event files."""

import os
import warnings
from collections.abc import Sequence
from dataclasses import dataclass, field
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
_SHUFFLE: bool = default("files", "shuffle")
_RESCALE: bool = default("files", "rescale")
_ALLOW_TRUNCATED: bool = default("files", "allow_truncated")
_ALLOW_ZERO_NOMINAL: bool = default("files", "allow_zero_nominal")


@dataclass(frozen=True)
class InputReport:
    """One input that has events. Cross sections are in picobarns."""

    path: str
    """The file's name."""
    norm: InputNorm
    """How its weights give the cross section: as detected, or as `input_norm` says."""
    events: int
    """The number of its events."""
    cross_section: float
    """What its weights give."""
    header_cross_section: float | None
    """The sum of its XSECUP; None if it states none."""


@dataclass(frozen=True)
class FileReport:
    """What `unweight_files` read and wrote. Cross sections are in picobarns."""

    events_read: int
    """The number of events in all inputs."""
    events_written: int
    """The number of events that were kept."""
    overweights: int
    """The number of kept events whose weight was above the threshold."""
    threshold: float
    """The threshold, on the scale where the mean weight is the cross section."""
    cross_section: float
    """What the weights of all input events give."""
    cross_section_error: float
    """The statistical error of `cross_section`."""
    written_cross_section: float
    """What the written weights give. Under "sum" and "unit" a shower reads `cross_section`."""
    written_cross_section_error: float
    """By how much the choice of events makes the written cross section scatter about the input's.
    """
    seed: int
    """The seed that was used, whether given or derived from the inputs."""
    header_cross_section: float | None
    """What the inputs' headers state, combined, or else the banner; None if they state nothing."""
    header_cross_section_error: float | None
    """The error that the headers state."""
    inputs: tuple[InputReport, ...] = field(repr=False)
    """A report for each input that has events."""
    outputs: tuple[str, ...] = field(repr=False)
    """The files written: `output`, or those of a `split`."""

    @property
    def input_norm(self) -> InputNorm | None:
        """The `norm` of the inputs; None if they differ in it."""
        norms = {report.norm for report in self.inputs}
        return norms.pop() if len(norms) == 1 else None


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
    banner: Path | None = None,
    shuffle: bool = _SHUFFLE,
    split: int | None = None,
    rescale: bool = _RESCALE,
    allow_truncated: bool = _ALLOW_TRUNCATED,
    allow_zero_nominal: bool = _ALLOW_ZERO_NOMINAL,
    seed: int | None = None,
    backend: Backend | None = None,
) -> FileReport:
    """As `isokern unweight`: merges and unweights event files, or folders of them.

    They are Les Houches text, plain or gzip, or LHEH5. The name of `output` says which is written.
    """
    listed = [inputs] if isinstance(inputs, str | os.PathLike) else inputs
    paths = [os.fspath(path) for path in listed]
    options = {
        "seed": None if seed is None else whole("seed", seed, 0, 2**64 - 1),
        "events": None if events is None else whole("events", events),
        "max_overweight": max_overweight,
        "norm": norm,
        "input_norm": input_norm,
        "combine": combine,
        "banner": None if banner is None else os.fspath(banner),
        "shuffle": shuffle,
        "split": None if split is None else whole("split", split),
        "rescale": rescale,
        "allow_truncated": allow_truncated,
        "allow_zero_nominal": allow_zero_nominal,
    }
    report = backend_named(backend).unweight_files(paths, os.fspath(output), options)
    for message in report.pop("warnings"):
        warnings.warn(message.decode(errors="replace"), stacklevel=2)
    report["inputs"] = tuple(
        InputReport(os.fsdecode(path), *rest) for path, *rest in report["inputs"]
    )
    report["outputs"] = tuple(map(os.fsdecode, report["outputs"]))
    return FileReport(**report)
