"""One system of a family of curves."""

from abc import abstractmethod
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from pata.models.core._identification import Draws
from pata.models.core._task import Gaussian, Task
from pata.models.curves._points import Points
from pata.support import Array, FitWarning, Prediction, warn
from pata.tasks import Data, Samples, as_data, cell_name

if TYPE_CHECKING:
    from pata.models.curves._family import CurveFamily

_NAMED = 5  # wild values in one warning
_SURPRISING = 12.0  # the squared error, in variances, that a few points must show


class CurveTask(Task):
    def __init__(self, family: "CurveFamily") -> None:
        self._family, self._layout = family, family.layout

    def predict(self, x: Any = None) -> Prediction:
        if len(inputs := self._family.inputs(self._layout.as_inputs("x", x))) == 0:
            return Prediction(*np.empty((2, 0, self._layout.outputs)))
        with np.errstate(over="ignore", invalid="ignore"):  # The result is checked.
            return self._family.prediction(*self._moments(inputs))

    @abstractmethod
    def _moments(self, x: Array) -> tuple[Array, Array]:
        """With any logarithms still taken, at inputs that are scaled."""


class KnownTask(CurveTask):
    def __init__(self, family: "CurveFamily", index: int) -> None:
        super().__init__(family)
        self._index, self._table = index, family.measured.table[[index]]

    def _moments(self, x: Array) -> tuple[Array, Array]:
        features = self._family.features(self._table)
        parts = [output.predict(features, x, self._index) for output in self._family.outputs]
        mean, variance = np.stack(parts, axis=-1)[:, 0]
        return mean, variance

    def _updated(self, data: Data) -> Task:
        measured = self._family.measured
        rows = measured.owners == self._index
        own = Samples(*measured.logarithms.exponentials(measured.x[rows], measured.y[rows]))
        return NewTask(self._family, Draws(self._table, np.ones(1)), as_data("data", [own, data]))

    def _embedded(self) -> Gaussian:
        return Gaussian(*(part[self._index] for part in self._family.latent.embeddings))


class NewTask(CurveTask):
    """Its configuration is one of `draws`, or without them any."""

    def __init__(self, family: "CurveFamily", draws: Draws | None, data: Data | None) -> None:
        super().__init__(family)
        self._draws, self._data, layout = draws, data, family.layout
        data = data or Samples(np.empty((0, layout.inputs)), np.empty((0, layout.outputs)))
        x, y, sd = arrays_of(family.measured.logarithms.of_data(data))
        self._x, self._y, self._points, wild = x, y.copy(), [], []
        features = None if draws is None else family.features(draws.table)
        for column, output in enumerate(family.outputs):
            rows = np.flatnonzero(~np.isnan(y[:, column]))
            unit, known = family.measured.extent.unit(x[rows]), sd[rows, column] ** 2
            own = Points(unit, y[rows, column], known, np.ones(len(rows)), 0 * rows)
            left_out = output.wild_among(None if features is None else features[0], own)
            self._points.append(own.take(np.delete(np.arange(len(rows)), left_out)))
            self._y[rows[left_out], column] = np.nan
            wild += [("data", data, place, column) for place in rows[left_out].tolist()]
        warn_of_wild(wild)
        weights = None if draws is None else draws.weights
        pairs = zip(family.outputs, self._points, strict=True)
        self._outputs = [output.given(features, weights, own) for output, own in pairs]

    def _is_surprised(self) -> bool:
        return any(
            min(belief.whitened @ belief.whitened for belief in output.beliefs)
            > _SURPRISING + 2 * len(output.beliefs[0].whitened)
            for output in self._outputs
        )

    def _moments(self, x: Array) -> tuple[Array, Array]:
        mean, variance = np.stack([output.predict(x) for output in self._outputs], axis=-1)
        return mean, variance

    def _updated(self, data: Data) -> Task:
        both = data if self._data is None else as_data("data", [self._data, data])
        return NewTask(self._family, self._draws, both)

    def _embedded(self) -> Gaussian:
        data = self._family.completed(self._x, self._y, self) if len(self._x) else None
        if self._draws is None:
            return self._family.latent_family.task(None, data).embedding
        return self._family.latent_family.task_among(*self._draws, data).embedding


def arrays_of(data: Data) -> tuple[Array, Array, Array]:
    """x, y and the error bars, which are zero where none is known."""
    assert isinstance(data, Samples)
    return data.x, data.y, np.zeros(data.y.shape) if data.sd is None else np.nan_to_num(data.sd)


def warn_of_wild(cells: Sequence[tuple[str, Any, int, int]]) -> None:
    """Each is the name of a task, its data, a row and a column."""
    if cells:
        places = [cell_name(*cell) for cell in cells[:_NAMED]]
        more = f"; and {len(cells) - _NAMED} more" * (len(cells) > _NAMED)
        warn(
            f"left out as wild, being far from what the other values predict: {'; '.join(places)}"
            f"{more}. Correct any slip, or give a value that is real its error bar",
            FitWarning,
        )
