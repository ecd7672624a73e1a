"""Simulated families of systems, in MuJoCo."""

from pata.envs._registry import make, names
from pata.envs._system import System

__all__ = ["System", "make", "names"]
