"""What `MetaGP` offers the rest of pata beyond a plain `Model`."""

import copy
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self, cast

import numpy as np

from pata.models._meta_gp import MetaGP
from pata.models._migration import REFITTED
from pata.models._model import Fit, Learner
from pata.models._model_file import FORMAT, SETTINGS, restored, to_bytes, unpacked
from pata.models._registry import LATENT, chosen_model, family_class, name_of
from pata.models.core._bounds import Bounds
from pata.models.core._logarithms import Logarithms
from pata.models.core._lookahead import InformativeLookahead, Lookahead
from pata.models.core._protocol import FamilyPosterior
from pata.models.core._settings import ModelSettings
from pata.support import Array, InputError, Prediction, Record, StorageWarning, has_methods, warn
from pata.tasks import Config, Data, Family, Layout, Probe, Task, kind_of, schema_of

if TYPE_CHECKING:
    from pata.models.latent._family import LatentFamily
    from pata.models.latent._gp import FittedGP
    from pata.models.recordings._diagnostics import Diagnostics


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

    def chosen_model(self, layout: Layout | None) -> str | None:
        return None if layout is None else chosen_model(layout, self.model._settings)

    def of_latent_gp(self, layout: Layout) -> Self:
        if self.chosen_model(layout) == LATENT:
            return self
        learner = self._with(wants_latent_gp=True)
        if (name := learner.chosen_model(layout)) != LATENT:
            raise InputError(
                "that needs a GP over embeddings, which a model of "
                f"{family_class(str(name)).title} lacks; use the tactic auto, imse, var, gscs or "
                "a design, without SECS"
            )
        return learner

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
        return self._with(log_inputs=logarithms.inputs, log_outputs=logarithms.outputs)

    def of_logged_data(self, layout: Layout) -> Self:
        ends = zip(*Bounds.of(self.model._settings, layout).logged(), strict=True)
        return self._with(log_inputs=(), log_outputs=(), output_bounds=dict(enumerate(ends)))

    def require_learnable(self, data: Data) -> None:
        settings = self.model._settings
        family_class(chosen_model(layout := kind_of(data).layout, settings)).require_learnable(
            settings, "data", data
        )
        Bounds.of(settings, layout)

    def require_capacity(self, layout: Layout, tasks: int) -> None:
        family_class(chosen_model(layout, self.model._settings)).require_capacity(tasks)

    def fit(self, family: Family) -> Fit:
        model = super().fit(family).model
        assert isinstance(model, MetaGP)
        return _MetaFit(model, family)

    def restore(self, content: bytes, path: Path, family: Family) -> Fit | None:
        stored = unpacked(content, path)
        name, version = stored[0]["family"], stored[0]["format"]
        if version < FORMAT and name in REFITTED:
            warn(f"{path} holds a fit by pata 0.1, so its tasks are fitted again", StorageWarning)
            return None
        # Another tactic may have asked for another model. Format 1 knew but one.
        if version > 1 and name != self.chosen_model(family.layout):
            return None
        settings, fitted = restored(stored, path)
        model = MetaGP._restore(self.model._settings, fitted)
        return _MetaFit(model, family) if settings == self.settings else None

    def _with(self, **changes: Any) -> Self:
        model = copy.deepcopy(self.model)
        model._settings = replace(model._settings, **changes)
        return replace(self, model=model)


@dataclass(frozen=True)
class _MetaFit(Fit):
    model: MetaGP

    @property
    def _fitted(self) -> FamilyPosterior:
        return self.model._require_fitted()

    @property
    def model_name(self) -> str:
        return name_of(self._fitted)

    @property
    def latent(self) -> "FittedGP":
        return cast("LatentFamily", self._fitted).fitted

    def known_task(self, index: int) -> Task:
        task = self._fitted.known_task(index)
        return self.model._bounds.on_task(task) if task else super().known_task(index)

    def predict(self, configs: Sequence[Config], x: Array) -> Prediction:
        table = schema_of(self.family.space).table(configs)
        return self.model._bounds.censor(self._fitted.predict(table, x))

    def lookahead(self, probe: Probe, pending: Array) -> Lookahead:
        return self.model._bounds.on_lookahead(self._fitted.lookahead(probe, pending))

    def informative_lookahead(self, probe: Probe, pending: Array) -> InformativeLookahead:
        return cast(InformativeLookahead, self._fitted.lookahead(probe, pending))

    def clip(self, outputs: Array) -> Array:
        return self.model._bounds.clip(outputs)

    def findings(self) -> dict[str, Any]:
        return self._fitted.findings()

    def diagnostics(self) -> "Diagnostics | None":
        return self._fitted.diagnostics(self.family.tasks)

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
        return to_bytes(self.model._settings, self._fitted)
