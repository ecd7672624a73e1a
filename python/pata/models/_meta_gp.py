"""One Gaussian process for a whole family of systems."""

import os
from collections.abc import Iterable, Mapping
from typing import Any, Self

from pata.models._family_model import FamilyModel
from pata.models._model_file import FORMAT, KIND, from_bytes, to_bytes
from pata.models._registry import family_class_for
from pata.models._settings import ModelSettings
from pata.models._task import Gaussian, Task
from pata.support import InputError, as_path, read_bytes, write_model
from pata.tasks import Data, Pool, Space, checked_configs, checked_task, checked_tasks, layout_of


class MetaGP:
    """A Gaussian-process model of a family of systems. It needs no settings.

    Each task has a Gaussian embedding h. For `Samples`, predictions by default average several
    GPs that suit measured curves; setting `latent_dim`, `prior`, `inducing_points`,
    `shared_kernel` or a sparse `inference` asks for the one GP over inputs and h instead.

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
        self._fitted: FamilyModel | None = None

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
        learner = family_class_for(layout_of(tasks), self._settings)
        self._fitted = learner.fit(self._settings, tasks, schema, table)
        return self

    def task(self, config: Mapping[str, Any] | None = None, data: Data | None = None) -> Task:
        """A system known by its configuration, by some of its data, by both or by neither.

        Returns a `Task`, which predicts it. The model does not change.

        config: its configuration, which may lie outside the space.
        data: a `Trajectory` or `Samples` measured on it.
        """
        fitted, row = self._require_fitted(), None
        if config is not None:
            if (schema := fitted.schema) is None:
                raise InputError("config cannot be used: the model was fitted without configs")
            row = schema.open_row(config) if fitted.takes_new_options() else schema.row(config)
        data = None if data is None else fitted.layout.conform(data)
        return fitted.task(row, checked_task("data", data, None) if data else None)

    @property
    def embeddings(self) -> Gaussian:
        """The fitted tasks' q(h): the named pair (mean, covariance), (n, Q) and (n, Q, Q)."""
        mean, covariance = self._require_fitted().latent.embeddings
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
        state = "not fitted" if self._fitted is None else f"{len(self._fitted)} tasks"
        return f"<MetaGP: {state}>"

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        clone = object.__new__(type(self))
        vars(clone).update(vars(self))  # A fit is never changed in place, so copies can share it.
        return clone

    @classmethod
    def _restore(cls, settings: ModelSettings, fitted: FamilyModel | None) -> Self:
        model = object.__new__(cls)
        model._settings, model._fitted = settings, fitted
        return model

    def _require_fitted(self) -> FamilyModel:
        if self._fitted is None:
            raise InputError("the model is not fitted; call fit(tasks, configs) first")
        return self._fitted
