"""Changes a rod's length, and moves along whatever is attached at its ends."""

import math
from typing import Any, NamedTuple

import numpy as np

from pata.envs._simulate import compiled
from pata.support import Array

_KINDS = {"bodies": "body", "geoms": "geom", "sites": "site"}


class _Part(NamedTuple):
    kind: str  # its list in a spec
    place: int
    shift: Array  # of its position as the file has it, for each unit of the rod's length


class Rod:
    """A capsule, cylinder or box. One given by `fromto` keeps its start, and any other its centre.

    Frames may turn and scale what they hold, so positions are compared in the compiled model, and
    trial shifts show how those follow from the file's.
    """

    def __init__(self, spec: Any, name: str) -> None:
        self._name, self._length = name, _length(spec.geom(name))
        model, longer = compiled(spec := spec.copy(), name), spec.copy()
        _set_length(longer.geom(name), 2 * self._length)
        rod = model.geom(name).id
        tips = _tips(model, rod)
        growths = (_tips(compiled(longer, name), rod) - tips) / self._length
        found = [
            (kind, index, part.id, growth)
            for kind, prefix in _KINDS.items()
            for index, part in enumerate(getattr(spec, kind))
            for tip, growth in zip(tips, growths, strict=True)
            if part.id > (0 if kind == "bodies" else -1)
            and (kind, part.id) != ("geoms", rod)
            and np.abs(growth).max() > 1e-9
            and _is_at(model, prefix, part, rod, tip)
        ]
        slopes = np.empty((len(found), 3, 3))
        for axis in range(3 if found else 0):
            moved = spec.copy()
            for kind, index, _, _ in found:
                _move(getattr(moved, kind)[index], np.eye(3)[axis])
            after = compiled(moved, name)
            for row, (kind, _, number, _) in enumerate(found):
                places = [getattr(m, f"{_KINDS[kind]}_pos")[number] for m in (after, model)]
                slopes[row, :, axis] = places[0] - places[1]
        self._parts = [
            _Part(kind, index, np.linalg.solve(slope, growth))
            for (kind, index, _, growth), slope in zip(found, slopes, strict=True)
        ]

    def set_length(self, spec: Any, length: float) -> None:
        _set_length(spec.geom(self._name), length)
        for part in self._parts:
            _move(getattr(spec, part.kind)[part.place], (length - self._length) * part.shift)


def has_ends(part: Any) -> bool:
    return hasattr(part, "fromto") and not np.isnan(part.fromto[0])


def _length(geom: Any) -> float:
    return math.dist(geom.fromto[3:], geom.fromto[:3]) if has_ends(geom) else 2 * geom.size[1]


def _set_length(geom: Any, length: float) -> None:
    if has_ends(geom):
        start = geom.fromto[:3]
        geom.fromto[3:] = start + (geom.fromto[3:] - start) * length / _length(geom)
    else:
        geom.size[1] = length / 2


def _move(part: Any, shift: Array) -> None:
    if has_ends(part):
        part.fromto[:] += np.tile(shift, 2)
    else:
        part.pos[:] += shift


def _tips(model: Any, number: int, prefix: str = "geom") -> Array:
    """The two ends of a geom's or a site's axis, in its body."""
    part = getattr(model, prefix)(number)
    w, x, y, z = part.quat
    axis = np.array([2 * (x * z + w * y), 2 * (y * z - w * x), 1 - 2 * (x * x + y * y)])
    return part.pos + np.outer([-1, 1], axis) * (part.size[2] or part.size[1])


def _is_at(model: Any, prefix: str, part: Any, rod: int, tip: Array) -> bool:
    """Whether it belongs to the rod's body, and lies at that tip or straight on from it."""
    owner = getattr(model, "body_parentid" if prefix == "body" else f"{prefix}_bodyid")[part.id]
    centre, radius = getattr(model, f"{prefix}_pos")[part.id], model.geom_size[rod, 0]
    outward = tip - model.geom_pos[rod]
    half = np.linalg.norm(outward)
    points = _tips(model, part.id, prefix) if has_ends(part) else centre[None]
    beyond = (points - tip) @ outward / half
    aside = np.linalg.norm(points - tip - beyond[:, None] * outward / half, axis=1)
    reach = max(radius, half / 2) + (model.geom_rbound[part.id] if prefix == "geom" else 0)
    is_near = (beyond > -min(radius, half / 2)) & (aside <= (radius if has_ends(part) else reach))
    lies_along = ((beyond < -half) & (aside <= radius)).any()  # such as a second rod, for show
    return bool(owner == model.geom_bodyid[rod] and is_near.any() and not lies_along)
