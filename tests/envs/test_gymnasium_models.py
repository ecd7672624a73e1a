"""Every quantity of every model in Gymnasium, against MuJoCo on a file edited to that value."""

import copy
import xml.etree.ElementTree as ET
from functools import cache, partial
from importlib.resources import files

import mujoco
import numpy as np
import pytest

import pata
from pata.envs._mjcf import ModelFile
from pata.envs._model_files import ModelFiles
from pata.envs._mujoco import captured_warnings

pytestmark = pytest.mark.filterwarnings("ignore:.*deprecated", "ignore:.*every contact")

ASSETS = files("gymnasium") / "envs/mujoco/assets"
GROWTH = 1.1
SUBSTEPS = 3
# For each rod: the share of the way from its first end at which it is held, and what its ends
# carry. `*` is all of its body's children. The first end is the start of a `fromto`, or else the
# one on the negative side of its axis.
LEG = {"torso_geom": (0.5, "*"), "thigh_geom": (1, "*"), "leg_geom": (1, "*")}
WALKER = LEG | {"thigh_left_geom": (1, "*"), "leg_left_geom": (1, "*")}
WALKER |= {"foot_geom": (1, ""), "foot_left_geom": (1, "")}
HUMANOID = {
    "torso1": (0.5, "right_upper_arm left_upper_arm"),
    "uwaist": (0.5, ""),
    "lwaist": (0.5, ""),
    "butt": (0.5, "*"),
    **{f"{s}_{part}1": (0, "*") for s in ("left", "right") for part in ("thigh", "shin", "uarm")},
    **{f"{side}_larm": (0, f"{side}_hand") for side in ("left", "right")},
}
PUSHER = {"sp": (2 / 3, "e1 e2 e1p e2p"), "ua": (0, "*"), "fa": (0, "*")}
PUSHER |= dict.fromkeys(["sl", "uar", "ef", "fr", "wf"], (0.5, ""))
CART = {"rail": (0.5, ""), "cart": (0.5, ""), "cpole": (0, "*")}
RODS = {
    "ant": None,  # Each is held at its start, and carries its body's children.
    "half_cheetah": {
        "torso": (0.5, "* head"),
        "head": (0, ""),
        **dict.fromkeys(["bthigh", "bshin"], (0, "*")),
        **dict.fromkeys(["bfoot", "fthigh", "fshin", "ffoot"], (1, "*")),
    },
    "hopper": LEG | {"foot_geom": (2 / 3, "")},
    "humanoid": HUMANOID,
    "humanoidstandup": HUMANOID,
    "inverted_double_pendulum": CART | {"cpole2": (0, "tip")},
    "inverted_pendulum": CART,
    "point": {"pointarrow": (0, "")},
    "pusher": PUSHER,
    "pusher_v5": PUSHER,
    "reacher": {"root": (0, ""), "link0": (0, "*"), "link1": (0, "*")},
    "swimmer": {},
    "walker2d": WALKER,
    "walker2d_v5": WALKER,
}
REFUSED = {
    "hopper": {f"geom.{part}_geom.friction": "overrules" for part in ("torso", "thigh", "leg")},
    "humanoidstandup": {  # It lies with its arms against its hips.
        f"geom.{quantity}": "inside each other"
        for side in ("left", "right")
        for quantity in ("butt.size", "butt.length", f"{side}_larm.size", f"{side}_larm.length")
    },
    "point": {"geom.pointbody.size": "inside each other"},
    "reacher": {f"geom.side{side}.length": "rigid frame" for side in "SENW"},
    **{name: {"geom.floor.friction": "overrules"} for name in ("walker2d", "walker2d_v5")},
}


def numbers(element, attribute, default="0 0 0"):
    return np.array(element.get(attribute, default).split(), float)


def write(element, attribute, values):
    element.set(attribute, " ".join(map(repr, np.ravel(values).tolist())))


def load(root):
    with captured_warnings():
        return mujoco.MjModel.from_xml_string(ET.tostring(root, encoding="unicode"))


