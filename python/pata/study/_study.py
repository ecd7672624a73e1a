"""Ask which system to measure, and tell what came of it."""

import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial
from typing import Any, Self

import numpy as np

from pata.acquisition import SECS, Candidates, Tactic
from pata.models import Model
from pata.study._choosing import Pick, choose, utility_for
from pata.study._file import StudyFile
from pata.study._fits import FitCache
from pata.study._journal import Journal
from pata.study._ledger import Event, Ledger
from pata.study._records import read_setup, setup_record
from pata.study._setup import OwnTactic, Setup
from pata.study._state import State
from pata.study._stopping import Stop, Stopped, check_stop, require_fits
from pata.study._view import StudyReader
from pata.support import (
    Array,
    DivergedError,
    ExhaustedError,
    InputError,
    PataError,
    as_count,
    as_flag,
    as_path,
    warn,
)
from pata.tasks import Config, Data, Pool, Space, as_data, as_rows, checked_task, kind_of

Measure = Callable[[Config], Data | None]
_TRIES = 2  # of an ask, before it keeps other writers waiting
MOST_FAILURES = 20  # in a row; after that the fault is the system's, not the configurations'


class Study(StudyReader):
    """Chooses the systems to measure, one after another.

    space: a `Space` or a `Pool`.
    tactic: a name, a `Tactic`, or an object with `scores(configs, study)`.
    model: a `MetaGP`, or an object with its `fit` and `task`. The study fits copies of it.
    candidates: about how many configurations of a `Space` each choice considers; or `SECS()`.
    probe: what the next task will be run with: `(start state, controls)`, or inputs.
        By default, what the tasks so far were.
    seed: the same seed, asks and tells give the same study.
    path: a new file that keeps the study, to continue with `Study.open`. Without, it is in memory.
    replicates: whether a configuration may be suggested again, where systems that share it differ.
    """

    def __init__(
        self,
        space: Space | Pool,
        *,
        tactic: str | Tactic | OwnTactic = "auto",
        model: Model | None = None,
        candidates: int | SECS | None = None,
        probe: Any = None,
        seed: int | None = None,
        path: str | os.PathLike[str] | None = None,
        replicates: bool = False,
    ) -> None:
        setup, file = Setup.checked(space, tactic, model, candidates, probe, seed, replicates), None
        if path is not None:
            file = StudyFile(as_path("path", path))
            file.create(setup_record(setup))
        self._begin(setup, file)

    @classmethod
    def open(
        cls,
        path: str | os.PathLike[str],
        *,
        feasible: Any = None,
        tactic: str | Tactic | OwnTactic | None = None,
        model: Model | None = None,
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
        study._begin(read_setup(file.read_setup(), file.path, given), file)
        study._journal.current()
        return study

    def ask(self) -> Config:
        """The configuration to measure next. It stays pending until it is told or failed."""
        return self.ask_batch(1)[0]

    def ask_batch(self, n: int) -> list[Config]:
        """`n` configurations, each chosen as if the pending ones were measured. All, or none."""
        return [dict(pick.config) for pick in ask_picks(self, as_count("n", n))]

    def tell(
        self,
        config: Mapping[str, Any],
        data: Data | Sequence[Data],
        *,
        asked: Mapping[str, Any] | None = None,
    ) -> None:
        """Record a task.

        config: any configuration, suggested or not, and replicates too.
        data: the `Samples`, `Trajectory` or `Recording` that it gave, or a list of its runs.
        asked: the suggestion that it settles, where the rig could not be set to just that.
        """
        row = self._domain.schema.row(config)
        self._domain.schema.warn_if_far(row)
        record_task(self, row, data, asked)

    def fail(self, config: Mapping[str, Any], *, retry: bool = False) -> None:
        """Give up on a configuration.

        config: any configuration, pending or not.
        retry: whether it may be suggested again. By default it is given up for good.
        """
        row, retry = self._domain.schema.row(config), as_flag("retry", retry)

        def decide(ledger: Ledger) -> list[Event]:
            place = self._domain.find(row, ledger.pending)
            told = self._domain.find(row, [task.config for task in ledger.tasks])
            if place is None and told is not None:
                warn(
                    f"{dict(config)} was told as task {told}, and its data stays in the model: "
                    "fail only stops suggestions. To drop it, tell the other tasks to a new study"
                )
            failed = self._domain.config(row) if place is None else ledger.pending[place]
            return [Event("retry" if retry else "fail", failed, place)]

        self._journal.record(decide)

    def scores(self, configs: Iterable[Mapping[str, Any]] | Any) -> Array:
        """The tactic's utility of each configuration; higher is better."""
        rows = configs.configs if isinstance(configs, Pool) else as_rows("configs", configs)
        table = self._domain.schema.table(rows)
        if not rows:
            return np.empty(0)
        return utility_for(self._state(), self._setup.tactic).scores(Candidates(table))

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
        require_fits(stop, self._state())
        acquired = failures = 0
        while (stopped := check_stop(stop, self._state(), acquired)) is None:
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

    def _begin(self, setup: Setup, file: StudyFile | None) -> None:
        self._setup, self._domain = setup, setup.domain
        self._journal, self._fits = Journal(file), FitCache(setup.learner, file)

    def _state(self) -> State:
        return State(self._setup, self._journal.current(), self._fits)


def ask_picks(study: Study, count: int) -> list[Pick]:
    """Choose, and commit the picks as pending.

    If others have changed the study meanwhile, it chooses again with the same fit, and counts their
    new tasks as pending. The last try holds the write lock, so an ask always ends.
    """
    first = state = study._state()
    picks: list[Pick] = []

    def commit(latest: Ledger, *, is_last: bool) -> list[Event]:
        nonlocal state, picks
        if latest.events != state.ledger.events:
            ledger = latest.learned_up_to(len(first.ledger.tasks))
            state = State(first.setup, ledger, state.fits.detached())
            picks = _choose_all(state, count) if is_last else []
        return [Event("ask", pick.config) for pick in picks]

    for left in reversed(range(_TRIES)):
        picks = _choose_all(state, count)
        if study._journal.record(partial(commit, is_last=not left)):
            break
    return picks


def _choose_all(state: State, count: int) -> list[Pick]:
    picks = []
    try:
        for pick in choose(state, count):
            picks.append(pick)
    except ExhaustedError as error:
        if not picks:
            raise
        raise ExhaustedError(f"n is {count}, but after {len(picks)} {error}") from None
    return picks


def record_task(
    study: Study, row: Array, data: Any, asked: Mapping[str, Any] | None = None
) -> None:
    """`Study.tell`, for a checked configuration."""
    setup, domain = study._setup, study._domain
    suggestion = row if asked is None else domain.schema.row(asked, "asked")

    def decide(ledger: Ledger) -> list[Event]:
        task = checked_task("data", as_data("data", data), ledger.layout)
        setup.learner.require_learnable(task)
        if setup.probe is not None:
            kind_of(task).layout.conform_probe(setup.probe)
        place = domain.find(suggestion, ledger.pending)
        if asked is not None and place is None:
            raise InputError(
                f"asked is {asked!r}, which is not pending; pending are {ledger.pending}"
            )
        told = domain.config(row) if place is None or asked is not None else ledger.pending[place]
        return [Event("tell", told, place, task)]

    study._journal.record(decide)


def attempt(study: Study, system: Measure, config: Config) -> bool:
    """Measure and tell. None is a failure, as is a `PataError` that is not about a bad value."""
    try:
        data, cause = system(dict(config)), "the system returned None"
    except InputError:
        raise
    except PataError as error:
        data, cause = None, str(error)
    if data is None:
        study.fail(config)
        warn(f"the task {config} failed: {cause}")
    else:
        study.tell(config, data)
    return data is not None
