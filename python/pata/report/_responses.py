"""A family's predicted and measured runs along one axis, as the report draws them."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from pata.report._subject import Subject
from pata.support import Z_95, Array, still_working
from pata.tasks import Config, Probe, Schema, kind_of, runs_of, schema_of

_POINTS, _STEPS, _ROWS = 60, 30, 150  # of a curve, a trajectory and a recording
_BANDED_STEPS = 700  # With more in the fit, the variances of many rollouts take minutes.


class Band(NamedTuple):
    mean: Array
    low: Array
    high: Array


@dataclass(frozen=True)
class Responses:
    """Values are in the model's units, in which some may be logarithms, until they are `shown`."""

    subject: Subject
    shows_data: bool = True

    @property
    def schema(self) -> Schema:
        return schema_of(self.subject.family.space)

    @property
    def is_plain(self) -> bool:
        return self.probe.inputs.shape[1] == 0 and self.probe.start is None

    @cached_property
    def probe(self) -> Probe:
        """A curve is drawn along the input that has most values, with any others at a usual one."""
        family = self.subject.family
        if (probe := family.typical_probe()).start is not None:
            if not self.shows_data:  # The start is a measurement too.
                starts: list[Any] = [kind_of(task).probe().start for task in family.tasks]
                probe = probe._replace(start=np.mean(starts, axis=0))
            return probe._replace(inputs=probe.inputs[: _STEPS if self._has_steps else _ROWS])
        if self._inputs.shape[1] == 0:
            return probe
        usual = [
            (found := np.unique(c, return_counts=True))[0][found[1].argmax()]
            for c in self._inputs.T
        ]
        x, own = np.tile(usual, (_POINTS, 1)), self._inputs[:, self._along]
        x[:, self._along] = np.linspace(own.min(), own.max(), _POINTS)
        return Probe(None, x)

    @property
    def axis(self) -> Array:
        """In the user's units."""
        inputs = self.probe.inputs
        if self.probe.start is None:
            return np.zeros(1) if self.is_plain else self._user_inputs(inputs)
        return np.arange(1.0, len(inputs) + 1) if self._has_steps else inputs[:, 0] - inputs[0, 0]

    @property
    def label(self) -> str:
        if self.probe.start is None:
            return "" if self.is_plain else self.subject.inputs[self._along]
        return "step" if self._has_steps else "time"

    @property
    def conditions(self) -> str:
        """What is the same for all the predicted runs, if anything."""
        if self.probe.start is not None:
            return f"under the {'start and the ' * self.shows_data}controls of one of the runs"
        values = self.subject.logarithms.undone_inputs(self.probe.inputs)[0]
        held = [
            f"{n} = {v:.4g}"
            for n, v in zip(self.subject.inputs, values, strict=True)
            if n != self.label
        ]
        return f"at {', '.join(held)}" * bool(held)

    @property
    def is_log_axis(self) -> bool:
        return self.is_curve and self._along in self.subject.logarithms.inputs

    @property
    def is_curve(self) -> bool:
        layout = self.subject.family.layout
        return not layout.kind.is_dynamical and layout.inputs > 0

    def moments(self, configs: Sequence[Config]) -> tuple[Array, Array]:
        """The mean and the standard deviation, (n, points, E) each."""
        fit, probe, logarithms = self.subject.state.fit(), self.probe, self.subject.logarithms
        still_working()
        if self._has_steps and sum(map(len, fit.family.tasks)) > _BANDED_STEPS:
            tasks: list[Any] = [fit.model.task(config=config) for config in configs]
            if hasattr(tasks[0], "simulate"):
                mean = np.concatenate(
                    [task.simulate(probe.start, probe.inputs[None]) for task in tasks]
                )
                return mean, 0 * mean
        probe = probe._replace(inputs=logarithms.undone_inputs(probe.inputs))
        mean, variance = logarithms.of_moments(
            *fit.lookahead(probe, self.schema.table([])).predict(self.schema.table(configs))
        )
        return mean, np.sqrt(variance)

    def band(self, mean: Array, sd: Array) -> Band:
        """In the user's units. For a logarithm, the middle is the median."""
        clip = self.subject.state.fit().clip
        return Band(*(clip(self.shown(mean + z * sd)) for z in (0, -Z_95, Z_95)))

    def shown(self, y: Array) -> Array:
        y = y.copy()
        y[..., self.subject.logarithms.outputs] = np.exp(
            y[..., self.subject.logarithms.outputs].clip(max=700)
        )
        return y

    def measured(self, index: int) -> tuple[Array, Array]:
        """Those rows of a task that belong on the axis: their places there, and their outputs."""
        task, probe = self.subject.family.tasks[index], self.probe
        if not self.shows_data:
            return np.empty(0), np.empty((0, len(self.subject.outputs)))
        if probe.start is None:
            x, y = kind_of(task).rows()
            if self.is_plain:
                return np.zeros(len(y)), y
            rows = np.delete(x == probe.inputs[0], self._along, axis=1).all(axis=1)
            return self._user_inputs(x[rows]), y[rows]
        kind = kind_of(runs_of(task)[0])
        own, y = kind.probe(), kind.log()[0][int(self._has_steps) :][: len(self.axis)]
        is_alike = np.array_equal(own.inputs[: len(self.axis)], probe.inputs)
        is_alike &= not self._has_steps or np.array_equal(np.asarray(own.start), probe.start)
        return (self.axis, y) if is_alike else (self.axis[:0], y[:0])

    def middle(self) -> Config:
        """The measured configuration that lies nearest to the middle of them all."""
        configs = self.subject.family.configs or []
        features = self.schema.features(self.schema.table(configs))
        return configs[int(((features - features.mean(axis=0)) ** 2).sum(axis=1).argmin())]

    def levels(self, name: str, count: int) -> list[Any]:
        """Values of one parameter, all over its range."""
        own = Schema({name: self.schema.parameters[name]})
        cube = np.linspace(0, 1, max(count, len(getattr(own.parameters[name], "options", ()))))
        return [own.config(row)[name] for row in np.unique(own.from_cube(cube[:, None]), axis=0)]

    @property
    def _has_steps(self) -> bool:
        return self.subject.family.layout.kind.is_stepwise

    @cached_property
    def _inputs(self) -> Array:
        return np.concatenate([kind_of(task).rows()[0] for task in self.subject.family.tasks])

    @cached_property
    def _along(self) -> int:
        return int(np.argmax([len(np.unique(column)) for column in self._inputs.T]))

    def _user_inputs(self, x: Array) -> Array:
        own = x[:, self._along]
        return np.exp(own) if self._along in self.subject.logarithms.inputs else own
