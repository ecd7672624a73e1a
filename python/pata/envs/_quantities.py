"""The named quantities of a MuJoCo model, and how each is set."""

from collections.abc import Mapping
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np

from pata.envs._friction import Friction
from pata.envs._mujoco import captured_warnings, mujoco
from pata.envs._rods import Rod, has_ends
from pata.envs._simulate import compiled
from pata.support import InputError, did_you_mean, listing

_GEOM = mujoco.mjtGeom
_SIZE_COUNTS = {
    _GEOM.mjGEOM_SPHERE: 1,
    _GEOM.mjGEOM_CAPSULE: 1,
    _GEOM.mjGEOM_CYLINDER: 1,
    _GEOM.mjGEOM_ELLIPSOID: 3,
    _GEOM.mjGEOM_BOX: 3,
}
_SHAPING = ("size", "size_x", "size_y", "size_z", "length")
_SLENDER = 2  # A box that is this many times as long as it is wide counts as a rod.
_FIELDS = {
    "joint": ("damping", "friction", "stiffness", "armature"),
    "tendon": ("damping", "friction", "stiffness"),
    "actuator": ("gear",),
    "pair": ("friction",),
}
_GRAVITY = ("gravity", "gravity.x", "gravity.y", "gravity.z")


class Quantity(NamedTuple):
    kind: str
    owner: str
    field: str

    @property
    def is_shape(self) -> bool:
        return self.field in _SHAPING

    @property
    def is_geom_friction(self) -> bool:
        return (self.kind, self.field) == ("geom", "friction")

    def require_possible(self, name: str, value: float) -> None:
        is_signed = self.field in ("gear", "x", "y", "z")
        may_vanish = self.field not in ("mass", *_SHAPING)
        if not (is_signed or value > 0 or (may_vanish and value == 0)):
            hint = "; gravity.z is its signed part" if self.kind == "gravity" else ""
            rule = "cannot be negative" if may_vanish else "must be above 0"
            raise InputError(f"{name} is {value:g}; it {rule}{hint}")


