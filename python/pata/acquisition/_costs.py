"""What a run costs, and any utility per that cost."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from pata.acquisition._situation import Candidates
from pata.acquisition._utility import Utility
from pata.support import Array, InputError, as_number, is_number, require_function
from pata.tasks import Choice, Config, Expression, Schema

Cost = Callable[[Config], float] | str


def cost_function(cost: Cost, schema: Schema) -> Callable[[Config], float]:
    """It checks each cost that it returns."""
    given = _linear(cost, schema) if isinstance(cost, str) else cost
    require_function("cost", given, "config")

    def checked(config: Config) -> float:
        try:
            value = given(dict(config))
        except Exception as error:
            raise InputError(f"the cost fails for {config}: {error!r}") from error
        is_plain = type(value) is float and 0 < value < np.inf
        return value if is_plain else as_number(f"the cost of {config}", value, above=0)

    return checked


def _linear(text: str, schema: Schema) -> Callable[[Config], float]:
    *factors, constant = Expression("the cost", text, [*schema.parameters]).linear_form().tolist()
    used = [
        (name, factor) for name, factor in zip(schema.parameters, factors, strict=True) if factor
    ]
    for name, _ in used:
        if isinstance(own := schema.parameters[name], Choice) and not all(
            map(is_number, own.options)
        ):
            raise InputError(f"the cost {text!r} uses {name!r}, which is not a number")
    return lambda config: constant + sum(factor * config[name] for name, factor in used)


@dataclass
class PerCost(Utility):
    utility: Utility
    cost: Callable[[Config], float]

    def __post_init__(self) -> None:
        vars(self).update(
            {name: getattr(self.utility, name) for name in ("refines", "needs", "most_scored")}
        )
        self._floor: float | None = None

    def candidates(self) -> Candidates:
        return self.utility.candidates()

    def scores(self, candidates: Candidates) -> Array:
        scores = self.utility.scores(candidates)
        if self._floor is None:  # Dividing a negative score would favour what is dear.
            self._floor = min(float(scores.min()), 0.0)
        configs = map(self.situation.domain.config, candidates.table)
        return (scores - self._floor) / [*map(self.cost, configs)]
