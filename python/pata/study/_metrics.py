"""How well predictions match data that the fit has not seen."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike

from pata.support import Z_95, Array, InputError, offset_and_scale
from pata.tasks import Data, Task, kind_of, runs_of


@dataclass(frozen=True)
class Scores:
    """The accuracy and calibration of the predictions for several tasks."""

    nrmse: float  # the root mean square of all errors, each divided by its output's spread
    rmse: float  # the same, unscaled
    llh: float  # the mean log density, in the scaled units
    coverage: float  # the share inside the 95% interval
    by_task: Array  # (tasks, 2): the nrmse and the rmse

    def summary(self) -> dict[str, float]:
        return {name: getattr(self, name) for name in ("nrmse", "rmse", "llh", "coverage")}

    def averaged_over_tasks(self) -> "Scores":
        """As the thesis scores its experiments: the errors are means of those of the tasks."""
        nrmse, rmse = self.by_task.mean(axis=0).tolist()
        return replace(self, nrmse=nrmse, rmse=rmse)


def root_mean_square(errors: Array) -> float:
    return float(np.sqrt(np.nanmean(errors**2)))


def output_scale(tasks: Sequence[Data]) -> Array:
    """The standard deviation of each output, or of each state's one-step change."""
    return offset_and_scale(np.concatenate([kind_of(task).rows()[1] for task in tasks]))[1]


def forecast_scale(tasks: Sequence[Data]) -> Array:
    """The standard deviation of each state or reading."""
    logs = [kind_of(run).log()[0] for task in tasks for run in runs_of(task)]
    return offset_and_scale(np.concatenate(logs))[1]


def errors_of(task: Task, data: Data, *, ahead: bool = False) -> tuple[Array, Array]:
    """A model's errors and variances at each point or step. The error is NaN at a gap."""
    return errors_in(kind_of(data).forecast(task) if ahead else kind_of(data).predicted(task))


def errors_in(predicted: tuple[ArrayLike, ArrayLike, Array]) -> tuple[Array, Array]:
    """From the mean, the variance and what was measured."""
    *found, truth = predicted
    mean, variance = (np.asarray(part, dtype=float) for part in found)
    # An own model's column of numbers would broadcast, and its NaN would never lose.
    if mean.shape != truth.shape or variance.shape != truth.shape:
        raise InputError(
            f"the model predicts a mean of shape {mean.shape} and a variance of shape "
            f"{variance.shape}; both must be {truth.shape}, points by outputs"
        )
    if not (np.isfinite(mean).all() and np.isfinite(variance).all() and (variance >= 0).all()):
        raise InputError("the model predicts a value that is not finite, or a negative variance")
    return mean - truth, variance


def score_tasks(tasks: Sequence[Task], data: Sequence[Data], scale: Array | None = None) -> Scores:
    pairs = [errors_of(*pair) for pair in zip(tasks, data, strict=True)]
    return score_errors(pairs, output_scale(data) if scale is None else scale)


def score_forecasts(tasks: Sequence[Task], data: Sequence[Data]) -> Scores:
    """Over many steps."""
    pairs = [errors_of(*pair, ahead=True) for pair in zip(tasks, data, strict=True)]
    return score_errors(pairs, forecast_scale(data))


def score_errors(pairs: Sequence[tuple[Array, Array]], scale: Array) -> Scores:
    if not (pairs := [pair for pair in pairs if not np.isnan(pair[0]).all()]):
        raise InputError("the tasks are too short to leave anything to predict")
    by_task = np.array([[*map(root_mean_square, (error / scale, error))] for error, _ in pairs])
    errors, variances = (np.concatenate(part) for part in zip(*pairs, strict=True))
    variances = np.maximum(variances, (1e-12 * scale) ** 2)  # An own model may claim certainty.
    squares = errors**2 / variances
    return Scores(
        nrmse=root_mean_square(errors / scale),
        rmse=root_mean_square(errors),
        llh=float(-0.5 * np.nanmean(np.log(2 * np.pi * variances / scale**2) + squares)),
        coverage=float(np.mean(squares[~np.isnan(squares)] <= Z_95**2)),
        by_task=by_task,
    )
