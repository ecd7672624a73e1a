"""Simulated experiments: what `pata run` and `pata sweep` do, for scripts."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from pata.experiments._run import run
    from pata.experiments._sweep import sweep

__all__ = ["run", "sweep"]


def __getattr__(name: str) -> Any:
    # On first use, so that reading the settings does not load PyTorch.
    if name in __all__:
        return getattr(import_module(f"{__name__}._{name}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
