"""Scores pata and its simple peers on one split of a family of curves or of plain results."""

import time
import warnings
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

import pata
from measured_families import Family
from measuring import coverage, rms

_MOST_CURVES, _MOST_RESULTS = 30, 200  # that are tested


def few_of(task: pata.Samples) -> NDArray[np.bool_]:
    """The first, middle and last point."""
    return np.isin(np.arange(len(task)), [0, len(task) // 2, len(task) - 1])


def score(model: Any, family: Family, test: list[int]) -> dict[str, Any]:
    """The RMSE and the coverage zero-shot, and for curves also given three points."""
    errors: list[list[Any]] = [[] for _ in range(1 + family.has_inputs)]
    variances: list[list[Any]] = [[] for _ in errors]
    for index in test:
        config, data = family.configs[index] or None, family.tasks[index]
        found = [(model.task(config=config), data.x if family.has_inputs else None, data.y)]
        if family.has_inputs:
            few = few_of(data)
            given = pata.Samples(data.x[few], data.y[few])
            found.append((model.task(config=config, data=given), data.x[~few], data.y[~few]))
        for shots, (task, x, y) in enumerate(found):
            mean, variance = task.predict(x)
            errors[shots].append(mean - y)
            variances[shots].append(variance)
    return {"rmse": [*map(rms, errors)], "coverage": [*map(coverage, errors, variances)]}


@dataclass(frozen=True)
class CurveTrial:
    family: Family
    seed: int

    @property
    def _test(self) -> list[int]:
        most = _MOST_CURVES if self.family.has_inputs else _MOST_RESULTS
        return self.family.split(self.seed)[0][:most]

    def ours(self) -> dict[str, Any]:
        family = self.family
        known, tasks = family.training_set(self.seed)
        configs = [family.configs[i] for i in known] if family.configs[0] else None
        space, start = pata.Pool(family.configs) if configs else None, time.process_time()
        model = pata.MetaGP().fit(tasks, configs, space=space)
        return {"seconds": time.process_time() - start} | score(model, family, self._test)

    def peers(self) -> dict[str, list[float]]:
        from peers_curves import PEERS, Encoder, Rows  # PyTorch is slow to import.

        family, found = self.family, {}
        rows_of = Encoder(family).rows
        known = zip(*map(rows_of, *family.training_set(self.seed)), strict=True)
        rows = Rows(*map(np.concatenate, known))
        for name, peer in PEERS.items():
            zero_shot, three_shot = [], []
            with warnings.catch_warnings(action="ignore"):
                model = peer(rows, family.tasks[0].x.shape[1])
                for index in self._test:
                    points, y = rows_of(index, family.tasks[index])
                    zero_shot.append(model.predict(points) - y)
                    if family.has_inputs:
                        few = few_of(family.tasks[index])
                        given = Rows(points[few], y[few])
                        three_shot.append(model.predict(points[~few], given) - y[~few])
            found[name] = [rms(part) for part in (zero_shot, three_shot) if part]
        return found
