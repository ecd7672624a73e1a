"""Brings goals to the units of the study's sheets, and warns of bare numbers in other units."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple, cast

import numpy as np

from pata.goals import Goal, as_goals
from pata.study._ledger import Ledger
from pata.support import (
    Array,
    InputError,
    SettingWarning,
    as_number,
    by_name,
    fold,
    is_number,
    require_no_namesake,
    typed_number,
    warn,
)
from pata.tasks import Notation, duration_as_text, kind_of

_FAR = 10  # times the largest value that was measured


class Scales(NamedTuple):
    """How the columns of a study's sheets count, by their folded names."""

    in_percent: Sequence[str] = ()
    in_seconds: Sequence[str] = ()  # although their cells are stamps or durations
    spelt_out: Sequence[str] = ()  # those of them with cells such as 5 min
    also_stated: Sequence[str] = ()  # those of them that a later sheet gave in another unit
    units: Mapping[str, str] = {}  # of the inputs that have a known one


def goals_on_scale(goal: Any, ledger: Ledger) -> tuple[Goal, ...]:
    """With bare numbers for any amounts in their `at`, such as 96 h."""
    scales, goals = Scales(**ledger.changes.get("columns", {}).get("scales", {})), as_goals(goal)
    if not ledger.layout:
        return goals
    inputs, outputs = ledger.layout.titles
    for own in (own.of for own in goals if isinstance(own.of, str)):
        require_no_namesake("the goal", own, outputs, [*inputs, *ledger.tasks[0].config])
    _warn_of_bare_numbers(goals, scales, ledger)
    return tuple(_with_bare_place(own, inputs, scales.units) for own in goals)


def _with_bare_place(goal: Goal, inputs: Sequence[str], units: Mapping[str, str]) -> Goal:
    def bare(name: str, at: Any) -> Any:
        if isinstance(at, list | tuple):
            return [bare(name, own) for own in at]
        if not isinstance(at := duration_as_text(at), str):
            return at
        if not (unit := units.get(fold(name))):
            raise InputError(
                f"the goal is at {name} = {at!r}, but the sheets state no unit for {name!r} that "
                "pata knows; give a bare number, as that column counts"
            )
        if unit == "%":
            return as_number(f"the goal's {name}", typed_number(at.strip(" %")))
        return Notation(unit, " ", is_evident=True).value(
            re.sub(r"^(Day|Week) (\d+)$", r"\2 \1", at.strip())
        )

    if not _has_amount(goal.at):
        return goal
    if isinstance(goal.at, Mapping):
        at = by_name("at", goal.at, inputs).items()
        return replace(cast(Any, goal), at={name: bare(name, own) for name, own in at})
    return (
        goal if inputs[1:] or not inputs else replace(cast(Any, goal), at=bare(inputs[0], goal.at))
    )


def _has_amount(at: Any) -> bool:
    parts = at.values() if isinstance(at, Mapping) else at if isinstance(at, list | tuple) else ()
    return isinstance(duration_as_text(at), str) or any(map(_has_amount, parts))


def _warn_of_bare_numbers(goals: Sequence[Goal], scales: Scales, ledger: Ledger) -> None:
    if not (goals and ledger.layout and "columns" in ledger.changes):
        return
    inputs, outputs = ([*map(fold, own)] for own in ledger.layout.titles)
    x, y = map(np.concatenate, zip(*(kind_of(t.data).rows() for t in ledger.tasks), strict=True))
    for own in goals:
        place = None if callable(own.of) else own.of or 0
        name = dict[Any, str](enumerate(ledger.layout.titles[1])).get(place, place)
        if isinstance(name, str) and fold(name) in outputs:
            check = warn_of_percent if fold(name) in scales.in_percent else _warn_of_other_unit
            ends = [getattr(own, end, None) for end in ("low", "high", "value")]
            check(name, ends, y[:, outputs.index(fold(name))])
        for name, at in _places(own.at, ledger.layout.titles[0]):
            if fold(name) in scales.also_stated and at:
                raise InputError(
                    f"the goal is at {name} = {at:g}, but the sheets count {name!r} in several "
                    "units; write the one that you mean, as in 90 s or 2 h"
                )
            if fold(name) in {*scales.in_seconds} & {*inputs}:
                times = x[:, inputs.index(fold(name))]
                _warn_of_seconds(name, at, times, is_spelt_out=fold(name) in scales.spelt_out)
            elif fold(name) in scales.units:
                _warn_of_small_place(name, at, x[:, inputs.index(fold(name))], scales.units)


