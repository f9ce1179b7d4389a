"""The pixel chain in one call, and the chains that are kept so that the next call reuses one."""

import functools
from collections.abc import Sequence
from typing import Any

from ._arguments import Backend
from ._libraries import Array
from ._options import with_help
from ._pixel import (
    CONNECTIVITY,
    OPTION_GROUPS,
    ORIGIN,
    Connectivity,
    LinkSource,
    PixelChain,
    Policy,
    Position,
    Source,
)
from ._pixel_conditions import Geometry, LayerPairs, Readout, Unit
from ._pixel_results import PixelResults


@functools.lru_cache(maxsize=8)
def _kept_chain(options: tuple[tuple[str, Any], ...], ends_with_clusters: bool) -> PixelChain:
    chain = PixelChain(**dict(options))
    return chain._ending_with_clusters() if ends_with_clusters else chain


def chain_for(ends_with_clusters: bool = False, /, **options: Any) -> PixelChain:
    """The chain of an earlier call with the same options, if they are of kinds that compare."""
    key = tuple(
        [(name, tuple(each) if type(each) is list else each) for name, each in options.items()]
    )
    try:
        hash(key)
    except TypeError:
        return _kept_chain.__wrapped__(key, ends_with_clusters)
    return _kept_chain(key, ends_with_clusters)


def forget_chains() -> None:
    _kept_chain.cache_clear()


@with_help("pixel", *OPTION_GROUPS)
def pixel_chain(
    module: Source,
    row: Array = None,
    col: Array = None,
    charge: Array = None,
    *,
    event_offsets: Array | None = None,
    readout: Readout | None = None,
    duplicates: Policy | None = None,
    connectivity: Connectivity = CONNECTIVITY,
    min_charge: float | Sequence[float] = (),
    charge_scale: float = 1,
    links: LinkSource = None,
    geometry: Geometry | None = None,
    position: Position | None = None,
    beam: Sequence[float] = ORIGIN,
    unit: Unit | None = None,
    layer_pairs: LayerPairs = (),
    max_z0: float | None = None,
    min_radius: float | None = None,
    tracks: bool = False,
    backend: Backend | None = None,
    **options: Any,
) -> PixelResults:
    """Makes a `PixelChain` and calls it on one batch; that class describes the arguments."""
    chain = chain_for(
        readout=readout,
        duplicates=duplicates,
        connectivity=connectivity,
        min_charge=min_charge,
        charge_scale=charge_scale,
        geometry=geometry,
        position=position,
        beam=beam,
        unit=unit,
        layer_pairs=layer_pairs,
        max_z0=max_z0,
        min_radius=min_radius,
        tracks=tracks,
        backend=backend,
        **options,
    )
    return chain(module, row, col, charge, event_offsets=event_offsets, links=links)
