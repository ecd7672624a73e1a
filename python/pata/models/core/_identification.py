"""The posterior over a system's unknown parameters, by adaptive importance sampling."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import scipy

from pata.models.core._importance import effective_size, tempered
from pata.support import Array, PredictionWarning, warn
from pata.tasks import Choice, Schema, log_offset

_DRAWS, _ROUNDS, _RESAMPLES = 256, 14, 64
_OVERHANG = 0.3  # of a parameter's range: a system may lie so far outside
_EDGES = np.array([0.05 - _OVERHANG, -_OVERHANG / 2, 1 + _OVERHANG / 2, 0.95 + _OVERHANG])
_ENOUGH = 0.25  # the share of the draws that must count


class Estimate(NamedTuple):
    """What a system's data shows of its parameters.

    config: each parameter's posterior mean, or for a choice its likeliest option.
    sd: its standard deviation, or for a choice the probability of another option.
    """

    config: dict[str, Any]
    sd: dict[str, float]


class Draws(NamedTuple):
    table: Array
    weights: Array

    def resampled(self, count: int) -> "Draws":
        """At most so many. Of several systematic resamples, it is the one whose means and spreads
        are truest. In their own order, evenly spaced Sobol points would all lie close together.
        """
        gaps = self.table - self.weights @ self.table
        scores = gaps / (
            np.sqrt(self.weights @ gaps**2) + 1e-9 * np.abs(self.table).max(0) + 1e-300
        )
        moments, generator = np.hstack([scores, scores**2 / 2]), np.random.default_rng(0)
        orders = generator.permuted(np.tile(np.arange(len(gaps)), (_RESAMPLES, 1)), axis=1)
        places = (np.arange(count) + 0.5) / count
        picks = [own[self.weights[own].cumsum()[:-1].searchsorted(places)] for own in orders]
        misfits = np.linalg.norm(moments[picks].mean(axis=1) - self.weights @ moments, axis=1)
        rows, hits = np.unique(picks[misfits.argmin()], return_counts=True)
        return Draws(self.table[rows], hits / count)


def draw_configurations(
    schema: Schema, row: Array, log_likelihood: Callable[[Array], Array] | None
) -> Draws:
    """With the parameters that are NaN in `row` drawn from their posterior.

    Their prior is flat over each range and somewhat beyond it.
    """
    unknown = np.flatnonzero(np.isnan(row))
    parameters = [list(schema.parameters.values())[column] for column in unknown]
    reach = np.array(
        [0.0 if isinstance(p, Choice) or log_likelihood is None else _OVERHANG for p in parameters]
    )
    even = scipy.stats.qmc.Sobol(len(unknown), rng=0).random(_DRAWS * (1 + (len(unknown) > 2)))

    def table_of(cube: Array) -> Array:
        table = np.tile(row, (len(cube), 1))
        for column, parameter, unit in zip(unknown, parameters, cube.T, strict=True):
            table[:, column] = _beyond(parameter, unit)
        return table

    cube, densities = -reach + (1 + 2 * reach) * even, np.zeros(len(even))
    if log_likelihood is None:
        return Draws(table_of(cube), np.full(len(cube), 1 / len(cube)))
    for turn in range(_ROUNDS):
        logs = log_likelihood(table := table_of(cube))
        weights = scipy.special.softmax(logs - densities)
        if effective_size(weights) >= _ENOUGH * len(cube):
            break
        chances = tempered(logs - densities, len(cube) / (10 if turn else 32))
        gaps = cube - (centre := chances @ cube)
        root = np.linalg.cholesky(gaps.T * chances @ gaps + 1e-14 * np.eye(len(unknown)))
        noise = scipy.stats.t.ppf(even, 5)  # Heavy tails keep the weights bounded.
        drawn = centre + noise @ root.T
        inside = (np.abs(drawn - 0.5) <= 0.5 + reach).all(axis=1)
        cube, densities = drawn[inside], scipy.stats.t.logpdf(noise[inside], 5).sum(axis=1)
    return Draws(table, weights)


def summary(schema: Schema, draws: Draws) -> Estimate:
    estimate = Estimate({}, {})
    for (name, parameter), values in zip(schema.parameters.items(), draws.table.T, strict=True):
        if isinstance(parameter, Choice):
            chances = np.bincount(values.astype(int), draws.weights)
            estimate.config[name] = parameter.options[int(chances.argmax())]
            estimate.sd[name] = float(max(1 - chances.max(), 0.0))
            continue
        mean = float(values[0] + draws.weights @ (values - values[0]))
        sd = float(np.sqrt(draws.weights @ (values - mean) ** 2))
        estimate.config[name], estimate.sd[name] = mean, sd
        low, near_low, near_high, high = _beyond(parameter, _EDGES)
        # Outside the range, the prior's end may be all that holds it.
        is_held = (mean < near_low and mean - 2 * sd < low) or (
            mean > near_high and mean + 2 * sd > high
        )
        if sd and is_held:
            warn(
                f"{name!r} comes out as {mean:.3g}, far outside its range of {parameter.low:g} to "
                f"{parameter.high:g}; the truth may lie farther still",
                PredictionWarning,
            )
    return estimate


def _beyond(parameter: Any, unit: Array) -> Array:
    """Values at places in a range, or outside it. Those of a positive range stay positive."""
    if isinstance(parameter, Choice):
        return np.floor(unit * len(parameter.options)).clip(0, len(parameter.options) - 1)
    low, high = parameter.low, parameter.high
    if (offset := log_offset(parameter)) is not None:
        return (low + offset) * ((high + offset) / (low + offset)) ** unit - offset
    values = low + unit * (high - low)
    if low > 0:
        values = np.where(
            unit < 0, low * np.exp(unit.clip(max=0) * min((high - low) / low, 4)), values
        )
    return values
