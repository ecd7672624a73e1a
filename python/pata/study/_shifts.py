"""Warns of a sheet whose results or settings all lie far from those of the earlier runs.

That is how another unit or another set-up shows, whatever the sheets say of themselves.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from pata.study._ledger import Entry
from pata.support import Array, DataWarning, Indices, Mask, is_number, warn
from pata.tasks import Config, Data, Layout, kind_of, runs_of

_LEAST_SYSTEMS, _ENOUGH_SYSTEMS = 3, 5  # earlier ones: for a huge factor, and for any
_MOST_SYSTEMS, _MOST_ROWS = 100, 12  # that are compared, and of each
_LEAST_POINTS, _LEAST_SIGNS = 4, 12  # that show a curve's step, and that agree by no chance
_MARGIN = 0.25  # of a setting's range, within which the earlier runs show what to expect
_NEAR = 0.05  # of an input's ranks
_FACTORS = 2, 3  # the least that is pointed out within that margin, and beyond it
_HUGE = 20  # times: no setting or option makes that likely
_OF_SIGNALS = 8  # times: a little less than the usual mix-ups of units make
_OF_SETTINGS, _OF_ONE = 1.5, 5  # times: a little less than °F make, and half a slipped digit
_MOST = 0.8  # of the values or systems, so that one slip in five changes no verdict


class _Rows(NamedTuple):
    systems: Indices
    labels: Indices  # a number for each option, in a column for each choice
    settings: Array  # that are numbers
    inputs: Array
    outputs: Array


def warn_of_shift(name: str, olds: Sequence[Entry], news: Sequence[Entry]) -> None:
    if not (olds and news):
        return
    olds, news = ([own[i] for i in _spread(len(own), _MOST_SYSTEMS)] for own in (olds, news))
    layout = kind_of(olds[0].data).layout
    compare = _factors_of_signals if layout.kind.is_dynamical else _factors_of_results
    for title, factor in compare(layout, olds, news):
        warn(
            f"{name}: {title!r} is about {factor:.3g} times what the nearest earlier runs gave, "
            "and counts as it stands; if its unit or the set-up differs, convert it, or put the "
            "difference into a column",
            DataWarning,
        )


def warn_of_shifted_settings(name: str, olds: Sequence[Config], news: Sequence[Config]) -> None:
    """Of a parameter whose new values all lie far from the narrow band of the earlier ones."""
    for title in news[0] if olds and news else ():
        if not all(is_number(config[title]) for config in (*olds, *news)):
            continue
        known, own = (np.unique([c[title] for c in part if c[title]]) for part in (olds, news))
        if len(known) < _LEAST_SYSTEMS or len(own) == 0 or min(known[0], own[0]) < 0:
            continue
        factor = max(known[0] / own[-1], own[0] / known[-1])
        band = known[-1] / known[0]
        if factor > (max(_OF_SETTINGS, band**1.5) if len(own) > 1 else max(_OF_ONE, band**2)):
            warn(
                f"{name}: {title!r} is at {own[len(own) // 2]:g}, far from the earlier runs' "
                f"{known[0]:g} to {known[-1]:g}, and counts as it stands; if its unit differs, "
                "convert it",
                DataWarning,
            )


def warn_of_mirrored_inputs(name: str, olds: Sequence[Entry], news: Sequence[Entry]) -> None:
    """Of new systems that were measured only on the other side of zero."""
    if not (olds and news) or {task.system for task in olds} & {task.system for task in news}:
        return
    layout = kind_of(olds[0].data).layout
    for place, title in enumerate(() if layout.kind.is_dynamical else layout.titles[0]):
        known, own = (
            {*np.sign(np.concatenate([kind_of(t.data).rows()[0][:, place] for t in tasks]))} - {0}
            for tasks in (olds, news)
        )
        if known and own and known.isdisjoint(own):
            warn(
                f"{name}: {title!r} has the opposite sign to that of all the earlier runs, and "
                "counts as it stands; if its instrument counts the other way, convert it",
                DataWarning,
            )


def warn_of_other_axis(olds: Sequence[Entry], data: Data) -> None:
    """Of a curve whose inputs differ from all the earlier ones' in both their reach and steps."""
    layout = kind_of(data).layout
    if len(olds) < _LEAST_SYSTEMS or layout.kind.is_dynamical:
        return
    curves = [*(olds[i].data for i in _spread(len(olds), _MOST_SYSTEMS)), data]
    for place, title in enumerate(layout.titles[0]):
        axes = [np.unique(kind_of(own).rows()[0][:, place]) for own in curves]
        sizes = np.array(
            [[np.ptp(x), np.median(np.diff(x))] for x in axes if len(x) >= _LEAST_POINTS]
        )
        if len(axes[-1]) >= _LEAST_POINTS and len(sizes) > _LEAST_SYSTEMS:
            factors = sizes[-1] / sizes[-1].clip(sizes[:-1].min(axis=0), sizes[:-1].max(axis=0))
            if factors.max() < 1 / _HUGE or factors.min() > _HUGE:
                warn(
                    f"data: {title!r} spans {sizes[-1, 0]:g}, and in the earlier curves about "
                    f"{np.median(sizes[:-1, 0]):g}; if its unit differs, convert it",
                    DataWarning,
                )


