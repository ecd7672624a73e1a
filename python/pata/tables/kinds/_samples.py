"""Curves and plain results: a row for each point, or for each run."""

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from pata.models import Fit
from pata.support import Array, DataWarning, Indices, InputError, PredictionWarning, warn
from pata.tables._columns import Columns
from pata.tables._plausibility import warn_of_clashing_points, warn_of_far_results, warn_of_loops
from pata.tables.kinds._curve_times import (
    disjoint_curves,
    require_no_turn,
    unlike_starts,
    warn_of_other_days,
    warn_of_times_going_back,
)
from pata.tables.kinds._kind import Group, Predicted, Run, System, TableKind
from pata.tables.kinds._measurements import outputs_of
from pata.tables.kinds._times import starts_at_zero
from pata.tables.times._clock import Clock
from pata.tables.times._headings import hints_of
from pata.tasks import OutcomeKind, SamplesKind, kind_of, named_samples, placed, schema_of

_GRID_ROWS = 125
_SPARE_POINTS = 1024  # Predicting so many in vain costs about as much as one more call.


class SamplesTable(TableKind):
    kind = SamplesKind
    role_names = ("inputs", "outputs")

    @property
    def points(self) -> Sequence[str]:
        return self.roles.inputs

    def runs(self, columns: Columns, groups: Sequence[Group]) -> list[Run]:
        x, runs = self._inputs(columns, groups, are_measured=True), []
        y, *others = outputs_of(columns, self.roles, takes_gaps=self.takes_gaps)
        for name, values in zip(self.roles.outputs, y.T, strict=True):
            if self.points:
                warn_of_clashing_points(columns, name, x, values, groups)
                warn_of_loops(columns, name, x, values, groups)
            elif name not in self.roles.log:
                warn_of_far_results(columns, name, values)
        for group in groups:
            rows = group.rows
            if self.points and not (np.diff(x[rows, 0]) > 0).all():
                rows = rows[np.lexsort(np.column_stack([x[rows], y[rows]]).T[::-1])]
            sd, limits = (None if own is None else own[rows] for own in others)
            data = named_samples(x[rows], y[rows], self.names, sd, limits)
            runs.append(Run(group, group.rows[0], placed(data, columns.origin(rows))))
        return runs

    def predict(self, fit: Fit, columns: Columns, systems: Sequence[System]) -> list[Predicted]:
        if self.points and not columns.places.keys() & self.points:
            seen = np.concatenate([kind_of(task).rows()[0] for task in fit.family.tasks])
            grid = _even_grid(seen, [name in self.roles.log for name in self.points])
            for index, name in enumerate(self.points):
                if clock := self._clock(name):
                    grid[:, index] = clock.rounded(grid[:, index])
            asked = [(np.full(len(grid), system.group.rows[0]), grid) for system in systems]
        else:
            x = self._inputs(columns, [system.group for system in systems], are_measured=False)
            self._warn_of_inputs_near_zero(fit, columns, x)
            asked = [(system.group.rows, x[system.group.rows]) for system in systems]
        found = {}
        schema = None if fit.family.space is None else schema_of(fit.family.space)
        news = [
            i
            for i, s in enumerate(systems)
            if schema and self._is_new(s) and schema.holds(s.config)
        ]
        for batch, places in _batches({index: asked[index][1] for index in news}):
            x = np.array(list(places)).reshape(len(places), len(self.points))
            moments = fit.predict([systems[index].config or {} for index in batch], x)
            for index, mean, variance in zip(batch, *moments, strict=True):
                own = [places[row] for row in map(tuple, asked[index][1].tolist())]
                found[index] = mean[own], variance[own]
        return [
            Predicted(rows, x, *(found.get(index) or systems[index].task(fit).predict(x)))
            for index, (rows, x) in enumerate(asked)
        ]

    def _warn_of_inputs_near_zero(self, fit: Fit, columns: Columns, x: Array) -> None:
        for index, name in (own for own in enumerate(self.points) if own[1] in self.roles.log):
            seen = np.concatenate([kind_of(task).rows()[0][:, index] for task in fit.family.tasks])
            least = seen.min(where=seen > 0, initial=np.inf)
            is_between = (x[:, index] > 0) & (x[:, index] < least) & (seen == 0).any()
            for row in np.flatnonzero(is_between)[:1].tolist():
                warn(
                    f"{columns.where(row, name)}: on a log scale the measurements at zero count "
                    f"as made at {least / 2:g}, so predictions below {least:g} may be quite "
                    "wrong; leave out those rows, or the log scale",
                    PredictionWarning,
                )

    def written(self, columns: Columns, rows: Indices, points: Array) -> dict[str, Any]:
        content = super().written(columns, rows, points)
        for name in self.points:
            if name in columns.places and self._time_column(columns, name).holds_times:
                content |= self._as_written(columns.only(rows), name)
            elif clock := self._clock(name):
                content[name] = clock.write(content[name])
        return content

    def _clock(self, name: str) -> Clock | None:
        """That of an input which is measured in stamps or durations."""
        clock = self.clocks.get(name)
        return clock if clock and clock.form in ("stamps", "durations") else None

    def _inputs(self, columns: Columns, groups: Sequence[Group], *, are_measured: bool) -> Array:
        """Curves are compared at equal inputs, so all files must count those alike."""
        x = np.empty((len(columns), len(self.points)))
        for index, name in enumerate(self.points if len(columns) else ()):
            self._require_comparable(columns, name, are_measured=are_measured)
            example = self.clocks[name].example
            x[:, index], form, period, _ = self.times(columns, name, are_asked=not are_measured)
            clock = self.clocks[name]
            clock.form = clock.form or form
            if form not in (clock.form, "numbers"):
                raise _incomparable(columns, name, replace(clock, example=example))
            for group in groups if period and are_measured else ():
                require_no_turn(columns, name, x[:, index], group.rows, period or 0)
            is_elapsed = "elapsed" in hints_of(columns, name)
            is_of_day = bool(period) and not (self.points[1:] or is_elapsed)
            if is_of_day and are_measured:
                curves = [group.rows for group in groups]
                warn_of_other_days(self._time_column(columns, name), x[:, index], curves)
                warn_of_times_going_back(columns, name, x[:, index], curves)
            if (is_of_day or form == "stamps") and are_measured:
                _compare_spans(columns, name, clock, groups, x[:, index])
            if form == "durations" and are_measured and groups:
                clock.note_curves([x[group.rows, index] for group in groups])
            if name in self.roles.log:
                columns.require(name, x[:, index], x[:, index] < 0, "has no logarithm")
        return x

    def _require_comparable(self, columns: Columns, name: str, *, are_measured: bool) -> None:
        """Beside durations, bare numbers need a stated unit, or else ask in a clock's seconds."""
        column = self._time_column(columns, name)
        if (clock := self._clock(name)) is None or column.holds_times:
            return
        takes_numbers = column.unit_seconds or (":" in clock.example and not are_measured)
        if not (takes_numbers and clock.form == "durations"):
            raise _incomparable(columns, name, clock)

    def _is_new(self, system: System) -> bool:
        return system.data is None