class Blueprint:
    """A model that is compiled anew for each configuration, so nothing derived is left stale."""

    def __init__(self, spec: Any, source: Any) -> None:
        spec.compiler.fusestatic = False  # It would remove named bodies.
        spec.compiler.discardvisual = False  # It would freeze the inertias of their bodies.
        self._spec, self._source, self.model = spec, source, compiled(spec, source)
        self._file = spec.copy()
        self._derived_springs = [joint.id for joint in spec.joints if joint.springdamper.all()]
        self._derived_dampers = [motor.id for motor in spec.actuators if motor.biasprm[2] > 0]
        for joint in spec.joints:
            joint.springdamper = [0, 0]
        # A total mass would make each change of one body rescale all the others.
        total, spec.compiler.settotalmass = spec.compiler.settotalmass, -1
        natural = compiled(spec, source).body_mass.sum()
        self._mass_factor = total / natural if total > 0 and natural else 1.0
        self._quantities, self._rods = self._list(), dict[str, Rod]()
        self._frictions: dict[str, Friction] = {}

    def find(self, name: Any) -> Quantity:
        key = str(name).removeprefix("option.")
        key = key.removesuffix("loss") if key.endswith(".frictionloss") else key
        if key not in self._quantities:
            alike = [n for n in self._quantities if n.startswith(key.rpartition(".")[0] + ".")]
            raise InputError(
                f"{name!r} is not a quantity of {self._source}{did_you_mean(key, self._quantities)}"
                f"; {'there are' if not alike else 'that part has'} "
                + (listing(alike) if alike else ", ".join(self._quantities))
            )
        quantity = self._quantities[key]
        if quantity.is_shape and self._has_stated_inertia(self._geom(quantity)):
            raise InputError(
                f"{name} cannot vary: its body has an <inertial>, which holds only for the file's "
                "size. Remove that, so that MuJoCo derives it from the geoms; or, if the geom is "
                'not meant to add to it, give the geom mass="0"'
            )
        if quantity.field == "length":
            try:
                rod = self._rods[quantity.owner] = Rod(self._spec, quantity.owner)
                for beside in (own for own, other in self._rods.items() if rod.runs_beside(other)):
                    raise InputError(f"it carries the same parts as {beside!r}, which varies too")
            except InputError as error:
                raise InputError(
                    f"{name} cannot vary: {error}; build each model yourself, with from_function"
                ) from None
        elif quantity.is_shape and self._lengthens_link(quantity):
            raise InputError(
                f"{name} would lengthen a link, and leave the joints at its ends behind; vary "
                f"geom.{quantity.owner}.length, which moves them, or the sizes of its short sides"
            )
        if quantity.is_geom_friction:
            self._frictions[quantity.owner] = Friction(self.model, quantity.owner)
        return quantity

    def require_range(self, name: str, quantity: Quantity, low: float, high: float) -> None:
        quantity.require_possible(name, low)
        if quantity.is_geom_friction and low < high:
            self._frictions[quantity.owner].require_effect(name, low, high)

    def overlap(self, one: Quantity, other: Quantity) -> bool:
        """Whether setting one would undo the other."""
        whole, part = sorted([one, other])
        if (whole.kind, part.kind, part.field) == ("body", "geom", "mass"):
            return bool(self._geom(part).parent.name == whole.owner)
        if whole.field == part.field == "length":
            return self._geom(part).id in self._rods[whole.owner].geoms
        if whole[:2] == part[:2] and whole.field == "length" and part.field.startswith("size"):
            return self._sets_longest_side(part)
        is_whole = whole.field in ("", "size", part.field)
        return whole[:2] == part[:2] and is_whole and part.field.startswith(whole.field)

    def share_contacts(self, one: Quantity, other: Quantity) -> bool:
        """Whether both are frictions, of the ground and of something that can touch it."""
        if not (one.is_geom_friction and other.is_geom_friction):
            return False
        a, b = self._frictions[one.owner], self._frictions[other.owner]
        welds = self.model.body_weldid[self.model.geom_bodyid[[a.geom, b.geom]]]
        return b.geom in a.peers and 0 in welds

    def build(self, values: Mapping[Quantity, float]) -> Any:
        spec = self._spec.copy()
        for quantity, value in values.items():
            if quantity.kind == "gravity":
                _set_gravity(spec.option.gravity, quantity.field, value)
            elif quantity.kind == "geom":
                self._set_geom(spec, spec.geom(quantity.owner), quantity.field, value)
            elif quantity.kind != "body":
                _set_field(getattr(spec, quantity.kind)(quantity.owner), quantity, value)
        named = {".".join(filter(None, quantity)): value for quantity, value in values.items()}
        model = compiled(spec, named)
        model.body_mass[:] *= self._mass_factor
        model.body_inertia[:] *= self._mass_factor
        _set_masses(model, spec, {q.owner: v for q, v in values.items() if q.kind == "body"}, named)
        with captured_warnings():
            mujoco.mj_setConst(model, mujoco.MjData(model))
        self._keep_derived(model, values)
        # MuJoCo would pin a loop's two bodies wherever they now overlap, and not at their ends.
        if lengths := {q.owner: value for q, value in values.items() if q.field == "length"}:
            shifts = sum(self._rods[rod].anchor_shifts(value) for rod, value in lengths.items())
            model.eq_data[:] = self.model.eq_data + shifts
        return model

    def _keep_derived(self, model: Any, values: Mapping[Quantity, float]) -> None:
        """MuJoCo derives `springdamper`, `dampratio` and a muscle's default force from the inertia.

        A heavier arm keeps the springs, servos and muscles of the file's model. Another gear or
        armature is another drive, for which they are derived anew.
        """
        own = self.model
        if drives := {q: v for q, v in values.items() if q.field in ("gear", "armature")}:
            spec = self._file.copy()
            for quantity, value in drives.items():
                _set_field(getattr(spec, quantity.kind)(quantity.owner), quantity, value)
            own = compiled(spec, self._source)
        for joint in self._derived_springs:
            if Quantity("joint", own.joint(joint).name, "stiffness") not in values:
                model.jnt_stiffness[joint] = own.jnt_stiffness[joint]
            if Quantity("joint", own.joint(joint).name, "damping") not in values:
                dofs = own.dof_jntid == joint
                model.dof_damping[dofs] = own.dof_damping[dofs]
        dampers = self._derived_dampers
        model.actuator_biasprm[dampers, 2] = own.actuator_biasprm[dampers, 2]
        model.actuator_acc0[:] = own.actuator_acc0

    def _list(self) -> dict[str, Quantity]:
        spec, found = self._spec, []
        for body in spec.bodies[1:]:
            if body.name and self.model.body(body.name).mass[0] > 0:
                found.append(Quantity("body", body.name, "mass"))
        for geom in (geom for geom in spec.geoms if geom.name):
            fields = ["friction"]
            if geom.type in _SIZE_COUNTS:
                has_axes = _SIZE_COUNTS[geom.type] == 3 and not has_ends(geom)
                has_length = geom.type != _GEOM.mjGEOM_SPHERE and not geom.meshname
                fields += ["size", *(_SHAPING[1:4] if has_axes else []), *["length"] * has_length]
            fields += ["mass"] * (geom.parent.name != "world" and self._follows_geoms(geom.parent))
            found += [Quantity("geom", geom.name, field) for field in fields]
        for kind, fields_of_kind in _FIELDS.items():
            owners = [part.name for part in getattr(spec, f"{kind}s") if part.name]
            found += [Quantity(kind, owner, field) for owner in owners for field in fields_of_kind]
        gravity = {name: Quantity("gravity", "", name[8:]) for name in _GRAVITY}
        return {".".join(quantity): quantity for quantity in found} | gravity

    def _geom(self, quantity: Quantity) -> Any:
        return self._spec.geom(quantity.owner)

    def _follows_geoms(self, body: Any) -> bool:
        rule, rules = self._spec.compiler.inertiafromgeom, mujoco.mjtInertiaFromGeom
        is_inferred = rule == rules.mjINERTIAFROMGEOM_AUTO and not body.explicitinertial
        return bool(is_inferred or rule == rules.mjINERTIAFROMGEOM_TRUE or body.name == "world")

    def _sets_longest_side(self, quantity: Quantity) -> bool:
        geom = self._geom(quantity)
        is_box = _SIZE_COUNTS[geom.type] == 3 and not has_ends(geom)
        return is_box and quantity.field in ("size", _SHAPING[1 + np.argmax(geom.size)])

    def _lengthens_link(self, quantity: Quantity) -> bool:
        _, width, length = sorted(self._geom(quantity).size)
        if not self._sets_longest_side(quantity) or length <= _SLENDER * width:
            return False
        with suppress(InputError):  # One side of a rigid frame is no link.
            return Rod(self._spec, quantity.owner).is_link
        return False

    def _has_stated_inertia(self, geom: Any) -> bool:
        """Whether it is part of a moving body's mass, which would not follow its size."""
        low, high = self._spec.compiler.inertiagrouprange
        weighs = (geom.density if np.isnan(geom.mass) else geom.mass) > 0
        moves = self.model.body_weldid[geom.parent.id] != 0
        return bool(
            moves and weighs and low <= geom.group <= high and not self._follows_geoms(geom.parent)
        )

    def _set_geom(self, spec: Any, geom: Any, field: str, value: float) -> None:
        if field == "mass":
            geom.mass = value / self._mass_factor
        elif field == "friction":
            varied = [friction.geom for friction in self._frictions.values()]
            ids = [own.id for own in self._spec.geoms]
            self._frictions[geom.name].set(spec, value, varied, ids)
        elif field == "length":
            self._rods[geom.name].set_length(spec, value)
        elif field == "size":  # The first, with the others of a box or ellipsoid in proportion.
            sizes = geom.size[: _SIZE_COUNTS[geom.type]]
            sizes[:] = value * (sizes / (sizes[0] or 1))
        else:
            geom.size["xyz".index(field[-1])] = value


