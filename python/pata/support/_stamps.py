"""Turns the texts of time stamps and durations into nanoseconds, and back.

pandas does the parsing, always with an explicit format: left to itself, it takes 01.03.2024 for
the third of January.
"""

import re
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas
from numpy.typing import NDArray

from pata.support._errors import InputError

Ticks = NDArray[np.int64]  # nanoseconds
Fault = Callable[[int, str], InputError]  # from a row, and what is wrong with its cell
SECOND, HOUR, DAY = 10**9, 3600 * 10**9, 86400 * 10**9
_YEARS = 1899, 2150  # Spreadsheets count from the first, and a difference must fit into 64 bits.
_UNREADABLE = (
    "is neither a number nor a time such as 7 d, 1:30:00 or 2024-03-01 14:30:00, "
    f"in the years {_YEARS[0]} to {_YEARS[1]}"
)
MINUTES_OR_MONTHS = "may be minutes or months; write it in min, or in days"

_TIME = (
    r"(?P<time>(?:[01]?\d|2[0-3]|24(?=[0:]+$)):[0-5]\d)(?::(?P<seconds>[0-5]\d|60)"
    r"(?:[.,:](?P<fraction>(?<!:)\d+|\d{3}))?)?\s?(?:(?P<half>[ap])\.?\s?m\.?)?"
)
_NAMED_OFFSETS = {"CET": "+01", "CEST": "+02", "MEZ": "+01", "MESZ": "+02"}
_NAMED_OFFSETS |= {"EET": "+02", "EEST": "+03", "BST": "+01"}
_NAMED_OFFSETS |= {"EST": "-05", "EDT": "-04", "CST": "-06", "CDT": "-05", "JST": "+09"}
_NAMED_OFFSETS |= {"MST": "-07", "MDT": "-06", "PST": "-08", "PDT": "-07"}
_NAMED_OFFSETS |= {"AEST": "+10", "AEDT": "+11", "NZST": "+12", "NZDT": "+13"}
_STAMP = re.compile(
    r"(?P<compact>\d{8})[T_](?P<digits>\d{4}(?:\d\d(?:\.\d+)?)?)(?P<shift>Z|[+-][\d:]{2,5})?"
    rf"|(?P<date>[^:]*?\d)(?:(?P<gap>T|_|,?\s+){_TIME}"
    rf"(?P<offset>\s?(?:Z|UTC|GMT|(?:UTC|GMT)?[+-]\d\d(?::?\d\d)?|{'|'.join(_NAMED_OFFSETS)}))?)?",
    re.IGNORECASE | re.ASCII,
)
_LOCAL_ISO = re.compile(
    r"(?:19|20)\d\d-\d\d-\d\d[T ](?:[01]\d|2[0-3])(?::\d\d(?::[0-5]\d(?:\.\d{1,9})?)?)?", re.ASCII
)
_OFFSET_ISO = re.compile(rf"{_LOCAL_ISO.pattern}(?:Z|[+-]\d\d:\d\d)", re.ASCII)
_INTERVAL = re.compile(r"[T ](\d\d?):(\d\d)(?::00)? ?- ?(\d\d?):(\d\d)$")
_SAMPLE = 50  # rows
_USUAL = re.compile(r"([\d./-]{7,9}\d) ((?:[01]\d|2[0-3]):[0-5]\d:[0-5]\d)", re.ASCII)
_RESPELT = {  # as C's ctime, file names and cameras write them, and with the time first
    re.compile(r"[A-Za-z]{3} ([A-Za-z]{3}) +(\d\d?) ([\d:.]+(?: [A-Z]+)?) (\d{4})"): r"\2 \1 \4 \3",
    re.compile(r"([\d./-]{8,10})[ _T](\d\d?)([.-])(\d\d)\3(\d\d(?:\.\d+)?)"): r"\1 \2:\4:\5",
    re.compile(r"\[(.+)\]"): r"\1",
    re.compile(r"(\d\d/?[A-Za-z]{3}/?\d{4}):(.+)"): r"\1 \2",
    re.compile(r"(\d{4})(?:年|\. ?)(\d\d?)(?:月|\. ?)(\d\d?)[日.](.*)"): r"\1-\2-\3\4",
    re.compile(r"([\d./-]{8,10} \d\d?)h(\d\d)"): r"\1:\2",
    re.compile(r"(\d{4}):(\d\d):(\d\d) (.+)"): r"\1-\2-\3 \4",
    re.compile(r"(\d\d?:[\d:.]+(?: [AP]M)?),? ([\d./-]{6,10})"): r"\2 \1",
}
_UNPADDED = re.compile(r"(.+ \d\d?):(\d\d?):(\d\d?)")  # as firmware prints them
_SPACED = re.compile(r"^(\d\d?\.) (\d\d?\.) (?=\d{4})")
_WEEKDAY = re.compile(r"^(Mon|Tue|Wed|Thu|Fri|Sat|Sun)[a-z]*\.?,? +(?=.*\d{4}|\d\d?[./-])")
_DOTTED = re.compile(r"\d\d?\.\d\d?\.\d")
_TIME_OF_DAY = re.compile(_TIME, re.IGNORECASE | re.ASCII)
_SHORT = re.compile(r"([+-]?)(\d{1,5}):([0-5]\d(?:\.\d+)?)", re.ASCII)
_CLOCK = re.compile(r"[+-]?(\d{1,4} ?(d|days?),? \+?)?\d{1,5}:[0-5]\d:[0-5]\d(\.\d+)?", re.ASCII)
_WITH_DAYS = re.compile(r"(\d{1,4})\.(\d\d:[0-5]\d:[0-5]\d(\.\d+)?)", re.ASCII)  # as in .NET
_IN_UNITS = re.compile(
    r"-?(\d{1,5}(\.\d+)? ?"
    r"(weeks?|wks?|days?|d|hours?|hrs?|h|min(ute)?s?|m|sec(ond)?s?|[mun]?s) ?)+",
    re.ASCII,
)
_CLOCK_WITH_UNIT = re.compile(
    r"(?P<first>\d{1,5})(?P<rest>(:[0-5]\d){1,2}) ?((?P<minutes>min(ute)?s?)|h|hrs?|hours?)"
)
_TWICE_IN_HOURS = re.compile(r"([\d.]+ ?h[a-z]* ?){2}")  # such as those of light and of dark
_HOURS_AND_MORE = re.compile(r"\d+ ?h ?[0-5]\d")
_LONE_M = re.compile(r"[\d.]+ ?m")  # It may be metres, minutes or months.
_PLAIN_DATES = [
    *(f"%Y{mark}%m{mark}%d" for mark in ("-", "/", ".")),
    *(
        form.replace("%b", month)
        for month in ("%b", "%B")
        for form in (
            "%d %b %Y",
            "%d. %b %Y",
            "%d-%b-%Y",
            "%d-%b-%y",
            "%d/%b/%Y",
            "%d%b%Y",
            "%b %d, %Y",
            "%b %d %Y",
        )
    ),
    *("%Y%m%d", "%Y-%m"),
]
_DATES = {
    "day-first": [f"%d{mark}%m{mark}{year}" for mark in "./-" for year in ("%Y", "%y")],
    "month-first": [f"%m{mark}%d{mark}{year}" for mark in "/-." for year in ("%Y", "%y")],
    "year-first": ["%y/%m/%d", "%y-%m-%d", "%y.%m.%d"],
}


