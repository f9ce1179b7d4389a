"""The tables of unweighting."""

from .cells import VERSUS, Table, duration, number, times
from .results import Part


def _row(label: str, part: Part, ours: str, theirs: str, baseline: str) -> list[str]:
    """`ours` and `theirs` are job/method."""
    seconds, other = part.value(f"unweight/{ours}"), part.value(f"unweight/{theirs}")
    return [label, duration(seconds), baseline, duration(other), times(other / seconds)]


def streams_and_files(gpu: Part, cpu: Part) -> Table:
    def row(label: str, part: Part, job: str, method: str) -> list[str]:
        return _row(label, part, f"{job}/isokern", f"{job}/{method}", method)

    yield VERSUS[:-1]
    yield row("2^14 events, GPU", gpu, "small_batch", "cub")
    yield row("2^14 events, GPU", gpu, "small_batch", "host_loop")
    yield row("2^26 events, GPU", gpu, "large_batch", "cub")
    yield row("2^26 events, GPU", gpu, "large_batch", "read_once")
    yield _row(
        "The same with a deep tail", gpu, "deep_tail/isokern", "large_batch/read_once", "read_once"
    )
    yield row("Exactly N of 2^26, GPU", gpu, "exact_count", "cub_sort")
    yield row("2^14 events, CPU", cpu, "small_batch", "host_loop")
    yield row("32 events, CPU", cpu, "tiny_batch", "host_loop")
    yield _row("The same from C", cpu, "tiny_batch/from_c", "tiny_batch/host_loop", "host_loop")
    yield row("Plain file, CPU", cpu, "plain_file", "hepmc3_reader")
    yield row("gzip file, CPU", cpu, "gzip_file", "hepmc3_reader")
    sent = gpu.value("unweight/survivors_sent/isokern", "sent_per_final_event")
    yield ["Survivors sent a final event", number(sent), "", "", ""]


def generator(gpu: Part, cpu: Part) -> Table:
    def row(label: str, part: Part, job: str, ours: str, theirs: str) -> list[str]:
        baseline = {"text_scratch": "`plain-text`", "plain_fortran": "`plain`"}[theirs]
        return _row(label, part, f"{job}/{ours}", f"{job}/{theirs}", baseline)

    yield VERSUS[:-1]
    if not cpu.methods("unweight/generator"):
        return
    for place, part, ours in (("CPU", cpu, "isokern"), ("GPU", gpu, "device_elements")):
        for theirs in ("text_scratch", "plain_fortran"):
            yield row(f"To the final file, {place}", part, "generator_to_file", ours, theirs)
        yield row(f"Without the final file, {place}", part, "generator", ours, "plain_fortran")
    label = "Without the final file, vectors of 32, CPU"
    yield row(label, cpu, "generator_of_32", "isokern", "plain_fortran")
