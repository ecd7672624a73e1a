"""Lengths, sizes and frictions, against MuJoCo on the model that a careful edit would give."""

from importlib.resources import files

import mujoco
import numpy as np
import pytest

import pata
from pata.envs._mujoco import captured_warnings

FLOOR = '<geom name="floor" type="plane" size="9 9 1" {}/>'
LINK = '<body pos="{}"><joint/><geom fromto="0 0 0 .1 0 0"/></body>'


def world(inside, rest="", contact="enable"):
    return f"""<mujoco><option timestep=".005"><flag contact="{contact}"/></option>
      <default><joint axis="0 1 0"/><geom type="capsule" size=".01"/></default>
      <worldbody>{inside}</worldbody>{rest}</mujoco>"""


@pytest.fixture
def run(tmp_path):
    def run(xml, steps=8, start=None, **values):
        """Each keyword is a geom's quantity, and its range ends in the value that is run."""
        (tmp_path / "m.xml").write_text(xml)
        ranges = {"geom." + key.replace("_", ".", 1): ends for key, ends in values.items()}
        vary = {name: sorted(ends) for name, ends in ranges.items()}
        system = pata.envs.from_mjcf(tmp_path / "m.xml", vary, periodic=[], start=start)
        config = {name: ends[-1] for name, ends in ranges.items()}
        return system.run(config, system.controls(0, steps)).states

    return run


def loaded(xml):
    with captured_warnings():
        model = mujoco.MjModel.from_xml_string(xml)
    data = mujoco.MjData(model)
    if model.nkey:
        mujoco.mj_resetDataKeyframe(model, data, 0)
    return model, data


def assert_moves_as(states, xml):
    model, data = loaded(xml)
    for state in states:
        np.testing.assert_allclose(state, [*data.qpos, *data.qvel], atol=1e-6)
        mujoco.mj_step(model, data, 10)


def swinging(inside, rest=""):
    return world(f'<body name="arm"><joint/>{inside}</body>', rest, contact="disable")


def rod(length):
    return f'<geom name="rod" fromto="0 0 0 {length} 0 0"/>'


