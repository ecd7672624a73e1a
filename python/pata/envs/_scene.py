"""Where the parts of a MuJoCo model are in one pose, and how far apart."""

from typing import Any

import numpy as np

from pata.envs._mujoco import mujoco
from pata.envs._simulate import initial_data
from pata.support import Array

_GEOM = mujoco.mjtGeom
_FAR = 1e3
FREE, BALL, SLIDE, HINGE = (
    int(getattr(mujoco.mjtJoint, f"mjJNT_{kind}")) for kind in ("FREE", "BALL", "SLIDE", "HINGE")
)


class Scene:
    """All positions are in the world's frame."""

    def __init__(self, model: Any, start: Array | None = None) -> None:
        self.model, self.data = model, initial_data(model, start)
        self.update()

    def update(self) -> None:
        mujoco.mj_fwdPosition(self.model, self.data)

    def distance(self, one: int, other: int) -> float:
        """Between the surfaces of two geoms; negative where they overlap."""
        return float(mujoco.mj_geomDistance(self.model, self.data, one, other, _FAR, None))

    def gaps(self, points: Array, geom: int) -> Array:
        """From points to a geom's surface. One that is not round or flat counts as its box."""
        model, kind = self.model, self.model.geom_type[geom]
        local = (points - self.data.geom_xpos[geom]) @ self.data.geom_xmat[geom].reshape(3, 3)
        if kind == int(_GEOM.mjGEOM_PLANE):
            return local[..., 2]
        centre, halves = model.geom_aabb[geom].reshape(2, 3)
        is_round = kind in (int(_GEOM.mjGEOM_SPHERE), int(_GEOM.mjGEOM_CAPSULE))
        radius = halves[0] if is_round else 0.0
        outside = np.maximum(np.abs(local - centre) - (halves - radius), 0)
        return np.linalg.norm(outside, axis=-1) - radius

    def half_axis(self, geom: int, axis: int | None = None) -> Array:
        """From a geom's centre to one end. By default a box's longest; zero for a ball or mesh."""
        kind, size = self.model.geom_type[geom], self.model.geom_size[geom]
        axes = self.data.geom_xmat[geom].reshape(3, 3).T
        if kind in (int(_GEOM.mjGEOM_CAPSULE), int(_GEOM.mjGEOM_CYLINDER)):
            return axes[2] * size[1]
        if kind in (int(_GEOM.mjGEOM_BOX), int(_GEOM.mjGEOM_ELLIPSOID)):
            axis = size.argmax() if axis is None else axis
            return axes[axis] * size[axis]
        return np.zeros(3)

    def in_body(self, body: int, direction: Array) -> Array:
        return direction @ self.data.xmat[body].reshape(3, 3)

    def joints(self, body: int, *kinds: int) -> list[int]:
        first, count = int(self.model.body_jntadr[body]), self.model.body_jntnum[body]
        return [j for j in range(first, first + count) if int(self.model.jnt_type[j]) in kinds]

    def lineage(self, body: int) -> list[int]:
        """From the outermost of the bodies that hold it, to itself."""
        return [*self.lineage(self.model.body_parentid[body]), body] if body else []


def geom_label(model: Any, geom: int) -> str:
    name, body = model.geom(geom).name, model.body(model.geom_bodyid[geom])
    shape = _GEOM(int(model.geom_type[geom])).name.removeprefix("mjGEOM_").lower()
    place = repr(body.name) if body.name else f"body {body.id}"
    return repr(name) if name else f"geom {geom} (a {shape} in {place})"
