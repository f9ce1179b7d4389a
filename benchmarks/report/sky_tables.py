"""The tables of pair counts, on the sky and in space."""

from .cells import VERSUS, Table, duration, labelled, megabytes, number, versus
from .floors import floor
from .results import Part

ON_SKY = (
    *(job + variant for job in ("course", "survey") for variant in ("", "-weights", "-patches")),
    *("100k-by-500k", "1m-by-5m", "10m-by-50m"),
)
IN_SPACE = (
    *("desi", "desi-weights", "desi-patches", "desi-signed", "desi-rppi"),
    *("box-smu", "box-r200", "box-r25", "mr19-rppi", "2m-by-40m-split", "2m-by-40m-joined"),
)
COURSE_PAIRS = 2e10


def jobs(gpu: Part, cpu: Part, names: tuple[str, ...]) -> Table:
    yield ["Job", "GPU", "GPU memory", "One CPU thread", "Corrfunc, one thread", "Gain"]
    for job in names:
        name = f"sky/{job}/isokern"
        ours, theirs = cpu.value(name), cpu.value(f"sky/{job}/corrfunc")
        on_gpu = [duration(gpu.value(name)), megabytes(gpu.value(name, "peak_bytes"))]
        on_cpu = [duration(ours), duration(theirs), number(theirs / ours, "x")]
        yield [labelled(job, f"sky/{job}/", gpu, cpu), *on_gpu, *on_cpu]


def course(gpu: Part, cpu: Part) -> Table:
    def row(part: Part, other: str, seconds: float) -> list[str]:
        place = labelled("GPU" if part is gpu else "One CPU thread", "sky/course/", part)
        return versus(place, part.value("sky/course/isokern"), other, seconds)

    wrong = gpu.value("sky/course/global-atomics", "wrong_bins")
    atomics = f"CUDA in float32, with one histogram: {wrong:,.0f} bins wrong"
    yield ["course", "isokern", "Beside", *VERSUS[3:]]
    yield row(gpu, atomics, gpu.value("sky/course/global-atomics"))
    yield row(gpu, "CUDA in float64, in tiles", gpu.value("sky/course/float64-tiles"))
    yield row(gpu, "The floor", floor(gpu, 0, 3 * COURSE_PAIRS, 32))
    yield row(cpu, "A C++ loop, without SIMD", cpu.value("sky/course/scalar-loop"))
    yield row(cpu, "The floor", floor(cpu, 0, 3 * COURSE_PAIRS, 32))


def by_hand(gpu: Part, cpu: Part) -> Table:
    yield VERSUS
    for part, job, place, peer, name in (
        (gpu, "desi-signed", "GPU", "cucount", "cucount"),
        (cpu, "box-smu", "one CPU thread", "corrfunc_desi", "Corrfunc's DESI fork"),
    ):
        seconds = part.methods(f"by_hand/{job}")
        yield versus(f"{job}, {place}", seconds["isokern"], name, seconds[peer])
