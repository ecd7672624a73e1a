"""A space's linear constraints, as a matrix on the values of its parameters."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import scipy

from pata.support import Array, Indices, InputError, Mask, listing
from pata.tasks._parameters import (
    Choice,
    Integer,
    Real,
    is_fixed_number,
    level_count,
    settable,
    step_size,
)
from pata.tasks._rounding import (
    COARSEST_ROUNDING,
    WEIGHING_ERROR,
    decimal_rounding_errors,
    rounding_errors,
)
from pata.tasks._schema import Schema

_TOLERANCE, _STRICT = 1e-9, 1e-5  # of how much a constraint's sum varies over the ranges
_SECONDS = 20.0
_DIGITS = 11  # of a range


@dataclass(frozen=True)
class Constraints:
    """matrix @ z <= bounds, or equal to them, where z has the `columns` with ranges of [0, 1]."""

    texts: tuple[str, ...]
    columns: Indices
    parameters: tuple[Real | Integer, ...]  # of those columns
    matrix: Array
    bounds: Array
    is_equality: Mask
    is_strict: Mask

    @classmethod
    def of(
        cls, texts: Sequence[str], found: Sequence[tuple[Array, str]], schema: Schema
    ) -> "Constraints":
        """Each of `found` is a linear form, and whether it must be "==", "<=" or "<" zero."""
        forms, signs = np.array([form for form, _ in found]), np.array([sign for _, sign in found])
        columns, parameters, bounds = [], [], -forms[:, -1]
        for column, (name, own) in enumerate(schema.parameters.items()):
            if not forms[:, column].any():
                continue
            if not isinstance(own, Choice):
                columns.append(column)
                parameters.append(own)
            elif not is_fixed_number(own):
                raise InputError(
                    f"a constraint uses {name!r}, which is a Choice; a sum takes ranges and "
                    "fixed numbers, so give it a range with a step, or use `feasible`"
                )
            bounds -= forms[:, column] * (own.options[0] if isinstance(own, Choice) else own.low)
        matrix = forms[:, columns] * [own.high - own.low for own in parameters]
        for row in np.flatnonzero(~matrix.any(axis=1)):
            raise InputError(f"constraint {row + 1} of {listing(texts)} uses only fixed values")
        sizes = np.linalg.norm(matrix, axis=1)
        scaled = matrix / sizes[:, None], bounds / sizes - _STRICT * (signs == "<"), signs == "=="
        return cls(tuple(texts), np.array(columns), tuple(parameters), *scaled, signs == "<")

    def require_possible(self) -> None:
        if self.extreme(np.zeros(len(self.columns))) is None:
            steps = " and steps" * bool(self.steps.any())
            raise InputError(
                f"no configuration within the ranges{steps} meets the constraints "
                f"{listing(self.texts)}"
            )

    @cached_property
    def steps(self) -> Array:
        """In z, and zero for a parameter that has none."""
        return np.array([(step_size(p) or 0.0) / (p.high - p.low) for p in self.parameters])

    @cached_property
    def tops(self) -> Array:
        """The highest z of each, which steps may leave below one."""
        counts = np.array([min(level_count(p), 1e18) for p in self.parameters])
        return np.where(self.steps > 0, self.steps * (counts - 1), 1.0)

    def unit(self, table: Array) -> Array:
        low, high = np.transpose([(p.low, p.high) for p in self.parameters])
        return (table[:, self.columns] - low) / (high - low)

    def with_unit(self, table: Array, z: Array) -> Array:
        table = table.copy()
        for column, p, own in zip(self.columns, self.parameters, z.round(13).T, strict=True):
            # Without a solver's noise, so that 380 at a limit equals the 380 that was measured.
            digits = _DIGITS - math.ceil(math.log10(span := p.high - p.low))
            values = (p.low + own * span).round(min(digits, 300)) + 0.0
            table[:, column] = settable(p, np.select([own <= 0, own >= 1], [p.low, p.high], values))
        return table

    def excess(self, z: Array) -> Array:
        """By how much each constraint is missed, along the last axis."""
        gaps = z @ self.matrix.T - self.bounds
        return np.maximum(np.where(self.is_equality, np.abs(gaps), gaps) - _TOLERANCE, 0)

    def hold(self, table: Array) -> Mask:
        return np.asarray(~self.excess(self.unit(table)).any(axis=1))

    def broken_by_runs(self, table: Array) -> Mask:
        """(runs, constraints). Shares that were weighed meet a total only roughly."""
        spans, z = self._spans, self.unit(table)
        values, factors = table[:, self.columns], np.abs(self.matrix).T / spans[:, None]
        are_real = [isinstance(p, Real) for p in self.parameters]
        errors, finer = (
            rounding_errors(values) * are_real,
            decimal_rounding_errors(values) * are_real,
        )
        totals = self.totals(table)
        of_totals = (errors @ factors).clip(WEIGHING_ERROR * totals, COARSEST_ROUNDING * totals)
        of_limits = np.minimum(finer, WEIGHING_ERROR * spans) @ factors
        return self.excess(z) > np.where(self.is_equality, of_totals, of_limits * ~self.is_strict)

    def totals(self, table: Array) -> Array:
        """(runs, constraints): the size of what each adds up, on the scale of `excess`."""
        factors = np.abs(self.matrix).T / self._spans[:, None]
        is_total = (self.matrix >= 0).all(axis=1) | (self.matrix <= 0).all(axis=1)
        # A difference must not depend on where the scale has its zero.
        return np.where(is_total, np.abs(table[:, self.columns]) @ factors, self._spans @ factors)

    @property
    def _spans(self) -> Array:
        return np.array([p.high - p.low for p in self.parameters])

    def extreme(self, direction: Array) -> Array | None:
        """The allowed z that lies farthest that way, steps included. None if there is none."""
        units = np.where(self.steps > 0, self.steps, 1.0)
        # Rows are scaled up, so that the solver's own tolerance cannot admit a near miss.
        low, high = 1e3 * np.where(self.is_equality, self.bounds, -np.inf), 1e3 * self.bounds
        found = scipy.optimize.milp(
            -direction * units,
            integrality=self.steps > 0,
            bounds=scipy.optimize.Bounds(0, self.tops / units + 1e-9 * (self.steps > 0)),
            constraints=scipy.optimize.LinearConstraint(1e3 * self.matrix * units, low, high),
            options={"time_limit": _SECONDS, "mip_rel_gap": 0.05},
        )
        return (
            None if found.x is None else np.where(self.steps > 0, found.x.round(), found.x) * units
        )
