"""A family as one GP over the inputs and the tasks' embeddings."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from pata.models._adaptation import DEFAULT_STEPS, infer_embedding
from pata.models._covariance import join
from pata.models._family_model import FamilyModel, Stored
from pata.models._latent_file import latent_record, read_latent
from pata.models._latent_task import LatentTask
from pata.models._posterior import FittedGP
from pata.models._scaling import snap
from pata.models._settings import ModelSettings
from pata.models._task import Gaussian
from pata.models._training import numerics, train
from pata.models._variational import refine_embedding
from pata.support import Array, spread_rows, warn
from pata.tasks import Data, Layout, Schema, require_complete

_ADAPTATION_ROWS = 5000  # Conditioning on a task's own points is cubic in them.
_NEEDS_DEFAULTS = "a MetaGP takes those only with its default prior, inference and sizes"


@dataclass(frozen=True)
class LatentFamily(FamilyModel):
    settings: ModelSettings
    fitted: FittedGP

    has_outlook = False

    @classmethod
    def fit(
        cls, settings: ModelSettings, tasks: Sequence[Data], schema: Schema | None, table: Array
    ) -> "LatentFamily":
        for index, task in enumerate(tasks):
            cls.require_learnable(settings, f"tasks[{index}]", task)
        features = table if schema is None else snap(schema.features(table))
        return cls(settings, train(tasks, schema, features, settings))

    @staticmethod
    def require_learnable(settings: ModelSettings, name: str, data: Data) -> None:
        require_complete(name, data, _NEEDS_DEFAULTS)
        settings.logarithms.of_data(data)

    @classmethod
    def restore(cls, settings: ModelSettings, stored: Stored) -> "LatentFamily":
        return cls(settings, read_latent(settings, *stored))

    def __len__(self) -> int:
        return len(self.fitted.embeddings.mean)

    @property
    def layout(self) -> Layout:
        return self.fitted.scaling.layout

    @property
    def schema(self) -> Schema | None:
        return self.fitted.schema

    @property
    def latent(self) -> FittedGP:
        return self.fitted

    def task(self, row: Array | None, data: Data | None) -> LatentTask:
        fitted, own = self.fitted, None
        embedding = fitted.population if row is None else fitted.prior_of(row)
        if data is not None:
            require_complete("data", data, _NEEDS_DEFAULTS)
            pairs = _at_most(*fitted.scaling.pairs(data))
            embedding = self._adapt(embedding, *pairs)
            own = pairs if fitted.gp.covariance.has_deviation else None
        return LatentTask(fitted, embedding, own)

    def known_task(self, index: int) -> LatentTask | None:
        fitted = self.fitted
        if fitted.gp.posterior.is_sparse and fitted.gp.covariance.has_deviation:
            return None
        mean = fitted.embeddings.mean[index]
        return LatentTask(fitted, Gaussian(mean, np.zeros((len(mean), len(mean)))), None, index)

    def responses(self, table: Array, tasks: list[Data]) -> Array:
        gp, x = self.fitted.gp, np.concatenate([self.fitted.scaling.pairs(t)[0] for t in tasks])
        contexts = gp.contexts(self.fitted.centres(table))
        return gp.mean(join(x[spread_rows(len(x), 24)], contexts)).reshape(len(table), -1)

    def stored(self, *, is_cache: bool) -> Stored:
        return latent_record(self.fitted)

    def _adapt(self, prior: Gaussian, x: Array, y: Array) -> Gaussian:
        settings, gp, starts = self.settings, self.fitted.gp, self.fitted.embeddings.mean
        with numerics():
            if settings.inference != "variational":
                steps = settings.adapt_steps or DEFAULT_STEPS
                return infer_embedding(gp, prior, x, y, starts, steps)
            start = infer_embedding(gp, prior, x, y, starts)
            return refine_embedding(gp, prior, start, x, y, settings)


def _at_most(x: Array, y: Array) -> tuple[Array, Array]:
    if len(x) <= _ADAPTATION_ROWS:
        return x, y
    warn(
        f"data has {len(x):,} rows, and the task is adapted to {_ADAPTATION_ROWS:,} of them, "
        "spread evenly; average neighbouring rows to make use of all"
    )
    rows = np.linspace(0, len(x) - 1, _ADAPTATION_ROWS).round().astype(int)
    return x[rows], y[rows]
