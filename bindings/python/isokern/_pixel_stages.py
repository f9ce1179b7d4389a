"""The stages of the pixel chain, each alone.

From `find_hits` on, a stage takes earlier results and gives new ones that end with it. They share
the stages before it with the earlier ones, which do not change. Any of those after hits that have
not run are run first. An option that is None keeps the value that the earlier results had.
"""

from collections.abc import Sequence
from typing import Any

from ._arguments import Backend, Call
from ._deferred import deferred
from ._floating_point import in_default_mode
from ._libraries import HOST, Array, library_of
from ._options import stated, with_help
from ._pixel import (
    CONNECTIVITY,
    ORIGIN,
    Connectivity,
    LinkSource,
    Policy,
    Position,
)
from ._pixel_batch import (
    CONNECTIONS,
    DOUBLETS,
    FISHBONE,
    FIT,
    HITS,
    NTUPLETS,
    SELECTION,
    Batch,
    batch_of,
)
from ._pixel_conditions import Geometry, LayerPairs, Path, Readout, listed_pairs
from ._pixel_once import chain_for
from ._pixel_raw import Digis, RawEvents, Words
from ._pixel_results import Duplicates, Links, PixelResults
from ._tables import Table


def unpack(raw: RawEvents | Path, readout: Readout, *, backend: Backend | None = None) -> Words:
    """Decodes and calibrates the words of `raw`, which may be a file."""
    batch = chain_for(True, readout=readout, backend=backend)._run_raw(raw, None, words_alone=True)
    words = batch.words()
    assert words is not None
    return words


@with_help("pixel")
def find_duplicates(
    module: Array | Table | Words | Digis,
    row: Array = None,
    col: Array = None,
    charge: Array = None,
    *,
    event_offsets: Array | None = None,
    duplicates: Policy | None = None,
    backend: Backend | None = None,
) -> Duplicates:
    """The pixels that occur more than once in an event, as `pixel_chain` finds them."""
    chain = chain_for(duplicates=duplicates, backend=backend)
    given = Links(module, row, col, charge, event_offsets)
    if isinstance(module, Words | Digis):
        given = chain._unpacked(module, None)[0]
    batch, digis = chain._run_digis(given, None, duplicates_alone=True)
    if library_of(digis.row) is HOST:
        return batch.duplicates()
    return deferred(Duplicates, batch.duplicate_fields)


@with_help("pixel")
def find_clusters(
    module: Array | Table | Words | Digis,
    row: Array = None,
    col: Array = None,
    charge: Array = None,
    *,
    event_offsets: Array | None = None,
    duplicates: Policy | None = None,
    connectivity: Connectivity = CONNECTIVITY,
    min_charge: float | Sequence[float] = (),
    charge_scale: float = 1,
    links: LinkSource = None,
    geometry: Geometry | None = None,
    backend: Backend | None = None,
) -> PixelResults:
    """The clusters of digis, or of what `unpack` gave; the arguments are those of `PixelChain`.

    With a `geometry`, `find_hits` can go on from them. That reads the digis again, in place.
    """
    chain = chain_for(
        True,
        duplicates=duplicates,
        connectivity=connectivity,
        min_charge=min_charge,
        charge_scale=charge_scale,
        geometry=geometry,
        backend=backend,
    )
    if isinstance(module, RawEvents):
        raise TypeError("find_clusters takes digis; `unpack` the raw events first")
    if isinstance(module, Words | Digis):
        batch, digis = chain._run_digis(*chain._unpacked(module, links))
    else:
        batch, digis = chain._run_digis(Links(module, row, col, charge, event_offsets), links)
    batch.origin = batch.origin._replace(digis=digis)
    return batch.results()


@with_help("pixel")
def find_hits(
    clusters: PixelResults, *, position: Position | None = None, beam: Sequence[float] = ORIGIN
) -> PixelResults:
    """Places each cluster that `find_clusters` found in a geometry, and gives it its errors."""
    earlier = batch_of(clusters)
    plan, digis = earlier.plan, earlier.origin.digis
    if plan.geometry is None or digis is None:
        raise ValueError("find_hits goes on from find_clusters, which must be given the geometry")
    chain = chain_for(
        geometry=plan.geometry, position=position, beam=beam, backend=plan.backend.name
    )
    call = Call(plan.backend, *digis)
    outputs = chain._chain().find_hits(call.stream, earlier.outputs, call.lend(*digis))
    return Batch(outputs, plan._replace(stage=HITS), earlier.origin).results()


@in_default_mode
def _go_on(earlier: Batch, stage: int, **options: Any) -> Batch:
    plan = earlier.plan
    if not plan.with_hits:
        raise ValueError("these results have no hits; those need a geometry, and find_hits")
    if not plan.pairs:
        raise ValueError("there are no layer pairs; give them to find_doublets")
    merged = plan.options | stated(options, "pixel", "sizes", "tracks")
    # What is switched off leaves its earlier cuts behind.
    for switch, prefix in (("size_cuts", "size_"), ("fishbone", "fishbone_")):
        if options.get(switch) is not None and not options[switch]:
            merged = {
                name: value
                for name, value in merged.items()
                if not name.startswith(prefix) or options.get(name) is not None
            }
    plan = plan._replace(options=merged, stage=stage)
    batch = Batch(earlier.outputs.go_on(stage, plan), plan, earlier.origin)
    batch.review(min(stage, earlier.plan.stage + 1))
    if stage == NTUPLETS or stage > NTUPLETS > earlier.plan.stage:
        batch.check_events()
    return batch