STRETCHED = {
    "hinged at its end": lambda x: swinging(
        f'<geom name="rod" type="cylinder" pos="{x / 2} 0 0" zaxis="1 0 0" size=".01 {x / 2}"/>'
        + LINK.format(f"{x} 0 0")
    ),
    "written from its tip": lambda x: swinging(
        f'<geom name="rod" fromto="{x} 0 0 0 0 0"/>' + LINK.format(f"{x} 0 0")
    ),
    "a seesaw": lambda x: swinging(
        f'<geom name="rod" fromto="{-x / 4} 0 0 {3 * x / 4} 0 0"/>'
        f'<geom type="sphere" pos="{-x / 4} 0 0" size=".04"/>' + LINK.format(f"{3 * x / 4} 0 0")
    ),
    "a plank": lambda x: swinging(
        f'<geom name="rod" type="box" pos="{x / 2} 0 0" size="{x / 2} .02 .01"/>'
        + LINK.format(f"{x} 0 0")
    ),
    "a hammer": lambda x: swinging(
        rod(x) + f'<geom type="box" pos="{x - 0.06} 0 0" size=".07 .03 .1"/>'
    ),
    "a pin short of the end": lambda x: swinging(rod(x) + LINK.format(f"{x - 0.03} 0 0")),
    "a link halfway": lambda x: swinging(rod(x) + LINK.format(".2 0 0")),
    "a hook that bends back": lambda x: swinging(
        rod(x)
        + f'<geom fromto="{x} 0 0 {x} 0 -.2"/><geom fromto="{x} 0 -.2 {x - 0.35} 0 -.2"/>'
        + LINK.format(f"{x - 0.35} 0 -.2")
    ),
    "held by another rod": lambda x: swinging(
        '<geom fromto="0 0 0 0 0 -.5"/>'
        f'<geom name="rod" fromto="{0.6 * x} 0 {0.8 * x - 0.5} 0 0 -.5"/>'
    ),
    "a child with its origin elsewhere": lambda x: swinging(
        rod(x) + f'<body><joint pos="{x} 0 0"/><geom fromto="{x} 0 0 {x} 0 .2"/></body>'
        f'<body><geom type="sphere" pos="{x} 0 0" size=".05"/></body>'
    ),
    "welded on by its end": lambda x: swinging(
        f'<geom fromto="0 0 0 .2 0 0"/><body pos="{0.2 + x / 2} 0 0">'
        f'<geom name="rod" zaxis="1 0 0" size=".01 {x / 2}"/></body>'
    ),
    "a class in a turned frame": lambda x: swinging(
        f'<frame euler="0 90 0" pos="{x / 2} 0 0"><geom name="rod" class="c"/></frame>',
        f'<default><default class="c"><geom size=".02 {x / 2}"/></default></default>',
    ),
    "a post on the floor": lambda x: world(
        FLOOR.format("")
        + f'<geom name="rod" type="cylinder" pos="0 .1 {x / 2}" size=".02 {x / 2}"/>'
        f'<body pos="0 0 {x}"><joint/><geom fromto="0 0 0 .5 0 0"/></body>'
    ),
    "a discarded visual": lambda x: swinging(
        rod(x) + f'<geom type="sphere" pos="{x} 0 0" size=".05" contype="0" conaffinity="0"/>',
        '<compiler discardvisual="true"/>',
    ),
    "a tendon": lambda x: swinging(
        rod(x) + f'<site name="a" pos="{x} 0 .02"/>',
        '<worldbody><site name="b" pos="0 0 1"/></worldbody><tendon><spatial stiffness="20">'
        '<site site="a"/><site site="b"/></spatial></tendon>',
    ),
    "a load on a weld": lambda x: swinging(
        rod(x),
        f'<worldbody><body name="load" pos="{x} 0 0"><freejoint/><geom type="sphere" size=".04"/>'
        '</body></worldbody><equality><weld body1="arm" body2="load"/></equality>',
    ),
    "a piston": lambda x: swinging(
        f'<geom fromto="0 0 0 0 0 .1"/><body name="link" pos="0 0 .1"><joint/>{rod(x)}</body>',
        f'<worldbody><body name="piston" pos="{x} 0 .1"><joint type="slide" axis="1 0 0"/>'
        '<geom type="sphere"/></body></worldbody>'
        f'<equality><connect body1="link" body2="piston" anchor="{x} 0 0"/></equality>'
        '<keyframe><key qvel="3 0 .3"/></keyframe>',
    ),
}


@pytest.mark.parametrize("case", STRETCHED)
@pytest.mark.parametrize("length", [0.3, 0.8])
def test_a_rod_stays_on_its_joint_and_carries_what_is_at_its_ends(run, case, length):
    model = STRETCHED[case]
    assert_moves_as(run(model(0.4), rod_length=(0.4, length)), model(length))


def test_two_rods_of_one_body_vary_together(run):
    def model(x, z):
        bent = f'<geom name="bend" fromto="{x} 0 {-z} {x} 0 0"/>'
        return swinging(rod(x) + bent + LINK.format(f"{x} 0 {-z}"))

    states = run(model(0.4, 0.2), rod_length=(0.4, 0.6), bend_length=(0.2, 0.5))
    assert_moves_as(states, model(0.6, 0.5))


def four_bar(x, equality):
    return swinging(
        f'<geom fromto="0 0 0 0 0 -.2"/><body name="link" pos="0 0 -.2"><joint/>{rod(x)}'
        f'<site name="a" pos="{x} 0 0"/></body>',
        '<worldbody><body name="rocker" pos=".4 0 .1"><joint/><geom fromto="0 0 0 0 0 -.3"/>'
        f'<site name="b" pos="0 0 -.3"/></body></worldbody><equality>{equality}</equality>',
    )


PINS = [
    '<connect site1="a" site2="b"/>',
    '<connect body1="link" body2="rocker" anchor=".4 0 0"/>',
    '<connect body1="rocker" body2="link" anchor="0 0 -.3"/>',
]


