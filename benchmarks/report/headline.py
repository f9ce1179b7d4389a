"""The table of the README: each job beside the best other program for it."""

from .cells import VERSUS, Table, labelled, versus
from .results import Part


def table(gpu: Part, cpu: Part) -> Table:
    def row(label: str, part: Part, job: str, ours: str, theirs: str, peer: str) -> list[str]:
        seconds, other = (part.value(f"{job}/{method}") for method in (ours, theirs))
        return versus(labelled(label, job + "/", part), seconds, peer, other)

    yield VERSUS
    label = "Pair counts: 143,000 galaxies in 20,000 bins, one CPU thread"
    yield row(label, cpu, "by_hand/box-smu", "isokern", "corrfunc_desi", "Corrfunc's DESI fork")
    label = "Pixel reconstruction: a CMS event from raw words to tracks, one CPU thread"
    yield row(label, cpu, "by_hand/raw_to_tracks", "isokern", "patatrack", "Patatrack")
    label = "Batched inverses: 2,000 matrices of 32 x 32, from Python, GPU"
    yield row(label, gpu, "doors/invert:32x2000", "python", "pytorch", "PyTorch")
    label = "Gaussian processes: Matern fits to 59 stations, from Python, one CPU thread"
    yield row(label, cpu, "gp/stations", "python", "sklearn", "scikit-learn")
    label = "Unweighting: 2^26 weights on the GPU, from Python, to NumPy arrays"
    peer = "PyTorch, with no sums, and left on the GPU"
    yield row(label, gpu, "doors/unweight:defaults", "python", "pytorch", peer)
