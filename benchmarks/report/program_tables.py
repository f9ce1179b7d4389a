"""The tables of machines, whole commands, reading, threads and ranks."""

from .cells import Table, duration, labelled, megabytes, number, times
from .results import Part

COMMANDS = {
    "info": "`info`: start-up alone",
    "course": "`correlate`: the course files",
    "correlate": "`correlate`: a million points, 20 bins to 1 degree",
    "smu": "`correlate --mode smu --save`: 200,000 weighted points in a box, 60 x 100 bins",
    "reuse": "The same with `--reuse` of those counts",
    "pixel": "`pixel`: 20 CMS events, digis to doublets",
    "tracks": "`pixel --tracks`: 20 CMS events, from raw words",
    "invert": "`invert`: 4,000 matrices of 16 x 16",
    "gp_mean": "`gp-mean`: 4,000 terms of size 16",
    "gp": "`gp --one-step`: 200 sensors of 365 readings",
    "fit": "The same with `--fit --save`",
    "resume": "`gp --resume --save` of that bank, with 30 more readings each",
    "unweight": "`unweight`: 50,000 POWHEG events",
    "split": "A fifth of them kept, with `--split` in ten",
    "to_lheh5": "A fifth of them kept, to LHEH5",
    "lheh5": "That LHEH5 file, with `--shuffle`",
}
SCALED_JOBS = {
    "sky/survey": "Pairs, survey",
    "pixel/chain:simulated-x16": "Digis to doublets, 16 generated events",
    "linalg/inverse_f64_32": "Inverses, n = 32",
    "gp/fit": "`append` of 256 readings at once",
    "unweight/large_batch": "Unweighting, 2^22 events",
}


def machines(parts: dict[str, Part]) -> Table:
    yield ["Result files", "CPU", "GPU", "Kokkos", "GCC"]
    by_machine: dict[tuple[str, ...], list[str]] = {}
    for name, part in parts.items():
        if name.endswith("by-hand"):  # The page gives each figure's machine with its method.
            continue
        facts = part.machine
        cores = f"{facts['cores']} core{'' if facts['cores'] == '1' else 's'}"
        cpu = ", ".join(filter(None, (facts["cpu"], cores, facts.get("SIMD"))))
        row = (cpu, facts.get("cuda", ""), facts["Kokkos"], facts["compiler"])
        by_machine.setdefault(row, []).append(name)
    for described, names in by_machine.items():
        yield [", ".join(names), *described]


def whole_commands(part: Part) -> Table:
    formats = {"bytes": megabytes, "seconds": duration, "cpu_seconds": duration}
    formats["peak_bytes"] = megabytes
    yield ["Command", "Input", "Time", "With `--backend openmp`", "Host memory"]
    for job, label in COMMANDS.items():
        cells = []
        for counter, write in formats.items():
            usual, larger = (write(part.value(f"command/{job}/{n}", counter)) for n in (1, 10))
            cells.append(f"{usual} → {larger}".strip() if larger else usual)
        if any(cells):
            yield [labelled(label, f"command/{job}/", part), *cells]


def reading(part: Part) -> Table:
    yield ["Table", "Size", "Threads", "isokern", "`pyarrow.csv`", "Gain"]
    for job in dict.fromkeys(name.rpartition("/")[0] for name in part.measurements):
        table, threads = job.removeprefix("reading/").split(":")
        size, seconds = part.value(f"{job}/isokern", "bytes"), part.methods(job)
        ours, theirs = seconds["isokern"], seconds["pyarrow"]
        rates = (number(size / each / 1e6, " MB/s") for each in (ours, theirs))
        yield [table, megabytes(size), threads, *rates, times(theirs / ours)]


def speedups(part: Part) -> dict[str, dict[int, float]]:
    seconds = {job: part.methods(job) for job in SCALED_JOBS}
    return {job: {int(n): row["1"] / row[n] for n in row} for job, row in seconds.items()}


def threads(part: Part) -> Table:
    gains = speedups(part)
    yield ["Threads", *next(iter(gains.values()))]
    for job, by_count in gains.items():
        _, *more = by_count.values()
        yield [SCALED_JOBS[job], duration(part.value(f"{job}/1")), *map(times, more)]


def ranks(part: Part) -> Table:
    yield ["Backend", "Ranks", "Sort and count", "Efficiency", "Whole command", "Efficiency"]
    for name in part.measurements:
        _, backend, count = name.split("/")
        row = [backend, count]
        for counter in ("counting_seconds", "seconds"):
            seconds = part.value(name, counter)
            efficiency = part.value(f"mpi/{backend}/1", counter) / seconds / int(count)
            row += [duration(seconds), f"{efficiency:.0%}" if backend == "serial" else ""]
        yield row
