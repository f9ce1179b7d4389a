"""The tables of pair counts in space. A job that has not been measured says so."""

import math

from .cells import Table, duration, megabytes, times
from .results import Part

#: By name: the job whose time it is a multiple of, if any.
JOBS = {
    "desi": None,
    "desi-weights": "desi",
    "desi-patches": "desi",
    "desi-signed": "desi",
    "desi-rppi": None,
    "box-smu": None,
    "box-r200": None,
    "box-r25": None,
    "mr19-rppi": None,
}
LARGE_JOBS = ("2m-by-40m-split", "2m-by-40m-joined")
BESIDE_CORRFUNC = ("box-smu", "box-r200", "box-r25", "mr19-rppi")


def measured(part: Part, job: str, method: str = "isokern", counter: str = "seconds") -> float:
    return part.measurements.get(f"sky/{job}/{method}", {}).get(counter, math.nan)


def jobs(gpu: Part, cpu: Part) -> Table:
    def time(part: Part, job: str) -> str:
        seconds, base = measured(part, job), JOBS.get(job)
        return duration(seconds) + (f", {times(seconds / measured(part, base))}" if base else "")

    yield ["Job", "GPU", "GPU memory", "One CPU thread"]
    for job in (*JOBS, *LARGE_JOBS):
        memory = megabytes(measured(gpu, job, counter="peak_bytes"))
        yield [job, time(gpu, job), memory, time(cpu, job) if job in JOBS else ""]
    for job, part in (("desi", gpu), ("box-smu", cpu)):
        on_both = (measured(each, job, "plain") / measured(each, job) for each in (gpu, cpu))
        on_gpu, on_cpu = map(times, on_both)
        yield [f"{job}, plain kernel", on_gpu, "", on_cpu if part is cpu else ""]


def beside_corrfunc(cpu: Part) -> Table:
    yield ["Job, one CPU thread", "isokern", "Corrfunc", "Gain"]
    for job in BESIDE_CORRFUNC:
        ours, theirs = measured(cpu, job), measured(cpu, job, "corrfunc")
        yield [job, duration(ours), duration(theirs), times(theirs / ours)]