def warn_of_percent(name: str, ends: Iterable[Any], measured: Iterable[Any]) -> None:
    """Of bounds or a goal's values, for a column in percent."""
    sizes = [abs(own) for own in measured if is_number(own) and np.isfinite(own)]
    low, high = min(sizes, default=0), max(sizes, default=0)

    def is_doubtful(end: float) -> bool:
        fits_as_percent = end > 2 * high and low / _FAR <= end / 100 <= high
        return fits_as_percent or end > min(_FAR * high or 1, max(2 * high, 1))

    for end in [end for end in ends if is_number(end) and is_doubtful(abs(end))][:1]:
        warn(
            f"{name!r} is in percent, so {end:g} means {100 * end:g}%; if you meant {end:g}%, "
            f"give {end / 100:g}",
            SettingWarning,
        )


def _warn_of_other_unit(name: str, ends: Iterable[Any], measured: Array) -> None:
    """Of a goal's low end, high end and target, for a column of bare numbers."""
    values = measured[np.nan_to_num(measured) > 0]
    low, high = values.min(initial=np.inf), values.max(initial=0)
    for end in (own for own in ends if is_number(own) and own <= 1):
        if 4 * end < low and low / 2 <= 100 * end <= 2 * high <= 220:
            warn(
                f"the goal has {name!r} at {end:g}, but its values go from {low:g} to {high:g}; "
                f"if you meant {100 * end:g}%, give {100 * end:g}",
                SettingWarning,
            )
            return
    least, _, value = ends
    for end in (own for own in (least, value) if is_number(own) and own > 5 * _FAR * high > 0):
        warn(
            f"the goal has {name!r} at {end:g}, but its values reach only {high:g}; check the unit",
            SettingWarning,
        )


def _warn_of_seconds(name: str, at: float, times: Array, *, is_spelt_out: bool) -> None:
    if at <= 0 or not (times > at).any():
        return
    later, is_first = times[times > at].min(), not ((times > 0) & (times <= at)).any()
    is_early = at not in times and (is_first or _FAR**2 * at < 2 * later)
    # Beside cells such as 5 min, a bare number may well be in their unit.
    if is_early or (is_spelt_out and 60 * at <= times.max()):
        warn(
            f"the goal is at {name} = {at:g} seconds, long before the measurement at "
            f"{later if is_early else times.max():g} seconds; if you meant another unit, "
            "write it, as in 2 h",
            SettingWarning,
        )


def _warn_of_small_place(name: str, at: float, measured: Array, units: Mapping[str, str]) -> None:
    """It lies close to the measured range, so nothing else would call it far."""
    if 0 < _FAR * at < (least := measured.min(where=measured > 0, initial=measured.max())):
        warn(
            f"the goal is at {name} = {at:g} {units[fold(name)]}, far below the measurement at "
            f"{least:g}; if you meant another unit, write it",
            SettingWarning,
        )


def _places(at: Any, inputs: Sequence[str]) -> list[tuple[str, Any]]:
    """Each input's name with the largest value that a goal gives it."""
    if at is None or not inputs:
        return []
    if hasattr(at, "keys"):
        return [(name, np.max(at[name])) for name in at if np.asarray(at[name]).dtype.kind in "if"]
    points = np.asarray(at).ravel()
    if points.dtype.kind not in "if" or len(points) == 0 or len(points) % len(inputs):
        return []
    return [*zip(inputs, points.reshape(-1, len(inputs)).max(axis=0), strict=True)]
