"""Rewrites a constraint or a cost that holds amounts, such as `hold <= 2 h`, with bare numbers."""

import ast
import re
from collections.abc import Mapping, Sequence
from decimal import Decimal
from fractions import Fraction
from functools import partial
from itertools import combinations, permutations

import numpy as np

from pata.support import Array, InputError, SettingWarning, places_of, warn
from pata.tasks._amounts import (
    Amount,
    Notation,
    Notations,
    amount_in,
    converted,
    dimension,
    may_be_akin,
    typed_value,
    unit_ratio,
)
from pata.tasks._expressions import Expression, token_pattern

_UNIT = r"[^\d\s.,:<>=!≤≥≠+*/()\[\]'\"`\u2212\u00d7-][^\s,<>=!≤≥≠+*/()\[\]\u2212\u00d7-]*"
_ROUNDED = 0.05  # of a factor, at most
_COMPARISON = re.compile("[<>=≤≥]")
_AMOUNT = (
    r"(?<![\w.])(?:(?P<amount>\d+(?::\d\d){1,2}(?:\.\d+)?(?: ?(?:h|min)\b)?"
    r"|(?:\d+ ?(?:d|h|min) ?)+\d+ ?(?:h|min|s)\b"
    rf"|(?>[\d.]*\d(?:[eE][+-]?\d+)?) ?{_UNIT}(?:/{_UNIT})?)"
    r"|(?P<number>(?:\d+\.?\d*|\.\d+)(?:[eE][+-]?\d+)?))"
)


def uses_units(text: str, names: Sequence[str], notations: Notations) -> bool:
    """Whether it holds an amount, or a parameter that has one of those notations."""
    tokens = [*_pattern(names).finditer(text)]
    amounts = filter(None, (amount_in(token["amount"] or "", "h:mm") for token in tokens))
    return any(dimension(own.unit) for own in amounts) or any(
        _notation(token, names, notations) for token in tokens
    )


def warn_of_mixed_units(
    what: str, text: str, names: Sequence[str], units: Mapping[str, str]
) -> None:
    """Of a text without units. In `a <= 5 * b`, the 5 may be a ratio, or be in mL/L.

    A cost's factors are prices, so only a plain sum is in doubt there.
    """
    if len({*units.values()}) < 2:
        return
    rule = Expression(what, text, names)
    for a, b in combinations([name for name in units if name in rule.used], 2):
        ratio = unit_ratio(units[a], units[b])
        if ratio == 1 or units[a] == units[b] or not may_be_akin(units[a], units[b]):
            continue
        is_rule = isinstance(rule.tree, ast.Compare)
        forms = rule.differences() if is_rule else rule.linear_form()[None]
        factors = np.abs(forms[:, [names.index(a), names.index(b)]])
        own, other = factors[factors.all(axis=1)].T
        is_converted = np.allclose(own / other, float(ratio or np.nan), atol=0)
        if not is_converted and (is_rule or (own == other).all()):
            way = (
                f"where brackets or a line state both units, an amount such as + 0 {units[b]} has "
                f"them converted, and so has a division of each by its unit, as in / 1 {units[a]}"
                if ratio
                else "see that its factors allow for that"
            )
            warn(
                f"{what} {text!r} takes the numbers as they stand, with {a!r} in {units[a]} and "
                f"{b!r} in {units[b]}; {way}",
                SettingWarning,
            )
            return


