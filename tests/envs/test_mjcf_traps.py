"""MuJoCo models that a careless rebuild would turn into other models, or into none."""

import json
import subprocess
import sys

import mujoco
import numpy as np
import pytest

import pata
from pata.cli._main import main
from pata.envs._mujoco import captured_warnings
from pata.experiments._workers import execute

BLIND = {"budget": 0, "evaluation": False, "draw_plots": False, "episode_length": 3}
MASS = {"body.arm.mass": (0.5, 3)}
ROD = '<geom name="rod" type="capsule" fromto="0 0 0 0 0 -.5" size=".03" mass="1"/>'
MOTOR = '<motor joint="j" ctrlrange="-2 2"/>'
TETRAHEDRON = "v 0 0 0\nv .1 0 0\nv 0 .1 0\nv 0 0 {}\nf 1 3 2\nf 1 2 4\nf 2 3 4\nf 1 4 3\n"


def arm(joint="", inside=ROD, motor=MOTOR, top="", frame="", world=""):
    return f"""<mujoco><option timestep="0.005"/>{top}<worldbody>{world}<frame {frame}>
      <body name="arm" pos="0 0 2"><joint name="j" axis="0 1 0" {joint}/>{inside}</body>
      </frame></worldbody><actuator>{motor}</actuator></mujoco>"""


def disc(joint, motor=MOTOR, top=""):
    inside = '<geom type="cylinder" size=".2 .02" euler="90 0 0" mass="1"/>'
    return arm(joint, inside, motor, top + '<option gravity="0 0 0"/>')


@pytest.fixture
def make(tmp_path, monkeypatch):
    """Nothing but the model may appear in the working folder."""
    monkeypatch.chdir(tmp_path)

    def make(xml, vary=MASS, **options):
        (tmp_path / "m.xml").write_text(xml)
        return pata.envs.from_mjcf("m.xml", vary, **options)

    yield make
    assert not list(tmp_path.rglob("MUJOCO_LOG.TXT"))


def compiled(xml):
    with captured_warnings():
        return mujoco.MjModel.from_xml_string(xml)


def assert_moves_as(run, xml):
    model = compiled(xml)
    data = mujoco.MjData(model)
    for data.ctrl[:], expected in zip(run.controls, run.states[1:], strict=True):
        mujoco.mj_step(model, data, 10)
        np.testing.assert_allclose([*data.qpos, *data.qvel, *data.act], expected, atol=1e-7)


def once(system, config=None, **options):
    return system.run(config or {"body.arm.mass": 1}, system.controls(0), **options)


def needs_scaled_frames():
    if not hasattr(mujoco.MjSpec().worldbody.add_frame(), "scale"):
        pytest.skip("this MuJoCo cannot scale frames")


@pytest.mark.parametrize(
    ("xml", "angles"),
    [
        (disc('damping=".01"'), (0,)),
        (disc('stiffness=".1" damping=".01"'), ()),
        (disc('damping=".01"', '<position joint="j" kp="1" ctrlrange="-20 20"/>'), ()),
        (
            disc(
                "", top='<tendon><fixed stiffness=".1"><joint joint="j" coef="1"/></fixed></tendon>'
            ),
            (),
        ),
        (disc('range="-400 400"'), ()),
        (arm('stiffness=".1"'), (0,)),
    ],
    ids=["free", "spring", "servo", "tendon", "limits", "hanging"],
)
def test_a_hinge_that_winds_up_is_no_angle(make, xml, angles):
    assert once(make(xml)).angles == angles


def test_a_disc_on_a_spring_is_learned(make):
    system = make(disc('stiffness=".1" damping=".01"'))
    result = pata.experiments.run(system, budget=3, evaluation_task_grid_size=3)
    assert result.final["new_controls"]["nrmse"] < 0.03


def test_the_user_may_say_which_hinges_are_periodic(make):
    assert once(make(disc('stiffness=".1"'), periodic=["j"])).angles == (0,)
    assert once(make(disc(""), periodic=[])).angles == ()
    with pytest.raises(pata.PataError, match=r"'jj'.*did you mean 'j'"):
        make(disc(""), periodic=["jj"])
    with pytest.warns(pata.PataWarning, match="winds up"):
        once(make(arm('stiffness=".01"')), start=[0, 30])


