"""APLV-GP, which adapts to a task in one forward pass; its baselines; and agents built on it."""

from typing import TYPE_CHECKING

from pata._lazy import on_first_use

if TYPE_CHECKING:
    from pata.aplv._models import DKL, EMAML, GP, NP, AmortizedGP, NoAdaptation, NonBayesian
    from pata.aplv.agents._a2c import A2C
    from pata.aplv.agents._planner import Planner
    from pata.aplv.agents._q_learning import QLearning
    from pata.aplv.worlds._images import Images
    from pata.aplv.worlds._predator import Predator
    from pata.aplv.worlds._traps import Traps
    from pata.aplv.worlds._treasures import Treasures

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

__getattr__, __dir__ = on_first_use(
    __name__,
    dict.fromkeys(__all__, "_models")
    | {
        "A2C": "agents._a2c",
        "Planner": "agents._planner",
        "QLearning": "agents._q_learning",
        "Images": "worlds._images",
        "Predator": "worlds._predator",
        "Traps": "worlds._traps",
        "Treasures": "worlds._treasures",
    },
)
