"""Predicts the rows of a table, as a data frame."""

import itertools
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, cast

import numpy as np
import pandas

from pata.models import Fit, Logarithms
from pata.support import (
    Z_95,
    Array,
    InputError,
    Mask,
    NumericalError,
    PredictionWarning,
    did_you_mean,
    has_methods,
    listing,
    warn,
)
from pata.tables._columns import Columns
from pata.tables._grouping import Group, TableTask, in_log_units, label_key, matrix, systems_of
from pata.tables._logs import forecast, logs_in
from pata.tables._reader import TableReader
from pata.tables._runs import require_same_step, require_step
from pata.tasks import Data, Recording, kind_of, runs_of

_GRID_ROWS = 125


@dataclass(frozen=True)
class Predictor:
    reader: TableReader
    tasks: Sequence[TableTask]  # those of the fit
    fit: Callable[[], Fit]
    step: float | None = None  # in time, of runs whose times are known
    logarithms: Logarithms | None = None  # of the columns in `log`, unless the model takes them

    def predict(self, at: Any, given: Any) -> Any:
        reader, roles = self.reader, self.reader.roles
        if roles.readings:
            return self._forecast(at, given)
        points, clock = [*roles.inputs, *roles.states, *roles.controls], roles.time
        wanted = [*reader.keys, *points, *([clock] if clock and reader.has_header else [])]
        columns = reader.other("at", at, [], wanted)
        if isinstance(at, dict):
            self._require_all_used(columns, wanted)
        lacking = [name for name in points if name not in columns.places]
        if lacking and (roles.states or len(lacking) < len(points)):
            raise InputError(f"{columns.sheet.source} has no column {reader.titles[lacking[0]]!r}")
        if not len(columns):
            raise InputError(f"{columns.sheet.source} has no rows to predict")
        known = [] if given is None else self._given(given)
        values = None if lacking else matrix(columns, points, roles.log)
        groups = reader.groups(columns)
        if clock and clock in columns.places and self.step is not None:
            require_step(columns, clock, groups, self.step)
        if len(groups) > 1 and any((task.label, task.config) == (None, {}) for task in known):
            raise InputError(
                f"at has {len(groups)} systems, and given does not say which one was measured; "
                f"add the columns {listing(reader.titles[name] for name in reader.keys)}"
            )
        frames = [self._predict(values, group, known) for group in groups]
        return pandas.concat(frames).sort_index(kind="stable").reset_index(drop=True)

    def identify(self, given: Any) -> Any:
        reader, roles, fit = self.reader, self.reader.roles, self.fit()
        if not roles.config or not has_methods(fit.model, "identify"):
            raise InputError("identify needs config columns, and a MetaGP")
        known, rows = self._given(given, partial=True), []
        for task in known:
            estimate = cast(Any, fit.model).identify(task.data, task.config)
            label = {} if task.label is None else {reader.titles[roles.task or ""]: task.label}
            rows += [
                label | {"parameter": name, "estimate": value, "sd": estimate.sd[name]}
                for name, value in estimate.config.items()
            ]
        if not rows:
            raise InputError("given has no rows to identify a system from")
        return pandas.DataFrame(rows)

    def _forecast(self, at: Any, given: Any) -> Any:
        reader, roles, frames = self.reader, self.reader.roles, []
        clock, titles = roles.time or "", reader.titles
        columns = reader.other("at", at, [clock, *roles.controls], [*reader.keys, *roles.readings])
        if not len(columns):
            raise InputError(f"{columns.sheet.source} has no rows to predict")
        known = [] if given is None else self._given(given)
        for group in reader.groups(columns):
            system, data = self._system(group, known)
            history = cast(Recording, runs_of(data)[-1]) if data else None
            for rows, times, readings, controls in logs_in(columns, roles, group.rows):
                # A measured run leads up to the plan only if the times say so.
                follows = history and (known or times[0] > history.times[-1])
                where, log = columns.sheet.source, (times, readings, controls)
                mean, variance = forecast(system, roles, where, log, history if follows else None)
                content = self._names(group) | {titles[clock]: times}
                content |= {titles[name]: controls[:, k] for k, name in enumerate(roles.controls)}
                for p, name in enumerate(roles.readings):
                    summary = _summary(titles[name], mean[:, p], variance[:, p], is_log=False)
                    content |= {f"{titles[name]}_{part}": v for part, v in summary.items()}
                frames.append(pandas.DataFrame(content, index=rows))
        return pandas.concat(frames).sort_index(kind="stable").reset_index(drop=True)

    def _names(self, group: Group) -> dict[str, Any]:
        title = self.reader.titles.get(self.reader.roles.task or "", "task")
        return ({} if group.label is None else {title: group.label}) | group.config

    @cached_property
    def _is_positive(self) -> Mask:
        """For each output, whether no measurement of it is negative."""
        y = np.concatenate([kind_of(task.data).rows()[1] for task in self.tasks])
        return np.asarray(~(y < 0).any(axis=0) & bool(self.reader.roles.outputs))

    def _require_all_used(self, columns: Columns, names: Sequence[str]) -> None:
        """A mistyped name would give the prediction for something else."""
        titles = [self.reader.titles[name] for name in names]
        for place, cell in enumerate(columns.header or []):
            if place not in columns.places.values():
                raise InputError(
                    f"at names {cell!r}{did_you_mean(cell, titles)}; it takes {listing(titles)}"
                )

    def _given(self, source: Any, *, partial: bool = False) -> list[TableTask]:
        reader, used = self.reader, self.reader.roles.used
        optional = [*reader.keys, *reader.roles.sd]
        required = [name for name in used if name not in optional or not reader.has_header]
        columns = reader.complete_rows(reader.other("given", source, required, optional))
        tasks, step = reader.tasks(columns, reader.groups(columns, partial=partial))
        if step is not None and self.step is not None:
            require_same_step(columns.sheet.source, step, self.step)
        tasks = systems_of(tasks, by_config=True)
        return tasks if self.logarithms is None else in_log_units(tasks, self.logarithms)

    def _system(self, group: Group, given: Sequence[TableTask]) -> tuple[Any, Data | None]:
        """The model's task, and what was measured of that system."""

        def is_same(task: TableTask) -> bool:
            if group.label is not None and task.label is not None:
                return label_key(group.label) == label_key(task.label)
            return task.config == group.config and bool(group.config)

        config = group.config or None
        unnamed = [
            task
            for task in given
            if (task.label, task.config) == (None, {}) or (group.label, config) == (None, None)
        ]
        if own := [task for task in given if is_same(task)] or unnamed:
            if len(own) > 1:
                raise InputError(
                    "given holds several tasks that a row of at could mean; name the task in both"
                )
            listed = next((task.config for task in self.tasks if is_same(task)), None)
            config = config or own[0].config or listed or None
            return self.fit().model.task(config=config, data=own[0].data), own[0].data
        # A configuration alone means a measured task only if tasks have no other name.
        if group.label is not None or self.reader.roles.task is None:
            for index, task in enumerate(self.tasks):
                if is_same(task) and config in (None, task.config):
                    return self.fit().known_task(index), task.data
        if given or (config is None and group.label is not None):
            subject = group.config if group.label is None else repr(group.label)
            cause = (
                "given has no rows of it"
                if given
                else "it is not in the table, and has no configuration"
            )
            warn(f"nothing measured is known of {subject}: {cause}", PredictionWarning)
        elif config is None and self.reader.roles.config:
            titles = listing(self.reader.titles[name] for name in self.reader.keys)
            warn(
                f"at has none of the columns {titles}, so this predicts an unknown system",
                PredictionWarning,
            )
        return self.fit().model.task(config=config), None

    def _predict(self, points: Array | None, group: Group, given: Sequence[TableTask]) -> Any:
        roles, titles, system = self.reader.roles, self.reader.titles, self._system(group, given)[0]
        names, index = [*roles.inputs, *roles.states, *roles.controls], group.rows
        logarithms = self.logarithms or Logarithms()
        if points is not None:
            shown = points[group.rows]
            x = logarithms.of_inputs(shown)
        else:
            # The model may take the logarithms itself, and then its inputs have none.
            ratios = [name in roles.log and self.logarithms is None for name in roles.inputs]
            x = _even_grid(np.concatenate([kind_of(t.data).rows()[0] for t in self.tasks]), ratios)
            shown, index = logarithms.undone_inputs(x), np.full(len(x), index[0])
        if roles.states:
            mean, variance = system.step(x[:, : len(roles.states)], x[:, len(roles.states) :])
        else:
            mean, variance = system.predict(x)
        content = self._names(group) | {titles[name]: shown[:, i] for i, name in enumerate(names)}
        for i, name in enumerate(roles.outputs or roles.states):
            title, moments = (
                titles[name] + "_next" * bool(roles.states),
                (mean[:, i], variance[:, i]),
            )
            if name in roles.log and self.logarithms is None:
                spread = np.log1p(moments[1] / moments[0] ** 2)
                moments = np.log(moments[0]) - spread / 2, spread
            summary = _summary(title, *moments, is_log=name in roles.log)
            if self._is_positive[i] and name not in roles.log:
                summary["low"] = np.maximum(summary["low"], np.minimum(summary["mean"], 0))
            content |= {f"{title}_{part}": values for part, values in summary.items()}
        return pandas.DataFrame(content, index=index)


