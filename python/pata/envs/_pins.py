"""The points at which equality constraints and ropes join two bodies."""

from typing import NamedTuple

import numpy as np

from pata.envs._mujoco import mujoco
from pata.envs._scene import Scene
from pata.support import Array

_CONNECT, _WELD = int(mujoco.mjtEq.mjEQ_CONNECT), int(mujoco.mjtEq.mjEQ_WELD)


class Pin(NamedTuple):
    body: int
    point: Array
    anchor: tuple[int, slice] | None = None  # its place in `eq_data`; a site has none
    is_weld: bool = False


def pin_pairs(scene: Scene) -> list[tuple[Pin, Pin]]:
    """Each pair comes in both orders."""
    pairs = _equality_pins(scene) + _rope_pins(scene)
    return [own for one, other in pairs for own in ((one, other), (other, one))]


def _equality_pins(scene: Scene) -> list[tuple[Pin, Pin]]:
    """The two sides of each `<connect>` and `<weld>`."""
    model, data, found = scene.model, scene.data, []
    for equality in np.flatnonzero(np.isin(model.eq_type, (_CONNECT, _WELD))).tolist():
        owners = int(model.eq_obj1id[equality]), int(model.eq_obj2id[equality])
        if model.eq_objtype[equality] == int(mujoco.mjtObj.mjOBJ_SITE):
            one, other = (_at_site(scene, site) for site in owners)
        else:
            columns = [slice(0, 3), slice(3, 6)]
            if model.eq_type[equality] == _WELD:  # Its anchor is on the second body.
                columns.reverse()
            one, other = (
                Pin(
                    body,
                    data.xpos[body] + data.xmat[body].reshape(3, 3) @ model.eq_data[equality, own],
                    (equality, own),
                    model.eq_type[equality] == _WELD,
                )
                for body, own in zip(owners, columns, strict=True)
            )
        found.append((one, other))
    return found


def _rope_pins(scene: Scene) -> list[tuple[Pin, Pin]]:
    """The ends of each straight stretch of a spatial tendon."""
    model, found = scene.model, []
    is_site = model.wrap_type == int(mujoco.mjtWrap.mjWRAP_SITE)
    for first in np.setdiff1d(np.flatnonzero(is_site[:-1] & is_site[1:]), model.tendon_adr - 1):
        one, other = (_at_site(scene, site) for site in model.wrap_objid[first : first + 2])
        found.append((one, other))
    return found


def _at_site(scene: Scene, site: int) -> Pin:
    return Pin(int(scene.model.site_bodyid[site]), scene.data.site_xpos[site].copy())
