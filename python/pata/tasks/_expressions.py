"""The one parser of the expressions that users type. The text is parsed, and never evaluated."""

import ast
import re
from collections.abc import Sequence

import numpy as np

from pata.support import Array, InputError, did_you_mean, is_number, listing, places_of

_LONGEST = 5000  # characters
_SIGNS = {"=": "==", "≤": "<=", "≥": ">=", "≠": "!=", "\u2212": "-", "\u00d7": "*"}
_OTHER_TOKENS = (
    r"`(?P<fenced>[^`]*)`",
    r""""(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'""",  # Quoted text is passed over.
    "[<>=!]=",
    f"(?P<sign>[{''.join(_SIGNS)}])",
    r"(?P<comment>#)",
)


def token_pattern(names: Sequence[str]) -> str:
    """Its groups `bare` and `fenced` hold a name."""
    known = "|".join(map(re.escape, sorted(filter(None, names), key=len, reverse=True)))
    return "|".join([rf"(?<![\w.])(?P<bare>{known or '(?!)'})(?![\w.])", *_OTHER_TOKENS])


class Expression:
    """Python's grammar, over names that may hold spaces or signs, bare or in `backticks`.

    In its `tree`, each of those names is a `Name`, and quoted text is a `Constant` as typed.
    """

    def __init__(self, what: str, text: str, names: Sequence[str]) -> None:
        self._what, self._text, self.names = what, text, list(names)
        if not isinstance(text, str) or len(text) > _LONGEST:
            raise self.error(f"it must be a text of at most {_LONGEST} characters")
        spelt: list[str] = []
        mark = "_" * (max(map(len, re.findall("_+", text)), default=0) + 1)  # It is in no word.

        def translated(token: re.Match[str]) -> str:
            if token.lastgroup in ("bare", "fenced"):
                spelt.append(token[token.lastgroup])
                return f" {mark}{len(spelt) - 1} "
            # Python would drop the rest of the line.
            return "?" if token.lastgroup == "comment" else _SIGNS.get(token[0], token[0])

        try:
            code = re.sub(token_pattern(names), translated, text).strip()
            self.tree = ast.parse(code, mode="eval").body
        except (SyntaxError, ValueError, RecursionError, MemoryError):
            advice = "write it as in 2 * a + b, with a decimal point"
            advice += ", with only such units as pata knows for its columns" * bool(
                re.search(r"\d ?[^\W\d]", text)
            )
            advice += ", with 0.05 for a cell that shows 5% but 5 for one that shows 5" * (
                "%" in text
            )
            raise self.error(
                f"it cannot be read; {advice}, and the names {listing(names)}"
            ) from None
        for node in ast.walk(self.tree):
            if isinstance(node, ast.Name) and node.id.startswith(mark):
                node.id = spelt[int(node.id.removeprefix(mark))]

    def error(self, cause: str) -> InputError:
        return InputError(f"{self._what} {self._text!r}: {cause}")

    def place(self, name: ast.Name) -> int:
        """Among `names`."""
        if len(places := places_of(name.id, self.names)) != 1:
            raise self.error(
                f"{name.id!r} is no parameter{did_you_mean(name.id, self.names)}; they are "
                f"{listing(self.names)}"
            )
        return places[0]

    @property
    def used(self) -> list[str]:
        """Those of `names` that it holds."""
        nodes = (node for node in ast.walk(self.tree) if isinstance(node, ast.Name))
        return [self.names[place] for n in nodes for place in places_of(n.id, self.names)]

    def differences(self) -> Array:
        """Of a comparison: the linear form of each side, less that of the side before it."""
        tree = self.tree
        assert isinstance(tree, ast.Compare)
        return np.diff([*map(self.linear_form, [tree.left, *tree.comparators])], axis=0)

    def linear_form(self, node: ast.expr | None = None) -> Array:
        """The factor of each name, and then the constant: of the whole, or of one part."""
        try:
            with np.errstate(all="ignore"):
                form = self._form(node or self.tree)
        except (RecursionError, OverflowError):
            raise self.error("it is too long, or its numbers are too large") from None
        if not np.isfinite(form).all():
            raise self.error("it divides by zero, or its numbers are too large")
        return form

    def _form(self, node: ast.expr) -> Array:
        units = np.eye(len(self.names) + 1)
        match node:
            case ast.Constant(int() | float() as value) if is_number(value):
                return float(value) * units[-1]
            case ast.Constant(str() as text):
                raise self.error(
                    f"{text!r} is in quotes, so it is a text and has no place in a sum; write a "
                    "parameter's name bare, or in `backticks`"
                )
            case ast.Name():
                return units[self.place(node)]
            case ast.UnaryOp(ast.USub() | ast.UAdd() as sign, operand):
                return (-1 if isinstance(sign, ast.USub) else 1) * self._form(operand)
            case ast.BinOp(left, ast.Add() | ast.Sub() as sign, right):
                a, b = self._form(left), self._form(right)
                return a - b if isinstance(sign, ast.Sub) else a + b
            case ast.BinOp(left, ast.Mult() | ast.Div() as sign, right):
                a, b = self._form(left), self._form(right)
                if not b[:-1].any():
                    return a * b[-1] if isinstance(sign, ast.Mult) else a / b[-1]
                if isinstance(sign, ast.Mult) and not a[:-1].any():
                    return a[-1] * b
                if isinstance(sign, ast.Div):
                    raise self.error("it must be linear, so write a / b <= 2 as a <= 2 * b")
        raise self.error("it must be linear: a sum of numbers times parameters")