def plain(name):
    """Without its textures and its large stack, which are slow to set up."""
    root = ET.fromstring((ASSETS / f"{name}.xml").read_text())
    for asset in root.findall("asset"):
        root.remove(asset)
    ET.SubElement(root, "size", memory="512K")
    for element in root.iter():
        element.attrib.pop("material", None)
        element.attrib.pop("nstack", None)
    return root


def with_densities(root):
    """The same model, with a total mass written out as the density that gives it."""
    root = copy.deepcopy(root)
    if total := root.find("compiler").attrib.pop("settotalmass", None):
        write(
            root.find("default/geom"), "density", 1000 * float(total) / load(root).body_mass.sum()
        )
    return root


def density(root, geom):
    return float(geom.get("density", root.find("default/geom").get("density", 1000)))


def geom_mass(root, geom, model):
    kind, (x, y, z) = geom.get("type"), model.geom(geom.get("name")).size
    ball, tube = 4 / 3 * np.pi * x**3, 2 * np.pi * x**2 * y
    volumes = {"sphere": ball, "capsule": ball + tube, "cylinder": tube, "box": 8 * x * y * z}
    return density(root, geom) * volumes[kind]


def own_values(root, model):
    found = {"gravity": np.linalg.norm(model.opt.gravity)}
    found |= {f"gravity.{axis}": part for axis, part in zip("xyz", model.opt.gravity, strict=True)}
    for body in root.iterfind(".//body[@name][geom]"):
        found[f"body.{body.get('name')}.mass"] = model.body(body.get("name")).mass[0]
    for geom in root.iterfind(".//geom[@name]"):
        own, kind = model.geom(name := geom.get("name")), geom.get("type")
        fields = {"friction": own.friction[0]} | ({} if kind == "plane" else {"size": own.size[0]})
        fields |= {"mass": geom_mass(root, geom, model)} if own.bodyid[0] else {}
        if kind == "box":
            fields |= dict(zip(["size_x", "size_y", "size_z"], own.size, strict=True))
        if kind in ("box", "capsule", "cylinder"):
            fields["length"] = 2 * own.size[int(kind != "box")]
        found |= {f"geom.{name}.{field}": value for field, value in fields.items()}
    for joint in map(model.joint, range(model.njnt)):
        for field in ("damping", "frictionloss", "stiffness", "armature"):
            found[f"joint.{joint.name}.{field}"] = getattr(joint, field)[0]
    for tendon in range(model.ntendon):
        for field in ("damping", "frictionloss", "stiffness"):
            value = getattr(model, f"tendon_{field}")[tendon]
            found[f"tendon.{model.tendon(tendon).name}.{field}"] = value
    motors = (motor for motor in map(model.actuator, range(model.nu)) if motor.name)
    return found | {f"actuator.{motor.name}.gear": motor.gear[0] for motor in motors}


def stretch(root, geom, model, held, carried):
    body = root.find(f".//geom[@name='{geom.get('name')}']/..")
    if "fromto" in geom.attrib:
        ends = numbers(geom, "fromto").reshape(2, 3)
    else:
        own, half, index = model.geom(geom.get("name")), np.zeros(3), int(geom.get("type") != "box")
        mujoco.mju_rotVecQuat(half, own.size[index] * np.eye(3)[2 * index], own.quat)
        ends = np.array([own.pos - half, own.pos + half])
    shifts = (GROWTH - 1) * (ends - ((1 - held) * ends[0] + held * ends[1]))
    if "fromto" in geom.attrib:
        write(geom, "fromto", ends + shifts)
    else:
        sizes = numbers(geom, "size")
        sizes[index] *= GROWTH
        write(geom, "size", sizes)
        write(geom, "pos", (ends + shifts).mean(axis=0))
    for part in body:
        is_named = part.get("name") in carried.split() and part.tag != "joint"
        if is_named or (part.tag == "body" and "*" in carried):
            nearer = np.linalg.norm(ends - numbers(part, "pos"), axis=1).argmin()
            write(part, "pos", numbers(part, "pos") + shifts[nearer])


