"""Reads configurations from columns, and makes the space or pool that they lie in."""

from collections.abc import Mapping, Sequence
from typing import Any

from pata.support import Array, InputError, as_number, did_you_mean, listing
from pata.tables._columns import Columns, fold
from pata.tables._numbers import is_missing, label_number, readings
from pata.tables._roles import Roles
from pata.tasks import (
    Choice,
    Config,
    Dose,
    Integer,
    Parameter,
    Pool,
    Real,
    Schema,
    Space,
    pool_within,
)


def not_negative(columns: Columns, name: str, values: Array, *, takes_zero: bool = True) -> Array:
    """For a column on a log scale."""
    if (bad := values < 0 if takes_zero else values <= 0).any():
        row = int(bad.argmax())
        raise InputError(f"{columns.where(row, name)}: {values[row]:g} has no logarithm")
    return values


class ConfigReader:
    """Remembers each column's kind and spellings, so that all of a user's files agree."""

    def __init__(self, roles: Roles, titles: Mapping[str, str]) -> None:
        self._roles, self._titles = roles, titles
        self._is_text: dict[str, bool] = dict.fromkeys(roles.categorical, True)
        self._spellings: dict[str, dict[str, str]] = {name: {} for name in roles.config}
        self._numbers: dict[str, dict[str, float]] = {name: {} for name in roles.config}

    @property
    def names(self) -> Sequence[str]:
        return self._roles.config

    def read(self, columns: Columns) -> list[Config]:
        values = {
            self._titles[n]: self._column(columns, n)
            for n in self._roles.config
            if n in columns.places
        }
        return [{title: values[title][row] for title in values} for row in range(len(columns))]

    def space(self, seen: Sequence[Config], bounds: Mapping[str, Any]) -> Space:
        """A parameter without bounds keeps to the range, or the options, that were seen."""
        given = {self._find(name): value for name, value in bounds.items()}
        if not given and seen and all(config == seen[0] for config in seen):
            raise InputError("the table has one configuration, so no ranges; give bounds or a pool")
        parameters = {}
        for name in self._roles.config:
            title = self._titles[name]
            values = [config[title] for config in seen]
            try:
                parameters[title] = (
                    self._bounded(name, given[name], values)
                    if name in given
                    else self._spanning(name, values)
                )
            except InputError as error:
                raise InputError(f"the bounds of {title!r}: {error}") from None
        allowed: dict[str, Any] = {
            self._titles[name]: self._options(name, value)
            for name, value in given.items()
            if isinstance(parameters[self._titles[name]], Choice)
        }
        narrower = any(
            len(options) < len(vars(parameters[t])["options"]) for t, options in allowed.items()
        )
        feasible = (
            (lambda config: all(config[t] in options for t, options in allowed.items()))
            if narrower
            else None
        )
        return Space(parameters, feasible=feasible)

    def pool(self, seen: Sequence[Config], rows: Sequence[Config]) -> Pool:
        every = [*seen, *rows]
        parameters = {
            self._titles[name]: self._spanning(
                name, [c[self._titles[name]] for c in every], widen=True
            )
            for name in self._roles.config
        }
        return pool_within(Schema(parameters), list(rows))

    def _column(self, columns: Columns, name: str) -> list[Any]:
        cells = columns.cells(name)
        if name not in self._is_text and cells:
            numeric = [bool(readings(cell)) for cell in cells]
            odd = [
                row for row, cell in enumerate(cells) if not numeric[row] and not is_missing(cell)
            ]
            if odd and any(numeric):
                raise InputError(
                    f"{columns.where(odd[0], name)}: {cells[odd[0]]!r} is not a number, as others "
                    "there are; correct it, or name the column in --categorical"
                )
            self._is_text[name] = not any(numeric) and name not in (
                *self._roles.log,
                *self._roles.integer,
            )
        if self._is_text.get(name):
            return [self._spelling(name, label) for label in columns.labels(name)]
        values = columns.numbers(name)
        if name in self._roles.integer:
            if (values % 1).any():
                row = int((values % 1 != 0).argmax())
                raise InputError(
                    f"{columns.where(row, name)}: {values[row]:g} is not a whole number"
                )
            return [int(value) for value in values]
        if name in self._roles.log:
            not_negative(columns, name, values)
        # A spreadsheet's 0.1 + 0.2 is the same setting as a typed 0.3.
        return [self._numbers[name].setdefault(f"{v:.14g}", v) for v in (values + 0.0).tolist()]

    def _spelling(self, name: str, label: str) -> str:
        """The first that was seen; 2, 2.0 and 2,0 are one category."""
        number = label_number(label)
        key = fold(label) if number is None else repr(number)
        return self._spellings[name].setdefault(key, label)

    def _find(self, given: str) -> str:
        for match in (str, fold):
            for name, title in self._titles.items():
                if name in self._roles.config and match(str(given)) in (match(name), match(title)):
                    return name
        titles = [self._titles[name] for name in self._roles.config]
        raise InputError(
            f"bounds names {given!r}{did_you_mean(given, titles)}; "
            f"the parameters are {listing(titles)}"
        )

    def _options(self, name: str, value: Any) -> list[str]:
        options = value.options if isinstance(value, Choice) else Choice(value).options
        return [self._spelling(name, str(option)) for option in options]

    def _bounded(self, name: str, value: Any, seen: list[Any]) -> Parameter:
        # With no rows yet, only the bounds can tell that a parameter is a category.
        has_text = isinstance(value, tuple | list) and any(isinstance(v, str) for v in value)
        if isinstance(value, Choice) or self._is_text.get(name, has_text):
            if not self._is_text.setdefault(name, True):
                raise InputError(
                    "its column holds numbers; to list options, name it in --categorical"
                )
            return Choice(sorted({*seen, *self._options(name, value)}, key=fold))
        if isinstance(value, Real | Integer):
            return value
        if not isinstance(value, tuple | list) or len(value) != 2:
            raise InputError(f"{value!r} is not (low, high)")
        return (
            Integer(*value, log=name in self._roles.log)
            if name in self._roles.integer
            else self._real(name, value[0], value[1], seen)
        )

    def _spanning(self, name: str, values: list[Any], *, widen: bool = False) -> Parameter:
        if not values:
            raise InputError("there are no rows to take them from; give bounds or a pool")
        if self._is_text[name]:
            return Choice(sorted(set(values), key=fold))
        low, high = min(values), max(values)
        if low == high and not widen:
            return Choice([low])  # It was never varied, so it stays as it is.
        if name in self._roles.integer:
            return Integer(low, max(high, low + 1), log=name in self._roles.log)
        if low == high:
            low, high = low - (abs(low) / 2 or 0.5), high + (abs(low) / 2 or 0.5)
        return self._real(name, low, high, values)

    def _real(self, name: str, low: Any, high: Any, seen: list[float]) -> Real:
        if name not in self._roles.log or (0 not in seen and as_number("low", low) > 0):
            return Real(low, high, log=name in self._roles.log)
        if low < 0 and 0 not in seen:
            raise InputError(f"low is {low}; on a log scale it cannot be negative")
        least = min((value for value in (low, *seen) if value > 0), default=high / 100)
        return Dose(max(low, 0), high, least / 2)
