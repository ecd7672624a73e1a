"""What the headings of columns say about dates and times."""

import re
from collections.abc import Sequence
from dataclasses import replace

from pata.support import Array, DataWarning, InputError, is_duration, warn
from pata.tables._cells import Cell, HoursAndMinutes, text_of
from pata.tables._columns import Columns
from pata.tables._numbers import readings
from pata.tasks import SHORT_FORMS

_IN_HEADING = {
    "day-first": r"dd?\Wmm?\Wyy",
    "month-first": r"mm?\Wdd?\Wyy",
    "year-first": r"yy\Wmm\Wdd",
    "h:mm": r"\b(hh?|hours?|hrs?|std):(mm?|mins?)\b(?!:)",
    "mm:ss": r"(?<!:)\b(mm?|mins?):(ss?|se[ck]s?)\b",
    "h:mm:ss": r"h:mm?:s",
    "hhmmss": r"(?<![a-z])hhmmss",
    "hhmm": r"(?<![a-z])hhmm(?![a-z])",
    # On its own, h.mm is rather a height in millimetres.
    "hh.mm": r"(?<![a-z])(?!^h\.mm)(hh?|hours?|hrs?)\.(mm|mins?)(?![a-z.^⁻-])",
    "mm.ss": r"(?<![a-z.:/])((mm?|mins?)[.,'](ss?|secs?)|dd?\.hh)\b(?![-^⁻])",
    "mmss": r"(?<![a-z])(mmss|hmm)(?![a-z])",
    "elapsed": r"elapsed|stopwatch|duration|run ?time|relative|\b(since|after)\b(?! midnight)",
    "clock": r"clock|time.?of.?day|uhrzeit",
    "minutes or hours": r"(?<![a-z])(min(ute)?s?|h|hrs?|hours?)(?![a-z\d:/])",
    "UTC": r"(?<![a-z])(utc|gmt|zulu)(?![a-z])",
    "a count": r"(?<![a-z])([kmg]?hz|[muµμn]s|micros?|millis?|counts?|ticks|cycles|steps)(?![a-z])",
}
# Such as dd:hh:mm and mm:ss:cc, whose cells look like hours, minutes and seconds.
_OTHER_CLOCK = re.compile(
    r"(?<![a-z:])((d+|days?):(h+|hrs?)(:\w+)*|(m+|min):(s+|sec):\w+|(s+|sec):(ms|c+|f+))\b"
)
_COUNTDOWN = re.compile(r"(?i)remain|count.?down|left|timer|until|to.?(go|end)|rest")
_OF_PANDAS = re.compile(r"-?\d+ days \+?\d")
WITHOUT_COLONS = {"hhmmss", "hhmm", "hh.mm"}
TITLE_OF_DATES = re.compile(r"(date|datum|fecha)\W*([dmy]{2}|$)")
TITLE_OF_DAYS = re.compile(rf"{TITLE_OF_DATES.pattern}|(day|tag)\W*$")
TITLE_WITH_DATE = re.compile(r"(?<![a-z])(date|fecha)\b|(?<!above )(?<!below )(?<!from )datum")
TITLE_WITH_DAY = re.compile(r".*(?<![a-z])(days?|tage?)(?![a-z])")
TITLE_OF_DAY_COUNTS = re.compile(r"doy|j(ulian)?[ _]?day|day[ _]?of[ _]?year")
TITLE_OF_HOURS = re.compile(r"(hours?|hr(mn)?|stunde)( of day| ?\(\w+\))?\W*$")
TITLE_OF_HALVES = re.compile(r"am\W?pm")
TITLE_OF_TIMES = re.compile(r"(time|clock|(uhr)?zeit|heure|h?ora|tijd|tid)\b|$")
TYPED_AS_HOURS = (
    "was read as hours, minutes and seconds, though the column is headed as minutes or seconds; a "
    "spreadsheet takes a typed 1:30 for 1:30:00, so type 0:01:30 if you mean that"
)


