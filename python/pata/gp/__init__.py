"""Gaussian-process posteriors and utilities on the compiled core. Needs NumPy alone."""

from pata.gp import _native
from pata.gp._abs_moment import abs_moment
from pata.gp._grid import Grid
from pata.gp._kernel import (
    Kernels as Kernels,
    ProductKernels as ProductKernels,
    correlations as correlations,
)
from pata.gp._limits import require_factorisable as require_factorisable
from pata.gp._native import set_num_threads as set_num_threads
from pata.gp._posterior import Posterior

__all__ = ["Grid", "Posterior", "abs_moment"]  # The other names are for pata's other packages.
__dir__ = __all__.copy
native = _native
