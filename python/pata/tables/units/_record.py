"""Holds the files of a study to the same units, as far as they state them."""

from collections.abc import Container, Sequence
from dataclasses import dataclass, field, replace
from statistics import median

from pata.support import DataWarning, InputError, Record, places_of, warn
from pata.tables._cells import Cell, NotedUnits, WithUnit
from pata.tables._columns import Columns
from pata.tables._numbers import as_shown, is_ambiguous, is_missing, is_percentage, readings
from pata.tables.units._amounts import holds_amounts, is_amount, numbers_in
from pata.tables.units._spelling import (
    contradicts_name,
    factor_in,
    has_unknown_unit,
    is_clock,
    is_unit,
    plain_spelling,
    unit_in_name,
    unit_of_numbers,
    zone_stated,
)
from pata.tasks import CLOCKS, Notation, Notations, unit_ratio

_APART, _FAR_APART = 20, 40  # times: one and two thirds of what parts minutes from seconds
_MANY = 8  # values, which show a column's size even where the two ranges overlap
_LARGEST_SHARE = 2  # A bare number beyond this is no workbook's percentage.


@dataclass
class Units:
    """What the files so far have said, by column. A study stores it."""

    stated: dict[str, str] = field(default_factory=dict)  # in a line of units
    conditions: dict[str, str] = field(default_factory=dict)  # such as 28 d, in another line
    factors: dict[str, str] = field(default_factory=dict)  # such as x0.001
    noted: list[str] = field(default_factory=list)  # These two are those of `NotedUnits`.
    doubtful: list[str] = field(default_factory=list)
    # Of the first file's columns: the least and largest size, and whether it stated their unit.
    sizes: dict[str, tuple[float, float, bool]] = field(default_factory=dict)
    examples: dict[str, str] = field(default_factory=dict)  # the first file's largest number
    has_decimal_commas: bool = False
    assumed_decimal: str = ""  # such as 2.400, where its file did not show the mark
    notations: Record = field(default_factory=dict)  # that of `Notations`

    @property
    def of_cells(self) -> Notations:
        return Notations(self.notations)

    def as_stated(self, name: str) -> Notation | None:
        """The unit of a column's bare numbers, by a line or column of units, or by its name."""
        unit = unit_of_numbers(name, self.stated.get(name, ""))
        return Notation(unit, " ", is_evident=True, is_stated=True) if unit else None

    def of_all(self, names: Sequence[str]) -> Notations:
        """Whether the cells carry them or not."""
        found = Notations({})
        for name in names:
            if own := self.of_cells.get(name) or self.as_stated(name):
                found[name] = own
        return found

    def note(self, name: str, of_cells: Notation) -> None:
        """A column counts in its stated unit, whatever its cells are in."""
        stated, named, notation = self.as_stated(name), unit_in_name(name), of_cells
        others = [self.stated.get(name, "").strip("()[] "), named.unit if named else ""]
        if stated and unit_ratio(of_cells.unit, stated.unit):
            is_same = unit_ratio(of_cells.unit, stated.unit) == 1 and of_cells.unit not in CLOCKS
            notation = replace(stated, unit=of_cells.unit, gap=of_cells.gap) if is_same else stated
        elif (
            (stated and stated.unit[1:])
            or has_unknown_unit(name)
            or any(unit_ratio(of_cells.unit, other) not in (None, 1) for other in others)
        ):
            notation = replace(of_cells, is_evident=False)
        self.of_cells[name] = notation
        if not is_clock(notation.unit):
            self.stated.setdefault(name, notation.unit)

    def is_in_percent(self, name: str) -> bool:
        examples = [*self.examples.values()]
        return any(is_percentage(examples[place]) for place in places_of(name, [*self.examples]))

    def compare(self, columns: Columns, *, exempt: Container[str], axes: Container[str]) -> None:
        """Refuses numbers that are not on the scale of the earlier ones, and notes what is new.

        axes: the columns along which curves or logs were measured.
        """
        self._compare_notes(columns)
        self._compare_marks(columns, [name for name in columns.places if name not in exempt])
        for name, place in columns.places.items():
            cells = [] if name in exempt else columns.sample(name)
            where = f"{columns.sheet.source}, column {columns.title(name)!r}"
            if not (any(map(readings, cells)) or (cells and holds_amounts(columns, name))):
                if cells and (zone := zone_stated(columns, name)):
                    _warn_if_unlike(zone, self.conditions.setdefault(name, zone), where)
                continue
            key = self._key(name, columns.places)
            unit = self._compare_units(columns, name, key, where)
            unknown = unit if unit and not is_unit(unit) else None
            if (own := columns.conditions.get(place, unknown)) is not None:
                _warn_if_unlike(own, self.conditions.setdefault(key, own), where)
            if place in columns.units:
                factor = factor_in(own or "")
                _warn_if_unlike(factor, self.factors.setdefault(key, factor), where)
            self._compare_percentages(key, cells, where)
            if self._has_comparable_sizes(key, cells, is_axis=name in axes):
                is_stated = is_unit(unit) or bool(own) or any(map(is_amount, cells))
                is_stated = is_stated or bool(unit_of_numbers(columns.title(name), ""))
                self._compare_sizes(key, cells, where, is_stated=is_stated, is_axis=name in axes)
        self._compare_titles(columns, [name for name in columns.places if name not in exempt])

    def completed(self, columns: Columns) -> Columns:
        """With the earlier files' units for the bare numbers that it states none for."""
        keys = {p: self._key(name, columns.places) for name, p in columns.places.items()}
        earlier = {
            place: self.stated[key]
            for place, key in keys.items()
            if key in self.stated
            and not self.of_cells.get(key)
            and is_missing(columns.units.get(place, ""))
        }
        return replace(columns, units={**columns.units, **earlier}, borrowed={*earlier})

    def _compare_units(self, columns: Columns, name: str, key: str, where: str) -> str:
        """Returns what this file states, in a line of units or in its cells' format."""
        shown = next((c.unit for c in columns.sample(name) if isinstance(c, WithUnit)), "")
        shown = "" if self.of_cells.get(name) else shown  # Those are converted.
        unit = columns.units.get(columns.places[name]) or shown
        if contradicts_name(columns.title(name), unit.strip("()[] ")):
            warn(
                f"{where} is said to be in {unit}, unlike its name; its numbers count as they "
                "stand, so correct whichever is wrong",
                DataWarning,
            )
        if is_missing(unit) or is_clock(unit):  # A clock's cells show their own unit.
            return ""
        known = self.stated.setdefault(key, unit)
        # Other words only lead to a warning.
        if any(map(is_unit, (unit, known))) and not _are_same(unit, known):
            raise InputError(
                f"{where} is in {unit}, but the earlier measurements are in {known}; convert "
                "its numbers or, if both are one unit, spell it alike"
            )
        return unit

    def _compare_percentages(self, key: str, cells: list[Cell], where: str) -> None:
        if not (numbers := [*filter(readings, cells)]):
            return
        example = as_shown(max(numbers, key=lambda cell: (is_percentage(cell), _size(cell))))
        own = self.examples.setdefault(key, example)
        bare, share = sorted((example, own), key=is_percentage)
        limit = min(_LARGEST_SHARE, _APART / 2 * _size(share) or _LARGEST_SHARE)
        if is_percentage(share) and not is_percentage(bare) and _size(bare) > limit:
            raise InputError(
                f"{where} has {example!r}, where the earlier measurements have such as "
                f"{own!r}; as 50% is 0.5, write all of them with the sign, or all without"
            )

    def _has_comparable_sizes(self, key: str, cells: list[Cell], *, is_axis: bool) -> bool:
        """Amounts are converted, so they only serve as the scale for a later file's settings."""
        notation = self.of_cells.get(key)
        if any(map(is_percentage, cells)):
            return False
        if any(is_amount(c) or (notation and isinstance(c, WithUnit)) for c in cells):
            return not (is_axis or key in self.sizes)
        return notation is None or notation.is_evident

    def _compare_sizes(
        self, key: str, cells: list[Cell], where: str, *, is_stated: bool, is_axis: bool
    ) -> None:
        """Unless both files state a unit, the numbers may show that they differ."""
        if not (sizes := [abs(own) for cell in cells for own in numbers_in(cell)[:1] if own]):
            return
        low, high, was_stated = self.sizes.setdefault(key, (min(sizes), max(sizes), is_stated))
        # Along an axis, all files begin near zero.
        is_beside = is_axis or max(sizes) < low or min(sizes) > high
        is_beside = is_beside or (len(sizes) >= _MANY and max(sizes) < high / _FAR_APART)
        is_beside = is_beside or (len(sizes) >= _MANY and median(sizes) > high * _APART)
        ratios = min(sizes) / low, max(sizes) / high
        factor = max(min(ratios), 1 / max(ratios)) if is_axis else 1  # of both its ends
        is_apart = is_beside and not 1 / _APART <= ratios[1] <= _APART
        if is_stated != was_stated and (is_apart or factor > _APART / 3):
            warn(
                f"{where} reaches {max(sizes):g}, and the earlier measurements {high:g}, and only "
                "one of them states a unit; both count in that, so convert them if they differ",
                DataWarning,
            )
        if factor > _FAR_APART and not (is_stated or was_stated):
            warn(
                f"{where} goes from {min(sizes):g} to {max(sizes):g}, and the earlier measurements "
                f"from {low:g} to {high:g}; if their units differ, convert them, and otherwise "
                "state the unit in the column's name",
                DataWarning,
            )

    def _compare_titles(self, columns: Columns, names: Sequence[str]) -> None:
        """A unit in a title may be that of any column of its kind."""
        units = {name: own.unit for name in names if (own := self.as_stated(name))}
        for unit in columns.noted.sure or self.noted:
            rivals = {name: own for name, own in units.items() if _are_of_one_kind(own, unit)}
            if rivals and not any(_are_same(own, unit) for own in rivals.values()):
                name, counted = next(iter(rivals.items()))
                warn(
                    f"{columns.sheet.source}: a title states {unit}, but the numbers of "
                    f"{name!r} count in {counted}; if they are in {unit}, convert them",
                    DataWarning,
                )

    def _compare_marks(self, columns: Columns, names: Sequence[str]) -> None:
        """Beside a file with decimal commas, 2.400 in another may be thousands."""
        if columns.decimal or columns.sheet.is_frame or columns.sheet.delimiter == ",":
            return
        self.has_decimal_commas |= columns.marks == {","}
        cells = (cell for name in names if not columns.marks for cell in columns.sample(name))
        doubtful = next(
            (str(cell) for cell in cells if is_ambiguous(cell) and "." in str(cell)), ""
        )
        self.assumed_decimal = self.assumed_decimal or doubtful
        if self.has_decimal_commas and (
            doubtful or (columns.marks == {","} and self.assumed_decimal)
        ):
            raise InputError(
                f"{columns.sheet.source}: one file has decimal commas, so {self.assumed_decimal!r} "
                "in another may be thousands; name the mark, with --decimal . or --decimal ,"
            )

    def _compare_notes(self, columns: Columns) -> None:
        """Each file must name something that the other does not, and one of them a sure unit."""
        own, known = columns.noted, NotedUnits(self.noted, self.doubtful)
        ours, theirs = _unshared(own, known), _unshared(known, own)
        if ours and theirs and {*ours, *theirs} & {*own.sure, *known.sure}:
            _warn_if_unlike(", ".join(ours), ", ".join(theirs), columns.sheet.source)
        self.noted, self.doubtful = self.noted or [*own.sure], self.doubtful or [*own.doubtful]

    def _key(self, name: str, beside: Container[str]) -> str:
        """Under which the earlier files had it. T and t may be two columns, or one."""
        known = [own for own in self.stated | self.examples if own == name or own not in beside]
        return known[places[0]] if (places := places_of(name, known)) else name


def _size(cell: Cell) -> float:
    return min(map(abs, readings(cell).values()), default=0.0)


def _unshared(noted: NotedUnits, other: NotedUnits) -> list[str]:
    theirs = *other.sure, *other.doubtful
    return [a for a in (*noted.sure, *noted.doubtful) if not any(_are_same(a, b) for b in theirs)]


def _warn_if_unlike(own: str, known: str, where: str) -> None:
    if not _are_same(known, own):
        warn(
            f"{where} is headed {own!r}, and the earlier measurements {known!r}, but their "
            "numbers count alike; if they should not, convert them, or put what differs into "
            "a column",
            DataWarning,
        )


def _are_of_one_kind(unit: str, other: str) -> bool:
    are_degrees = {plain_spelling(unit), plain_spelling(other)} <= {"c", "f", "k"}
    return are_degrees or unit_ratio(unit, other) is not None


def _are_same(unit: str, other: str) -> bool:
    return plain_spelling(unit) == plain_spelling(other) or unit_ratio(unit, other) == 1
