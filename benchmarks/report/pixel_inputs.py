"""The files of one pixel event: CMS's from the public data, or a generated stand-in."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
import numpy.typing as npt

from .results import DATA

Array: TypeAlias = npt.NDArray[Any]

CMS_DIGIS = DATA / "tracks/cms_ttbar_digis_from_raw.csv.gz"
CMS_MODULES = DATA / "pixel/cms_modules.csv.gz"

# The stand-in is a barrel with the sizes of CMS's, in cm. A ladder is a row of modules along z.
RADII, LADDERS, RINGS, RING_STEP = (2.9, 6.8, 10.9, 16), (12, 28, 44, 64), 8, 6.3
ROWS, COLS, PITCH_X, PITCH_Y = 160, 416, 0.01, 0.015
CHIP_ROWS, CHIP_COLS, LINKS, ROCS = 80, 52, 48, 8
PARTICLES = 3500
#: The radius of a track of 1 GeV in CMS's field.
RADIUS_PER_GEV = 87.52


@dataclass(frozen=True)
class EventFiles:
    modules: Path
    layer_pairs: Path
    hit_errors: Path
    cabling: Path
    gains: Path
    raw: Path
    digis: Path
    #: The stand-in's clusters are all of one size, so CMS's cuts on sizes do not suit it.
    generated: bool
    #: How many good tracks a correct chain finds.
    good_tracks: range


def has_cms_event() -> bool:
    return CMS_DIGIS.exists() and CMS_MODULES.exists()


def event_files(folder: Path) -> EventFiles:
    """A stand-in is written to `folder`."""
    if not has_cms_event():
        return write_stand_in(folder)
    tracks = DATA / "tracks"
    answer = tracks / "cms_ttbar_order_free_tracks.csv.gz"
    good = np.count_nonzero(np.loadtxt(answer, str, delimiter=",", skiprows=1, usecols=5) == "good")
    return EventFiles(
        modules=CMS_MODULES,
        layer_pairs=DATA / "pixel/cms_layer_pairs.csv",
        hit_errors=tracks / "cms_hit_sigmas.csv.gz",
        cabling=tracks / "cms_cabling.csv.gz",
        gains=tracks / "cms_ttbar_gains.csv.gz",
        raw=tracks / "cms_ttbar_raw.bin",
        digis=CMS_DIGIS,
        generated=False,
        good_tracks=range(good, good + 1),
    )


def write_table(path: Path, **columns: npt.ArrayLike) -> Path:
    rows = np.transpose(np.broadcast_arrays(*columns.values()))
    np.savetxt(path, rows, "%.9g", ",", header=",".join(columns), comments="")
    return path


def write_modules(path: Path) -> Path:
    layer = np.repeat(range(len(RADII)), RINGS * np.array(LADDERS))
    phi = np.concatenate([np.repeat(2 * np.pi * np.arange(n) / n, RINGS) for n in LADDERS])
    module, radius = np.arange(len(layer)), np.array(RADII)[layer]
    z = (module % RINGS - (RINGS - 1) / 2) * RING_STEP
    centres = {"cx": radius * np.cos(phi), "cy": radius * np.sin(phi), "cz": z}
    axes = {"ux": -np.sin(phi), "uy": np.cos(phi), "uz": 0, "vx": 0, "vy": 0, "vz": 1}
    grid = {"pitch_x": PITCH_X, "pitch_y": PITCH_Y, "rows": ROWS, "cols": COLS}
    return write_table(path, module=module, layer=layer, **(centres | axes | grid))


def fire_pixels() -> tuple[Array, int]:
    """The module, row and column of 2 x 2 pixels at each crossing of a helix with a module; and
    the number of helices that leave such a cluster in every layer."""
    rng = np.random.default_rng(1)
    bending = rng.choice([-1, 1], PARTICLES) * RADIUS_PER_GEV * rng.uniform(1, 3, PARTICLES)
    phi0, z0 = rng.uniform(0, 2 * np.pi, PARTICLES), rng.normal(0, 4, PARTICLES)
    slope = np.sinh(rng.uniform(-1.5, 1.5, PARTICLES))
    corners, everywhere = [], np.ones(PARTICLES, bool)
    for layer, (radius, ladders) in enumerate(zip(RADII, LADDERS, strict=True)):
        ladder = np.rint((phi0 + np.arcsin(radius / (2 * bending))) * ladders / (2 * np.pi))
        reach = np.full(PARTICLES, radius)
        for _ in range(3):  # A ladder is flat, so its sides lie beyond the radius.
            turn = np.arcsin(reach / (2 * bending))
            aside = phi0 + turn - 2 * np.pi * ladder / ladders
            reach = radius / np.cos(aside)
        ring, along = np.divmod(z0 + 2 * bending * turn * slope + RINGS * RING_STEP / 2, RING_STEP)
        row = np.rint(radius * np.tan(aside) / PITCH_X + ROWS / 2) - 1
        col = np.rint((along - RING_STEP / 2) / PITCH_Y + COLS / 2) - 1
        inside = (ring >= 0) & (ring < RINGS) & (row >= 0) & (row < ROWS - 1)
        inside &= (col >= 0) & (col < COLS - 1)
        module = RINGS * (sum(LADDERS[:layer]) + ladder % ladders) + ring
        corners.append(np.transpose([module, row, col])[inside])
        everywhere &= inside
    pixels = np.concatenate(corners)[:, None] + [(0, 0, 0), (0, 0, 1), (0, 1, 0), (0, 1, 1)]
    return np.unique(pixels.reshape(-1, 3).astype(int), axis=0).T, int(everywhere.sum())


def chip_address(chip: Array) -> dict[str, Array]:
    return {"fed": chip // (ROCS * LINKS), "link": chip // ROCS % LINKS + 1, "roc": chip % ROCS + 1}


def write_raw(path: Path, module: Array, row: Array, col: Array, adc: int) -> Path:
    """In the layout `row_and_column`. A module's 16 chips are numbered along its columns first."""
    address = chip_address(16 * module + 8 * (row // CHIP_ROWS) + col // CHIP_COLS)
    words = address["link"] << 26 | address["roc"] << 21 | adc
    words |= (col % CHIP_COLS) << 15 | (row % CHIP_ROWS) << 8
    feds = np.unique(address["fed"]).tolist()
    event = [len(feds)]
    for fed in feds:
        payload = words[address["fed"] == fed].tolist()
        payload += [0] * (len(payload) % 2)
        length = len(payload) // 2 + 2
        event += [fed, 8 * length, fed << 8, 0x5 << 28, *payload, 0, 0xA << 28 | length]
    np.array(event, "<u4").tofile(path)
    return path


def write_cabling(path: Path, modules: int) -> Path:
    chip = np.arange(16 * modules)
    places = {"row0": chip // 8 % 2 * CHIP_ROWS, "col0": chip % 8 * CHIP_COLS}
    columns = chip_address(chip) | {"module": chip // 16} | places
    header = ",".join([*columns, "row_step,col_step,layout"])
    form = "%d," * len(columns) + "1,1,row_and_column"
    np.savetxt(path, np.transpose([*columns.values()]), form, header=header, comments="")
    return path


def write_stand_in(folder: Path) -> EventFiles:
    (module, row, col), crossing_all = fire_pixels()
    modules = RINGS * sum(LADDERS)
    blocks = np.unique([module, col, row // CHIP_ROWS], axis=1)
    gains = dict(zip(("module", "col", "half"), blocks, strict=True))
    sigmas = {f"s{axis}_{size}": 0.004 for axis in "xy" for size in ("many", "one", "one_big")}
    cuts = {"max_diphi": 522, "min_z": -26, "max_z": 26, "max_dr": 20}
    return EventFiles(
        modules=write_modules(folder / "modules.csv"),
        layer_pairs=write_table(folder / "pairs.csv", inner=[0, 1, 2], outer=[1, 2, 3], **cuts),
        hit_errors=write_table(folder / "errors.csv", module=range(modules), **sigmas),
        cabling=write_cabling(folder / "cabling.csv", modules),
        gains=write_table(folder / "gains.csv", **gains, gain_byte=50, pedestal_byte=0),
        raw=write_raw(folder / "event.bin", module, row, col, 100),
        digis=write_table(folder / "event.csv", module=module, row=row, col=col, adc=9000),
        generated=True,
        good_tracks=range(int(0.9 * crossing_all), PARTICLES),
    )
