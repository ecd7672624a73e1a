"""What `MetaGP` offers the rest of pata beyond a plain `Model`: its latent space and its file."""

import copy
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from pata.models._covariance import join
from pata.models._logarithms import Logarithms
from pata.models._lookahead import Lookahead
from pata.models._meta_gp import MetaGP
from pata.models._model import Fit, Learner
from pata.models._model_file import from_bytes, to_bytes
from pata.models._posterior import FittedGP, Gaussian
from pata.models._settings import ModelSettings
from pata.models._task import Task
from pata.support import Array, InputError, Prediction, has_methods, spread_rows
from pata.tasks import Config, Data, Family, Probe, kind_of, schema_of


def as_learner(model: Any) -> Learner:
    """The one place that asks what class a model has."""
    model = MetaGP() if model is None else model
    if not has_methods(model, "fit", "task"):
        raise InputError(
            f"model is {model!r}; it must be an object such as pata.MetaGP(), with the methods "
            "fit and task"
        )
    model = copy.deepcopy(model)
    return _MetaLearner(model) if isinstance(model, MetaGP) else Learner(model)


def model_with(settings: ModelSettings) -> MetaGP:
    return MetaGP._restore(settings, None)


@dataclass(frozen=True)
class _MetaLearner(Learner):
    model: MetaGP
    has_latent_space = True

    @property
    def settings(self) -> ModelSettings | None:
        return self.model._settings if type(self.model) is MetaGP else None

    def on_log_scales(self, inputs: Sequence[int], outputs: Sequence[int]) -> MetaGP:
        model = copy.deepcopy(self.model)
        model._settings = replace(
            model._settings, log_inputs=tuple(inputs), log_outputs=tuple(outputs)
        )
        return model

    def require_learnable(self, data: Data) -> None:
        settings = self.model._settings
        Logarithms(settings.log_inputs, settings.log_outputs).of_rows(*kind_of(data).rows())

    def fit(self, family: Family) -> Fit:
        model = super().fit(family).model
        assert isinstance(model, MetaGP)
        return _MetaFit(model, family)

    def restore(self, content: bytes, path: Path, family: Family) -> Fit | None:
        settings, fitted = from_bytes(content, path)
        model = MetaGP._restore(self.model._settings, fitted)
        return _MetaFit(model, family) if settings == self.settings else None


@dataclass(frozen=True)
class _MetaFit(Fit):
    model: MetaGP

    @property
    def latent(self) -> FittedGP:
        return self.model._require_fitted()

    def known_task(self, index: int) -> Task:
        fitted = self.latent
        if fitted.gp.posterior.is_sparse and fitted.gp.covariance.has_deviation:
            return self.model.task(self.family.config(index), self.family.tasks[index])
        mean = fitted.embeddings.mean[index]
        return Task(fitted, Gaussian(mean, np.zeros((len(mean), len(mean)))), None, number=index)

    def predict_runs(
        self, configs: Sequence[Config], probe: Probe, pending: Array, horizon: int | None = None
    ) -> Prediction:
        embeddings = self.latent.centres(schema_of(self.family.space).table(configs))
        view = Lookahead(self.latent, probe).condition_on_pending(self.latent.centres(pending))
        return view.first_steps(horizon).predict(embeddings)

    def importance(self) -> dict[str, float]:
        """Total effects: the mean squared change of the predictions when one parameter alone
        takes its value from another task.
        """
        fitted, schema = self.latent, self.latent.schema
        if schema is None:
            return {}
        table = schema.table(self.family.configs or [])
        x = np.concatenate([fitted.scaling.pairs(task)[0] for task in self.family.tasks])
        x = x[spread_rows(len(x), 24)]
        first, second = table[np.random.default_rng(0).integers(len(table), size=(2, 256))]

        def means(rows: Array) -> Array:
            return fitted.gp.mean(join(x, fitted.gp.contexts(fitted.centres(rows))))

        base, columns = means(first), np.arange(table.shape[1])
        effects = np.array(
            [np.mean((means(np.where(columns == c, second, first)) - base) ** 2) for c in columns]
        )
        shares = effects / effects.sum() if effects.sum() > 1e-12 else 0 * effects
        named = zip(schema.parameters, shares.tolist(), strict=True)
        return dict(sorted(named, key=lambda pair: -pair[1]))

    def to_bytes(self) -> bytes:
        return to_bytes(self.model._settings, self.latent)