def are_typed_as_hours(
    columns: Columns, name: str, seconds: Array, earlier: str | None = None
) -> bool:
    """Whether full times under a heading of minutes look like a spreadsheet's misreading.

    earlier: what 12:30 meant in the files before it.
    """
    is_shown_short = any(isinstance(cell, HoursAndMinutes) for cell in columns.sample(name))
    heading, is_named = columns.heading(name), "mm:ss" in hints_of(columns, name)
    is_named |= is_shown_short and (earlier == "mm:ss" or heading.unit_seconds == 1)
    shows_no_seconds = is_named and is_shown_short
    long = seconds[seconds >= (60 if shows_no_seconds else 3600)]
    is_of_minutes = is_named or (heading.unit_seconds == 60 and not heading.is_borrowed)
    if any(_OF_PANDAS.match(str(cell)) for cell in columns.sample(name)):  # Nobody typed those.
        return False
    return bool(is_of_minutes and len(long) and not (long % 60).any())


def is_part_of_stamp(title: str) -> bool:
    """Whether it is one by which a date and a time in two columns find each other."""
    return bool(TITLE_OF_DATES.match(title.casefold())) or title.casefold() == "time"


def names_dates(columns: Columns, name: str) -> bool:
    """Whether its title is one such as `Day`, `Test date` or `Date (UTC)`."""
    title = columns.title(name).casefold()
    return bool(TITLE_OF_DAYS.match(title) or TITLE_WITH_DATE.search(title))


def hints_of(columns: Columns, name: str) -> set[str]:
    heading = columns.heading(name).text
    return {key for key, form in _IN_HEADING.items() if re.search(form, heading)}


def require_known_clock(columns: Columns, name: str) -> None:
    form = _OTHER_CLOCK.search(columns.heading(name).text)
    if form and any(":" in str(cell) for cell in columns.sample(name)):
        raise InputError(
            f"{columns.sheet.source}, column {columns.title(name)!r}: pata does not read times as "
            f"{form[0]}; write them as 26:30:00.5 or 1d 02:30:00, or as numbers in one unit, under "
            "a name that says so"
        )


def require_no_countdown(columns: Columns, name: str) -> None:
    """Of times that fall, which would pass for those of a log that is listed newest first."""
    if _COUNTDOWN.search(columns.title(name)):
        raise InputError(
            f"{columns.sheet.source}, column {columns.title(name)!r} seems to count down; give the "
            "time since the start, under another name"
        )


def warn_of_own_clocks(columns: Columns, name: str, signals: Sequence[str]) -> None:
    """A logger with several rates puts a column of times before each channel."""
    first, places = columns.places[name], {columns.places.get(own) for own in signals}
    stem = re.split(r"[\W_\d]", columns.title(name).casefold())[0]
    for place, title in enumerate(map(text_of, columns.header or ())):
        is_between = place > first and {place - 1, place + 1} <= places and place not in places
        if stem and is_between and title.casefold().startswith(stem):
            own = replace(columns, places={name: place}).sample(name)
            if own != columns.sample(name):
                warn(
                    f"{columns.sheet.source}: all channels count at the times of "
                    f"{columns.title(name)!r}, and {title!r} differs from those; if it belongs to "
                    "the channel after it, merge the channels by time",
                    DataWarning,
                )


def short_forms_of(columns: Columns, name: str) -> set[str]:
    """What a column's name or unit says of 12:30. Its first part counts in a stated unit, unless
    other cells do, as in 30, 45 min and 1:00.
    """
    named = hints_of(columns, name) & {*SHORT_FORMS}
    heading = columns.heading(name)
    unit = None if heading.is_borrowed else heading.unit_seconds
    if unit and any(map(_is_counted, columns.sample(name))):
        return named
    return named or {form for form, own in (("h:mm", [3600]), ("mm:ss", [60, 1])) if unit in own}


def _is_counted(cell: Cell) -> bool:
    return any(readings(cell).values()) or (":" not in str(cell) and is_duration(str(cell)))


def require_no_dotted_times(columns: Columns, name: str, *, is_time: bool) -> None:
    """Under a heading of a clock's form, 1.30 is no decimal. Only a time's reader knows it."""
    hints = hints_of(columns, name)
    if not hints & {"h:mm", "mm:ss", "mm.ss", "mmss", *WITHOUT_COLONS} or (
        is_time and hints & WITHOUT_COLONS
    ):
        return
    is_packed = hints & {"hhmm", "hhmmss", "mmss"}
    for cell in columns.sample(name):
        if any(value >= 100 if is_packed else value % 1 for value in readings(cell).values()):
            raise InputError(
                f"{columns.sheet.source}, column {columns.title(name)!r}: {cell!r} would pass for "
                "a plain number; convert such times to one unit, under a name that says so"
            )
