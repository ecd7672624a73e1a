"""What `MetaGP` offers the rest of pata beyond a plain `Model`: its latent space and its file."""

import copy
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from pata.models._meta_gp import MetaGP
from pata.models._model import Fit, Learner
from pata.models._model_file import SETTINGS, from_bytes, to_bytes
from pata.models._registry import family_class_for
from pata.models.core._logarithms import Logarithms
from pata.models.core._posterior import FamilyModel, Outlook
from pata.models.core._settings import ModelSettings
from pata.support import Array, InputError, Prediction, Record, has_methods
from pata.tasks import Config, Data, Family, Probe, Task, kind_of, schema_of

if TYPE_CHECKING:
    from pata.models.latent._gp import FittedGP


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


def model_record(model: Any) -> Record | None:
    """Its settings; None for a model that takes the user's own code."""
    return SETTINGS.write(model._settings) if type(model) is MetaGP else None


def read_model(record: Record) -> MetaGP:
    return MetaGP._restore(SETTINGS.read(record), None)


@dataclass(frozen=True)
class _MetaLearner(Learner):
    model: MetaGP
    has_latent_space = True

    @property
    def settings(self) -> ModelSettings | None:
        return self.model._settings if type(self.model) is MetaGP else None

    @property
    def takes_gaps(self) -> bool:
        return not self.model._settings.shapes_latent_gp

    @property
    def logarithms(self) -> Logarithms:
        return self.model._settings.logarithms

    def on_log_scales(self, logarithms: Logarithms) -> Self:
        model, (inputs, outputs, _) = copy.deepcopy(self.model), logarithms
        model._settings = replace(model._settings, log_inputs=inputs, log_outputs=outputs)
        return replace(self, model=model)

    def require_learnable(self, data: Data) -> None:
        settings = self.model._settings
        family_class_for(kind_of(data).layout, settings).require_learnable(settings, "data", data)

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
    def _fitted(self) -> FamilyModel:
        return self.model._require_fitted()

    @property
    def latent(self) -> "FittedGP":
        return self._fitted.latent

    def known_task(self, index: int) -> Task:
        return self._fitted.known_task(index) or super().known_task(index)

    def predict_runs(
        self, configs: Sequence[Config], probe: Probe, pending: Array, horizon: int | None = None
    ) -> Prediction:
        table = schema_of(self.family.space).table(configs)
        if self.has_outlook:
            return self.outlook(probe, pending).predict(table)
        from pata.models.latent._lookahead import Lookahead  # It needs PyTorch.

        view = Lookahead(self.latent, probe).condition_on_pending(self.latent.centres(pending))
        return view.first_steps(horizon).predict(self.latent.centres(table))

    def predict_new(self, configs: Sequence[Config], x: Array) -> Prediction | None:
        return self._fitted.predict_new(schema_of(self.family.space).table(configs), x)

    @property
    def has_outlook(self) -> bool:
        return self._fitted.has_outlook

    def outlook(self, probe: Probe, pending: Array) -> Outlook:
        return self._fitted.outlook(probe, pending)

    @property
    def has_embeddings(self) -> bool:
        return self._fitted.has_embeddings

    def trusted(self) -> Family:
        return replace(self.family, tasks=self._fitted.trusted(self.family.tasks))

    def importance(self) -> dict[str, float]:
        """Total effects: the mean squared change of the predictions when one parameter alone
        takes its value from another task.
        """
        if (schema := self._fitted.schema) is None:
            return {}
        table = schema.table(self.family.configs or [])
        first, second = table[np.random.default_rng(0).integers(len(table), size=(2, 256))]

        def means(rows: Array) -> Array:
            return self._fitted.responses(rows, self.family.tasks)

        base, columns = means(first), np.arange(table.shape[1])
        effects = np.array(
            [np.mean((means(np.where(columns == c, second, first)) - base) ** 2) for c in columns]
        )
        shares = effects / effects.sum() if effects.sum() > 1e-12 else 0 * effects
        named = zip(schema.parameters, shares.tolist(), strict=True)
        return dict(sorted(named, key=lambda pair: -pair[1]))

    def to_bytes(self) -> bytes:
        return to_bytes(self.model._settings, self._fitted, is_cache=True)
