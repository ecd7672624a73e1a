"""What a run costs, and any utility per that cost."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cache
from typing import Any

import numpy as np

from pata.acquisition._situation import Candidates
from pata.acquisition._utility import Utility
from pata.models import MetaGP
from pata.support import Array, InputError, as_number, is_number, require_function
from pata.tasks import Choice, Config, Expression, Pool, Schema, Space, schema_of


@dataclass(frozen=True)
class CostColumn:
    """The costs that a table lists. That of any other configuration is predicted from them."""

    name: str
    configs: list[Config]
    costs: list[float]
    is_of_results: bool  # rather than of a pool, so that further results bring further costs

    def with_rows(self, configs: Sequence[Config], costs: Sequence[float]) -> "CostColumn":
        """Each of these configurations has the mean of its rows, in place of any earlier cost."""
        rows: dict[frozenset[Any], list[float]] = {}
        for config, cost in zip(configs, costs, strict=True):
            rows.setdefault(frozenset(config.items()), []).append(cost)
        every = {frozenset(config.items()): config for config in (*self.configs, *configs)}
        listed = self._listed | {key: float(np.mean(own)) for key, own in rows.items()}
        return replace(self, configs=[*every.values()], costs=[listed[key] for key in every])

    def over(self, space: Space | Pool) -> Callable[[Config], float]:
        listed = self._listed

        @cache
        def model() -> MetaGP:
            logs: list[Any] = np.log(self.costs).tolist()
            return MetaGP().fit(logs, self.configs, space=space)

        return lambda config: (
            listed.get(frozenset(config.items()))
            or float(np.exp(model().task(config).predict().mean.item()))
        )

    @property
    def _listed(self) -> dict[frozenset[Any], float]:
        return {
            frozenset(c.items()): cost for c, cost in zip(self.configs, self.costs, strict=True)
        }


Cost = Callable[[Config], float] | CostColumn | str


def cost_function(cost: Cost, space: Space | Pool) -> Callable[[Config], float]:
    """It checks each cost that it returns."""
    cost = cost.over(space) if isinstance(cost, CostColumn) else cost
    given = _linear(cost, schema_of(space)) if isinstance(cost, str) else cost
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
