"""Equations whose form is a linear map with a layer of tanh units beside it."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from pata.gp import native
from pata.models.core._protocol import Stored
from pata.models.recordings._grid import even_run, step_means
from pata.models.recordings._system import Detail, Equations, Start
from pata.models.recordings._units import Run, Units
from pata.support import Array
from pata.tasks import Layout, Recording

_UNKNOWN_STATE = 4.0  # a variance; the states have a mean square of one
_ARRAYS = "centre", "scales", "decays", "roughness"
_STRETCH = 4000  # nodes whose sensitivities are held at once


@dataclass(frozen=True, kw_only=True, eq=False)
class StateSpace(Equations):
    """Its states are the machine's, then any offsets of the readings, then any disturbances."""

    form = "state space"

    scaling: Units
    stride: int  # how many of the logs' usual steps make one of its own
    order: int
    # `outer` over `inner` is centre + scales * weights. Where a scale is zero there is no weight.
    centre: Array
    scales: Array
    decays: Array  # of each reading's offset in one step; empty if there are no offsets
    roughness: Array  # the variance of the rows about the nodes

    @property
    def units(self) -> Units:
        return self.scaling

    @property
    def step(self) -> float:
        return self.stride * self.units.step

    @property
    def readings(self) -> int:
        return len(self.reading_noise)

    @property
    def controls(self) -> int:
        return len(self.units.control_scales)

    @property
    def inputs(self) -> int:
        return self.controls + self.order + 1

    @property
    def tanh_units(self) -> int:
        return self.centre.shape[1] - self.inputs

    @property
    def size(self) -> int:
        """How many weights it has."""
        return int(np.count_nonzero(self.scales))

    @property
    def hidden_states(self) -> int:
        return max(self.order - self.readings, 0)

    @property
    def machine_states(self) -> int:
        return self.order

    @property
    def read_states(self) -> int:
        return 0

    @property
    def row_noise(self) -> Array:
        return self.reading_noise + self.roughness

    def matrix(self, weights: Array) -> Array:
        matrix = self.centre.copy()
        matrix[self.scales != 0] += self.scales[self.scales != 0] * weights
        return matrix

    @cached_property
    def native(self) -> Any:
        entries = [*_entries(self._widened(self.scales)), *_entries(self._fixed)]
        sizes = self.readings, self.controls, self.states, self.tanh_units
        return native.core.StateSpace(*sizes, entries)

    def all_weights(self, weights: Array) -> Array:
        return np.concatenate([weights, np.ones(np.count_nonzero(self._fixed))])

    @cached_property
    def _fixed(self) -> Array:
        """The centre; the offsets; and disturbances, which add to the readings or the controls."""
        fixed, count = self._widened(self.centre), self.readings
        rows, columns = count + self.order, self.controls + self.order
        for reading, decay in enumerate(self.decays):
            fixed[[reading, rows + reading], columns + reading] = 1.0, -decay
        if self.disturbances:
            first = columns + len(self.decays)
            fixed[:count, first : first + count] = np.eye(count)
            fixed[:, first + count : first + self.disturbances] = fixed[:, : self.controls]
        return fixed

    def _widened(self, matrix: Array) -> Array:
        """With room for the further states."""
        added = np.ones(self.states - self.order, int)
        matrix = np.insert(matrix, added * (self.readings + self.order), 0.0, axis=0)
        return np.insert(matrix, added * (self.controls + self.order), 0.0, axis=1)

    def run(self, log: Recording) -> Run:
        return even_run(log, self.units, self.delay, self.stride)

    def unknown_start(self, run: Run) -> Start:
        offsets = self.state_noise[self.order :][: len(self.decays)] / (2 * self.decays)
        variances = [np.full(self.order, _UNKNOWN_STATE), offsets, np.zeros(self.disturbances)]
        return Start(np.zeros(self.states), np.diag(np.concatenate(variances)))

    def learning_start(self, weights: Array, run: Run) -> Start | None:
        """No reading shows a state directly, and the units have other slopes at zero."""
        return self.centred_start(weights, run) if self.tanh_units else None

    def sizes(self, weights: Array) -> Array:
        return np.ones(weights.shape[1])

    def changes(
        self, weights: Array, root: Array, run: Run, start: Start | None, mean: Array
    ) -> Iterator[Array]:
        """To first order. Many weights give the same model, and a whole step would leave them."""
        for first in range(0, len(run.steps), _STRETCH):
            part = run.nodes(slice(first, first + _STRETCH))
            found = self.filter(weights, part, start, learns=True, detail=Detail.PATH)
            start = Start(*found.last)
            yield (root.T @ found.slopes.T).reshape(root.shape[1], len(part.steps), -1)

    def paths(
        self, weights: Array, starts: Array, times: Array, controls: Array, rate: float
    ) -> Array:
        places = np.round(times / self.step, 9)
        ends, delays = places[places > 0], self.delay.each(self.controls) / self.step
        count = int(np.ceil(ends[-1])) + 1
        # A node's readings come before the control that is chosen there.
        held = np.empty((len(controls), count, 2, self.controls))
        for k, delay in enumerate(delays):
            for use, late in enumerate((max(delay, 1.0), delay)):
                held[:, :, use, k] = step_means(places[:-1] + late, controls[:, :, k].T, count).T
        found = self.native.integrate(
            self.all_weights(weights),
            np.ascontiguousarray(np.broadcast_to(starts, (len(held), starts.shape[1]))),
            held.reshape(len(held), -1),
            [0.0, 1.0] * count,
            [*range(2 * count)],
            [*range(1, 2 * count, 2)],
        ).reshape(len(held), count, -1)
        after = np.ceil(ends).astype(int)
        return found[:, after] + (after - ends)[:, None] * (found[:, after - 1] - found[:, after])

    def with_disturbances(self) -> Self:
        count = self.readings + self.controls
        return replace(self, disturbances=count, state_noise=np.pad(self.state_noise, (0, count)))

    def in_words(self, layout: Layout) -> list[str]:
        units = self.tanh_units
        return [
            f"It is a state-space model of order {self.order}, in steps of {self.step:.3g}:",
            f"  x(t + 1) = A x + B u + c{' + W z' * bool(units)},  y = C x + D u + d"
            + f" + V z,  z = tanh(E x + F u + e), with {units} units" * bool(units),
        ]

    def stored(self) -> Stored:
        return {"stride": self.stride, "order": self.order}, {n: getattr(self, n) for n in _ARRAYS}

    @classmethod
    def restore(cls, stored: Stored, units: Units, **common: Any) -> Self:
        record, arrays = stored
        own = {name: arrays[name] for name in _ARRAYS}
        return cls(scaling=units, stride=record["stride"], order=record["order"], **own, **common)


def _entries(matrix: Array) -> Iterator[tuple[int, int, float]]:
    rows, columns = np.nonzero(matrix)
    return zip(rows.tolist(), columns.tolist(), matrix[rows, columns].tolist(), strict=True)