class OutcomeTable(SamplesTable):
    kind = OutcomeKind

    def _is_new(self, system: System) -> bool:
        """The model knows a measured system by its configuration alone."""
        return system.data is None or system.place is not None


def _compare_spans(
    columns: Columns, name: str, clock: Clock, groups: Sequence[Group], times: Array
) -> None:
    """With those of the earlier files, unless they have had the warning."""
    doubt = disjoint_curves if clock.form == "stamps" else unlike_starts
    was_doubtful = doubt([*clock.curve_spans.values()])
    for group in groups:
        own = np.sort(times[group.rows])
        if len(own) > 1:
            start = 0.0 if clock.form != "stamps" and starts_at_zero(own) else own[0]
            clock.note_span(group.label or str(group.config), np.array([start, own[-1]]))
    if not was_doubtful and (text := doubt([*clock.curve_spans.values()])):
        warn(f"{columns.sheet.source}, column {columns.title(name)!r}: {text}", DataWarning)


def _incomparable(columns: Columns, name: str, clock: Clock) -> InputError:
    known = "numbers" if clock.form == "numbers" else f"times such as {clock.example!r}"
    way = ", or state their unit in all files, as in t (h)" * (clock.form != "stamps")
    return InputError(
        f"{columns.where(0, name)}: {columns.first_cell(name)!r} cannot be compared with the "
        f"earlier measurements, which have {known}; write it in that way{way}"
    )


def _batches(inputs: dict[int, Array]) -> Iterator[tuple[list[int], dict[tuple[float, ...], int]]]:
    """Systems that are predicted at each other's inputs too, with the place of each input."""
    batch: list[int] = []
    places: dict[tuple[float, ...], int] = {}
    wanted = 0
    for index, x in inputs.items():
        rows = dict.fromkeys(map(tuple, x.tolist()))
        size = len(places) + sum(row not in places for row in rows)
        if batch and (len(batch) + 1) * size > 2 * (wanted + len(rows)) + _SPARE_POINTS:
            yield batch, places
            batch, places, wanted = [], {}, 0
        batch.append(index)
        wanted += len(rows)
        for row in rows:
            places.setdefault(row, len(places))
    if batch:
        yield batch, places


def _even_grid(seen: Array, in_ratios: Sequence[bool]) -> Array:
    """Over the range of the inputs. Values that were themselves few and even are kept."""
    axes, most = [], max(round(_GRID_ROWS ** (1 / seen.shape[1])), 2) if seen.shape[1] > 1 else 25
    for column, is_geometric in zip(seen.T, in_ratios, strict=True):
        zero = np.zeros(int(is_geometric and column.min() == 0 < column.max()))
        levels = np.unique(column)[len(zero) :]
        spaced = np.geomspace if is_geometric and levels[0] > 0 else np.linspace
        gaps = np.abs(spaced(levels[0], levels[-1], len(levels)) - levels)
        is_even = len(levels) <= most and gaps.max() <= 1e-6 * np.ptp(levels)
        axes.append(
            [*zero, *(levels if is_even else spaced(levels[0], levels[-1], most - len(zero)))]
        )
    return np.array(list(itertools.islice(itertools.product(*axes), 10_000)))
