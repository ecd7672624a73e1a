"""What a tactic must say: how it scores candidates, and what it needs for that."""

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass
from enum import IntEnum
from typing import ClassVar

from pata.acquisition._situation import Candidates, Situation
from pata.support import Array


class Needs(IntEnum):
    """Each includes those before it."""

    NOTHING = 0
    HISTORY = 1  # the configurations tried so far
    MODEL = 2  # a fit of any model
    LATENT_GP = 3  # a fit of the latent GP


@dataclass
class Utility(ABC):
    """One tactic in one situation. A subclass's further fields are its options, with defaults."""

    situation: Situation

    reason: ClassVar[str]  # completes the sentence "These suggestions ..."
    needs: ClassVar[Needs] = Needs.LATENT_GP
    refines = False  # whether to search on around the best candidates
    most_scored = math.inf  # If there are more candidates, only some are scored.
    is_design: ClassVar[bool] = False  # whether it makes its own candidates
    for_own_model: ClassVar["type[Utility] | None"] = None  # serves a model of the user's own
    by_configuration: ClassVar["type[Utility] | None"] = None  # serves pata's other models

    @abstractmethod
    def scores(self, candidates: Candidates) -> Array:
        """One for each candidate; higher is better."""

    def candidates(self) -> Candidates:
        """What to choose among, unless a search of the latent space replaces it."""
        return self.situation.free_candidates()