@pytest.mark.parametrize("pin", PINS)
def test_a_linkage_is_assembled_with_its_pins_at_the_ends(run, pin):
    model, data = loaded(four_bar(0.55, PINS[0]))
    states, gaps = run(four_bar(0.4, pin), rod_length=(0.4, 0.55)), []
    for data.qpos in states[:, :3]:
        mujoco.mj_kinematics(model, data)
        gaps.append(np.linalg.norm(data.site("a").xpos - data.site("b").xpos))
    assert gaps[0] < 1e-8
    assert max(gaps) < 2e-3


@pytest.mark.parametrize(
    ("xml", "length", "reason"),
    [
        (four_bar(0.4, PINS[1]), 1.5, "no pose near the start"),
        (STRETCHED["a link halfway"](0.4), 0.1, "at least 0.2"),
        (
            swinging(rod(0.4) + '<geom fromto="0 0 0 0 0 .3"/><geom fromto="0 0 .3 .4 0 0"/>'),
            0.5,
            "rigid frame",
        ),
        (
            swinging(rod(0.4) + '<inertial pos=".2 0 0" mass="1" diaginertia=".1 .1 .1"/>'),
            0.5,
            "<inertial>",
        ),
    ],
    ids=["loop", "short", "frame", "inertial"],
)
def test_a_length_that_cannot_be_right_is_refused(run, xml, length, reason):
    with pytest.raises(pata.PataError, match=reason):
        run(xml, rod_length=(0.4, length))


def test_a_plank_is_lengthened_only_with_its_joints(run):
    with pytest.raises(pata.PataError, match=r"vary geom\.rod\.length"):
        run(xml := STRETCHED["a plank"](0.4), rod_size_x=(0.2, 0.4))
    assert_moves_as(run(xml, rod_size_y=(0.02, 0.05)), xml.replace(".02 .01", ".05 .01"))


def ball(radius, height, name="ball", more=""):
    return (
        f'<body pos="0 0 {height}"><freejoint/>'
        f'<geom name="{name}" type="sphere" size="{radius}" {more}/></body>'
    )


TERRAIN = '<asset><hfield name="h" nrow="2" ncol="2" size="2 3 .1 .1"/></asset>'
RESTING = {
    "on the floor": lambda r: world(FLOOR.format("") + ball(r, r)),
    "on a table": lambda r: world('<geom type="box" size="1 1 .01"/>' + ball(r, r + 0.01)),
    "on terrain": lambda r: world(
        '<geom type="hfield" hfield="h" pos=".7 0 0"/>' + ball(r, r), TERRAIN
    ),
    "under another": lambda r: world(FLOOR.format("") + ball(0.1, 2 * r + 0.1, "top") + ball(r, r)),
    "by a keyframe": lambda r: world(
        FLOOR.format("") + ball(r, 5), f'<keyframe><key qpos="1 0 {r} 1 0 0 0"/></keyframe>'
    ),
    "within a margin": lambda r: world(FLOOR.format('margin=".02"') + ball(r, r + 0.02)),
    "far above": lambda r: world(FLOOR.format("") + ball(r, 0.5)),
    "a little above": lambda r: world(FLOOR.format("") + ball(r, max(r, 0.15))),
}


@pytest.mark.parametrize("case", RESTING)
@pytest.mark.parametrize("radius", [0.05, 0.3])
def test_a_body_that_changes_size_starts_on_its_support_or_clear_of_it(run, case, radius):
    model = RESTING[case]
    states = run(model(0.1), ball_size=(0.1, radius))
    data = loaded(model(radius))[1]
    np.testing.assert_allclose(states[0, : len(data.qpos)], data.qpos, atol=1e-5)
    assert states[:, 2].max() < states[0, 2] + 1e-4


def test_a_given_start_is_kept_out_of_the_floor_too(run):
    start = [0, 0, 0.1, 1, 0, 0, 0, 2, 0, 0, 0, 0, 0]
    first = run(RESTING["far above"](0.1), start=start, ball_size=(0.1, 0.3))[0]
    np.testing.assert_allclose(first, [0, 0, 0.3, *start[3:]])


def test_a_hopper_with_a_longer_thigh_stands_on_the_floor():
    path = files("gymnasium") / "envs/mujoco/assets/hopper.xml"
    system = pata.envs.from_mjcf(path, {"geom.thigh_geom.length": (0.2, 0.9)}, periodic=[])
    heights = system.run({"geom.thigh_geom.length": 0.9}, np.zeros((2, 3))).states[:, 1]
    # Half the torso, the thigh, the leg and the foot's radius.
    np.testing.assert_allclose(heights, 0.2 + 0.9 + 0.5 + 0.06, atol=0.005)