def with_bare_numbers(what: str, text: str, names: Sequence[str], notations: Notations) -> str:
    """In which each parameter counts in its own unit.

    Where a unit is not evident, the text must mean the same in any unit.
    """
    pattern, notation = _pattern(names), partial(_notation, names=names, notations=notations)
    tokens = [*pattern.finditer(text)] if notations else []
    if not (used := [*filter(None, map(notation, tokens))]):
        return text
    if any(token["amount"] and re.search(r"\d,$", text[: token.start()]) for token in tokens):
        raise InputError(f"{what} {text!r} has a comma in an amount; write 1.5 or 1500")
    amounts = [*filter(None, (amount_in(t["amount"] or "", used[0].unit) for t in tokens))]
    own_sizes, every_size = _sizes(used), _sizes([*used, *amounts])

    def rewritten(doubled: str = "") -> str:
        def factor(unit: str) -> Fraction:
            if (own := dimension(unit)) is None or own.base not in own_sizes:
                raise InputError(f"{what} {text!r}: none of its parameters is measured in {unit}")
            return own.size / min(own_sizes[own.base]) * (1 + (own.base == doubled))

        def replaced(token: re.Match[str]) -> str:
            if token["amount"] and (amount := amount_in(token[0], used[0].unit)):
                return repr(converted(typed_value(amount.number, token[0]), factor(amount.unit)))
            if token["amount"]:
                used[0].parts(token[0])  # It says what is wrong.
            times = factor(own.unit) if (own := notation(token)) else 1
            return token[0] if times == 1 else f"({float(times)!r} * {token[0]})"

        return pattern.sub(replaced, text)

    doubts: set[str] = set()
    for own in used:
        [base] = _sizes([own])
        if _COMPARISON.search(text) and not any(t["amount"] and _follows(t, "/") for t in tokens):
            _require_no_conversion(f"{what} {text!r}", tokens, every_size[base], own.counts_in)
            if own.is_stated and len(own_sizes[base]) > 1 and (factors := _factors(tokens)):
                doubts.add(factors[0])
        if len(every_size[base]) > 1 or base in _sizes(amounts) or not own.is_evident:
            plain, doubled = (_meaning(Expression(what, rewritten(b), names)) for b in ("", base))
            if not np.allclose(plain, doubled, atol=0):
                name, unit = next(t[0] for t in tokens if notation(t) == own), own.counts_in
                example = f"5 + 2 * {name} / 1 {unit}"
                if _COMPARISON.search(text):
                    example = f'{name} <= 8 {unit}" or, where kinds mix, "{name} / 1 {unit} <= ...'
                raise InputError(
                    f"{what} {text!r} depends on the unit of {name}; see that all its columns "
                    f'state their units, and give its numbers units, as in "{example}"'
                )
    is_asked_for = any(own.number == "0" for own in amounts)  # That only serves to convert.
    for factor in () if is_asked_for else doubts:
        warn(
            f"{what} {text!r} has its columns converted to one unit, so {factor} is a pure number; "
            "if it has a unit, such as g/kg, divide each column by its own, as in `x / 1 g`",
            SettingWarning,
        )
    return rewritten()


def _pattern(names: Sequence[str]) -> re.Pattern[str]:
    return re.compile(f"{token_pattern(names)}|{_AMOUNT}")


def _notation(token: re.Match[str], names: Sequence[str], notations: Notations) -> Notation | None:
    places = places_of(token["bare"] or token["fenced"] or "", names)
    return notations.get(names[places[0]]) if places else None


def _sizes(amounts: Sequence[Amount | Notation]) -> dict[str, set[Fraction]]:
    """Of their units, by the base."""
    sizes: dict[str, set[Fraction]] = {}
    for base, size in filter(None, (dimension(own.unit) for own in amounts)):
        sizes.setdefault(base, set()).add(size)
    return sizes


def _require_no_conversion(
    subject: str, tokens: Sequence[re.Match[str]], sizes: set[Fraction], unit: str
) -> None:
    """A comparison that converts a column by hand would do so twice."""
    ratios = [float(a / b) for a, b in permutations(sizes, 2)]
    for factor in _factors(tokens):
        # It may be rounded or cut off, as 0.017 and 0.016 are for a sixtieth.
        digit = 10.0 ** int(Decimal(factor).as_tuple().exponent)
        gaps = np.abs(float(factor) - np.array(ratios))
        if (gaps <= np.minimum(0.7 * digit, _ROUNDED * float(factor))).any():
            raise InputError(
                f"{subject}: pata converts the columns' units itself, so leave out the factor "
                f"{factor}, and write it as in `x + y <= 8 {unit}`"
            )


def _factors(tokens: Sequence[re.Match[str]]) -> list[str]:
    return [
        token[0]
        for token in tokens
        if token["number"]
        and (_follows(token, "*", "/") or token.string[token.end() :].lstrip()[:1] in ("*", "/"))
    ]


def _follows(token: re.Match[str], *signs: str) -> bool:
    return token.string[: token.start()].rstrip().endswith(signs)


def _meaning(expression: Expression) -> Array:
    """A comparison means the same if both its sides are scaled."""
    if not isinstance(expression.tree, ast.Compare):
        return expression.linear_form()
    forms = expression.differences()
    return forms / (np.abs(forms).max(axis=1, keepdims=True) + np.finfo(float).tiny)