def _set_masses(
    model: Any, spec: Any, masses: Mapping[str, float], named: Mapping[str, float]
) -> None:
    """A body keeps its shape, so its inertia grows with its mass, before any bound raises it."""
    least_mass, least_inertia = spec.compiler.boundmass, spec.compiler.boundinertia
    unbounded = model
    if masses and (least_mass > 0 or least_inertia > 0):
        spec.compiler.boundmass = spec.compiler.boundinertia = 10 * mujoco.mjMINVAL
        unbounded = compiled(spec, named)
    for name, mass in masses.items():
        body, shape = model.body(name), unbounded.body(name)
        if mass != body.mass[0]:
            body.inertia[:] = np.maximum(shape.inertia * (mass / shape.mass[0]), least_inertia)
            body.mass[0] = max(mass, least_mass)


def _set_gravity(gravity: Any, axis: str, value: float) -> None:
    if axis:
        gravity["xyz".index(axis)] = value
    else:
        strength = np.linalg.norm(gravity)
        gravity[:] = value * (gravity / strength if strength else np.array([0, 0, -1]))


def _set_field(part: Any, quantity: Quantity, value: float) -> None:
    is_loss = quantity.field == "friction" and quantity.kind != "pair"
    field = "frictionloss" if is_loss else quantity.field
    if np.ndim(now := getattr(part, field)) == 0:
        setattr(part, field, value)
    elif quantity.kind == "actuator" and now.any():  # A site's gear is a direction too.
        now[:] = value * (now / now[np.flatnonzero(now)[0]])
    elif quantity.kind == "pair":  # Its two directions may differ, as a skate's do.
        now[:2] = value * (now[:2] / now[0]) if now[0] else (value, now[1] or value)
    else:
        now[0] = value
