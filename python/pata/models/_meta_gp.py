"""One Gaussian process for a whole family of systems."""

import os
from collections.abc import Iterable, Mapping
from typing import Any, Self

import numpy as np

from pata.models._adaptation import DEFAULT_STEPS, infer_embedding
from pata.models._model_file import FORMAT, KIND, from_bytes, to_bytes
from pata.models._posterior import FittedGP, Gaussian
from pata.models._scaling import snap
from pata.models._settings import ModelSettings
from pata.models._task import Task
from pata.models._training import numerics, train
from pata.models._variational import refine_embedding
from pata.support import Array, InputError, as_path, read_bytes, warn, write_model
from pata.tasks import Data, Pool, Space, checked_configs, checked_task, checked_tasks

_ADAPTATION_ROWS = 5000  # Conditioning on a task's own points is cubic in them.


class MetaGP:
    """A GP over a task's inputs and its Gaussian embedding h.

    latent_dim: the embedding's size. By default one coordinate per parameter (or per option of
        a choice); `prior="config"` adds one for what they don't tell. From 2 to 32.
    prior: `"config"` for h = warp(configuration) + residual; `"standard"` for free h ~ N(0, I).
    inference: `"exact"`; `"collapsed"` or `"variational"`, with inducing points; or `"auto"`,
        which is exact up to 2,500 points (or `inducing_points`, if fewer) and then collapsed.
    inducing_points: at most this many (default 384 collapsed, 180 variational).
    shared_kernel: one kernel for all outputs, in place of one each.
    train_steps: Adam's steps, or the most L-BFGS evaluations in each stage of a fit.
    adapt_steps: the same for inferring a new task's embedding.
    batch_size, learning_rate, seed: of variational inference. The others are deterministic.
    device: where PyTorch trains, such as `"cuda"`. Predictions always use the CPU core.
    """

    def __init__(
        self,
        *,
        latent_dim: int | None = None,
        prior: str = "config",
        inference: str = "auto",
        inducing_points: int | None = None,
        shared_kernel: bool = False,
        train_steps: int | None = None,
        adapt_steps: int | None = None,
        batch_size: int | None = None,
        learning_rate: float | None = None,
        seed: int = 0,
        device: Any = "cpu",
    ) -> None:
        given = {name: value for name, value in locals().items() if name != "self"}
        self._settings = ModelSettings(**given)
        self._fitted: FittedGP | None = None

    def fit(
        self,
        tasks: Iterable[Data],
        configs: Iterable[Mapping[str, Any]] | Any = None,
        *,
        space: Space | Pool | None = None,
    ) -> Self:
        """Learn a family of systems. Returns the model itself.

        tasks: one `Trajectory` or `Samples` for each system.
        configs: their configurations, if known: dicts, or a data frame.
        space: the `Space` or `Pool` that scales the configurations. By default, their own range.
        """
        tasks = checked_tasks(tasks)
        schema, table = checked_configs(configs, space, len(tasks))
        features = table if schema is None else snap(schema.features(table))
        self._fitted = train(tasks, schema, features, self._settings)
        return self

    def task(self, config: Mapping[str, Any] | None = None, data: Data | None = None) -> Task:
        """A system known by its configuration, by some of its data, by both or by neither.

        Returns a `Task`, which predicts it. The model does not change.

        config: its configuration, which may lie outside the space.
        data: a `Trajectory` or `Samples` measured on it.
        """
        fitted = self._require_fitted()
        embedding, own = fitted.population, None
        if config is not None:
            if fitted.schema is None:
                raise InputError("config cannot be used: the model was fitted without configs")
            embedding = fitted.prior_of(fitted.schema.row(config))
        data = None if data is None else fitted.scaling.layout.conform(data)
        if data is not None and len(data):
            pairs = _at_most(*fitted.scaling.pairs(checked_task("data", data, None)))
            embedding = self._adapt(fitted, embedding, *pairs)
            own = pairs if fitted.gp.covariance.has_deviation else None
        return Task(fitted, embedding, own)

    @property
    def embeddings(self) -> Gaussian:
        """The fitted tasks' q(h): the named pair (mean, covariance), (n, Q) and (n, Q, Q)."""
        mean, covariance = self._require_fitted().embeddings
        return Gaussian(mean.copy(), covariance.copy())

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the fitted model to one file, whole or not at all. It holds no pickle."""
        content = to_bytes(self._settings, self._require_fitted())
        write_model(as_path("path", path), content, KIND, FORMAT)

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Self:
        """A model written by `save`."""
        path = as_path("path", path)
        return cls._restore(*from_bytes(read_bytes(path, is_ours=True), path))

    def __repr__(self) -> str:
        state = "not fitted" if self._fitted is None else f"{len(self.embeddings.mean)} tasks"
        return f"<MetaGP: {state}>"

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        clone = object.__new__(type(self))
        vars(clone).update(vars(self))  # A fit is never changed in place, so copies can share it.
        return clone

    @classmethod
    def _restore(cls, settings: ModelSettings, fitted: FittedGP | None) -> Self:
        model = object.__new__(cls)
        model._settings, model._fitted = settings, fitted
        return model

    def _adapt(self, fitted: FittedGP, prior: Gaussian, x: Array, y: Array) -> Gaussian:
        settings = self._settings
        with numerics():
            if settings.inference != "variational":
                return infer_embedding(
                    fitted.gp,
                    prior,
                    x,
                    y,
                    fitted.embeddings.mean,
                    settings.adapt_steps or DEFAULT_STEPS,
                )
            start = infer_embedding(fitted.gp, prior, x, y, fitted.embeddings.mean)
            return refine_embedding(fitted.gp, prior, start, x, y, settings)

    def _require_fitted(self) -> FittedGP:
        if self._fitted is None:
            raise InputError("the model is not fitted; call fit(tasks, configs) first")
        return self._fitted


def _at_most(x: Array, y: Array) -> tuple[Array, Array]:
    if len(x) <= _ADAPTATION_ROWS:
        return x, y
    warn(
        f"data has {len(x):,} rows, and the task is adapted to {_ADAPTATION_ROWS:,} of them, "
        "spread evenly; average neighbouring rows to make use of all"
    )
    rows = np.linspace(0, len(x) - 1, _ADAPTATION_ROWS).round().astype(int)
    return x[rows], y[rows]