@with_help("pixel", "sizes")
def find_doublets(
    hits: PixelResults,
    layer_pairs: LayerPairs | None = None,
    *,
    max_z0: float | None = None,
    min_radius: float | None = None,
    size_cuts: bool | None = None,
    size_max_difference: Sequence[int] | None = None,
    size_min_length: Sequence[int] | None = None,
    size_max_from_slope: int | None = None,
    size_per_slope: float | None = None,
    size_exempt_inner_ladders: bool | None = None,
) -> PixelResults:
    """The pairs of hits that pass the cuts of `layer_pairs`: a list, a table or "cms-phase1"."""
    earlier = batch_of(hits)
    if layer_pairs is not None:
        plan = earlier.plan
        pairs = listed_pairs(layer_pairs, plan.geometry, plan.units_per_cm)
        earlier = Batch(
            earlier.outputs,
            plan._replace(pairs=pairs, has_cms_pairs=isinstance(layer_pairs, str)),
            earlier.origin,
        )
    return _go_on(
        earlier,
        DOUBLETS,
        max_z0=max_z0,
        min_radius=min_radius,
        size_cuts=size_cuts,
        size_max_difference=size_max_difference,
        size_min_length=size_min_length,
        size_max_from_slope=size_max_from_slope,
        size_per_slope=size_per_slope,
        size_exempt_inner_ladders=size_exempt_inner_ladders,
    ).results()


@with_help("tracks")
def connect_doublets(
    doublets: PixelResults,
    *,
    theta_pt: float | None = None,
    theta_barrel: float | None = None,
    theta_disc: float | None = None,
    max_curvature: float | None = None,
    max_dca_first: float | None = None,
    max_dca: float | None = None,
) -> PixelResults:
    """Connects two doublets that share a hit if their three hits may lie on one track."""
    return _go_on(
        batch_of(doublets),
        CONNECTIONS,
        theta_pt=theta_pt,
        theta_barrel=theta_barrel,
        theta_disc=theta_disc,
        max_curvature=max_curvature,
        max_dca_first=max_dca_first,
        max_dca=max_dca,
    ).results()


@with_help("tracks")
def apply_fishbone(
    connections: PixelResults, *, fishbone_cos2: float | None = None
) -> PixelResults:
    """Kills a connected doublet if a shorter, aligned one ends on the same hit."""
    earlier = batch_of(connections)
    return _go_on(earlier, FISHBONE, fishbone=True, fishbone_cos2=fishbone_cos2).results()


@with_help("tracks")
def find_ntuplets(
    connections: PixelResults,
    *,
    fishbone: bool | None = None,
    start_layers: Sequence[int] | None = None,
    min_hits: int | None = None,
    max_ntuplets: int | None = None,
) -> PixelResults:
    """Lists each path along connections that cannot go on, as a track that is not yet fitted."""
    earlier = batch_of(connections)
    has_fishbone = bool(earlier.plan.options.get("fishbone", True))
    if earlier.plan.stage >= FISHBONE and fishbone is not None and bool(fishbone) != has_fishbone:
        earlier = _go_on(earlier, CONNECTIONS)
    return _go_on(
        earlier,
        NTUPLETS,
        fishbone=fishbone,
        start_layers=start_layers,
        min_hits=min_hits,
        max_ntuplets=max_ntuplets,
    ).results()


@with_help("tracks")
def fit_tracks(
    ntuplets: PixelResults,
    *,
    field: float | None = None,
    fit_hits: int | None = None,
    material: float | None = None,
    max_scattering_pt: float | None = None,
) -> PixelResults:
    """Fits a broken line, which allows for scattering, to each track that is not "shorter"."""
    return _go_on(
        batch_of(ntuplets),
        FIT,
        field=field,
        fit_hits=fit_hits,
        material=material,
        max_scattering_pt=max_scattering_pt,
    ).results()


@with_help("tracks")
def select_tracks(
    tracks: PixelResults,
    *,
    chi2_scale: float | None = None,
    chi2_polynomial: Sequence[float] | None = None,
    chi2_max_pt: float | None = None,
    track_max_z0: float | None = None,
    track_max_d0: float | None = None,
    track_min_pt: float | None = None,
    triplet_max_d0: float | None = None,
    triplet_min_pt: float | None = None,
) -> PixelResults:
    """Settles each fitted track's fate, by the quality cuts and by the hits that it shares."""
    return _go_on(
        batch_of(tracks),
        SELECTION,
        chi2_scale=chi2_scale,
        chi2_polynomial=chi2_polynomial,
        chi2_max_pt=chi2_max_pt,
        track_max_z0=track_max_z0,
        track_max_d0=track_max_d0,
        track_min_pt=track_min_pt,
        triplet_max_d0=triplet_max_d0,
        triplet_min_pt=triplet_min_pt,
    ).results()