def test_a_run_starts_where_it_is_told_to(make, capsys):
    whole = once(system := make(arm(), start=[0.3, -1]))
    assert whole.states[0].tolist() == [0.3, -1]
    rest = system.run({"body.arm.mass": 1}, whole.controls[5:], start=whole.states[5])
    np.testing.assert_allclose(rest.states, whole.states[5:])
    with pytest.raises(pata.PataError, match="1 positions, 1 velocities"):
        once(system, start=[0.3])
    words = (
        "run --mjcf m.xml --vary gravity=5:9 --budget 0 --evaluation no --out out --draw-plots no"
    )
    assert main([*words.split(), "--start", "[0.3, -1]", "--periodic", "none"]) == 0
    data = pata.Study.open("out/study.pata").tasks[0].data
    assert (data.states[0].tolist(), data.angles) == ([0.3, -1], ())


@pytest.mark.parametrize(
    "scaling", [{"top": '<compiler settotalmass="10"/>'}, {"frame": 'scale="2"'}]
)
@pytest.mark.parametrize(
    "derived",
    [
        {"joint": 'springdamper=".2 .5"'},
        {"motor": '<position joint="j" kp="10" dampratio="1" ctrlrange="-1 1"/>'},
    ],
)
def test_the_files_own_values_give_the_files_own_model(make, scaling, derived):
    if "frame" in scaling:
        needs_scaled_frames()
    system = make(xml := arm(**scaling, **derived), {"body.arm.mass": (5, 20)})
    assert_moves_as(once(system, {"body.arm.mass": compiled(xml).body_mass[1]}), xml)


@pytest.mark.parametrize("bound", ['boundinertia=".01"', 'boundmass="1"'])
@pytest.mark.parametrize("mass", [0.2, 2, 30])
def test_the_compilers_bounds_apply_to_a_varied_mass(make, bound, mass):
    def ball(own):
        return arm(
            inside=f'<geom size=".05" pos=".1 0 0" mass="{own}"/>', top=f"<compiler {bound}/>"
        )

    system = make(ball(0.4), {"body.arm.mass": (0.2, 30)})
    assert_moves_as(once(system, {"body.arm.mass": mass}), ball(mass))


@pytest.mark.parametrize("name", ["actuator.m.gear", "joint.j.armature"])
@pytest.mark.parametrize("spring", ["", 'springdamper=".2 .5"'])
def test_a_servo_is_tuned_to_its_own_drive(make, name, spring):
    def servo(gear=1, armature=0.1):
        motor = (
            f'<position name="m" joint="j" kp="10" dampratio="1" ctrlrange="-1 1" gear="{gear}"/>'
        )
        return arm(f'armature="{armature}" {spring}', motor=motor)

    system = make(servo(), {name: (0.1, 2)})
    assert_moves_as(once(system, {name: 2}), servo(**{name.rpartition(".")[2]: 2}))


def test_a_default_muscle_does_not_grow_with_the_mass(make):
    motor = '<muscle joint="j" ctrlrange="0 1" lengthrange="-1.5 1.5"/>'
    system = make(arm(motor=motor, top='<option gravity="0 0 0"/>'))
    light, heavy = (once(system, {"body.arm.mass": mass}).states[1, 1] for mass in (1, 3))
    assert light / heavy == pytest.approx(3, rel=0.25)


PUCK = """<mujoco><worldbody><geom name="floor" type="plane" size="5 5 1"/>
  <body pos="0 0 .0199"><freejoint/><geom name="puck" type="box" size=".2 .2 .02"/></body>
  </worldbody>{}<keyframe><key qvel="2 0 0 0 0 0"/></keyframe></mujoco>"""
IDLE = {
    "pair": (
        PUCK.format('<contact><pair geom1="floor" geom2="puck"/></contact>'),
        "geom.puck.friction",
    ),
    "group": (
        arm(
            inside=ROD + '<geom name="b" size=".1" group="4"/>',
            top='<compiler inertiagrouprange="0 3"/>',
        ),
        "geom.b.mass",
    ),
    "fitted": (
        arm(
            inside=ROD + '<geom name="b" type="sphere" mesh="m"/>',
            top='<asset><mesh name="m" vertex="0 0 0 .1 0 0 0 .1 0 0 0 .1"/></asset>',
        ),
        "geom.b.size",
    ),
    "unmoved": (arm(motor=""), "joint.j.damping"),
}


