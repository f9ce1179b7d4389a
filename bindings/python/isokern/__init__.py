"""Exact kernels with the same bits on every backend.

Arrays may be anything that NumPy converts, or DLPack arrays such as CuPy's, PyTorch's and JAX's,
which are used in place on the GPU. `backend` is one of `backends()`, by default the fastest; with
":plain" after it, the kernels are those in plain Kokkos. Bad arguments raise ValueError, or
TypeError if they are of the wrong kind. A call that Ctrl-C interrupts changes no object and no
file. Any thread may call, and other threads run meanwhile.
"""

from . import _core, _pixel, _runtimes
from ._gp import Fits, Predictions, SensorBank, SensorStatus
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
from ._pixel import PixelChain, find_duplicates, pixel_chain
from ._pixel_results import (
    Association,
    Clusters,
    Doublets,
    Duplicates,
    Geometry,
    Hits,
    LayerPair,
    Links,
    PixelResults,
)
from ._runtimes import backends
from ._sky import correlate
from ._sky_catalogue import Catalogue
from ._sky_points import Points
from ._sky_results import Correlation, load_counts
from ._sky_statistics import Projection, Statistic, joint
from ._unweight import (
    FileReport,
    Sample,
    Survivors,
    Unweighter,
    WeightStatistics,
    unweight,
    unweight_files,
)

__version__: str = _core.version


def release_memory() -> None:
    """Frees the memory that calls keep so that a repeated one allocates none."""
    _pixel.forget_chains()
    _runtimes.release_memory()


__all__ = [
    "Association",
    "Catalogue",
    "CholeskyFactors",
    "Clusters",
    "Correlation",
    "Doublets",
    "Duplicates",
    "FileReport",
    "Fits",
    "GaussianForms",
    "Geometry",
    "Hits",
    "Inverses",
    "LayerPair",
    "Links",
    "LogDeterminants",
    "MatrixStatus",
    "PixelChain",
    "PixelResults",
    "Points",
    "Predictions",
    "Projection",
    "Sample",
    "SensorBank",
    "SensorStatus",
    "Solutions",
    "Statistic",
    "Survivors",
    "Unweighter",
    "WeightStatistics",
    "backends",
    "cholesky",
    "correlate",
    "find_duplicates",
    "gaussian_forms",
    "invert",
    "joint",
    "load_counts",
    "pixel_chain",
    "release_memory",
    "slogdet",
    "solve",
    "unweight",
    "unweight_files",
]
