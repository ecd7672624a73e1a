"""What the logs' controls cannot have shown, whatever equations were fitted to them.

Logs of one sine, or of a control that only follows a reading, fit many models equally well, and
the one that was chosen does not know of the others. So a second, linear model stands for its error
(Goodwin, Gevers and Ninness, *Quantifying the Error in Estimated Transfer Functions with
Application to Model Order Selection*): each control acts through a bank of lags, with gains as
large as the data's. The logs settle those gains where they have power, and the rest add to a
forecast's variance. So does all that lies beyond the logged ranges.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy.signal import lfilter

from pata.models.recordings._dynamics import Dynamics
from pata.models.recordings._grid import even_run
from pata.models.recordings._units import Delay, Run, Units
from pata.support import Array, Fields, InputError, Mask, PredictionWarning, listing, warn
from pata.tasks import Layout, Recording

_LAGS, _SLOW_LAGS = 8, 2
_SPANS = 3  # of the slowest lag, in the longest log
_LEAST_ERROR = 0.01  # of the readings' spread: no model is trusted to show finer detail
_BLIND = 1 / 4  # of the readings' variance
_GAIN_VARIANCE = 4  # A model that the logs leave open may be as far off as the truth, either way.
_HIDDEN_GAIN_VARIANCE = 100  # Feedback may keep the readings ten times as calm as they would be.
_PAST, _FOLLOWS = 2, 1e-3  # rows that a controller looks back; the share of its variance left over
_OWN_PAST = 8  # rows, by which a slow control foretells itself
_EXPLAINED = 0.9  # That share may be left over, if rounding accounts for it.
_HELD = 0.8  # A control that keeps its value in more of the rows is stepped.
_LEAST_LEVELS = 8
_START_VARIANCE = 100
_MARGIN = 0.1  # of a range: a second run like the first goes about so far beyond it
_HOW_TO_EXCITE = (
    "that is so if their controls hardly varied, had few frequencies, or only followed a reading, "
    "so add a log with steps or noise in them"
)
_WHITE = 4  # standard errors, within which a correlation is chance


@dataclass(frozen=True)
class Excitation:
    time_constants: Array  # in steps
    gram: Array  # of the logs' features, less what their unknown starts could explain
    noise: Array  # the variance at which the logs show those gains
    control_range: Array  # (2, K), in the filter's units
    reading_range: Array

    @classmethod
    def of(cls, logs: Sequence[Recording], units: Units, error: float) -> "Excitation":
        """`error` is that of the forecasts which were held out."""
        runs = [even_run(log, units, Delay()) for log in logs]
        constants = np.geomspace(0.3, max(max(len(run.steps) for run in runs) / _SPANS, 1), _LAGS)
        noise = max(error, _LEAST_ERROR) ** 2
        gram = np.sum(
            [_gram(_bands(run.controls, constants), run, constants, noise) for run in runs], axis=0
        )
        if _only_follow_readings(runs).any():  # The loop answers the other controls' effects too.
            gram[1:] = gram[:, 1:] = 0
        ranges = (
            np.array([np.nanmin(values, axis=0), np.nanmax(values, axis=0)])
            for values in (
                units.scaled_controls(np.concatenate([log.controls for log in logs])),
                np.concatenate([units.scaled_readings(log) for log in logs]),
            )
        )
        return cls(constants, gram, np.array(noise), *ranges)

    @property
    def steps(self) -> float:
        """Of the longest log."""
        return float(_SPANS * self.time_constants[-1])

    def _covariance(self, gram: Array) -> Array:
        """Of the gains."""
        prior = np.where(self.gram.diagonal() == 0, _HIDDEN_GAIN_VARIANCE, _GAIN_VARIANCE)
        return np.linalg.inv(gram / float(self.noise) + np.diag(1 / prior))

    def variance(self, dynamics: Dynamics, log: Recording, given: int, mean: Array) -> Array:
        """What it adds to each reading's, from the row `given` on. Much of it gets a warning."""
        units, noise = dynamics.equations.units, float(self.noise)
        run = even_run(log, units, Delay(dynamics.equations.delay.times))
        bands = _bands(run.controls, self.time_constants)
        covariance = self._covariance(self.gram + _gram(bands, run, self.time_constants, noise))
        bands = _with_mildest_start(bands, covariance, self.time_constants)
        beyond = self.beyond(run.controls)
        unseen, outside = run.at_rows(
            np.column_stack(
                [
                    (bands @ covariance * bands).sum(axis=1),
                    (_bands(beyond, self.time_constants)[:, 1:] ** 2).sum(axis=1),
                ]
            )
        )[given:].T
        if outside.mean() > _BLIND or self._moves_a_held_control(run.controls):
            self.warn_of_range(dynamics.layout, units, run.controls)
        elif unseen.mean() > (noise if self.blind_controls else max(_BLIND / 4, 4 * noise)):
            warn(
                "the logs cannot show the response to these controls, so the interval is wide, "
                f"and may still be too narrow; {_HOW_TO_EXCITE}",
                PredictionWarning,
            )
        own = np.vstack([self.reading_range, units.scaled_readings(log)[:given]])
        strays = _beyond(mean[given:], own) * ~units.is_angle
        return (unseen + outside)[:, None] + strays**2

    def beyond(self, controls: Array) -> Array:
        return _beyond(controls, self.control_range)

    def is_far(self, control: Array) -> bool:
        return bool(
            (self.beyond(control) ** 2).sum() > _BLIND or self._moves_a_held_control(control)
        )

    @cached_property
    def blind_controls(self) -> list[int]:
        """Those whose step response the logs leave open."""
        count, noise = self.control_range.shape[1], float(self.noise)
        covariance = self._covariance(self.gram)
        rows = self.time_constants[:-_SLOW_LAGS, None]  # No log shows times as long as itself.
        bands = np.diff(1 - np.exp(-rows / self.time_constants), append=0)
        blocks = (covariance[1 + k :: count, 1 + k :: count] for k in range(count))
        unseen = np.array([(bands @ own * bands).sum(axis=1).mean() for own in blocks])
        return np.flatnonzero(unseen > max(_BLIND / 16, 4 * noise)).tolist()

    def warn_of_blind_controls(self, layout: Layout) -> None:
        if names := [layout.titles[0][index] for index in self.blind_controls]:
            warn(
                f"the logs cannot show the response to {listing(names)}, so the model may have it "
                f"quite wrong; {_HOW_TO_EXCITE}",
                PredictionWarning,
            )

    def _moves_a_held_control(self, controls: Array) -> bool:
        """One that the logs never varied has no scale on which a move could be small."""
        low, high = self.control_range
        return bool(((low == high) & ~np.isclose(controls, low)).any())

    def warn_of_range(self, layout: Layout, units: Units, controls: Array) -> None:
        beyond = np.abs(self.beyond(controls))
        row, column = np.unravel_index(beyond.argmax(), beyond.shape)
        scaled = np.append(self.control_range[:, column], controls[row, column])
        low, high, value = units.control_offsets[column] + units.control_scales[column] * scaled
        warn(
            f"{layout.titles[0][column]} reaches {value:.4g}, and the logs only have {low:.4g} to "
            f"{high:.4g}; the system may behave quite otherwise there, even beyond the interval",
            PredictionWarning,
        )


