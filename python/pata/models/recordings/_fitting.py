"""From a family's logs to its equations."""

from collections.abc import Sequence
from typing import NamedTuple

from pata.models.core._encoding import Encoding
from pata.models.core._settings import ModelSettings
from pata.models.recordings._dynamics import Dynamics, logs_of
from pata.models.recordings._equation_fit import EquationFit
from pata.models.recordings._search import find_equations
from pata.support import Array, one_blas_thread
from pata.tasks import CanonicalOrder, Data, Schema, layout_of


class Found(NamedTuple):
    dynamics: Dynamics
    fit: EquationFit
    order: CanonicalOrder


def fit_dynamics(
    settings: ModelSettings, tasks: Sequence[Data], schema: Schema | None, table: Array
) -> Found:
    logs, order = [logs_of(task) for task in tasks], CanonicalOrder.of(tasks, schema, table)
    encoding = Encoding.of(schema, order)
    with one_blas_thread():
        fit = find_equations(logs, order.tasks, encoding, encoding.features(table), settings)
        return Found(Dynamics.of(fit, layout_of(tasks), table), fit, order)
