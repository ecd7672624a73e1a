"""Trajectories and samples."""

import numpy as np
import pytest

import pata
from pata import Samples, Trajectory

STATES, CONTROLS = np.zeros((4, 2)), np.zeros((3, 1))
BAD = {
    "uneven rows": (lambda: Samples([1, 2, 3], [1, 2]), "x has 3 rows and y has 2"),
    "nan": (lambda: Samples([[1, 2], [np.nan, 3]], [1, 2]), r"x\[1, 0\]"),
    "infinity": (lambda: Samples([1, -np.inf], [1, 2]), r"x\[1\]"),
    "none inside": (lambda: Samples([1, None], [1, 2]), r"x\[1\]"),
    "masked": (lambda: Samples(np.ma.array([1, 2], mask=[0, 1]), [1, 2]), r"x\[1\]"),
    "infinite y": (lambda: Samples([1, 2], [np.nan, np.inf]), r"y\[1\]"),
    "negative sd": (lambda: Samples([1, 2], [1, 2], sd=[1, -1]), r"sd\[1\]"),
    "sd's shape": (lambda: Samples([1, 2], [1, 2], sd=[1, 1, 1]), "sd has shape"),
    "ragged": (lambda: Samples([[1, 2], [3]], [1, 2]), "^x "),
    "texts": (lambda: Samples(["1", "2"], [1, 2]), "^x "),
    "complex": (lambda: Samples([1, 2], [1j, 2]), "^y "),
    "three axes": (lambda: Samples(np.zeros((2, 1, 1)), [1, 2]), r"x has shape \(2, 1, 1\)"),
    "no columns": (lambda: Samples([1, 2], np.zeros((2, 0))), "column"),
    "equal rows": (lambda: Trajectory(STATES[:3], CONTROLS), "states has 3 .*controls has 3"),
    "no steps": (lambda: Trajectory(STATES[:1], CONTROLS[:0]), "states"),
    "nan control": (lambda: Trajectory(STATES, [0, np.nan, 0]), r"controls\[1\]"),
    "no controls": (lambda: Trajectory(STATES, None), "controls"),
    "angle too large": (lambda: Trajectory(STATES, CONTROLS, angles=[2]), r"angles\[0\]"),
    "angle twice": (lambda: Trajectory(STATES, CONTROLS, angles=[1, 1]), "angles"),
    "angle mask": (lambda: Trajectory(STATES, CONTROLS, angles=[False, True]), "angles"),
    "bare angle": (lambda: Trajectory(STATES, CONTROLS, angles=1), "angles"),
}


@pytest.mark.parametrize("case", BAD)
def test_bad_input_is_named(case):
    build, message = BAD[case]
    with pytest.raises(pata.PataError, match=message) as caught:
        build()
    assert isinstance(caught.value, ValueError)


def test_a_reused_buffer_does_not_change_the_data():
    buffer = np.ones((4, 2))
    samples, trajectory = Samples(buffer, buffer), Trajectory(buffer, buffer[:3])
    buffer[:] = 0
    for array in (samples.x, samples.y, trajectory.states, trajectory.controls):
        assert (array == 1).all()
        assert not array.flags.writeable


def test_only_a_leap_that_may_be_a_wrap_or_a_turn_gets_a_warning():
    turning = np.linspace(0, 9, 20)
    wrapped = (turning + np.pi) % (2 * np.pi) - np.pi
    Trajectory(turning, np.zeros(19), angles=[0])
    Trajectory(wrapped, np.zeros(19))
    with pytest.warns(pata.PataWarning, match=r"states\[6\].*unwrap") as caught:
        Trajectory(wrapped + 10, np.zeros(19), angles=[0])
    assert caught[0].filename == __file__
