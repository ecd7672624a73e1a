"""Open-loop trajectories, against a loop that takes one step of one context at a time."""

from dataclasses import dataclass, replace

import numpy as np
import pytest

from gp.cases import KINDS, assert_close, make, random_cov
from gp.reference import central_differences, gauss_hermite, textbook_moments
from pata.gp import _native


@dataclass(frozen=True)
class Dynamics:
    angles: list
    feature_offset: np.ndarray
    feature_scale: np.ndarray
    change_offset: np.ndarray
    change_scale: np.ndarray

    @classmethod
    def random(cls, rng, states, angles):
        features = states + len(angles)
        return cls(
            angles,
            rng.normal(0, 0.2, features),
            rng.uniform(1.2, 2, features),
            rng.normal(0, 0.1, states),
            rng.uniform(0.2, 0.4, states),
        )

    def native(self):
        return _native.core.Dynamics(*vars(self).values())

    def encode(self, joints, control):
        """The GP's input for each row of [state, context]."""
        states, contexts = np.hsplit(joints, [len(self.change_scale)])
        features = np.hstack([states, np.cos(states[:, self.angles])])
        features[:, self.angles] = np.sin(states[:, self.angles])
        scaled = (features - self.feature_offset) / self.feature_scale
        return np.hstack([scaled, np.tile(control, (len(joints), 1)), contexts])


def problem(kind, rng, states, angles, controls, context):
    inputs = states + len(angles) + controls + context
    gp, dense = make(kind, rng, 14, inputs, states)
    return gp._core, dense, Dynamics.random(rng, states, angles), rng.normal(0, 0.5, states)


def mean_steps(dense, dynamics, state, controls, context):
    for control in controls:
        x = dynamics.encode(np.r_[state, context][None], control)
        state = state + dynamics.change_offset + dynamics.change_scale * dense.mean(x)[0]
        yield x[0]


def moment_steps(dense, dynamics, start, controls, context, context_cov, order):
    """Yields the mean input, then the mean and variance of f, then those of the next state."""
    states = len(start)
    mean, cov = np.r_[start, context], np.pad(context_cov, (states, 0))
    spread = np.eye(len(mean), states) * dynamics.change_scale
    for control in controls:
        nodes, weights = gauss_hermite(mean, cov, order)
        inputs = dynamics.encode(nodes, control)
        x = weights @ inputs
        weighted = weights[:, None] * (inputs - x)
        x_cov, with_x = (inputs - x).T @ weighted, (nodes - mean).T @ weighted
        f, f_cov, _ = textbook_moments(dense, x, x_cov)
        # Taking all three as jointly Gaussian, cov(joint, f) = cov(joint, x) dE[f] / dE[x].
        slope = central_differences(lambda at, c=x_cov: textbook_moments(dense, at, c)[0], x)
        shared = with_x @ slope @ spread.T
        noisy = f_cov + np.diag(dense.kernels.noise_variances)
        mean = mean + spread @ f + np.pad(dynamics.change_offset, (0, len(context)))
        cov = cov + spread @ noisy @ spread.T + shared + shared.T
        yield x, f, np.diag(f_cov), mean[:states], np.diag(cov)[:states]


def assert_moment_rollout(core, dense, dynamics, start, controls, contexts, cov, order=10):
    inputs, labels, states = core.moment_rollout(dynamics.native(), start, controls, contexts, cov)
    steps = [
        step
        for context in contexts
        for step in moment_steps(dense, dynamics, start, controls, context, cov, order)
    ]
    for part, expected in zip([inputs, *labels, *states], zip(*steps, strict=True), strict=True):
        assert_close(part, expected, atol=1e-9)


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("angles", [[], [1], [2, 0]])
@pytest.mark.parametrize(("count", "steps"), [(1, 1), (3, 8), (25, 3)])
def test_mean_rollout_matches_a_loop(kind, angles, count, steps, rng):
    core, dense, dynamics, start = problem(kind, rng, 3, angles, controls=1, context=2)
    controls, contexts = rng.normal(0, 0.5, (steps, 1)), rng.normal(0, 0.5, (count, 2))
    expected = [x for c in contexts for x in mean_steps(dense, dynamics, start, controls, c)]
    assert_close(core.mean_rollout(dynamics.native(), start, controls, contexts), expected)


