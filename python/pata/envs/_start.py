"""Fits the start of a run to a model whose sizes differ from the file's."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from pata.envs._mujoco import captured_warnings, mujoco
from pata.envs._pins import Pin, pin_pairs
from pata.envs._scene import FREE, HINGE, SLIDE, Scene, geom_label
from pata.envs._simulate import whole_state
from pata.support import Array, InputError

_ROUNDING = 1e-9
_DIGITS = 13
_RESTING = 1e-3  # metres above its support
_HARMLESS = 0.01  # an overlap, as a share of the smaller geom's size
_STEEPEST = 0.5  # the cosine of a slope that still supports
_ROUNDS = 100
_LONGEST_STEP = 0.2  # radians; a longer one may flip a linkage over

Pair = tuple[int, int]


def fitted_start(own: Any, model: Any, start: Array | None) -> Array | None:
    """Loops close, what rests in the file still rests, and nothing begins inside anything else.

    `own` is the file's model. Where all that holds already, `start` comes back as it is.
    """
    with captured_warnings():
        before, after = Scene(own, start), Scene(model, start)
        first = after.data.qpos.copy()
        _carry_loads(before, after)
        _close_loops(before, after)
        _keep_resting(before, after)
        _lift_clear(before, after)
        _carry_loads(before, after)
    if np.abs(_openings(before, after)).max(initial=0) > _ROUNDING or _is_past_limit(before, after):
        raise InputError("no pose near the start meets the equality constraints and joint limits")
    for tendon in np.flatnonzero(_overstretch(after) > _overstretch(before) + _RESTING):
        raise InputError(
            f"the tendon {model.tendon(tendon).name or tendon!r} starts past its limit"
        )
    if not (is_moved := after.data.qpos != first).any():
        return start
    # As one would type it: the last bit decides whether a resting body's first step has a contact.
    after.data.qpos[is_moved] = after.data.qpos[is_moved].round(_DIGITS)
    return whole_state(after.data)


def _openings(before: Scene, after: Scene) -> Array:
    """The errors of the equality constraints, beyond those that the file starts with."""
    return after.data.efc_pos[: after.data.ne] - before.data.efc_pos[: before.data.ne]


def _is_past_limit(before: Scene, after: Scene) -> bool:
    model = after.model
    limited = (model.jnt_limited > 0) & np.isin(model.jnt_type, (SLIDE, HINGE))
    old, new = (scene.data.qpos[model.jnt_qposadr[limited]] for scene in (before, after))
    lows, highs = model.jnt_range[limited].T
    margins = np.minimum(new - np.minimum(lows, old), np.maximum(highs, old) - new)
    return bool((margins < -_ROUNDING).any())


def _overstretch(scene: Scene) -> Array:
    (lows, highs), lengths = scene.model.tendon_range.T, scene.data.ten_length
    return np.maximum(lows - lengths, lengths - highs).clip(0) * scene.model.tendon_limited


def _carry_loads(before: Scene, after: Scene) -> None:
    """A free body that hangs from something heavier, by a pin or a rope, goes along with it."""
    if not (pairs := pin_pairs(before)):
        return
    model, spans = before.model, _spans(pairs)
    roots = model.body_rootid[[[pin.body for pin in pair] for pair in pairs]]
    masses = np.full(model.nbody, np.inf)  # What is not free follows nothing.
    joints = np.flatnonzero(model.jnt_type == FREE)
    masses[model.jnt_bodyid[joints]] = model.body_subtreemass[model.jnt_bodyid[joints]]
    for joint in sorted(joints.tolist(), key=lambda joint: -masses[model.jnt_bodyid[joint]]):
        body = model.jnt_bodyid[joint]
        holds = (
            (roots[:, 0] == body) & (roots[:, 1] != body) & (masses[roots[:, 1]] >= masses[body])
        )
        if holds.any():
            _shift_if_agreed(after, joint, (_spans(pin_pairs(after)) - spans)[holds])


def _spans(pairs: list[tuple[Pin, Pin]]) -> Array:
    return np.array([other.point - one.point for one, other in pairs])


def _shift_if_agreed(scene: Scene, joint: int, shifts: Array) -> None:
    if np.ptp(shifts, axis=0).max() <= _ROUNDING < np.abs(shifts).max():
        place = scene.model.jnt_qposadr[joint]
        scene.data.qpos[place : place + 3] += shifts[0]
        scene.update()


def _close_loops(before: Scene, after: Scene) -> None:
    """By Gauss-Newton steps, each the shortest that would do."""
    model, data, nudge = after.model, after.data, 1e-6

    def moved(pose: Array, step: Array) -> Array:
        data.qpos = pose
        mujoco.mj_integratePos(model, data.qpos, step, 1)
        after.update()
        return _openings(before, after)

    errors = _openings(before, after)
    for _ in range(_ROUNDS):
        if np.abs(errors).max(initial=0) <= _ROUNDING:
            return
        pose = data.qpos.copy()
        slopes = np.transpose([moved(pose, step) - errors for step in nudge * np.eye(model.nv)])
        step = np.linalg.lstsq(slopes / nudge, -errors, rcond=1e-5)[0]
        errors = moved(pose, step / max(np.abs(step).max() / _LONGEST_STEP, 1))


def _keep_resting(before: Scene, after: Scene) -> None:
    joints = {_lifter(before, body) for body in range(before.model.nbody)}
    heights = before.data.xpos[before.model.jnt_bodyid] @ _up(before)
    for joint in sorted((j for j in joints if j is not None), key=lambda j: heights[j]):
        if pairs := _supports(before, joint):
            _follow_supports(before, after, joint, pairs)
            _set_down(before, after, joint, pairs)


def _supports(scene: Scene, joint: int) -> list[Pair]:
    """The geoms that rise with the joint, each with one that it rests on."""
    with _lifted(scene, joint, -_RESTING):
        touching = _contacts(scene)
    return [
        (one, other) if _lifter(scene, scene.model.geom_bodyid[one]) == joint else (other, one)
        for one, other in touching
        if _slope(scene, joint, (one, other)) > _STEEPEST
    ]


def _follow_supports(before: Scene, after: Scene, joint: int, pairs: list[Pair]) -> None:
    """Sideways with supports that have moved, and then clear above them."""
    up, (geoms, supports) = _up(before), np.transpose(pairs)
    moves = after.data.geom_xpos - before.data.geom_xpos
    growths = np.abs(after.model.geom_size - before.model.geom_size).sum(axis=1)
    if before.model.jnt_type[joint] == FREE and not growths[supports].any():
        _shift_if_agreed(after, joint, moves[supports] * (1 - np.abs(up)))
    # Distances have no direction, so a thin support may be met only from above.
    is_thin = before.model.geom_type[supports] != int(mujoco.mjtGeom.mjGEOM_PLANE)
    rises = (moves[supports] - moves[geoms]) @ up + growths[supports] + growths[geoms]
    if (height := rises[is_thin].max(initial=0)) > _ROUNDING:
        _lift(after, joint, height)


def _set_down(before: Scene, after: Scene, joint: int, pairs: list[Pair]) -> None:
    """Until it is as near to one of its supports as it is in the file."""
    for _ in range(_ROUNDS):
        needs = [
            (before.distance(*pair) - after.distance(*pair)) / slope
            for pair in pairs
            if (slope := _slope(after, joint, pair)) > _STEEPEST
        ]
        if not needs or abs(max(needs)) <= _ROUNDING:
            break
        _lift(after, joint, max(needs))
    if min(after.distance(*pair) - before.distance(*pair) for pair in pairs) > _RESTING:
        geom, support = (geom_label(after.model, own) for own in pairs[0])
        raise InputError(f"{geom} would no longer rest on {support}")


def _lift_clear(before: Scene, after: Scene) -> None:
    """Raises what has grown into its support, until it just touches."""
    model = after.model
    for _ in range(_ROUNDS):
        depths = {
            pair: depth
            for pair, margin in _contacts(after).items()
            if (depth := min(before.distance(*pair), margin) - after.distance(*pair)) > _ROUNDING
        }
        lifts = [
            (joint, depth / slope)
            for pair, depth in depths.items()
            for body in model.geom_bodyid[list(pair)]
            if (joint := _lifter(before, body)) is not None
            and (slope := _slope(before, joint, pair)) > _STEEPEST
        ]
        if not lifts:
            break
        _lift(after, *max(lifts, key=lambda lift: lift[1]))
    for pair in depths:
        # A file may start with an overlap of its own, which a little more hardly changes.
        usual, overlap = -min(before.distance(*pair), 0), -after.distance(*pair)
        size = min(filter(None, model.geom_rbound[list(pair)]))
        if overlap - usual > max(_HARMLESS * size, usual):
            one, other = (geom_label(model, geom) for geom in pair)
            raise InputError(
                f"{one} and {other} would start {overlap:.3g} m inside each other, and be "
                "thrown apart"
            )


def _contacts(scene: Scene) -> dict[Pair, float]:
    """The geoms that touch, with the distance below which they push each other."""
    found = scene.data.contact
    return {
        (one, other): margin
        for (one, other), margin in zip(found.geom.tolist(), found.includemargin, strict=True)
        if min(one, other) >= 0  # not a flex
    }


def _up(scene: Scene) -> Array:
    """The axis nearest to it, since a tilted gravity stands for a slope."""
    gravity = scene.model.opt.gravity if scene.model.opt.gravity.any() else np.array([0, 0, -1.0])
    return -np.sign(gravity) * (np.arange(3) == np.abs(gravity).argmax())


def _lifter(scene: Scene, body: int) -> int | None:
    """The outermost joint by which a body can rise straight up."""
    for joint in (j for holder in scene.lineage(body) for j in scene.joints(holder, FREE, SLIDE)):
        if scene.model.jnt_type[joint] == FREE or abs(scene.data.xaxis[joint] @ _up(scene)) > 0.99:
            return joint
    return None


def _lift(scene: Scene, joint: int, height: float) -> None:
    place = scene.model.jnt_qposadr[joint]
    if scene.model.jnt_type[joint] == FREE:
        scene.data.qpos[place : place + 3] += height * _up(scene)
    else:
        scene.data.qpos[place] += height / (scene.data.xaxis[joint] @ _up(scene))
    scene.update()


def _slope(scene: Scene, joint: int, pair: Pair) -> float:
    """How fast two geoms part as the joint rises: 1 on a floor, and 0 beside a wall."""
    distance = scene.distance(*pair)
    with _lifted(scene, joint, _RESTING):
        return (scene.distance(*pair) - distance) / _RESTING


@contextmanager
def _lifted(scene: Scene, joint: int, height: float) -> Iterator[None]:
    pose = scene.data.qpos.copy()
    _lift(scene, joint, height)
    yield
    scene.data.qpos = pose
    scene.update()
