"""APLV-GP, which adapts to a task in one forward pass; its baselines; and agents built on it."""

import lazy_loader

# The stub beside this file lists these, and what else pata's other packages may use.
__all__ = [
    "A2C",
    "DKL",
    "EMAML",
    "GP",
    "NP",
    "AmortizedGP",
    "Images",
    "NoAdaptation",
    "NonBayesian",
    "Planner",
    "Predator",
    "QLearning",
    "Traps",
    "Treasures",
]
__getattr__, __dir__ = lazy_loader.attach_stub(__name__, __file__)[0], __all__.copy
