"""A space's constraints: linear ones on its numbers, and those that rule out options."""

import ast
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from pata.support import Array, InputError, Mask, did_you_mean, listing
from pata.tasks._constraints import Constraints
from pata.tasks._expressions import Expression
from pata.tasks._parameters import Choice, is_fixed_number
from pata.tasks._schema import Schema

_SIDES = {ast.LtE: 1, ast.Lt: 1, ast.GtE: -1, ast.Gt: -1, ast.Eq: 0}


@dataclass(frozen=True)
class Rules:
    texts: tuple[str, ...]
    linear: Constraints | None
    options: dict[int, Mask]  # by a choice's column, which of its options are allowed
    option_texts: tuple[str, ...]  # those that say so

    @classmethod
    def of(cls, texts: Sequence[str], schema: Schema) -> "Rules":
        comparisons, linear, others = [], [], []
        options: dict[int, Mask] = {}
        for text in texts:
            rule = Expression("the constraint", text, list(schema.parameters))
            if found := _allowed_options(rule, schema):
                options[found[0]] = found[1] & options.get(found[0], True)
                others.append(text)
                if not options[found[0]].any():
                    raise InputError(f"no option is left by the constraints {listing(others)}")
            else:
                comparisons += _comparisons(rule)
                linear.append(text)
        constraints = Constraints.of(linear, comparisons, schema) if linear else None
        return cls(tuple(texts), constraints, options, tuple(others))

    def hold(self, table: Array) -> Mask:
        return self._allow_options(table) & (self.linear.hold(table) if self.linear else True)

    def hold_for_runs(self, table: Array) -> Mask:
        """As `hold`, but for what rounding and weighing explain."""
        is_broken = self.linear.broken_by_runs(table).any(axis=1) if self.linear else np.False_
        return self._allow_options(table) & ~is_broken

    def sums_broken_by_runs(self, table: Array) -> Mask:
        """A constraint on one parameter is only a bound, which earlier runs need not have had."""
        if self.linear is None:
            return np.zeros(len(table), dtype=bool)
        is_sum = np.count_nonzero(self.linear.matrix, axis=1) > 1
        return np.asarray((self.linear.broken_by_runs(table) & is_sum).any(axis=1))

    def _allow_options(self, table: Array) -> Mask:
        holds = np.ones(len(table), dtype=bool)
        for column, allowed in self.options.items():
            holds &= allowed[table[:, column].astype(np.intp)]
        return holds


def _allowed_options(rule: Expression, schema: Schema) -> tuple[int, Mask] | None:
    """Of such as `solvent != 'water'` and `base in ['KOH', 'NaOH']`; None for any other rule."""
    match rule.tree:
        case ast.Compare(ast.Name() as name, [sign], [other]) | ast.Compare(
            ast.Constant() as other, [ast.Eq() | ast.NotEq() as sign], [ast.Name() as name]
        ) if isinstance(sign, ast.Eq | ast.NotEq | ast.In | ast.NotIn):
            choice = list(schema.parameters.values())[column := rule.place(name)]
        case _:
            return None
    if not isinstance(choice, Choice) or (isinstance(sign, ast.Eq) and is_fixed_number(choice)):
        return None
    try:
        given = ast.literal_eval(other)
    except (TypeError, ValueError):
        raise rule.error(
            f"{name.id!r} is a Choice, which is compared with its options; put a text in quotes"
        ) from None
    is_list = isinstance(sign, ast.In | ast.NotIn) and isinstance(given, list | tuple | set)
    # A table's categories are texts, though they may look like numbers.
    named = [
        o if o in choice.options or str(o) not in choice.options else str(o)
        for o in (given if is_list else [given])
    ]
    for option in named:
        if option not in choice.options:
            raise rule.error(
                f"{option!r}{did_you_mean(option, choice.options)} is no option of {name.id!r}; "
                f"they are {listing(choice.options)}"
            )
    is_named = np.array([option in named for option in choice.options])
    return column, is_named if isinstance(sign, ast.Eq | ast.In) else ~is_named


def _comparisons(rule: Expression) -> list[tuple[Array, str]]:
    """Each is a linear form, and whether it must be "==", "<=" or "<" zero."""
    if not isinstance(tree := rule.tree, ast.Compare) or not {*map(type, tree.ops)} <= {*_SIDES}:
        raise rule.error(
            "it must compare two sums with <=, >= or ==, or a Choice and its options with ==, != "
            "or in"
        )
    sides = map(rule.linear_form, [tree.left, *tree.comparators])
    found: list[tuple[Array, str]] = []
    for (left, right), operator in zip(pairwise(sides), tree.ops, strict=True):
        if not (left - right)[:-1].any():
            raise rule.error("it restricts no parameter")
        side, is_strict = _SIDES[type(operator)], isinstance(operator, ast.Lt | ast.Gt)
        found.append(((side or 1) * (left - right), "<" if is_strict else "<=" if side else "=="))
    return found
