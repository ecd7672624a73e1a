"""Finds the best control sequence: by sampling, and then by Gauss-Newton steps.

Sampling is the cross-entropy method with smooth noise (Pinneri and others, "Sample-efficient
Cross-Entropy Method for Real-time Planning"). It finds the right swing, but is too rough to hold
a balance. Plans are scaled so that the bounds are -1 and 1.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from pata.control._newton import DAMPINGS, Walls, damped_steps, quadratic_model
from pata.control._objective import Objective
from pata.support import Array

SAMPLES, ROUNDS = 96, 3
_ELITES = 10
_FIRST_ROUNDS = 4  # times as many, where there is no earlier plan
_POLISHES = 8
_SETTLED = 0.003  # of the cost: a step that gains less is the last
_MOST_DIRECTIONS = 32  # in which the cost's curvature is measured
_NUDGE, _BEND = 1e-5, 2e-3  # for the paths' slopes, and for the cost's curvature
_LENGTHS = np.array([1.0, 0.5, 0.2])[:, None, None]
_STIFF = 1e3  # the bounds, beside the cost


@dataclass(frozen=True)
class Planner:
    paths: Callable[[Array], Array]  # from (N, H, K) plans to (N, H, D)
    objective: Objective

    def best(self, guess: Array, generator: np.random.Generator, *, is_first: bool) -> Array:
        """The guess is polished beside the best sample, which may only look better at first."""
        sampled = self._sampled(guess, generator, ROUNDS * (_FIRST_ROUNDS if is_first else 1))
        plans = np.array([guess] if (sampled == guess).all() else [guess, sampled])
        before = np.full(len(plans), np.inf)
        for done in range(_POLISHES):
            plans, costs = self._polished(plans)
            gains = np.subtract(before, costs, where=np.isfinite(costs), out=np.zeros(len(costs)))
            # A plan stays while it is the best, or gains fast enough to become so.
            kept = ~(costs - costs.min() > 2 * gains) if done else np.isfinite(costs)
            if not kept.any() or not (gains[kept] > _SETTLED * abs(costs[kept])).any():
                break
            if done < _POLISHES - 1:
                plans, before = plans[kept], costs[kept]
        return plans[costs.argmin()]

    def _sampled(self, guess: Array, generator: np.random.Generator, rounds: int) -> Array:
        elites, mean, spread = guess[None], guess, np.full(guess.shape, 0.7)
        for _ in range(rounds):
            noise = _smooth_noise(generator, SAMPLES - len(elites), *guess.shape)
            plans = np.concatenate([elites, mean + spread * noise]).clip(-1, 1)
            elites = plans[
                self.objective(self.paths(plans), plans).argsort(kind="stable")[:_ELITES]
            ]
            mean, spread = elites.mean(axis=0), 0.8 * elites.std(axis=0) + 0.2 * spread
        return elites[0]

    def _polished(self, plans: Array) -> tuple[Array, Array]:
        """One step from each plan. The dynamics are linearised, and the cost is not."""
        shape, size = plans.shape[1:], plans[0].size
        nudges = np.where(plans > 0, -_NUDGE, _NUDGE).reshape(len(plans), size, 1)
        moves = np.pad(nudges * np.eye(size), ((0, 0), (1, 0), (0, 0)))
        found = self.paths((plans.reshape(-1, 1, size) + moves).reshape(-1, *shape))
        found = found.reshape(len(plans), size + 1, *found.shape[1:])
        slopes = (found[:, 1:] - found[:, :1]) / nudges[..., None]
        trials = np.array([*map(self._trials, plans, found[:, 0], slopes)])
        flat = trials.reshape(-1, *shape)
        costs = self.objective(self.paths(flat), flat).reshape(trials.shape[:2])
        return trials[range(len(plans)), costs.argmin(axis=1)], costs.min(axis=1)

    def _trials(self, plan: Array, path: Array, slopes: Array) -> Array:
        """The plan, and steps from it of several lengths and dampings."""
        flat, slopes = plan.ravel(), slopes.reshape(plan.size, -1)

        def costs_of(moves: Array) -> Array:
            paths = path + (moves @ slopes).reshape(-1, *path.shape)
            return self.objective.costs(paths, plan + moves.reshape(-1, *plan.shape))

        # Unstable dynamics make early controls far stronger than late ones.
        strengths = np.linalg.norm(slopes, axis=1) + 1e-300
        reach = _BEND * (np.median(strengths) / strengths).clip(1e-6, 1)
        axes = _directions(*plan.shape) * reach
        if not np.isfinite(axes).all() or (model := quadratic_model(costs_of, axes)) is None:
            return plan[None].repeat(1 + len(_LENGTHS) * DAMPINGS.size, axis=0)
        size = model[1].diagonal().max() + _BEND * np.abs(model[0]).max() + 1e-100
        walls = Walls(axes, -1 - flat, 1 - flat, _STIFF * size / reach**2)
        if (own := self.objective.walls(path, axes @ slopes)) is not None:
            walls = Walls(*map(np.hstack, zip(walls, own, strict=True)))
            size += 1e-7 * (own.slopes**2 @ own.stiffness).max()  # It keeps the solve well posed.
        steps = (_LENGTHS * damped_steps(*model, size, walls) @ axes).reshape(-1, len(flat))
        return np.vstack([flat, flat + steps]).clip(-1, 1).reshape(-1, *plan.shape)


def _directions(steps: int, controls: int) -> Array:
    """Each control at each step. In a long plan, later steps move together in growing blocks."""
    count = min(steps, max(_MOST_DIRECTIONS // controls, 3))
    edges = np.arange(count) + np.floor((steps - count) * (np.arange(count) / count) ** 3)
    blocks = (
        np.searchsorted(edges, np.arange(steps), side="right") == np.arange(1, count + 1)[:, None]
    )
    return np.kron(blocks, np.eye(controls))


def _smooth_noise(generator: np.random.Generator, count: int, steps: int, controls: int) -> Array:
    """Of unit variance. Its power falls with the frequency, at a different rate in each sample."""
    waves = np.cos(np.pi * np.outer(np.arange(steps) + 0.5, np.arange(steps)) / steps)
    sizes = (1.0 + np.arange(steps)) ** -generator.uniform(0, 1, (count, 1))
    sizes /= np.sqrt((sizes**2 * (waves**2).mean(axis=0)).sum(axis=1, keepdims=True))
    return waves @ (sizes[:, :, None] * generator.normal(size=(count, steps, controls)))
