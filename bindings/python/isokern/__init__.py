"""Exact kernels with the same bits on Serial, OpenMP and CUDA.

Arrays may be anything that NumPy converts, or CuPy, PyTorch and JAX arrays on the GPU, which are
used in place. `backend` is "serial", "openmp" or "cuda"; by default the fastest that is built. Bad
arguments raise ValueError, or TypeError if they are of the wrong kind. A call that Ctrl-C
interrupts changes no object and no file. Any thread may call, and other threads run meanwhile.
"""

from . import _core
from ._arguments import backends
from ._gp import Fits, Predictions, SensorBank, SensorStatus
from ._linalg import GaussianForms, Inverses, MatrixStatus, gaussian_forms, invert
from ._pixel import find_duplicates, pixel_chain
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
from ._sky import Correlation, Points, correlate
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

__all__ = [
    "Association",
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
    "MatrixStatus",
    "PixelResults",
    "Points",
    "Predictions",
    "Sample",
    "SensorBank",
    "SensorStatus",
    "Survivors",
    "Unweighter",
    "WeightStatistics",
    "backends",
    "correlate",
    "find_duplicates",
    "gaussian_forms",
    "invert",
    "pixel_chain",
    "unweight",
    "unweight_files",
]
