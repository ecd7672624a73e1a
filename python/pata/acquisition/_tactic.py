"""A built-in tactic with its options, and the utility that serves it in a situation."""

from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass, fields
from typing import Any, Protocol

from numpy.typing import ArrayLike

from pata import models
from pata.acquisition._registry import UTILITIES
from pata.acquisition._situation import Situation
from pata.acquisition._utility import Needs, Utility
from pata.support import InputError, as_count, as_number, as_option, has_methods, listing
from pata.tasks import Config

TASKS_FOR_A_MODEL = 2  # One task says nothing about how systems differ.
METRICS = ("euclidean", "manhattan", "chebyshev", "minkowski")
PROPAGATIONS = ("mean", "moments")


@dataclass(frozen=True)
class Tactic:
    """A built-in tactic with options. Without options, its name will do.

    name: `auto`, `gsls`, `gscs`, `gmm`, `var`, `emc`, `emoc`, `mi`, `imse`, `rdn`, `uniform`,
        `lhs` or `sobol`.
    metric: of `gsls` and `gscs`: euclidean (default), manhattan, chebyshev or minkowski.
    p: the norm of `emc` and `emoc`, or Minkowski's exponent (default 2).
    horizon: how many predicted steps of a trajectory are scored (default 5; `auto` 30).
    propagation: predict them by the `"mean"` (default) or by matching `"moments"`.
    rank: approximates `mi` through this many landmarks, for large sets of candidates.
    size: the points in each Latin hypercube of `lhs` (default 8); best set to your budget.
    """

    name: str
    _: KW_ONLY
    metric: str | None = None
    p: float | None = None
    horizon: int | None = None
    propagation: str | None = None
    rank: int | None = None
    size: int | None = None

    def __post_init__(self) -> None:
        object.__setattr__(self, "name", as_option("tactic", self.name, UTILITIES))
        checks: dict[str, Callable[[Any], Any]] = {
            "metric": lambda value: as_option("metric", value, METRICS),
            "p": lambda value: as_number("p", value, above=0, most=100),
            "horizon": lambda value: as_count("horizon", value),
            "propagation": lambda value: as_option("propagation", value, PROPAGATIONS),
            "rank": lambda value: as_count("rank", value, most=4096),
            "size": lambda value: as_count("size", value, most=1_000_000),
        }
        for field in fields(self)[1:]:
            if (value := getattr(self, field.name)) is None:
                continue
            if not takes(self.name, field.name):
                users = (name for name in UTILITIES if takes(name, field.name))
                raise InputError(
                    f"{field.name} has no effect on the tactic {self.name!r}; "
                    f"it is an option of {listing(users)}"
                )
            object.__setattr__(self, field.name, checks[field.name](value))
        if self.p is not None and takes(self.name, "metric") and self.metric != "minkowski":
            raise InputError(f"p has no effect on {self.name!r} without metric='minkowski'")


def takes(name: str, option: str) -> bool:
    return option in UTILITIES[name].__dataclass_fields__


def utility_class(name: str, model: str | None) -> type[Utility] | None:
    """The form of a tactic that suits a `Learner.chosen_model`; None if there is none."""
    kind = UTILITIES[name]
    if kind.needs < Needs.LATENT_GP or model == models.LATENT:
        return kind
    return kind.for_own_model if model == models.OWN else kind.by_configuration or kind


def make_utility(kind: type[Utility], situation: Situation, tactic: object) -> Utility:
    """With those options of the tactic that it takes."""
    options = {field.name: getattr(tactic, field.name, None) for field in fields(kind)[1:]}
    return kind(situation, **{name: value for name, value in options.items() if value is not None})


def stand_in(tactic: Tactic, situation: Situation) -> Tactic:
    """A study begins with a Sobol point, and then the farthest ones, until it has a model."""
    needs = UTILITIES[tactic.name].needs
    if needs >= Needs.HISTORY and len(situation.taken) == 0:
        return Tactic("sobol")
    if needs >= Needs.MODEL and len(situation.family.tasks) < TASKS_FOR_A_MODEL:
        return Tactic("gscs")
    return tactic


class OwnTactic(Protocol):
    """What a tactic of your own must have. With `refine = True` it is searched as `auto` is."""

    def scores(self, configs: list[Config], study: Any, /) -> ArrayLike:
        """One finite utility per configuration; higher is better. `study` is a `StudyView`."""


def as_tactic(value: Any) -> Tactic | OwnTactic:
    tactic = Tactic(value) if isinstance(value, str) else value
    if not isinstance(tactic, Tactic) and not has_methods(tactic, "scores"):
        raise InputError(
            f"tactic is {tactic!r}; it must be a name, a pata.Tactic, or an object with the "
            "method scores(configs, study)"
        )
    return tactic
