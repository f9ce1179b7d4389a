"""The pixel chain, from digis to doublets."""

from collections.abc import Sequence
from typing import Any, Literal, TypeAlias, get_args

import numpy as np

from . import _core, _owner
from ._arguments import Array, Backend, as_array, backend_for, choice, column, lend, to_host, whole
from ._floating_point import in_default_mode
from ._pixel_results import (
    Association,
    Clusters,
    Doublets,
    Duplicates,
    Geometry,
    Hits,
    LayerPair,
    Links,
    PixelResults,
)

Policy: TypeAlias = Literal["drop-all", "keep-first", "keep-last", "sum", "max"]
Position: TypeAlias = Literal["centroid", "edge"]

_LEADERS = [("particle1", "u8"), ("particle2", "u8"), ("n1", "u4"), ("n2", "u4")]
_SHARE = [("particle", "u8"), ("cluster", "u4"), ("pixels", "u4")]
_HIT_COLUMNS = ("cluster", "local_x", "local_y", "x", "y", "z", "r", "iphi")


def _index(name: str, value: float) -> int:
    return whole(name, value, 0, 2**31 - 1)


def _module_indices(name: str, module: Array, geometry: Geometry | None) -> Array:
    """An id that the geometry lacks gets an index that it lacks."""
    if geometry is None or np.array_equal(geometry.ids, np.arange(len(geometry.ids))):
        return column(name, module, np.uint32)
    ids = to_host(column(name, module, np.uint64))
    places = np.searchsorted(geometry.ids, ids)
    listed = geometry.ids.take(places, mode="clip") == ids
    return np.where(listed, places, len(geometry.ids)).astype(np.uint32)


def _columns(
    prefix: str, table: Links, last: str, dtype: type, geometry: Geometry | None
) -> tuple[Array, ...]:
    module = _module_indices(prefix + "module", table.module, geometry)
    size = len(module)
    offsets = [0, size] if table.event_offsets is None else table.event_offsets
    return (
        to_host(column(prefix + "event_offsets", offsets, np.int64)),
        module,
        column(prefix + "row", table.row, np.uint16, size),
        column(prefix + "col", table.col, np.uint16, size),
        column(prefix + last, table.particle, dtype, size),
    )


