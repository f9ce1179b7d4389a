"""Five scientific jobs, with the same bits on a CPU and a GPU.

- Pair counts and correlations of galaxies: `correlate`.
- Clusters and tracks in a pixel detector: `pixel_chain`, or a `PixelChain` for many batches.
- Batches of matrices: `invert`, `solve`, `cholesky`, `slogdet` and `gaussian_forms`.
- Gaussian processes for many sensors: `fit_sensors` and `SensorBank`.
- Unweighting of Monte Carlo events: `unweight`, `Unweighter` and `unweight_files`.

`isokern.plot` draws the results.

Arrays may be anything that NumPy converts, or DLPack arrays such as CuPy's, PyTorch's and JAX's,
which are used in place on the GPU. `backend` is one of `backends()`, by default the fastest; with
":plain" after it, the kernels are those in plain Kokkos. Bad arguments raise ValueError, or
TypeError if they are of the wrong kind. A call that Ctrl-C interrupts changes no object and no
file. Any thread may call, and other threads run meanwhile.
"""

from . import _core, _pixel_once, _runtimes
from ._event_files import FileReport, InputReport, unweight_files
from ._gp import Fits, Predictions, SensorBank, SensorStatus
from ._gp_fit import FitStatus, FittedSensors, Likelihoods, fit_sensors, log_likelihood
from ._growing import GrowingMatrices
from ._linalg import (
    CholeskyFactors,
    GaussianForms,
    Inverses,
    LogDeterminants,
    MatrixStatus,
    Solutions,
    cholesky,
    gaussian_forms,
    invert,
    slogdet,
    solve,
)
from ._pixel import PixelChain
from ._pixel_conditions import Geometry, LayerPair, Readout, cms_phase1_pairs, read_beam_spot
from ._pixel_hit_table import MeasuredHits
from ._pixel_once import pixel_chain
from ._pixel_quality import BinnedRate, Quality, Rate, compare_with_truth
from ._pixel_raw import Digis, RawEvents, Words, read_raw, read_raw_batches
from ._pixel_results import (
    Association,
    Clusters,
    Doublets,
    Duplicates,
    Hits,
    Links,
    PixelResults,
)
from ._pixel_stages import (
    apply_fishbone,
    connect_doublets,
    find_clusters,
    find_doublets,
    find_duplicates,
    find_hits,
    find_ntuplets,
    fit_tracks,
    select_tracks,
    unpack,
)
from ._runtimes import backends
from ._sky import correlate
from ._sky_catalogue import Catalogue
from ._sky_points import Points
from ._sky_results import Correlation, load_counts
from ._sky_statistics import Projection, Statistic, joint
from ._track_results import Connections, EventStatus, Tracks
from ._unweight import (
    Sample,
    Survivors,
    Unweighter,
    WeightStatistics,
    unweight,
)

__version__: str = _core.version


def release_memory() -> None:
    """Frees the memory that calls keep so that a repeated one allocates none."""
    _pixel_once.forget_chains()
    _runtimes.release_memory()


__all__ = [
    "Association",
    "BinnedRate",
    "Catalogue",
    "CholeskyFactors",
    "Clusters",
    "Connections",
    "Correlation",
    "Digis",
    "Doublets",
    "Duplicates",
    "EventStatus",
    "FileReport",
    "FitStatus",
    "Fits",
    "FittedSensors",
    "GaussianForms",
    "Geometry",
    "GrowingMatrices",
    "Hits",
    "InputReport",
    "Inverses",
    "LayerPair",
    "Likelihoods",
    "Links",
    "LogDeterminants",
    "MatrixStatus",
    "MeasuredHits",
    "PixelChain",
    "PixelResults",
    "Points",
    "Predictions",
    "Projection",
    "Quality",
    "Rate",
    "RawEvents",
    "Readout",
    "Sample",
    "SensorBank",
    "SensorStatus",
    "Solutions",
    "Statistic",
    "Survivors",
    "Tracks",
    "Unweighter",
    "WeightStatistics",
    "Words",
    "apply_fishbone",
    "backends",
    "cholesky",
    "cms_phase1_pairs",
    "compare_with_truth",
    "connect_doublets",
    "correlate",
    "find_clusters",
    "find_doublets",
    "find_duplicates",
    "find_hits",
    "find_ntuplets",
    "fit_sensors",
    "fit_tracks",
    "gaussian_forms",
    "invert",
    "joint",
    "load_counts",
    "log_likelihood",
    "pixel_chain",
    "read_beam_spot",
    "read_raw",
    "read_raw_batches",
    "release_memory",
    "select_tracks",
    "slogdet",
    "solve",
    "unpack",
    "unweight",
    "unweight_files",
]
