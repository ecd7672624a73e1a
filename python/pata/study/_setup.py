"""The arguments of a study, checked."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Protocol

import numpy as np
from numpy.typing import ArrayLike

from pata.acquisition import (
    MOST_CANDIDATES,
    SECS,
    UTILITIES,
    Cost,
    Domain,
    Tactic,
    cost_function,
    utility_class,
)
from pata.goals import Goal, as_goals
from pata.models import Learner, as_learner
from pata.support import InputError, as_count, as_flag, has_methods, listing
from pata.tasks import Config, Pool, Probe, Space, as_probe, is_feasible, pool_within, schema_of


class OwnTactic(Protocol):
    """What a tactic of your own must have. With `refine = True` it is searched as `auto` is."""

    def scores(self, configs: list[Config], study: Any, /) -> ArrayLike:
        """One finite utility per configuration; higher is better. `study` is a `StudyView`."""


@dataclass(frozen=True)
class Setup:
    space: Space | Pool
    tactic: Tactic | OwnTactic
    learner: Learner
    candidates: int | SECS | None
    probe: Probe | None
    seed: int
    replicates: bool = False
    goals: tuple[Goal, ...] = ()
    cost: Cost | None = None

    @cached_property
    def domain(self) -> Domain:
        return Domain(self.space)

    @classmethod
    def checked(
        cls,
        space: Any,
        tactic: Any,
        model: Any,
        candidates: Any,
        probe: Any,
        seed: Any,
        replicates: Any,
        goal: Any,
        cost: Any,
    ) -> "Setup":
        schema_of(space)
        tactic = Tactic(tactic) if isinstance(tactic, str) else tactic
        if not isinstance(tactic, Tactic) and not has_methods(tactic, "scores"):
            raise InputError(
                f"tactic is {tactic!r}; it must be a name, a pata.Tactic, or an object with the "
                "method scores(configs, study)"
            )
        learner = as_learner(model)
        if not learner.has_latent_space:
            usable = [name for name in UTILITIES if utility_class(name, has_latent_space=False)]
            if isinstance(tactic, Tactic) and tactic.name not in usable:
                raise InputError(
                    f"the tactic {tactic.name!r} needs a MetaGP; with {type(model).__name__} use "
                    f"one of {listing(usable)}"
                )
            if isinstance(candidates, SECS):
                raise InputError("candidates=SECS() needs the embeddings of a MetaGP")
        if candidates is not None and not isinstance(candidates, SECS):
            if isinstance(space, Pool):
                raise InputError(
                    "candidates has no effect on a Pool, whose rows are the candidates"
                )
            candidates = as_count("candidates", candidates, most=MOST_CANDIDATES)
        seed = np.random.default_rng().integers(2**63) if seed is None else seed
        probe = None if probe is None else as_probe(probe)
        if as_flag("replicates", replicates) and isinstance(candidates, SECS):
            raise InputError("replicates has no effect with SECS, which finds only new candidates")
        seed = as_count("seed", seed, least=0)
        setup = cls(
            space, tactic, learner, candidates, probe, seed, bool(replicates), as_goals(goal), cost
        )
        if setup.goals and isinstance(candidates, SECS):
            raise InputError("a goal needs candidates among the configurations, not those of SECS")
        if cost is not None:
            cost_function(cost, setup.domain.schema)
        return setup

    @cached_property
    def cost_of(self) -> Callable[[Config], float]:
        assert self.cost is not None
        return cost_function(self.cost, self.domain.schema)

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "cost_of"}

    def affording(self, allowance: float) -> "Setup":
        """With only those configurations that cost at most so much."""
        if isinstance(old := self.space, Pool):
            rows = [config for config in old.configs if self.cost_of(config) <= allowance]
            return replace(self, space=pool_within(schema_of(old), rows))
        allowed = old.feasible or bool

        def feasible(config: Config) -> bool:
            return is_feasible(allowed, config) and self.cost_of(config) <= allowance

        return replace(
            self, space=Space(old.parameters, constraints=old.constraints, feasible=feasible)
        )
