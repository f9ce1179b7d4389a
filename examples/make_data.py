"""make_data.py FOLDER writes the small data sets of the manual's quick starts there.

It needs only Python itself, and writes the same files each time.
"""

import math
import sys
from collections.abc import Iterable, Iterator
from datetime import datetime, timedelta
from pathlib import Path
from random import Random


def write(path: Path, header: str, rows: Iterable[str]) -> None:
    path.write_text("\n".join([header, *rows, ""]))


def sky(folder: Path, rng: Random) -> None:
    """Groups of ten points, 0.1 degrees wide on the sky, and of ten, 2 Mpc/h wide in a box."""

    def in_field(ra: float, dec: float) -> str:
        return f"{ra % 10:.5f},{dec % 10 - 5:.5f}"

    centres = [(rng.uniform(0, 10), rng.uniform(0, 10)) for _ in range(1000)]
    galaxies = (in_field(rng.gauss(ra, 0.1), rng.gauss(dec, 0.1)) for ra, dec in centres * 10)
    write(folder / "galaxies.csv", "ra,dec", galaxies)
    randoms = (in_field(rng.uniform(0, 10), rng.uniform(0, 10)) for _ in range(30_000))
    write(folder / "randoms.csv", "ra,dec", randoms)

    groups = [[rng.uniform(0, 200) for _ in "xyz"] for _ in range(1000)]
    halos = (",".join(f"{rng.gauss(at, 2) % 200:.3f}" for at in group) for group in groups * 10)
    write(folder / "halos.csv", "x,y,z", halos)


# Four barrel layers of flat modules, each as long as the detector. Lengths are in cm.
RADII = (3, 7, 11, 16)
MODULES_PER_LAYER = 24
MODULE_ANGLE = 2 * math.pi / MODULES_PER_LAYER
PITCH = 0.01
COLUMNS = 6000
GEV_PER_CM_OF_RADIUS = 0.00299792458 * 3.8


def rows_of(layer: int) -> int:
    return math.ceil(2 * RADII[layer] * math.tan(MODULE_ANGLE / 2) / PITCH) + 4


def modules() -> Iterator[str]:
    for module in range(len(RADII) * MODULES_PER_LAYER):
        layer, place = divmod(module, MODULES_PER_LAYER)
        cos, sin = math.cos(place * MODULE_ANGLE), math.sin(place * MODULE_ANGLE)
        centre = f"{RADII[layer] * cos:.6f},{RADII[layer] * sin:.6f},0"
        axes = f"{-sin:.6f},{cos:.6f},0,0,0,1"
        yield f"{module},{layer},{centre},{axes},{PITCH},{PITCH},{rows_of(layer)},{COLUMNS}"


def fired_pixels(
    layer: int, curvature: float, phi: float, eta: float, z0: float
) -> Iterator[tuple[str, int]]:
    """The four pixels that share a particle's charge, each as "module,row,col" with its part."""
    r = float(RADII[layer])
    for _ in range(4):  # A flat module lies a little outside its layer's radius.
        turn = math.asin(r * curvature / 2)
        place = round((phi - turn) / MODULE_ANGLE)
        off_centre = phi - turn - place * MODULE_ANGLE
        r = RADII[layer] / math.cos(off_centre)
    z = z0 + 2 * turn / curvature * math.sinh(eta)
    row, row_part = divmod(r * math.sin(off_centre) / PITCH + rows_of(layer) / 2 - 0.5, 1)
    col, col_part = divmod(z / PITCH + COLUMNS / 2 - 0.5, 1)
    module = layer * MODULES_PER_LAYER + place % MODULES_PER_LAYER
    for up, row_share in enumerate((1 - row_part, row_part)):
        for along, col_share in enumerate((1 - col_part, col_part)):
            charge = math.ceil(20_000 * row_share * col_share)
            yield f"{module},{int(row) + up},{int(col) + along}", charge


