"""The one step from a study's state to its picks. It changes nothing, so reports take it too."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

from pata.acquisition import (
    TASKS_FOR_A_MODEL,
    UTILITIES,
    Candidates,
    Needs,
    OwnTactic,
    PerCost,
    Scored,
    Situation,
    Tactic,
    Utility,
    follow_up,
    make_utility,
    search,
    searches_latent_space,
    spread_out,
    stand_in,
    utility_class,
    without_copies,
)
from pata.goals import GoalUtility
from pata.study._ledger import Event
from pata.study._state import State
from pata.study._view import StudyView
from pata.support import Array, InputError, as_array
from pata.tasks import Config

_EXACT_PICKS = 5


class Pick(NamedTuple):
    config: Config
    scored: Scored  # what it was chosen among
    reason: str  # completes the sentence "These suggestions ..."


def choose(state: State, count: int, *, is_thorough: bool = False) -> Iterator[Pick]:
    """Each pick is made as if those before it were pending. Raises `ExhaustedError` on the way.

    In a large batch, a model scores again only each time that the batch has grown by half.
    """
    made = 0
    while made < count:
        utility = study_utility(state)
        found, has_model = [search(utility, is_thorough=is_thorough)], utility.needs >= Needs.MODEL
        if has_model and not (state.setup.replicates or state.setup.goal):
            found = [spread_out(found[0], utility.situation)]
        elif has_model and not state.setup.replicates:
            found = [without_copies(found[0], utility.situation)]
        if has_model and made >= _EXACT_PICKS and found[0].candidates.region is None:
            found += follow_up(found[0], utility.situation, min(made // 2, count - made - 1))
        for scored in found:
            config = state.setup.domain.config(scored.candidates.table[scored.best])
            yield Pick(config, scored, _reason(state))
            state, made = state.after(Event("ask", config)), made + 1


def study_utility(state: State) -> Utility:
    """That of the study's tactic, per cost if it has one. A design ignores costs."""
    utility = utility_for(state, state.setup.tactic)
    if state.setup.cost is None or utility.is_design:
        return utility
    return PerCost(utility.situation, utility, state.setup.cost_of)


def utility_for(state: State, tactic: Tactic | OwnTactic) -> Utility:
    """The tactic's utility in this state. The model is fitted first, if it will be needed."""
    situation = state.situation()

    def fitted(kind: type[Utility]) -> Situation:
        if kind.needs == Needs.LATENT_GP or searches_latent_space(kind, situation):
            return replace(situation, fitted=state.latent_fit())
        return replace(situation, fitted=state.fit()) if kind.needs == Needs.MODEL else situation

    if not isinstance(tactic, Tactic):
        return _OwnUtility(fitted(_OwnUtility), tactic, StudyView(state))
    tactic = stand_in(tactic, situation)
    if _seeks_goals(state, tactic):
        return GoalUtility(fitted(GoalUtility), state.setup.goal)
    kind: type[Utility] | None = UTILITIES[tactic.name]
    if kind and kind.by_configuration and not searches_latent_space(kind, situation):
        kind = utility_class(tactic.name, state.fit().model_name)
    assert kind is not None  # The setup was checked.
    return make_utility(kind, fitted(kind), tactic)


def _seeks_goals(state: State, tactic: Tactic) -> bool:
    return bool(state.setup.goal) and tactic.name == "auto"


def _reason(state: State) -> str:
    if not isinstance(tactic := state.setup.tactic, Tactic):
        return _OwnUtility.reason
    kind = UTILITIES[tactic.name]
    if kind.needs > Needs.NOTHING and len(state.ledger.tasks) < TASKS_FOR_A_MODEL:
        return "are spread out, as there are too few tasks for a model"
    per_cost = ", for what they cost" * (state.setup.cost is not None and not kind.is_design)
    if _seeks_goals(state, tactic):
        return GoalUtility.reason + per_cost
    is_latent = state.setup.needs_latent_gp
    return f"{kind.reason}{per_cost} (the tactic {tactic.name}{', on the latent GP' * is_latent})"


@dataclass
class _OwnUtility(Utility):
    tactic: OwnTactic
    view: StudyView

    reason = "score highest under your own tactic"
    needs = Needs.NOTHING  # Its view fits the model if the tactic asks for it.

    def __post_init__(self) -> None:
        self.refines = getattr(self.tactic, "refine", False) is True

    def scores(self, candidates: Candidates) -> Array:
        configs = [self.situation.domain.config(row) for row in candidates.table]
        scores = as_array("the tactic's scores", self.tactic.scores(configs, self.view))
        if scores.shape != (len(configs),):
            raise InputError(
                f"the tactic's scores have shape {scores.shape}; they must be ({len(configs)},)"
            )
        return scores
