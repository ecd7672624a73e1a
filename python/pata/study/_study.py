"""Ask which system to measure, and tell what came of it."""

import copy
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple, Protocol

import numpy as np
from numpy.typing import ArrayLike

from pata._checks import Array, as_array, as_count, as_flag, listing
from pata._errors import DivergedError, ExhaustedError, InputError
from pata.acquisition._candidates import DEFAULT_COUNT, MOST_CANDIDATES, Candidates, Domain
from pata.acquisition._probe import Probe
from pata.acquisition._round import TASKS_FOR_A_MODEL, Pick, Round
from pata.acquisition._secs import SECS
from pata.acquisition._tactic import FOR_ANY_MODEL, Tactic, takes
from pata.models._meta_gp import MetaGP
from pata.study._running import MOST_FAILURES, Measure, attempt
from pata.study._stopping import Stop, Stopped, check
from pata.tasks._data import Data, Layout, require_task
from pata.tasks._schema import Config
from pata.tasks._space import Pool, Space, as_rows


class OwnTactic(Protocol):
    def scores(self, configs: list[Config], study: "Study") -> ArrayLike:
        """One finite utility per configuration; higher is better."""


class Told(NamedTuple):
    config: Config
    data: Data


class Study:
    """Chooses the systems to measure, one after another.

    space: a `Space` or a `Pool`.
    tactic: a name, a `Tactic`, or an object with `scores(configs, study)`.
    model: a `MetaGP`, or an object with its `fit` and `task`. The study fits copies of it.
    candidates: about how many configurations of a `Space` each choice considers; or `SECS()`.
    probe: what the next task will be run with: `(start state, controls)`, or inputs.
        By default, what the tasks so far were.
    seed: the same seed, asks and tells give the same study.
    """

    def __init__(
        self,
        space: Space | Pool,
        *,
        tactic: str | Tactic | OwnTactic = "auto",
        model: Any = None,
        candidates: int | SECS | None = None,
        probe: Any = None,
        seed: int | None = None,
    ) -> None:
        self._space, self._domain = space, Domain(space)
        self._tactic = _as_tactic(tactic)
        self._template = MetaGP() if model is None else copy.deepcopy(_as_model(model))
        needs_meta_gp = isinstance(self._tactic, Tactic) and self._tactic.name not in FOR_ANY_MODEL
        if needs_meta_gp and not isinstance(self._template, MetaGP):
            raise InputError(
                f"the tactic {tactic!r} needs a MetaGP; with {type(model).__name__} use one of "
                f"{listing(FOR_ANY_MODEL)}"
            )
        self._candidates = _as_candidates(candidates, space, self._template)
        self._probe = None if probe is None else Probe.given(probe)
        fresh = int(np.random.default_rng().integers(2**63))
        self._seed = fresh if seed is None else as_count("seed", seed, least=0)
        self._asks = 0
        self._tasks: list[Told] = []
        self._pending: list[Config] = []
        self._settled: list[Config] = []  # suggestions, which the rig may have met only nearly
        self._failed: list[Config] = []
        self._model: Any = None
        self._last_pick: Pick | None = None  # for the pictures of a run

    @property
    def tasks(self) -> list[Told]:
        """The named pairs (config, data) told so far, in order."""
        return [Told(dict(config), data) for config, data in self._tasks]

    @property
    def pending(self) -> list[Config]:
        """The configurations asked for, and neither told nor failed."""
        return [dict(config) for config in self._pending]

    @property
    def model(self) -> Any:
        """The model of the tasks so far, fitted now if need be."""
        return copy.deepcopy(self._fitted_model())  # Refitting a copy cannot reach the study.

    def ask(self) -> Config:
        """The configuration to measure next. It stays pending until it is told or failed."""
        choice = self._round()
        candidates = choice.candidates(self._tactic if isinstance(self._tactic, Tactic) else None)
        scores = self._score(choice, candidates)
        # Rounding must not break what is really a tie.
        best = int(np.argmax(scores >= scores.max() - 1e-12 * abs(scores.max())))
        config = self._domain.config(candidates.table[best])
        self._pending.append(config)
        self._asks += 1
        self._last_pick = Pick(candidates, scores, best)
        return dict(config)

    def tell(
        self, config: Mapping[str, Any], data: Data, *, asked: Mapping[str, Any] | None = None
    ) -> None:
        """Record a task: any configuration, suggested or not, and replicates too.

        `asked` names the suggestion that it settles, where the rig could not be set to just that.
        """
        row = self._domain.schema.row(config)
        require_task("data", data, Layout.of(self._tasks[0].data) if self._tasks else None)
        if self._probe is not None:
            self._probe.require_fits(Layout.of(data))
        settled = self._find_pending(
            row if asked is None else self._domain.schema.row(asked, "asked")
        )
        if asked is not None and settled is None:
            raise InputError(
                f"asked is {asked!r}, which is not pending; pending are {self._pending}"
            )
        config = self._domain.config(row)
        if settled is not None:
            self._settled.append(self._pending.pop(settled))
            config = self._settled[-1] if asked is None else config
        self._tasks.append(Told(config, data))
        self._model = None

    def fail(self, config: Mapping[str, Any], *, retry: bool = False) -> None:
        """Give up on a configuration: for good, or with `retry` so that it may come up again."""
        row, retry = self._domain.schema.row(config), as_flag("retry", retry)
        settled = self._find_pending(row)
        config = self._domain.config(row) if settled is None else self._pending.pop(settled)
        self._failed = [other for other in self._failed if other != config]
        if not retry:
            self._failed.append(config)

    def scores(self, configs: Iterable[Mapping[str, Any]] | Any) -> Array:
        """The tactic's utility of each configuration; higher is better."""
        rows = configs.configs if isinstance(configs, Pool) else as_rows("configs", configs)
        table = self._domain.schema.table(rows)
        return self._score(self._round(), Candidates(table)) if rows else np.empty(0)

    def run(self, system: Measure, *, stop: Stop | int) -> Stopped:
        """Ask, call `system(config)` and tell, until `stop`: a `Stop`, or a budget of tasks.

        A system fails a configuration by returning None or raising `PataError`. Returns the named
        triple (reason, acquired, value).
        """
        if not callable(system):
            raise InputError(
                f"system is {system!r}; it must be a function from a config to its data"
            )
        stop = stop if isinstance(stop, Stop) else Stop(budget=as_count("stop", stop, least=0))
        acquired = failures = 0
        try:
            while (stopped := self._stopped(stop, acquired)) is None:
                told = attempt(self, system, self.ask())
                acquired, failures = acquired + told, 0 if told else failures + 1
                if failures >= MOST_FAILURES:
                    raise DivergedError(f"the system failed {failures} configurations in a row")
        except ExhaustedError:
            return Stopped("exhausted", acquired, None)
        return stopped

    def __repr__(self) -> str:
        return f"<Study: {len(self._tasks)} tasks, {len(self._pending)} pending>"

    def _fitted_model(self) -> Any:
        if not self._tasks:
            raise InputError("the study has no tasks, so it has no model yet; tell it one first")
        if self._model is None:
            model = copy.deepcopy(self._template)
            configs, tasks = map(list, zip(*self.tasks, strict=True))
            model.fit(tasks, configs, space=self._space)
            self._model = model
        return self._model

    def _stopped(self, stop: Stop, acquired: int) -> Stopped | None:
        def variances() -> Array:
            own, choice = self._tactic, self._round()
            rolls = isinstance(own, Tactic) and takes(own.name, "horizon")
            options = {n: getattr(own, n) for n in ("horizon", "propagation")} if rolls else {}
            tactic = Tactic("var", **options)
            return choice.scores(tactic, choice.candidates(tactic))

        ready = len(self._tasks) >= TASKS_FOR_A_MODEL
        return check(stop, acquired, self._fitted_model if ready else None, variances)

    def _round(self) -> Round:
        table = self._domain.schema.table
        return Round(
            domain=self._domain,
            source=self._candidates,
            seed=self._seed,
            index=self._asks,
            tasks=[task.data for task in self._tasks],
            told=table([task.config for task in self._tasks] + self._settled),
            pending=table(self._pending),
            failed=table(self._failed),
            probe=self._probe,
            model=self._fitted_model,
        )

    def _score(self, choice: Round, candidates: Candidates) -> Array:
        if isinstance(self._tactic, Tactic):
            return choice.scores(self._tactic, candidates)
        configs = [self._domain.config(row) for row in candidates.table]
        scores = as_array("the tactic's scores", self._tactic.scores(configs, self))
        if scores.shape != (len(configs),):
            raise InputError(
                f"the tactic's scores have shape {scores.shape}; they must be ({len(configs)},)"
            )
        return scores

    def _find_pending(self, row: Array) -> int | None:
        """The nearest pending configuration that equals `row`, to float32's rounding."""
        schema = self._domain.schema
        pending = schema.table(self._pending)
        gaps = np.abs(schema.features(pending) - schema.features(row[None])).max(axis=1)
        matches = np.isclose(pending, row, rtol=1e-7, atol=0).all(axis=1) & (gaps < 1e-4)
        return int(np.argmin(np.where(matches, gaps, np.inf))) if matches.any() else None


