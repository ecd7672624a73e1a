"""Holds the files of a study to the same units, as far as they state them."""

from collections.abc import Container, Sequence
from copy import deepcopy
from dataclasses import dataclass, field, replace
from fractions import Fraction
from typing import Self

from pata.support import DataWarning, InputError, Record, places_of, warn
from pata.tables._cells import NotedUnits
from pata.tables._columns import Columns
from pata.tables._numbers import (
    is_ambiguous,
    is_missing,
    is_percentage,
    readings,
    without_percent_sign,
)
from pata.tables.units._heading import Heading
from pata.tables.units._scale import Scale, compare_scales, scale_of
from pata.tables.units._spelling import (
    are_of_one_kind,
    has_unknown_unit,
    is_clock,
    is_symbol,
    is_unit,
    unit_in_name,
)
from pata.tables.units._titles import (
    declared_by_one,
    warn_of_other_titles,
    warn_of_titles_unlike_columns,
)
from pata.tasks import CLOCKS, Notation, Notations, unit_ratio


@dataclass
class Units:
    """What the files so far have shown. The first to show a thing settles it."""

    scales: dict[str, Scale] = field(default_factory=dict)  # by column
    notations: Record = field(default_factory=dict)  # that of `Notations`
    noted: NotedUnits = field(default_factory=NotedUnits)
    has_decimal_commas: bool = False
    assumed_decimal: str = ""  # such as 2.400, where its file did not show the mark

    @classmethod
    def from_record(cls, record: Record) -> Self:
        scales = {name: Scale.from_record(own) for name, own in record.get("scales", {}).items()}
        noted = NotedUnits(*record.get("noted", ()))
        return replace(cls(**deepcopy(record)), scales=scales, noted=noted)

    @property
    def record(self) -> Record:
        scales = {name: own.record for name, own in self.scales.items()}
        return deepcopy(vars(self)) | {"scales": scales, "noted": [*map(list, self.noted)]}

    @property
    def of_cells(self) -> Notations:
        return Notations(self.notations)

    def as_stated(self, name: str) -> Notation | None:
        """The unit of a column's bare numbers, by a line or column of units, or by its name."""
        is_scaled = self._scale(name).factor not in (None, "x1")
        unit = "" if is_scaled else self._heading(name).unit
        return Notation(unit, " ", is_evident=True, is_stated=True) if unit else None

    def of_all(self, names: Sequence[str]) -> Notations:
        """Whether the cells carry them or not."""
        found = Notations({})
        for name in names:
            if own := self.of_cells.get(name) or self.as_stated(name):
                found[name] = own
        return found

    def of_suffixes(self, names: Sequence[str]) -> dict[str, str]:
        """The units by `of_all`, and otherwise what may be one, as in `hold_min` or `q (MGD)`."""
        every, said = self.of_all(names), {name: self._heading(name).said for name in names}
        units = {name: own.unit if (own := every.get(name)) else said[name] for name in names}
        return {n: own for n, own in units.items() if is_unit(own) or (own and has_unknown_unit(n))}

    def note(self, name: str, of_cells: Notation) -> None:
        """A column counts in its stated unit, whatever its cells are in."""
        stated, named, notation = self.as_stated(name), unit_in_name(name), of_cells
        others = [self._heading(name).bare_stated, named.unit if named else ""]
        if stated and unit_ratio(of_cells.unit, stated.unit):
            is_same = unit_ratio(of_cells.unit, stated.unit) == 1 and of_cells.unit not in CLOCKS
            notation = replace(stated, unit=of_cells.unit, gap=of_cells.gap) if is_same else stated
        elif (
            (stated and stated.unit not in (*"ACF",))
            or (stated and are_of_one_kind(stated.unit, of_cells.unit))
            or has_unknown_unit(name)
            or any(unit_ratio(of_cells.unit, other) not in (None, 1) for other in others)
        ):
            notation = replace(of_cells, is_evident=False)
        self.of_cells[name] = notation
        if not is_clock(notation.unit):
            self.scales[name] = self._scale(name).completed_by(Scale(notation.unit))

    def is_in_percent(self, name: str) -> bool:
        return self._scale(self._key(name, ())).is_in_percent

    def percent_of(self, name: str) -> Fraction | None:
        """What 1% is in a column: a hundredth if its cells show the sign, and 1 if its heading."""
        if self.is_in_percent(name):
            return Fraction(1, 100)
        return Fraction(1) if self._heading(name).is_in_percent else None

    def forget_sizes(self) -> None:
        self.scales = {name: replace(own, sizes=None) for name, own in self.scales.items()}

    def admit(
        self,
        columns: Columns,
        *,
        labels: Container[str],
        axes: Container[str],
        settings: Container[str],
    ) -> Columns:
        """Compares a file with the earlier ones, and gives it their units where it states none.

        axes: the columns along which curves or logs were measured.
        """
        names, source = (
            [name for name in columns.places if name not in labels],
            columns.sheet.source,
        )
        warn_of_other_titles(columns.noted, self.noted, source)
        lone = declared_by_one(columns.noted, self.noted) if self.scales else set()
        pairs = zip(self.noted, columns.noted, strict=True)
        self.noted = NotedUnits(*([*dict.fromkeys([*a, *b])] for a, b in pairs))
        self._compare_marks(columns, names)
        headings = dict(columns.headings)
        for name in names:
            key, heading = self._key(name, columns.places), columns.heading(name)
            if columns.sheet.bulk is None and self._counts_percent(key):
                columns = _without_signs(columns, name)
            self._compare(columns, name, key, is_axis=name in axes, is_setting=name in settings)
            is_bare = is_missing(heading.stated or "") and not self.of_cells.get(key)
            if is_bare and (unit := self.scales[key].unit):
                headings[columns.places[name]] = replace(heading, stated=unit, is_borrowed=True)
        keys = (self._key(name, columns.places) for name in names)
        units = {key: unit for key in keys if (unit := self._unit_said(key))}
        where = source if columns.noted.sure else "an earlier file"
        warn_of_titles_unlike_columns(
            columns.noted.sure or self.noted.sure, units, where, lone=lone
        )
        return replace(columns, headings=headings)

    def _counts_percent(self, name: str) -> bool:
        """Whether its heading has the sign, and its bare numbers are too large for shares."""
        sizes = self._scale(name).sizes
        return self.percent_of(name) == 1 and sizes is not None and sizes.largest > 1

    def _compare(
        self, columns: Columns, name: str, key: str, *, is_axis: bool, is_setting: bool
    ) -> None:
        heading, known = columns.heading(name), self._scale(key)
        own = scale_of(columns, name, self.of_cells.get(name))
        where = f"{columns.sheet.source}, column {heading.name!r}"
        named, known_name = unit_in_name(heading.name), unit_in_name(key)
        if named and known_name and unit_ratio(named.unit, known_name.unit) not in (None, 1):
            raise InputError(f"{where} is in another unit than {key!r}; convert its numbers")
        is_converted = is_setting or (is_axis and not heading.unit_seconds)
        # Without a line of units, it is that of the cells' format.
        if is_converted and not heading.stated and unit_ratio(own.unit or "", heading.unit):
            own = replace(own, unit=None, sizes=None)
        if replace(heading, stated=(said := own.unit or own.conditions)).contradicts_name:
            warn(
                f"{where} is said to be in {said}, unlike its name; its numbers count as they "
                "stand, so correct whichever is wrong",
                DataWarning,
            )
        # Under a name with %, only suggestions and frames made from workbooks hold shares.
        shares = int(is_setting or columns.sheet.is_frame) if heading.is_in_percent else 2
        compare_scales(
            own, known, heading, where, is_axis=is_axis, is_setting=is_setting, shares=shares
        )
        if is_axis and own.sizes and own.sizes.are_amounts:  # A clock converts those.
            own = replace(own, sizes=None)
        self.scales[key] = known.completed_by(own)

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

    def _scale(self, name: str) -> Scale:
        return self.scales.get(name, Scale())

    def _heading(self, name: str) -> Heading:
        return Heading(name, self._scale(name).unit)

    def _unit_said(self, name: str) -> str:
        """Known or not."""
        said = self._heading(name).said or self._scale(name).conditions or ""
        return said if is_unit(said) or is_symbol(said) else ""

    def _key(self, name: str, beside: Container[str]) -> str:
        """Under which the earlier files had it. T and t may be two columns, or one."""
        known = [own for own in self.scales if own == name or own not in beside]
        return known[places[0]] if (places := places_of(name, known)) else name


def _without_signs(columns: Columns, name: str) -> Columns:
    """If all its numbers have the percent sign."""
    numbers = [*filter(readings, columns.sample(name))]
    if not (numbers and all(map(is_percentage, numbers))):
        return columns
    return columns.with_cells(name, without_percent_sign)
