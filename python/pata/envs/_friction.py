"""Changes the sliding friction of a geom's contacts, and nothing else about them."""

from collections.abc import Collection
from typing import Any

import numpy as np

from pata.envs._mujoco import mujoco
from pata.envs._scene import geom_label
from pata.support import InputError, SettingWarning, warn

# Not every version of MuJoCo has all of them.
_MIXED = ("condim", "friction", "solref", "solimp", "solmix", "adhesion")


class Friction:
    """A contact takes the larger friction of its two geoms, unless one has the higher priority.

    A contact whose friction this geom gives in the file follows it downwards too, through a
    `<pair>`. Any other contact is left to MuJoCo, so the file's own value gives the file's run.
    """

    def __init__(self, model: Any, name: str) -> None:
        self._model, self._name, self.geom = model, name, model.geom(name).id
        self._partners = _partners(model, self.geom)
        rank = model.geom_priority[self._partners] - model.geom_priority[self.geom]
        theirs = model.geom_friction[self._partners, 0]
        is_ours = theirs <= model.geom_friction[self.geom, 0]
        self.peers: list[int] = self._partners[rank == 0].tolist()
        self._led: list[int] = self._partners[(rank == 0) & is_ours].tolist()
        # For each contact, the value up to which the other geom decides.
        self._floors = np.select([rank > 0, (rank == 0) & ~is_ours], [np.inf, theirs], 0.0)

    def require_effect(self, name: str, low: float, high: float) -> None:
        """A contact that the other geom decides cannot follow without departing from the file."""
        if not (is_masked := self._floors > low).any():
            return
        others = ", ".join(geom_label(self._model, geom) for geom in self._partners[is_masked][:5])
        others += " and others" * bool(is_masked.sum() > 5)
        cause = (
            f"in the file the friction of {others} overrules that of {self._name!r}, being larger "
            f"or of higher priority. Vary that instead, or give {self._name!r} a higher `priority`"
        )
        if (self._floors >= high).all():
            raise InputError(f"{name} would have no effect: {cause}")
        warn(
            f"{name} does not change every contact over its whole range: {cause}",
            SettingWarning,
        )

    def set(self, spec: Any, value: float, varied: Collection[int], ids: list[int]) -> None:
        """`varied` are all geoms whose friction varies, and `ids` those of the spec's geoms."""
        geoms = dict(zip(ids, spec.geoms, strict=True))
        own = geoms[self.geom]
        own.friction[0] = value
        for number in self._led:
            if number not in varied and (other := geoms[number]).friction[0] > value:
                other.name = other.name or f"pata geom {number}"
                pair = spec.add_pair(geomname1=own.name, geomname2=other.name)
                _mix(pair, self._model, [self.geom, number])
                pair.friction[:2] = value


def _partners(model: Any, geom: int) -> Any:
    """The geoms with which it can make a contact that has friction and is no `<pair>`'s."""
    bodies, flags = model.geom_bodyid, model.opt.disableflags
    welds = model.body_weldid[bodies]
    parents = model.body_weldid[model.body_parentid[welds]]
    kinds, likings = model.geom_contype, model.geom_conaffinity
    can = ((kinds & likings[geom] | likings & kinds[geom]) != 0) & (welds != welds[geom])
    if not flags & int(mujoco.mjtDisableBit.mjDSBL_FILTERPARENT) and welds[geom]:
        can &= (welds == 0) | ((parents != welds[geom]) & (welds != parents[geom]))
    signatures = (np.minimum(bodies, bodies[geom]) << 16) + np.maximum(bodies, bodies[geom])
    can &= ~np.isin(signatures, model.exclude_signature)
    can[model.pair_geom2[model.pair_geom1 == geom]] = False
    can[model.pair_geom1[model.pair_geom2 == geom]] = False
    can &= np.maximum(model.geom_condim, model.geom_condim[geom]) > 1
    return np.flatnonzero(can & (not flags & int(mujoco.mjtDisableBit.mjDSBL_CONTACT)))


def _mix(pair: Any, model: Any, geoms: list[int]) -> None:
    """Gives a pair the contact that MuJoCo makes of two balls with those geoms' settings."""
    probe = mujoco.MjSpec()
    moving = probe.worldbody.add_body(pos=[0, 0, 1])
    moving.add_freejoint()
    for body, geom in zip((probe.worldbody, moving), geoms, strict=True):
        ball = body.add_geom(size=[1, 0, 0])
        for field in (field for field in _MIXED if hasattr(ball, field)):
            setattr(ball, field, getattr(model, f"geom_{field}")[geom])
    mujoco.mj_forward(balls := probe.compile(), data := mujoco.MjData(balls))
    contact = data.contact[0]
    pair.condim = contact.dim
    for field in (field for field in _MIXED[1:] if hasattr(pair, field)):
        setattr(pair, field, getattr(contact, field))
    pair.margin, pair.gap = model.geom_margin[geoms].sum(), model.geom_gap[geoms].sum()
