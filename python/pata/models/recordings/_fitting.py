"""From a family's logs to its equations."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from pata.models.core._encoding import Encoding
from pata.models.core._settings import ModelSettings
from pata.models.recordings._dynamics import Dynamics, logs_of
from pata.models.recordings._equation_fit import EquationFit
from pata.models.recordings._search import find_equations
from pata.models.recordings._units import Run
from pata.support import Array, NumericalError, one_blas_thread, spread_rows
from pata.tasks import CanonicalOrder, Data, Schema, layout_of

_CHECKED_SYSTEMS, _CHECKED_ROWS = 5, 400
_USELESS_VARIANCE = 2  # times the data's, which is as bad as guessing another row


class Found(NamedTuple):
    dynamics: Dynamics
    fit: EquationFit
    order: CanonicalOrder
    is_sound: bool = True  # If not, the equations are only the least bad that were tried.


def fit_dynamics(
    settings: ModelSettings, tasks: Sequence[Data], schema: Schema | None, table: Array
) -> Found:
    logs, order = [logs_of(task) for task in tasks], CanonicalOrder.of(tasks, schema, table)
    encoding, tried = Encoding.of(schema, order), list[tuple[float, Found]]()
    with one_blas_thread():
        for fit in find_equations(logs, order.tasks, encoding, encoding.features(table), settings):
            found = Found(Dynamics.of(fit, layout_of(tasks), table), fit, order)
            if not fit.equations.structure.lag_rates and not tried:
                return found
            # Several lags can cancel in the fitted systems, and blow up in those between.
            if (variance := _forecast_variance(found)) < _USELESS_VARIANCE:
                return found
            tried.append((variance, found._replace(is_sound=False)))
    return min(tried, key=lambda pair: pair[0])[1]


def hidden_after(run: Run, given: int) -> Run:
    """With no readings from that row on."""
    is_given = np.arange(len(run.readings))[:, None] < run.rows[given]
    return replace(run, readings=np.where(is_given, run.readings, np.nan))


def _forecast_variance(found: Found) -> float:
    """The largest for new systems like a few fitted ones, as a share of the data's variance."""
    dynamics, systems, variances = found.dynamics, found.order.tasks, []
    for index in systems[np.unique(spread_rows(len(systems), _CHECKED_SYSTEMS))]:
        run = found.fit.runs[index][0].nodes(slice(_CHECKED_ROWS))
        hidden = hidden_after(run, min(len(run.rows) // 5 + 1, len(run.rows) - 1))
        try:
            variances.append(
                dynamics.member(dynamics.table[index]).smoothed(hidden, None)[1].mean()
            )
        except NumericalError:
            return np.inf
    return float(max(variances))
