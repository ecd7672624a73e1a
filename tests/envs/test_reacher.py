"""The two-link arm, whose tasks differ in the reward alone."""

import numpy as np
import pytest

import pata

ARM = pata.envs.make("reacher")
CONTROLS = ARM.controls(0, 12)
TARGET = {"radius": 0.15, "angle": 0.7}


def test_the_target_changes_the_reward_and_not_the_motion():
    one, other = (ARM.run(c, CONTROLS) for c in (TARGET, {"radius": 0.1, "angle": -2.0}))
    assert (one.states.shape, one.controls.shape, one.angles) == ((13, 5), (12, 2), (0, 1))
    np.testing.assert_array_equal(one.states[:, :4], other.states[:, :4])
    assert np.ptp(one.states[:, :2], axis=0).min() > 0.1
    assert np.abs(one.states[:, 4] - other.states[:, 4]).mean() > 0.01


def test_the_reward_is_the_fingertips_distance_from_the_target():
    shoulder, elbow, _, _, reward = ARM.run(TARGET, CONTROLS).states.T
    finger = 0.12 * np.exp(1j * shoulder) * (1 + np.exp(1j * elbow))
    np.testing.assert_allclose(reward, np.abs(finger - 0.15 * complex(np.sin(0.7), np.cos(0.7))))


def test_an_idle_arm_stays_still():
    states = ARM.run(TARGET, np.zeros((4, 2))).states
    np.testing.assert_array_equal(states[:, :4], 0)


@pytest.mark.parametrize("joint", [0, 1])
def test_each_motor_turns_its_own_joint_either_way(joint):
    push = np.tile(np.eye(2)[joint], (2, 1))
    forward, back = (ARM.run(TARGET, sign * push).states[-1, :4] for sign in (1, -1))
    assert forward[joint] > abs(forward[1 - joint])
    np.testing.assert_allclose(forward, -back, atol=1e-9)


@pytest.mark.parametrize(
    ("config", "controls", "named"),
    [
        (TARGET | {"radius": -0.1}, CONTROLS, "radius"),
        (TARGET | {"angle": np.nan}, CONTROLS, "angle"),
        ({"radius": 0.1}, CONTROLS, "angle"),
        (TARGET, CONTROLS[:, :1], "controls"),
        (TARGET, CONTROLS[:0], "controls"),
        (TARGET, 1e14 * CONTROLS, "diverged"),
    ],
)
def test_bad_input_is_named(config, controls, named):
    with pytest.raises(pata.PataError, match=named):
        ARM.run(config, controls)


@pytest.mark.parametrize("prior", ["config", "standard"])
def test_a_model_tells_targets_apart_by_their_rewards(prior):
    configs = [{"radius": 0.15, "angle": angle} for angle in (-0.5, 0.2, 1.2, 2.0)]
    model = pata.MetaGP(prior=prior)
    model.fit([ARM.run(config, CONTROLS) for config in configs], configs, space=ARM.space)
    new = ARM.run(TARGET, CONTROLS)

    def error(**known):
        mean = model.task(**known).step(new.states[:-1], CONTROLS).mean
        return np.abs(mean - new.states[1:])[:, 4].mean()

    assert error(config=TARGET) < error(config=configs[0]) / 2
    assert error(data=new) < error(config=configs[0]) / 2
