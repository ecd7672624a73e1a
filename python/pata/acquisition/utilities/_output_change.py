"""`emoc`: the expected change of the model's predictions."""

from dataclasses import dataclass

from pata.acquisition.utilities._summed import SummedUtility
from pata.support import Array, spread_rows

_REFERENCE_POINTS = 240


@dataclass
class OutputChange(SummedUtility):
    p: float = 2.0

    reason = "are expected to change the model's predictions most"

    def __post_init__(self) -> None:
        points = self.lookahead.paths(self.situation.population()).points
        self._reference = points[spread_rows(len(points), _REFERENCE_POINTS)]

    def utilities(self, points: Array, labels: tuple[Array, Array] | None) -> Array:
        return self.lookahead.posterior.emoc(points, self._reference, self.p, labels)
