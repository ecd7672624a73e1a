"""Where a rod is held, and which of the other parts of its link hang from its ends.

A *link* is all the bodies that no joint separates.
Places along a rod run from -1 at one end to 1 at the other. A part's *side* is the end that it
moves with, or 0 if it keeps its distance from where the rod is held.
"""

import numpy as np

from pata.envs._mujoco import mujoco
from pata.envs._scene import BALL, HINGE, Scene, geom_label
from pata.support import Array, InputError

_PLACES = np.linspace(-1, 1, 1201)  # It includes the halves, thirds, quarters and fifths.
_END_ZONE = 0.2  # of half the length, for a bar that overhangs its pins
_ROUNDING = 1e-9


class RodLayout:
    def __init__(self, scene: Scene, rod: int, axis: int, has_ends: bool) -> None:
        model, self._scene, self._rod = scene.model, scene, rod
        self._body = int(model.geom_bodyid[rod])
        self.root = int(model.body_weldid[self._body])  # the world, for a link that cannot move
        self.bodies = np.flatnonzero(model.body_weldid == self.root).tolist()
        self._centre, self.half = scene.data.geom_xpos[rod], scene.half_axis(rod, axis)
        half_length = float(np.linalg.norm(self.half))
        self._radius = np.delete(model.geom_aabb[rod, 3:], axis).max()
        self._zone = min(max(self._radius / half_length, _END_ZONE), 0.5)
        self._reach = max(self._radius, half_length / 2)
        self._mount = self.joined_at(self._body)
        self._holders = self._spanning_tree()
        self.held = self._held_place(has_ends)
        self.is_hinged_at_end = bool(
            scene.joints(self.root, HINGE, BALL)
            and self._holders[rod] is None
            and abs(self.held) == 1
        )
        self.twins = [geom for geom in self._holders if geom != rod and self._is_twin(geom)]
        self.geom_sides = self._geom_sides()
        self._require_open_frame()

    def side(self, point: Array, body: int) -> int:
        """That of the geom which it lies on. What moves comes before what only covers it."""
        scene, sides = self._scene, self.geom_sides
        gaps = {geom: float(scene.gaps(point, geom)) for geom in self._holders}
        if gaps[self._rod] <= 0:
            return self._end(self._place(point))
        touched = [geom for geom in sides if sides[geom] and gaps[geom] <= 0]
        nearest = min(touched or gaps, key=gaps.__getitem__)
        if gaps[nearest] > self._reach and self._may_be_apart(body, nearest):
            return 0
        return self._end(self._place(point)) if nearest == self._rod else sides[nearest]

    def body_side(self, body: int) -> int:
        """One without a hinge may have its origin anywhere, so its geoms count too."""
        scene, model = self._scene, self._scene.model
        if body in (0, self.root, *scene.lineage(self._body)):
            return 0
        geoms = np.flatnonzero(model.geom_bodyid == body).tolist()
        is_bare_mass = body in self.bodies and not geoms and model.body_mass[body] > 0
        point = scene.data.xipos[body] if is_bare_mass else self.joined_at(body)
        side = self.side(point, int(model.body_parentid[body]))
        if body in self.bodies and geoms:
            sides = {self.geom_sides[geom] for geom in geoms}
            is_on_rod = scene.gaps(scene.data.xpos[body], self._rod) <= self._radius
            return side if side and is_on_rod else sides.pop() if len(sides) == 1 else 0
        if side or scene.joints(body, HINGE, BALL) or not geoms:
            return side
        nearest = min(geoms, key=lambda geom: scene.distance(geom, self._rod))
        return self._geom_end(nearest) if self._touch(nearest, self._rod) else 0

    def least_share(self, point: Array) -> float:
        """The share of its length that the rod needs to still reach a point that stays on it."""
        if self._scene.gaps(point, self._rod) > _ROUNDING:
            return 0.0
        place = float(self._place(point))
        end = 1 if place > self.held else -1
        return 0.0 if end == self.held else abs(place - self.held) / abs(end - self.held)

    def joined_at(self, body: int) -> Array:
        pivots = self._scene.joints(body, HINGE, BALL)
        return self._scene.data.xanchor[pivots[0]] if pivots else self._scene.data.xpos[body]

    def _may_be_apart(self, body: int, geom: int) -> bool:
        """The world holds unrelated things, and so may two bodies that are fixed in it."""
        return not self.root and (not body or body != self._scene.model.geom_bodyid[geom])

    def _is_twin(self, geom: int) -> bool:
        """Whether it has the rod's own ends, as a geom for show and one for contacts do."""
        half, shift = self._scene.half_axis(geom), self._scene.data.geom_xpos[geom] - self._centre
        is_alike = min(np.abs(half - self.half).max(), np.abs(half + self.half).max()) <= _ROUNDING
        return bool(is_alike and np.abs(shift).max() <= _ROUNDING)

    def _place(self, points: Array) -> Array:
        return (points - self._centre) @ self.half / (self.half @ self.half)

    def _points(self, places: Array) -> Array:
        return self._centre + np.multiply.outer(places, self.half)

    def _end(self, place: float | Array) -> int:
        """The end at that place, unless it is the one that stays."""
        end = int(np.sign(place)) if np.abs(place) >= 1 - self._zone - _ROUNDING else 0
        return 0 if end == self.held else end

    def _touch(self, one: int, other: int) -> bool:
        return self._scene.distance(one, other) <= self._radius / 2

    def _spanning_tree(self) -> dict[int, int | None]:
        """What holds each geom of the link: the nearest chain from its joint, or from the floor."""
        scene, model = self._scene, self._scene.model
        waiting: dict[int, tuple[float, int | None]] = {}
        mount = self.joined_at(self.root or self._body)
        for geom in np.flatnonzero(np.isin(model.geom_bodyid, self.bodies)).tolist():
            is_floor = model.geom_type[geom] == int(mujoco.mjtGeom.mjGEOM_PLANE)
            is_apart = self._may_be_apart(self._body, geom)
            gap = np.inf if is_apart else max(float(scene.gaps(mount, geom)), 0)
            waiting[geom] = (0 if is_floor else gap, None)
        holders = {}
        while waiting:
            geom = min(waiting, key=lambda g: (waiting[g][0], g != self._rod))
            holders[geom] = waiting.pop(geom)[1]
            for other, (gap, _) in waiting.items():
                if gap > 0 and (distance := scene.distance(geom, other)) < gap:
                    waiting[other] = (max(distance, 0), geom)
        return holders

    def _held_place(self, has_ends: bool) -> float:
        scene, model, holder = self._scene, self._scene.model, self._holders[self._rod]
        place = float(self._place(self._mount))
        is_at_mount = self._body and scene.gaps(self._mount, self._rod) <= self._reach
        if holder is not None and self._touch(holder, self._rod):
            gaps = scene.gaps(self._points(_PLACES), holder)
            place = _PLACES[gaps <= gaps.min() + _ROUNDING].mean().round(12)
        elif self.root and scene.gaps(self.joined_at(self.root), self._rod) <= self._radius:
            place = float(self._place(self.joined_at(self.root)))
        elif self._body and not model.body_jntnum[self._body] and (end := self._end_on_parent()):
            place = end
        elif not (is_at_mount or (self._body and (has_ends or abs(place) < 1))):
            # Nothing holds it, so it changes as it would in the file. A `fromto` starts at 1.
            place = 1.0 if has_ends else 0.0
        return float(np.sign(place)) if abs(place) >= 1 - self._zone else float(place)

    def _end_on_parent(self) -> int:
        """The one end by which a body without joints touches its parent, or else 0."""
        model, tips = self._scene.model, self._points(np.array([-1, 1]))
        is_on = np.zeros(2, bool)
        for geom in np.flatnonzero(model.geom_bodyid == model.body_parentid[self._body]).tolist():
            is_on |= self._scene.gaps(tips, geom) <= self._radius / 2
        is_centred = abs(self._place(self._mount)) < _ROUNDING
        return int(is_on[1]) - int(is_on[0]) if is_centred else 0

    def _geom_end(self, geom: int) -> int:
        """The end at which it meets the rod; 0 if it meets it elsewhere, or lies along it."""
        scene = self._scene
        core = scene.data.geom_xpos[geom] + np.outer(_PLACES, scene.half_axis(geom))
        places = self._place(core)
        distances = np.linalg.norm(core - self._points(places.clip(-1, 1)), axis=1)
        nearest = places[distances <= distances.min() + self._radius / 100]
        if (end := self._end(nearest.min())) and end == self._end(nearest.max()):
            return end
        end = self._end(centre := self._place(scene.data.geom_xpos[geom]))
        if end and abs(centre - end) <= self._zone and (end * nearest > 0).all():
            return end  # such as a tray on the tip
        # Such as a hammer's head, which holds the end though its centre is further in.
        low, middle, high = scene.gaps(self._points(np.array([-1, 0, 1])), geom) <= _ROUNDING
        return 0 if middle else self._end(int(high) - int(low))

    def _geom_sides(self) -> dict[int, int]:
        upstream, geom = set(), self._rod
        while (holder := self._holders[geom]) is not None:
            upstream.add(geom := holder)
        sides: dict[int, int] = {}
        for geom, holder in self._holders.items():
            if geom == self._rod:
                continue
            body = int(self._scene.model.geom_bodyid[geom])
            if holder is None:
                is_loose = not body
            else:
                is_loose = self._may_be_apart(body, holder) and not self._touch(geom, holder)
            if geom in upstream or geom in self.twins or is_loose:
                sides[geom] = 0
            elif holder in (self._rod, *self.twins) or self._touch(geom, self._rod):
                sides[geom] = self._geom_end(geom)
            else:
                sides[geom] = 0 if holder is None else sides[holder]
        return sides

    def _require_open_frame(self) -> None:
        """A moving geom cannot stay joined to one that stays, unless that merely covers the rod."""
        scene, sides = self._scene, self.geom_sides
        for moving in (geom for geom in sides if sides[geom]):
            tip = self._points(np.array(sides[moving]))
            between = (tip + self._points(np.array(self.held))) / 2
            for fixed in (geom for geom in sides if sides[geom] != sides[moving]):
                covers = scene.gaps(np.array([tip, between]), fixed).min() <= self._radius
                if not covers and not sides[fixed] and scene.distance(moving, fixed) < 0:
                    one, other = (geom_label(scene.model, geom) for geom in (moving, fixed))
                    raise InputError(
                        f"{one} at its end is also joined to {other}, so they form a rigid frame"
                    )
