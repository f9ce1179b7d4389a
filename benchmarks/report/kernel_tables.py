"""The tables of the kernels, each from the measurements of a GPU or of one CPU thread."""

from .cells import (
    VERSUS,
    Table,
    at_least,
    duration,
    megabytes,
    number,
    target,
    times,
    versus,
    within,
)
from .results import Part

GPU_GAINS = {
    "mean": {8: 10, 16: 10, 32: 7, 64: 5, 128: 2.5, 256: 1.2, 512: 1, 1024: 1},
    "inverse": {8: 5, 16: 6, 32: 5, 64: 2.5, 128: 2, 256: 1, 512: 1, 1024: 1},
}


def floor(part: Part, moved_bytes: float, fmas: float = 0, bits: int = 64) -> float:
    return max(
        moved_bytes / part.value("floors/copy/peak", "bytes_per_second"),
        fmas / part.value(f"floors/fma_f{bits}/peak", "items_per_second"),
    )


def floors(gpu: Part, cpu: Part) -> Table:
    yield ["", "Copy, GB/s", "float32 FMA, 10^9/s", "float64 FMA, 10^9/s"]
    for name, part in (("GPU", gpu), ("One CPU thread", cpu)):
        rates = (floor(part, 1e9), floor(part, 0, 1e9, 32), floor(part, 0, 1e9, 64))
        yield [name, *(number(1 / seconds) for seconds in rates)]


def sky_jobs(gpu: Part, cpu: Part) -> Table:
    yield ["Job", "GPU", "Target", "GPU memory", "One CPU thread"]
    for job, limit in (("course", 22e-3), ("survey", 30e-3)):
        name = f"sky/{job}/isokern"
        plain = gpu.value(name)
        memory = megabytes(gpu.value(name, "peak_bytes"))
        yield [job, duration(plain), within(plain, limit), memory, duration(cpu.value(name))]
        for variant, most in (("weights", 2.5), ("patches", 1.5)):
            other = f"sky/{job}-{variant}/isokern"
            on_gpu, on_cpu = (part.value(other) / part.value(name) for part in (gpu, cpu))
            memory = megabytes(gpu.value(other, "peak_bytes"))
            verdict = target(times(most), on_gpu > most)
            yield [f"with {variant}", times(on_gpu), verdict, memory, times(on_cpu)]
    for job in ("1m-by-5m", "10m-by-50m"):
        row = gpu.measurements[f"sky/{job}/isokern"]
        yield [job, duration(row["seconds"]), "", megabytes(row["peak_bytes"]), ""]


def sky_baselines(gpu: Part, cpu: Part) -> Table:
    def row(part: Part, job: str, method: str, label: str, wanted: float | None) -> list[str]:
        seconds = part.methods(f"sky/{job}")
        place = "GPU" if part is gpu else "CPU"
        return versus(f"{job}, {place}", seconds["isokern"], label, seconds[method], wanted)

    wrong = gpu.value("sky/course/global-atomics", "wrong_bins")
    yield VERSUS
    yield row(gpu, "course", "global-atomics", f"float32, atomics: {wrong:,.0f} bins wrong", None)
    yield row(gpu, "course", "float64-tiles", "float64 tiles", None)
    for name, part in (("GPU", gpu), ("CPU", cpu)):
        ours = part.value("sky/course/isokern")
        yield versus(f"course, {name}", ours, "floor: 3 FMA a pair", floor(part, 0, 6e10, 32), None)
    yield row(cpu, "course", "scalar-loop", "scalar loop", 4)
    if "sky/survey/corrfunc" in cpu.measurements:
        yield row(cpu, "survey", "corrfunc", "Corrfunc", 5)


def matrix_sizes(part: Part, job: str) -> list[int]:
    sizes = {name.split("/")[1].removeprefix(f"{job}_f64_") for name in part.measurements}
    return sorted(int(size) for size in sizes if size.isdigit())


def matrix_times(part: Part, job: str, bits: int, size: int | str) -> tuple[float, str, float]:
    """Our nanoseconds a matrix, and the fastest other library's route with its own."""
    routes = part.methods(f"linalg/{job}_f{bits}_{size}", "ns_per_matrix")
    vendors = [name for name in routes if not name.startswith("isokern")]
    best = min(sorted(vendors), key=routes.__getitem__)
    return routes["isokern"], best, routes[best]


def matrix_floor(part: Part, job: str, n: int) -> float:
    numbers, fmas = (n * (n + 7) / 2, n**3 / 6 + n**2) if job == "mean" else (2 * n**2, n**3)
    return 1e9 * floor(part, 8 * numbers, fmas)