def test_a_body_that_grows_into_a_wall_is_refused(run):
    wall = '<geom name="wall" type="box" pos=".3 0 .2" size=".1 1 .2"/>'
    with pytest.raises(pata.PataError, match=r"size = 0\.3, .*'wall'.* inside each other"):
        run(world(FLOOR.format("") + wall + ball(0.1, 0.1)), ball_size=(0.1, 0.3))


def rolling(floor, own, rest=""):
    return world(
        FLOOR.format(f'friction="{floor}" solref=".03 .8" margin=".002"')
        + ball(
            0.1, 0.1, more=f'condim="6" friction="{own} .02 .01" solimp=".8 .9 .01" margin=".001"'
        ),
        rest + '<keyframe><key qvel="3 0 0 0 0 5"/></keyframe>',
    )


@pytest.mark.parametrize(
    ("vary", "floor", "own"),
    [
        ({"floor_friction": (0.5, 1)}, 1, 0.5),
        ({"floor_friction": (1, 1.5)}, 1.5, 0.5),
        ({"floor_friction": (1, 0.1)}, 0.1, 0.1),
    ],
)
def test_sliding_friction_leaves_the_rest_of_the_contact_as_it_is(run, vary, floor, own):
    assert_moves_as(run(rolling(1, 0.5), 20, **vary), rolling(floor, own))


def test_a_slippery_floor_leaves_other_contacts_as_they_are(run):
    def model(floor):
        return world(
            FLOOR.format(floor)
            + '<body pos="0 0 .02"><freejoint/><geom type="box" size=".5 .5 .02"/>'
            '</body><body pos="0 0 .06"><freejoint/><geom type="box" size=".2 .2 .02"/></body>',
            '<keyframe><key qvel="1 0 0 0 0 0 2 0 0 0 0 0"/></keyframe>',
        )

    assert_moves_as(run(model(""), floor_friction=(1, 0.2)), model('friction=".2" priority="1"'))


def test_a_friction_that_the_file_overrules_is_named(run):
    with pytest.raises(pata.PataError, match="friction of 'floor' overrules"):
        run(rolling(1, 0.5), ball_friction=(0.2, 0.9))
    with pytest.warns(pata.PataWarning, match="friction of 'floor' overrules"):
        states = run(rolling(1, 0.5), ball_friction=(1.5, 0.5))
    assert_moves_as(states, rolling(1, 0.5))


def test_a_pair_keeps_the_ratio_of_its_two_directions(tmp_path):
    def model(friction):
        pair = f'<pair name="p" geom1="floor" geom2="ball" friction="{friction} {friction / 5}"/>'
        return rolling(1, 1, f"<contact>{pair}</contact>").replace('"3 0 0', '"3 3 0')

    (tmp_path / "m.xml").write_text(model(0.5))
    system = pata.envs.from_mjcf(tmp_path / "m.xml", {"pair.p.friction": (0.1, 1)})
    for friction in (0.5, 0.2):
        run = system.run({"pair.p.friction": friction}, system.controls(0, 8))
        assert_moves_as(run.states, model(friction))


def cube(x, z):
    return f'<body pos="{x:.9g} 0 {z:.9g}"><freejoint/><geom type="box" size=".02 .02 .02"/></body>'


def post(length, x=0):
    return f'<geom name="rod" type="cylinder" pos="{x} 0 {length / 2}" size=".04 {length / 2}"/>'


def two_links(x, others, rest):
    forearm = f'<body name="fore" pos="{x} 0 0"><joint/><geom fromto="0 0 0 .3 0 0"/></body>'
    return world(f"<body><joint/>{rod(x)}{forearm}</body>{others}", rest, contact="disable")


