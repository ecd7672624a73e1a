"""Gaussian-process posteriors and utilities on the compiled core. Needs NumPy alone."""

from pata.gp._abs_moment import abs_moment
from pata.gp._posterior import Posterior

__all__ = ["Posterior", "abs_moment"]
