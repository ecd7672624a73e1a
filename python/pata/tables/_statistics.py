"""The names that people give to rows of statistics, and what each of them computes."""

import re
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from pata.support import Array
from pata.tables._cells import Cell, text_of
from pata.tables._numbers import readings

_MEAN, _SUM = (
    "(mean|average)( value)?|ave|avg|mittelwert|durchschnitt|ø|mw|x.?bar|moyenne|promedio|x\u0304",
    "totale?s?|sum(me)?|gesamt|ergebnis",
)
_SD = r"s\.?d|st(d|andard)?\.? ?dev(iation)?(\.?[sp])?|std|stabw|sabs|desv\.? ?est|\u03c3"
_LEAST, _MOST = "x?min(imum)?", "x?max(imum)?"
_RELATIVE_SD = r"%? ?(c\.?v|rsd) ?%?"
_OTHERS = (
    r"st(d|andard)?\.? ?err(or)?|s\.?e(\.?m)?|var(iance|\.?[sp])?"
    r"|srel|range|spannweite|count|n|(95 ?% ?)?ci( ?95)?|slope|intercept|r\^?[2²]|auc"
    r"|c\.?o\.?v|[cp]pk|[lh]sd( ?\(?0?[.,]0[15]\)?)?|[pf][ -]value"
)
_SPECS = (
    r"[lu][sc]l|[uo][gs]g|[uo]tg|(soll|ziel)(wert)?|(target|goal)( values?)?|tolerance|toleranz"
    r"|((lower|upper|low|high|min|max)\.? )?(spec(ification)?s?( limits?)?|limits?)"
    r"|((lower|upper) )?(control|warning|action|tolerance) limits?"
    r"|(spec|limit)\.? (min|max|low|high|lower|upper)\.?"
)
_COMPUTED: dict[str, list[Callable[[Array], Any]]] = {
    _MEAN: [np.mean],
    "median": [np.median],
    f"(sub.?)?({_SUM})": [np.sum],
    _SD: [np.std, partial(np.std, ddof=1)],
    _RELATIVE_SD: [
        lambda own: 100 * own.std() / own.mean(),
        lambda own: 100 * own.std(ddof=1) / own.mean(),
    ],
    _LEAST: [np.min],
    _MOST: [np.max],
    "range|spannweite": [np.ptp],
    "count": [len],
    "quartile": [partial(np.quantile, q=0.25), partial(np.quantile, q=0.75)],
    "result": [np.mean, np.median, np.sum],
}
# A statistic may come from values with more digits than the table shows.
_ROUNDING, _OF_SPREAD = 0.005, 0.1  # It may miss by the lesser of these shares.
_AMONG_WORDS = re.compile(rf"(?<![^\W_])({_MEAN}|median|{_SD}|{_SUM}|sem)(?![^\W_])", re.IGNORECASE)


def _name(words: str) -> re.Pattern[str]:
    after = r"( ?(±|\+/?-) ?s\w+)?\.?( ?[(\[](n ?= ?\d+|%)[)\]])?[.:]?"
    return re.compile(rf"((grand|sub|overall)[ -]?)?({words}){after}", re.IGNORECASE)


TOTAL = _name(f"{_SUM}|{_MEAN}|median")
# These are ordinary labels and settings too, so they count only among other statistics.
QUANTILE = re.compile(
    r"(?i)q[0-4]|[qp](0?5|10|25|50|75|9[059])|iqr|"
    r"(25|50|75) ?%|.*(quartile?|percentile|qu\.|\bci\b).*"
)
# These may name real runs too, so they only ever lead to a warning.
NO_RUN = re.compile(
    r"(?i)\b(predict\w*|forecast|expected|estimated?|calculated|optim(um|al|i[sz]ed)|best|worst"
    r"|lowest|highest|overall|typ(ical)?|nominal|datasheet|literature|recommend\w*|proposed"
    r"|target|goal|spec(ification)?|requirement|desired|ideal|sigma|^all$|^cal(ib\w*)?)\b"
)
# Real runs, which often have the means or the worst result.
CENTRE_POINT = re.compile(r"(?i)cent[er]{2}|zentr|\bmid|mitte\b|\bcp\b")
CONTROL = re.compile(
    r"(?i)contr?ol|ctrl|blank|\bref|standard|baseline|untreated|\bcheck\b|repeat|redo|confirm"
    r"|re-?(run|test)|replic|duplic|validation|verif"
)
PREDICTED = re.compile(  # A note that compares a prediction with the result is on a real run.
    r"(?i)(?:(?=.*\b(not|never|un\w+|to be)\b)"
    r"|(?!.*(confirm|verif|measured|\b(got|held|was)\b|(ed|on)[ :=]+[\d.]++(?!-))))"
    r"(\w*\d[\W_]+|\(|pata |model )?(predicted|prediction|extrapolated)\b"
)
SPEC = _name(_SPECS)
STATISTIC = _name(
    "|".join([_SUM, _MEAN, "median", _SD, _RELATIVE_SD, _LEAST, _MOST, _OTHERS, _SPECS])
)
SUM, EXTREME, SUMMARY = _name(_SUM), _name(f"{_LEAST}|{_MOST}"), _name(f"{_MEAN}|median|{_SD}")


def statistic_in(word: str) -> str:
    """The part that names one, as in "Mean (MPa)", or nothing."""
    match = STATISTIC.fullmatch(word) or _AMONG_WORDS.search(word)
    return match[0] if match else ""


def number_in(cell: Cell) -> float:
    """Or NaN."""
    return [*readings(cell).values(), np.nan][0]


@np.errstate(all="ignore")  # What overflows equals no cell.
def is_statistic_of(parts: Array, name: str, cell: Cell) -> bool:
    """Whether the cell holds what that name says, to the digits that it shows."""
    if len(parts := parts[~np.isnan(parts)]) < 2 or np.isnan(value := number_in(cell)):
        return False
    known = (own for key, own in _COMPUTED.items() if _name(key).fullmatch(name))
    results = [compute(parts) for compute in next(known, [])]
    decimals = re.fullmatch(r"-?\d*[.,]?(\d*)", text_of(cell))
    slack = 10.0 ** -len(decimals[1]) / 2 if decimals else 0
    if not EXTREME.fullmatch(name):  # which is one of the values
        slack += min(_ROUNDING * abs(value), _OF_SPREAD * float(parts.std()))
    return bool(np.isclose(results, value, atol=slack).any())