def _duplicates(found: dict[str, Any], events: int, places: Sequence[Array]) -> Duplicates:
    if (digi := found["faulty_digi"]) >= 0:
        module, row, col = (int(as_array("digis", each)[digi]) for each in places)
        raise ValueError(
            f"digi {digi} is outside its module, or the geometry lacks that module: "
            f"module {module}, row {row}, col {col}"
        )
    repeats = found["repeats"].reshape(events, len(found["repeats"]) // max(2 * events, 1), 2)
    return Duplicates(found["keep"].view(np.bool_), repeats[..., 0], repeats[..., 1])


@in_default_mode
def find_duplicates(
    module: Array,
    row: Array,
    col: Array,
    charge: Array,
    *,
    event_offsets: Array | None = None,
    duplicates: Policy = "drop-all",
    backend: Backend | None = None,
) -> Duplicates:
    """The first stage of `pixel_chain` alone: the pixels that occur more than once in an event."""
    digis = _columns("", Links(module, row, col, charge, event_offsets), "charge", np.uint32, None)
    chosen = backend_for(backend, *digis)
    setup = _core.PixelSetup()
    setup.set_clustering(choice("duplicates", duplicates, get_args(Policy)), 8, [])
    lent = tuple(map(lend, digis))
    found = _owner.call(lambda: setup.find_duplicates(chosen, lent))
    return _duplicates(found, len(digis[0]) - 1, (module, row, col))


@in_default_mode
def pixel_chain(
    module: Array,
    row: Array,
    col: Array,
    charge: Array,
    *,
    event_offsets: Array | None = None,
    duplicates: Policy = "drop-all",
    connectivity: Literal[4, 8] = 8,
    min_charge: float | Sequence[float] = (),
    charge_scale: float = 1,
    links: Sequence[Array] | None = None,
    geometry: Geometry | None = None,
    position: Position | None = None,
    beam: Sequence[float] = (0.0, 0.0, 0.0),
    layer_pairs: Sequence[LayerPair] = (),
    max_z0: float | None = None,
    min_radius: float | None = None,
    backend: Backend | None = None,
) -> PixelResults:
    """Takes digis to clusters; with a `geometry` to hits, and with `layer_pairs` to doublets.

    Event e has the digis from `event_offsets[e]` up to `event_offsets[e + 1]`; by default all are
    one event. Charges are whole numbers, or else are rounded to multiples of 1 / `charge_scale`.
    `min_charge` has a cut for each layer, and its last serves all later ones. With `links`, each
    cluster gets its particles. `position`, `max_z0` and `min_radius` default to the program's.
    """
    if not isinstance(geometry, Geometry | None):
        raise TypeError(f"geometry is {geometry!r}, expected isokern.Geometry(path)")
    layer_pairs = [
        LayerPair(_index("inner", inner), _index("outer", outer), _index("max_diphi", diphi), *cuts)
        for inner, outer, diphi, *cuts in layer_pairs
    ]
    if not 0 < charge_scale < np.inf:
        raise ValueError(f"charge_scale is {charge_scale!r}, expected a positive number")
    if not layer_pairs and (max_z0, min_radius) != (None, None):
        raise ValueError("max_z0 and min_radius need layer_pairs")
    if charge_scale != 1:
        charge = (column("charge", charge, np.float64) * charge_scale).round()
    table = Links(module, row, col, charge, event_offsets)
    digis = _columns("", table, "charge", np.uint32, geometry)
    truth = (
        _columns("links ", Links(*links), "particle", np.uint64, geometry)
        if links is not None
        else ()
    )
    chosen = backend_for(backend, *digis, *truth)

    setup = _core.PixelSetup()
    choice("connectivity", connectivity, (4, 8))
    cuts = np.atleast_1d(np.asarray(min_charge, np.float64))
    scaled = np.rint(cuts * charge_scale)
    least = column("min_charge", scaled + (scaled / charge_scale < cuts), np.int64)
    policy = choice("duplicates", duplicates, get_args(Policy))
    setup.set_clustering(policy, int(connectivity), least.tolist())
    if geometry is not None:
        layout = geometry._table
        number = choice("position", position, get_args(Position)) if position else layout.position()
        setup.set_geometry(layout, number, column("beam", beam, np.float64, 3).tolist())
        setup.set_pairs(
            layer_pairs,
            _core.max_z0 * layout.units_per_cm if max_z0 is None else max_z0,
            _core.min_radius * layout.units_per_cm if min_radius is None else min_radius,
        )
    elif layer_pairs or position or any(beam) or len(cuts) > 1:
        raise ValueError(
            "layer_pairs, position, beam and a min_charge for each layer need a geometry"
        )

    lent_digis, lent_links = tuple(map(lend, digis)), tuple(map(lend, truth))
    found = _owner.call(lambda: setup.run(chosen, lent_digis, lent_links or None))
    events = len(digis[0]) - 1
    repeated = _duplicates(found, events, (module, row, col))
    clusters = Clusters(
        of_digi=found["of_digi"],
        event_offsets=found["module_offsets"][np.arange(events + 1) * repeated.pixels.shape[1]],
        module=found["module"] if geometry is None else geometry.ids[found["module"]],
        size=found["size"],
        charge=found["charge"] if charge_scale == 1 else found["charge"] / charge_scale,
        box=found["box"].reshape(-1, 4),
    )
    hits = association = doublets = None
    if geometry is not None:
        layer = geometry.layers[found["module"][found["cluster"]]]
        hits = Hits(layer=layer, **{name: found[name] for name in _HIT_COLUMNS})
    if truth:
        leaders = {name: found["leaders"].view(_LEADERS)[name] for name, _ in _LEADERS}
        association = Association(shares=found["shares"].view(_SHARE), **leaders)
    if layer_pairs:
        counts = np.diff(found["pair_offsets"]).reshape(events, len(layer_pairs))
        doublets = Doublets(found["doublets"][0::2], found["doublets"][1::2], counts)
    return PixelResults(repeated, clusters, hits, association, doublets)
