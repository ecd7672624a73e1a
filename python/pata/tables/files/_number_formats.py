"""What a workbook's format says of a number: that it is a percentage, or its unit."""

import re
from functools import lru_cache
from itertools import groupby, pairwise, takewhile
from operator import eq, ge, gt, le, lt

from pata.tables._cells import IN_THOUSANDS, Share, WithUnit, text_of
from pata.tables._numbers import as_shown
from pata.tasks import unit_ratio

# In a workbook's styles: percentages, h:mm, and any format with a sign or a text of its own.
TELLING_STYLE = re.compile(
    rb"""numFmtId="(9|10|20)"|formatCode="hh?:mm[";]"""
    rb"""|formatCode=('|"[^"]*(%|&quot;|&[lg]t;|\[\$[^-]|\\[^-/.,: ()]|[0#](\\:|,")))"""
)
_TOKEN = re.compile(r'"[^"]*"|[\\_*].|\[[^\]]*\]|General|.')
_SIGN_OF_LIMIT = re.compile(r'["\\]?([<>≤≥])')
_WITH_COLONS = re.compile(r'[0#]+((\\:|":")[0#]{2}){1,2}')
_IN_THOUSANDS = re.compile(r"[#0][#0.,]*,")
_CONDITION = re.compile(r"(?:\[[A-Za-z]+\])?\[([<>]=?|=)(-?\d+(?:\.\d+)?)\]")
_COMPARISONS = {"<": lt, "<=": le, "=": eq, ">=": ge, ">": gt}
_DIGITS = ("0", "#", "?", "General")


def with_format(number: float, form: str) -> float | str:
    if (sign := _SIGN_OF_LIMIT.match(form)) and ";" not in form:
        return sign[1] + as_shown(Share(number) if _unit_of(form) is None else number)
    if _WITH_COLONS.fullmatch(form) and number == abs(int(number)):
        count = form.count(":")  # It shows 115 as 1:15.
        return re.sub(rf"(?<=\d)(?=(\d\d){{1,{count}}}$)", ":", f"{number:0{2 * count + 1}.0f}")
    if (unit := _unit_of(form := _section_for(number, form))) is None:
        return Share.of(number, _text_after_digits(_TOKEN.findall(form.partition(";")[0])))
    if (prefix := _prefix_of(form)).rstrip().endswith(("/", ":", "^")):  # C/10 is not ten.
        return f"{prefix}{text_of(number)} {unit}".rstrip()
    if not unit and prefix.strip().casefold() in ("hour", "day", "week"):
        unit, prefix = prefix.strip().casefold(), ""
    if _IN_THOUSANDS.fullmatch(form):
        return WithUnit.of(number, "", IN_THOUSANDS)
    if prefix.strip() == "-":
        number, prefix = -abs(number), ""
    return WithUnit.of(number, unit, prefix) if unit or prefix else number


def _section_for(number: float, form: str) -> str:
    """The first whose condition it meets, as in [<20]0" kHz";0" Hz"."""
    for section in form.split(";") if _CONDITION.match(form) else ():
        condition = _CONDITION.match(section)
        if condition is None or _COMPARISONS[condition[1]](number, float(condition[2])):
            return section
    return form


@lru_cache(maxsize=1024)
def _prefix_of(form: str) -> str:
    """The text before its digits, if that has more than signs."""
    text = _text_of([*takewhile(lambda own: own not in (*_DIGITS, ";"), _TOKEN.findall(form))])
    return text.lstrip() * (any(map(str.isalnum, text)) or text.strip() == "-")


@lru_cache(maxsize=1024)
def _unit_of(form: str) -> str | None:
    """The text after its digits, or None for a percentage. Empty if its sections differ in that."""
    if "%" in (tokens := _TOKEN.findall(form)):
        return None
    sections = ([*own] for is_mark, own in groupby(tokens, ";".__eq__) if not is_mark)
    thousands = sum(own == "," and after not in _DIGITS for own, after in pairwise([*tokens, ""]))
    units = {_text_after_digits(own) for own in sections if {*own} & {"0", "#", "General"}}
    units -= {""}  # The section for negative numbers often goes without.
    unit = units.pop() if len(units) == 1 else ""
    if thousands:  # It shows 800 as 0.8 kHz.
        return unit[1:] * bool(thousands == 1 and unit_ratio(unit, unit[1:]) == 1000)
    return "in" if unit in ('"', "\u2033") else unit * bool(re.search(r"[^\W\d_]|[%‰°]", unit))


def _text_after_digits(tokens: list[str]) -> str:
    last = max((place for place, own in enumerate(tokens) if own in _DIGITS), default=-1)
    rest = tokens[last + 1 :]
    return _text_of(rest).strip(" ()")


def _text_of(tokens: list[str]) -> str:
    parts = (re.fullmatch(r'"(.*)"|\\(.)|\[\$([^-]*).*\]|([ /:-])', own) for own in tokens)
    return "".join("".join(match.groups("")) for match in parts if match)
