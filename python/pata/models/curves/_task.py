"""One system of a family of curves."""

from abc import abstractmethod
from typing import Any

import numpy as np
from scipy.linalg import block_diag

from pata.models.core._contradiction import DECISIVE
from pata.models.core._identification import Draws
from pata.models.core._measurements import Points, arrays_of
from pata.models.core._sampled_family import SampledFamily, SampledTask
from pata.models.core._task import Gaussian
from pata.models.core._wild_values import warn_of_wild
from pata.models.curves._conditional import Conditional
from pata.models.curves._doubts import warn_of_early_inputs, warn_of_other_scale
from pata.models.curves._output import CurveOutput
from pata.models.curves._thinning import averaged
from pata.models.curves._wild_points import wild_among
from pata.support import Array, Prediction, PredictionWarning, warn
from pata.tasks import Data, Samples, cell_name

Curves = SampledFamily[CurveOutput]
_EMBEDDING_POINTS = 200


def unit_inputs(family: Curves, x: Array, own: Data | None = None) -> Array:
    """Of a question. Past a whole range from all points, its `own` too, nothing shows the trend."""
    extent, logarithms = family.measured.extent, family.measured.logarithms
    unit, seen = extent.unit(logarithms.of_inputs(x)), np.outer([0, 1], np.ones(x.shape[1]))
    if isinstance(own, Samples):
        seen = np.vstack([seen, extent.unit(logarithms.of_inputs(own.x))])
    is_far = np.abs(unit - unit.clip(seen.min(axis=0), seen.max(axis=0))) > np.ptp(seen, axis=0)
    for row, column in np.argwhere(is_far)[:1]:
        warn(
            f"{family.layout.titles[0][column]} = {x[row, column]:g} lies farther beyond the "
            "measured inputs than their whole range; what is predicted there only continues a "
            "trend, and may be far outside its interval",
            PredictionWarning,
        )
    if not is_far.any():
        warn_of_early_inputs(family.measured, x, seen.min(axis=0))
    return unit


def points_of(family: Curves, data: Data | None, draws: Draws | None = None) -> list[Points]:
    """A new task's points of each output, with any wild values weighed down."""
    layout, measured, found, wild = family.layout, family.measured, [], []
    data = data or Samples(np.empty((0, layout.inputs)), np.empty((0, layout.outputs)))
    assert isinstance(data, Samples)
    x, y, sd = arrays_of(measured.logarithms.of_data(data))
    features = measured.features.mean(axis=0)
    features = features if draws is None else draws.weights @ family.features(draws.table)
    for column, output in enumerate(family.outputs):
        rows = np.lexsort([y[:, column], *x.T[::-1]])
        rows = rows[~np.isnan(y[rows, column])]
        unit, known = measured.extent.unit(x[rows]), sd[rows, column] ** 2
        own = Points(unit, y[rows, column], known, np.ones(len(rows)), 0 * rows)
        gp = output.moved if draws and len(draws.table) == 1 else output.any_configuration
        slips = wild_among(gp, output.moved.points, output.extent, features, own)
        found.append(slips.weighed(own))
        warn_of_other_scale(measured, column, own)
        wild += [cell_name("data", data, row, column) for row in np.sort(rows[slips.rows]).tolist()]
    warn_of_wild(wild)
    return found


class CurveTask(SampledTask):
    def __init__(self, family: Curves, draws: Draws | None, data: Data | None) -> None:
        super().__init__(family, data)
        self._family, self._draws = family, draws

    def predict(self, x: Any = None) -> Prediction:
        inputs = unit_inputs(self._family, self._layout.as_inputs("x", x), self._data)
        if len(inputs) == 0:
            return Prediction(*np.empty((2, 0, self._layout.outputs)))
        with np.errstate(over="ignore", invalid="ignore"):  # The result is checked.
            return self._family.prediction(*np.stack(self._moments(inputs), axis=-1))

    @abstractmethod
    def _moments(self, x: Array) -> list[tuple[Array, Array]]:
        """Of each output, with any logarithm still taken, at inputs that are scaled."""

    @abstractmethod
    def _own_points(self) -> Points:
        """Of the first output, in its unit range."""

    def _embedded(self) -> Gaussian:
        """The configuration, and then the score of the first mode; without one, two scores."""
        family, output = self._family, self._family.outputs[0]
        modes, features = output.any_configuration, family.measured.features.mean(axis=0)
        own, count = averaged(self._own_points(), _EMBEDDING_POINTS), 1 if family.schema else 2
        if self._draws is not None and len(self._draws.table) == 1:
            modes, features = output.modes, family.features(self._draws.table)[0]
        mean, covariance = modes.scores(features[None])[0][0], modes.score_covariance(features)
        if len(own.y):
            conditional = Conditional.of(modes, features, own)
            gains = conditional.gains(covariance @ modes.basis(own.x)[1])
            mean, covariance = mean + conditional.whitened @ gains, covariance - gains.T @ gains
        # Curves that differ in one way alone have no second score.
        scores = np.append(mean, 0)[:count], block_diag(covariance, 0)[:count, :count]
        tied = family.embedded_configuration(self._draws)
        return Gaussian(
            np.append(tied.mean, scores[0]),
            block_diag(tied.covariance, scores[1] + 1e-6 * np.eye(count)),
        )


class KnownTask(CurveTask):
    def __init__(self, family: Curves, index: int) -> None:
        measured = family.measured
        draws = Draws(measured.table[[index]], np.ones(1)) if family.schema else None
        super().__init__(family, draws, measured.data(index))
        self._rank, self._row = int(measured.ranks[index]), draws and draws.table[0]

    def _moments(self, x: Array) -> list[tuple[Array, Array]]:
        return [output.predict_known(self._rank, x) for output in self._family.outputs]

    def _own_points(self) -> Points:
        points = self._family.outputs[0].moved.points
        return points.take(points.tasks == self._rank)


class NewTask(CurveTask):
    """Its configuration is one of `draws`, or without them any."""

    def __init__(self, family: Curves, draws: Draws | None, data: Data | None) -> None:
        super().__init__(family, draws, data)
        self._points = points_of(family, data, draws)
        self._outputs = [
            output.given_alone(own)
            if draws is None
            else output.given(family.features(draws.table), draws.weights, own)
            for output, own in zip(family.outputs, self._points, strict=True)
        ]

    def _is_surprised(self) -> bool:
        """Tasks of one point cannot show how far a curve may stray from its prediction."""
        return any(
            output.trust == 1
            and min(
                conditional.whitened @ conditional.whitened for conditional in output.conditionals
            )
            > DECISIVE + 2 * len(output.conditionals[0].whitened)
            for output in self._outputs
        )

    def _moments(self, x: Array) -> list[tuple[Array, Array]]:
        return [output.predict(x) for output in self._outputs]

    def _own_points(self) -> Points:
        return self._points[0].within(self._family.outputs[0].extent)
