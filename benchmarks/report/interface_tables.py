"""The tables of the ways to one result: schedules and languages."""

from .cells import Table, duration, labelled, times
from .results import GPU_SHAPES, SHAPES, Part

#: A label, a measurement's name with {} for the method, the tuned method, and the counter.
PLAIN_JOBS = (
    *(
        (f"Pairs, {job}", f"sky/{job}/{{}}", "isokern", "seconds")
        for job in ("100k-by-500k", "course", "desi", "mr19-rppi")
    ),
    *(
        (
            f"{label}, an event of a batch",
            f"pixel/{job}:cms-x{{batch}}/{{}}",
            "isokern",
            "per_event",
        )
        for label, job in (
            ("Pixel clusters", "clusters"),
            ("Doublets", "sized_doublets"),
            ("Connections", "connections"),
            ("Track fits", "fit"),
            ("Raw words to tracks", "raw_to_tracks"),
        )
    ),
    ("Pixel hits, one event", "pixel/hits:cms-x1/{}", "isokern", "per_event"),
    *(
        (f"The {job}, n = {n}", f"linalg/{job}_f64_{n}/{{}}", "isokern", "ns_per_matrix")
        for job in ("inverse", "mean")
        for n in (8, 32, 256)
    ),
    *(
        (f"{label}, {n} readings held", f"gp/{job}/{{}}/{n}", tuned, "per_item")
        for label, job, tuned in (
            ("`append`", "append", "reserved"),
            ("`append` of all at once", "fit", "isokern"),
            ("`predict`", "predict", "isokern"),
        )
        for n in (16, 256)
    ),
    ("Unweighting, 2^14 events", "unweight/small_batch/{}", "isokern", "seconds"),
    ("Unweighting, a large batch", "unweight/large_batch/{}", "isokern", "seconds"),
)


def plain_kernels(gpu: Part, cpu: Part) -> Table:
    yield ["Job", "GPU, plain", "Gain of the tuned", "One CPU thread, plain", "Gain of the tuned"]
    for label, pattern, tuned, counter in PLAIN_JOBS:
        plain, unit = ("isokern_plain", 1e-9) if counter == "ns_per_matrix" else ("plain", 1)
        cells, stand_in = [], ""
        for part, batch in ((gpu, 256), (cpu, 16)):
            fast, slow = (pattern.format(method, batch=batch) for method in (tuned, plain))
            seconds = part.value(slow, counter)
            cells += [duration(seconds * unit), times(seconds / part.value(fast, counter))]
            stand_in = stand_in or labelled("", slow, part)
        if any(cells):
            yield [label + stand_in, *cells]


def whole_calls(part: Part, *, on_gpu: bool) -> Table:
    methods = {"cpp": "C++", "c": "C", "fortran": "Fortran", "python": "Python"}
    methods |= {"pytorch": "PyTorch"} | ({} if on_gpu else {"numpy": "NumPy"})
    jobs = {
        f"{job}:{n}x{count}": f"`{job}`, {n} x {count:,}"
        for job in ("invert", "gaussian_forms")
        for n, count in (GPU_SHAPES if on_gpu else SHAPES)
    }
    jobs["clusters:cms"] = "Clusters of a CMS event"
    jobs["clusters:cms-from-host"] = "The same, host arrays in and out"
    jobs["append"] = "`append` to 1,000 full windows of 64"
    jobs["correlate"] = "`correlate`, 20,000 points"
    jobs["unweight"] = f"`unweight`, 2^{26 if on_gpu else 22} weights, given a seed and a threshold"
    jobs["unweight:read"] = "The same, and reading the sample as NumPy arrays"
    jobs["unweight:defaults"] = "The same, with the defaults"
    yield ["Call", *methods.values()]
    for job, label in jobs.items():
        cells = [duration(part.value(f"doors/{job}/{method}")) for method in methods]
        if any(cells):
            yield [labelled(label, f"doors/{job}/", part), *cells]
