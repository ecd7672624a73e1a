"""Tells units from other words, and one spelling of a unit from another."""

import re
import unicodedata
from collections.abc import Iterable
from typing import NamedTuple

from pata.tables._cells import Cell, text_of
from pata.tables._numbers import is_missing
from pata.tables._statistics import STATISTIC
from pata.tasks import amount_in, dimension, unit_ratio

_LONGEST_UNIT = 14  # characters
_CLOCK = re.compile(r"(?i)(?<![a-z])(hh?:mm|mm?:ss)")
EQUIPMENT = re.compile(r"(^|[ _-])[A-Z]$|^[A-Za-z]{2,}[ _#-]?\d+$|^[A-Z][_-]?\d+$")  # R2, PBR-A
ZONE = re.compile(r"\b((UTC|GMT)( ?[+-][\d:]+)?|[A-Z]{2,3}T|ME[SZ]{1,2}|[Ll]ocal)\b")
_QUOTIENTS = re.compile(r"[a-z]\w*/[a-z]\w* [a-z]\w*/[a-z]\w*")
_POWER = re.compile(  # of ten: 10^6, x10⁶, 1e6 or E6
    r"(?i)(?<![\w.])(?:[x*\u00d7] ?)?(?:10(?:\^|e|(?=[⁰-⁹¹²³⁻]|-\d\d? \S+/))|1e|^e(?=\d\b))"
    r"\+?0?([-⁻]?[\d⁰-⁹¹²³]+)"
)
_WITHIN_NAME = re.compile(
    r"[(\[]([^()\[\]]*[^()\[\]A-Z])[)\]] [^()\[\]]+$|^[^/()\[\]]+/([^A-Zc]|\S{2,})$"
)
_PER_MINUTE = re.compile(r"(?i)rpm|(1|rev|r|U)/min|min\^?(-1|⁻¹)")
_END_OF_NAME = re.compile(
    r"(?:[(\[]| / )(?P<fenced>[^()\[\]]+)[)\]]?$|(?:[ _,/]|^(?=..))(?P<word>[^ _,(\[]+)$"
)


class NamedUnit(NamedTuple):
    unit: str
    is_sure: bool  # as in `hold (min)` or `hold / min`; in `hold_min` it may mean something else


def unit_in_name(name: str) -> NamedUnit | None:
    if (plural := re.search(r"([^\W\d_]{2,})\(s\)$", name)) and dimension(f"{plural[1]}s"):
        return NamedUnit(f"{plural[1]}s", is_sure=True)  # as in hour(s), and unlike Time(s)
    match = _END_OF_NAME.search(name)
    unit = (match["fenced"] or match["word"]).strip() if match else ""
    if match and dimension(unit):
        return NamedUnit(unit, bool(match["fenced"]))
    # `Time/h` is in hours, but `Feed/h` is a rate.
    inner = (a or b for a, b in _WITHIN_NAME.findall(name))
    if unit := next(filter(dimension, inner), ""):
        return NamedUnit(unit, bool(re.fullmatch(r"(?i)(t|(\w+ )?time|zeit)/\w+", name)))
    return None


def has_unknown_unit(name: str) -> bool:
    """Whether a name ends in brackets around what may be the symbol of one."""
    return not unit_in_name(name) and bool(re.search(r"[(\[][^\W\d][\w/]{,2}[)\]]$", name))


def end_of_name(name: str) -> str:
    """A known unit, or whatever brackets hold there."""
    match, named = _END_OF_NAME.search(name), unit_in_name(name)
    return named.unit if named else ((match and match["fenced"]) or "").strip()


def without_unit(name: str) -> str:
    """`hold` for `hold (min)`."""
    match = _END_OF_NAME.search(name)
    return (name[: match.start()].strip() or name) if match and end_of_name(name) else name


