"""Reads linear expressions in a space's parameters. The text is parsed, and never evaluated."""

import ast
import re
from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from pata.support import Array, InputError, did_you_mean, is_number, listing

_LONGEST = 5000  # characters
_SIGNS = {"≤": "<=", "≥": ">=", "\u2212": "-", "\u00d7": "*"}
_SIDES = {ast.LtE: 1, ast.Lt: 1, ast.GtE: -1, ast.Gt: -1, ast.Eq: 0}


def linear_form(what: str, text: str, names: Sequence[str]) -> Array:
    """The factor of each name, and then the constant."""
    return _Reader(what, text, names).form(None)


def comparisons(text: str, names: Sequence[str]) -> list[tuple[Array, str]]:
    """Each is a linear form, and whether it must be "==", "<=" or "<" zero."""
    reader = _Reader("the constraint", text, names)
    if not isinstance(tree := reader.tree, ast.Compare) or not {*map(type, tree.ops)} <= {*_SIDES}:
        raise reader.error("it must compare two sides with <=, >= or ==")
    sides = map(reader.form, [tree.left, *tree.comparators])
    found: list[tuple[Array, str]] = []
    for (left, right), operator in zip(pairwise(sides), tree.ops, strict=True):
        if not (left - right)[:-1].any():
            raise reader.error("it restricts no parameter")
        side, is_strict = _SIDES[type(operator)], isinstance(operator, ast.Lt | ast.Gt)
        found.append(((side or 1) * (left - right), "<" if is_strict else "<=" if side else "=="))
    return found


class _Reader:
    def __init__(self, what: str, text: str, names: Sequence[str]) -> None:
        self._what, self._text, self._names = what, text, list(names)
        if not isinstance(text, str) or len(text) > _LONGEST:
            raise self.error(f"it must be a text of at most {_LONGEST} characters")
        # A name may hold spaces or signs, so each is replaced before Python's grammar is applied.
        choices = "|".join(map(re.escape, sorted(names, key=len, reverse=True)))
        pattern = rf"(?<![\w.])(?P<quote>[`'\"]?)(?P<name>{choices})(?P=quote)(?![\w.])"
        code = re.sub(pattern, lambda found: f" _{self._names.index(found['name'])}_ ", text)
        code = re.sub(r"(?<![<>=!])=(?!=)", "==", code.translate(str.maketrans(_SIGNS)))
        try:
            self.tree = ast.parse(code.strip(), mode="eval").body
        except (SyntaxError, ValueError, RecursionError, MemoryError):
            advice = "write it as in 2 * a + b, with a decimal point"
            raise self.error(
                f"it cannot be read; {advice}, and the names {listing(names)}"
            ) from None

    def error(self, cause: str) -> InputError:
        return InputError(f"{self._what} {self._text!r}: {cause}")

    def form(self, node: ast.expr | None) -> Array:
        try:
            with np.errstate(all="ignore"):
                form = self._form(node or self.tree)
        except (RecursionError, OverflowError):
            raise self.error("it is too long, or its numbers are too large") from None
        if not np.isfinite(form).all():
            raise self.error("it divides by zero, or its numbers are too large")
        return form

    def _form(self, node: ast.expr) -> Array:
        units = np.eye(len(self._names) + 1)
        match node:
            case ast.Constant(int() | float() as value) if is_number(value):
                return float(value) * units[-1]
            case ast.Name(name) if name in (known := [f"_{i}_" for i in range(len(self._names))]):
                return units[known.index(name)]
            case ast.Name(name):
                raise self.error(
                    f"{name!r} is no parameter{did_you_mean(name, self._names)}; they are "
                    f"{listing(self._names)}"
                )
            case ast.UnaryOp(ast.USub() | ast.UAdd() as sign, operand):
                return (-1 if isinstance(sign, ast.USub) else 1) * self._form(operand)
            case ast.BinOp(left, ast.Add() | ast.Sub() as sign, right):
                return self._form(left) + (-1 if isinstance(sign, ast.Sub) else 1) * self._form(
                    right
                )
            case ast.BinOp(left, ast.Mult() | ast.Div() as sign, right):
                a, b = self._form(left), self._form(right)
                if not b[:-1].any():
                    return a * b[-1] if isinstance(sign, ast.Mult) else a / b[-1]
                if isinstance(sign, ast.Mult) and not a[:-1].any():
                    return a[-1] * b
        raise self.error("it must be linear: a sum of numbers times parameters")
