"""One Gaussian process for a whole family of systems."""

import os
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from pata.models._model_file import FORMAT, KIND, restored, to_bytes, unpacked
from pata.models._registry import chosen_model, family_class
from pata.models.core._bounds import Bounds
from pata.models.core._contradiction import is_contradicted
from pata.models.core._identification import Estimate, draw_configurations, summary
from pata.models.core._protocol import FamilyPosterior
from pata.models.core._settings import ModelSettings
from pata.models.core._task import Gaussian, Task
from pata.support import (
    Array,
    FitWarning,
    InputError,
    as_path,
    progress,
    read_bytes,
    warn,
    write_model,
)
from pata.tasks import (
    Data,
    Pool,
    Space,
    as_data,
    checked_configs,
    checked_task,
    checked_tasks,
    layout_of,
    listed_tasks,
)


class MetaGP:
    """A Gaussian-process model of a family of systems. It needs no settings.

    Each task has a Gaussian embedding h. For `Samples`, predictions by default stack GPs, extra
    trees and the average, by how well each predicts held-out tasks; setting `latent_dim`, `prior`,
    `inducing_points`, `shared_kernel` or a sparse `inference` asks for the latent GP instead.

    output_bounds: what outputs cannot exceed, by name or index, such as `{"yield": (0, 100)}`.
        Either end may be None. Without it, no prediction is held to any range.
    latent_dim: the embedding's size. By default one coordinate per parameter (or per option of
        a choice); `prior="config"` adds one for what they don't tell. From 2 to 32.
    prior: `"config"` for h = warp(configuration) + residual; `"standard"` for free h ~ N(0, I).
    inference: `"exact"`; `"collapsed"` or `"variational"`, with inducing points; or `"auto"`,
        which is exact up to 4,000 points (or `inducing_points`, if fewer) and then collapsed.
        The default model of curves averages them down to 3,000 points, unless it is `"exact"`.
    inducing_points: at most this many (default 384 collapsed, 180 variational).
    shared_kernel: one kernel for all outputs, in place of one each.
    train_steps: Adam's steps, or the most L-BFGS evaluations in each stage of a fit.
    adapt_steps: the same for inferring a new task's embedding.
    batch_size, learning_rate, seed: of variational inference. The others are deterministic.
    device: where PyTorch trains, such as `"cuda"`. Predictions always use the CPU core.
    hidden_states, delay, noise: for recordings, how many states the readings do not show, how late
        the controls act, and the readings' standard deviation. The last two are one number, or a
        list with one for each control or reading. By default they are found.
    """

    def __init__(
        self,
        *,
        output_bounds: Mapping[Any, tuple[float | None, float | None]] | None = None,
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
        hidden_states: int | None = None,
        delay: ArrayLike | None = None,
        noise: ArrayLike | None = None,
    ) -> None:
        given = {name: value for name, value in locals().items() if name != "self"}
        if not isinstance(device, str) or device != "cpu":
            from pata.models.latent.training._devices import as_device  # That loads PyTorch.

            given["device"] = as_device(device)
        self._settings = ModelSettings(**given)
        self._fitted: FamilyPosterior | None = None

    def fit(
        self,
        tasks: Iterable[Data | Sequence[Data]],
        configs: Iterable[Mapping[str, Any]] | Any = None,
        *,
        space: Space | Pool | None = None,
    ) -> Self:
        """Learn a family of systems. Returns the model itself.

        tasks: for each system its `Samples`, `Trajectory` or `Recording`, or a list of its runs.
        configs: their configurations, if known: dicts, or a data frame.
        space: the `Space` or `Pool` that scales the configurations. By default, their own range.
        """
        given = listed_tasks(tasks)
        first = layout_of(checked_tasks(given[:1]))  # Checking too many would take long.
        family_class(chosen_model(first, self._settings)).require_capacity(len(given))
        tasks = checked_tasks(given)
        schema, table = checked_configs(configs, space, len(tasks))
        settings, layout = self._settings, layout_of(tasks)
        learner = family_class(chosen_model(layout, settings))
        settings.warn_of_idle(learner.settings_used, learner.title)
        Bounds.of(settings, layout).warn_of_values_beyond(tasks, layout)
        with progress("fitting"):
            self._fitted = learner.fit(settings, tasks, schema, table)
        return self

    def task(
        self, config: Mapping[str, Any] | None = None, data: Data | Sequence[Data] | None = None
    ) -> Task:
        """A system known by its configuration, by some of its data, by both or by neither.

        Returns a `Task`, which predicts it. The model does not change.

        config: its configuration, which may lie outside the space, or the part of it that is known.
        data: what was measured on it, or a list of runs. If that contradicts `config`, it wins,
            with a warning.
        """
        fitted, row, own = self._checked(config, data)
        return self._bounds.on_task(fitted.condition(row, own))

    def identify(
        self, data: Data | Sequence[Data], config: Mapping[str, Any] | None = None
    ) -> Estimate:
        """Estimate a system's parameters from its data. Returns the named dicts (config, sd).

        data: what was measured on it, of the kind that the model was fitted to; or a list of runs.
        config: the parameters that are known.
        """
        fitted, row, own = self._checked(config or {}, data)
        assert fitted.schema is not None
        assert row is not None
        if own is None:
            raise InputError("data has no rows; identify needs some")
        if not np.isnan(row).any():
            raise InputError(
                "config has every parameter; leave out those that are to be identified"
            )
        likelihood = fitted.log_likelihood(own)
        draws = draw_configurations(fitted.schema, row, likelihood)
        if config:
            free = draw_configurations(fitted.schema, np.full(len(row), np.nan), likelihood)
            if is_contradicted(likelihood(draws.table).max(), likelihood(free.table).max()):
                warn(
                    f"the data contradicts {dict(config)}, so those parameters are estimated too",
                    FitWarning,
                )
                draws = free
        return summary(fitted.schema, draws)

    def describe(self) -> str:
        """What was learned, in words: which candidates competed, which won, and by how much."""
        fitted = self._require_fitted()
        ends = zip(fitted.layout.titles[1], *self._bounds[:2], strict=True)
        tasks = f"{len(fitted)} tasks" if len(fitted) > 1 else "one task"
        return "\n".join(
            [
                f"A model of {tasks}. The data is {fitted.layout}.",
                *fitted.describe(),
                *(
                    f"Weighed down as wild: {cell.where}; the rest predicts {cell.expected:.4g}."
                    for cell in fitted.weighed_down
                ),
                *(
                    f"Predictions of {name} are held between {low:g} and {high:g}."
                    for name, low, high in ends
                    if np.isfinite([low, high]).any()
                ),
            ]
        )

    @property
    def findings(self) -> dict[str, Any]:
        """For recordings, the `hidden_states`, `delay` and `noise` in use, and any controls that
        are `unexcited_controls`. If any values were wild,
        `weighed_down` lists each one's `task`, `row`, `output`, `value`, `expected` and `where`.
        """
        return self._require_fitted().findings()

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
        return cls._restore(*restored(unpacked(read_bytes(path, is_ours=True), path), path))

    def __repr__(self) -> str:
        state = "not fitted" if self._fitted is None else f"{len(self._fitted)} tasks"
        return f"<MetaGP: {state}>"

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        clone = object.__new__(type(self))
        vars(clone).update(vars(self))  # A fit is never changed in place, so copies can share it.
        return clone

    @classmethod
    def _restore(cls, settings: ModelSettings, fitted: FamilyPosterior | None) -> Self:
        model = object.__new__(cls)
        model._settings, model._fitted = settings, fitted
        return model

    @property
    def _bounds(self) -> Bounds:
        return Bounds.of(self._settings, self._require_fitted().layout)

    def _checked(self, config: Any, data: Any) -> tuple[FamilyPosterior, Array | None, Data | None]:
        fitted, row = self._require_fitted(), None
        if config is not None:
            if fitted.schema is None:
                raise InputError("config cannot be used: the model was fitted without configs")
            row = fitted.row_of(fitted.schema, config)
        data = None if data is None else fitted.layout.conform(as_data("data", data))
        return fitted, row, checked_task("data", data, None) if data else None

    def _require_fitted(self) -> FamilyPosterior:
        if self._fitted is None:
            raise InputError("the model is not fitted; call fit(tasks, configs) first")
        return self._fitted
