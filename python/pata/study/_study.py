"""Ask which system to measure, and tell what came of it."""

import bisect
import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, Self

import numpy as np

from pata.acquisition import Candidates
from pata.study._choosing import Pick, choose, study_utility
from pata.study._file import StudyFile
from pata.study._fits import FitCache
from pata.study._goal_scales import goals_on_scale
from pata.study._journal import Journal
from pata.study._ledger import Entry, Event, Ledger, Told
from pata.study._options import Options
from pata.study._records import needs_of, read_setup, setup_record, stored_space
from pata.study._setup import Setup
from pata.study._shifts import warn_of_other_axis, warn_of_shift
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
    SettingWarning,
    StudyWarning,
    as_count,
    as_flag,
    as_path,
    listing,
    progress,
    takes_options,
    warn,
)
from pata.tasks import (
    Config,
    Data,
    Notations,
    Pool,
    Space,
    as_data,
    as_rows,
    read_space,
    rules_of,
    schema_of,
    with_bare_numbers,
)

Measure = Callable[[Config], Any]
_TRIES = 2  # of an ask, before it keeps other writers waiting
MOST_FAILURES = 20  # in a row; after that the fault is the system's, not the configurations'


class Study(StudyReader):
    """Chooses the systems to measure, one after another. It takes and gives your own units."""

    _seen: list[int]
    _own: set[int]

    @takes_options(Options, goal=None)
    def __init__(
        self, space: Space | Pool, *, path: str | os.PathLike[str] | None = None, **options: Any
    ) -> None:
        """space: a `Space` or a `Pool`.
        path: a new file that keeps the study, to continue with `Study.open`. Without, it is in
            memory.
        """
        self._create(Setup(space, **options), path, ())

    @classmethod
    @takes_options(Options, **dict.fromkeys(Options.options()))
    def open(
        cls,
        path: str | os.PathLike[str],
        *,
        feasible: Any = None,
        space: Space | Pool | None = None,
        **options: Any,
    ) -> Self:
        """Continue a stored study. Several processes may have it open at once.

        Pass again any function, tactic or model of your own that it was made with. What is passed
        takes the place of what is stored: a space for good, and all else for this object only.

        path: the study's file.
        feasible: as for `Space`.
        space: other ranges, constraints or options for the same parameters, or another pool. The
            file keeps the earlier one in its history.
        """
        if space is not None:
            schema_of(space)  # It refuses what is neither.
        options["feasible"] = getattr(space, "feasible", None) if feasible is None else feasible
        given = {name: value for name, value in options.items() if value is not None}
        return object.__new__(cls)._open(path, given, space)

    @property
    def tasks(self) -> list[Told]:
        """The named pairs (config, data) told so far, in order."""
        entries = self._state().ledger.tasks
        self._seen = [entry.number for entry in entries]
        return [Told(dict(entry.config), entry.data) for entry in entries]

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
        setup, asked = (state := self._state()).setup, state.notations.numbers(asked)
        row = setup.domain.schema.row(state.notations.numbers(config))
        setup.domain.schema.warn_if_far(row)

        def decide(ledger: Ledger) -> list[Event]:
            task, domain = setup.checked(as_data("data", data), ledger.layout), setup.domain
            suggestion = row if asked is None else domain.schema.row(asked, "asked")
            place = domain.find(suggestion, ledger.pending)
            if asked is not None and place is None:
                raise InputError(
                    f"asked is {asked!r}, which is not pending; pending are {ledger.pending}"
                )
            is_other = place is None or asked is not None
            told = domain.config(row) if is_other else ledger.pending[place or 0]
            if "columns" in ledger.changes:  # Its sheets may count otherwise than they show.
                warn_of_shift("data", ledger.tasks, [Entry(told, task)])
                warn_of_other_axis(ledger.tasks, task)
            return [Event("tell", told, place, task)]

        number = self._record(decide)
        self._own.add(number)
        bisect.insort(self._seen, number)

    def fail(self, config: Mapping[str, Any], *, retry: bool = False) -> None:
        """Give up on a configuration.

        config: any configuration, pending or not.
        retry: whether it may be suggested again. By default it is given up for good.
        """
        domain, config = (state := self._state()).setup.domain, state.notations.numbers(config)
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

        index: its place in `tasks`, of which the later ones move up. -1 is the last that this
            object told. A place that another process may have changed unseen is refused.
        """

        def decide(ledger: Ledger) -> list[Event]:
            numbers = [task.number for task in ledger.tasks]
            if not (count := len(numbers)):
                raise InputError("the study has no tasks, so there is none to remove")
            place = as_count("index", index, least=-count, most=count - 1)
            meant = self._seen[place : place + 1 or None]
            if meant and place < 0 and meant[0] in numbers and meant[0] in self._own:
                place = numbers.index(meant[0])
            if place < 0 or meant != [numbers[place]]:
                raise InputError(
                    f"another process has changed the tasks, so {index} may not be the one that "
                    "you mean; look at study.tasks, and give its place from the start"
                )
            gone.append(numbers[place])
            return [Event("remove", ledger.tasks[place].config, task=place)]

        gone: list[int] = []
        self._journal.record(decide)
        self._seen = [number for number in self._seen if number not in gone]

    def scores(self, configs: Iterable[Mapping[str, Any]] | Any) -> Array:
        """The tactic's utility of each configuration; higher is better."""
        rows = configs.configs if isinstance(configs, Pool) else as_rows("configs", configs)
        state = self._state()
        table = state.setup.domain.schema.table([*map(state.notations.numbers, rows)])
        if not rows:
            return np.empty(0)
        return study_utility(state).scores(Candidates(table))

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

    def _create(
        self, setup: Setup, path: str | os.PathLike[str] | None, events: Sequence[Event]
    ) -> Self:
        setup.require_capacity(Ledger(), events)
        file = None if path is None else StudyFile(as_path("path", path))
        if file is not None:
            file.create(setup_record(setup))
        journal = Journal(file)
        if events:
            journal.record(lambda _: events)
        return self._begin(setup, journal, journal.current(), ())

    def _record(self, decide: Callable[[Ledger], Sequence[Event]]) -> int:
        """As the journal does, for events that may add tasks."""

        def checked(ledger: Ledger) -> Sequence[Event]:
            self._setup.require_capacity(ledger, events := decide(ledger))
            return events

        return self._journal.record(checked)

    def _open(
        self,
        path: str | os.PathLike[str],
        given: Record,
        space: Space | Pool | None = None,
        stand_ins: Record | None = None,
    ) -> Self:
        file = StudyFile(as_path("path", path))
        first, journal = file.read_setup(), Journal(file)
        change = {} if space is None else {"space": stored_space(space)}
        record = first | (ledger := journal.current()).changes | change
        needed = {name: v for name, v in (stand_ins or {}).items() if name in needs_of(record)}
        if isinstance(cost := given.get("cost"), str) and (own := Notations.of_study(record)):
            names = [*schema_of(read_space(record["space"], None)).parameters]
            given = given | {"cost": with_bare_numbers("the cost", cost, names, own)}
        if given.get("goal"):
            given = given | {"goal": goals_on_scale(given["goal"], ledger)}
        setup = read_setup(record, file.path, needed | given)

        def decide(latest: Ledger) -> list[Event]:
            if (old := (first | latest.changes)["space"]) == change["space"]:
                return []
            _require_room(setup.space, earlier := read_space(old, None), latest)
            if rules_of(earlier).texts and not rules_of(setup.space).texts:
                warn(
                    f"the new space drops the constraints {listing(rules_of(earlier).texts)}; to "
                    "keep them, open the study again with a space that has them",
                    SettingWarning,
                )
            return [Event("amend", changes=change)]

        if change:
            journal.record(decide)
        return self._begin(setup, journal, ledger, given)

    def _begin(self, setup: Setup, journal: Journal, ledger: Ledger, given: Iterable[str]) -> Self:
        self._setup, self._changes, self._given = setup, ledger.changes, set(given)
        self._journal, self._fits = journal, FitCache(setup, journal.file)
        # The tasks as this object's user knows them, and those that no other process added since.
        self._seen = [entry.number for entry in ledger.tasks]
        self._own = set(self._seen)
        return self

    def _state(self) -> State:
        return State(self._setup_for(ledger := self._journal.current()), ledger, self._fits)

    def _setup_for(self, ledger: Ledger) -> Setup:
        """Another process may have amended it."""
        changes = {n: v for n, v in ledger.changes.items() if v != self._changes.get(n)}
        values = Setup.values_in({n: v for n, v in changes.items() if n not in self._given})
        if "space" in changes:
            feasible = getattr(self._setup.space, "feasible", None)
            if changes["space"]["feasible"] and feasible is None:
                raise InputError(
                    "the study's space now has a feasible function; open it again with that"
                )
            values["space"] = read_space(changes["space"], feasible)
        self._setup, self._changes = (
            replace(self._setup, **values) if values else self._setup,
            ledger.changes,
        )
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