class Stamps(NamedTuple):
    ticks: dict[str, Ticks]  # since 1970, under each order of day, month and year that fits them
    has_offsets: bool


def is_duration(text: str) -> bool:
    """A time of day without a date counts as one."""
    text = _respelt(text)
    is_other = _LONE_M.fullmatch(text) or _TWICE_IN_HOURS.fullmatch(text)
    forms = (_CLOCK, _WITH_DAYS, _SHORT, _IN_UNITS, _TIME_OF_DAY)
    return not is_other and any(form.fullmatch(text) for form in forms)


def is_time_of_day(text: str) -> bool:
    return bool(_TIME_OF_DAY.fullmatch(text))


def is_date(text: str) -> bool:
    """Without a time of day."""
    text = _bare_date(text)
    is_bare = ":" not in text and _parts(text)[0] == text and not re.fullmatch(r"[\d-]{,7}", text)
    return is_bare and any(not _days([text], order).hasnans for order in _DATES)


def is_dotted(text: str) -> bool:
    """Such as 01.03.2024."""
    return bool(_DOTTED.match(_parts(text)[0]))


def is_short(text: str) -> bool:
    """Such as 12:30, which may be hours and minutes, or minutes and seconds."""
    return bool(_SHORT.fullmatch(_respelt(text)))


