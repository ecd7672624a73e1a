"""What recording new systems would teach, judged by the weights that their readings would show."""

from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from pata.models.core._posterior import Outlook
from pata.models.recordings._member import Member
from pata.models.recordings._units import Run
from pata.models.recordings._weights import Posterior
from pata.support import Array, Prediction, finite_prediction, one_blas_thread, spread_rows
from pata.tasks import Probe, planned

if TYPE_CHECKING:
    from pata.models.recordings._family import RecordingFamily

_SCORED_ROWS = 200  # The first rows of a long probe stand for the rest.
_REFERENCES = 24
_CHUNK = 64


class RecordingOutlook(Outlook):
    def __init__(self, family: "RecordingFamily", probe: Probe, pending: Array) -> None:
        self._family, self._probe, self._pending = family, probe, pending
        self._equations, self._known = family.fitted.equations, dict[bytes, tuple[Array, Array]]()

    def predict(self, table: Array) -> Prediction:
        run, units = self._planned(None), self._equations.structure.units
        members = map(Member, map(self._family.equations_at, table), *self._at(table))
        found = [member.smoothed(run, self._family.usual_start(run)) for member in members]
        mean, variance = map(np.array, zip(*found, strict=True))
        return finite_prediction(units.offsets + units.scales * mean, units.scales**2 * variance)

    def paths(self, table: Array) -> Array:
        """The mean readings, in units of their spread: (n, rows, P)."""
        return np.array(
            [self._path(own) for own in self._family.posterior.at(self._family.features(table))[0]]
        )

    def variance(self, table: Array) -> Array:
        return np.einsum("nij,nji->n", self._at(table)[1], self._information(table)[1])

    def variance_reduction(self, table: Array, population: Array) -> Array:
        posterior, reference = (
            self._posterior,
            population[spread_rows(len(population), _REFERENCES)],
        )
        prior, others = posterior.prior, self._family.features(reference)
        theirs, values = posterior.loadings(others), self._information(reference)[1]
        size, scores = len(posterior.mean), []
        with one_blas_thread():
            # The covariance of z with each reference's weights, (M, n, R M).
            links = (
                posterior.root.reshape(len(posterior.chol), -1).T
                @ posterior.spread(theirs).reshape(-1, len(posterior.chol)).T
            )
            for chunk in np.array_split(table, len(table) // _CHUNK + 1):
                features, information = self._family.features(chunk), self._information(chunk)[0]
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
        return self._posterior.at(self._family.features(table))

    @cached_property
    def _posterior(self) -> Posterior:
        """As if the pending runs had come out as expected."""
        family, fitted = self._family, self._family.fitted
        if len(self._pending) == 0:
            return family.posterior
        features, information = family.features(self._pending), self._information(self._pending)[0]
        pull = (information @ family.posterior.at(features)[0][:, :, None])[:, :, 0]
        prior = replace(fitted.prior, features=np.concatenate([fitted.prior.features, features]))
        return prior.given(
            np.concatenate([fitted.information, information]), np.concatenate([fitted.pull, pull])
        )

    def _information(self, table: Array) -> tuple[Array, Array]:
        """What each run would show of its weights, and what their errors would cost it."""
        if new := [row for row in table if row.tobytes() not in self._known]:
            means = self._family.posterior.at(self._family.features(np.array(new)))[0]
            for row, weights in zip(new, means, strict=True):
                run = replace(self._run, readings=np.full_like(self._run.readings, np.nan))
                run.readings[run.rows] = self._path(weights)
                equations = self._family.equations_at(row)
                found = equations.filter(weights, run, learns=True)
                information = found.information * np.isfinite(found.cost)
                self._known[row.tobytes()] = (
                    information,
                    information * equations.reading_noise.mean(),
                )
        information, values = map(
            np.array, zip(*(self._known[row.tobytes()] for row in table), strict=True)
        )
        return np.nan_to_num(information), np.nan_to_num(values)

    def _path(self, weights: Array) -> Array:
        start = self._family.usual_start(self._run)
        return np.nan_to_num(
            self._equations.filter(weights, self._run, start, smooths=True).mean[self._run.rows]
        )

    @cached_property
    def _run(self) -> Run:
        return self._planned(_SCORED_ROWS)

    def _planned(self, rows: int | None) -> Run:
        probe = self._probe._replace(inputs=self._probe.inputs[:rows])
        return self._family.runs(planned(probe, self._family.layout.angles))[0]
