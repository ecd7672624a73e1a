"""The simple methods that a validation sets beside the model."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol

import numpy as np

from pata import models
from pata.support import Array
from pata.tasks import Data, Layout

Errors = tuple[Array, Array]  # and their variances


class Baseline(Protocol):
    def errors(self, features: Array, given: Data | None, scored: Data) -> Errors:
        """As `errors_of`, for a task with this configuration, of which `given` is known."""


class Method(NamedTuple):
    title: str
    fit: Callable[[Sequence[Data], Array], Baseline]  # to tasks and their configurations' features


def baselines_for(layout: Layout) -> dict[str, Method]:
    return {
        "average_curve": Method("the average curve", _OnRows.of(models.AverageCurve)),
        "pooled_gp": Method("a pooled GP", _OnRows.of(models.PooledGP)),
        "extra_trees": Method("extra trees", _OnRows.of(models.ExtraTrees)),
    }


@dataclass(frozen=True)
class _OnRows:
    """A regression on standardised rows. Where values are missing, each output has its own."""

    scaling: models.Scaling
    parts: list[tuple[list[int], Any]]  # the outputs of each regression

    @classmethod
    def of(cls, make: Any) -> Callable[[Sequence[Data], Array], Baseline]:
        def fit(tasks: Sequence[Data], features: Array) -> Baseline:
            scaling = models.Scaling.of(tasks)
            pairs, outputs = list(map(scaling.pairs, tasks)), range(scaling.layout.outputs)
            has_gaps, parts = any(np.isnan(y).any() for _, y in pairs), []
            for columns in [[output] for output in outputs] if has_gaps else [list(outputs)]:
                own = [_complete(pair, columns) for pair in pairs]
                if kept := [index for index, pair in enumerate(own) if pair is not None]:
                    parts.append((columns, make([own[index] for index in kept], features[kept])))
            return cls(scaling, parts)

        return fit

    def errors(self, features: Array, given: Data | None, scored: Data) -> Errors:
        x, y = self.scaling.pairs(scored)
        mean, variance = np.zeros(y.shape), np.ones(y.shape)
        for columns, regression in self.parts:
            own = None if given is None else _complete(self.scaling.pairs(given), columns)
            mean[:, columns], variance[:, columns] = regression.predict(features, x, own)
        return (mean - y) * self.scaling.y_scale, variance * self.scaling.y_scale**2


def _complete(pair: tuple[Array, Array], columns: list[int]) -> tuple[Array, Array] | None:
    x, y = pair[0], pair[1][:, columns]
    rows = ~np.isnan(y).any(axis=1)
    return (x[rows], y[rows]) if rows.any() else None