def _factors_of_signals(
    layout: Layout, olds: Sequence[Entry], news: Sequence[Entry]
) -> Iterator[tuple[str, float]]:
    """By their sizes alone. Where all of them differ alike, the run was only a gentler one."""
    known, own = (np.array([*map(_sizes, tasks)]) for tasks in (olds, news))
    size, (inputs, outputs) = np.median(own, axis=0), layout.titles
    factors = size / size.clip(known.min(axis=0), known.max(axis=0))
    shifts = np.log(factors)
    bounds = np.maximum(np.log(_OF_SIGNALS), np.ptp(np.log(known), axis=0))
    if len(shifts) == 1 or not np.ptp(shifts) < np.log(_OF_SIGNALS) / 2:
        titles = [*outputs, *inputs[len(inputs) + len(outputs) - len(size) :]]
        yield from ((titles[p], factors[p]) for p in np.flatnonzero(np.abs(shifts) > bounds))


def _sizes(task: Entry) -> Array:
    """Of its outputs, and then of any controls. NaN for one that stays at zero."""
    values = np.abs(np.vstack([kind_of(run).keyed_rows()[1] for run in runs_of(task.data)]))
    parts = (column[column > 0] for column in values.T)
    return np.array([np.quantile(own, 0.9) if len(own) else np.nan for own in parts])


def _factors_of_results(
    layout: Layout, olds: Sequence[Entry], news: Sequence[Entry]
) -> Iterator[tuple[str, float]]:
    rows = _rows([*olds, *news])
    for title, values in zip(layout.titles[1], rows.outputs.T, strict=True):
        is_known = np.nan_to_num(values) != 0
        own = _Rows(*(part[is_known] for part in rows._replace(outputs=values)))
        is_old = own.systems < len(olds)
        if is_old.any() and not is_old.all() and (factor := _factor(own, is_old)):
            yield title, factor


