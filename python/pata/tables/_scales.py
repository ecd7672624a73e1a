"""Warns of bounds and goals that seem to be in another unit than their column counts in."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from pata.goals import as_goals
from pata.study import Entry
from pata.support import SettingWarning, fold, is_number, warn
from pata.tables._choices import Choices
from pata.tables._reader import TableReader
from pata.tasks import Expression, kind_of

_FAR = 10  # times the largest value that was measured


def warn_of_scales(
    reader: TableReader, tasks: Sequence[Entry], choices: Choices, goal: Any
) -> None:
    roles, goals = reader.roles, as_goals(goal or ())
    timed = {fold(name) for name, clock in reader.kind.clocks.items() if clock.form != "numbers"}
    if not ((timed and goals) or any(map(reader.units.is_in_percent, roles.used))):
        return  # Gathering a long table's values takes time.
    spelt = {fold(name) for name, own in reader.kind.clocks.items() if own.example[-1:].isalpha()}
    columns = {fold(name): [task.config[name] for task in tasks] for name in roles.config}
    if tasks:
        x, y = map(np.concatenate, zip(*(kind_of(t.data).rows() for t in tasks), strict=True))
        named = [*zip(roles.inputs, x.T, strict=False), *zip(roles.outputs, y.T, strict=False)]
        columns |= {fold(name): [*own[np.isfinite(own)]] for name, own in named}
    for name, ends in (choices.bounds or {}).items():
        if isinstance(ends, tuple | list):
            _warn_of_percent(reader, name, ends, columns.get(fold(name), []))
    for text in choices.constraints:
        for name, end in _implied_bounds(reader, text):
            _warn_of_percent(reader, name, [end], columns[fold(name)])
    for own in goals:
        if isinstance(own.of, str):
            ends = [getattr(own, end, None) for end in ("low", "high", "value")]
            _warn_of_percent(reader, own.of, ends, columns.get(fold(own.of), []))
        for name, at in _places(own.at, roles.inputs):
            times = columns.get(fold(name), []) if fold(name) in timed and is_number(at) else []
            if not times:
                continue
            later = min((time for time in times if time > at), default=0)
            is_first = not any(0 < time <= at for time in times)
            is_early = at not in times and (is_first or _FAR**2 * at < 2 * later)
            # Beside cells such as 5 min, a bare number may well be in their unit.
            may_be_minutes = fold(name) in spelt and 60 * at <= max(times)
            if later and at > 0 and (is_early or may_be_minutes):
                warn(
                    f"the goal is at {name} = {at:g} seconds, long before the measurement at "
                    f"{later if is_early else max(times):g} seconds; if you meant another unit, "
                    "convert it",
                    SettingWarning,
                )


def _implied_bounds(reader: TableReader, text: str) -> list[tuple[str, float]]:
    """Those of a constraint's comparisons that have one parameter, if any is in percent."""
    names = reader.roles.config
    rule = Expression(
        "the constraint", reader.configs.with_bare_numbers("the constraint", text), names
    )
    if not any(reader.units.is_in_percent(name) for name in rule.used):
        return []
    forms = [form for form in rule.differences() if np.count_nonzero(form[:-1]) == 1]
    return [(names[np.abs(form[:-1]).argmax()], -form[-1] / form[:-1].sum()) for form in forms]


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


def _warn_of_percent(
    reader: TableReader, name: str, ends: Iterable[Any], measured: list[Any]
) -> None:
    if reader.units.is_in_percent(name):
        ends = [end for end in ends if end != 1]  # All of it is a natural bound.
        largest = _FAR * max((abs(own) for own in measured if is_number(own)), default=0) or 1
        for end in [end for end in ends if is_number(end) and abs(end) > largest][:1]:
            warn(
                f"{name!r} is in percent, so {end:g} means {100 * end:g}%; if you meant {end:g}%, "
                f"give {end / 100:g}",
                SettingWarning,
            )
