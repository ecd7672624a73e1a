"""Changes a rod's length, and moves along whatever is attached at its ends."""

import math
from collections import defaultdict
from typing import Any

import numpy as np

from pata.envs._mujoco import captured_warnings, mujoco
from pata.envs._pins import pin_pairs
from pata.envs._rod_layout import RodLayout
from pata.envs._scene import BALL, FREE, HINGE, SLIDE, Scene
from pata.envs._simulate import compiled
from pata.support import Array, InputError

_POSITIONS = {"bodies": "body_pos", "geoms": "geom_pos", "sites": "site_pos", "joints": "jnt_pos"}
_OWNERS = {
    "bodies": "body_parentid",
    "geoms": "geom_bodyid",
    "sites": "site_bodyid",
    "joints": "jnt_bodyid",
}
_ROUND = (mujoco.mjtGeom.mjGEOM_CAPSULE, mujoco.mjtGeom.mjGEOM_CYLINDER)

Part = tuple[str, int]  # its list in a spec, and its number in the compiled model


class Rod:
    """A capsule, cylinder, box or ellipsoid. It stretches away from where it is held.

    Frames may turn and scale what they hold, so positions are compared in the compiled model, and
    trial shifts show how those follow from the file's. All shifts are for each unit of length.
    """

    def __init__(self, spec: Any, name: str) -> None:
        spec = spec.copy()
        is_aligned = spec.compiler.alignfree or any(int(joint.align) == 1 for joint in spec.joints)
        if is_aligned and spec.equalities:
            raise InputError("aligning a free joint would move the anchors of equality constraints")
        spec.compiler.alignfree = False  # It would move the frames in which shifts are measured.
        for joint in spec.joints:
            joint.align = False
        model, geom = compiled(spec, name), spec.geom(name)
        self._name, self._length = name, _length_of(geom)
        with captured_warnings():
            scene = Scene(model, np.concatenate([model.qpos0, np.zeros(model.nv + model.na)]))
        layout = RodLayout(scene, geom.id, _long_axis(geom), has_ends(geom))
        self.geoms = [geom.id, *layout.twins]  # those that stretch
        self._stretched = [
            (index, _size_index(own))
            for index, own in enumerate(spec.geoms)
            if own.id in self.geoms
        ]
        self._least_length, self._least_for = 0.0, ""
        self._anchor_shifts = np.zeros_like(model.eq_data)
        moves = self._moves(scene, layout)
        carries = any(kind == "bodies" for kind, _ in moves) or self._anchor_shifts.any()
        self.is_link = bool(carries or layout.is_hinged_at_end)
        self._link, self._moved = layout.root, moves.keys()
        self._shifts = _shifts_in_file(spec, scene, moves)

    def runs_beside(self, other: "Rod") -> bool:
        """Whether both carry one part, and neither carries the other."""
        own = {("geoms", geom) for geom in self.geoms + other.geoms}
        shared = self._moved & other._moved
        return self._link == other._link and bool(shared) and shared.isdisjoint(own)

    def set_length(self, spec: Any, length: float) -> None:
        if length < self._least_length - 1e-9:
            raise InputError(
                f"{self._least_for} is fixed part of the way along {self._name!r}, which would no "
                f"longer reach it; the length must be at least {self._least_length:.6g}"
            )
        change = length - self._length
        for index, size_index in self._stretched:
            if has_ends(geom := spec.geoms[index]):
                half = (geom.fromto[3:] - geom.fromto[:3]) / 2
                geom.fromto[:] += np.concatenate([-half, half]) * change / self._length
            else:
                geom.size[size_index] = length / 2
        for (kind, index), shift in self._shifts.items():
            _move(getattr(spec, kind)[index], change * shift)

    def anchor_shifts(self, length: float) -> Array:
        """What to add to the file's `eq_data`."""
        return (length - self._length) * self._anchor_shifts

    def _moves(self, scene: Scene, layout: RodLayout) -> dict[Part, Array]:
        """In the world's frame. A part of a body that moves is left out, as it goes along."""
        model, data = scene.model, scene.data
        growths = {side: (side - layout.held) * layout.half / self._length for side in (-1, 0, 1)}
        sides: dict[Part, int] = {}
        carried: dict[int, int] = {}  # the side of each body that moves, or that one carries
        for body, parent in enumerate(model.body_parentid.tolist()):
            if parent in carried:
                carried[body] = carried[parent]
            elif body and parent in layout.bodies:
                if side := layout.body_side(body):
                    sides["bodies", body] = carried[body] = side
                elif self._hangs_on_rod(scene, layout, body):
                    label = f"body {model.body(body).name or body!r}"
                    self._note_reach(layout.least_share(layout.joined_at(body)), label)
        still = set(layout.bodies) - carried.keys()
        for geom, side in layout.geom_sides.items():
            sides["geoms", geom] = side * (model.geom_bodyid[geom] in still)
        for site, body in enumerate(model.site_bodyid.tolist()):
            sides["sites", site] = layout.side(data.site_xpos[site], body) if body in still else 0
        for joint in scene.joints(layout.root, HINGE, BALL)[1:]:
            sides["joints", joint] = layout.side(data.xanchor[joint], layout.root)
        for body, side in self._followers(scene, layout, carried, growths).items():
            sides["bodies", body] = side
        moves = {part: growths[side] for part, side in sides.items() if side}
        return moves | {("geoms", geom): growths[0] for geom in self.geoms}

    def _followers(
        self, scene: Scene, layout: RodLayout, carried: dict[int, int], growths: dict[int, Array]
    ) -> dict[int, int]:
        """Moves the anchors at the rod's ends. The bodies that go along come back, with sides."""
        pulls: dict[int, set[int]] = defaultdict(set)
        for pin, other in pin_pairs(scene):
            side = carried.get(pin.body, 0)
            if pin.body in layout.bodies and not side:
                side = layout.side(pin.point, pin.body)
                if pin.anchor and side:
                    self._anchor_shifts[pin.anchor] = scene.in_body(pin.body, growths[side])
                elif other.anchor and pin.is_weld and scene.joints(other.body, FREE):
                    # A weld's anchor may lie anywhere, so its load counts where that is.
                    side = layout.side(scene.data.xipos[other.body], pin.body)
                    shift = scene.in_body(other.body, -growths[side])
                    self._anchor_shifts[other.anchor] = shift if side else 0
                elif pin.anchor:
                    self._note_reach(layout.least_share(pin.point), "an equality's anchor")
            if other.body not in carried and _can_follow(scene, other.body, pin.body, layout.half):
                pulls[other.body].add(side)
        return {body: sides.pop() for body, sides in pulls.items() if len(sides) == 1}

    def _hangs_on_rod(self, scene: Scene, layout: RodLayout, body: int) -> bool:
        """A body that only groups others, or that slides, is fixed to no point of the rod."""
        model = scene.model
        is_holder = body in scene.lineage(model.geom_bodyid[self.geoms[0]])
        is_group = body in layout.bodies and not model.body_pos[body].any()
        return not (is_holder or is_group or scene.joints(body, SLIDE, FREE))

    def _note_reach(self, share: float, what: str) -> None:
        if (length := min(share, 1) * self._length) > self._least_length:
            self._least_length, self._least_for = length, what


