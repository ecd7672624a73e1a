"""One self-contained HTML page for a study, a table, a run or a sweep; and its plots."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from pata.report._page import write
    from pata.report._study_plots import (
        plot_latent_space,
        plot_learning_curve,
        plot_predictions,
        plot_utility,
        plot_validation,
    )

__all__ = [
    "plot_latent_space",
    "plot_learning_curve",
    "plot_predictions",
    "plot_utility",
    "plot_validation",
    "write",
]


def __getattr__(name: str) -> Any:
    # On first use, so that a sweep's curves do not load the model.
    if name in __all__:
        return getattr(
            import_module(f"{__name__}.{'_page' if name == 'write' else '_study_plots'}"), name
        )
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
