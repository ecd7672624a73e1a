"""What recording new systems would teach, judged by the weights that their readings would show."""

from dataclasses import replace
from functools import cached_property

import numpy as np

from pata.models.core._lookahead import InformativeLookahead, standard_draws
from pata.models.recordings._dynamics import Dynamics
from pata.models.recordings._member import Member
from pata.models.recordings._system import Detail, Start
from pata.models.recordings._units import Run
from pata.models.recordings._weights import WeightPosterior, WeightPrior
from pata.support import (
    Array,
    Prediction,
    PredictionWarning,
    finite_prediction,
    one_blas_thread,
    spread_rows,
    warn,
)
from pata.tasks import Probe, describe, planned

_SCORED_ROWS = 200  # The first rows of a long probe stand for the rest.
_REFERENCES = 24
_CHUNK = 64


class RecordingLookahead(InformativeLookahead):
    def __init__(self, dynamics: Dynamics, probe: Probe, pending: Array) -> None:
        self._dynamics, self._probe, self._pending = dynamics, probe, pending
        self._equations, self._known = dynamics.equations, dict[bytes, tuple[Array, Array]]()
        self._has_warned = False

    def predict(self, table: Array) -> Prediction:
        run, units = self._planned(None), self._equations.units
        members = map(Member, map(self._dynamics.equations_at, table), *self._at(table))
        found = [member.smoothed(run, self._start(run)) for member in members]
        mean, variance = map(np.array, zip(*found, strict=True))
        return finite_prediction(units.offsets + units.scales * mean, units.scales**2 * variance)

    def sample(self, table: Array, draws: int) -> Array:
        """To first order in the weights. What the states' noise adds is taken to last."""
        run, units, found = self._planned(None), self._equations.units, []
        for member in map(Member, map(self._dynamics.equations_at, table), *self._at(table)):
            mean, variance, changes = member.linearised(run, self._start(run))
            changes = np.concatenate([np.sqrt(variance.clip(0))[None], changes])
            finite_prediction(mean, changes)
            _, sizes, modes = np.linalg.svd(changes.reshape(len(changes), -1), full_matrices=False)
            modes *= np.where(modes.sum(axis=1) < 0, -1, 1)[:, None]
            errors = standard_draws(len(sizes))[:draws] * sizes @ modes
            found.append(mean + errors.reshape(draws, *mean.shape))
        return finite_prediction(units.offsets + units.scales * np.array(found), units.scales).mean

    def paths(self, table: Array) -> Array:
        """The mean readings, in units of their spread: (n, rows, P)."""
        means = self._dynamics.posterior.at(self._dynamics.features(table))[0]
        return np.array([*map(self._path, table, means)])

    def variance(self, table: Array) -> Array:
        return np.einsum("nij,nji->n", self._at(table)[1], self._information(table)[1])

    def variance_reduction(self, table: Array, population: Array) -> Array:
        posterior, reference = (
            self._posterior,
            population[spread_rows(len(population), _REFERENCES)],
        )
        prior, others = posterior.prior, self._dynamics.features(reference)
        theirs, values = posterior.loadings(others), self._information(reference)[1]
        size, scores = len(posterior.mean), []
        with one_blas_thread():
            # The covariance of z with each reference's weights, (M, n, R M).
            links = (
                posterior.root.reshape(len(posterior.chol), -1).T
                @ posterior.spread(theirs).reshape(-1, len(posterior.chol)).T
            )
            for chunk in np.array_split(table, len(table) // _CHUNK + 1):
                features, information = self._dynamics.features(chunk), self._information(chunk)[0]
                ours = posterior.loadings(features)
                cross = (
                    (ours.transpose(1, 0, 2) @ links.reshape(size, -1, links.shape[1]))
                    .reshape(size, len(chunk), -1, size)
                    .transpose(1, 2, 0, 3)
                )
                direct = np.einsum(
                    "mj,jcr->crm", prior.variances, prior.parts.between(features, others)
                )
                cross[:, :, range(size), range(size)] += direct - np.einsum(
                    "cmi,rmi->crm", ours, theirs
                )
                gains = np.linalg.solve(
                    np.eye(size) + information @ self._at(chunk)[1], information
                )
                scores.append(
                    ((gains[:, None] @ cross) * (cross @ values)).sum(axis=(2, 3)).mean(axis=1)
                )
        return np.concatenate(scores)

    def _at(self, table: Array) -> tuple[Array, Array]:
        return self._posterior.at(self._dynamics.features(table))

    @cached_property
    def _posterior(self) -> WeightPosterior:
        """As if the pending runs had come out as expected."""
        dynamics = self._dynamics
        if len(self._pending) == 0:
            return dynamics.posterior
        features, information = (
            dynamics.features(self._pending),
            self._information(self._pending)[0],
        )
        information_vector = (information @ dynamics.posterior.at(features)[0][:, :, None])[:, :, 0]
        every = np.concatenate([dynamics.prior.features, features])
        prior = WeightPrior.of(dynamics.parts, every, dynamics.variances)
        return prior.given(
            np.concatenate([dynamics.information, information]),
            np.concatenate([dynamics.information_vector, information_vector]),
        )

    def _information(self, table: Array) -> tuple[Array, Array]:
        """What each run would show of its weights, and what their errors would cost it."""
        if new := [row for row in table if row.tobytes() not in self._known]:
            means = self._dynamics.posterior.at(self._dynamics.features(np.array(new)))[0]
            for row, weights in zip(new, means, strict=True):
                run = replace(self._run, readings=np.full_like(self._run.readings, np.nan))
                run.readings[run.rows] = self._path(row, weights)
                equations = self._dynamics.equations_at(row)
                found = equations.filter(weights, run, learns=True)
                information = found.information
                if not (np.isfinite(found.cost) and np.isfinite(information).all()):
                    information = self._diverged(row, np.zeros(information.shape))
                self._known[row.tobytes()] = (
                    information,
                    information * equations.reading_noise.mean(),
                )
        information, values = map(
            np.array, zip(*(self._known[row.tobytes()] for row in table), strict=True)
        )
        return information, values

    def _path(self, row: Array, weights: Array) -> Array:
        start = self._start(self._run)
        found = self._equations.filter(weights, self._run, start, detail=Detail.SMOOTHED)
        path = self._run.at_rows(found.mean)
        is_sound = np.isfinite(found.cost) and np.isfinite(path).all()
        return path if is_sound else self._diverged(row, np.zeros(path.shape))

    def _start(self, run: Run) -> Start:
        return self._dynamics.starts.usual(self._equations, run)

    def _diverged(self, row: Array, stand_in: Array) -> Array:
        if not self._has_warned and (schema := self._dynamics.schema):
            warn(
                f"the predicted run diverges for {describe(schema.config(row))}, so what that "
                "system would teach is not known; it and any others like it are passed over",
                PredictionWarning,
            )
        self._has_warned = True
        return stand_in

    @cached_property
    def _run(self) -> Run:
        return self._planned(_SCORED_ROWS)

    def _planned(self, rows: int | None) -> Run:
        probe = self._probe._replace(inputs=self._probe.inputs[:rows])
        return self._equations.run(planned(probe, self._dynamics.layout.angles))
