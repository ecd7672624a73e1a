"""Ask which system to measure, and tell what came of it."""

import copy
import os
from collections.abc import Iterable, Mapping
from typing import Any, Protocol, Self

import numpy as np
from numpy.typing import ArrayLike

from pata._checks import Array, as_array, as_count, as_flag
from pata._errors import DivergedError, ExhaustedError, InputError
from pata._files import as_path
from pata.acquisition._candidates import DEFAULT_COUNT, Candidates, Domain
from pata.acquisition._round import TASKS_FOR_A_MODEL, Pick, Round
from pata.acquisition._secs import SECS
from pata.acquisition._tactic import Tactic, takes
from pata.study._file import StudyFile
from pata.study._journal import Journal
from pata.study._ledger import Event, Ledger, Told
from pata.study._running import MOST_FAILURES, Measure, attempt
from pata.study._setup import Setup
from pata.study._stopping import Stop, Stopped, check, require_fits
from pata.study._validation import Validation, validate
from pata.tasks._data import Data, Layout, require_task
from pata.tasks._schema import Config
from pata.tasks._space import Pool, Space, as_rows


class OwnTactic(Protocol):
    """What a tactic of your own must have."""

    def scores(self, configs: list[Config], study: "Study") -> ArrayLike:
        """One finite utility per configuration; higher is better."""


