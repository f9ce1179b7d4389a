"""The tables of the ways to one result: layouts, methods, schedules and languages."""

from .cells import Table, duration, number, times
from .kernel_tables import matrix_sizes
from .results import GPU_SHAPES, SHAPES, Part

#: A label, a benchmark's name with {} for the method, the tuned method, and the counter.
PLAIN_JOBS = (
    ("Pairs, 100k-by-500k", "sky/100k-by-500k/{}", "isokern", "seconds"),
    ("Pairs, course", "sky/course/{}", "isokern", "seconds"),
    *(
        (
            f"Pixel {stage}, an event of a batch",
            f"pixel/{stage}:cms-x{{events}}/{{}}",
            "isokern",
            "per_event",
        )
        for stage in ("clusters", "hits")
    ),
    ("Pixel hits, one event", "pixel/hits:cms-x1/{}", "isokern", "per_event"),
    *(
        (
            f"{label}, an event of a batch",
            f"pixel/{job}:cms-x{{events}}/{{}}",
            "isokern",
            "per_event",
        )
        for label, job in (
            ("Doublets", "sized_doublets"),
            ("Connections", "connections"),
            ("Track fits", "fit"),
            ("Raw words to tracks", "raw_to_tracks"),
        )
    ),
    *(
        (f"`{job}`, {n} readings held", f"gp/{job}/{{}}/{n}", tuned, "per_item")
        for job, tuned in (("append", "reserved"), ("predict", "isokern"), ("fit", "isokern"))
        for n in (16, 256)
    ),
    ("Unweighting, 2^14 events", "unweight/small_batch/{}", "isokern", "seconds"),
    ("Unweighting, a large batch", "unweight/large_batch/{}", "isokern", "seconds"),
)


def plain_kernels(gpu: Part, cpu: Part) -> Table:
    def cells(part: Part, tuned: str, plain: str, counter: str, unit: float = 1) -> list[str]:
        if plain not in part.measurements:
            return ["", ""]
        slow = part.value(plain, counter)
        return [duration(slow * unit), times(slow / part.value(tuned, counter))]

    yield ["Job", "GPU, plain", "Gain of the tuned", "One CPU thread, plain", "Gain of the tuned"]
    for label, pattern, tuned, counter in PLAIN_JOBS:
        row = [label]
        for part, events in ((gpu, 256), (cpu, 16)):
            names = (pattern.format(method, events=events) for method in (tuned, "plain"))
            row += cells(part, next(names), next(names), counter)
        yield row
    for job in ("inverse", "mean"):
        for n in (8, 32, 128, 256):
            name = f"linalg/{job}_f64_{n}/isokern"
            both = (
                cells(part, name, name + "_plain", "ns_per_matrix", 1e-9) for part in (gpu, cpu)
            )
            yield [f"The {job}, n = {n}", *(cell for pair in both for cell in pair)]


def relative_times(part: Part, job: str, method: str, base: str, sizes: list[int]) -> list[str]:
    routes = [part.methods(f"linalg/{job}_f64_{n}", "ns_per_matrix") for n in sizes]
    return [times(each[method] / each[base]) if method in each else "" for each in routes]


def layouts(gpu: Part, cpu: Part) -> Table:
    sizes = matrix_sizes(gpu, "mean")
    yield ["n", *sizes]
    for place, part in (("GPU", gpu), ("CPU", cpu)):
        for job in ("inverse", "mean"):
            yield [
                f"{place}, {job}",
                *relative_times(part, job, "isokern_layout_left", "isokern", sizes),
            ]


def kokkos_kernels(gpu: Part, cpu: Part) -> Table:
    sizes = [8, 16, 32, 64, 128]
    yield ["n", *sizes]
    for place, part in (("GPU", gpu), ("CPU", cpu)):
        for method, label in (
            ("isokern", "the default method"),
            ("isokern_kokkos_kernels", "`Method::kokkos_kernels`"),
            ("KokkosKernels", "KokkosKernels itself"),
        ):
            routes = (part.methods(f"linalg/inverse_f64_{n}", "ns_per_matrix") for n in sizes)
            yield [
                f"{place}, {label}",
                *(number(each[method]) if method in each else "" for each in routes),
            ]


def whole_calls(part: Part, *, on_gpu: bool) -> Table:
    methods = {
        "cpp": "C++",
        "c": "C",
        "fortran": "Fortran",
        "python": "Python",
        "pytorch": "PyTorch",
    }
    methods |= {} if on_gpu else {"numpy": "NumPy"}
    shapes = GPU_SHAPES if on_gpu else SHAPES
    jobs = {
        f"{job}:{n}x{count}": f"`{job}`, {n} x {count:,}"
        for job in ("invert", "gaussian_forms")
        for n, count in shapes
    }
    jobs["clusters:cms"] = "Clusters of a CMS event"
    if on_gpu:
        jobs["clusters:cms-from-host"] = "The same, host arrays in and out"
    jobs["append"] = "`append` to 1,000 full windows of 64"
    jobs["correlate"] = "`correlate`, 20,000 points"
    jobs["unweight"] = f"`unweight`, 2^{26 if on_gpu else 22} weights"
    yield ["Call", *methods.values()]
    for job, label in jobs.items():
        seconds = part.methods(f"doors/{job}")
        yield [label, *(duration(seconds[each]) if each in seconds else "" for each in methods)]
