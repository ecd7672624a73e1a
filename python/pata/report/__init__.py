"""One self-contained HTML page for a study, a table, a run or a sweep; and its plots."""

from typing import TYPE_CHECKING

from pata._lazy import on_first_use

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

# On first use, so that a sweep's curves do not load the model.
__getattr__, __dir__ = on_first_use(
    __name__,
    {
        "plot_latent_space": "_study_plots",
        "plot_learning_curve": "_study_plots",
        "plot_predictions": "_study_plots",
        "plot_utility": "_study_plots",
        "plot_validation": "_study_plots",
        "write": "_page",
    },
)
