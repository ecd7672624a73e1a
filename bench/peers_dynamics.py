"""The usual ways to forecast a log. Each picks its settings by simulating the training runs."""

import itertools
import warnings
from collections.abc import Callable, Sequence
from functools import partial

import numpy as np
from scipy.signal import savgol_filter

from pata.models import ARX
from rigs import Array, Config, Forecast, Problem, integrate

Forecaster = Callable[[Forecast], Array]
_TRIAL_ROWS = 120


def _unit(problem: Problem) -> Callable[[Config], Array]:
    table = np.array([list(config.values()) for config in problem.configs])
    return lambda config: (np.array(list(config.values())) - table.min(0)) / np.ptp(table, axis=0)


def _training(problem: Problem) -> list[Forecast]:
    pairs = zip(problem.configs, problem.runs, strict=True)
    return [Forecast(config, log, 10, log.readings) for config, runs in pairs for log in runs]


def arx(problem: Problem, orders: Sequence[int]) -> Forecaster:
    """Its weights are linear in each parameter, and in the square of the first."""
    unit, runs = _unit(problem), _training(problem)
    logs = [(run.log.readings, run.log.controls) for run in runs]
    features = np.array([unit(run.config) for run in runs])
    model = min(
        (ARX.fit(logs, features, order, squared=[0][: features.shape[1]]) for order in orders),
        key=lambda own: own.simulation_errors(logs, features).sum(),
    )
    return lambda c: model.forecast(unit(c.config), c.log.readings[: c.given], c.log.controls)


def sindy(problem: Problem) -> Forecaster:
    """On the smoothed reading and its slope, with weights that vary as those of `arx` do."""
    import pysindy

    unit, runs = _unit(problem), _training(problem)
    scale = np.concatenate([run.log.readings for run in runs]).std()
    control_scale = np.concatenate([run.log.controls for run in runs]).std(axis=0)

    def states(case: Forecast, rows: int | None, window: int) -> Array:
        y, step = case.log.readings[:rows, 0] / scale, np.diff(case.log.times).mean()
        return np.column_stack([savgol_filter(y, window, 3, deriv=d, delta=step) for d in (0, 1)])

    def factors(config: Config) -> Array:
        return np.array([1, *unit(config), unit(config)[0] ** 2])

    def fitted(window: int, degree: int, threshold: float) -> Forecaster:
        library, x, y = pysindy.PolynomialLibrary(degree), [], []
        for run in runs:  # Between two rows the control is constant, so slopes are taken there.
            own = states(run, None, window)
            middles = np.column_stack(
                [(own[1:] + own[:-1]) / 2, run.log.controls[:-1] / control_scale]
            )
            x.append(np.kron(factors(run.config), np.asarray(library.fit_transform(middles))))
            y.append(np.diff(own, axis=0) / np.diff(run.log.times)[:, None])
        optimiser = pysindy.STLSQ(threshold * np.concatenate(y).std(), alpha=0.05)
        weights = optimiser.fit(np.concatenate(x), np.concatenate(y)).coef_

        def rates(own: Array, state: Array, control: Array) -> Array:
            point = np.append(state.clip(-50, 50), control / control_scale)
            return own @ (point**library.powers_).prod(axis=1)

        def forecast(case: Forecast, end: int | None = None) -> Array:
            known, rest = states(case, case.given, window), slice(case.given - 1, end)
            own = factors(case.config) @ weights.reshape(2, -1, len(library.powers_))
            path = integrate(
                partial(rates, own), known[-1], case.log.times[rest], case.log.controls[rest]
            )
            return scale * np.vstack([known[:-1], path.clip(-50, 50)])[:, :1]

        return forecast

    def error(forecast: Callable[..., Array]) -> float:
        gaps = [forecast(run, _TRIAL_ROWS) - run.truth[:_TRIAL_ROWS] for run in runs[:6]]
        return float(np.mean(np.concatenate(gaps) ** 2))

    with warnings.catch_warnings(action="ignore"):
        settings = itertools.product((5, 9), (1, 2, 3), (0.003, 0.03, 0.2))
        return min(itertools.starmap(fitted, settings), key=error)