def _as_tactic(tactic: Any) -> Tactic | OwnTactic:
    if isinstance(tactic, str):
        return Tactic(tactic)
    if not isinstance(tactic, Tactic) and not _has_methods(tactic, "scores"):
        raise InputError(
            f"tactic is {tactic!r}; it must be a name, a pata.Tactic, or an object with the "
            "method scores(configs, study)"
        )
    checked: Tactic | OwnTactic = tactic
    return checked


def _as_candidates(candidates: Any, space: Space | Pool, model: Any) -> int | SECS:
    if candidates is None:
        return DEFAULT_COUNT
    if isinstance(candidates, SECS):
        if not isinstance(model, MetaGP):
            raise InputError("candidates=SECS() needs the embeddings of a MetaGP")
        return candidates
    if isinstance(space, Pool):
        raise InputError("candidates has no effect on a Pool, whose rows are the candidates")
    return as_count("candidates", candidates, most=MOST_CANDIDATES)


def _as_model(model: Any) -> Any:
    if not _has_methods(model, "fit", "task"):
        raise InputError(
            f"model is {model!r}; it must be an object such as pata.MetaGP(), with the methods "
            "fit and task"
        )
    return model


def _has_methods(value: Any, *names: str) -> bool:
    return not isinstance(value, type) and all(callable(getattr(value, n, None)) for n in names)
