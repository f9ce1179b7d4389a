"""Pair counts and correlations, on the sky and in space."""

import dataclasses
import os
import warnings
from collections.abc import Iterable
from typing import TypeAlias

from . import _core
from ._arguments import Backend, Call, whole
from ._floating_point import CALLER, in_default_mode
from ._libraries import Array
from ._options import default, with_help
from ._runtimes import backend_named
from ._sky_bins import LineOfSight, Mode, make_bins
from ._sky_catalogue import Catalogue, checked_omega_m, lent, number_patches
from ._sky_points import Columns, Points
from ._sky_reader import Reader, Role, Sample, is_table
from ._sky_results import Correlation, CrossPatchWeight, Estimator, FilePath, load_counts
from ._sky_selection import Select, cuts_of
from ._sky_units import LengthUnit

Earlier: TypeAlias = Correlation | FilePath
Rows: TypeAlias = Catalogue | Columns

_ESTIMATOR: Estimator = default("correlate", "estimator")
_CROSS_PATCH_WEIGHT: CrossPatchWeight = default("correlate", "cross_patch_weight")
_SELF_PAIRS: bool = default("correlate", "self_pairs")
_SPLIT_RANDOMS: bool = default("correlate", "split_randoms")
_MEAN_SEPARATION: bool = default("correlate", "mean_separation")


def _is_whole_sample(item: object) -> bool:
    """As opposed to one column of a sample."""
    if isinstance(item, Points | Catalogue | str | os.PathLike) or is_table(item):
        return True
    if isinstance(item, list | tuple):
        return bool(item) and bool(getattr(item[0], "ndim", isinstance(item[0], list | tuple)))
    return getattr(item, "ndim", 0) == 2


def _is_list_of_samples(given: Sample) -> bool:
    is_list = isinstance(given, list | tuple) and not isinstance(given, Points)
    return is_list and len(given) > 0 and _is_whole_sample(given[0])


def _files(name: str, given: Sample) -> list[Sample]:
    if isinstance(given, list | tuple) and not given:
        raise ValueError(f"{name} is an empty list; give None to count without")
    return [] if given is None else list(given) if _is_list_of_samples(given) else [given]


def _follower(
    prefix: str, keyword: str, weight: Array, select: Select | None, leaders: list[Role]
) -> Role:
    """What it is not given it takes from the later `leaders` that were, or else from the first.

    Of weights only the names of columns are taken over.
    """
    named = [role for role in leaders if isinstance(role.weight, str)]
    names = {role.weight for role in named if role.owns_weight and role is not leaders[0]}
    names = names or {leaders[0].weight if isinstance(leaders[0].weight, str) else None}
    cuts = {role.cuts for role in leaders[1:] if role.owns_cuts} or {leaders[0].cuts}
    for name, given, choices in (("weight", weight, names), ("select", select, cuts)):
        if given is None and len(choices) > 1:
            raise ValueError(
                f"the cross randoms could follow random_{name} or cross_{name}; give "
                f"{keyword}{name}, which may be 'none'"
            )
    return Role(
        prefix,
        keyword,
        names.pop() if weight is None else weight,
        cuts.pop() if select is None else cuts_of(keyword + "select", select),
        owns_weight=weight is not None,
        owns_cuts=select is not None,
    )


def _read(reader: Reader, sample: Sample, role: Role) -> Rows:
    if not isinstance(sample, Catalogue):
        return reader.read(sample, role)
    sample._require_fit(reader, role)
    return sample


def _read_files(reader: Reader, files: list[Sample], role: Role) -> list[Rows]:
    if len(files) < 2:
        return [_read(reader, sample, role) for sample in files]
    if not isinstance(role.weight, str | None):
        raise ValueError(f"{role.keyword}weight is one array; give each file's in its Points")
    whose = role.prefix.strip() or "data"
    return [
        _read(reader, sample, dataclasses.replace(role, prefix=f"{whose}[{k}] "))
        for k, sample in enumerate(files)
    ]


def _read_data(reader: Reader, ra: Sample, dec: Array, role: Role) -> list[Rows]:
    files = list(ra) if dec is None and _is_list_of_samples(ra) else [ra]
    if len(files) == 1 and not (isinstance(files[0], Catalogue) and dec is None):
        return [reader.data(files[0], dec, role)]
    if len(files) > 1 and reader.arrays:
        keyword = next(iter(reader.arrays))
        raise ValueError(f"{keyword} is one array; give each file's in its Points")
    return _read_files(reader, files, role)


