"""A family as one GP over the inputs and the tasks' embeddings."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import Any

import numpy as np

from pata.gp import require_factorisable
from pata.models.core._contradiction import DECISIVE, is_contradicted, warn_of_contradiction
from pata.models.core._identification import Draws
from pata.models.core._lookahead import Lookahead, MarginalLookahead
from pata.models.core._measurements import Measurements
from pata.models.core._protocol import FamilyPosterior, Likelihood, Stored
from pata.models.core._settings import ModelSettings
from pata.models.core._task import Gaussian
from pata.models.core._tracking import Tracker
from pata.models.core._warps import snap
from pata.models.core._wild_values import WeighedDown, replaced
from pata.models.curves._wild_points import wild_values_of
from pata.models.latent._adaptation import (
    DEFAULT_STEPS,
    infer_embedding,
    merge,
    misfit,
    track_embedding,
)
from pata.models.latent._covariance import join
from pata.models.latent._equations import FittedEquations, as_recording, fit_equations
from pata.models.latent._file import latent_record, read_latent
from pata.models.latent._gp import FittedGP
from pata.models.latent._incomplete_state import sign_of_incomplete_state
from pata.models.latent._lookahead import LatentLookahead
from pata.models.latent._own_dynamics import WINDOW
from pata.models.latent._rival import Rival
from pata.models.latent._task import LatentTask
from pata.models.latent._trajectory_task import Known, TrajectoryTask
from pata.models.recordings._tracker import FullStateTracker
from pata.support import Array, FitWarning, Prediction, linear_algebra, spread_rows, warn
from pata.tasks import (
    CanonicalOrder,
    Data,
    Layout,
    Probe,
    Schema,
    as_data,
    data_archive,
    latest_runs,
    layout_of,
    read_data,
    require_complete,
    runs_of,
)

_ADAPTATION_ROWS = 5000  # Conditioning on a task's own points is cubic in them.
_KEPT_STEPS = 3000
_DRIFT = 0.002  # of the embedding, at each update
_SURPRISING = 1.5  # the mean squared error, in variances, that makes a test worth its cost
_ODD_STEPS = 20  # It takes so many to tell a system unlike the rest from bad luck.
_FAR_BETTER = 0.3  # of the GP's error
_NEEDS_DEFAULTS = "a MetaGP takes those only with its default prior, inference and sizes"


@dataclass(frozen=True)
class LatentFamily(FamilyPosterior):
    settings: ModelSettings
    fitted: FittedGP
    runs: Sequence[Data] = ()  # of each fitted trajectory, up to a bound
    table: Array = field(default_factory=lambda: np.empty((0, 0)))
    weighed_down: tuple[WeighedDown, ...] = ()
    rival: Rival | None = None

    title = "the latent GP"
    settings_used = ("train_steps", "adapt_steps", "device", "inference")

    @classmethod
    def fit(
        cls, settings: ModelSettings, tasks: Sequence[Data], schema: Schema | None, table: Array
    ) -> "LatentFamily":
        if settings.inference_for(points := sum(map(len, tasks))) == "exact":
            outputs = layout_of(tasks).outputs
            require_factorisable("exact inference", points, outputs, "Use inference='auto'.")
        from pata.models.latent.training._train import train  # Predictions need no PyTorch.

        for index, task in enumerate(tasks):
            cls.require_learnable(settings, f"tasks[{index}]", task)
        features = table if schema is None else snap(schema.features(table))
        cells, is_dynamical = [], layout_of(tasks).kind.is_dynamical
        if not is_dynamical:
            measured = Measurements.of(tasks, schema, table, settings.logarithms)
            tasks = replaced(tasks, cells := wild_values_of(tasks, measured), by_gaps=False)
        order = CanonicalOrder.of(tasks, schema, table).tasks
        ordered = [tasks[index] for index in order]
        fitted, held_out = train(ordered, schema, features[order], settings)
        if not is_dynamical:
            return cls(settings, fitted.renumbered(order), weighed_down=tuple(cells))
        share = max(_KEPT_STEPS // len(tasks), 30)
        runs = [as_data("runs", latest_runs(runs_of(task), share)) for task in tasks]
        with linear_algebra():
            is_alone = settings.shapes_latent_gp or len(tasks) < 2
            rival = None if is_alone else Rival.of(fitted, ordered, held_out)
        family = cls(settings, fitted.renumbered(order), runs, table, rival=rival)
        # A GP with too little data also errs alike from step to step, but equations then do not.
        if (
            sign := sign_of_incomplete_state(fitted, ordered)
        ) and family._equations.error > _FAR_BETTER:
            warn(sign, FitWarning)
        return family

    @staticmethod
    def require_learnable(settings: ModelSettings, name: str, data: Data) -> None:
        require_complete(name, data, _NEEDS_DEFAULTS)
        settings.logarithms.with_floors([data]).of_data(data)

    @classmethod
    def restore(cls, settings: ModelSettings, stored: Stored) -> "LatentFamily":
        table = stored[1].get("runs.table", np.empty((0, 0)))
        runs = [read_data(stored[1][f"runs.{index}"].tobytes()) for index in range(len(table))]
        cells = tuple(WeighedDown(**cell) for cell in stored[0].get("weighed_down", ()))
        fitted = read_latent(settings, *stored)
        return cls(settings, fitted, runs, table, cells, Rival.read(fitted, stored))

    def __len__(self) -> int:
        return len(self.fitted.embeddings.mean)

    @property
    def layout(self) -> Layout:
        return self.fitted.scaling.layout

    @property
    def schema(self) -> Schema | None:
        return self.fitted.schema

    @property
    def embeddings(self) -> Gaussian:
        return self.fitted.embeddings

    def row_of(self, schema: Schema, config: Any) -> Array:
        """Its embedding has no place for another option."""
        return schema.partial_row(config, takes_new_options=False)

    def lookahead(self, probe: Probe, pending: Array) -> Lookahead:
        fitted = self.fitted
        view = LatentLookahead(fitted, probe).condition_on_pending(fitted.centres(pending))
        assert self.schema is not None
        known = self.schema.from_features(fitted.features)

        def moments(table: Array) -> Prediction:
            found = view.predict(centres := fitted.centres(table))
            if self.rival is None or not self.rival.candidates:
                return found
            start = probe.start
            assert start is not None
            sure = np.zeros((centres.shape[1], centres.shape[1]))
            runs = [
                self.rival.member(Gaussian(h, sure), is_measured=False).rollout(
                    Prediction(*own), start, probe.inputs
                )
                for h, *own in zip(centres, *found, strict=True)
            ]
            return Prediction(*np.stack(runs, axis=1))

        return MarginalLookahead(moments, known)

    def describe(self) -> list[str]:
        fitted, is_dynamical = self.fitted, self.layout.kind.is_dynamical
        gp, names = fitted.gp, self.layout.titles[1]
        sds = fitted.scaling.y_scale * np.sqrt(gp.kernels.noise_variances)
        noise = ", ".join(f"{sd:.3g} in {name}" for name, sd in zip(names, sds, strict=True))
        points = f"{len(gp.basis.points)} {'inducing ' * gp.posterior.is_sparse}points"
        return [
            f"It is one GP for each {'change of state' if is_dynamical else 'output'}, over the "
            f"inputs and an embedding of {fitted.embedding.size} coordinates, on {points}.",
            f"The noise has a standard deviation of about {noise}.",
            f"The usual task is predicted to within {np.median(fitted.task_errors):.3g} of the "
            "spread of the data.",
            *(
                self.rival.stack.table("On held-out steps, in standard deviations of the changes")
                if self.rival
                else ["No other candidate competes; `validate` sets it beside simple ones."]
            ),
            *["A controller plans with fitted equations instead, if they err less."] * is_dynamical,
        ]

    def task(self, row: Array | None, data: Data | None) -> LatentTask:
        return self._task(row, self._prior(row), data)

    def task_among(self, draws: Draws, data: Data | None) -> LatentTask:
        table, weights = draws
        means, covariances = map(np.array, zip(*map(self.fitted.prior_of, table), strict=True))
        return self._task(None, merge(weights, means, covariances), data)

    def known_task(self, index: int) -> LatentTask | None:
        fitted, mean = self.fitted, self.fitted.embeddings.mean[index]
        embedding = Gaussian(mean, np.zeros((len(mean), len(mean))))
        if self.layout.kind.is_dynamical:
            known = Known(None, tuple(runs_of(self.runs[index])) if self.runs else ())
            return TrajectoryTask(self, embedding, known, None, index)
        if fitted.gp.posterior.is_sparse and fitted.gp.covariance.has_deviation:
            return None
        return LatentTask(fitted, embedding, None, index, partial(self.task, None))

    def explained(
        self, known: Known, x: Array, y: Array, prior: Gaussian | None = None
    ) -> tuple[TrajectoryTask, bool]:
        """The system with these steps, and whether they contradict its configuration."""
        task = TrajectoryTask(self, self._adapt(prior or self._prior(known.row), x, y), known)
        if known.row is None or not self._may_contradict(task, known.row, x, y):
            return task, False
        free = TrajectoryTask(self, self._adapt(self._wide_prior, x, y), known._replace(row=None))
        ours, theirs = (misfit(self.fitted.gp, own.embedding.mean, x, y) for own in (task, free))
        ours += self._distance(task.embedding.mean, known.row) / 2
        fits_as_well = free._surprise(x, y) < task._surprise(x, y) + 1
        return (free, True) if fits_as_well and is_contradicted(-ours, -theirs) else (task, False)

    def tracked(self, embedding: Gaussian, x: Array, y: Array, *, searches: bool) -> Gaussian:
        """After a few more steps. A little doubt is added, so that it never stops learning."""
        prior = Gaussian(
            embedding.mean, embedding.covariance + _DRIFT**2 * np.eye(len(embedding.mean))
        )
        with linear_algebra():
            return (
                self._adapt(prior, x, y)
                if searches
                else track_embedding(self.fitted.gp, prior, x, y)
            )

    def trusted(self, tasks: Sequence[Data]) -> list[Data]:
        return replaced(tasks, self.weighed_down, by_gaps=False)

    def equation_tracker(self, known: Known) -> Tracker | None:
        family, error, failure = self._equations
        if failure:
            warn(f"the controller plans with the GP, as no equations fit: {failure}", FitWarning)
        if family is None or error >= 1:
            return None
        member, has_config = family.population, known.row is not None
        if known.row is not None:
            member = family.member(known.row)
        if known.runs:
            runs = family.runs(as_recording(as_data("runs", known.runs)), member)
            member = family.explain(member, runs, has_config=has_config).member
        return FullStateTracker(family, member, has_config=has_config)

    def log_likelihood(self, data: Data) -> Likelihood:
        """The embedding's posterior under a wide prior stands for the likelihood."""
        require_complete("data", data, _NEEDS_DEFAULTS)
        found = self._adapt(self._wide_prior, *_at_most(*self.fitted.scaling.pairs(data)))

        def log_likelihood(table: Array) -> Array:
            # The GP's errors are alike all along a run, and so no configuration is hit exactly.
            spread = found.covariance + self.fitted.prior_of(table[0]).covariance
            gaps = self.fitted.centres(table) - found.mean
            return -(gaps * np.linalg.solve(spread, gaps.T).T).sum(axis=1) / 2

        return log_likelihood

    def responses(self, table: Array, tasks: list[Data]) -> Array:
        gp, x = self.fitted.gp, np.concatenate([self.fitted.scaling.pairs(t)[0] for t in tasks])
        contexts = gp.contexts(self.fitted.centres(table))
        return gp.mean(join(x[spread_rows(len(x), 24)], contexts)).reshape(len(table), -1)

    def stored(self) -> Stored:
        header, arrays = latent_record(self.fitted)
        header["weighed_down"] = [cell._asdict() for cell in self.weighed_down]
        archives = {
            f"runs.{i}": np.frombuffer(data_archive(run), np.uint8)
            for i, run in enumerate(self.runs)
        }
        if self.rival:
            own = self.rival.stored()
            header, arrays = header | own[0], arrays | own[1]
        return header, arrays | archives | ({"runs.table": self.table} if self.runs else {})

    def _task(self, row: Array | None, prior: Gaussian, data: Data | None) -> LatentTask:
        if data is not None:
            require_complete("data", data, _NEEDS_DEFAULTS)
        pairs = None if data is None else _at_most(*self.fitted.scaling.pairs(data))
        if not self.layout.kind.is_dynamical:
            embedding = prior if pairs is None else self._adapt(prior, *pairs)
            own = pairs if self.fitted.gp.covariance.has_deviation else None
            return LatentTask(
                self.fitted, embedding, own, learn=partial(self._with_more, row, prior, data)
            )
        if data is None or pairs is None:
            return TrajectoryTask(self, prior, Known(row))
        task, is_wrong = self.explained(
            Known(row, latest_runs(runs_of(data), WINDOW)), *pairs, prior
        )
        if is_wrong:
            warn_of_contradiction()
        is_odd = len(data) >= _ODD_STEPS and task._is_odd(*pairs)
        return task._with_own_dynamics(*pairs) if is_odd else task

    def _with_more(
        self, row: Array | None, prior: Gaussian, data: Data | None, more: Data
    ) -> LatentTask:
        return self._task(row, prior, more if data is None else as_data("data", [data, more]))

    def _prior(self, row: Array | None) -> Gaussian:
        return self.fitted.population if row is None else self.fitted.prior_of(row)

    @property
    def _wide_prior(self) -> Gaussian:
        return Gaussian(self.fitted.population.mean, 4 * self.fitted.population.covariance)

    def _distance(self, embedding: Array, row: Array) -> float:
        """From where the configuration puts it, squared and in variances."""
        mean, covariance = self.fitted.prior_of(row)
        return float((embedding - mean) @ np.linalg.solve(covariance, embedding - mean))

    def _may_contradict(self, task: TrajectoryTask, row: Array, x: Array, y: Array) -> bool:
        is_far = self._distance(task.embedding.mean, row) > DECISIVE
        return (is_far or task._surprise(x, y) > _SURPRISING) and not task._suits_arx

    @cached_property
    def _equations(self) -> FittedEquations:
        return fit_equations(self.fitted, self.runs, self.table)

    def _adapt(self, prior: Gaussian, x: Array, y: Array) -> Gaussian:
        settings, gp, starts = self.settings, self.fitted.gp, self.fitted.embeddings.mean
        with linear_algebra():
            if settings.inference != "variational":
                steps = settings.adapt_steps or DEFAULT_STEPS
                return infer_embedding(gp, prior, x, y, starts, steps)
            start = infer_embedding(gp, prior, x, y, starts)
        from pata.models.latent.training._variational import refine_embedding

        return refine_embedding(gp, prior, start, x, y, settings)


def _at_most(x: Array, y: Array) -> tuple[Array, Array]:
    if len(x) <= _ADAPTATION_ROWS:
        return x, y
    warn(
        f"data has {len(x):,} rows, and the task is adapted to {_ADAPTATION_ROWS:,} of them, "
        "spread evenly; average neighbouring rows to make use of all",
        FitWarning,
    )
    rows = np.linspace(0, len(x) - 1, _ADAPTATION_ROWS).round().astype(int)
    return x[rows], y[rows]
