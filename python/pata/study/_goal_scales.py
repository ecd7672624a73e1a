"""Warns of goals that seem to be in another unit than the study's sheets count in."""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np

from pata.goals import as_goals
from pata.study._ledger import Ledger
from pata.support import Array, SettingWarning, fold, is_number, warn
from pata.tasks import kind_of

_FAR = 10  # times the largest value that was measured


class Scales(NamedTuple):
    """The columns whose numbers are not those that a sheet shows, by their folded names."""

    in_percent: Sequence[str] = ()
    in_seconds: Sequence[str] = ()
    spelt_out: Sequence[str] = ()  # those of them with cells such as 5 min


def warn_of_goal_scales(goal: Any, ledger: Ledger) -> None:
    scales = Scales(**ledger.changes.get("columns", {}).get("scales", {}))
    if not (any(scales) and (goals := as_goals(goal or ())) and ledger.layout):
        return
    inputs, outputs = ([*map(fold, own)] for own in ledger.layout.titles)
    x, y = map(np.concatenate, zip(*(kind_of(t.data).rows() for t in ledger.tasks), strict=True))
    for own in goals:
        place = None if callable(own.of) else own.of or 0
        name = dict[Any, str](enumerate(ledger.layout.titles[1])).get(place, place)
        if isinstance(name, str) and fold(name) in {*scales.in_percent} & {*outputs}:
            ends = [getattr(own, end, None) for end in ("low", "high", "value")]
            warn_of_percent(name, ends, y[:, outputs.index(fold(name))])
        for name, at in _places(own.at, ledger.layout.titles[0]):
            if fold(name) in {*scales.in_seconds} & {*inputs}:
                times = x[:, inputs.index(fold(name))]
                _warn_of_seconds(name, at, times, is_spelt_out=fold(name) in scales.spelt_out)


def warn_of_percent(name: str, ends: Iterable[Any], measured: Iterable[Any]) -> None:
    """Of bounds or a goal's values, for a column in percent."""
    sizes = [abs(own) for own in measured if is_number(own) and np.isfinite(own)]
    low, high = min(sizes, default=0), max(sizes, default=0)

    def is_doubtful(end: float) -> bool:
        fits_as_percent = end > 2 * high and low <= end / 100 <= high
        return fits_as_percent or (end != 1 and end > (_FAR * high or 1))  # All is a natural bound.

    for end in [end for end in ends if is_number(end) and is_doubtful(abs(end))][:1]:
        warn(
            f"{name!r} is in percent, so {end:g} means {100 * end:g}%; if you meant {end:g}%, "
            f"give {end / 100:g}",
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
            "convert it",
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