def _long_axis(geom: Any) -> int:
    return 2 if has_ends(geom) or geom.type in _ROUND else int(np.argmax(geom.size))


def _size_index(geom: Any) -> int:
    """Of its half length."""
    return 1 if geom.type in _ROUND else _long_axis(geom)


def _length_of(geom: Any) -> float:
    if has_ends(geom):
        return math.dist(geom.fromto[3:], geom.fromto[:3])
    return float(2 * geom.size[_size_index(geom)])


def has_ends(part: Any) -> bool:
    return hasattr(part, "fromto") and not np.isnan(part.fromto[0])


def _move(part: Any, shift: Array) -> None:
    if has_ends(part):
        part.fromto[:] += np.tile(shift, 2)
    else:
        part.pos[:] += shift


def _can_follow(scene: Scene, body: int, holder: int, growth: Array) -> bool:
    """Whether a body that hangs from another is free, or slides that way as a piston does."""
    if body in scene.lineage(holder) or holder in scene.lineage(body):
        return False
    axes = scene.data.xaxis[scene.joints(body, SLIDE)]
    is_along = np.abs(axes @ growth) > (1 - 1e-9) * np.linalg.norm(growth)
    return bool(scene.joints(body, FREE) or is_along.any())


def _shifts_in_file(spec: Any, scene: Scene, moves: dict[Part, Array]) -> dict[Part, Array]:
    """From moves in the world to shifts of `pos`, by each part's index in the spec."""
    model = scene.model
    indices = {(kind, p.id): i for kind in _POSITIONS for i, p in enumerate(getattr(spec, kind))}
    slopes = {part: np.empty((3, 3)) for part in moves}
    for axis in range(3):
        moved = spec.copy()
        for part in moves:
            _move(getattr(moved, part[0])[indices[part]], np.eye(3)[axis])
        after = compiled(moved, "the model")
        for (kind, number), slope in slopes.items():
            new, old = (getattr(m, _POSITIONS[kind])[number] for m in (after, model))
            slope[:, axis] = new - old
    shifts = {}
    for (kind, number), move in moves.items():
        local = scene.in_body(getattr(model, _OWNERS[kind])[number], move)
        shifts[kind, indices[kind, number]] = np.linalg.solve(slopes[kind, number], local)
    return shifts
