"""The cart systems, against equations of motion written out here."""

import numpy as np
import pytest
from scipy.integrate import solve_ivp

import pata

CONFIG = {"mass": 1.0, "length": 1.0}


def capsule_inertia(mass, length, radius=0.045):
    """About a transverse axis through the centre."""
    caps = mass * (4 / 3 * radius) / (length + 4 / 3 * radius)
    cylinder = (mass - caps) * (length**2 / 12 + radius**2 / 4)
    return cylinder + caps * (0.4 * radius**2 + length**2 / 4 + 3 / 8 * length * radius)


def integrate(poles, mass, length, forces, step):
    """Kane's equations, in the cart's position and the hinges' relative angles."""
    chain = np.tri(poles)  # from hinge angles to absolute ones
    arms = length * (chain - np.eye(poles) / 2)  # of each pole's centre, along each link
    turning = np.column_stack([np.zeros(poles), chain])
    damping = np.array([0.1] + [0.01] * poles)

    def derivative(_, state, force):
        position, velocity = np.split(state, 2)
        angle, spin = turning @ position, turning @ velocity
        across = np.column_stack([np.ones(poles), -arms * np.cos(angle) @ chain])
        up = arms * np.sin(angle) @ turning
        inertia = mass * (across.T @ across + up.T @ up)
        inertia += capsule_inertia(mass, length) * turning.T @ turning
        inertia[0, 0] += 1.0
        load = -mass * across.T @ (arms @ (np.sin(angle) * spin**2))
        load -= mass * up.T @ (arms @ (np.cos(angle) * spin**2) + 9.81)
        load[0] += force
        return np.concatenate([velocity, np.linalg.solve(inertia, load - damping * velocity)])

    states = [np.zeros(2 * poles + 2)]
    for force in forces:
        path = solve_ivp(derivative, (0, step), states[-1], "DOP853", args=(force,), rtol=1e-8)
        states.append(path.y[:, -1])
    return np.array(states)


@pytest.mark.parametrize(("mass", "length"), [(0.3, 3.5), (3.5, 0.3)])
@pytest.mark.parametrize(
    ("name", "poles", "step"),
    [("cartpole", 1, 0.2), ("cart-double-pole", 2, 0.15), ("cart-triple-pole", 3, 0.15)],
)
def test_states_follow_the_equations_of_motion(name, poles, step, mass, length):
    system = pata.envs.make(name)
    controls = system.controls(0, 8)
    run = system.run({"mass": mass, "length": length}, controls)
    expected = integrate(poles, mass, length, controls[:, 0], step)
    np.testing.assert_allclose(run.states, expected, atol=1e-3)
    assert run.angles == tuple(range(1, poles + 1))


def test_the_space_and_the_forces():
    system = pata.envs.make("cartpole")
    assert system.space.parameters == dict.fromkeys(CONFIG, pata.Real(0.3, 3.5))
    expected = np.random.default_rng(1007).uniform(-5, 5, 30)
    np.testing.assert_array_equal(system.controls(7), expected[:, None])


@pytest.mark.parametrize("force", [1e7, 1e12])
def test_divergence_is_a_quiet_error_that_leaves_no_trace(force, tmp_path, monkeypatch, capfd):
    monkeypatch.chdir(tmp_path)
    system = pata.envs.make("cart-triple-pole")
    before = system.run(CONFIG, [1, 2]).states
    with pytest.raises(pata.PataError, match="diverged"):
        system.run(CONFIG, np.full(10, force))
    assert capfd.readouterr() == ("", "")
    assert list(tmp_path.iterdir()) == []
    np.testing.assert_array_equal(system.run(CONFIG, [1, 2]).states, before)


@pytest.mark.parametrize(
    ("config", "controls", "message"),
    [
        ({"mass": 1}, [1], "'length'"),
        (CONFIG | {"mass": -1}, [1], "mass"),
        (CONFIG | {"length": 1e-30}, [1], "length"),
        (CONFIG, [[1, 2]], "controls"),
        (CONFIG, [1, np.nan], r"controls\[1\]"),
        (CONFIG, [], "controls"),
    ],
)
def test_bad_input_is_named(config, controls, message):
    with pytest.raises(pata.PataError, match=message):
        pata.envs.make("cartpole").run(config, controls)


def test_an_unknown_name_gets_a_suggestion():
    with pytest.raises(pata.PataError, match="did you mean 'cartpole'"):
        pata.envs.make("cart-pole")