def read_durations(texts: Sequence[str], fault: Fault, *, has_minutes_first: bool) -> Ticks:
    def spelt_out(text: str) -> str:
        text = _respelt(text)
        if short := _SHORT.fullmatch(text):
            sign, first, second = short.groups()
            return f"{sign}0:{first}:{second}" if has_minutes_first else f"{text}:00"
        if with_days := _WITH_DAYS.fullmatch(text):
            return with_days.expand(r"\1 days \2")
        if _CLOCK.fullmatch(text) or _IN_UNITS.fullmatch(text):
            text = re.sub(r"(?<=hr|in|ec)s", "", re.sub("w(ee)?ks?", "W", text.removeprefix("+")))
            return re.sub(r"(?<![a-z])d(?![a-z])", "days", text)
        return _of_day(match) if (match := _TIME_OF_DAY.fullmatch(text)) else ""

    lone = (row for row, text in enumerate(texts) if _LONE_M.fullmatch(text))
    if (row := next(lone, None)) is not None and span_days(texts):
        raise fault(row, MINUTES_OR_MONTHS)
    return _ticks(pandas.to_timedelta([*map(spelt_out, texts)], errors="coerce"), fault)


def span_days(texts: Sequence[str]) -> bool:
    """Whether these durations are so long that 3m beside them may be months."""
    others = [text for text in map(_respelt, texts) if is_duration(text)]
    ticks = read_durations(others, lambda *_: InputError(_UNREADABLE), has_minutes_first=False)
    is_long = ticks.any() and ticks[ticks != 0].min() >= DAY
    return bool(is_long) or any(re.search(r"(?<![a-z])[dw]", text) for text in others)


def read_stamps(texts: Sequence[str], fault: Fault) -> Stamps:
    _require_no_intervals(texts[:_SAMPLE], fault)
    # Long logs mostly have these, which need no splitting.
    for pattern in (_LOCAL_ISO, _OFFSET_ISO):
        if all(map(pattern.fullmatch, texts)):
            moments = pandas.to_datetime(texts, format="ISO8601", utc=True, errors="coerce")
            return Stamps(dict.fromkeys(_DATES, _ticks(moments, fault)), pattern is _OFFSET_ISO)
    dates, times, offsets = zip(*map(_parts, texts), strict=True)
    codes, distinct = pandas.factorize(np.array(dates, object))
    days = {order: _days(distinct, order)[codes] for order in _DATES}
    fewest = min(days.values(), key=lambda own: own.isna().sum())
    _ticks(fewest, fault)
    has_offset = np.array(offsets) != ""
    for row in np.flatnonzero(has_offset != has_offset[0])[:1].tolist():
        raise fault(row, "and the first stamp differ in having an offset from UTC; give all one")
    codes, distinct = pandas.factorize(np.array(times, object))
    rest = _ticks(pandas.to_timedelta(distinct, errors="coerce")[codes], fault)
    if has_offset[0]:
        rest = rest - _offsets(offsets, fault)
    ticks = {order: _ticks(own, fault) + rest for order, own in days.items() if not own.hasnans}
    return Stamps(ticks, bool(has_offset[0]))


def _require_no_intervals(texts: Sequence[str], fault: Fault) -> None:
    """In 06:00-06:15 the end would pass for an offset from UTC, but it moves with the start."""
    found = [match.groups() for match in map(_INTERVAL.search, texts) if match]
    starts, ends = (np.array(found, int).reshape(-1, 2, 2) @ [60, 1]).T
    moves_along = (np.diff(ends) != 0) & (np.diff(ends - starts) % (24 * 60) == 0)
    if 2 * moves_along.sum() > len(moves_along):
        raise fault(0, "looks like an interval; give only its start or its end")


def write_durations(ticks: Ticks, *, has_minutes_first: bool) -> list[str]:
    def text(count: int) -> str:
        (minutes, seconds), sign = divmod(abs(count), 60 * SECOND), "-" * (count < 0)
        top = f"{minutes:02}" if has_minutes_first else f"{minutes // 60}:{minutes % 60:02}"
        return f"{sign}{top}:" + f"{seconds / SECOND:012.9f}".rstrip("0").rstrip(".")

    return [*map(text, ticks.tolist())]


def offset_of(stamp: str) -> int:
    """How far it is ahead of UTC, or zero."""
    offset = _parts(stamp)[2]
    return int(_offsets([offset], lambda *_: InputError(stamp))[0]) if offset else 0


