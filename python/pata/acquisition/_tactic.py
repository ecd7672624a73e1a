"""The names and options of the built-in tactics."""

from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass, fields
from typing import Any

from pata._checks import as_count, as_number, as_option, listing
from pata._errors import InputError

DESIGNS = ("uniform", "lhs", "sobol")
ROLLOUT_TACTICS = ("var", "emc", "emoc", "mi", "imse")
NAMES = ("auto", "gsls", "gscs", "gmm", *ROLLOUT_TACTICS, "rdn", *DESIGNS)
FOR_ANY_MODEL = ("auto", "var", "gscs", "rdn", *DESIGNS)
METRICS = ("euclidean", "manhattan", "chebyshev", "minkowski")
PROPAGATIONS = ("mean", "moments")

_USERS = {
    "metric": ("gsls", "gscs"),
    "p": ("gsls", "gscs", "emc", "emoc"),
    "horizon": ("auto", *ROLLOUT_TACTICS),
    "propagation": ("auto", *ROLLOUT_TACTICS),
    "rank": ("mi",),
    "size": ("lhs",),
}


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
        object.__setattr__(self, "name", as_option("tactic", self.name, NAMES))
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
            if self.name not in _USERS[field.name]:
                raise InputError(
                    f"{field.name} has no effect on the tactic {self.name!r}; "
                    f"it is an option of {listing(_USERS[field.name])}"
                )
            object.__setattr__(self, field.name, checks[field.name](value))
        if self.p is not None and self.name in _USERS["metric"] and self.metric != "minkowski":
            raise InputError(f"p has no effect on {self.name!r} without metric='minkowski'")


def takes(name: str, option: str) -> bool:
    return name in _USERS[option]