def edited(root, model, rods, quantity, value):
    root = copy.deepcopy(root)
    if quantity.startswith("gravity"):
        gravity = model.opt.gravity.copy()
        if quantity != "gravity":
            gravity["xyz".index(quantity[-1])] = value
        else:
            gravity = GROWTH * gravity if gravity.any() else [0, 0, -value]
        write(root.find("option"), "gravity", gravity)
        return root
    kind, name, field = quantity.split(".")
    part = root.find(
        f".//{ {'tendon': 'fixed', 'actuator': 'motor'}.get(kind, kind) }[@name='{name}']"
    )
    if kind == "body":
        for geom in part.findall("geom"):
            write(geom, "density", GROWTH * density(root, geom))
    elif field == "length":
        stretch(root, part, model, *((0, "*") if rods is None else rods[name]))
    elif field == "size" and part.get("type") == "box":
        write(part, "size", GROWTH * numbers(part, "size"))
    elif field.startswith("size"):
        sizes = numbers(part, "size")
        sizes["xyz".index(field[-1]) if "_" in field else 0] = value
        write(part, "size", sizes)
    elif field == "friction":
        write(part, field, [value, *model.geom(name).friction[1:]])
    else:
        write(part, field, value)
    return root


def stepped(model, start, controls, substeps=SUBSTEPS):
    data = mujoco.MjData(model)
    data.qpos, data.qvel = np.split(start, [model.nq])
    for data.ctrl[:] in controls:
        mujoco.mj_step(model, data, substeps)
    return np.concatenate([data.qpos, data.qvel])


def groups(values):
    """To save time, quantities that cannot get in each other's way share a system."""
    found = {}
    for quantity, value in values.items():
        is_alone = quantity == "gravity" or quantity.startswith("geom.")
        key = "masses" if quantity.endswith(".mass") and is_alone else quantity if is_alone else ""
        found.setdefault(key, {})[quantity] = value
    return found.values()


def close(one, other):
    return np.allclose(one, other, rtol=1e-8, atol=1e-8)


@pytest.mark.parametrize("name", RODS)
def test_each_quantity_acts_as_if_it_were_in_the_file(name, tmp_path, monkeypatch):
    if not (ASSETS / f"{name}.xml").is_file():
        pytest.skip("this Gymnasium does not have that model")
    ET.ElementTree(root := plain(name)).write(path := tmp_path / "model.xml")
    monkeypatch.setattr(ModelFiles, "read", cache(ModelFiles.read))  # for speed alone
    model = load(root := with_densities(root))
    # Runs start on the ground and in motion, where every quantity can matter.
    random = np.random.default_rng(0).uniform(*model.actuator_ctrlrange.T, (32, model.nu))
    rest = np.concatenate([model.qpos0, np.zeros(model.nv)])
    start, controls = stepped(model, rest, random[2:], round(0.05 / model.opt.timestep)), random[:2]
    usual, wrong, acted = stepped(model, start, controls), [], []
    for group in groups(own_values(root, model)):
        values = {quantity: GROWTH * own or 0.5 for quantity, own in group.items()}
        space = pata.Space(
            {quantity: sorted([group[quantity], values[quantity]]) for quantity in group}
        )
        # `from_mjcf` adds only trial runs, which would take minutes for all these quantities.
        make = partial(ModelFile, path, space, SUBSTEPS * model.opt.timestep, periodic=[])
        if reason := REFUSED.get(name, {}).get(next(iter(group))):
            with pytest.raises(pata.PataError, match=reason):
                make()
            continue
        system = make()
        first, *_, last = system.run(group, controls).states
        if (first != rest).any() or not close(last, stepped(model, rest, controls)):
            wrong.append(f"{list(group)} at the file's own values")
        for quantity, value in values.items():
            expected = stepped(
                load(edited(root, model, RODS[name], quantity, value)), start, controls
            )
            run = system.run(group | {quantity: value}, controls, start=start)
            wrong += [quantity] * (not close(run.states[-1], expected))
            acted.append(not close(expected, usual))
    assert not wrong
    assert np.mean(acted) > 0.3
