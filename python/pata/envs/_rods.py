"""Changes a rod's length, and moves along whatever is attached at its ends."""

import math
from typing import Any, NamedTuple

import numpy as np

from pata.envs._mujoco import captured_warnings, mujoco
from pata.envs._rod_layout import RodLayout
from pata.envs._scene import BALL, FREE, HINGE, SLIDE, Scene
from pata.envs._simulate import compiled
from pata.support import Array, InputError

_POSITIONS = {"bodies": "body_pos", "geoms": "geom_pos", "sites": "site_pos", "joints": "jnt_pos"}
_ROUND = (mujoco.mjtGeom.mjGEOM_CAPSULE, mujoco.mjtGeom.mjGEOM_CYLINDER)
_CONNECT, _WELD = int(mujoco.mjtEq.mjEQ_CONNECT), int(mujoco.mjtEq.mjEQ_WELD)

Part = tuple[str, int]  # its list in a spec, and its number in the compiled model


class _Pin(NamedTuple):
    """One side of a `<connect>` or a `<weld>`."""

    body: int
    point: Array
    columns: slice | None  # of `eq_data`; None for a site, which moves by itself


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
        is_along_z = has_ends(geom) or geom.type in _ROUND
        axis = 2 if is_along_z else int(np.argmax(geom.size))
        self._name, self._size_index = name, 1 if is_along_z else axis
        self._length = self._length_of(geom)
        with captured_warnings():
            scene = Scene(model, np.concatenate([model.qpos0, np.zeros(model.nv + model.na)]))
        layout = RodLayout(scene, geom.id, axis, has_ends(geom))
        growths = {side: (side - layout.held) * layout.half / self._length for side in (-1, 0, 1)}
        moves = {("geoms", geom.id): growths[0]}
        self._least = (0.0, "")
        moves |= {part: growths[side] for part, side in self._sides(scene, layout).items() if side}
        self._anchor_shifts = np.zeros_like(model.eq_data)
        for equality, pin, other in _pins(scene, layout.body):
            if not (side := layout.side(pin.point)):
                self._note_reach(layout.least_share(pin.point), "an equality's anchor")
                continue
            if pin.columns is not None:
                self._anchor_shifts[equality, pin.columns] = scene.in_body(pin.body, growths[side])
            if _can_follow(scene, other.body, layout.body, growths[side]):
                moves["bodies", other.body] = growths[side]
        carries = any(kind == "bodies" for kind, _ in moves) or self._anchor_shifts.any()
        self.is_link = bool(carries or layout.is_hinged_at_end)
        self._shifts = _shifts_in_file(spec, scene, layout.body, moves)

    def set_length(self, spec: Any, length: float) -> None:
        if length < self._least[0] - 1e-9:
            raise InputError(
                f"{self._least[1]} is fixed part of the way along {self._name!r}, which would no "
                f"longer reach it; the length must be at least {self._least[0]:.6g}"
            )
        geom, change = spec.geom(self._name), length - self._length
        if has_ends(geom):
            half = (geom.fromto[3:] - geom.fromto[:3]) / 2
            geom.fromto[:] += np.concatenate([-half, half]) * change / self._length
        else:
            geom.size[self._size_index] = length / 2
        for (kind, index), shift in self._shifts.items():
            _move(getattr(spec, kind)[index], change * shift)

    def anchor_shifts(self, length: float) -> Array:
        """What to add to the file's `eq_data`."""
        return (length - self._length) * self._anchor_shifts

    def _length_of(self, geom: Any) -> float:
        if has_ends(geom):
            return math.dist(geom.fromto[3:], geom.fromto[:3])
        return float(2 * geom.size[self._size_index])

    def _sides(self, scene: Scene, layout: RodLayout) -> dict[Part, int]:
        model, data, body = scene.model, scene.data, layout.body
        sides = {("geoms", geom): side for geom, side in layout.geom_sides.items()}
        for child in (np.flatnonzero(model.body_parentid[1:] == body) + 1).tolist():
            sides["bodies", child] = side = layout.child_side(child)
            if not side and not scene.joints(child, SLIDE, FREE):
                self._note_reach(
                    layout.child_share(child), f"body {model.body(child).name or child!r}"
                )
        for site in np.flatnonzero(model.site_bodyid == body).tolist():
            sides["sites", site] = layout.side(data.site_xpos[site])
        for joint in scene.joints(body, HINGE, BALL)[1:]:
            sides["joints", joint] = layout.side(data.xanchor[joint])
        return sides

    def _note_reach(self, share: float, what: str) -> None:
        self._least = max(self._least, (min(share, 1) * self._length, what))


def has_ends(part: Any) -> bool:
    return hasattr(part, "fromto") and not np.isnan(part.fromto[0])


def _move(part: Any, shift: Array) -> None:
    if has_ends(part):
        part.fromto[:] += np.tile(shift, 2)
    else:
        part.pos[:] += shift


def _pins(scene: Scene, body: int) -> list[tuple[int, _Pin, _Pin]]:
    """Each equality that holds the body at a point, with its pin there and its other pin."""
    model, data, found = scene.model, scene.data, []
    for equality in np.flatnonzero(np.isin(model.eq_type, (_CONNECT, _WELD))).tolist():
        owners = int(model.eq_obj1id[equality]), int(model.eq_obj2id[equality])
        if model.eq_objtype[equality] == int(mujoco.mjtObj.mjOBJ_SITE):
            pins = [
                _Pin(int(model.site_bodyid[site]), data.site_xpos[site], None) for site in owners
            ]
        else:
            columns = [slice(0, 3), slice(3, 6)][
                :: 1 if model.eq_type[equality] == _CONNECT else -1
            ]
            pins = [
                _Pin(b, data.xpos[b] + data.xmat[b].reshape(3, 3) @ model.eq_data[equality, c], c)
                for b, c in zip(owners, columns, strict=True)
            ]
        found += [(equality, pin, other) for pin, other in (pins, pins[::-1]) if pin.body == body]
    return found


def _can_follow(scene: Scene, body: int, rod_body: int, growth: Array) -> bool:
    """Whether a body that is pinned to the rod's end is free to move that way, as a piston is."""
    if body in scene.lineage(rod_body) or rod_body in scene.lineage(body):
        return False
    axes = scene.data.xaxis[scene.joints(body, SLIDE)]
    is_along = np.abs(axes @ growth) > (1 - 1e-9) * np.linalg.norm(growth)
    return bool(scene.joints(body, FREE) or is_along.any())


def _shifts_in_file(
    spec: Any, scene: Scene, body: int, moves: dict[Part, Array]
) -> dict[Part, Array]:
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
        local = scene.in_body(model.body_parentid[number] if kind == "bodies" else body, move)
        shifts[kind, indices[kind, number]] = np.linalg.solve(slopes[kind, number], local)
    return shifts
