"""APLV-GP, which adapts to a task in one forward pass, and its baselines."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from pata.aplv._models import DKL, EMAML, GP, NP, AmortizedGP, NoAdaptation, NonBayesian

__all__ = ["DKL", "EMAML", "GP", "NP", "AmortizedGP", "NoAdaptation", "NonBayesian"]


def __getattr__(name: str) -> Any:
    # On first use, so that the command's help does not load PyTorch.
    if name in __all__:
        return getattr(import_module(f"{__name__}._models"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
