"""Rewrites the tables and the figure of the docs from the stored results."""

import argparse
import re
import sys

from . import build_tables as builds
from . import event_files
from . import gp_tables as gp
from . import interface_tables as interfaces
from . import kernel_tables as kernels
from . import pixel_tables as pixels
from . import program_tables as programs
from . import space_tables as space
from . import unweight_tables as unweighting
from .cells import Table, markdown
from .results import PROJECT, Part, stored_parts

PAGES = ("README.md", "docs/performance.md")
MARKED = re.compile(r"(<!-- table: (\S+) -->\n).*?(<!-- end -->)", re.DOTALL)


def tables(parts: dict[str, Part]) -> dict[str, Table]:
    gpu, cpu = parts["cuda"], parts["serial"]
    space_gpu, space_cpu = (parts.get(f"{on}-space", Part({}, {})) for on in ("cuda", "serial"))
    pixel_gpu, pixel_cpu = parts["cuda-pixel"], parts["serial-pixel"]
    stream_gpu, stream_cpu = parts["cuda-unweight"], parts["serial-unweight"]
    gp_gpu, gp_cpu = (parts.get(f"{on}-gp", Part({}, {})) for on in ("cuda", "serial"))
    return {
        "headline": [
            *kernels.headline(gpu, cpu, space_cpu, pixel_gpu, stream_gpu),
            gp.headline(gp_cpu),
        ],
        "machines": programs.machines(parts),
        "floors": kernels.floors(gpu, cpu),
        "sky": kernels.sky_jobs(gpu, cpu),
        "sky-baselines": kernels.sky_baselines(gpu, cpu),
        "sky-space": space.jobs(space_gpu, space_cpu),
        "sky-space-corrfunc": space.beside_corrfunc(space_cpu),
        "pixel": pixels.to_doublets(pixel_gpu, pixel_cpu),
        "tracks": pixels.to_tracks(pixel_gpu, pixel_cpu),
        "duplicates": pixels.duplicates(pixel_gpu),
        "mean": kernels.matrices_on_gpu(gpu, "mean"),
        "inverse": kernels.matrices_on_gpu(gpu, "inverse"),
        "layouts": interfaces.layouts(gpu, cpu),
        "kokkos-kernels": interfaces.kokkos_kernels(gpu, cpu),
        "plain": interfaces.plain_kernels(
            gpu.with_rows_of(pixel_gpu).with_rows_of(stream_gpu),
            cpu.with_rows_of(pixel_cpu).with_rows_of(stream_cpu),
        ),
        "calls-on-gpu": interfaces.whole_calls(parts["cuda-doors"], on_gpu=True),
        "calls-on-cpu": interfaces.whole_calls(parts["serial-doors"], on_gpu=False),
        "queues": kernels.queues(gpu),
        "matrices-on-cpu": kernels.matrices_on_cpu(cpu),
        "gp-jobs": gp.beside_peers(gp_gpu, gp_cpu),
        "gp-windows": gp.windows(gp_gpu, gp_cpu),
        "sensors": kernels.sensors(gpu),
        "growing": gp.growing(gp_gpu, gp_cpu),
        "unweighting": unweighting.streams_and_files(stream_gpu, stream_cpu),
        "generator": unweighting.generator(stream_gpu, stream_cpu),
        "event-files": event_files.table(parts["event-files"]),
        "commands": programs.whole_commands(parts["commands"]),
        "reading": programs.reading(parts["reading"]),
        "threads": programs.threads(parts["openmp"]),
        "ranks": programs.ranks(parts["mpi"]),
        "simd-levels": builds.simd_levels(parts["portable/simd"], parts["native/simd"]),
        "debian-kokkos": builds.debian_kokkos(parts),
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
