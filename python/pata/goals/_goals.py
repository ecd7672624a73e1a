"""The goals that a user can state. Each is about one number that a run yields."""

from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass
from typing import Any

import numpy as np

from pata.models import Mixture
from pata.support import (
    Array,
    InputError,
    as_count,
    as_number,
    by_name,
    did_you_mean,
    entry_names,
    listing,
    places_of,
    require_function,
)
from pata.tasks import Layout, Probe, as_probe

Of = int | str | Callable[[Array], float]


class Goal:
    """The number is an output, averaged over the inputs `at`; or a function of the outputs."""

    of: Of
    at: Any

    def __post_init__(self) -> None:
        if callable(self.of):
            require_function("of", self.of, "outputs")
        elif not isinstance(self.of, str):
            object.__setattr__(self, "of", as_count("of", self.of, least=0))

    @property
    def _sought(self) -> tuple[float, float]:
        """The range of values that would fulfil it."""
        raise NotImplementedError

    def _column(self, layout: Layout) -> int:
        names = layout.names[1] or ()
        if isinstance(self.of, int) and self.of < layout.outputs:
            return self.of
        if isinstance(self.of, str) and len(places := places_of(self.of, names)) == 1:
            return places[0]
        raise InputError(
            f"the goal is of {self.of!r}{did_you_mean(self.of, names)}, but the outputs are "
            f"{listing(names or range(layout.outputs))}"
        )

    def _name(self, layout: Layout) -> str:
        if callable(self.of):
            name = getattr(self.of, "__name__", "")
            return name if name.isidentifier() else "goal"
        return layout.titles[1][self._column(layout)]

    def _probe(self, layout: Layout) -> Probe | None:
        if (at := self.at) is None:
            return None
        if layout.kind.is_dynamical:
            return layout.conform_probe(as_probe(at))
        if layout.inputs == 0:
            raise InputError("the goal has at=, but plain results have no inputs")
        if entry_names(at) and not hasattr(at, "columns"):
            if layout.names[0] is None:
                raise InputError(f"at names {listing(at.keys())}; the inputs are unnamed")
            values = by_name("at", at, layout.names[0]).values()
            at = np.column_stack(np.broadcast_arrays(*map(np.atleast_1d, values)))
        if isinstance(at, str) or (isinstance(at, np.ndarray) and at.dtype.kind == "U"):
            raise InputError(f"at is {self.at!r}; it takes numbers, in the unit of the input")
        is_point = np.ndim(at) == 0 or (np.shape(at) == (layout.inputs,))
        return as_probe(layout.as_inputs("at", np.reshape(at, (1, -1)) if is_point else at))

    def _values(self, runs: Array, layout: Layout) -> Array:
        """Of each of (N, points, E) runs."""
        if not callable(self.of):
            return runs[:, :, self._column(layout)].mean(axis=1)
        where = f"on predicted outputs of shape {runs.shape[1:]}"
        try:
            results = [self.of(run) for run in runs.copy()]
        except Exception as error:
            raise InputError(f"the goal's function fails {where}: {error!r}") from error
        try:
            values = np.array(results, dtype=float).reshape(len(runs))
        except (TypeError, ValueError):
            raise InputError(
                f"the goal's function returns {results[0]!r} {where}; it must return one number"
            ) from None
        for row in np.flatnonzero(~np.isfinite(values))[:1]:
            raise InputError(
                f"the goal's function returns {results[row]} {where}; it must return a "
                "finite number. If it needs positive outputs, put them on a log scale, or give "
                "output_bounds a low end above zero"
            )
        return values


class Objective(Goal):
    """It turns its number into a merit, of which more is better."""

    # The model's errors are widened by this when it picks. Gaussian tails are too thin for the
    # best of a real family, and plain expected improvement then dwells on a fair one: on measured
    # reactions, its regret is a quarter higher.
    _boldness = 2.0

    def _merit(self, number: Mixture, *, caution: float = 0.0) -> Array:
        """The mean, less `caution` standard deviations."""
        raise NotImplementedError

    def _gain(self, number: Mixture, merit: float) -> Array:
        """The expected improvement on that merit."""
        raise NotImplementedError