class Study:
    """Chooses the systems to measure, one after another.

    space: a `Space` or a `Pool`.
    tactic: a name, a `Tactic`, or an object with `scores(configs, study)`.
    model: a `MetaGP`, or an object with its `fit` and `task`. The study fits copies of it.
    candidates: about how many configurations of a `Space` each choice considers; or `SECS()`.
    probe: what the next task will be run with: `(start state, controls)`, or inputs.
        By default, what the tasks so far were.
    seed: the same seed, asks and tells give the same study.
    path: a new file that keeps the study, to continue with `Study.open`. Without, it is in memory.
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
        path: str | os.PathLike[str] | None = None,
    ) -> None:
        setup, file = Setup.checked(space, tactic, model, candidates, probe, seed), None
        if path is not None:
            file = StudyFile(as_path("path", path))
            file.create(setup.record())
        self._begin(setup, file)

    @classmethod
    def open(
        cls,
        path: str | os.PathLike[str],
        *,
        feasible: Any = None,
        tactic: str | Tactic | OwnTactic | None = None,
        model: Any = None,
    ) -> Self:
        """Continue a stored study. Several processes may have it open at once.

        Pass again the function, tactic or model of your own that it was made with. Anything
        passed takes the place of what is stored, for this object only.

        path: the study's file.
        feasible: as for `Space`.
        tactic: as for `Study`.
        model: as for `Study`.
        """
        file = StudyFile(as_path("path", path))
        given = {"feasible": feasible, "tactic": tactic, "model": model}
        study = object.__new__(cls)
        study._begin(Setup.from_record(file.read_setup(), file.path, given), file)
        study._journal.current()
        return study

    @property
    def tasks(self) -> list[Told]:
        """The named pairs (config, data) told so far, in order."""
        return [Told(dict(config), data) for config, data in self._journal.current().tasks]

    @property
    def pending(self) -> list[Config]:
        """The configurations asked for, and neither told nor failed."""
        return [dict(config) for config in self._journal.current().pending]

    @property
    def failed(self) -> list[Config]:
        """The configurations given up for good."""
        return [dict(config) for config in self._journal.current().failed]

    @property
    def model(self) -> Any:
        """The model of the tasks so far, fitted now if need be."""
        return copy.deepcopy(self._model())  # Refitting a copy cannot reach the study.

    def ask(self) -> Config:
        """The configuration to measure next. It stays pending until it is told or failed."""
        return self.ask_batch(1)[0]

    def ask_batch(self, n: int) -> list[Config]:
        """`n` configurations, each chosen as if the pending ones were measured. All, or none."""
        n = as_count("n", n)
        while True:
            draft = self._draft()
            seen = draft._journal.current().events
            picks = draft._pick_several(n)
            events = [Event("ask", config) for config, _ in picks]

            def unless_outdated(
                ledger: Ledger, seen: int = seen, events: list[Event] = events
            ) -> list[Event]:
                return events if ledger.events == seen else []  # Another process came first.

            if self._journal.record(unless_outdated):
                self._last_pick: Pick | None = picks[-1][1]
                return [dict(event.config) for event in events]

    def tell(
        self, config: Mapping[str, Any], data: Data, *, asked: Mapping[str, Any] | None = None
    ) -> None:
        """Record a task.

        config: any configuration, suggested or not, and replicates too.
        data: the `Trajectory` or `Samples` that it gave.
        asked: the suggestion that it settles, where the rig could not be set to just that.
        """
        row = self._domain.schema.row(config)
        suggestion = row if asked is None else self._domain.schema.row(asked, "asked")

        def decide(ledger: Ledger) -> list[Event]:
            require_task("data", data, Layout.of(ledger.tasks[0].data) if ledger.tasks else None)
            if self._setup.probe is not None:
                self._setup.probe.require_fits(Layout.of(data))
            place = self._domain.find(suggestion, ledger.pending)
            if asked is not None and place is None:
                raise InputError(
                    f"asked is {asked!r}, which is not pending; pending are {ledger.pending}"
                )
            told = (
                self._domain.config(row)
                if place is None or asked is not None
                else ledger.pending[place]
            )
            return [Event("tell", told, place, data)]

        self._journal.record(decide)

    def fail(self, config: Mapping[str, Any], *, retry: bool = False) -> None:
        """Give up on a configuration.

        config: any configuration, pending or not.
        retry: whether it may be suggested again. By default it is given up for good.
        """
        row, retry = self._domain.schema.row(config), as_flag("retry", retry)

        def decide(ledger: Ledger) -> list[Event]:
            place = self._domain.find(row, ledger.pending)
            failed = self._domain.config(row) if place is None else ledger.pending[place]
            return [Event("retry" if retry else "fail", failed, place)]

        self._journal.record(decide)

    def scores(self, configs: Iterable[Mapping[str, Any]] | Any) -> Array:
        """The tactic's utility of each configuration; higher is better."""
        rows = configs.configs if isinstance(configs, Pool) else as_rows("configs", configs)
        table = self._domain.schema.table(rows)
        return self._score(self._round(), Candidates(table)) if rows else np.empty(0)

    def run(self, system: Measure, *, stop: Stop | int) -> Stopped:
        """Ask, measure and tell, over and over. Returns the named (reason, acquired, value).

        system: a function from a configuration to its data. It fails the configuration by
            returning None or raising `PataError`. Any other error is passed on, and frees the
            configuration.
        stop: a `Stop`, or a budget of tasks.
        """
        if not callable(system):
            raise InputError(
                f"system is {system!r}; it must be a function from a config to its data"
            )
        stop = stop if isinstance(stop, Stop) else Stop(budget=as_count("stop", stop, least=0))
        require_fits(
            stop, self._domain.schema, Layout.of(self.tasks[0].data) if self.tasks else None
        )
        acquired = failures = 0
        while (stopped := self._stopped(stop, acquired)) is None:
            try:
                config = self.ask()
            except ExhaustedError:
                return Stopped("exhausted", acquired, None)
            try:
                told = attempt(self, system, config)
            except BaseException:
                if config in self.pending:
                    self.fail(config, retry=True)
                raise
            acquired, failures = acquired + told, 0 if told else failures + 1
            if failures >= MOST_FAILURES:
                raise DivergedError(f"the system failed {failures} configurations in a row")
        return stopped

    def validate(self, *, folds: int | None = None) -> Validation:
        """Leave each task out, fit again, and compare the predictions with simple baselines.

        It warns if the model loses, and returns a `Validation`.

        folds: into how many groups the tasks are split. By default one for each configuration,
            or five in a large study.
        """
        tasks = self.tasks
        data, configs = [task.data for task in tasks], [task.config for task in tasks]
        return validate(self._setup.model, self._model, data, configs, self._setup.space, folds)

    def __repr__(self) -> str:
        return f"<Study: {len(self.tasks)} tasks, {len(self.pending)} pending>"

    def _begin(self, setup: Setup, file: StudyFile | None) -> None:
        self._setup, self._domain, self._journal = setup, Domain(setup.space), Journal(setup, file)
        self._last_pick = None  # for the pictures of a run

    def _model(self) -> Any:
        return self._journal.model(self._journal.current())

    def _draft(self) -> Self:
        """A copy to ask, which changes neither this study nor its file."""
        draft = copy.copy(self)
        draft._journal = self._journal.draft()
        return draft

    def _pick_several(self, count: int) -> list[tuple[Config, Pick]]:
        """On a draft."""
        picks = []
        for done in range(count):
            try:
                pick = self._pick()
            except ExhaustedError as error:
                if done:
                    raise ExhaustedError(f"n is {count}, but after {done} {error}") from None
                raise
            config = self._domain.config(pick.candidates.table[pick.best])
            self._journal.assume(Event("ask", config))
            picks.append((config, pick))
        return picks

    def _pick(self) -> Pick:
        tactic, choice = self._setup.tactic, self._round()
        if isinstance(tactic, Tactic):
            return Pick(*choice.search(tactic, choice.candidates(tactic)))
        candidates = choice.candidates(None)
        return Pick(candidates, self._score(choice, candidates))

    def _stopped(self, stop: Stop, acquired: int) -> Stopped | None:
        def variances() -> Array:
            own, choice = self._setup.tactic, self._round()
            rolls = isinstance(own, Tactic) and takes(own.name, "horizon")
            options = {n: getattr(own, n) for n in ("horizon", "propagation")} if rolls else {}
            tactic = Tactic("var", **options)
            return choice.scores(tactic, choice.candidates(tactic))

        ready = len(self.tasks) >= TASKS_FOR_A_MODEL
        try:
            return check(stop, acquired, self._model if ready else None, variances)
        except ExhaustedError:
            return Stopped("exhausted", acquired, None)

    def _round(self) -> Round:
        ledger, table = self._journal.current(), self._domain.schema.table
        return Round(
            domain=self._domain,
            source=self._setup.candidates or DEFAULT_COUNT,
            seed=self._setup.seed,
            index=ledger.asks,
            tasks=[task.data for task in ledger.tasks],
            told=table([task.config for task in ledger.tasks] + ledger.settled),
            pending=table(ledger.pending),
            failed=table(ledger.failed),
            probe=self._setup.probe,
            model=lambda: self._journal.model(ledger),
        )

    def _score(self, choice: Round, candidates: Candidates) -> Array:
        tactic = self._setup.tactic
        if isinstance(tactic, Tactic):
            return choice.scores(tactic, candidates)
        configs = [self._domain.config(row) for row in candidates.table]
        scores = as_array("the tactic's scores", tactic.scores(configs, self))
        if scores.shape != (len(configs),):
            raise InputError(
                f"the tactic's scores have shape {scores.shape}; they must be ({len(configs)},)"
            )
        return scores
