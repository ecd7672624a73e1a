"""Extra trees, as a baseline on standardised (x, y) and configuration features."""

from collections.abc import Sequence

import numpy as np
from sklearn.ensemble import ExtraTreesRegressor

from pata.models.baselines._average_curve import AverageCurve
from pata.models.baselines._pooled_gp import Pair, pooled
from pata.support import Array, spread_rows

_TREES = 50
_MOST_POINTS = 10_000


class ExtraTrees:
    """The variance is that among the trees. A few points add their residuals, interpolated."""

    def __init__(self, pairs: Sequence[Pair], features: Array) -> None:
        x, y = pooled(pairs, features)
        rows = np.unique(spread_rows(len(x), _MOST_POINTS))
        targets = y[rows, 0] if y.shape[1] == 1 else y[rows]
        self._trees = ExtraTreesRegressor(_TREES, random_state=0).fit(x[rows], targets).estimators_

    def predict(self, features: Array, x: Array, given: Pair | None) -> Pair:
        values = self._each(features, x)
        offset: Array = np.zeros(1)
        if given is not None:
            residuals = given[1] - self._each(features, given[0]).mean(axis=0)
            curve = AverageCurve([(given[0], residuals)], features).predict(features, x, None)[0]
            offset = curve if x.shape[1] == 1 else residuals.mean(axis=0)
        return values.mean(axis=0) + offset, values.var(axis=0) + 1e-4

    def _each(self, features: Array, x: Array) -> Array:
        points = pooled([(x, x)], features[None])[0].astype(np.float32)
        return np.array(
            [tree.predict(points, check_input=False).reshape(len(x), -1) for tree in self._trees]
        )
