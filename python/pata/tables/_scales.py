"""Notes which columns count otherwise than they show, and warns of bounds that overlook it."""

import re
from collections.abc import Sequence

import numpy as np

from pata.models import Learner
from pata.study import Entry, Scales, warn_of_percent
from pata.support import SettingWarning, fold, places_of, warn
from pata.tables._choices import Choices
from pata.tables._reader import TableReader
from pata.tables.times._clock import Clock
from pata.tasks import Expression, kind_of, unit_ratio

_RULE = "the constraint"


def scales_of(reader: TableReader) -> Scales:
    timed = {fold(n): own for n, own in reader.kind.clocks.items() if n and own.form != "numbers"}
    stated = {fold(n): own.unit for n in reader.roles.inputs if (own := reader.units.as_stated(n))}
    percents = {fold(n): "%" for n in reader.roles.inputs if reader.units.percent_of(n) == 1}
    return Scales(
        in_percent=[
            fold(name) for name in reader.roles.outputs if reader.units.is_in_percent(name)
        ],
        in_seconds=[*timed],
        spelt_out=[n for n, own in timed.items() if own.example[-1:].isalpha()],
        also_stated=[n for n in timed if unit_ratio(stated.get(n, "s"), "s") != 1],
        units=percents | stated | {name: _unit_of(own) for name, own in timed.items() if own.form},
    )


def _unit_of(clock: Clock) -> str:
    """Each of these counts in seconds."""
    return "s" if clock.is_short_form_assumed else clock.short_form or "s"


def warn_of_delay(reader: TableReader, learner: Learner) -> None:
    clock, stated = reader.kind.clocks.get(""), reader.units.as_stated(reader.roles.time or "")
    is_in_seconds = clock is not None and clock.form != "numbers"
    has_delay = learner.settings is not None and any(learner.settings.delays or ())
    if has_delay and is_in_seconds and stated and unit_ratio(stated.unit, "s") != 1:
        warn(
            f"the delay counts in seconds, as the first log's stamps do, and not in {stated.unit}; "
            "convert it, or name a log in that unit first",
            SettingWarning,
        )


def warn_of_output_bounds(reader: TableReader, tasks: Sequence[Entry], learner: Learner) -> None:
    names = reader.roles.outputs
    for key, *ends in (learner.settings and learner.settings.output_bounds) or ():
        for place in places_of(key, names) if isinstance(key, str) else [key] * (key < len(names)):
            if tasks and reader.units.is_in_percent(names[place]):
                values = np.concatenate([kind_of(task.data).rows()[1][:, place] for task in tasks])
                # All is a natural bound, however small the values are.
                warn_of_percent(names[place], [end for end in ends if end != 1], values)


def warn_of_bounds(reader: TableReader, tasks: Sequence[Entry], choices: Choices) -> None:
    """Of bare numbers in bounds, steps and constraints, for columns whose cells are in percent."""
    names = reader.roles.config
    if not (in_percent := [n for n in names if reader.units.is_in_percent(n)]):
        return
    values = np.array([[t.config[name] for name in in_percent] for t in tasks], dtype=float)
    values = values.reshape(len(tasks), len(in_percent))
    for name, ends in [*(choices.bounds or {}).items(), *(choices.step or {}).items()]:
        for place in places_of(name, in_percent):
            warn_of_percent(
                name, ends if isinstance(ends, tuple | list) else [ends], values[:, place]
            )
    is_other = np.isin(names, in_percent, invert=True)
    for text in (own for own in choices.constraints if not re.search(r"\d ?%", own)):
        rule = Expression(_RULE, reader.configs.with_bare_numbers(_RULE, text), names)
        for form in rule.differences() if {*rule.used} & {*in_percent} else ():
            factors = form[:-1][~is_other]
            if factors.any() and not form[:-1][is_other].any():
                weights = np.abs(factors) / np.abs(factors).max()
                limit = abs(form[-1]) / np.abs(factors).max()
                warn_of_percent(in_percent[weights.argmax()], [limit], np.abs(values) @ weights)