@pytest.mark.parametrize("kind", KINDS)
def test_moment_rollout_with_an_angle_and_an_uncertain_context(kind, rng):
    case = problem(kind, rng, 2, [1], controls=1, context=2)
    controls, contexts = rng.normal(0, 0.5, (4, 1)), rng.normal(0, 0.5, (1, 2))
    assert_moment_rollout(*case, controls, contexts, 0.3 * random_cov(rng, 2), order=12)


@pytest.mark.parametrize("angles", [[], [2, 0]])
@pytest.mark.parametrize("variance", [0.0, 0.2])
def test_moment_rollout_with_no_angles_or_two(angles, variance, rng):
    case = problem("exact", rng, 3, angles, controls=2, context=1)
    controls, contexts = rng.normal(0, 0.5, (3, 2)), rng.normal(0, 0.5, (2, 1))
    assert_moment_rollout(*case, controls, contexts, np.array([[variance]]), order=12)


def test_moment_rollout_with_angles_spread_round_the_circle(rng):
    core, dense, dynamics, start = problem("exact", rng, 2, [0, 1], controls=1, context=1)
    dynamics = replace(dynamics, change_scale=np.array([1.2, 1.5]))
    controls, contexts = rng.normal(0, 0.5, (3, 1)), np.zeros((1, 1))
    assert_moment_rollout(core, dense, dynamics, start, controls, contexts, np.eye(1), order=40)


def test_moment_rollout_of_more_contexts_than_fit_a_panel(rng):
    case = problem("exact", rng, 1, [0], controls=1, context=1)
    controls, contexts = rng.normal(0, 0.5, (2, 1)), rng.normal(0, 0.5, (25, 1))
    assert_moment_rollout(*case, controls, contexts, np.array([[0.1]]), order=16)


def test_a_system_needs_neither_controls_nor_context(rng):
    core, dense, dynamics, start = problem("exact", rng, 2, [0], controls=0, context=0)
    controls, contexts = np.empty((3, 0)), np.empty((1, 0))
    expected = list(mean_steps(dense, dynamics, start, controls, contexts[0]))
    assert_close(core.mean_rollout(dynamics.native(), start, controls, contexts), expected)
    assert_moment_rollout(core, dense, dynamics, start, controls, contexts, np.empty((0, 0)), 20)


def test_an_unknown_angle_has_no_mean_direction(rng):
    core, _, dynamics, start = problem("exact", rng, 1, [0], controls=0, context=0)
    dynamics = replace(dynamics, change_scale=np.array([1e3]))
    nothing = np.empty((4, 0)), np.empty((1, 0)), np.empty((0, 0))
    inputs, _, (_, variances) = core.moment_rollout(dynamics.native(), start, *nothing)
    assert_close(inputs[1:], [-dynamics.feature_offset / dynamics.feature_scale] * 3)
    assert np.all(np.diff(variances[:, 0]) > 0)


@pytest.mark.parametrize(("count", "steps"), [(0, 3), (3, 0)])
def test_no_contexts_or_no_steps_give_no_rows(count, steps, rng):
    core, _, dynamics, start = problem("exact", rng, 2, [1], controls=1, context=1)
    arguments = dynamics.native(), start, np.zeros((steps, 1)), np.zeros((count, 1))
    assert core.mean_rollout(*arguments).shape == (0, 5)
    inputs, labels, states = core.moment_rollout(*arguments, np.eye(1))
    assert [part.shape for part in (inputs, *labels, *states)] == [(0, 5), *[(0, 2)] * 4]
