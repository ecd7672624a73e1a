"""Ask which system to measure, and tell what came of it."""

import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, Self

import numpy as np

from pata.acquisition import SECS, Candidates, Cost, Domain, Tactic
from pata.goals import Goal
from pata.models import Model
from pata.study._choosing import Pick, choose, study_utility
from pata.study._file import StudyFile
from pata.study._fits import FitCache
from pata.study._journal import Journal
from pata.study._ledger import Event, Ledger
from pata.study._records import read_setup, setup_record, space_event, with_space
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
    Record,
    StudyWarning,
    as_count,
    as_flag,
    as_path,
    progress,
    warn,
)
from pata.tasks import (
    Config,
    Data,
    Pool,
    Space,
    as_data,
    as_rows,
    checked_task,
    kind_of,
    read_space,
    schema_of,
)

Measure = Callable[[Config], Any]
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
    goal: what to seek: `Maximize`, `Minimize`, `Target`, `Within`, or a list of them. Without
        one, the study learns to predict the whole family.
    cost: what a run costs: a function of a configuration, or a text such as `"2 + 0.5 * hours"`.
        Suggestions then give the most for their cost.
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
        goal: Goal | Sequence[Goal] | None = None,
        cost: Cost | None = None,
    ) -> None:
        setup = Setup.checked(space, tactic, model, candidates, probe, seed, replicates, goal, cost)
        file = None
        if path is not None:
            file = StudyFile(as_path("path", path))
            file.create(setup_record(setup))
        self._begin(setup, file, Journal(file), None)

    @classmethod
    def open(
        cls,
        path: str | os.PathLike[str],
        *,
        feasible: Any = None,
        tactic: str | Tactic | OwnTactic | None = None,
        model: Model | None = None,
        goal: Goal | Sequence[Goal] | None = None,
        cost: Cost | None = None,
        space: Space | Pool | None = None,
    ) -> Self:
        """Continue a stored study. Several processes may have it open at once.

        Pass again any function, tactic or model of your own that it was made with. What is passed
        takes the place of what is stored: a space for good, and all else for this object only.

        path: the study's file.
        feasible: as for `Space`.
        tactic: as for `Study`.
        model: as for `Study`.
        goal: as for `Study`.
        cost: as for `Study`.
        space: other ranges, constraints or options for the same parameters, or another pool. The
            file keeps the earlier one in its history.
        """
        file = StudyFile(as_path("path", path))
        record, journal = file.read_setup(), Journal(file)
        latest = journal.current().space
        change = None if space is None else space_event(space)
        if isinstance(space, Space) and feasible is None:
            feasible = space.feasible
        given = {"feasible": feasible, "tactic": tactic, "model": model, "goal": goal, "cost": cost}
        wanted = latest if change is None else change.space
        setup = read_setup(with_space(record, wanted), file.path, given)

        def decide(ledger: Ledger) -> list[Event]:
            old = {"feasible": "feasible" in record["needs"]} | (ledger.space or record["space"])
            if change is None or change.space == old:
                return []
            _require_room(setup.space, read_space(old, None), ledger)
            return [change]

        if change is not None:
            journal.record(decide)
        study = object.__new__(cls)
        study._begin(setup, file, journal, wanted)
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
        data: Data | Sequence[Data] | float | Sequence[float] | Mapping[str, float],
        *,
        asked: Mapping[str, Any] | None = None,
    ) -> None:
        """Record a task.

        config: any configuration, suggested or not, and replicates too.
        data: the `Samples`, `Trajectory` or `Recording` that it gave, or a list of its runs. Or
            a plain result: one number, or several as a list or a dict.
        asked: the suggestion that it settles, where the rig could not be set to just that.
        """
        schema = self._domain.schema
        schema.warn_if_far(row := schema.row(config))
        record_tasks(self, [(row, data)], asked)

    def fail(self, config: Mapping[str, Any], *, retry: bool = False) -> None:
        """Give up on a configuration.

        config: any configuration, pending or not.
        retry: whether it may be suggested again. By default it is given up for good.
        """
        domain = self._domain
        row, retry = domain.schema.row(config), as_flag("retry", retry)

        def decide(ledger: Ledger) -> list[Event]:
            place = domain.find(row, ledger.pending)
            told = domain.find(row, [task.config for task in ledger.tasks])
            if place is None and told is not None:
                warn(
                    f"{dict(config)} was told as task {told}, and its data stays in the model: "
                    f"fail only stops suggestions. To drop it, call remove({told})",
                    StudyWarning,
                )
            failed = domain.config(row) if place is None else ledger.pending[place]
            return [Event("retry" if retry else "fail", failed, place)]

        self._journal.record(decide)

    def remove(self, index: int) -> None:
        """Take a wrong entry out of `tasks`. The file keeps it, marked as removed.

        index: its place in `tasks`, of which the later ones move up. -1 is the last.
        """

        def decide(ledger: Ledger) -> list[Event]:
            if not (count := len(ledger.tasks)):
                raise InputError("the study has no tasks, so there is none to remove")
            place = as_count("index", index, least=-count, most=count - 1) % count
            return [Event("remove", ledger.tasks[place].config, task=place)]

        self._journal.record(decide)

    def scores(self, configs: Iterable[Mapping[str, Any]] | Any) -> Array:
        """The tactic's utility of each configuration; higher is better."""
        rows = configs.configs if isinstance(configs, Pool) else as_rows("configs", configs)
        table = self._domain.schema.table(rows)
        if not rows:
            return np.empty(0)
        return study_utility(self._state()).scores(Candidates(table))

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
        with progress("running", stop.budget) as advance:
            return self._run(system, stop, advance)

    def _run(self, system: Measure, stop: Stop, advance: Callable[[], None]) -> Stopped:
        acquired, failures, spent = 0, 0, 0.0
        while (stopped := check_stop(stop, self._state(), acquired)) is None:
            try:
                config = self.ask() if stop.cost is None else self._ask_within(stop.cost - spent)
            except ExhaustedError:
                return Stopped("exhausted", acquired, None)
            if config is None:
                return Stopped("cost", acquired, spent)
            spent += 0.0 if stop.cost is None else self._setup.cost_of(config)
            try:
                told = attempt(self, system, config)
            except BaseException:
                if config in self.pending:
                    self.fail(config, retry=True)
                raise
            acquired, failures = acquired + told, 0 if told else failures + 1
            if told:
                advance()
            if failures >= MOST_FAILURES:
                raise DivergedError(f"the system failed {failures} configurations in a row")
        return stopped

    def _ask_within(self, allowance: float) -> Config | None:
        """None if nothing that is left can be afforded."""
        state, allowance = self._state(), allowance + 1e-9 * abs(allowance)
        if self._setup.cost_of(next(choose(state, 1)).config) <= allowance:
            return self.ask()
        try:
            return ask_picks(self, 1, self._setup.affording(allowance))[0].config
        except ExhaustedError:
            return None

    def _begin(
        self, setup: Setup, file: StudyFile | None, journal: Journal, space: Record | None
    ) -> None:
        self._setup, self._space_record = setup, space
        self._journal, self._fits = journal, FitCache(setup.learner, file)

    @property
    def _domain(self) -> Domain:
        return self._state().setup.domain

    def _state(self) -> State:
        return State(self._setup_for(ledger := self._journal.current()), ledger, self._fits)

    def _setup_for(self, ledger: Ledger) -> Setup:
        """Another process may have changed the space."""
        if ledger.space is not None and ledger.space != self._space_record:
            feasible = getattr(self._setup.space, "feasible", None)
            if ledger.space["feasible"] and feasible is None:
                raise InputError(
                    "the study's space now has a feasible function; open it again with that"
                )
            self._setup = replace(self._setup, space=read_space(ledger.space, feasible))
        self._space_record = ledger.space or self._space_record
        return self._setup


