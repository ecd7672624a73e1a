"""The protocols of the harder benchmarks."""

import gymnasium
import numpy as np
import pytest
from scipy.integrate import solve_ivp

import pata
from pata.envs._mujoco import captured_warnings

CART = pata.envs.make("cartpole")
CONFIG, CONTROLS = {"mass": 1.0, "length": 2.0}, CART.controls(0)


def test_the_pendubot_follows_its_equations_of_motion():
    system, lengths, radius = pata.envs.make("pendubot"), np.array([0.8, 1.7]), 0.045
    caps = 4 * radius / (4 * radius + 3 * lengths)  # their share of the mass
    inertias = (1 - caps) * (3 * radius**2 + lengths**2) / 12
    inertias += caps * (0.4 * radius**2 + lengths * (3 * radius + 2 * lengths) / 8)

    def slope(_, state, torque):
        (first, second), speeds = state[:2], state[2:]
        link, outer = lengths.prod() / 2, inertias[1] + lengths[1] ** 2 / 4
        shared = outer + link * np.cos(second)
        inner = inertias[0] + 1.25 * lengths[0] ** 2 + 2 * shared - outer
        pull = 9.81 * lengths[1] / 2 * np.sin(first + second)
        forces = [
            torque
            - 9.81 * 1.5 * lengths[0] * np.sin(first)
            - pull
            + link * np.sin(second) * speeds[1] * (2 * speeds[0] + speeds[1]),
            -pull - link * np.sin(second) * speeds[0] ** 2,
        ]
        return [
            *speeds,
            *np.linalg.solve([[inner, shared], [shared, outer]], forces - 0.05 * speeds),
        ]

    controls, states = system.controls(0, 8), [np.zeros(4)]
    for torque in controls[:, 0]:
        states.append(
            solve_ivp(slope, (0, 0.15), states[-1], args=(torque,), rtol=1e-9, atol=1e-11).y[:, -1]
        )
    found = system.run({"upper_length": 0.8, "lower_length": 1.7}, controls)
    np.testing.assert_allclose(found.states, states, atol=1e-5)


def test_idle_parameters_do_nothing_and_the_model_finds_that_out():
    system = pata.envs.make("cartpole-idle-1")
    np.testing.assert_array_equal(
        system.run(CONFIG | {"idle_1": 3}, CONTROLS).states, CART.run(CONFIG, CONTROLS).states
    )
    assert len(pata.envs.make("cartpole-idle-4").space.parameters) == 6
    study, controls = pata.Study(system.space, tactic="sobol", seed=0), CONTROLS[:15]
    study.run(lambda config: system.run(config, controls), stop=8)
    states = CART.run(CONFIG, controls).states[:-1]

    def effect(name):
        low, high = (CONFIG | {"idle_1": 1, name: value} for value in (1, 3))
        means = [study.model.task(config=c).step(states, controls).mean for c in (low, high)]
        return np.abs(means[0] - means[1]).mean()

    assert effect("idle_1") < effect("mass") / 100


def test_a_hidden_mass_is_drawn_anew_and_learned():
    system = pata.envs.make("cartpole-hidden-mass")
    one, same, other = (system.run({"length": 1}, CONTROLS, seed=s).states for s in (0, 0, 1))
    assert one.tolist() == same.tolist() != other.tolist()
    # Its tasks are predicted fairly well from the length alone, and far better with the mass.
    # Any one run turns on the CPU's rounding.
    settings = {"tactic": "gscs", "evaluation_task_grid_size": 2}
    runs = [pata.experiments.run("cartpole-hidden-mass", seed=s, **settings) for s in (10, 11, 12)]
    ratios = [run.rounds[-1].nrmse / run.final["zero_shot"]["nrmse"] for run in runs]
    assert np.exp(np.log(ratios).mean()) < 0.4


def test_sensor_noise_is_two_percent_and_errors_are_against_the_truth():
    system, sides = pata.envs.make("cartpole-noisy"), np.linspace(0.3, 3.5, 7)
    grid = [CART.run({"mass": m, "length": n}, CONTROLS).states for m in sides for n in sides]
    noise = [system.run(CONFIG, CONTROLS, seed=seed).states for seed in range(40)]
    noise = np.concatenate(noise - CART.run(CONFIG, CONTROLS).states)
    np.testing.assert_allclose(noise.std(axis=0) / np.concatenate(grid).std(axis=0), 0.02, rtol=0.1)

    class Unaware:
        space, controls, run = system.space, system.controls, system.run

    settings = {
        "tactic": "gscs",
        "budget": 4,
        "evaluation": "final",
        "evaluation_task_grid_size": 3,
    }
    true, seen = (pata.experiments.run(s, **settings).rounds[-1] for s in (system, Unaware()))
    assert true.coverage == seen.coverage
    assert true.nrmse < 0.8 * seen.nrmse


@captured_warnings()
def test_half_cheetah_is_gymnasiums():
    system, env = (
        pata.envs.make("half-cheetah"),
        gymnasium.make("HalfCheetah-v5", reset_noise_scale=0),
    )
    controls = system.controls(0, 10)
    expected = [env.reset(seed=0)[0], *(env.step(row)[0] for row in controls)]
    config = {
        "body.torso.mass": env.unwrapped.model.body("torso").mass[0],
        "geom.floor.friction": 0.4,
    }
    np.testing.assert_allclose(system.run(config, controls).states, expected, atol=1e-7)
    slippery = system.run(config | {"geom.floor.friction": 0.1}, controls).states
    assert slippery != pytest.approx(np.array(expected), abs=0.1)
