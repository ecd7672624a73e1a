"""A user's MuJoCo model. The reference is the same model with the value written into its XML."""

import json

import mujoco
import numpy as np
import pytest

import pata
from pata.cli._main import main
from pata.experiments._workers import execute

ROBOT = """
<mujoco>
  <option timestep="0.005" gravity="{gx} 0 -{gravity}"/>
  <worldbody>
    <body name="arm" pos="0 0 2">
      <joint name="shoulder" axis="0 1 0" stiffness="{stiffness}" armature="{armature}"/>
      <geom name="upper" type="capsule" fromto="0 0 0 0 0 -{length}" size="0.03" mass="{mass}"/>
      <body name="hand" pos="0 0 -{length}">
        <joint name="the.elbow" axis="0 1 0" damping="{damping}"
               frictionloss="{loss}" range="-60 60"/>
        <geom name="box" type="box" pos="0.1 0 -0.2" size="{x} 0.05 {z}"/>
        <geom name="ball" pos="0 0 -0.4" size="{radius}"/>
      </body>
    </body>
  </worldbody>
  <actuator><motor name="motor" joint="shoulder" gear="{gear}" ctrlrange="-2 3"/></actuator>
</mujoco>
"""
USUAL = {
    "gx": 0,
    "gravity": 9.81,
    "stiffness": 0.1,
    "armature": 0,
    "length": 0.5,
    "mass": 1,
    "damping": 0.1,
    "loss": 0,
    "x": 0.05,
    "z": 0.05,
    "radius": 0.05,
    "gear": 1,
}
PUCK = """
<mujoco>
  <worldbody>
    <geom name="floor" type="plane" size="5 5 1"/>
    <body name="puck" pos="0 0 0.0199"><freejoint/><geom type="box" size=".2 .2 .02"/></body>
  </worldbody>
  <keyframe><key qvel="2 0 0 0 0 0"/></keyframe>
</mujoco>
"""
ARM_MASS = {"body.arm.mass": (0.5, 3)}
BLIND = {"budget": 0, "evaluation": False, "draw_plots": False}


@pytest.fixture
def robot(tmp_path):
    (tmp_path / "robot.xml").write_text(ROBOT.format(**USUAL))
    return tmp_path / "robot.xml"


def reference(xml, controls):
    model = mujoco.MjModel.from_xml_string(xml)
    data, states = mujoco.MjData(model), [np.zeros(4)]
    for data.ctrl[:] in controls:
        mujoco.mj_step(model, data, 10)
        states.append(np.concatenate([data.qpos, data.qvel]))
    return np.array(states)


@pytest.mark.parametrize(
    ("name", "field", "value"),
    [
        ("body.arm.mass", "mass", 2.5),
        ("geom.upper.mass", "mass", 2.5),
        ("geom.upper.length", "length", 0.8),
        ("geom.ball.size", "radius", 0.1),
        ("geom.box.size_z", "z", 0.15),
        ("joint.the.elbow.damping", "damping", 0.7),
        ("joint.the.elbow.friction", "loss", 0.3),
        ("joint.shoulder.stiffness", "stiffness", 4.0),
        ("joint.shoulder.armature", "armature", 0.5),
        ("actuator.motor.gear", "gear", 3.0),
        ("gravity", "gravity", 1.6),
        ("option.gravity.x", "gx", 2.0),
    ],
)
def test_a_varied_quantity_acts_as_if_it_were_in_the_file(robot, name, field, value):
    system = pata.envs.from_mjcf(robot, {name: (0.01, 5)})
    controls = system.controls(0)
    found = system.run({name: value}, controls).states
    np.testing.assert_allclose(
        found, reference(ROBOT.format(**USUAL | {field: value}), controls), atol=1e-8
    )
    assert np.abs(found - reference(ROBOT.format(**USUAL), controls)).max() > 0.01


def test_controls_fill_their_range_and_only_a_free_hinge_is_an_angle(robot):
    system = pata.envs.from_mjcf(robot, ARM_MASS)
    controls = system.controls(0, 500)
    assert (round(controls.min(), 1), round(controls.max(), 1)) == (-2, 3)
    assert system.run({"body.arm.mass": 1}, controls[:3]).angles == (0,)


@pytest.mark.parametrize("friction", [0.1, 0.4])
def test_a_free_body_slows_by_the_grounds_friction(tmp_path, friction):
    (tmp_path / "puck.xml").write_text(PUCK)
    system = pata.envs.from_mjcf(tmp_path / "puck.xml", {"geom.floor.friction": (0.1, 1)}, step=0.1)
    run = system.run({"geom.floor.friction": friction}, system.controls(0, 3))
    assert (run.states.shape, run.controls.shape) == ((4, 13), (3, 0))
    np.testing.assert_allclose(np.linalg.norm(run.states[:, 3:7], axis=1), 1)
    assert 2 - run.states[-1, 7] == pytest.approx(friction * 9.81 * 0.3, rel=0.1)