@pytest.mark.parametrize("case", IDLE)
def test_a_quantity_that_does_nothing_is_named(make, case):
    xml, name = IDLE[case]
    with pytest.warns(pata.PataWarning, match=f"{name} has no effect"):
        make(xml, {name: (0.1, 0.5), "gravity": (5, 9)} if case != "unmoved" else {name: (0, 1)})


def test_two_frictions_of_one_contact_are_refused(make):
    with pytest.raises(pata.PataError, match="a contact has a single friction"):
        make(
            PUCK.format(""), dict.fromkeys(["geom.floor.friction", "geom.puck.friction"], (0.1, 1))
        )


CHILD = """<body pos="{}"><joint axis="0 1 0"/>
  <geom type="capsule" fromto="0 0 0 .2 0 0" size=".02"/></body>"""
AT_THE_TIP = {
    "child in a frame": lambda z: f'<frame pos="0 0 {-z}">{CHILD.format("0 0 0")}</frame>',
    "turned frame": lambda z: (
        f'<frame euler="180 0 0" pos="0 0 -.1">{CHILD.format(f"0 0 {z - 0.1}")}</frame>'
    ),
    "bob": lambda z: f'<geom pos="0 0 {-z}" size=".06"/><geom pos="0 0 -.1" size=".05"/>',
    "bob below": lambda z: f'<geom pos="0 0 {-z - 0.06}" size=".06"/>',
    "foot": lambda z: f'<geom type="capsule" fromto="0 0 {-z} .2 0 {-z}" size=".02"/>',
    "site": lambda z: f'<site name="tip" pos="0 0 {-z}"/>',
}


@pytest.mark.parametrize("part", AT_THE_TIP)
@pytest.mark.parametrize("frame", ["", 'scale="2"'])
def test_what_sits_at_a_rods_tip_moves_with_it(make, part, frame):
    if frame:
        needs_scaled_frames()

    def model(length):
        motor = '<motor site="tip" gear="1 0 0 0 0 0"/>' if part == "site" else MOTOR
        inside = ROD.replace("-.5", str(-length)) + AT_THE_TIP[part](length)
        return arm(inside=inside, motor=motor, frame=frame)

    system = make(model(0.5), {"geom.rod.length": (0.3, 0.9)})
    assert_moves_as(once(system, {"geom.rod.length": 0.8}), model(0.8))


def test_a_rod_without_ends_grows_about_its_centre_with_its_bob(make):
    def model(half):
        rod = f'<geom name="rod" type="capsule" pos="0 0 -.5" size=".03 {half}"/>'
        return arm(inside=f'{rod}<geom pos="0 0 {-0.5 - half}" size=".06"/>')

    system = make(model(0.25), {"geom.rod.length": (0.3, 0.9)})
    assert_moves_as(once(system, {"geom.rod.length": 0.8}), model(0.4))


def test_a_hidden_state_is_named(make):
    with pytest.warns(pata.PataWarning, match="hidden state"):
        make(arm(motor='<motor joint="j" delay=".1" nsample="50"/>'))


@pytest.fixture
def assembled(make, tmp_path):
    """A model in several folders: it attaches another, which has a mesh."""
    (tmp_path / "parts" / "meshes").mkdir(parents=True)
    (tmp_path / "parts/meshes/t.obj").write_text(TETRAHEDRON.format(0.1))
    (tmp_path / "parts/hand.xml").write_text(
        '<mujoco><compiler meshdir="meshes"/><asset><mesh file="t.obj"/></asset><worldbody>'
        '<body name="hand" pos="0 0 -.5"><geom type="mesh" mesh="t"/></body></worldbody></mujoco>'
    )
    asset = '<asset><model name="h" file="parts/hand.xml"/></asset>'
    return make(arm(inside=ROD + '<attach model="h" body="hand" prefix="h"/>', top=asset))


@pytest.mark.parametrize("name", ["parts/hand.xml", "parts/meshes/t.obj"])
def test_a_run_does_not_resume_once_any_file_of_its_model_has_changed(assembled, tmp_path, name):
    pata.experiments.run(mjcf="m.xml", vary=MASS, out="out", **BLIND)
    (tmp_path / name).write_text(
        (tmp_path / name).read_text().replace("-.5", "-.4").replace("0.1", "0.2")
    )
    with pytest.raises(pata.PataError, match="a model that has changed"):
        pata.experiments.run(mjcf="m.xml", vary=MASS, out="out", **BLIND)


