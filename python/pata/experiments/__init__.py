"""Simulated experiments: what `pata run` and `pata sweep` do, for scripts."""

from typing import TYPE_CHECKING

from pata._lazy import on_first_use

if TYPE_CHECKING:
    from pata.experiments._run import run
    from pata.experiments._sweep import sweep

__all__ = ["run", "sweep"]

__getattr__, __dir__ = on_first_use(__name__, {"run": "_run", "sweep": "_sweep"})
