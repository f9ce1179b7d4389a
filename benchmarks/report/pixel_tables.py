"""The tables of the pixel chain, from the measurements of a GPU and of one CPU thread."""

from .cells import Table, duration, labelled, number, times
from .floors import floor
from .results import Part

DUPLICATE_METHODS = ("isokern", "all-pairs", "bits-by-or", "bits-by-cas", "bytes-in-global")
OCCUPANCIES = (16, 64, 256, 1024, 4096)


def header(gpu: Part, cpu: Part) -> list[str]:
    on_gpu = [labelled(place, "pixel/", gpu) for place in ("GPU, 256 events", "GPU, one event")]
    return ["Time an event", *on_gpu, labelled("One CPU thread", "pixel/", cpu)]


def event_seconds(gpu: Part, cpu: Part, stage: str, method: str = "isokern") -> list[float]:
    """On a GPU in a batch and alone, and on a CPU."""
    return [
        part.value(f"pixel/{stage}:cms-x{events}/{method}", "per_event")
        for part, events in ((gpu, 256), (gpu, 1), (cpu, 16))
    ]


def stage_row(gpu: Part, cpu: Part, label: str, stage: str, method: str = "isokern") -> list[str]:
    return [label, *map(duration, event_seconds(gpu, cpu, stage, method))]


def single_event_row(gpu: Part, cpu: Part, label: str, job: str) -> list[str]:
    return [label, "", *(duration(part.value(f"pixel/{job}/isokern")) for part in (gpu, cpu))]


def to_doublets(gpu: Part, cpu: Part) -> Table:
    yield header(gpu, cpu)
    for stage in ("duplicates", "clusters", "association", "hits", "doublets"):
        yield stage_row(gpu, cpu, stage, stage)
    yield stage_row(gpu, cpu, "**digis to doublets**", "chain")
    yield single_event_row(gpu, cpu, "clusters, with a crowded module", "clusters:cms-full-module")
    digi_bytes = (12 + 5) * 48_300
    yield ["floor: 17 bytes a digi", *(duration(floor(on, digi_bytes)) for on in (gpu, gpu, cpu))]


def to_tracks(gpu: Part, cpu: Part) -> Table:
    yield header(gpu, cpu)
    yield stage_row(gpu, cpu, "unpack", "unpack")
    yield stage_row(gpu, cpu, "doublets, with size cuts", "sized_doublets")
    for stage in ("connections", "fishbone", "ntuplets", "fit", "selection"):
        yield stage_row(gpu, cpu, stage, stage)
    yield stage_row(gpu, cpu, "**raw words to tracks**", "raw_to_tracks")
    label = "the same, another event each call"
    yield single_event_row(gpu, cpu, label, "raw_to_tracks:cms-varied")
    yield stage_row(gpu, cpu, "the same, from Python, host to host", "raw_to_tracks", "python")
    part, whole = (event_seconds(gpu, cpu, stage) for stage in ("duplicates", "raw_to_tracks"))
    shares = (number(100 * a / b, "%") for a, b in zip(part, whole, strict=True))
    yield ["duplicates alone, as a share of the chain", *shares]


def duplicates(gpu: Part) -> Table:
    yield ["Sample", *DUPLICATE_METHODS, "Gain over the fastest"]
    samples = {"cms-x256": "256 events", "cms-x1": "one event"}
    samples |= {"cms-full-module": "one event with a crowded module"}
    samples |= {f"{count}-a-module": f"2^20 digis, {count} a module" for count in OCCUPANCIES}
    for sample, label in samples.items():
        job = f"pixel/duplicates:{sample}/"
        ours, *others = seconds = [gpu.value(job + way, "per_event") for way in DUPLICATE_METHODS]
        yield [labelled(label, job, gpu), *map(duration, seconds), times(min(others) / ours)]