@dataclass(frozen=True, eq=False)
class Maximize(Objective):
    """Seek the configuration with the highest value.

    of: an output's index or name, or a function from a run's outputs, (n, E), to a number. For a
        dynamical system, the outputs are its predicted path under the study's probe.
    at: the inputs at which the outputs are taken; by default those of the study's probe, or of the
        runs so far. An output is averaged over them.
    """

    of: Of = 0
    _: KW_ONLY
    at: Any = None

    @property
    def _sought(self) -> tuple[float, float]:
        return np.inf, np.inf

    def _merit(self, number: Mixture, *, caution: float = 0.0) -> Array:
        return number.mean - caution * number.sd

    def _gain(self, number: Mixture, merit: float) -> Array:
        return number.excess(merit)


@dataclass(frozen=True, eq=False)
class Minimize(Objective):
    """Seek the configuration with the lowest value. `of` and `at` are as for `Maximize`."""

    of: Of = 0
    _: KW_ONLY
    at: Any = None

    @property
    def _sought(self) -> tuple[float, float]:
        return -np.inf, -np.inf

    def _merit(self, number: Mixture, *, caution: float = 0.0) -> Array:
        return -number.mean - caution * number.sd

    def _gain(self, number: Mixture, merit: float) -> Array:
        return number.negated().excess(merit)


@dataclass(frozen=True, eq=False)
class Target(Objective):
    """Seek a configuration that gives `value`. `of` and `at` are as for `Maximize`."""

    value: float
    of: Of = 0
    _: KW_ONLY
    at: Any = None

    _boldness = 1.0  # Wider errors would only make a hit less likely.

    def __post_init__(self) -> None:
        object.__setattr__(self, "value", as_number("value", self.value))
        super().__post_init__()

    @property
    def _sought(self) -> tuple[float, float]:
        return self.value, self.value

    def _merit(self, number: Mixture, *, caution: float = 0.0) -> Array:
        return -number.excess(self.value) - number.negated().excess(-self.value)

    def _gain(self, number: Mixture, merit: float) -> Array:
        """A triangle around the value is a sum of three ramps."""
        if merit >= 0:
            return np.zeros(len(number.means))
        # Ramps that rise away from the bulk are small, and so lose no digits.
        sides = [
            own.excess(centre + merit) - 2 * own.excess(centre) + own.excess(centre - merit)
            for own, centre in ((number, self.value), (number.negated(), -self.value))
        ]
        return np.maximum(np.where(number.mean < self.value, *sides), 0)


@dataclass(frozen=True, eq=False)
class Within(Goal):
    """A spec from `low` to `high`, of which one may be left out.

    Alone, it seeks the edge of the region that meets the spec. Beside other goals, it is a
    constraint on them. `of` and `at` are as for `Maximize`.
    """

    low: float | None = None
    high: float | None = None
    of: Of = 0
    _: KW_ONLY
    at: Any = None

    def __post_init__(self) -> None:
        for name, open_end in (("low", -np.inf), ("high", np.inf)):
            is_open = (end := getattr(self, name)) is None or (
                isinstance(end, float) and end == open_end
            )
            object.__setattr__(self, name, None if is_open else as_number(name, end))
        if self.low is None and self.high is None:
            raise InputError("Within needs a low end, a high end, or both")
        if self.low is not None and self.high is not None and self.low >= self.high:
            raise InputError(
                f"low is {self.low:g} and high is {self.high:g}; low must be below high"
            )
        super().__post_init__()

    @property
    def _sought(self) -> tuple[float, float]:
        return -np.inf if self.low is None else self.low, np.inf if self.high is None else self.high

    def _miss(self, number: Mixture) -> Array:
        """How many standard deviations its mean lies outside."""
        return np.abs(number.mean - number.mean.clip(*self._sought)) / (number.sd + 1e-300)

    def _chance(self, number: Mixture) -> Array:
        above = 1.0 if self.low is None else number.chance_above(self.low)
        below = 1.0 if self.high is None else number.negated().chance_above(-self.high)
        # The product keeps the tails' digits, which the exact difference loses.
        return np.maximum(above + below - 1, 1e-12 * above * below)


def as_goals(value: Any) -> tuple[Goal, ...]:
    goals = () if value is None else tuple(value) if isinstance(value, list | tuple) else (value,)
    if not all(isinstance(goal, Goal) for goal in goals):
        raise InputError(
            f"goal is {value!r}; it must be pata.Maximize(), Minimize(), Target(value) or "
            "Within(low, high), or a list of them"
        )
    return goals