EXCITATION = Fields(
    Excitation, "time_constants gram noise control_range reading_range", prefix="excitation."
)


def require_excitation(logs: Sequence[Recording]) -> None:
    """Refuses logs in which nothing happens."""
    controls = np.concatenate([log.controls for log in logs])
    if controls.size == 0 or np.ptp(controls, axis=0).any():
        return
    products, squares, count = 0.0, 0.0, 0
    for values in (own[np.isfinite(own)] for log in logs for own in log.readings.T):
        if len(values) > 1 and np.ptp(values):
            gaps = (values - values.mean()) / values.std()
            products, squares = products + gaps[1:] @ gaps[:-1], squares + len(gaps)
        count += len(values)
    if count > 4 * _WHITE**2 and abs(products) <= _WHITE * np.sqrt(squares):
        raise InputError(
            "the logs have no excitation: the controls never change, and the readings show only "
            "noise; record the system while its controls step or vary"
        )


def _beyond(values: Array, logged: Array) -> Array:
    low, high = np.nanmin(logged, axis=0), np.nanmax(logged, axis=0)
    return values - values.clip(low - _MARGIN * (high - low), high + _MARGIN * (high - low))


def _only_follow_readings(runs: Sequence[Run]) -> Mask:
    """Whether the readings foretell all that a control's own past does not, as under feedback
    with a fixed set point. Its noise is then the readings' own, and shows nothing of the system.
    """

    def windows(values: Array, length: int) -> Array:
        own = sliding_window_view(values, length + 1, 0)[_OWN_PAST - length :]
        return own.reshape(len(own), -1)

    found = np.zeros(runs[0].controls.shape[1], bool)
    runs = [run for run in runs if len(run.steps) > _OWN_PAST]
    for k in range(len(found)) if runs else ():
        rows = np.concatenate(
            [
                np.hstack([windows(r.readings, _PAST), windows(r.controls[:, k], _OWN_PAST)])
                for r in runs
            ]
        )
        rows = rows[np.isfinite(rows).all(axis=1)]
        found[k] = len(rows) > 4 * rows.shape[1] and _is_foretold(rows - rows.mean(axis=0))
    return found


