"""The tables of machines, whole commands, threads and ranks."""

from .cells import Table, duration, megabytes, target, times
from .results import Part

COMMANDS = {
    "correlate": "`correlate`: a million points, 20 bins to 1 degree",
    "pixel": "`pixel`: 20 CMS events to doublets",
    "invert": "`invert`: 4,000 matrices of 16 x 16, as text",
    "gp_mean": "`gp-mean`: 4,000 terms of size 16, as text",
    "gp": "`gp --one-step`: 200 sensors of 365 readings",
    "unweight": "`unweight`: 50,000 POWHEG events",
}


def machines(parts: dict[str, Part]) -> Table:
    yield ["Part", "CPU", "GPU", "Kokkos", "Compiler"]
    by_machine: dict[tuple[str, ...], list[str]] = {}
    for name, part in parts.items():
        if "/" in name:  # A build to compare with, which its own section describes.
            continue
        facts = part.machine
        cpu = f"{facts['cpu']}, {facts['cores']} core{'' if facts['cores'] == '1' else 's'}"
        row = (cpu, facts.get("cuda", ""), facts["Kokkos"], facts["compiler"])
        by_machine.setdefault(row, []).append(name)
    for described, names in by_machine.items():
        yield [", ".join(names), *described]


def whole_commands(part: Part) -> Table:
    def cells(job: str, scale: int) -> list[str]:
        name = f"command/{job}/{scale}"
        size = megabytes(part.value(name, "bytes")) if job in COMMANDS else ""
        return [size, duration(part.value(name)), megabytes(part.value(name, "peak_bytes"))]

    yield [
        "Command",
        "Input",
        "Time",
        "Host memory",
        "Ten times the input",
        "Time",
        "Host memory",
        "With `--backend openmp`",
    ]
    yield ["`info`: start-up alone", *cells("info", 1), "", "", "", ""]
    label = target(
        "`correlate`: the course files; target 1.5 s", part.value("command/course/1") > 1.5
    )
    yield [label, *cells("course", 1), "", "", "", ""]
    for job, label in COMMANDS.items():
        yield [
            label,
            *cells(job, 1),
            *cells(job, 10),
            duration(part.value(f"command/{job}/10", "cpu_seconds")),
        ]


def reading(part: Part) -> Table:
    yield ["Table", "Size", "Threads", "isokern", "`pyarrow.csv`", "Speed, over pyarrow's"]
    for job in dict.fromkeys(name.rpartition("/")[0] for name in part.measurements):
        table, threads = job.removeprefix("reading/").split(":")
        size, seconds = part.value(f"{job}/isokern", "bytes"), part.methods(job)
        rates = [f"{size / seconds[method] / 1e6:,.0f} MB/s" for method in ("isokern", "pyarrow")]
        yield [
            table,
            megabytes(size),
            threads,
            *rates,
            times(seconds["pyarrow"] / seconds["isokern"]),
        ]


def speedups(part: Part) -> dict[str, dict[int, float]]:
    jobs = dict.fromkeys(name.rpartition("/")[0] for name in part.measurements)
    seconds = {job: part.methods(job) for job in jobs}
    return {job: {int(n): row["1"] / row[n] for n in row} for job, row in seconds.items()}


def threads(part: Part) -> Table:
    gains = speedups(part)
    yield ["Threads", *next(iter(gains.values()))]
    for job, by_count in gains.items():
        yield [f"`{job}`", duration(part.value(f"{job}/1")), *map(times, [*by_count.values()][1:])]


def ranks(part: Part) -> Table:
    yield ["Backend", "Ranks", "Sort and count", "Efficiency", "Whole command", "Efficiency"]
    for name in part.measurements:
        _, backend, count = name.split("/")
        row = [backend, count]
        for counter in ("counting_seconds", "seconds"):
            seconds = part.value(name, counter)
            efficiency = part.value(f"mpi/{backend}/1", counter) / seconds / int(count)
            shown = f"{efficiency:.0%}" if backend == "serial" else ""
            if (name, counter) == ("mpi/serial/8", "counting_seconds"):
                shown += "; target " + target("85%", efficiency < 0.85)
            row += [duration(seconds), shown]
        yield row
