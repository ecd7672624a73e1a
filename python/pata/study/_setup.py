"""A study's space and options, checked against each other."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, cast

import numpy as np

from pata.acquisition import SECS, UTILITIES, Domain, Needs, Tactic, cost_function, utility_class
from pata.models import OWN, Learner, Logarithms, as_learner
from pata.study._ledger import Event, Ledger
from pata.study._options import Options
from pata.support import InputError, listing
from pata.tasks import (
    Config,
    Data,
    Family,
    Layout,
    Pool,
    Samples,
    Space,
    checked_task,
    is_feasible,
    kind_of,
    pool_within,
    schema_of,
)


@dataclass(frozen=True)
class Setup(Options):
    space: Space | Pool
    logarithms: Logarithms = field(default_factory=Logarithms)  # for whichever model it is given
    whole_domain: Domain | None = None  # where the space is only what can still be afforded

    def __post_init__(self) -> None:
        schema_of(self.space)
        super().__post_init__()
        object.__setattr__(self, "model", self.learner.model)
        if self.seed is None:
            object.__setattr__(self, "seed", int(np.random.default_rng().integers(2**63)))
        if self.learner.chosen_model(None) == OWN:
            self._require_no_latent_space()
        if isinstance(self.candidates, int) and isinstance(self.space, Pool):
            raise InputError("candidates has no effect on a Pool, whose rows are the candidates")
        if isinstance(self.candidates, SECS) and self.replicates:
            raise InputError("replicates has no effect with SECS, which finds only new candidates")
        if isinstance(self.candidates, SECS) and self.goal:
            raise InputError("a goal needs candidates among the configurations, not those of SECS")
        if self.cost is not None:
            cost_function(self.cost, self.space)

    @cached_property
    def learner(self) -> Learner:
        learner = as_learner(self.model)
        return learner.on_log_scales(self.logarithms) if any(self.logarithms) else learner

    @property
    def needs_latent_gp(self) -> bool:
        """Whether it searches the embeddings, or has a tactic that no other model serves."""
        kind = utility_class(self.tactic.name, None) if isinstance(self.tactic, Tactic) else None
        is_latent = kind is not None and kind.needs == Needs.LATENT_GP
        return is_latent or (isinstance(self.candidates, SECS) and not (kind and kind.is_design))

    def learner_of(self, family: Family) -> Learner:
        """The latent GP models curves if the tactic needs it, unless they have gaps or bars."""
        if (
            family.tasks
            and self.needs_latent_gp
            and self.learner.chosen_model(family.layout) == "curves"
        ):
            is_whole = all(
                task.sd is None and np.isfinite(task.y).all()
                for task in cast(list[Samples], family.tasks)
            )
            return self.learner.of_latent_gp(family.layout) if is_whole else self.learner
        return self.learner

    @cached_property
    def domain(self) -> Domain:
        return Domain(self.space)

    @cached_property
    def cost_of(self) -> Callable[[Config], float]:
        assert self.cost is not None
        return cost_function(self.cost, self.space)

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "cost_of"}

    def checked(self, data: Data, layout: Layout | None) -> Data:
        """In that layout. It refuses data on which every later fit or ask would fail."""
        self.learner.require_learnable(task := checked_task("data", data, layout))
        if self.probe is not None:
            kind_of(task).layout.conform_probe(self.probe)
        return task

    def require_capacity(self, ledger: Ledger, events: Sequence[Event]) -> None:
        """Refuses more tasks than its model can take, if it needs one."""
        told = [event.data for event in events if event.kind == "tell" and event.data is not None]
        is_design = isinstance(self.tactic, Tactic) and UTILITIES[self.tactic.name].is_design
        if told and not is_design:
            self.learner.require_capacity(kind_of(told[0]).layout, len(ledger.tasks) + len(told))

    def affording(self, allowance: float) -> "Setup":
        """With only those configurations that cost at most so much."""
        if isinstance(old := self.space, Pool):
            rows = [config for config in old.configs if self.cost_of(config) <= allowance]
            return replace(self, space=pool_within(schema_of(old), rows), whole_domain=self.domain)
        allowed = old.feasible or bool

        def feasible(config: Config) -> bool:
            return is_feasible(allowed, config) and self.cost_of(config) <= allowance

        space = Space(old.parameters, constraints=old.constraints, feasible=feasible)
        return replace(self, space=space, whole_domain=self.domain)

    def _require_no_latent_space(self) -> None:
        usable = [name for name in UTILITIES if utility_class(name, OWN)]
        if isinstance(self.tactic, Tactic) and self.tactic.name not in usable:
            raise InputError(
                f"the tactic {self.tactic.name!r} needs a MetaGP; with "
                f"{type(self.model).__name__} use one of {listing(usable)}"
            )
        if isinstance(self.candidates, SECS):
            raise InputError("candidates=SECS() needs the embeddings of a MetaGP")