def powers_in(text: str) -> list[str]:
    """Those of ten that are factors, and no values such as a count of cycles. Each as 10^6."""
    return [
        _spelt_power(own)
        for own in _POWER.finditer(text)
        if "/" in text[own.end() :][:12]
        or own[0][0] in "x*\u00d7"
        or text[: own.start()].endswith(("(", "[", " in "))
    ]


def is_power(text: str) -> bool:
    return bool(_POWER.fullmatch(text))


def _spelt_power(match: re.Match[str]) -> str:
    return "10^" + unicodedata.normalize("NFKC", match[1]).replace("\u2212", "-")


def is_unit(text: str) -> bool:
    """A known one, or a short text that looks like one."""
    text = text.strip("()[] ")
    text = _POWER.sub("", text).strip() if powers_in(text) else text
    is_short = (
        len(text) <= _LONGEST_UNIT
        and text.count(" ") <= 1 + (" as " in text)
        and not amount_in(text)
    )
    is_alike = is_short and re.search(r"[%°]|[^\W\d]/[^\W\d]", text)
    return bool(dimension(text) or is_alike) and not is_missing(text)


def is_symbol(text: str) -> bool:
    """Such as kGy or HRC: too short for a word that describes a column."""
    return bool(re.fullmatch(r"[^\W\d_]{1,3}", text)) and not STATISTIC.fullmatch(text)


def are_units(cells: list[Cell]) -> bool:
    """Whether most of those that are filled are some."""
    texts = [text_of(cell) for cell in cells if not is_missing(cell)]
    return 2 * sum(map(is_unit, texts)) > len(texts)


def is_clock(unit: str) -> bool:
    """Such as hh:mm, or mm:ss.s."""
    return bool(_CLOCK.search(unit))


def are_same(unit: str, other: str) -> bool:
    """Letter case tells known units apart, as it does mM from mm."""
    unit, other = (re.sub(r"^[(\[]([^()]*)[)\]]$", r"\1", own) for own in (unit, other))
    if _PER_MINUTE.fullmatch(unit) and _PER_MINUTE.fullmatch(other):
        return True
    if dimension(unit) and dimension(other) and not are_of_one_kind(unit, other):
        return False
    return plain_spelling(unit) == plain_spelling(other) or unit_ratio(unit, other) == 1


def look_related(unit: str, other: str) -> bool:
    """As OD and mOD do, or t/ha and t/ac, although pata knows none of them."""
    stems = ({own, re.sub(r"^[pnuµμmcdkMG](?=..)", "", own)} for own in (unit, other))
    return unit != other and bool(
        set.intersection(*stems) or _QUOTIENTS.fullmatch(f"{unit} {other}")
    )


def differ_in_prefix(words: Iterable[str]) -> bool:
    """As Gy, mGy and kGy do. That takes no knowledge of the unit."""
    stems = [{own, re.sub(r"^[pnuµμmk](?=[^a-z])|^[MG](?=[^a-zA-Z])", "", own)} for own in {*words}]
    return len(stems) > 1 and bool(set.intersection(*stems))


def are_of_one_kind(unit: str, other: str) -> bool:
    """As min and h are, or mA and A/m2."""
    are_degrees = {plain_spelling(unit), plain_spelling(other)} <= {"c", "f", "k"}
    bases = {own and own.base.partition("/")[0] for own in map(dimension, (unit, other))}
    return are_degrees or (len(bases) == 1 and None not in bases)


def plain_spelling(unit: str) -> str:
    """Letter case counts only where it tells milli from mega."""
    if (degrees := dimension(unit.strip("()[] "))) and degrees.base in ("c", "f"):
        return degrees.base
    unit = _POWER.sub(_spelt_power, unit)
    unit = re.sub(r"^M(?=[A-Z\u03a9\u2126])", "mega", re.sub(r"[\s()\[\].]", "", unit))
    unit = unit.casefold().replace("°", "deg").removeprefix("deg").replace("\u03bc", "u")
    own = dimension(unit)
    return f"{own.size} s" if own and own.base == "s" else unit
