"""Reads configurations from columns, and says what kind of parameter each column is."""

import re
from collections.abc import Sequence
from copy import copy
from fractions import Fraction
from typing import Any

from pata.support import (
    InputError,
    LabelWarning,
    SettingWarning,
    as_number,
    is_number,
    places_of,
    require_no_namesake,
    typed_number,
    warn,
)
from pata.tables._cells import as_cell, text_of
from pata.tables._choices import Range
from pata.tables._columns import Columns
from pata.tables._labels import Labels
from pata.tables._numbers import is_missing, readings
from pata.tables._roles import Roles
from pata.tables.units._amounts import (
    holds_amounts,
    notation_among,
    notation_of,
    read_amounts,
    warn_of_amounts,
)
from pata.tables.units._record import Units
from pata.tables.units._spelling import plain_spelling
from pata.tasks import (
    Choice,
    Config,
    Dose,
    Integer,
    Notation,
    Parameter,
    Real,
    converted,
    duration_as_text,
    is_fixed_number,
    token_pattern,
    uses_units,
    warn_of_mixed_units,
    with_bare_numbers,
)


class ConfigReader:
    """Remembers each column's kind and labels, so that all of a user's files agree."""

    def __init__(self, roles: Roles, units: Units) -> None:
        self._roles, self._units = roles, units
        self.titles = {*roles.used}  # of all the columns that are known
        self._is_settled: set[str] = set()  # whether their cells carry a unit
        self._spellings: dict[str, set[str]] = {}  # of whole numbers
        self._numbers: dict[str, dict[str, float]] = {
            name: {} for name in roles.log + roles.integer
        }
        self.labels = {
            name: Labels(merges=name in roles.merge_labels, are_meant=True)
            for name in roles.categorical
        }

    def with_units(self, units: Units) -> "ConfigReader":
        (reader := copy(self))._units = units
        return reader

    def settle_units(self, columns: Columns) -> None:
        """The first file with rows says whether a column's cells carry one."""
        for name in self._roles.config if len(columns) else ():
            if name in columns.places and name not in self.labels and name not in self._is_settled:
                self._is_settled.add(name)
                if notation := notation_of(columns, name):
                    self._note(name, notation)

    def read(self, columns: Columns) -> list[Config]:
        self.settle_units(columns)
        names = (name for name in self._roles.config if name in columns.places and len(columns))
        values = {name: self._column(columns, name) for name in names}
        return [{name: values[name][row] for name in values} for row in range(len(columns))]

    def expect(self, name: str, parameter: Parameter, *, is_closed: bool) -> None:
        """A study's parameter is of a known kind."""
        self._is_settled.add(name)
        if isinstance(parameter, Choice) and (is_closed or not is_fixed_number(parameter)):
            merges = name in self._roles.merge_labels
            self.labels[name] = Labels(
                parameter.options,
                merges=merges,
                is_closed=is_closed,
                are_meant=name in self._roles.categorical,
            )
        else:
            self._numbers.setdefault(name, {})

    def bounded(self, name: str, value: Any, seen: list[Any]) -> tuple[Parameter, list[Any]]:
        """With those options of a choice that were seen, and that the bounds leave out."""
        is_unread = not (seen or name in self.labels) and isinstance(value, tuple | list)
        if is_unread and len(value) == 2 and (notation := notation_among([*map(as_cell, value)])):
            self._note(name, notation)
        if name not in self._numbers and _is_range_of_labels(value, seen):
            raise InputError(
                "its column holds labels, so it has no range; list options as A|B, or write its "
                "cells as numbers"
            )
        # With no rows yet, only the bounds can tell that a parameter is a category.
        has_text = isinstance(value, tuple | list) and any(isinstance(v, str) for v in value)
        is_open = not seen and name not in self._numbers
        if isinstance(value, Choice) or name in self.labels or (has_text and is_open):
            if name in self._numbers:
                raise InputError(
                    "its column holds numbers; to hold one fixed, give a constraint with ==, "
                    "and to list options, name it in --categorical"
                )
            given = (value if isinstance(value, Choice) else Choice(value)).options
            options = [self._labels(name).option(str(own), lambda: "bounds") for own in given]
            every = list(dict.fromkeys([*seen, *options]))
            return Choice(every), [option for option in every if option not in options]
        if isinstance(value, Real | Integer):
            self.amounts(name, [value.high])  # Its bare numbers need an evident unit too.
            return value, []
        if not isinstance(value, tuple | list) or len(value) != 2:
            raise InputError(
                f"{value!r} is not (low, high); to hold a number fixed, give a pool or a "
                f"constraint such as {name} == {value if is_number(value) else 1}"
            )
        low, high = self.amounts(name, value)
        return self._range(name, low, high, seen), []

    def amounts(self, name: str, typed: Sequence[Any]) -> list[Any]:
        """Bounds or a step, which may carry a unit where the column has one."""
        notation = self._units.of_all([name]).get(name)
        if not notation or self._units.percent_of(name):
            typed = [self._of_percent(own, [name]) if _has_sign(own) else own for own in typed]
        if not notation:
            return [*typed]
        typed = [*map(duration_as_text, typed)]
        notation = notation.among(notation.parts(own)[1] for own in typed if isinstance(own, str))
        for number in filter(is_number, typed):
            notation.require_evident(number)
        return [notation.value(own) if isinstance(own, str) else own for own in typed]

    def with_bare_numbers(self, what: str, text: str) -> str:
        names, every = self._roles.config, self._units.of_all(self._roles.config)
        for token in re.finditer(token_pattern([*names, *self.titles]), text):
            name = token["bare"] or token["fenced"] or ""
            require_no_namesake(f"{what} {text!r}", name, names, self.titles)
        text = self._without_percent(what, text)
        self._warn_of_mixed_scales(what, text)
        if uses_units(text, names, self._units.of_cells):
            return with_bare_numbers(what, text, names, every)
        warn_of_mixed_units(what, text, names, self._units.of_suffixes(names))
        return text  # It counts in the columns' own units, as their bare numbers do.

    def spanning(self, name: str, values: Sequence[Any]) -> Parameter:
        """One that was never varied stays as it is."""
        if not values:
            raise InputError("there are no rows to take them from; give bounds or a pool")
        if name in self.labels or min(values) == max(values):
            return Choice(list(dict.fromkeys(values)))
        return self._range(name, min(values), max(values), values)

    def _used_in(self, text: str) -> list[str]:
        names = self._roles.config
        spelt = (
            own["bare"] or own["fenced"] or "" for own in re.finditer(token_pattern(names), text)
        )
        return [names[place] for own in spelt for place in places_of(own, names)]

    def _warn_of_mixed_scales(self, what: str, text: str) -> None:
        """Of pairs that no factor converts."""
        used, every = self._used_in(text), self._units.of_suffixes(self._roles.config)
        shares = {self._units.percent_of(name): name for name in used}
        degrees = {plain_spelling(every.get(name, "")): name for name in used}
        if Fraction(1) in shares and (share := shares.get(Fraction(1, 100))) and "100" not in text:
            cause = f"20% is 0.2 in {share!r} and 20 in {shares[Fraction(1)]!r}"
        elif len(pair := [degrees[own] for own in "cfk" if own in degrees]) > 1:
            cause = " and ".join(f"{name!r} is in {every[name]}" for name in pair)
        else:
            return
        warn(
            f"{what} {text!r} takes the numbers as they stand, but {cause}; convert one column",
            SettingWarning,
        )

    def _without_percent(self, what: str, text: str) -> str:
        names = self._roles.config
        pattern = re.compile(rf"{token_pattern(names)}|(?<![\w.])(?P<percent>[\d.]+ ?%)")
        tokens = [*pattern.finditer(text)]
        used = self._used_in(text)
        before = (
            text[: own.start()].rstrip("( ") for own in tokens if own["bare"] or own["fenced"]
        )
        has_ratio = any(own.endswith("/") for own in before)

        def bare(token: re.Match[str]) -> str:
            beside = text[: token.start()].rstrip("( ")[-1:] + text[token.end() :].lstrip(") ")[:1]
            if token["percent"] and (has_ratio or {*beside} & {*"*/\u00d7"}):
                raise InputError("write a factor without the percent sign, as 0.2 for 20%")
            return repr(self._of_percent(token[0], used)) if token["percent"] else token[0]

        try:
            return pattern.sub(bare, text)
        except InputError as error:
            raise InputError(f"{what} {text!r}: {error}") from None

    def _of_percent(self, text: str, names: Sequence[str]) -> float:
        """As those columns count it."""
        units = {*map(self._units.percent_of, names)}
        if len(units) != 1 or (unit := units.pop()) is None:
            raise InputError(
                f"{text!r} needs columns that all have the percent sign, either in their cells or "
                "in their names; give a bare number, as they count"
            )
        number = text.removesuffix("%").strip()
        return converted(as_number("its number", typed_number(number)), unit)

    def _note(self, name: str, notation: Notation) -> None:
        self._units.note(name, notation)
        self._numbers.setdefault(name, {})

    def _labels(self, name: str) -> Labels:
        return self.labels.setdefault(name, Labels(merges=name in self._roles.merge_labels))

    def _column(self, columns: Columns, name: str) -> list[Any]:
        stated = self._units.as_stated(name)
        has_amounts = stated is not None and holds_amounts(columns, name)
        if has_amounts and name not in self.labels and any(map(readings, columns.sample(name))):
            self._numbers.setdefault(name, {})
        if name not in self.labels and name not in self._numbers and (cells := columns.cells(name)):
            numeric = [bool(readings(cell)) for cell in cells]
            odd = [r for r, cell in enumerate(cells) if not numeric[r] and not is_missing(cell)]
            if odd and any(numeric):
                raise InputError(
                    f"{columns.where(odd[0], name)}: {cells[odd[0]]!r} is not a number, as others "
                    "there are; write all of them alike, or name the column in --categorical"
                )
            if not any(numeric):
                self._labels(name)
                warn_of_amounts(columns, name)
        if name in self.labels:
            return self.labels[name].read(columns, name)
        if notation := self._units.of_cells.get(name):
            values, self._units.of_cells[name] = read_amounts(columns, name, notation)
        elif stated and has_amounts:
            values = read_amounts(columns, name, stated)[0]
        else:
            values = columns.numbers(name)
            _warn_of_leading_zeros(columns, name, self._spellings.setdefault(name, set()))
        known = self._numbers.setdefault(name, {})
        if name in self._roles.log:
            columns.require(name, values, values < 0, "has no logarithm")
        if name in self._roles.integer:
            columns.require(name, values, values % 1 != 0, "is not a whole number")
            return [int(value) for value in values]
        # A spreadsheet's 0.1 + 0.2 is the same setting as a typed 0.3.
        return [known.setdefault(f"{v:.14g}", v) for v in (values + 0.0).tolist()]

    def _range(self, name: str, low: Any, high: Any, seen: Sequence[float]) -> Real | Integer:
        is_log = name in self._roles.log
        if name in self._roles.integer:
            return Integer(low, high, log=is_log)
        if not is_log or (0 not in seen and as_number("low", low) > 0):
            return Real(low, high, log=is_log)
        if low < 0 and 0 not in seen:
            raise InputError(f"low is {low}; on a log scale it cannot be negative")
        least = min((value for value in (low, *seen) if value > 0), default=high / 100)
        return Dose(max(low, 0), high, least / 2)


def _has_sign(typed: Any) -> bool:
    return isinstance(typed, str) and bool(re.search(r"\d ?%$", typed))


def _warn_of_leading_zeros(columns: Columns, name: str, earlier: set[str]) -> None:
    """A kiln's cone 06 is not its cone 6. This file's spellings join the `earlier` ones."""
    texts = {text for text in map(text_of, columns.sample(name)) if text.isdecimal()} - earlier
    earlier |= texts
    for text in sorted(own for own in earlier if own[0] == "0" and own.lstrip("0") in earlier):
        if texts & {text, text.lstrip("0")}:
            warn(
                f"{columns.sheet.source}, column {columns.title(name)!r}: {text} and "
                f"{text.lstrip('0')} count as one number; if they differ, name the column in "
                "--categorical",
                LabelWarning,
            )
            return


def _is_range_of_labels(bounds: Any, labels: Sequence[Any]) -> bool:
    """Two numbers list options only where labels are numbers too."""
    if not labels:
        return isinstance(bounds, Range) and not all(map(is_number, bounds))
    are_numbers = (
        isinstance(bounds, tuple | list) and len(bounds) == 2 and all(map(is_number, bounds))
    )
    return isinstance(bounds, Range) or (are_numbers and not any(map(readings, labels)))