def pixel(folder: Path, rng: Random) -> None:
    """Ten events of 50 particles from the beam, in a field of 3.8 tesla."""
    header = "module,layer,cx,cy,cz,ux,uy,uz,vx,vy,vz,pitch_x,pitch_y,rows,cols"
    write(folder / "modules.csv", header, modules())
    pairs = (f"{inner},{inner + 1},1000,-30,30,10" for inner in range(len(RADII) - 1))
    write(folder / "pairs.csv", "inner,outer,max_diphi,min_z,max_z,max_dr", pairs)

    digis, links = [], []
    for event in range(10):
        for particle in range(1, 51):
            pt = rng.uniform(1, 5)
            curvature = rng.choice((-1, 1)) * GEV_PER_CM_OF_RADIUS / pt
            phi, eta, z0 = rng.uniform(-math.pi, math.pi), rng.uniform(-1, 1), rng.uniform(-5, 5)
            for layer in range(len(RADII)):
                for place, charge in fired_pixels(layer, curvature, phi, eta, z0):
                    digis.append(f"{event},{place},{charge}")
                    links.append(f"{event},{place},{particle},{pt:.3f}")
    write(folder / "digis.csv", "event,module,row,col,charge", digis)
    write(folder / "links.csv", "event,module,row,col,particle_id,pt", links)


def matrices(folder: Path, rng: Random) -> None:
    """A thousand matrices of 3 x 3."""
    rows = (" ".join(f"{rng.uniform(-1, 1):.3f}" for _ in range(3)) for _ in range(3000))
    write(folder / "matrices.mats", "1000 3 3", rows)


def sensors(folder: Path, rng: Random) -> None:
    """Two weeks of hourly temperatures, with errors of 0.3. One reading of "roof" is 5 too high."""
    rows = []
    for sensor, mean, swing in ("cellar", 12, 1), ("hall", 20, 2), ("roof", 10, 5):
        for hour in range(14 * 24):
            cycles = math.sin(2 * math.pi * hour / 24) + math.sin(hour / 17)
            fault = 5 if (sensor, hour) == ("roof", 300) else 0
            value = rng.gauss(mean + swing * cycles, 0.3) + fault
            time = datetime(2024, 3, 1) + timedelta(hours=hour)
            rows.append(f"{sensor},{time:%Y-%m-%dT%H:%M},{value:.2f}")
    write(folder / "readings.csv", "sensor,time,value", rows)


def events(folder: Path, rng: Random) -> None:
    """e+ e- to mu+ mu- at 10 GeV, whose cross section is 868.5 pb. The weights carry the angles."""
    header = "<LesHouchesEvents version='1.0'>\n<init>\n"
    header += "-11 11 5 5 0 0 0 0 4 1\n868.5 2 1302.75 1\n</init>"
    blocks = []
    for _ in range(10_000):
        cos, phi = rng.uniform(-1, 1), rng.uniform(0, 2 * math.pi)
        pt = 5 * math.sqrt(1 - cos**2)
        px, py, pz = pt * math.cos(phi), pt * math.sin(phi), 5 * cos
        blocks.append(f"""<event>
4 1 {868.5 * 0.75 * (1 + cos**2):.4f} 10 0.0073 0.18
-11 -1 0 0 0 0 0 0 5 5 0 0 9
11 -1 0 0 0 0 0 0 -5 5 0 0 9
-13 1 1 2 0 0 {px:.6f} {py:.6f} {pz:.6f} 5 0 0 9
13 1 1 2 0 0 {-px:.6f} {-py:.6f} {-pz:.6f} 5 0 0 9
</event>""")
    write(folder / "weighted.lhe", header, [*blocks, "</LesHouchesEvents>"])


if __name__ == "__main__":
    if len(sys.argv) != 2 or sys.argv[1].startswith("-"):
        sys.exit(__doc__)
    Path(sys.argv[1]).mkdir(parents=True, exist_ok=True)
    for make in sky, pixel, matrices, sensors, events:
        make(Path(sys.argv[1]), Random(1))
