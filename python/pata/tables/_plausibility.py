"""Warns of what reads well, but is probably not what the user meant."""

from collections.abc import Sequence
from itertools import islice

import numpy as np

from pata.support import Array, DataWarning, SettingWarning, is_number, listing, warn
from pata.tables._columns import Columns
from pata.tables.kinds._kind import Group
from pata.tasks import Config

_LEAST_LEVELS, _FACTOR = 4, 5  # A slipped digit is a factor of ten, less the others' spread.
_FEW_RESULTS, _HUGE = 8, 100  # rows, and times the largest of the others
_OPEN = 0.1  # of the range of its values: how wide a loop must be
_ROUNDING = 0.005  # of a parameter's spread


def warn_of_lone_rows(columns: Columns, groups: Sequence[Group]) -> None:
    """A mistyped value of a parameter makes a task of that one row."""
    sizes = np.array([len(group.rows) for group in groups])
    lone = sorted(group.rows[0] for group in groups if len(group.rows) == 1)
    if lone and len(lone) <= max(len(groups) // 5, 1) and np.median(sizes) >= 4:
        warn(
            f"{columns.sheet.source}: row {listing(map(columns.row_name, lone[:21]))} makes a task "
            f"of one point, where the others have about {np.median(sizes):.0f}; check that its "
            "configuration and task are typed as in its neighbours",
            DataWarning,
        )


def warn_of_far_settings(columns: Columns, groups: Sequence[Group], logged: Sequence[str]) -> None:
    """One slip would widen the range that suggestions come from."""
    for name, example in groups[0].config.items() if groups else ():
        if not is_number(example) or name in logged:
            continue
        values = np.array([group.config[name] for group in groups], dtype=float)
        far = _far_value(np.unique(values[values != 0]))  # Zero is a blank, and no slip.
        if far is not None and (is_far := values == far).mean() <= 1 / 5:
            row = groups[is_far.argmax()].rows[0]
            warn(
                f"{columns.where(row, name)}: {columns.cells(name)[row]!r} is far from all the "
                "other settings; check it, since suggestions reach that far unless you give bounds",
                DataWarning,
            )


def warn_of_far_results(columns: Columns, name: str, values: Array) -> None:
    """Among too few of them for the model to tell a wild one, such as an instrument's 9.9e37."""
    levels = np.unique(values[np.isfinite(values)])
    far = _far_value(levels) if len(values) < _FEW_RESULTS else None
    if far is not None and abs(far) > _HUGE * np.abs(levels[levels != far]).max():
        warn(
            f"{columns.where(int((values == far).argmax()), name)}: {far:g} is far from all the "
            "other results, but counts; empty the cell if it is a slip or an instrument's code",
            DataWarning,
        )


def warn_of_clashing_points(
    columns: Columns, name: str, x: Array, values: Array, groups: Sequence[Group]
) -> None:
    """Of second readings at a curve's input that lie far beyond all first ones, as a rate does."""
    is_again = np.zeros(len(x), bool)
    for rows in (own.rows for own in groups if not (np.diff(x[own.rows, 0]) > 0).all()):
        rows = rows[np.lexsort(x[rows].T)]
        is_again[rows[1:]] = ~np.diff(x[rows], axis=0).any(axis=1)
    firsts, rows = values[~is_again & np.isfinite(values)], np.flatnonzero(is_again)
    if len(firsts) < _FEW_RESULTS or np.ptp(firsts) == 0:
        return
    far = rows[np.abs(values[rows] - np.median(firsts)) > _FACTOR * np.ptp(firsts)]
    if len(far) > 1:  # The model weighs a single one down.
        warn(
            f"{columns.where(far[0], name)}: this row and {len(far) - 1} more repeat an input with "
            "a value far from all the others, but count; delete them if they are no readings",
            DataWarning,
        )


def warn_of_loops(
    columns: Columns, name: str, x: Array, values: Array, groups: Sequence[Group]
) -> None:
    """Of curves whose one input goes up and down again, with other values on the way back."""
    curves = (own.rows for own in groups if x.shape[1] == 1)
    for rows in islice((own for own in curves if _is_loop(x[own, 0], values[own])), 1):
        warn(
            f"{columns.where(rows[-1], name)}: the input turns back, and the values differ on "
            "the way back, but pata averages the two ways; keep one, or put the direction into a "
            "column of --config",
            DataWarning,
        )


def _is_loop(x: Array, y: Array) -> bool:
    x, y = x[np.isfinite(y)], y[np.isfinite(y)]
    if len(x) < 2 * _LEAST_LEVELS - 1:
        return False
    x = x if x.max() - x[0] >= x[0] - x.min() else -x
    turn, steps = int(x.argmax()) + 1, np.diff(x)
    if min(turn, len(x) - turn) < 3 or steps[: turn - 1].min() < 0 or steps[turn - 1 :].max() > 0:
        return False
    gaps = y[turn:] - np.interp(x[turn:], x[:turn], y[:turn])
    noise = np.median(np.abs(np.diff(y, 2)))  # about 1.7 standard deviations
    is_open = np.abs(gaps) > max(_OPEN * np.ptp(y), _FACTOR * noise)
    is_stretch = is_open[1:] & is_open[:-1] & (gaps[1:] * gaps[:-1] > 0) & (steps[turn:] < 0)
    return bool((is_stretch & (x[turn + 1 :] >= x[0])).any())


def _far_value(levels: Array) -> float | None:
    """An end that is off by a large factor, and by much more than the others spread."""
    if len(levels) < _LEAST_LEVELS:
        return None
    for end, near, other in (levels[[-1, -2, 0]], levels[[0, 1, -1]]):
        if levels[0] > 0 or levels[-1] < 0:
            gap, spread = np.abs(np.log([end / near, near / other]))
            # In a range that begins at zero, the least value may well be tiny.
            is_outside = abs(end - near) > 2 * abs(near - other)
            is_far = gap > max(np.log(_FACTOR) * (1 if is_outside else 3), 2 * spread)
        else:
            is_far = abs(end - near) > _FACTOR * abs(near - other)
        if is_far:
            return float(end)
    return None


def warn_of_ties(configs: Sequence[Config]) -> None:
    """Suggestions vary each parameter freely, which breaks a relation that all the rows keep."""
    names = [name for name, value in configs[0].items() if is_number(value)] if configs else []
    table = np.unique(np.array([[c[name] for name in names] for c in configs], dtype=float), axis=0)
    varies = np.ptp(table, axis=0) > 0 if names else np.zeros(0, dtype=bool)
    if varies.sum() < 2:
        return
    names, table = [name for name, v in zip(names, varies, strict=True) if v], table[:, varies]
    if relation := _constant_sum(table, names) or _linear_relation(table, names):
        warn(
            f"the configurations in the table have {relation}, but suggestions vary each parameter "
            "on its own, and may be impossible to run; state that with --constraint, give a pool "
            "of the configurations that can be run, or leave out a column that follows from the "
            "others",
            SettingWarning,
        )


def _constant_sum(table: Array, names: list[str]) -> str | None:
    """The shares of a mixture, which show in as few as three rows."""
    for first in range(len(names) - 1 if len(table) >= 3 else 0):
        for last in range(first + 2, len(names) + 1):
            sums = table[:, first:last].sum(axis=1)
            for whole in (1, 100):
                # Shares are rounded, and a blank or a typo must not hide the rule.
                slack = 0.011 * whole * (last - first > 2) + 1e-9
                if (np.abs(sums - whole) <= slack).mean() >= 0.9:
                    return f"{' + '.join(names[first:last])} = {whole}"
    return None


def _linear_relation(table: Array, names: list[str]) -> str | None:
    """Among the fewest leading columns that have one, with enough rows to rule out chance."""
    centre, spread = table.mean(axis=0), table.std(axis=0)
    for count in range(2, len(names) + 1):
        part = np.unique((table - centre)[:, :count] / spread[:count], axis=0)
        if len(part) < count + 3:
            continue
        weights = np.linalg.svd(part, full_matrices=False)[2][-1]
        if np.abs(part @ weights).max() < _ROUNDING:
            used = np.flatnonzero(np.abs(weights) > 0.01)
            factors = weights[used] / spread[used] / (weights[used[0]] / spread[used[0]])
            terms = (f"{f:+.3g} {names[i]}" for f, i in zip(factors, used, strict=True))
            text = " ".join(terms).replace("+1 ", "+").replace("-1 ", "-").removeprefix("+")
            total = round(float(factors @ centre[used]), 9) + 0.0
            return f"{text.replace(' +', ' + ').replace(' -', ' - ')} = {total:.4g}"
    return None
