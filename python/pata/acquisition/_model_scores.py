"""The scores of the tactics that consult the model."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from pata._checks import Array, as_matrix
from pata.acquisition._candidates import Candidates, Domain
from pata.acquisition._geometry import mixture_surprise, nearest_distance
from pata.acquisition._probe import Probe
from pata.acquisition._rollouts import DEFAULT_HORIZON, RolloutScorer
from pata.acquisition._tactic import ROLLOUT_TACTICS, Tactic
from pata.models._coding import Coding
from pata.models._fitted import Fitted, Gaussian
from pata.models._meta_gp import MetaGP
from pata.tasks._data import Data

_NEIGHBOURHOOD = 0.5  # in ranges of a parameter
_AUTO_HORIZON = 30


@dataclass(frozen=True)
class ModelScorer:
    tactic: Tactic
    model: Any
    domain: Domain
    tasks: Sequence[Data]
    probe: Probe
    # Pending and failed. A failure teaches nothing, but counting it as seen keeps its neighbours
    # from being next.
    unmeasured: Array
    population: Callable[[Fitted], Array]

    def scores(self, candidates: Candidates) -> Array:
        if not isinstance(self.model, MetaGP):
            return self._predictive_variances(candidates.table)
        fitted, embeddings = self.model._require_fitted(), candidates.embeddings
        if embeddings is None:
            embeddings = fitted.centres(candidates.table)
        if self.tactic.name in ("auto", *ROLLOUT_TACTICS):
            scores = self._rollouts.scores(embeddings)
            return scores * self._room(candidates.table) if self.tactic.name == "emc" else scores
        means = np.concatenate([fitted.embeddings.mean, fitted.centres(self.unmeasured)])
        if self.tactic.name == "gsls":
            return nearest_distance(embeddings, means, self.tactic)
        known = fitted.embeddings.covariance
        expected = np.repeat(known.mean(axis=0)[None], len(self.unmeasured), axis=0)
        return mixture_surprise(embeddings, Gaussian(means, np.concatenate([known, expected])))

    @cached_property
    def _rollouts(self) -> RolloutScorer:
        tactic, fitted = self.tactic, self.model._require_fitted()
        if tactic.name == "auto":
            tactic = replace(tactic, name="imse", horizon=tactic.horizon or _AUTO_HORIZON)
        # With little noise the weights move most right beside a point, so conditioning on the
        # pending tasks would draw `emc` towards them.
        seen = fitted.centres(self.unmeasured[: 0 if tactic.name == "emc" else None])
        return RolloutScorer(tactic, fitted, self.probe, self.population(fitted), seen)

    def _predictive_variances(self, table: Array) -> Array:
        """`var` for any model: through its public predictions alone."""
        probe, horizon = self.probe, self.tactic.horizon or DEFAULT_HORIZON
        totals = []
        for row in table:
            task = self.model.task(config=self.domain.config(row))
            if probe.start is None:
                variance = task.predict(probe.inputs)[1]
            else:
                variance = task.rollout(probe.start, probe.inputs[:horizon])[1]
            totals.append(as_matrix("the model's variance", variance).sum(axis=0))
        scores: Array = (np.array(totals) / Coding.of(self.tasks).y_scale ** 2).sum(axis=1)
        return scores * self._room(table)  # Such a model cannot be told of pending tasks.

    def _room(self, table: Array) -> Array:
        """A factor that falls to zero near the pending and failed configurations."""
        if len(self.unmeasured) == 0:
            return np.ones(len(table))
        features = self.domain.schema.features
        gaps = nearest_distance(features(table), features(self.unmeasured))
        return -np.expm1(-((gaps / _NEIGHBOURHOOD) ** 2))
