"""Users' environments and functions, as they come."""

import gymnasium
import numpy as np
import pytest
from gymnasium import spaces, wrappers

import pata
from pata import aplv
from pata.aplv.agents import _reward_map


def short():
    return wrappers.TimeLimit(aplv.Predator(), 4)


def changed(**members):
    return type("Changed", (aplv.Traps,), members)


def fitted(states, **options):
    tasks = [pata.Samples(np.eye(states), np.arange(states) % 2)]
    return aplv.AmortizedGP(steps=0, **options).fit(tasks)


def filling(function, buffer):
    def fill(observation):
        buffer[:] = function(observation)
        return buffer

    return fill


def q_values(env, inputs=None):
    agent = aplv.QLearning(env, inputs=inputs, memory=2).fit(2)
    return agent.model.task().predict(np.eye(3)).mean


def test_wrappers_and_reused_arrays_change_nothing_that_is_learned():
    def reusing():
        return wrappers.TransformObservation(short(), filling(np.array, np.zeros(2, int)), None)

    inputs = aplv.Predator().action_inputs
    expected = q_values(short, inputs)
    np.testing.assert_array_equal(q_values(short), expected)
    np.testing.assert_array_equal(q_values(reusing, inputs), expected)
    np.testing.assert_array_equal(q_values(short, filling(inputs, np.zeros((4, 2)))), expected)
    with pytest.warns(pata.PataWarning, match="action_inputs is not used"):
        aplv.QLearning(lambda: wrappers.FlattenObservation(short()))


def test_large_maps_are_read_in_parts(monkeypatch):
    agent = aplv.Planner(aplv.Traps, fitted(25))
    trials = agent._test(5, 0)
    whole, places = agent._believe(trials)
    monkeypatch.setattr(_reward_map, "_MOST_NUMBERS", 2 * 25**2)
    np.testing.assert_allclose(agent._believe(trials)[0], whole, atol=1e-4)
    assert agent._believe(trials)[1] == places


@pytest.mark.parametrize("slips", [False, True])
def test_the_planner_refuses_another_order_of_moves(slips):
    def lake():
        return gymnasium.make("FrozenLake-v1", is_slippery=slips)

    def reordered():
        return wrappers.TransformAction(lake(), [3, 1, 0, 2].__getitem__, None)

    def states(cell):
        return np.eye(16).reshape(4, 4, 16), divmod(cell, 4)

    with pytest.raises(pata.PataError, match="never moves"):
        aplv.Planner(lake, states=states)
    aplv.Planner(reordered, states=states)


@pytest.mark.parametrize(
    ("env", "message"),
    [
        (lambda one=aplv.Traps(): wrappers.TimeLimit(one, 5), "same environment"),  # noqa: B008
        (lambda: gymnasium.make("Nowhere-v0"), "Nowhere"),
        (gymnasium.Env, "needs an observation_space"),
        (changed(reset=lambda self: None), "seed"),
        (changed(reset=lambda self, seed: np.zeros(2, int)), r"\(observation, info\)"),
        (changed(step=lambda self, action: ((0, 0), 0, False, {})), "truncated"),
        (changed(_observe=lambda self: (0, -1)), "must be in MultiDiscrete"),
    ],
)
def test_a_faulty_environment_is_named(env, message):
    with pytest.raises(pata.PataError, match=message):
        aplv.QLearning(env).fit(1)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([(9, 9)], "observation is"),
        ([None], "observation is None"),
        ([(0, 0), None], "steps must be a list"),
        ([(0, 0), [1]], r"steps\[0\] must be"),
        ([(0, 0), [((0, 0), 4, 0, (1, 0))]], "the action of"),
        ([(0, 0), [((0, 0), 1, np.nan, (1, 0))]], "the reward of"),
    ],
)
def test_act_checks_its_arguments(arguments, message):
    with pytest.raises(pata.PataError, match=message):
        aplv.QLearning(aplv.Traps).act(*arguments)


def test_faulty_functions_and_models_are_named():
    def observing(space):
        return lambda: wrappers.TransformObservation(short(), lambda _: 0, space)

    with pytest.raises(pata.PataError, match="gave one ndarray"):
        aplv.A2C(aplv.Traps, states=lambda _: np.eye(25))
    with pytest.raises(pata.PataError, match="always give the same"):
        aplv.A2C(aplv.Traps, states=lambda cell: (np.eye(2 + cell[0]), 0)).fit(1)
    with pytest.raises(pata.PataError, match=r"must be \(n, 1\)"):
        aplv.QLearning(aplv.Traps, inputs=lambda cell: np.ones((4, 1 + cell[0]))).fit(1)
    with pytest.raises(pata.PataError, match="too many for one-hot"):
        aplv.A2C(observing(spaces.Discrete(4000)))
    with pytest.raises(pata.PataError, match="the model's classes are"):
        aplv.Planner(aplv.Traps, fitted(25, classify=True)).evaluate(1)