def _is_foretold(rows: Array) -> bool:
    """Whether the last column is by the others, which end with its own past."""
    known, now, past = rows[:, :-1], rows[:, -1], rows[:, -1 - _OWN_PAST : -1]
    factors = np.linalg.lstsq(known, now)[0]
    alone, left = np.var(now - past @ np.linalg.lstsq(past, now)[0]), np.var(now - known @ factors)
    # A logger rounds what the controller saw and did.
    rounded = np.append(factors**2, 1) @ [*map(_rounding, rows.T)]
    is_stepped = np.mean(np.isclose(np.diff(now), 0)) > (_HELD if 2 * rounded > left else 1 / 2)
    return not is_stepped and bool(left < min(_FOLLOWS * alone + 2 * rounded, _EXPLAINED * alone))


def _rounding(values: Array) -> float:
    """The variance that it adds. A few levels are settings, and not rounded."""
    levels = np.unique(values.round(8))
    return float(np.diff(levels).min() ** 2 / 12) if len(levels) >= _LEAST_LEVELS else 0.0


def _bands(controls: Array, time_constants: Array) -> Array:
    """One; and for each control its lags, each less the next slower one."""
    lags = np.zeros((len(time_constants) + 1, *controls.shape))
    for lag, constant in zip(lags, time_constants, strict=False):
        kept, level = np.exp(-1 / constant), controls[: int(constant) + 1].mean(axis=0)
        lag[:] = level + lfilter([1 - kept], [1, -kept], controls - level, axis=0)
    bands = np.diff(lags, axis=0).transpose(1, 0, 2).reshape(len(controls), -1)
    return np.column_stack([np.ones(len(controls)), bands])


def _with_mildest_start(bands: Array, covariance: Array, time_constants: Array) -> Array:
    """The lags' first values are unknown, so they are those that the logs know best."""
    count = (bands.shape[1] - 1) // len(time_constants)
    of_lags = np.eye(len(time_constants), k=-1) - np.eye(len(time_constants))
    directions = np.pad(np.kron(of_lags, np.eye(count)), ((0, 0), (1, 0)))
    decays = np.exp(-np.arange(len(bands))[:, None] / time_constants).repeat(count, axis=1)
    pulls = directions @ covariance
    curvature = decays.T @ decays * (pulls @ directions.T)
    slopes = (decays.T @ bands * pulls).sum(axis=1)
    return bands - decays * np.linalg.lstsq(curvature, slopes)[0].clip(-1, 1) @ directions


def _gram(bands: Array, run: Run, time_constants: Array, noise: float) -> Array:
    is_read = np.isfinite(run.readings).any(axis=1)
    starts = np.exp(-np.flatnonzero(is_read)[:, None] / time_constants)
    own, cross = bands[is_read], starts.T @ bands[is_read]
    return own.T @ own - cross.T @ np.linalg.solve(
        starts.T @ starts + noise / _START_VARIANCE * np.eye(len(cross)), cross
    )