def _factor(rows: _Rows, is_old: Mask) -> float | None:
    """If the new systems differ alike, and by far more than any earlier one does from others."""
    gaps, values = _distances(rows, is_old), rows.outputs
    nearest = values[is_old][gaps.argmin(axis=1)]
    ratios, is_clear = values / nearest, np.isfinite(gaps.min(axis=1))
    if abs(np.sign(values[is_old]).mean()) < _MOST:  # Near a change of sign, ratios say nothing.
        is_clear &= np.abs(nearest) >= np.median(np.abs(values[is_old]))
        agree = ratios[is_clear & is_old] > 0
        is_clear &= len(agree) >= _LEAST_SIGNS and agree.all()  # Noise changes its sign anywhere.
    if not (is_clear & ~is_old).any():
        return None
    sign = np.sign(np.median(ratios[is_clear & ~is_old]))
    is_judged = is_clear & (is_old | (ratios * sign > 0))
    if not (count := (is_judged & ~is_old).sum()):
        return None
    usual, own = (
        _medians(rows.systems[part], np.log(np.abs(ratios[part])))
        for part in (is_judged & is_old, is_judged & ~is_old)
    )
    if len(usual) < _LEAST_SYSTEMS:
        return None
    shift, spread = np.median(own), np.abs(usual).max()
    bound = max(np.log(_HUGE), 2 * spread)
    if (
        len(usual) >= _ENOUGH_SYSTEMS
        and count > 1
        and np.isin(rows.labels, rows.labels[is_old]).all()
    ):
        is_far = _lie_beyond(rows.settings[~is_old], rows.settings[is_old])
        # The median of several systems strays less than a single one does.
        least = (1 + is_far / 2) * spread * max(1, 3 / np.sqrt(len(own)))
        bound = min(bound, max(np.log(_FACTORS[is_far]), least))
    is_shifted = abs(shift) > bound and (own / shift > 1 / 2).mean() >= _MOST
    is_mirrored = count > 2 and (ratios[is_clear & ~is_old] < 0).mean() >= _MOST
    is_mirrored &= not _lie_beyond(rows.settings[~is_old], rows.settings[is_old])
    return float(sign * np.exp(shift)) if is_shifted or is_mirrored else None


def _lie_beyond(news: Array, olds: Array) -> bool:
    """Whether most do, in some setting."""
    gaps = np.abs(news - news.clip(olds.min(axis=0), olds.max(axis=0)))
    return bool((gaps > _MARGIN * np.ptp(olds, axis=0)).any(axis=1).mean() > 1 / 2)


def _rows(tasks: Sequence[Entry]) -> _Rows:
    names = [n for n in tasks[0].config if all(is_number(t.config[n]) for t in tasks)]
    choices, parts, codes = [n for n in tasks[0].config if n not in names], [], dict[object, int]()
    for system, (config, data, *_) in enumerate(tasks):
        x, y = kind_of(data).rows()
        count = len(kept := _spread(len(y), _MOST_ROWS))
        labels = np.tile(
            [codes.setdefault((n, config[n]), len(codes)) for n in choices], (count, 1)
        )
        settings = np.tile([config[name] for name in names], (count, 1))
        parts.append((np.full(count, system), labels, settings, x[kept], y[kept]))
    return _Rows(*map(np.concatenate, zip(*parts, strict=True)))


def _distances(rows: _Rows, is_old: Mask) -> Array:
    """From each row to each earlier one of another system. They go by ranks, which suit any scale.

    They are infinite from a row at inputs where no earlier curve has a point.
    """
    gaps, is_stray = np.zeros((len(is_old), is_old.sum())), np.zeros(len(is_old), bool)
    for place, column in enumerate([*rows.inputs.T, *rows.settings.T]):
        levels = np.unique(column[is_old])
        ranks = np.interp(column, levels, np.linspace(0, 1, len(levels)))
        gaps += (own := np.abs(ranks[:, None] - ranks[is_old])) ** 2
        if place < rows.inputs.shape[1]:
            margin = _NEAR * np.abs(column)
            is_stray |= (column < levels[0] - margin) | (column > levels[-1] + margin)
            is_stray |= own.min(axis=1) > _NEAR
    for options in rows.labels.T:
        gaps += options[:, None] != options[is_old]
    is_own = rows.systems[:, None] == rows.systems[is_old]
    return np.where(is_own | is_stray[:, None], np.inf, gaps)


def _medians(systems: Indices, values: Array) -> Array:
    return np.array([np.median(values[systems == own]) for own in np.unique(systems)])


def _spread(count: int, most: int) -> Indices:
    return np.linspace(0, count - 1, min(count, most)).round().astype(np.intp)
