"""One self-contained HTML page for a study, a table, a run or a sweep; and its plots."""

import lazy_loader

# The stub beside this file lists these, and what else pata's other packages may use.
__all__ = [
    "plot_latent_space",
    "plot_learning_curve",
    "plot_predictions",
    "plot_utility",
    "plot_validation",
    "write",
]
__getattr__, __dir__ = lazy_loader.attach_stub(__name__, __file__)[0], __all__.copy
