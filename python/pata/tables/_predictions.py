"""Predicts the rows of a table from a study, as a data frame."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import product
from typing import Any, cast

import numpy as np
import pandas
import scipy

from pata.study import Entry, State
from pata.support import (
    Z_95,
    Array,
    Indices,
    InputError,
    PredictionWarning,
    did_you_mean,
    has_methods,
    listing,
    match_names,
    warn,
)
from pata.tables._cells import Cell, as_cell
from pata.tables._reader import TableReader
from pata.tables.kinds._kind import Group, System
from pata.tables.times._column import has_stamps_or_durations
from pata.tables.times._headings import is_part_of_stamp
from pata.tables.units._amounts import holds_amounts
from pata.tasks import Choice, Config, Parameter, Schema, as_data, kind_of, with_limits_valued


@dataclass(frozen=True)
class Predictor:
    reader: TableReader
    state: State

    @property
    def parameters(self) -> dict[str, Parameter]:
        return self.state.setup.domain.schema.parameters

    def predict(self, at: Any, given: Any) -> Any:
        reader = self.reader.for_one_question()
        roles, kind = reader.roles, reader.kind
        wanted = [*roles.keys, *kind.points, *(kind.further if reader.has_header else ())]
        if isinstance(at, dict):  # A mistyped name would give the prediction for something else.
            names = [name for name in at if not (roles.time and is_part_of_stamp(str(name)))]
            match_names("at", names, wanted, may_lack=True)
        columns = reader.find("at", at, [], wanted, is_whole=False)
        lacking = [name for name in kind.points if name not in columns.places]
        if lacking and lacking != list(roles.inputs):
            raise InputError(f"{columns.sheet.source} has no column {lacking[0]!r}")
        if not len(columns):
            raise InputError(f"{columns.sheet.source} has no rows to predict")
        known, groups = [] if given is None else self._given(reader, given), reader.groups(columns)
        if len(groups) > 1 and any((task.label, task.config) == (None, {}) for task in known):
            raise InputError(
                f"at has {len(groups)} systems, and given does not say which one was measured; "
                f"add the columns {listing(roles.keys)}"
            )
        self._warn_of_far_values([group.config for group in groups])
        parts = kind.predict(self.state.fit(), columns, [self._system(g, known) for g in groups])
        order = np.concatenate([part.rows for part in parts]).argsort(kind="stable")
        rows, x, mean, variance = (np.concatenate(own)[order] for own in zip(*parts, strict=True))
        owners = np.arange(len(parts)).repeat([len(part.rows) for part in parts])[order]
        self._warn_of_limits(mean, groups, owners)
        firsts = columns.only(np.array([group.rows[0] for group in groups]))
        with_units = [
            name
            for name in groups[0].config
            if reader.units.of_cells.get(name)
            or (name not in reader.configs.labels and holds_amounts(columns, name))
        ]
        systems = frame_of([self._names(g.label) | g.config for g in groups])
        systems = systems.assign(**{name: firsts.cells(name) for name in with_units}).iloc[owners]
        points = kind.written(columns, rows, x)
        for name in columns.places if columns.sheet.is_frame else ():
            if name in points and has_stamps_or_durations(columns, name):
                points[name] = _as_given(at, columns.title(name), points[name])
            elif name in with_units:
                systems[name] = _as_given(at, columns.title(name), systems[name].tolist())
        content = points | self._summaries(mean, variance)
        return pandas.concat([systems.reset_index(drop=True), pandas.DataFrame(content)], axis=1)

    def identify(self, given: Any) -> Any:
        if not self.reader.roles.config or not has_methods(
            model := self.state.fit().model, "identify"
        ):
            raise InputError("identify needs config columns, and a MetaGP")
        rows = []
        for task in self._given(self.reader.for_one_question(), given, partial=True):
            estimate = cast(Any, model).identify(task.data, task.config)
            rows += [
                self._names(task.label)
                | {"parameter": name, "estimate": value, "sd": estimate.sd[name]}
                | self._unit(name)
                for name, value in estimate.config.items()
            ]
        if not rows:
            raise InputError("given has no rows to identify a system from")
        return frame_of(rows)

    def _warn_of_far_values(self, configs: Sequence[Config]) -> None:
        for name in configs[0]:
            if not isinstance(parameter := self.parameters[name], Choice):
                values = [config[name] for config in configs]
                for end in sorted({min(values), max(values)}):
                    Schema({name: parameter}).warn_if_far(np.array([end]), "at")

    def _warn_of_limits(self, mean: Array, groups: Sequence[Group], owners: Indices) -> None:
        """Beyond a limit, the model has only seen what stands for it. For a trace that will do."""
        kinds = [*map(kind_of, self.state.family.tasks)]
        if not any(own.limits()[1].any() for own in kinds):
            return
        y = np.concatenate([own.rows()[1] for own in kinds])
        stated, sides = map(np.concatenate, zip(*(own.limits() for own in kinds), strict=True))
        is_open = ~np.isnan(stated) & ((sides > 0) | ~np.isclose(y, stated / 2, atol=0))
        tasks = np.arange(len(kinds)).repeat([len(own.rows()[1]) for own in kinds])
        nearest = self._nearest_tasks(groups)[owners]
        for (column, name), side in product(enumerate(self.reader.roles.measured), (1, -1)):
            own, values = sides[:, column], side * y[:, column]
            is_limit, limits = (own == side) & is_open[:, column], np.full(len(kinds) + 1, np.inf)
            np.minimum.at(limits, tasks[is_limit], side * stated[is_limit, column])
            # Runs may differ in their limits, so that of the nearest one counts too.
            known = limits[nearest].clip(
                max=np.nanmax(values, where=own == 0, initial=limits.min())
            )
            for row in np.flatnonzero(side * mean[:, column] > known)[:1]:
                way = "above" if side > 0 else "below"
                warn(
                    f"{name!r} is predicted {way} {side * known[row]:g}, where its readings are "
                    f"only limits, so it may lie far {way} the interval",
                    PredictionWarning,
                )

    def _nearest_tasks(self, groups: Sequence[Group]) -> Indices:
        """Or -1, for a system without a known configuration."""
        schema, found = self.state.setup.domain.schema, np.full(len(groups), -1)
        if places := [p for p, own in enumerate(groups) if own.config and schema.holds(own.config)]:
            told, asked = (
                schema.features(schema.table([own.config for own in part]))
                for part in (self.state.ledger.tasks, [groups[place] for place in places])
            )
            found[places] = scipy.spatial.KDTree(told).query(asked)[1]
        return found

    def _unit(self, name: str) -> Config:
        """A column for it, if any parameter's cells carry one."""
        own = (notations := self.reader.units.of_cells).get(name)
        return {"unit": own.counts_in if own else ""} if notations else {}

    def _names(self, label: str | None) -> Config:
        return {} if label is None else {self.reader.roles.task or "": label}

    def _given(self, reader: TableReader, source: Any, *, partial: bool = False) -> list[Entry]:
        """With all the runs of a system as one task."""
        systems: dict[object, list[Entry]] = {}
        columns = reader.measurements(
            "given", source, reader.roles.keys + reader.roles.sd, is_whole=False
        )
        for task in reader.tasks(columns, partial=partial):
            systems.setdefault(task.label or tuple(task.config.values()), []).append(task)
        data = [as_data("given", [task.data for task in own]) for own in systems.values()]
        valued = with_limits_valued([*data, *self.state.family.tasks])
        return [own[0]._replace(data=d) for own, d in zip(systems.values(), valued, strict=False)]

    @cached_property
    def _measured(self) -> dict[object, list[int]]:
        """A configuration alone means a measured task only if that has no other name."""
        places: dict[object, list[int]] = {}
        for index, task in enumerate(self.state.ledger.tasks):
            places.setdefault(task.label or task.system, []).append(index)
        return places

    def _system(self, group: Group, given: Sequence[Entry]) -> System:
        def is_meant(task: Entry) -> bool:
            if group.label is not None and task.label is not None:
                return group.label == task.label
            return task.config == group.config and bool(group.config)

        tasks, config, keys = self.state.ledger.tasks, group.config or None, self.reader.roles.keys
        known = self._measured.get(group.label or frozenset(group.config.items()), [])
        known = [index for index in known if config in (None, tasks[index].config)]
        known = [0] if not (keys or given) and len(tasks) == 1 else known  # the only machine
        is_unnamed = (group.label, config) == (None, None)
        unnamed = [task for task in given if is_unnamed or (task.label, task.config) == (None, {})]
        if own := [task for task in given if is_meant(task)] or unnamed:
            if len(own) > 1:
                raise InputError(
                    "given holds several tasks that a row of at could mean; name the task in both"
                )
            listed = tasks[known[0]].config if known else None
            return System(group, config or own[0].config or listed or None, own[0].data)
        if known:
            return System(group, tasks[known[0]].config or None, tasks[known[0]].data, known[0])
        if given or (config is None and group.label is not None):
            labels = {task.label for task in (*tasks, *given) if task.label}
            subject = (
                group.config
                if group.label is None
                else repr(group.label) + did_you_mean(group.label, labels)
            )
            cause = (
                "given has no rows of it"
                if given
                else "it is not in the table, and has no configuration"
            )
            warn(f"nothing measured is known of {subject}: {cause}", PredictionWarning)
        elif config is None and self.reader.roles.config:
            text = f"at has none of the columns {listing(keys)}, so this predicts an unknown system"
            warn(text, PredictionWarning)
        return System(group, config)

    def _summaries(self, mean: Array, variance: Array) -> dict[str, Array]:
        """On a log scale, an interval is even about the median."""
        roles, logarithms = self.reader.roles, self.state.setup.learner.logarithms
        centre, spread = logarithms.of_moments(mean, variance)
        ends = centre + np.multiply.outer([-Z_95, Z_95], np.sqrt(spread))
        ends[..., logarithms.outputs] = np.exp(ends[..., logarithms.outputs])
        low, high = self.state.fit().clip(ends)
        parts = {"mean": mean, "sd": np.sqrt(variance), "low": low, "high": high}
        return {
            f"{name}{self.reader.kind.suffix}_{part}": values[:, column]
            for column, name in enumerate(roles.measured)
            for part, values in parts.items()
        }


def _as_given(at: Any, title: str, cells: list[Cell]) -> list[Any]:
    """A frame's stamps and durations come back as the objects that they were."""
    is_row = isinstance(at, dict) and not any(map(pandas.api.types.is_list_like, at.values()))
    frame = pandas.DataFrame([at] if is_row else at)
    columns = [*frame.items(), *frame.index.to_frame().items()]
    own = {as_cell(v): v for name, values in columns if as_cell(name) == title for v in values}
    return [own.get(cell, cell) for cell in cells]


def frame_of(rows: Sequence[Config]) -> Any:
    """An option that is None stays None."""
    frame = pandas.DataFrame(rows, index=range(len(rows)), dtype=object)
    return frame if frame.isna().any(axis=None) else frame.infer_objects()