def test_a_policy_sees_each_state(robot):
    system = pata.envs.from_mjcf(robot, ARM_MASS)
    run = system.run({"body.arm.mass": 1}, lambda state: 1 - state[2])
    np.testing.assert_array_equal(run.controls[:, 0], 1 - run.states[:-1, 2])
    np.testing.assert_allclose(run.states, reference(robot.read_text(), run.controls), atol=1e-9)


@pytest.mark.parametrize(
    ("vary", "step", "message"),
    [
        ({"body.leg.mass": (1, 2)}, None, "body.arm.mass, body.hand.mass.*gravity"),
        ({"joint.shoulder.dampng": (1, 2)}, None, "did you mean 'joint.shoulder.damping'"),
        ({"body.arm.mass": (0, 2)}, None, "must be above 0"),
        ({"gravity": (-12, -8)}, None, "gravity.z"),
        ({"gravity": (1, 2), "option.gravity": (1, 2)}, None, "twice"),
        ({"gravity.z": (1, 2), "gravity": (1, 2)}, None, "twice"),
        ({"geom.box.size_x": (1, 2), "geom.box.size": (1, 2)}, None, "twice"),
        ({"geom.upper.mass": (1, 2), **ARM_MASS}, None, "twice"),
        (ARM_MASS, 0.012, "multiple of the timestep"),
    ],
)
def test_mistakes_are_named(robot, vary, step, message):
    with pytest.raises(pata.PataError, match=message):
        pata.envs.from_mjcf(robot, vary, step=step)


def test_a_size_cannot_move_a_given_inertia(robot):
    inertial = '<inertial pos="0 0 -.2" mass="1" diaginertia=".1 .1 .1"/><geom name="ball"'
    robot.write_text(robot.read_text().replace('<geom name="ball"', inertial))
    with pytest.raises(pata.PataError, match="<inertial>"):
        pata.envs.from_mjcf(robot, {"geom.ball.size": (0.1, 0.2)})
    robot.write_text(robot.read_text().replace('name="ball"', 'name="ball" mass="0"'))
    with pytest.warns(pata.PataWarning, match="no effect"):  # This ball touches nothing.
        pata.envs.from_mjcf(robot, {"geom.ball.size": (0.1, 0.2)})


def test_the_command_learns_the_family_and_will_not_resume_an_edited_model(robot, tmp_path, capsys):
    words = ["run", "--mjcf", str(robot), "--vary", "body.arm.mass=0.5:3:log", "--budget", "3"]
    words += ["--vary=joint.the.elbow.damping=0:1", "--evaluation-task-grid-size", "3"]
    words += [
        "--episode-length",
        "12",
        "--draw-plots",
        "no",
        "--out",
        str(tmp_path / "out"),
        "--json",
    ]
    assert main(words) == 0
    result = json.loads(capsys.readouterr().out)
    assert list(result["rounds"][1]["configs"][0]) == ["body.arm.mass", "joint.the.elbow.damping"]
    assert result["rounds"][-1]["nrmse"] < result["rounds"][0]["nrmse"] / 2
    assert main(words) == 0
    robot.write_text(ROBOT.format(**USUAL | {"gear": 2}))
    assert main(words) == 2
    assert "mjcf_sha256" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["--vary", "gravity=1:2"], "vary needs mjcf"),
        (["--mjcf", "robot.xml"], "needs both"),
        (["--mjcf", "robot.xml", "--vary", "gravity=1"], "LOW:HIGH"),
        (["--mjcf", "robot.xml", "--vary", "gravity=1:2", "--env", "reacher"], "give one"),
        (["--mjcf", "none.xml", "--vary", "gravity=1:2"], "none.xml"),
        (["--mjcf", "broken.xml", "--vary", "gravity=1:2"], "MuJoCo cannot read"),
        (["--env", "robot.xml"], "give your own model as mjcf"),
        (["--mjcf", "robot.xml", "--vary", "gravity=0,5:2"], "decimal point"),
        (["--controls", "[[1, 2]]", "--eval-lower-bound-dim-1", "1"], "error: controls has shape"),
        (["--env", "cartpole-idle-4", "--candidate-grid-size", "40"], "with 6 parameters"),
        (["--controls", "alternate"], "did you mean 'alternating'"),
    ],
)
def test_the_command_names_mistakes(robot, monkeypatch, capsys, words, message):
    monkeypatch.chdir(robot.parent)
    robot.with_name("broken.xml").write_text("<mujoco><body>")
    assert main(["run", *words]) == 2
    assert message in capsys.readouterr().err


def test_separate_quantities_of_one_part_vary_together(robot):
    names = ["geom.box.size_x", "geom.box.size_z", "gravity.x", "gravity.z", "body.hand.mass"]
    names += ["geom.upper.mass", "geom.upper.size", "geom.upper.length"]
    assert len(pata.envs.from_mjcf(robot, dict.fromkeys(names, (1, 2))).space.parameters) == 8