def test_a_run_from_before_assets_were_digested_resumes(assembled, tmp_path):
    first = pata.experiments.run(mjcf="m.xml", vary=MASS, out="out", **BLIND)
    content = json.loads((tmp_path / "out/results.json").read_text())
    for name in ("mjcf_assets_sha256", "periodic", "start"):
        del content["settings"][name]
    (tmp_path / "out/results.json").write_text(json.dumps(content))
    assert pata.experiments.run(mjcf="m.xml", vary=MASS, out="out", **BLIND) == first


def test_a_sweep_brings_its_model_to_a_worker_that_has_a_stale_copy(
    assembled, tmp_path, monkeypatch
):
    settings = {
        "mjcf": "m.xml",
        "vary": MASS,
        **BLIND,
        "evaluation": "final",
        "evaluation_task_grid_size": 2,
    }
    expected = pata.experiments.run(tactic="rdn", **settings)

    def elsewhere(jobs, *_):
        (tmp_path / "m.xml").write_text(arm('damping="5"'))
        (tmp_path / "parts/meshes/t.obj").unlink()
        return enumerate(map(execute, jobs))

    monkeypatch.setattr("pata.experiments._sweep.run_locally", elsewhere)
    assert [*pata.experiments.sweep(tactics="rdn", seeds=[0], **settings).results.values()] == [
        expected
    ]


def test_a_relative_path_outlasts_a_change_of_folder(assembled, tmp_path, monkeypatch):
    before = once(assembled).states
    monkeypatch.chdir(tmp_path / "parts")
    np.testing.assert_array_equal(once(assembled).states, before)


ROTORS = [(".2 0", 1), ("-.2 0", 1), ("0 .2", -1), ("0 -.2", -1)]
ROTOR = '<motor site="s{}" gear="0 0 1 0 0 {}" ctrlrange="2 3"/>'
QUADROTOR = f"""<mujoco><option timestep=".01" density="1.2"/>
  <worldbody><body name="arm" pos="0 0 1">
  <freejoint/><geom type="box" size=".2 .2 .03" mass="1"/>
  {"".join(f'<site name="s{i}" pos="{place} 0"/>' for i, (place, _) in enumerate(ROTORS))}
  </body></worldbody><actuator>
  {"".join(ROTOR.format(i, 0.05 * turn) for i, (_, turn) in enumerate(ROTORS))}
  </actuator></mujoco>"""


def test_a_free_body_keeps_a_unit_quaternion_and_honest_intervals(make, tmp_path):
    system = make(QUADROTOR, {"body.arm.mass": (0.8, 1.4)})
    configs = [{"body.arm.mass": mass} for mass in np.linspace(0.8, 1.4, 8)]
    runs = [system.run(config, system.controls(seed)) for seed, config in enumerate(configs)]
    pata.MetaGP().fit(runs, configs).save(tmp_path / "model")
    task, inside = pata.MetaGP.load(tmp_path / "model").task({"body.arm.mass": 1.0}), []
    for seed in range(20, 26):
        run = system.run({"body.arm.mass": 1.0}, system.controls(seed))
        mean, variance = task.rollout(run.states[0], run.controls)
        steps = task.step(run.states[:-1], run.controls).mean
        np.testing.assert_allclose(np.linalg.norm([mean[:, 3:7], steps[:, 3:7]], axis=2), 1)
        inside.append(np.abs(mean - run.states[1:]) < 1.96 * np.sqrt(variance))
    assert np.mean(inside) > 0.85


def test_the_command_leads_with_the_error_under_new_controls(make, capsys):
    make(QUADROTOR)
    words = "run --mjcf m.xml --vary body.arm.mass=0.8:1.4 --budget 2 --evaluation-task-grid-size 3"
    assert main(words.split()) == 0
    out, err = capsys.readouterr()
    assert "under new controls" in out.splitlines()[0]
    assert "knows little beyond that one signal" in err


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("import mujoco._specs", "cannot be imported"),
        ("mj_versionString = lambda: '3.1.0'", "or newer"),
    ],
)
def test_a_broken_or_old_mujoco_gets_the_remedy(tmp_path, content, message):
    (tmp_path / "mujoco.py").write_text(content)
    command = [sys.executable, "-m", "pata", "run"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False)
    assert done.returncode == 2
    assert message in done.stderr
    assert "pip uninstall -y mujoco" in done.stderr
