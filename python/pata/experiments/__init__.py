"""Simulated experiments: what `pata run` does, for scripts."""

from pata.experiments._run import run

__all__ = ["run"]
