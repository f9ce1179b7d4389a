"""The tables of the pixel chain, from the measurements of a GPU and of one CPU thread."""

from .cells import Table, duration, number, within
from .kernel_tables import floor
from .results import Part

DUPLICATE_METHODS = ("isokern", "all-pairs", "bits-by-or", "bits-by-cas", "bytes-in-global")
OCCUPANCIES = (16, 64, 256, 1024, 4096)
#: The most that an event may take on a GPU: in a batch, and alone.
LIMITS = {
    "clusters": (4e-6, 35e-6),
    "association": (3e-6, None),
    "chain": (20e-6, 80e-6),
    "raw_to_tracks": (25e-6, 250e-6),
}
HEADER = ["Stage", "GPU, 256 events", "Target", "GPU, one event", "Target", "One CPU thread"]


def event_seconds(gpu: Part, cpu: Part, stage: str, method: str = "isokern") -> list[float]:
    """On a GPU in a batch and alone, and on a CPU."""
    return [
        part.value(f"pixel/{stage}:cms-x{events}/{method}", "per_event")
        for part, events in ((gpu, 256), (gpu, 1), (cpu, 16))
    ]


def stage_row(gpu: Part, cpu: Part, label: str, stage: str, method: str = "isokern") -> list[str]:
    batch, alone, on_cpu = event_seconds(gpu, cpu, stage, method)
    of_batch, of_one = LIMITS.get(stage, (None, None)) if method == "isokern" else (None, None)
    on_gpu = [duration(batch), within(batch, of_batch), duration(alone), within(alone, of_one)]
    return [label, *on_gpu, duration(on_cpu)]


def to_doublets(gpu: Part, cpu: Part) -> Table:
    yield HEADER
    for stage in ("duplicates", "clusters", "association", "hits", "doublets"):
        yield stage_row(gpu, cpu, stage, stage)
    yield stage_row(gpu, cpu, "**digis to doublets**", "chain")
    full, on_cpu = (part.value("pixel/clusters:cms-full-module/isokern") for part in (gpu, cpu))
    yield ["clusters, full module", "", "", duration(full), within(full, 250e-6), duration(on_cpu)]
    digi_bytes = (12 + 5) * 48_300
    on_gpu = duration(floor(gpu, digi_bytes))
    yield ["floor: 17 bytes a digi", on_gpu, "", on_gpu, "", duration(floor(cpu, digi_bytes))]


def to_tracks(gpu: Part, cpu: Part) -> Table:
    yield HEADER
    yield stage_row(gpu, cpu, "unpack", "unpack")
    yield stage_row(gpu, cpu, "doublets, with size cuts", "sized_doublets")
    for stage in ("connections", "fishbone", "ntuplets", "fit", "selection"):
        yield stage_row(gpu, cpu, stage, stage)
    yield stage_row(gpu, cpu, "**raw words to tracks**", "raw_to_tracks")
    varied, on_cpu = (part.value("pixel/raw_to_tracks:cms-varied/isokern") for part in (gpu, cpu))
    limit = within(varied, LIMITS["raw_to_tracks"][1])
    yield ["the same, another event each call", "", "", duration(varied), limit, duration(on_cpu)]
    yield stage_row(gpu, cpu, "the same, from Python, host to host", "raw_to_tracks", "python")
    part, whole = (event_seconds(gpu, cpu, stage) for stage in ("duplicates", "raw_to_tracks"))
    batch, alone, of_cpu = (number(100 * a / b) + "%" for a, b in zip(part, whole, strict=True))
    yield ["duplicates alone, as a share of it", batch, "", alone, "", of_cpu]


def duplicates(gpu: Part) -> Table:
    yield ["Sample", *DUPLICATE_METHODS, "Target"]
    samples = {"cms-x256": "256 events", "cms-x1": "one event", "cms-full-module": "full module"}
    samples |= {f"{count}-a-module": f"2^20 digis, {count} a module" for count in OCCUPANCIES}
    for sample, label in samples.items():
        by_method = gpu.methods(f"pixel/duplicates:{sample}", "per_event")
        ours, *others = seconds = [by_method[method] for method in DUPLICATE_METHODS]
        yield [label, *map(duration, seconds), within(ours, 1.2 * min(others))]
