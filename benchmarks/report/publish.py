"""Rewrites the tables and the figure of the docs from the stored results."""

import argparse
import re
import sys

from . import floors, headline
from . import gp_tables as gp
from . import interface_tables as interfaces
from . import linalg_tables as linalg
from . import pixel_tables as pixels
from . import program_tables as programs
from . import sky_tables as sky
from . import unweight_tables as unweighting
from .cells import Table, markdown
from .results import PROJECT, Part, of_backend, stored_parts

PAGES = ("README.md", "docs/performance.md")
MARKED = re.compile(r"(<!-- table: (\S+) -->\n).*?(<!-- end -->)", re.DOTALL)


def tables(parts: dict[str, Part]) -> dict[str, Table]:
    gpu, cpu = of_backend(parts, "cuda"), of_backend(parts, "serial")
    return {
        "headline": headline.table(gpu, cpu),
        "machines": programs.machines(parts),
        "floors": floors.rates(gpu, cpu),
        "sky": sky.jobs(gpu, cpu, sky.ON_SKY),
        "course": sky.course(gpu, cpu),
        "sky-space": sky.jobs(gpu, cpu, sky.IN_SPACE),
        "sky-by-hand": sky.by_hand(gpu, cpu),
        "pixel": pixels.to_doublets(gpu, cpu),
        "tracks": pixels.to_tracks(gpu, cpu),
        "duplicates": pixels.duplicates(gpu),
        "inverse": linalg.matrices(gpu, "inverse", on_gpu=True),
        "mean": linalg.matrices(gpu, "mean", on_gpu=True),
        "inverse-on-cpu": linalg.matrices(cpu, "inverse", on_gpu=False),
        "mean-on-cpu": linalg.matrices(cpu, "mean", on_gpu=False),
        "growing": linalg.growing(gpu, cpu),
        "layouts": linalg.layouts(gpu, cpu),
        "kokkos-kernels": linalg.kokkos_kernels(gpu, cpu),
        "gp-jobs": gp.beside_peers(gpu, cpu),
        "gp-windows": gp.windows(gpu, cpu),
        "sensors": gp.dense_bank(gpu),
        "unweighting": unweighting.streams_and_files(gpu, cpu),
        "generator": unweighting.generator(gpu, cpu),
        "event-files": unweighting.event_files(parts["event-files"]),
        "calls-on-gpu": interfaces.whole_calls(gpu, on_gpu=True),
        "calls-on-cpu": interfaces.whole_calls(cpu, on_gpu=False),
        "plain": interfaces.plain_kernels(gpu, cpu),
        "commands": programs.whole_commands(parts["commands"]),
        "reading": programs.reading(parts["reading"]),
        "threads": programs.threads(parts["openmp"]),
        "ranks": programs.ranks(parts["mpi"]),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--check", action="store_true", help="only fail if a table is out of date")
    check = parser.parse_args().check
    parts = stored_parts()
    made = tables(parts)
    for page in PAGES:
        old = (PROJECT / page).read_text()
        new = MARKED.sub(lambda place: f"{place[1]}{markdown(made[place[2]])}\n{place[3]}", old)
        if not check:
            (PROJECT / page).write_text(new)
        elif new != old:
            sys.exit(f"{page} differs from the stored results; run this without --check")
    if not check:
        from .plots import draw

        draw(parts, PROJECT / "docs" / "figures" / "performance.png")


if __name__ == "__main__":
    main()