def matrices_on_gpu(gpu: Part, job: str) -> Table:
    others = ["cublas_getri" if job == "mean" else "KokkosKernels", "pytorch"]
    vendor_columns = ["Fastest other route", "Its time", "Gain", "Target"]
    default = {"Both triangles": "isokern_both_triangles"} if job == "mean" else {}
    yield ["n", "isokern", *default, "Floor", *others, *vendor_columns, "float32", "Gain", "Target"]
    sizes: list[int | str] = [*matrix_sizes(gpu, job), *["mixed"] * (job == "mean")]
    for size in sizes:
        wanted = GPU_GAINS[job].get(size) if isinstance(size, int) else 2.5
        ours, vendor, theirs = matrix_times(gpu, job, 64, size)
        single, _, their_single = matrix_times(gpu, job, 32, size)
        routes = gpu.methods(f"linalg/{job}_f64_{size}", "ns_per_matrix")

        yield [
            size,
            number(ours),
            *(number(routes[route]) for route in default.values()),
            number(matrix_floor(gpu, job, size)) if isinstance(size, int) else "",
            *(number(routes[other]) if other in routes else "" for other in others),
            *(vendor, number(theirs), times(theirs / ours), at_least(theirs / ours, wanted)),
            *(number(single), times(their_single / single)),
            at_least(their_single / single, wanted),
        ]


def matrices_on_cpu(cpu: Part) -> Table:
    columns = ("isokern", "Floor", "Gain", "float32 gain")
    yield ["n", *(f"{job}: {name}" for job in ("Mean", "Inverse") for name in columns), "Target"]
    for n in matrix_sizes(cpu, "mean"):
        row, gains = [str(n)], []
        for job in ("mean", "inverse"):
            ours, vendor, theirs = matrix_times(cpu, job, 64, n)
            single, _, their_single = matrix_times(cpu, job, 32, n)
            gains += [theirs / ours, their_single / single]
            row += [number(ours), number(matrix_floor(cpu, job, n))]
            row += [f"{times(gains[-2])} {vendor}", times(gains[-1])]
        yield [*row, at_least(min(gains), 3 if n <= 32 else 1)]


def queues(gpu: Part) -> Table:
    copies = (1, 14, 140)
    yield ["Copies of the mixed sample", *copies]
    for method in ("one_instance", "separate_instances"):
        each = gpu.methods(f"linalg/queues/{method}", "ns_per_matrix")
        yield [method, *(number(each[f"copies:{count}"]) for count in copies)]


def sensors(gpu: Part) -> Table:
    sizes = (8, 16, 32, 64, 128, 256, 512, 1024)

    def nanoseconds(job: str) -> list[float]:
        return [1e9 * gpu.value(f"gp/{job}/{n}", "per_item") for n in sizes]

    yield ["Readings held, n", *sizes]
    for job, label in (
        ("append/reserved", "`append`, room reserved"),
        ("append/scattered", "`append`, sensors in any order"),
        ("append/growing", "`append`, storage growing"),
        ("slide/isokern", "`append` to a full window"),
        ("fit/isokern", "`append` of all n in one call"),
        ("predict/isokern", "`predict`"),
    ):
        yield [label, *map(number, nanoseconds(job))]
    cublas = list(map(min, nanoseconds("append/cublas_lower"), nanoseconds("append/cublas_upper")))
    yield ["`cublasDtrsmBatched`", *map(number, cublas)]
    gains = (c / ours for c, ours in zip(cublas, nanoseconds("append/reserved"), strict=True))
    yield ["Gain with room reserved; target 1x", *(target(times(g), g < 1) for g in gains)]
    yield ["Floor: the triangle once", *(number(1e9 * floor(gpu, 4 * n * (n + 1))) for n in sizes)]


def headline(gpu: Part, cpu: Part, in_space: Part, pixels: Part, streams: Part) -> Table:
    def row(label: str, part: Part, job: str, method: str, other: str) -> list[str]:
        seconds = part.methods(job)
        return versus(label, seconds["isokern"], other, seconds[method], None)[:-1]

    yield VERSUS[:-1]
    yield row("2e10 pairs, 720 bins, GPU", gpu, "sky/course", "float64-tiles", "float64 CUDA tiles")
    if "sky/survey/corrfunc" in cpu.measurements:
        yield row("A million galaxies, one CPU thread", cpu, "sky/survey", "corrfunc", "Corrfunc")
    if "sky/box-smu/corrfunc" in in_space.measurements:
        label = "A box in 200 x 100 bins of s and mu, one CPU thread"
        yield row(label, in_space, "sky/box-smu", "corrfunc", "Corrfunc")
    for stage, label in (("chain", "Digis to doublets"), ("raw_to_tracks", "Raw words to tracks")):
        seconds = pixels.value(f"pixel/{stage}:cms-x256/isokern", "per_event")
        yield [f"{label}, each of 256 CMS events, GPU", duration(seconds), "", "", ""]
    for job, label in (("inverse", "A 32 x 32 inverse"), ("mean", "a'(B + C)^-1 d at n = 32")):
        ours, vendor, theirs = matrix_times(gpu, job, 64, 32)
        library = {"cublas": "cuBLAS", "cusolver": "cuSOLVER"}.get(vendor.partition("_")[0], vendor)
        yield versus(
            f"{label}, each of a 256 MB batch, GPU", ours / 1e9, library, theirs / 1e9, None
        )[:-1]
    yield row("Unweighting 2^14 events, GPU", streams, "unweight/small_batch", "cub", "CUB")