PINNED = '<equality><connect body1="fore" body2="other" anchor=".3 0 0"/></equality>'
CARRIED = {
    "a rod in a body of its own": lambda x: swinging(
        f'<geom type="sphere" size=".04"/><body>{rod(x)}</body>' + LINK.format(f"{x} 0 0")
    ),
    "a geom for contacts in the same place": lambda x: swinging(
        rod(x) + f'<geom fromto="0 0 0 {x} 0 0" size=".02"/>' + LINK.format(f"{x} 0 0")
    ),
    "a post in a fixed body": lambda x: world(
        f'{FLOOR.format("")}<body>{post(x, 1)}<body pos="1 0 {x}"><joint/>'
        '<geom fromto="0 .1 0 .5 .1 0"/></body></body>'
    ),
    "a cube on a table": lambda x: world(
        f'{FLOOR.format("")}<body>{post(x)}<geom type="box" size=".4 .4 .01" pos="0 0 {x + 0.01}"/>'
        f"</body>{cube(0.2, x + 0.0399)}"
    ),
    "a cube on a tray": lambda x: world(
        f'<body><joint axis="0 0 1"/>{rod(x)}<geom type="box" size=".06 .06 .02" '
        f'pos="{x + 0.06} 0 0"/></body>{cube(x + 0.06, 0.0399)}'
    ),
    "a load on a rope": lambda x: world(
        f'<body><joint axis="0 0 1"/>{rod(x)}<site name="tip" pos="{x} 0 0"/></body>'
        f'<body pos="{x} 0 -.4"><freejoint/><geom type="sphere"/><site name="hook"/></body>',
        '<tendon><spatial range="0 .41"><site site="tip"/><site site="hook"/></spatial></tendon>',
    ),
    "a load on a spring": lambda x: world(
        f'<body><joint axis="0 0 1"/>{rod(x)}<site name="tip" pos="{x} 0 0"/></body>'
        f'<body pos="{x} 0 -.4"><freejoint/><geom type="sphere"/><site name="hook"/></body>',
        '<tendon><spatial stiffness="1"><site site="tip"/><site site="hook"/></spatial></tendon>',
    ),
    "a load that is welded on": lambda x: world(
        f'<body name="arm"><joint/>{rod(x)}</body>'
        f'<body name="load" pos="{x + 0.05} 0 0"><freejoint/><geom type="sphere"/></body>',
        '<equality><weld body1="load" body2="arm"/></equality>',
    ),
    "a wide tray on the tip": lambda x: swinging(
        rod(x) + f'<geom type="box" size=".1 .1 .005" pos="{x} 0 .015"/>'
    ),
    "a mass without a shape": lambda x: swinging(
        f'{rod(x)}<body><inertial pos="{x} 0 0" mass="1" diaginertia=".01 .01 .01"/></body>'
    ),
    "a load on the next link": lambda x: two_links(
        x,
        f'<body name="other" pos="{x + 0.3} 0 -.1"><freejoint/><geom type="sphere"/></body>',
        PINNED,
    ),
    "a piston on the next link": lambda x: two_links(
        x,
        f'<body name="other" pos="{x + 0.3} 0 0"><joint type="slide" axis="1 0 0" stiffness="9"/>'
        '<geom type="sphere" size=".03"/></body>',
        PINNED,
    ),
}


@pytest.mark.parametrize("length", [0.25, 0.7])
@pytest.mark.parametrize("case", CARRIED)
def test_what_a_link_carries_goes_along(run, case, length):
    assert_moves_as(run(CARRIED[case](0.4), rod_length=(0.4, length)), CARRIED[case](length))


def test_a_body_that_loses_its_support_is_refused(run):
    top = '<geom name="top" type="box" size=".4 .4 .01" pos="0 0 1"/>'
    with pytest.raises(pata.PataError, match="would no longer rest on 'top'"):
        run(world(top + cube(0.3, 1.03)), top_size_x=(0.4, 0.1))


def test_two_rods_that_carry_one_joint_side_by_side_are_refused(run):
    plates = (
        f'<geom name="{n}" fromto="0 {y} 0 .5 {y} 0"/>' for n, y in (("a", 0.03), ("b", -0.03))
    )
    with pytest.raises(pata.PataError, match="same parts as 'a'"):
        run(
            swinging("".join(plates) + LINK.format(".5 0 0")),
            a_length=(0.5, 0.6),
            b_length=(0.5, 0.6),
        )