def _even_grid(seen: Array, in_ratios: Sequence[bool]) -> Array:
    """Over the range of the inputs. Values that were themselves few and even are kept."""
    axes, most = (
        [],
        max(round(_GRID_ROWS ** (1 / max(seen.shape[1], 1))), 2) if seen.shape[1] > 1 else 25,
    )
    for column, is_geometric in zip(seen.T, in_ratios, strict=True):
        levels = np.unique(column)
        spaced = np.geomspace if is_geometric and levels[0] > 0 else np.linspace
        gaps = np.abs(spaced(levels[0], levels[-1], len(levels)) - levels)
        is_even = len(levels) <= most and gaps.max() <= 1e-6 * np.ptp(levels)
        axes.append(levels if is_even else spaced(levels[0], levels[-1], most))
    return np.array(list(itertools.islice(itertools.product(*axes), 10_000)))


def _summary(title: str, mean: Array, variance: Array, *, is_log: bool) -> dict[str, Array]:
    sd = np.sqrt(variance)
    low, high = mean - Z_95 * sd, mean + Z_95 * sd
    if is_log:
        if (mean + variance + Z_95 * sd).max() > 700:
            raise NumericalError(f"the prediction of {title!r} overflows on leaving the log scale")
        mean, low, high = np.exp(mean + variance / 2), np.exp(low), np.exp(high)
        sd = mean * np.sqrt(np.expm1(variance))
    return {"mean": mean, "sd": sd, "low": low, "high": high}
