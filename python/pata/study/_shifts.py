"""Warns of a sheet whose results all lie far from those of the nearest earlier runs.

That is how another unit or another set-up shows, whatever the sheets say of themselves.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from pata.study._ledger import Entry
from pata.support import Array, DataWarning, Indices, Mask, is_number, warn
from pata.tasks import kind_of, runs_of

_LEAST_SYSTEMS, _LEAST_ROWS = 5, 3  # earlier ones, and new ones
_MOST_SYSTEMS, _MOST_ROWS = 100, 12  # that are compared, and of each
_MARGIN = 0.25  # of a range. Further out, nothing shows what to expect.
_SHIFTED = 0.8  # of the new systems


class _Rows(NamedTuple):
    systems: Indices
    labels: Indices  # a number for each option, in a column for each choice
    points: Array  # the settings that are numbers, and then the inputs
    outputs: Array


def warn_of_shift(name: str, olds: Sequence[Entry], news: Sequence[Entry]) -> None:
    """By a factor of two at least, and by far more than any earlier system differs from others."""
    if len(olds) < _LEAST_SYSTEMS or not news:
        return
    olds, news = ([own[i] for i in _spread(len(own), _MOST_SYSTEMS)] for own in (olds, news))
    layout = kind_of(olds[0].data).layout
    if layout.kind.is_dynamical:
        return
    rows = _rows([*olds, *news])
    is_old = rows.systems < len(olds)
    low, high = rows.points[is_old].min(axis=0), rows.points[is_old].max(axis=0)
    is_inside = np.abs(rows.points - rows.points.clip(low, high)) <= _MARGIN * (high - low)
    is_known = np.hstack([is_inside, np.isin(rows.labels, rows.labels[is_old])]).all(axis=1)
    gaps = _distances(rows, is_old)
    for title, values in zip(layout.titles[1], rows.outputs.T, strict=True):
        is_judged = is_known & (values > 0)
        shifts = _shifts(rows.systems, np.where(is_judged, values, np.nan), gaps, is_old)
        usual, own = (part[np.isfinite(part)] for part in np.split(shifts, [len(olds)]))
        if len(usual) < _LEAST_SYSTEMS or not len(own) or is_judged[~is_old].sum() < _LEAST_ROWS:
            continue
        shift = np.median(own)
        # The median of several systems strays less than a single one does.
        bound = max(np.log(2), np.abs(usual).max() * max(1, 3 / np.sqrt(len(own))))
        if abs(shift) > bound and (own / shift > 1 / 2).mean() >= _SHIFTED:
            warn(
                f"{name}: {title!r} is about {np.exp(shift):.3g} times what earlier runs gave at "
                "similar settings, and counts as it stands; if its unit or the set-up differs, "
                "convert it, or put the difference into a column",
                DataWarning,
            )


def _rows(tasks: Sequence[Entry]) -> _Rows:
    names = [n for n in tasks[0].config if all(is_number(t.config[n]) for t in tasks)]
    choices, parts, codes = [n for n in tasks[0].config if n not in names], [], dict[object, int]()
    for system, (config, data, *_) in enumerate(tasks):
        x, y = map(np.vstack, zip(*(kind_of(r).rows() for r in runs_of(data)), strict=True))
        count = len(kept := _spread(len(y), _MOST_ROWS))
        labels = np.tile(
            [codes.setdefault((n, config[n]), len(codes)) for n in choices], (count, 1)
        )
        points = np.hstack([np.tile([config[name] for name in names], (count, 1)), x[kept]])
        parts.append((np.full(count, system), labels, points, y[kept]))
    return _Rows(*map(np.concatenate, zip(*parts, strict=True)))


def _distances(rows: _Rows, is_old: Mask) -> Array:
    """From each row to each earlier one. They go by ranks, which suit any scale."""
    gaps = np.zeros((len(is_old), is_old.sum()))
    for column in rows.points.T:
        levels = np.unique(column[is_old])
        ranks = np.interp(column, levels, np.linspace(0, 1, len(levels)))
        gaps += (ranks[:, None] - ranks[is_old]) ** 2
    for options in rows.labels.T:
        gaps += options[:, None] != options[is_old]
    return np.where(rows.systems[:, None] == rows.systems[is_old], np.inf, gaps)


def _shifts(systems: Indices, values: Array, gaps: Array, is_old: Mask) -> Array:
    """For each system, the logarithm of its usual ratio to the nearest rows. NaN without any."""
    gaps = np.where(np.isnan(values[is_old]), np.inf, gaps)
    ratios = np.log(values) - np.log(values[is_old][gaps.argmin(axis=1)])
    ratios[np.isinf(gaps.min(axis=1))] = np.nan
    parts = (own[np.isfinite(own)] for own in np.split(ratios, np.bincount(systems).cumsum()[:-1]))
    return np.array([np.median(own) if len(own) else np.nan for own in parts])


def _spread(count: int, most: int) -> Indices:
    return np.linspace(0, count - 1, min(count, most)).round().astype(np.intp)
