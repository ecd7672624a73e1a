"""Rewrites a constraint or a cost that holds amounts, such as `hold <= 2 h`, with bare numbers."""

import ast
import re
from collections.abc import Sequence
from fractions import Fraction

import numpy as np

from pata.support import Array, InputError, places_of
from pata.tasks._amounts import Notation, Notations, amount_in, converted, dimension
from pata.tasks._expressions import Expression, token_pattern

_UNIT = r"[^\d\s.,:<>=!≤≥≠+*/()\[\]'\"`\u2212\u00d7-][^\s,<>=!≤≥≠+*/()\[\]\u2212\u00d7-]*"
_AMOUNT = (
    r"(?<![\w.])(?P<amount>\d+(?::\d\d){1,2}(?:\.\d+)?"
    rf"|(?>[\d.]*\d(?:[eE][+-]?\d+)?) ?{_UNIT}(?:/{_UNIT})?)"
)


def with_bare_numbers(what: str, text: str, names: Sequence[str], notations: Notations) -> str:
    """In which each parameter counts in its own unit.

    Where a unit is not evident, the text must mean the same in any unit.
    """
    pattern = re.compile(f"{token_pattern(names)}|{_AMOUNT}")

    def notation(token: re.Match[str]) -> Notation | None:
        places = places_of(token["bare"] or token["fenced"] or "", names)
        return notations.get(names[places[0]]) if places else None

    used = [*filter(None, map(notation, pattern.finditer(text)))] if notations else []
    sizes: dict[str, set[Fraction]] = {}
    for base, size in filter(None, (dimension(own.unit) for own in used)):
        sizes.setdefault(base, set()).add(size)

    def rewritten(doubled: str = "") -> str:
        def factor(unit: str) -> Fraction:
            if (own := dimension(unit)) is None or own.base not in sizes:
                raise InputError(f"{what} {text!r}: none of its parameters is measured in {unit}")
            return own.size / min(sizes[own.base]) * (1 + (own.base == doubled))

        def replaced(token: re.Match[str]) -> str:
            if token["amount"] and (amount := amount_in(token[0], used[0].unit)):
                return repr(converted(float(amount.number), factor(amount.unit)))
            times = factor(own.unit) if (own := notation(token)) else 1
            return token[0] if times == 1 else f"({float(times)!r} * {token[0]})"

        return pattern.sub(replaced, text) if used else text

    for own in used:
        base = (dimension(own.unit) or ("",))[0]
        if len(sizes[base]) > 1 or not own.is_evident:
            plain, doubled = (_meaning(Expression(what, rewritten(b), names)) for b in ("", base))
            if not np.allclose(plain, doubled, atol=0):
                raise InputError(
                    f"{what} {text!r}: its columns have several units, so say which its numbers "
                    f"are in, as in `x <= 8 {own.counts_in}` or `2 * x / 1 {own.counts_in}`"
                )
    return rewritten()


def _meaning(expression: Expression) -> Array:
    """A comparison means the same if both its sides are scaled."""
    if not isinstance(tree := expression.tree, ast.Compare):
        return expression.linear_form()
    forms = np.diff([*map(expression.linear_form, [tree.left, *tree.comparators])], axis=0)
    return forms / (np.abs(forms).max(axis=1, keepdims=True) + np.finfo(float).tiny)