def _require_room(space: Space | Pool, old: Space | Pool, ledger: Ledger) -> None:
    """All that the study holds must still be a configuration."""
    names, schema = list(schema_of(old).parameters), schema_of(space)
    if set(schema.parameters) != set(names):
        raise InputError(
            f"space has the parameters {list(schema.parameters)}; the study's are {names}"
        )
    for config in [
        *(task.config for task in ledger.tasks),
        *ledger.pending,
        *ledger.settled,
        *ledger.failed,
    ]:
        schema.row(config, "space has no room for one of the study's configurations: config")


def ask_picks(study: Study, count: int, setup: Setup | None = None) -> list[Pick]:
    """Choose, and commit the picks as pending.

    If others have changed the study meanwhile, it chooses again with the same fit, and counts their
    new tasks as pending. The last try holds the write lock, so an ask always ends.
    """
    state = study._state()
    first = state = replace(state, setup=setup or state.setup)
    picks: list[Pick] = []

    def commit(latest: Ledger, *, is_last: bool) -> list[Event]:
        nonlocal state, picks
        if latest.events != state.ledger.events:
            ledger = latest.as_learned_by(first.ledger)
            state = State(setup or study._setup_for(latest), ledger, state.fits.detached())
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
        with progress("choosing", count) as advance:
            for pick in choose(state, count):
                picks.append(pick)
                advance()
    except ExhaustedError as error:
        if not picks:
            raise
        raise ExhaustedError(f"n is {count}, but after {len(picks)} {error}") from None
    return picks


def record_tasks(
    study: Study, tasks: Sequence[tuple[Array, Any]], asked: Mapping[str, Any] | None = None
) -> None:
    """`Study.tell`, for checked configurations with their data. All are recorded, or none."""
    setup, domain = study._setup, study._setup.domain

    def decide(ledger: Ledger) -> list[Event]:
        events = []
        for row, data in tasks:
            task = checked_task("data", as_data("data", data), ledger.layout)
            setup.learner.require_learnable(task)
            if setup.probe is not None:
                kind_of(task).layout.conform_probe(setup.probe)
            suggestion = row if asked is None else domain.schema.row(asked, "asked")
            place = domain.find(suggestion, ledger.pending) if ledger.pending else None
            if asked is not None and place is None:
                raise InputError(
                    f"asked is {asked!r}, which is not pending; pending are {ledger.pending}"
                )
            told = (
                domain.config(row) if place is None or asked is not None else ledger.pending[place]
            )
            events.append(Event("tell", told, place, task))
            ledger = ledger.after(events[-1:])
        return events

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
        warn(f"the task {config} failed: {cause}", StudyWarning)
    else:
        study.tell(config, data)
    return data is not None