def test_a_geom_keeps_the_friction_that_only_the_floor_gave_it(tmp_path):
    """As in Gymnasium's hopper and humanoid."""
    (tmp_path / "puck.xml").write_text(PUCK.replace('type="box"', 'name="p" condim="1" type="box"'))
    system = pata.envs.from_mjcf(tmp_path / "puck.xml", {"geom.p.friction": (0.1, 1)}, step=0.1)
    speed = system.run({"geom.p.friction": 0.3}, system.controls(0, 3)).states[-1, 7]
    assert 2 - speed == pytest.approx(0.3 * 9.81 * 0.3, rel=0.1)


def test_friction_that_touches_nothing_and_clipped_controls_are_pointed_out(robot):
    robot.write_text(robot.read_text().replace('"ball"', '"ball" contype="0" conaffinity="0"'))
    with pytest.warns(pata.PataWarning, match="makes no contact"):
        pata.envs.from_mjcf(robot, {"geom.ball.friction": (0.1, 1)})
    with pytest.warns(pata.PataWarning, match=r"controls\[1, 0\] is 4, outside"):
        pata.experiments.run(mjcf=robot, vary=pata.Space(ARM_MASS), controls=[1, 4], **BLIND)


def test_a_derived_damping_can_be_varied_and_keeps_its_spring(robot):
    text = robot.read_text().replace('stiffness="0.1"', 'springdamper="0.5 1"')
    robot.write_text(text)
    system = pata.envs.from_mjcf(robot, {"joint.shoulder.damping": (0, 1)})
    spring = mujoco.MjModel.from_xml_string(text).jnt_stiffness[0]
    plain = text.replace('springdamper="0.5 1"', f'stiffness="{spring}" damping="0.2"')
    run = system.run({"joint.shoulder.damping": 0.2}, system.controls(0))
    np.testing.assert_allclose(run.states, reference(plain, run.controls), atol=1e-8)


def test_a_box_between_two_ends_has_a_length_and_no_axes(robot):
    text = robot.read_text().replace('type="capsule"', 'type="box"').replace('"0.03"', '".03 .03"')
    robot.write_text(text)
    run = pata.envs.from_mjcf(robot, {"geom.upper.length": (0.1, 1)}).run(
        {"geom.upper.length": 0.8}, [1, 2]
    )
    np.testing.assert_allclose(run.states, reference(text.replace("-0.5", "-0.8"), run.controls))
    with pytest.raises(pata.PataError, match="not a quantity"):
        pata.envs.from_mjcf(robot, {"geom.upper.size_z": (0.1, 1)})


@pytest.mark.parametrize(
    ("name", "encoding"), [("a.XML", "utf-16"), ("a.mjcf", "cp1252"), ("a.xml", "utf-8-sig")]
)
def test_a_model_saved_on_windows(robot, name, encoding):
    text = robot.read_text()
    robot.with_name(name).write_text(text.replace('"arm"', '"größe"'), encoding, newline="\r\n")
    system = pata.envs.from_mjcf(robot.with_name(name), {"body.größe.mass": (0.5, 3)})
    run = system.run({"body.größe.mass": 1}, [1, 2])
    np.testing.assert_allclose(run.states, reference(text, run.controls))


@pytest.mark.parametrize("vary", ["body.arm.mass=1:2,gravity=0:1", "body.arm.mass=1:2 gravity=0:1"])
def test_a_settings_file_finds_its_neighbours_and_one_flag_takes_several(robot, capsys, vary):
    robot.with_name("u.csv").write_text("1\n2\n")
    text = 'mjcf = "robot.xml"\ncontrols = "u.csv"\nbudget = 0\nevaluation = false'
    robot.with_name("s.toml").write_text(text)
    words = ["--settings", str(robot.with_name("s.toml")), "--json", "--vary", *vary.split()]
    assert main(["run", *words]) == 0
    found = json.loads(capsys.readouterr().out)["settings"]
    assert found["vary"] == {"body.arm.mass": [1, 2], "gravity": [0, 1]}
    assert found["controls"] == [[1], [2]]


def test_neither_run_nor_sweep_resumes_once_an_included_file_has_changed(robot, monkeypatch):
    monkeypatch.chdir(robot.parent)
    monkeypatch.setattr(
        "pata.experiments._sweep.run_locally", lambda jobs, *_: enumerate(map(execute, jobs))
    )
    robot.with_name("main.xml").write_text('<mujoco><include file="robot.xml"/></mujoco>')
    settings = {"mjcf": "main.xml", "vary": ARM_MASS, "episode_length": 2, **BLIND}
    calls = [
        lambda: pata.experiments.run(out="one", **settings),
        lambda: pata.experiments.sweep(tactics="rdn", seeds=[0], out="many", **settings),
    ]
    assert [call() for call in calls] == [call() for call in calls]
    robot.write_text(ROBOT.format(**USUAL | {"gear": 2}))
    for call in calls:
        with pytest.raises(pata.PataError, match="a model that has changed"):
            call()
