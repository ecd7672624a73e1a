"""Which column is what. The arguments of `Table` and the flags follow from this declaration."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from pata.support import Declared, InputError, as_flag, as_list, as_option, option, places_of

Names = tuple[str, ...]
DATE_ORDERS = ("day-first", "month-first", "year-first")


class Titles(Names):
    """Names as a header or a study has them, in which a comma or a dash means nothing."""


def _names(role: str, value: Any) -> Names:
    """A list, or one text with commas. A range of places, such as 1-5, is spelt out."""
    if isinstance(value, Titles):
        return value
    names: list[str] = []
    parts = str(value).split(",") if isinstance(value, str | int) else value
    for name in (str(part).strip() for part in as_list(role, parts, "columns")):
        span = re.fullmatch(r"(\d{1,4})-(\d{1,4})", name)
        places = range(int(span[1]), int(span[2]) + 1) if span else ()
        names += map(str, places) if len(places) > 1 else [name]
    return tuple(filter(None, names))


def _columns(text: str) -> Any:
    def parse(given: list[Any]) -> list[str]:
        """A settings file gives a list, whose names may hold commas."""
        return [n for own in given for n in (own if isinstance(own, list) else str(own).split(","))]

    return option((), text, _names, metavar="A,B", repeats=True, parse=parse)


def _name(_: str, value: Any) -> str:
    return str(value).strip()


@dataclass(frozen=True)
class Roles(Declared):
    config: Names = _columns("the parameters that describe a system")
    inputs: Names = _columns("what varies within a task. Without any, each row is a plain result")
    outputs: Names = _columns("what was measured. It may have empty cells, and limits such as <0.1")
    sd: Names = _columns("the outputs' error bars, as standard deviations, in the same order")
    states: Names = _columns("for runs over time, the whole state")
    readings: Names = _columns("or what the sensors gave, with noise, gaps or a hidden state")
    controls: Names = _columns("the controls of runs over time")
    angles: Names = _columns("the states or readings that are angles, in radians")
    time: str | None = option(None, "the column that orders a run", _name)
    dates: str | None = option(
        None,
        "day-first, month-first or year-first, where dates such as 01/03/2024 leave that open",
        partial(as_option, options=DATE_ORDERS),
    )
    task: str | None = option(None, "names each task. Without it, a configuration does", _name)
    log: Names = _columns("parameters, inputs or outputs to model on a log scale")
    integer: Names = _columns("parameters that take whole numbers only")
    categorical: Names = _columns("parameters that are categories. A column of texts is one anyway")
    merge_labels: Names = _columns("columns in which Steel is steel, and 2.0 is 2")
    decimal: str | None = option(
        None,
        "the decimal mark, where the file leaves it open",
        partial(as_option, options=(".", ",")),
    )
    encoding: str | None = option(None, "the code page of text files that are not in Unicode")
    sheet: str | None = option(None, "the sheet of a workbook")
    skip_incomplete: bool = option(False, "leave out rows with a missing value", as_flag)

    def __post_init__(self) -> None:
        super().__post_init__()
        over_time = self.states or self.readings or self.controls or self.time is not None
        is_runs = bool(self.states) != bool(self.readings) and self.time is not None
        if not (is_runs and not self.inputs + self.outputs) and not (
            self.outputs and not over_time
        ):
            raise InputError(
                "name either outputs (with any inputs), or states and time, or readings and "
                "time (with any controls)"
            )
        if self.sd and len(self.sd) != len(self.outputs):
            raise InputError(
                f"sd names {len(self.sd)} columns and outputs {len(self.outputs)}; each output "
                "needs one, in the same order, which may have empty cells"
            )
        for role, among, kind in (
            ("angles", self.states + self.readings, "states or readings"),
            ("log", self.config + self.inputs + self.outputs, "config, inputs or outputs"),
            ("integer", self.config, "config"),
            ("categorical", self.config, "config"),
            ("merge_labels", self.keys, "config or the task"),
        ):
            found = {name: places_of(name, among) for name in getattr(self, role)}
            has_places = not isinstance(self.config, Titles) and any(map(str.isdecimal, among))
            if has_places and not all(found.values()):
                continue  # The header will show their names.
            for name in (name for name, places in found.items() if not places):
                raise InputError(f"{role} names {name!r}, which is not among the {kind}")
            object.__setattr__(self, role, Titles(among[places[0]] for places in found.values()))
        for name in set(self.categorical) & {*self.log, *self.integer}:
            raise InputError(f"{name!r} is categorical, so it can be neither log nor integer")

    @property
    def keys(self) -> Names:
        """The columns that say which system a row is of."""
        return self.config + (() if self.task in (None, *self.config) else (str(self.task),))

    @property
    def run_names(self) -> str | None:
        """The task's column, unless it is a parameter too."""
        return None if self.task in self.config else self.task

    @property
    def points(self) -> Names:
        return self.inputs + self.controls

    @property
    def measured(self) -> Names:
        return self.outputs + self.states + self.readings

    @property
    def used(self) -> Names:
        return (*self.keys, *self.points, *self.measured, *self.sd, *filter(None, [self.time]))

    def titled(self, titles: Mapping[str, str]) -> "Roles":
        """With each column under its title."""
        lists: dict[str, Any] = {
            n: Titles(titles.get(own, own) for own in v)
            for n, v in vars(self).items()
            if isinstance(v, tuple)
        }
        return replace(
            self, **lists, time=titles.get(self.time or ""), task=titles.get(self.task or "")
        )