def write_stamps(ticks: Ticks, example: str, order: str, zone: str | None) -> list[str]:
    """With the date, the separator and the offset written as in `example`."""
    date, _, offset = _parts(example)
    moments = pandas.to_datetime(ticks + offset_of(example), unit="ns", utc=True)
    moments = moments.tz_convert(zone or "UTC")
    if example.isdecimal():
        digits = moments.strftime("%Y%m%d%H%M%S").str[: len(example)]
        return [*map(str, digits if len(digits[0]) == len(example) else ticks)]
    form = next((f for f in _formats(order) if not _dates([date], f).hasnans), None)
    if (match := _STAMP.fullmatch(example)) is None or not match["date"] or form is None:
        return [own.tz_localize(None).isoformat() + offset for own in moments]
    form = form if "%d" in form or (moments.day == 1).all() else "%Y-%m-%d"
    if not match["time"] and (moments == moments.normalize()).all():
        return list(moments.strftime(form))
    times = moments.strftime(f"{form}{match['gap'] or ' '}%H:%M:%S")
    fractions = (f".{own:09}".rstrip("0").rstrip(".") for own in (ticks % SECOND).tolist())
    return [a + b + (match["offset"] or "") for a, b in zip(times, fractions, strict=True)]


def _bare_date(text: str) -> str:
    """Without a weekday, or the spaces of 5. 10. 2024."""
    return _SPACED.sub(r"\1\2", _WEEKDAY.sub("", text))


def _respelt(text: str) -> str:
    """A duration with a decimal point, and in full where it is such as 1h30 or 1:30 min."""
    text = text.replace("\u00b5s", "us").replace("\u03bcs", "us")
    if own := _CLOCK_WITH_UNIT.fullmatch(text):
        first, rest = int(own["first"]), own["rest"]
        if len(rest) > len(":30"):
            return f"{first}{rest}"
        return f"{first // 60}:{first % 60:02}{rest}" if own["minutes"] else f"{first}{rest}:00"
    return re.sub(r",(?=\d)", ".", f"{text} min" if _HOURS_AND_MORE.fullmatch(text) else text)


def _parts(text: str) -> tuple[str, str, str]:
    """The date, the time of day as a duration, and any offset. All are empty if it is no stamp."""
    if usual_parts := _USUAL.fullmatch(text):  # Long logs spend their time here.
        return usual_parts[1], usual_parts[2], ""
    for form, usual in _RESPELT.items():
        if other := form.fullmatch(text):
            text = other.expand(usual)
    text = _bare_date(text)
    if bare := _UNPADDED.fullmatch(text):
        text = "{}:{:0>2}:{:0>2}".format(*bare.groups())
    if (match := _STAMP.fullmatch(text.replace("\u202f", " "))) is None:
        return "", "", ""
    if digits := match["digits"]:
        time = f"{digits[:2]}:{digits[2:4]}:{digits[4:] or '00'}"
        return match["compact"], time, match["shift"] or ""
    if match["date"].isdecimal() and not match["time"]:  # a number among stamps
        return "", "", ""
    return match["date"], _of_day(match) if match["time"] else "0:00:00", match["offset"] or ""


def _of_day(match: re.Match[str]) -> str:
    time, seconds, fraction, half = match.group("time", "seconds", "fraction", "half")
    if half:
        hour, minutes = time.split(":")
        time = f"{int(hour) % 12 + 12 * (half in 'pP')}:{minutes}"
    return f"{time}:{seconds or '00'}.{(fraction or '0')[:9]}"


def _formats(order: str) -> list[str]:
    return [*_PLAIN_DATES[:3], *_DATES[order], *_PLAIN_DATES[3:]]


def _dates(texts: Any, form: str) -> Any:
    dates = pandas.to_datetime(texts, format=form, errors="coerce")
    return dates.where((dates.year >= _YEARS[0]) & (dates.year <= _YEARS[1])).as_unit("ns")


def _days(texts: Any, order: str) -> Any:
    days = pandas.DatetimeIndex([pandas.NaT] * len(texts)).as_unit("ns")
    for form in _formats(order):
        if days.hasnans:
            days = days.where(days.notna(), _dates(texts, form))
    return days


def _offsets(texts: Sequence[str], fault: Fault) -> Ticks:
    """How far ahead of UTC."""
    codes, distinct = pandas.factorize(np.array(texts, object))
    named = (_NAMED_OFFSETS.get(text.strip().upper(), text) for text in distinct)
    bare = (re.sub(r"[^\d+-]", "", text) or "+00" for text in named)
    stamps = [f"1970 {text:0<5}" for text in bare]
    moments = pandas.to_datetime(stamps, format="%Y %z", utc=True, errors="coerce")
    return -_ticks(moments[codes], fault)


def _ticks(parsed: Any, fault: Fault) -> Ticks:
    for row in np.flatnonzero(parsed.isna())[:1].tolist():
        raise fault(row, _UNREADABLE)
    return parsed.as_unit("ns").asi8
