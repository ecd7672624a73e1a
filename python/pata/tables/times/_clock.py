"""Reads a column of times alike in every file of a study."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

import numpy as np

from pata.support import (
    DAY,
    SECOND,
    Array,
    DataWarning,
    Ticks,
    is_dotted,
    offset_of,
    warn,
    write_durations,
    write_stamps,
)
from pata.tables._numbers import readings
from pata.tables.times._column import PERIODS, TimeColumn
from pata.tables.times._disguises import (
    require_no_disguise,
    require_no_lost_days,
    require_no_nights,
    require_no_other_clock,
    warn_of_split_hours,
)
from pata.tables.times._headings import TYPED_AS_HOURS, are_typed_as_hours
from pata.tables.times._later_stamps import (
    median_step,
    warn_of_hidden_change,
    warn_of_other_order,
    warn_of_years_as_days,
)
from pata.tables.times._stopwatch import Earlier
from pata.tables.times._summer_time import in_utc, leads_between, local_time

Form = Literal["numbers", "durations", "stamps", "mixed"]
EPOCH = 1e9  # Numbers beyond this count from 1970, and not from the start of a run.
_OTHER_UNIT = 30  # times the step: half of what parts minutes from seconds
_OTHER_PREFIX = 500  # and half of what parts seconds from milliseconds
_SPARSE_PLAN = 10  # rows, which may just be the moments at which something changes
_READ_AGAIN = "make the study again from all your files at once"


class Times(NamedTuple):
    values: Array  # Stamps and durations are in seconds.
    form: Form
    period: float | None = None  # after which their clock may show zero again
    unit: float | None = None  # in seconds, of numbers that were stamps or durations

    def as_numbers(self, unit: float) -> "Times":
        return Times(self.values / unit, "numbers", self.period and self.period / unit, unit)

    def as_durations(self, unit: float) -> "Times":
        period = self.period and round(self.period * unit)
        return Times((self.values * unit).round(9), "durations", period)


@dataclass
class Clock:
    """What the files so far have settled about one column. A study stores it."""

    form: Form | None = None
    example: str = ""  # the first stamp or duration, as it was written
    # The earliest stamp of the first file, in nanoseconds since 1970, under each order of day,
    # month and year that is still possible. All the times read so far hold under each of them.
    origins: dict[str, int] = field(default_factory=dict)
    counts_from_midnight: bool = False  # before that stamp, so that times of day fit in
    # The orders that a table's files allow between them, for each style of stamps.
    foreseen: dict[str, list[str]] = field(default_factory=dict)
    has_offsets: bool = False
    span: list[int] = field(default_factory=list)  # the earliest and latest stamp, from the origin
    curve_spans: dict[str, list[float]] = field(default_factory=dict)  # by system, in seconds
    zone: str | None = None  # whose summer time the local times have shown
    lead: int | None = None  # of the origin over UTC in that zone
    short_form: str | None = None  # what 12:30 means: "h:mm" or "mm:ss"
    is_short_form_assumed: bool = False
    shown_by: str = ""  # a cell of the file that has shown that form
    shown_step: float = 0.0  # and that file's usual step
    unit: float | None = None  # of bare numbers, in seconds, if the first table has stated it
    usual_step: float = 0.0  # of the last measured times
    open_end: float | None = None  # These two are those of `Earlier`.
    open_date: str = ""

    @property
    def earlier(self) -> Earlier:
        return Earlier(bool(self.origins), self.open_end, self.open_date)

    def time_of_day(self, seconds: float) -> float:
        """Of a moment, in seconds, on the clock that the first stamp was read from."""
        ticks = next(iter(self.origins.values()), 0) + round(seconds * SECOND)
        if self.zone and self.lead is not None:
            return local_time(ticks - self.lead, self.zone) % DAY / SECOND
        return (ticks + offset_of(self.example)) % DAY / SECOND

    @property
    def may_have_dates(self) -> bool:
        return self.form is None or bool(self.origins) or self.open_end is not None

    def foresee(self, column: TimeColumn) -> None:
        """Takes note of what a later file shows, so that it holds for the earlier ones too."""
        if column.has_durations:
            self._note_evidence(column)
            self.short_form = self.short_form or column.short_form()
            return
        ticks, style = column.stamps.ticks, _style(column.texts[0])
        orders = column.likely_orders([*ticks], trusts_custom=False)
        self.foreseen[style] = [own for own in self.foreseen.get(style, orders) if own in orders]
        self.zone = self.zone or column.zone(ticks[orders[0]])

    def read(self, column: TimeColumn) -> Times:
        columns, name = column.columns, column.name
        if self.form is None:
            self.unit = column.unit_seconds or self.unit
        if not column.is_asked:
            warn_of_split_hours(column)
        is_like_earlier = self.form == "numbers" and readings(columns.first_cell(name))
        if not column.holds_times or (is_like_earlier and not (self.unit and column.has_durations)):
            if column.is_of_log or not column.is_asked:
                require_no_disguise(column)
            times = Times(columns.numbers(name), "numbers")
        else:
            if not column.is_asked:
                self._settle_stopwatch(column)
            times = self._durations(column) if column.has_durations else self._stamps(column)
        if converted := self._like_earlier(times, column):
            return converted
        if column.is_asked:
            self._warn_of_plan(column, times)
        return times

    def note(self, times: Times, source: str) -> None:
        """These times have been measured."""
        form, step = times.form, median_step(times.values) or self.usual_step
        is_mixed = self.form is not None and (self.form == "numbers") != (form == "numbers")
        earlier, self.usual_step = self.usual_step or step, step
        differs = max(step, earlier) > _OTHER_UNIT * min(step, earlier)
        if differs and is_mixed:
            warn(
                f"{source} steps by {step:g} and the earlier times by {earlier:g}, as numbers "
                "beside stamps or durations count as seconds; if they are not, write all alike",
                DataWarning,
            )
        self.form = form if self.form in (None, form) else "mixed"

    def warn_of_other_step(self, times: Times, source: str) -> None:
        """Of a new log or a plan in bare numbers. A plan may well be somewhat coarser."""
        step, usual = median_step(times.values), self.usual_step
        is_far = max(step, usual) > _OTHER_PREFIX * min(step, usual) > 0
        if is_far and times.form == "numbers" and len(times.values) > _SPARSE_PLAN:
            warn(
                f"{source} steps by {step:g}, and the measured logs by {usual:g}; if its times "
                "have another unit, convert them",
                DataWarning,
            )

    def note_curves(self, curves: Sequence[Array]) -> None:
        """These have been measured. Their shortest step counts, as curves are often uneven."""
        steps = np.concatenate([np.diff(np.unique(own)) for own in curves])
        self.usual_step = float(steps.min()) if len(steps) else self.usual_step

    def note_span(self, system: str, seconds: Array) -> None:
        ends = [*self.curve_spans.get(system, ()), float(seconds.min()), float(seconds.max())]
        self.curve_spans[system] = [min(ends), max(ends)]

    def rounded(self, seconds: Array) -> Array:
        """Points of a grid, without digits that nobody would write."""
        units = [DAY / SECOND] * (self.form == "stamps" and len(self.example) <= len("01 Mar 2024"))
        units += [10.0**-digits for digits in range(10)]
        spacing = np.diff(np.unique(seconds)).min(initial=np.inf)
        unit = next((unit for unit in units if unit <= spacing), units[-1])
        return np.round(seconds / unit) * unit if np.isfinite(spacing) else seconds

    def write(self, seconds: Array) -> list[str]:
        """In the form of the first file."""
        ticks = np.round(seconds * SECOND).astype(np.int64)
        if self.form == "durations":
            return write_durations(ticks, has_minutes_first=self.short_form == "mm:ss")
        order, origin = next(iter(self.origins.items()))
        zone = None if self.lead is None else self.zone
        return write_stamps(origin - (self.lead or 0) + ticks, self.example, order, zone)

    def _like_earlier(self, times: Times, column: TimeColumn) -> Times | None:
        """A stated unit links plain numbers to durations, and to the stamps of a log."""
        if self.form in (None, "numbers"):
            is_later_log = self.form and column.is_of_log and times.form == "stamps"
            is_linked = times.form == "durations" or is_later_log
            return times.as_numbers(self.unit) if self.unit and is_linked else None
        is_brief = times.form == "numbers" and times.values.max(initial=0) < EPOCH
        unit = column.unit_seconds or self.unit
        return times.as_durations(unit) if unit and is_brief else None

    def _warn_of_plan(self, column: TimeColumn, times: Times) -> None:
        """Of times to predict at that may count in another unit than the measured ones."""
        step, usual, are_numbers = (
            median_step(times.values),
            self.usual_step,
            times.form == "numbers",
        )
        differs = max(step, usual) > _OTHER_UNIT * min(step, usual) > 0
        is_epoch = are_numbers and times.values.min(initial=np.inf) > EPOCH
        if are_numbers and self.form in ("stamps", "durations"):
            is_brief = 0 < times.values.max(initial=0) < usual  # All of it lies within one step.
            is_odd = is_brief or (differs and (step < usual or is_epoch))
            if not (is_odd or "minutes or hours" in column.hints):
                return
            text = "counts as seconds, as the measured times do; write any other unit, as in 5 min"
        elif self.form == "numbers" and differs and (is_epoch or not are_numbers):
            text = (
                f"is among times that step by {step:g}, and the measured ones step by {usual:g}; "
                "stamps and durations count as seconds, so write these as the measured ones are"
            )
        else:
            return
        warn(str(column.fault(int(times.values.argmax()), text)), DataWarning)

    def _settle_stopwatch(self, column: TimeColumn) -> None:
        if self.open_end is not None and column.has_durations:
            # The earlier times hold for a stopwatch too.
            self.form, self.origins = "durations", {}
        if column.dated and "clock" not in column.hints:
            self.open_end, self.open_date = column.dated.times.left_open(column.earlier)
        else:
            self.open_end, self.open_date = None, ""

    def _note_evidence(self, column: TimeColumn) -> None:
        if not self.short_form and (form := column.short_form()):
            self.shown_by = max((column.texts[row] for row in column.short_rows), key=len)
            self.shown_step = median_step(column.seconds(form))

    def _warn_of_borrowed_form(self, column: TimeColumn) -> None:
        """If the other one fits the steps better. And a spreadsheet cuts the hours off a log's
        stamps just where they have fractions.
        """
        steps = {form: median_step(column.seconds(form)) for form in PERIODS}
        is_stray = bool(self.shown_step and min(steps.values())) and self.short_form != min(
            steps, key=lambda form: abs(np.log(steps[form] / self.shown_step))
        )
        if is_stray or (column.is_of_log and re.search("[.,]", self.shown_by)):
            text = (
                f"was read as {self.short_form}, as {self.shown_by!r} in another file is; put h:mm "
                "or mm:ss into the column's name, or write it in full, as in 0:12:30"
            )
            warn(str(column.fault(column.short_rows[0], text)), DataWarning)

    def _durations(self, column: TimeColumn) -> Times:
        shown, rows = column.short_form(), column.short_rows
        if shown and self.is_short_form_assumed and shown != self.short_form:
            raise column.fault(
                rows[0],
                "is minutes and seconds, but the earlier times were read as hours and minutes; "
                f"{_READ_AGAIN} or, if they were hours, write these in full, as in 0:12:30",
            )
        if rows and not (shown or self.short_form):
            text = (
                "is ambiguous, and was read as hours and minutes; put h:mm or mm:ss into the "
                "column's name, or write it in full, as in 0:12:30"
            )
            warn(str(column.fault(rows[0], text)), DataWarning)
            self.is_short_form_assumed = True
        if rows and self.shown_by and not (shown or column.is_asked):
            self._warn_of_borrowed_form(column)
        self._note_evidence(column)
        form = shown or self.short_form or "h:mm"
        self.example = self.example or column.texts[0]
        named = column.hints & PERIODS.keys()
        self.short_form = self.short_form or (
            form if rows else min(named) if len(named) == 1 else None
        )
        values = column.seconds(form)
        require_no_other_clock(column)
        if (
            "mm:ss" in (*column.hints, self.short_form) or column.unit_seconds
        ) and not column.is_asked:
            full = values * [str(own).count(":") == 2 for own in column.columns.cells(column.name)]
            if are_typed_as_hours(column.columns, column.name, full, self.short_form):
                warn(str(column.fault(int(full.argmax()), TYPED_AS_HOURS)), DataWarning)
        if column.takes_dates:
            require_no_lost_days(column)
            require_no_nights(column)
        period = PERIODS[form if len(rows) == len(values) else "h:mm"]
        is_cyclic = ":" in column.texts[0] and values.min() >= 0 and values.max() < period
        return Times(values, "durations", period if is_cyclic else None)

    def _stamps(self, column: TimeColumn) -> Times:
        if is_first := not self.origins:
            self.example, self.has_offsets = column.texts[0], column.stamps.has_offsets
            self.counts_from_midnight = column.dates_beside is not None
        elif column.stamps.has_offsets != self.has_offsets:
            raise column.fault(
                0,
                f"cannot be compared with the earlier {self.example!r}, as only one of them has "
                "an offset from UTC; write both with one, or both without",
            )
        zones = {re.sub(r".*\d ?", "", own) for own in (self.example, column.texts[0])}
        if "CST" in zones and not all(re.fullmatch("[ECMP][SD]T", own) for own in zones):
            text = "meets another zone, and CST counts as US Central time; for China write +08:00"
            warn(str(column.fault(0, text)), DataWarning)
        ticks, origin = self._settled(column)
        if not (is_first or column.named_order or column.hints & self.origins.keys()):
            if abs(int(ticks[0]) - origin) > 300 * DAY:
                warn_of_years_as_days(column, self.example)
            warn_of_other_order(column, ticks, [origin + end for end in self.span])
        self.zone = self.zone or column.zone(ticks)
        if self.has_offsets or not self.zone:
            if self.span and not (self.has_offsets or "UTC" in column.hints):
                warn_of_hidden_change(column, [origin + end for end in self.span], ticks)
            since = [*self.span, int(ticks.min()) - origin, int(ticks.max()) - origin]
            self.span = [min(since), max(since)]
            return Times((ticks - origin) / SECOND, "stamps")
        if (steady := in_utc(ticks, self.zone)) is None:
            raise column.fault(
                0,
                "begins times that are ambiguous, as summer time begins or ends among them; add "
                "their offsets from UTC in every file, as in 2024-10-27 02:30:00+01:00",
            )
        earliest = int(steady.argmin())
        if is_first and not self.counts_from_midnight:
            # The earliest moment need not have the lowest stamp.
            later = int(ticks[earliest]) - origin
            self.origins = {order: own + later for order, own in self.origins.items()}
            origin += later
        if self.lead is None:  # It is chosen so that the times read so far stay as they are.
            leads = {int(ticks[earliest] - steady[earliest])}
            if self.span:
                leads = leads_between(origin + self.span[0], origin + self.span[1], self.zone)
            if len(leads) != 1:
                raise column.fault(
                    0,
                    "begins times that show summer time, which the earlier stamps were read "
                    f"without; {_READ_AGAIN}, or write all stamps with their offsets from UTC",
                )
            self.lead = leads.pop()
        return Times((steady + self.lead - origin) / SECOND, "stamps")

    def _settled(self, column: TimeColumn) -> tuple[Ticks, int]:
        """The stamps and the origin, under an order of the dates that leaves no doubt."""
        ticks = column.stamps.ticks
        unit = DAY if self.counts_from_midnight else 1
        origins = self.origins or {o: int(own.min()) // unit * unit for o, own in ticks.items()}
        allowed = [o for o in ticks if o in self.foreseen.get(_style(column.texts[0]), ())] or [
            *ticks
        ]
        orders = [order for order in allowed if order in origins]
        named = {column.named_order} if column.named_order else column.hints & ticks.keys()
        has_times = ":" in column.texts[0] and ":" in self.example
        is_written_alike = column.is_dotted == is_dotted(self.example)
        is_written_alike &= not has_times or _style(column.texts[0]) == _style(self.example)
        if not orders and is_written_alike and column.is_dotted:
            raise column.fault(
                0,
                f"has its day in another place than {self.example!r} was read with; {_READ_AGAIN}",
            )
        # An instrument may write its dates in another order than the lab does.
        shown = column.likely_orders([*ticks], trusts_custom=False)
        if not {*shown} & {*orders}:
            allowed, orders = shown, []
        if orders and is_written_alike and (not named or named & origins.keys()):
            orders = column.likely_orders(orders)
            pairs = [(ticks[order], origins[order]) for order in orders]
            origins = {order: origins[order] for order in orders}
        else:
            orders = column.likely_orders(allowed)
            pairs = [(ticks[a], origins[b]) for a in orders for b in origins]
        for row in np.flatnonzero(np.ptp([own - origin for own, origin in pairs], axis=0))[:1]:
            is_own = np.ptp([own[row] for own, _ in pairs]) > 0
            fault = "is" if is_own else f"cannot be compared with {self.example!r}, which is"
            flags = " or ".join(f"--dates {order}" for order in (orders if is_own else origins))
            # The flag would hold for the dates with dots too.
            way = f"with {flags}" if is_written_alike else "with mm/dd/yyyy or such in its name"
            raise column.fault(
                row,
                f"{fault} ambiguous, as no date shows which part is the day; say so {way}, or "
                "write all dates as 2024-03-01",
            )
        self.origins = origins
        return pairs[0]


def _style(stamp: str) -> str:
    """Dates that are written otherwise may have another order too."""
    return (
        "dots" if is_dotted(stamp) else "halves" if re.search(r"(?i)[ap]\.?m\b", stamp) else "other"
    )
