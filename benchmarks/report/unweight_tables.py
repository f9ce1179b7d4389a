"""The tables of unweighting."""

from .cells import VERSUS, Table, duration, times, versus
from .results import Part

BESIDE = ["Job", "isokern", "Beside", *VERSUS[3:]]
NAMES = {
    "cub": "CUB's selection",
    "cub_sort": "CUB's sort",
    "hepmc3_reader": "HepMC3's reader",
    "host_loop": "A C++ loop",
    "plain_fortran": "`plain`",
    "read_once": "The floor",
    "text_scratch": "`plain-text`",
}


def row(label: str, part: Part, job: str, theirs: str, ours: str = "isokern") -> list[str]:
    seconds, other = (part.value(f"unweight/{job}/{method}") for method in (ours, theirs))
    return versus(label, seconds, NAMES[theirs], other)


def streams_and_files(gpu: Part, cpu: Part) -> Table:
    yield BESIDE
    yield row("2^14 events, GPU", gpu, "small_batch", "cub")
    yield row("2^14 events, GPU", gpu, "small_batch", "host_loop")
    yield row("2^26 events, GPU", gpu, "large_batch", "cub")
    yield row("2^26 events, GPU", gpu, "large_batch", "read_once")
    tail, once = (
        gpu.value(f"unweight/{job}") for job in ("deep_tail/isokern", "large_batch/read_once")
    )
    yield versus("The same with a deep tail", tail, NAMES["read_once"], once)
    yield row("Keeping exactly 1% of 2^26, GPU", gpu, "exact_count", "cub_sort")
    yield row("2^14 events, CPU", cpu, "small_batch", "host_loop")
    yield row("32 events, CPU", cpu, "tiny_batch", "host_loop")
    yield row("The same from C", cpu, "tiny_batch", "host_loop", "from_c")
    yield row("A text file, CPU", cpu, "plain_file", "hepmc3_reader")
    yield row("A gzip file, CPU", cpu, "gzip_file", "hepmc3_reader")


def generator(gpu: Part, cpu: Part) -> Table:
    yield BESIDE
    for place, part, ours in (("CPU", cpu, "isokern"), ("GPU", gpu, "device_elements")):
        for theirs in ("text_scratch", "plain_fortran"):
            yield row(f"To the final file, {place}", part, "generator_to_file", theirs, ours)
        yield row(f"Without the final file, {place}", part, "generator", "plain_fortran", ours)
    yield row("Without the final file, vectors of 32, CPU", cpu, "generator_of_32", "plain_fortran")


def event_files(part: Part) -> Table:
    events = part.value("event_files/text/1", "events")
    yield ["Threads", *part.methods("event_files/text")]
    for job, label in (
        ("text", f"A text file of {events:,.0f} events"),
        ("channels", "Those events in files of 250, added"),
        ("gzip", "A quarter of them kept, to gzip"),
        ("split", "The same, shuffled and split in ten"),
        ("to_lheh5", "All of them, to LHEH5"),
        ("lheh5", "That LHEH5 file"),
    ):
        first, *others = part.methods(f"event_files/{job}").values()
        yield [label, duration(first), *(times(first / seconds) for seconds in others)]
