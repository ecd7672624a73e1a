"""Which column is what. The arguments of `Table` and the flags follow from this declaration."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field, fields
from typing import Any

from pata.support import InputError, as_flag, as_list, as_option

Names = Iterable[str | int] | str | int


def _columns(text: str) -> Any:
    return field(default=(), metadata={"help": text})


def _option(text: str, default: Any = None) -> Any:
    return field(default=default, metadata={"help": text})


@dataclass(frozen=True)
class Roles:
    config: tuple[str, ...] = _columns("the columns that describe a system")
    inputs: tuple[str, ...] = _columns(
        "the columns that vary within a task, if a run gives a curve"
    )
    outputs: tuple[str, ...] = _columns("the measured columns")
    sd: tuple[str, ...] = _columns("their error bars, as standard deviations: one for each output")
    states: tuple[str, ...] = _columns("for runs over time: the state columns")
    readings: tuple[str, ...] = _columns("or what the sensors gave, if that is not the whole state")
    controls: tuple[str, ...] = _columns("and the control columns")
    angles: tuple[str, ...] = _columns("the states or readings that are angles, in radians")
    time: str | None = _option("the column that orders a run")
    task: str | None = _option("the column that names each task (default: one per configuration)")
    log: tuple[str, ...] = _columns("parameters, inputs or outputs to model on a log scale")
    integer: tuple[str, ...] = _columns("parameters that take whole numbers only")
    categorical: tuple[str, ...] = _columns(
        "parameters that are categories, though they may look like numbers"
    )
    decimal: str | None = _option("the decimal mark, . or , where the file leaves it open")
    encoding: str | None = _option("the text encoding, if not Unicode or Western European")
    sheet: str | None = _option("the sheet of a workbook")
    skip_incomplete: bool = _option("leave out rows with a missing value, with a warning", False)

    def __post_init__(self) -> None:
        for entry in fields(self):
            value = getattr(self, entry.name)
            if entry.default == ():
                object.__setattr__(self, entry.name, _names(entry.name, value))
            elif entry.name in ("time", "task") and value is not None:
                object.__setattr__(self, entry.name, str(value).strip())
        as_flag("skip_incomplete", self.skip_incomplete)
        if self.decimal is not None:
            as_option("decimal", self.decimal, (".", ","))
        self._require_one_kind()
        if self.sd and len(self.sd) != len(self.outputs):
            raise InputError(
                f"sd names {len(self.sd)} columns and outputs {len(self.outputs)}; each output "
                "needs one, in the same order, which may have empty cells"
            )
        used = [name for name in self.used if name != self.task or name not in self.config]
        for name in used:
            if used.count(name) > 1:
                raise InputError(f"the column {name!r} is given two roles")
        for option, among, kind in (
            ("angles", self.states + self.readings, "states or readings"),
            ("log", (*self.config, *self.inputs, *self.outputs), "config, inputs or outputs"),
            ("integer", self.config, "config"),
            ("categorical", self.config, "config"),
        ):
            for name in getattr(self, option):
                if name not in among:
                    raise InputError(f"{option} names {name!r}, which is not among the {kind}")
        for name in self.config:
            if name in self.categorical and name in self.log + self.integer:
                raise InputError(f"{name!r} is categorical, so it can be neither log nor integer")

    @property
    def used(self) -> list[str]:
        single = [name for name in (self.time, self.task) if name is not None]
        return [
            *self.config,
            *self.inputs,
            *self.outputs,
            *self.sd,
            *self.states,
            *self.readings,
            *self.controls,
            *single,
        ]

    @property
    def is_plain(self) -> bool:
        """Whether a row is a whole run, with plain results."""
        return bool(self.outputs) and not self.inputs

    @property
    def measured(self) -> tuple[str, ...]:
        return self.outputs or self.states or self.readings

    @property
    def log_columns(self) -> tuple[tuple[int, ...], tuple[int, ...]]:
        """The places of the inputs, and of the outputs, that are on a log scale."""
        inputs, outputs = (
            tuple(place for place, name in enumerate(names) if name in self.log)
            for names in (self.inputs, self.outputs)
        )
        return inputs, outputs

    def _require_one_kind(self) -> None:
        over_time = self.states or self.readings or self.controls or self.time is not None
        is_samples = self.outputs and not over_time
        is_runs = bool(self.states) != bool(self.readings) and self.time is not None
        if not (is_samples or (is_runs and not (self.inputs or self.outputs))):
            raise InputError(
                "name either outputs (with any inputs), or states and time, or readings and "
                "time (with any controls)"
            )


def _names(option: str, value: Any) -> tuple[str, ...]:
    """A list, or one text with commas. A range of places, such as 1-5, is spelt out."""
    if isinstance(value, str | int):
        value = str(value).split(",")
    names = []
    for name in (
        str(part).strip() for part in as_list(option, () if value is None else value, "columns")
    ):
        span = re.fullmatch(r"(\d{1,4})-(\d{1,4})", name)
        is_span = span and int(span[1]) < int(span[2])
        names += (
            list(map(str, range(int(span[1]), int(span[2]) + 1))) if span and is_span else [name]
        )
    return tuple(name for name in names if name)
