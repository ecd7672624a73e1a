"""The stretches of a family's logs on which its candidates are scored."""

from collections.abc import Sequence
from typing import NamedTuple, cast

import numpy as np

from pata.models.recordings._dead_time import without_lead
from pata.models.recordings._system import Detail, Equations
from pata.support import Array, Indices, Mask, spread_rows
from pata.tasks import Recording, part_of

Logs = Sequence[Sequence[Recording]]  # of each system
FOLDS = 6
DIVERGED = 3  # standard deviations of the data, as which a forecast that diverges errs
_MOST_CASES = 24
_SHORTEST, _LONGEST = 400, 5000  # rows that are forecast at once, where there are so many
_MOST_GIVEN = 50
_SHORT, _SHORT_CASES = 10, 3  # rows, which is the default horizon of a controller; for each case
_LEAST_ROWS = 20  # of a log whose end is held out


class Case(NamedTuple):
    """A stretch that is forecast from its first rows."""

    system: int
    log: Recording
    given: int

    @property
    def hidden(self) -> Recording:
        return cast(Recording, part_of(self.log, slice(None), self.given))

    def short_ones(self) -> list["Case"]:
        """A few forecasts along it, each as far as a controller looks ahead."""
        starts = np.arange(self.given, len(self.log), _SHORT)
        found = []
        for start in starts[np.unique(spread_rows(len(starts), _SHORT_CASES))].tolist():
            given = min(start, max(self.given, _MOST_GIVEN))
            found += _case(self.system, self.log, slice(start - given, start + _SHORT), given)
        return found


class Split(NamedTuple):
    kept: Logs
    cases: list[Case]

    @property
    def is_out(self) -> Mask:
        """Which systems are held out whole."""
        return np.array([not own for own in self.kept])


def without_ends(logs: Logs, order: Indices, horizon: int | None, lead: float) -> Split:
    """The last quarter of each log is held out. Long forecasts show what short ones hide.

    lead: for how long each case has the controls from before its readings.
    """
    kept, cases = [list(own) for own in logs], []
    held = sum(len(log) // 4 for own in logs for log in own)
    length = horizon or int(np.clip(held // 3 + 1, _SHORTEST, _LONGEST))
    for system in order.tolist():
        for place, log in enumerate(logs[system]):
            cut = len(log) - len(log) // 4
            if len(log) < _LEAST_ROWS or (start := part_of(log, slice(cut))) is None:
                continue
            kept[system][place], given = start, min(cut, _MOST_GIVEN)
            for first in range(cut, len(log), length):
                top = int(np.searchsorted(log.times, log.times[first - given] - lead))
                found = _case(system, log, slice(top, first + length), first - top)
                cases += [own._replace(log=without_lead(own.log, lead)) for own in found]
    count = min(_MOST_CASES, max(FOLDS * _SHORTEST // max(min(length, held // len(logs)), 1), 3))
    return Split(
        kept, [cases[i] for i in np.unique(spread_rows(len(cases), count))] if cases else []
    )


def without_systems(
    logs: Logs, labels: Indices, systems: Sequence[int], horizon: int | None
) -> Split:
    """Those systems are forecast, and all that share their labels are left out with them."""
    is_out, cases = np.isin(labels, labels[list(systems)]), []
    for system in systems:
        log = logs[system][0]
        rows = min(len(log), int(np.clip(len(log) // 4, _SHORTEST, _LONGEST)))
        given = min(rows // 5 + 1, _MOST_GIVEN) + int(
            np.isfinite(log.readings).any(axis=1).argmax()
        )
        for first in range(0, rows - given, horizon or rows)[:FOLDS]:
            end = first + given + horizon if horizon else rows
            cases += _case(system, log, slice(first, end), given)
    return Split([[] if out else own for own, out in zip(logs, is_out, strict=True)], cases)


def simulation_error(each: Sequence[Equations], weights: Array, cases: Sequence[Case]) -> float:
    """The root mean square of the cases' forecasts, from each system's equations and weights."""
    return float(np.sqrt(np.nanmean(np.concatenate(simulation_errors(each, weights, cases)) ** 2)))


def simulation_errors(
    each: Sequence[Equations], weights: Array, cases: Sequence[Case]
) -> list[Array]:
    every: list[Array] = []
    for case in cases:
        equations = each[case.system]
        run = equations.run(case.hidden).from_first_reading()
        start = equations.centred_start(weights[case.system], run)
        found = equations.filter(weights[case.system], run, start, detail=Detail.PATH)
        truth = equations.units.scaled_readings(case.log)[case.given :]
        errors = run.at_rows(found.mean)[-len(truth) :] - truth
        errors = errors if np.isfinite(found.cost) else 0 * errors + DIVERGED
        every.append(errors.clip(-DIVERGED, DIVERGED))
    return every


def _case(system: int, log: Recording, rows: slice, given: int) -> list[Case]:
    part = part_of(log, rows)
    if part is None or not all(np.isfinite(own).any() for own in np.split(part.readings, [given])):
        return []
    return [Case(system, part, given)]