def _read_again(reader: Reader, files: list[Sample], first: Role, second: Role) -> list[Rows]:
    """The first sample's randoms for the second, if that weighs or selects them in another way."""
    if not second.owns_weight and not isinstance(first.weight, str | None):
        second = dataclasses.replace(second, weight=first.weight)
    are_names = isinstance(first.weight, str) and isinstance(second.weight, str)
    weigh_alike = first.weight == second.weight if are_names else first.weight is second.weight
    return [] if weigh_alike and first.cuts == second.cuts else _read_files(reader, files, second)


def _named_results(reuse: Earlier | Iterable[Earlier] | None) -> list[tuple[str, Correlation]]:
    if isinstance(reuse, Correlation):
        return [("reuse", reuse)]
    given = [] if reuse is None else [reuse] if isinstance(reuse, str | os.PathLike) else reuse
    return [
        (f"reuse[{k}]", each)
        if isinstance(each, Correlation)
        else (os.fspath(each), load_counts(each))
        for k, each in enumerate(given)
    ]


def _call_for(backend: Backend | None, all_rows: list[Rows], arrays: list[Array]) -> Call:
    made_on = [rows._backend for rows in all_rows if isinstance(rows, Catalogue)]
    call = Call(made_on[0] if made_on and not backend else backend_named(backend), *arrays)
    if any(type(each) is not type(call.backend) for each in made_on):  # Of the other module.
        raise ValueError("a catalogue was made on another backend")
    return call


