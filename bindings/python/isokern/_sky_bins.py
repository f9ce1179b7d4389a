"""From the keywords of `correlate` to the library's bins."""

import re
from typing import Literal, TypeAlias, get_args

from . import _core
from ._arguments import FLOAT64, convert, to_host, whole
from ._libraries import Array
from ._sky_units import LengthUnit, degrees

Mode: TypeAlias = Literal["theta", "r", "smu", "rppi"]
LineOfSight: TypeAlias = Literal["midpoint", "first", "x", "y", "z"]


def _parse_edges(name: str, text: str) -> list[float]:
    spaced = re.fullmatch(r"(lin|log):([^:]*):([^:]*):([^:]*)", text)
    try:
        numbers = [float(each) for each in (spaced.groups()[1:] if spaced else text.split(","))]
    except ValueError:
        raise ValueError(
            f"{name} is {text!r}, expected the edges, 'lin:LO:HI:N' or 'log:LO:HI:N'"
        ) from None
    if not spaced:
        return numbers
    make = _core.linear_edges if spaced[1] == "lin" else _core.logarithmic_edges
    return make(numbers[0], numbers[1], whole(f"the N of {name}", numbers[2], 1))


def _edges(name: str, given: Array, lengths: LengthUnit | None) -> list[float]:
    """Angles, if there are no `lengths`."""
    if isinstance(given, str):
        return _parse_edges(name, given)
    edges = lengths.column(name, given) if lengths else degrees(name, given)
    return list(to_host(edges).tolist())


def _sides(box: Array, lengths: LengthUnit) -> list[float]:
    lengths.note("box", box)
    sides: list[float] = to_host(convert("box", box, FLOAT64)).reshape(-1).tolist()
    if len(sides) not in (1, 3):
        raise ValueError(f"box has {len(sides)} sides, expected L or (LX, LY, LZ)")
    return sides * (3 // len(sides))


def make_bins(
    mode: Mode,
    bins: Array,
    lengths: LengthUnit,
    *,
    mu_bins: int | None,
    pi_bins: Array,
    signed: bool,
    los: LineOfSight | None,
    box: Array,
) -> _core.Bins:
    if mode not in get_args(Mode):
        raise ValueError(f"mode is {mode!r}, expected one of {str(get_args(Mode))[1:-1]}")
    for name, value, modes in (
        ("mu_bins", mu_bins, ["smu"]),
        ("pi_bins", pi_bins, ["rppi"]),
        ("signed", signed or None, ["smu", "rppi"]),
        ("los", los, ["smu", "rppi"]),
        ("box", box, ["r", "smu", "rppi"]),
    ):
        if value is not None and mode not in modes:
            raise ValueError(f"{name} needs mode={' or '.join(map(repr, modes))}, not {mode!r}")
    if mu_bins is None:
        mu_bins = _core.usual_mu_bins * (2 if signed else 1)
    if mode == "rppi" and pi_bins is None:
        pi_bins = _core.usual_signed_pi if signed else _core.usual_pi
    return _core.make_bins(
        mode,
        _edges("bins", bins, None if mode == "theta" else lengths),
        whole("mu_bins", mu_bins, 1),
        [] if pi_bins is None else _edges("pi_bins", pi_bins, lengths),
        None if box is None else _sides(box, lengths),
        None if los is None else str(los),
        bool(signed),
    )
