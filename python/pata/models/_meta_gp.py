"""One Gaussian process for a whole family of systems."""

from collections.abc import Iterable, Mapping
from typing import Any, Self

import numpy as np
import torch
from scipy.stats import qmc

from pata._blas import one_blas_thread
from pata._checks import Array, as_count, as_list
from pata._errors import InputError
from pata.gp._limits import require_factorisable
from pata.models._adaptation import infer_embedding
from pata.models._coding import Coding, snap
from pata.models._covariance import CURVES, DYNAMICS, Covariance
from pata.models._embedding import Embedding
from pata.models._fitted import Fitted, Gaussian
from pata.models._fitting import Solution, solve
from pata.models._problem import Problem
from pata.models._task import Task
from pata.tasks._data import Data, Layout, require_task
from pata.tasks._schema import Schema
from pata.tasks._space import Pool, Space, as_rows, schema_of


class MetaGP:
    """A GP over inputs and a task's embedding h = warp(configuration) + residual.

    latent_dim: the embedding's size. By default one coordinate per parameter (or per option of
        a choice) and one more for what they don't tell; two without configurations.
    """

    def __init__(self, *, latent_dim: int | None = None) -> None:
        self._latent_dim = (
            None if latent_dim is None else as_count("latent_dim", latent_dim, most=256)
        )
        self._fitted: Fitted | None = None

    def fit(
        self,
        tasks: Iterable[Data],
        configs: Iterable[Mapping[str, Any]] | Any = None,
        *,
        space: Space | Pool | None = None,
    ) -> Self:
        """Learn from `tasks`, and from their `configs` if known. Returns the model itself.

        Configurations are scaled by `space`; without one, by their own range.
        """
        tasks = _checked_tasks(tasks)
        schema, features = _checked_configs(configs, space, len(tasks))
        coding = Coding.of(tasks)
        x, y = (np.concatenate(part) for part in zip(*map(coding.pairs, tasks), strict=True))
        require_factorisable("exact inference", len(x), y.shape[1], "Fit fewer points.")
        owners = np.repeat(np.arange(len(tasks)), [len(task) for task in tasks])
        is_ordered = np.empty(0) if schema is None else schema.is_ordered
        embedding = Embedding(is_ordered, self._latent_dim or max(len(is_ordered) + 1, 2))
        family = DYNAMICS if coding.layout.is_trajectory else CURVES
        covariance = Covariance(family, x.shape[1], y.shape[1], embedding)
        with one_blas_thread():
            solution = solve(
                Problem(covariance, *map(torch.from_numpy, (x, y, owners, features))), 200
            )
        self._fitted = Fitted(
            coding,
            schema,
            solution.values,
            solution.surface,
            solution.embeddings,
            solution.residual_variances,
            _population(solution, schema),
        )
        return self

    def task(self, config: Mapping[str, Any] | None = None, data: Data | None = None) -> Task:
        """A system known by its configuration, by some of its data, by both or by neither.

        The configuration may lie outside the space. The model does not change.
        """
        fitted = self._require_fitted()
        embedding, own = fitted.population, None
        if config is not None:
            if fitted.schema is None:
                raise InputError("config cannot be used: the model was fitted without configs")
            centre = fitted.centres(fitted.schema.row(config)[None])[0]
            embedding = Gaussian(centre, np.diag(fitted.residual_variances))
        if data is not None:
            fitted.coding.layout.require(data)
        if data is not None and len(data):
            require_task("data", data, None)
            pairs = fitted.coding.pairs(data)
            with one_blas_thread():
                embedding = infer_embedding(fitted.surface, embedding, *pairs)
            own = pairs if fitted.surface.covariance.has_deviation else None
        return Task(fitted, embedding, own)

    @property
    def embeddings(self) -> Gaussian:
        """The fitted tasks' q(h): the named pair (mean, covariance), (n, Q) and (n, Q, Q)."""
        mean, covariance = self._require_fitted().embeddings
        return Gaussian(mean.copy(), covariance.copy())

    def __repr__(self) -> str:
        state = "not fitted" if self._fitted is None else f"{len(self.embeddings.mean)} tasks"
        return f"<MetaGP: {state}>"

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        clone = object.__new__(type(self))
        vars(clone).update(vars(self))  # A fit is never changed in place, so copies can share it.
        return clone

    def _require_fitted(self) -> Fitted:
        if self._fitted is None:
            raise InputError("the model is not fitted; call fit(tasks, configs) first")
        return self._fitted


def _checked_tasks(tasks: Any) -> list[Data]:
    checked = as_list("tasks", tasks, "pata.Trajectory or pata.Samples")
    if not checked:
        raise InputError("tasks is empty; a fit needs at least one")
    for index, task in enumerate(checked):
        require_task(f"tasks[{index}]", task, Layout.of(checked[0], "tasks[0]"))
    return checked


def _checked_configs(configs: Any, space: Any, tasks: int) -> tuple[Schema | None, Array]:
    if configs is None:
        if space is not None:
            raise InputError("space has no effect without configs; give one config per task")
        return None, np.empty((tasks, 0))
    rows = as_rows("configs", configs)
    if len(rows) != tasks:
        raise InputError(
            f"configs has {len(rows)} entries and tasks has {tasks}; they must pair up"
        )
    schema = Schema.infer(rows) if space is None else schema_of(space)
    return schema, snap(schema.features(schema.table(rows)))


def _population(solution: Solution, schema: Schema | None) -> Gaussian:
    """The embeddings of the whole space, as one Gaussian."""
    embedding = solution.surface.covariance.embedding
    centres = np.zeros((1, embedding.size))
    if schema is not None:
        table = schema.from_cube(qmc.Sobol(len(schema.parameters), rng=0).random(256))
        centres = embedding.embed(solution.values, snap(schema.features(table)))
    gaps = centres - centres.mean(axis=0)
    return Gaussian(
        centres.mean(axis=0), gaps.T @ gaps / len(gaps) + np.diag(solution.residual_variances)
    )