@with_help("correlate")
@in_default_mode
def correlate(
    ra: Sample = None,
    dec: Array = None,
    bins: Array = None,
    *,
    mode: Mode = "theta",
    mu_bins: int | None = None,
    pi_bins: Array = None,
    signed: bool = False,
    los: LineOfSight | None = None,
    box: Array = None,
    redshift: Array = None,
    cz: Array = None,
    distance: Array = None,
    xyz: Array = None,
    omega_m: float | None = None,
    weight: Array = None,
    select: Select | None = None,
    patch: Array = None,
    randoms: Sample = None,
    random_weight: Array = None,
    random_select: Select | None = None,
    split_randoms: bool = _SPLIT_RANDOMS,
    cross: Sample = None,
    cross_weight: Array = None,
    cross_select: Select | None = None,
    cross_randoms: Sample = None,
    cross_random_weight: Array = None,
    cross_random_select: Select | None = None,
    jackknife: int | None = None,
    cross_patch_weight: CrossPatchWeight = _CROSS_PATCH_WEIGHT,
    estimator: Estimator = _ESTIMATOR,
    self_pairs: bool = _SELF_PAIRS,
    mean_separation: bool = _MEAN_SEPARATION,
    reuse: Earlier | Iterable[Earlier] | None = None,
    backend: Backend | None = None,
) -> Correlation:
    """Counts pairs exactly; with `randoms` or a `box`, estimates their correlation too.

    Bins:

    - `mode` says what is binned: the angle on the sky ("theta"), the distance ("r"), the distance s
      and its cosine mu with the line of sight ("smu"), or the distances rp across and pi along that
      line ("rppi").
    - `bins` are the edges of theta, r, s or rp: an array, "lin:LO:HI:N" or "log:LO:HI:N". Angles
      are degrees unless they carry an Astropy unit.
    - `mu_bins` is the number of equal bins of |mu|, by default 100. `pi_bins` are the edges of pi,
      by default "lin:0:40:40". `signed` keeps the sign of mu or pi, and doubles those defaults.
    - `box` is one side or the three sides of a periodic box.
    - `los` is the line of sight: by default z in a box, and else the pair's midpoint.

    Catalogues:

    - On the sky, the data are `ra` and `dec`. In space, add one of `redshift`, `cz` in km/s and
      `distance`; or give `xyz`, of shape (n, 3). Redshifts become Mpc/h by `omega_m`.
    - The data may also be a `Points`, a `Catalogue` or a table, as in `correlate(table, bins=...)`.
      So may `randoms`, the second sample `cross`, and its `cross_randoms`.
    - Each may be a list of those, which are joined; but `split_randoms` keeps the randoms apart.
    - Without `cross_randoms` both samples use `randoms`. Davis-Peebles needs only `cross_randoms`.
    - A point that stands in two catalogues is not paired with itself.

    Tables:

    - Their angles are the columns `ra` and `dec`.
    - `redshift`, `cz`, `distance`, `xyz`, `patch` and `weight` may name columns, which every table
      must have. `weight` may also be a product, as "A*B".
    - `select={"Z": (0.4, 0.6)}` keeps the rows with 0.4 <= Z < 0.6 of every catalogue.
    - `random_weight`, `random_select` and the keywords that start with `cross_` overrule `weight`
      and `select` for one catalogue. They may be "none".

    Errors come from `jackknife`, or from a `patch` for every catalogue. `reuse` takes results or
    saved files, and a DD, DR or RR that one of them has is not counted again. One that has none of
    the job's is refused.

    A sample that does not overlap its randoms, or patches that disagree, raise ValueError.
    Footprints that match only in part give a UserWarning.

    Further options:
    """
    if bins is None:
        raise TypeError("correlate needs the edges of its bins, as bins=")
    first_files, second_files = _files("randoms", randoms), _files("cross_randoms", cross_randoms)
    has_randoms, has_cross = bool(first_files or second_files), cross is not None
    for needed, is_there, keywords in (
        ("cross", has_cross, {"cross_randoms": cross_randoms}),
        ("cross", has_cross, {"cross_weight": cross_weight, "cross_select": cross_select}),
        ("randoms", first_files, {"random_weight": random_weight, "random_select": random_select}),
        ("randoms", has_randoms, {"patch": patch, "split_randoms": split_randoms or None}),
        (
            "cross and randoms",
            has_cross and has_randoms,
            {
                "cross_random_weight": cross_random_weight,
                "cross_random_select": cross_random_select,
            },
        ),
    ):
        for name, value in keywords.items():
            if value is not None and not is_there:
                raise ValueError(f"{name} needs {needed}")
    lengths = LengthUnit()
    binning = make_bins(
        mode, bins, lengths, mu_bins=mu_bins, pi_bins=pi_bins, signed=signed, los=los, box=box
    )
    earlier = _named_results(reuse)

    reader = Reader(
        lengths, mode != "theta", redshift=redshift, cz=cz, distance=distance, xyz=xyz, patch=patch
    )
    of_data = Role("", "", weight, cuts_of("select", select))
    of_randoms = _follower("randoms ", "random_", random_weight, random_select, [of_data])
    roles = [_read_data(reader, ra, dec, of_data), _read_files(reader, first_files, of_randoms)]
    if has_cross:
        of_cross = _follower("cross ", "cross_", cross_weight, cross_select, [of_data])
        roles += [_read_files(reader, _files("cross", cross), of_cross), []]
        if has_randoms:
            leaders = [of_data, of_randoms, of_cross]
            role = _follower(
                "cross_randoms ", "cross_random_", cross_random_weight, cross_random_select, leaders
            )
            roles[-1] = _read_files(reader, second_files, role) or _read_again(
                reader, first_files, of_randoms, role
            )

    all_rows = [rows for files in roles for rows in files]
    omega_m = checked_omega_m(omega_m, all_rows)
    numbered, patch_names = number_patches(all_rows)
    arrays = [each for rows in numbered if isinstance(rows, dict) for each in rows.values()]
    call = _call_for(backend, all_rows, arrays)
    ready = (lent(call, rows, omega_m) if isinstance(rows, dict) else rows for rows in numbered)
    options = {
        "estimator": estimator,
        "self_pairs": self_pairs,
        "jackknife": None if jackknife is None else whole("jackknife", jackknife),
        "cross_patch_weight": cross_patch_weight,
        "split_randoms": split_randoms,
        "mean_separation": mean_separation,
    }
    found = call.backend.correlate(
        call.stream,
        [[next(ready) for _ in files] for files in roles],
        binning.lend(),
        options,
        patch_names,
        [(name, result._counts.lend()) for name, result in earlier],
    )
    for warning in reader.doubts + found["warnings"]:
        warnings.warn(warning, stacklevel=CALLER)
    has_role = (True, first_files, True, True)
    patches: list[Array] = [
        labels if is_there else None
        for labels, is_there in zip(found["patches"], has_role, strict=False)
    ]
    result = Correlation(_core.adopt_counts(found["counts"]), *patches)
    return dataclasses.replace(result, reused=tuple(map(str.lower, found["reused"])))
