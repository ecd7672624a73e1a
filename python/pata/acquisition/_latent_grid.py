"""The search of SECS: candidates on a grid in the latent space."""

import math

import numpy as np
import scipy

from pata import models
from pata.acquisition._domain import MOST_CANDIDATES, Domain, unit_grid
from pata.acquisition._geometry import nearest_distance
from pata.acquisition._secs import SECS
from pata.acquisition._situation import Candidates, Region, Situation, Stream
from pata.support import Array, ForkSafeLock, InputError, Mask, StudyWarning, warn

_LARGEST_GRID_DIMENSION = 3
_REPEAT_DISTANCE = 0.01  # in ranges of a parameter, as are the next two
_COLLINEAR_DISTANCE = 0.1
_STUCK_DISTANCE = 0.15
_UNLEARNT_ERROR = 0.5  # of the outputs' standard deviation
# It switches process-wide settings and warning filters, which overlapping uses would leave on.
_BOTORCH = ForkSafeLock()


def latent_candidates(secs: SECS, situation: Situation) -> Candidates:
    generator = situation.generator(Stream.LATENT_GRID)
    grid = LatentGrid(secs, situation.fit.latent, situation.domain, generator)
    if len((candidates := grid.candidates(situation.taken)).table) == 0:
        candidates = situation.free_candidates()
        warn(
            "the latent grid holds no feasible new point; choosing among configurations",
            StudyWarning,
        )
    return candidates


class LatentGrid:
    """SECS on one fitted model."""

    def __init__(
        self, secs: SECS, fitted: "models.FittedGP", domain: Domain, generator: np.random.Generator
    ) -> None:
        self._secs, self._fitted, self._domain, self._generator = secs, fitted, domain, generator
        # No configuration can steer the coordinates that a tied embedding has besides.
        self._size = fitted.embedding.tied or fitted.embedding.size
        means, features = fitted.embeddings.mean[:, : self._size], fitted.features
        self._box = np.column_stack([means.min(axis=0), means.max(axis=0)])
        if fitted.embedding.tied:  # Then the whole space shows the map, not the tasks alone.
            table = domain.schema.spread(64)
            means = np.concatenate([means, fitted.centres(table)[:, : self._size]])
            features = np.concatenate([features, domain.schema.features(table)])
        self._map = models.SpanningMap(means, features)
        self._unit = self._unit_points()

    def candidates(self, taken: Array) -> Candidates:
        """May be empty."""
        warn_of_degeneracy(self._fitted)
        points, features, kept = self._evaluate(slack := self._slack())
        table = self._domain.nearest(features[kept])
        schema, rows = self._domain.schema, np.flatnonzero(kept)
        features, known = schema.features(table), schema.features(taken)
        fresh = self._domain.allowed(table) & (nearest_distance(features, known) > _REPEAT_DISTANCE)
        off_line = fresh & _leaves_span(features, self._fitted.features)
        fresh = off_line if off_line.any() else fresh
        embeddings = np.zeros((fresh.sum(), self._fitted.embedding.size))
        embeddings[:, : self._size] = points[rows[fresh]]
        means = self._fitted.embeddings.mean[:, : self._size]
        return Candidates(table[fresh], embeddings, Region(points, kept, slack, means))

    def _slack(self) -> Array:
        secs = self._secs
        if secs.slack is not None:
            if len(secs.slack) not in (1, self._size):
                raise InputError(
                    f"slack has {len(secs.slack)} rows, but the grid has {self._size} dimensions"
                )
            return np.array(secs.slack) + np.zeros((self._size, 2))
        from pata.acquisition._slack import widest_slack  # BoTorch is slow to import.

        with _BOTORCH:
            slack, share = widest_slack(
                lambda flat: float(self._evaluate(flat.reshape(-1, 2))[2].mean()),
                sides=2 * self._size,
                largest=secs.max_slack,
                least_share=secs.alpha,
                trials=(secs.initial_trials, secs.trials),
                generator=self._generator,
            )
        if share <= secs.alpha:
            warn(
                f"no slack keeps more than alpha={secs.alpha:g} of the latent grid feasible; "
                f"using the best, which keeps {share:.2f}",
                StudyWarning,
            )
        return slack.reshape(-1, 2)

    def _evaluate(self, slack: Array) -> tuple[Array, Array, Mask]:
        low, high = (self._box + slack * [-1, 1]).T
        points = low + self._unit * (high - low)
        features, variances = self._map.predict(points)
        variance = variances.sum(axis=1)
        kept = variance <= variance.mean() + variance.std()
        # A whole number is admissible as far as it rounds into its range.
        margins = self._domain.schema.margins
        kept &= ((features >= -margins) & (features <= 1 + margins)).all(axis=1)
        return points, features, kept

    def _unit_points(self) -> Array:
        side = self._secs.grid_size
        if self._size > _LARGEST_GRID_DIMENSION:
            sobol = scipy.stats.qmc.Sobol(self._size, rng=self._generator)
            points: Array = sobol.random_base2(math.ceil(math.log2(side**2)))[: side**2]
            return points
        if side**self._size > MOST_CANDIDATES:
            raise InputError(
                f"grid_size {side} in {self._size} dimensions is {side**self._size:,} points; "
                f"the limit is {MOST_CANDIDATES:,}"
            )
        return unit_grid([side] * self._size)


def _leaves_span(features: Array, known: Array) -> Mask:
    """While the tasks lie on a line or plane, the next must leave it."""
    centre = known.mean(axis=0)
    _, sizes, directions = np.linalg.svd(known - centre, full_matrices=False)
    spanned = directions[sizes > _COLLINEAR_DISTANCE / 2]
    gaps = features - centre
    far: Mask = np.linalg.norm(gaps - gaps @ spanned.T @ spanned, axis=1) > _COLLINEAR_DISTANCE
    return far


def warn_of_degeneracy(fitted: "models.FittedGP") -> None:
    features, means = fitted.features, fitted.embeddings.mean
    if len(features) < 4:
        return
    size = fitted.embedding.tied or fitted.embedding.size
    wanted = min(int((_spreads(features) > _COLLINEAR_DISTANCE / 2).sum()), size)
    # In units of their own uncertainty: a coordinate that the model ignores separates nothing.
    unit = np.linalg.cholesky(fitted.embeddings.covariance.mean(axis=0))
    found = int((_spreads(np.linalg.solve(unit, means.T).T) > 1.5).sum())
    if found < wanted:
        warn(
            f"the embeddings have collapsed: they differ in {found} directions, where the "
            f"configurations differ in {wanted}. A parameter may have no effect on the data; "
            "try prior='config', or a smaller latent_dim",
            StudyWarning,
        )
    recent = features[-3:]
    huddled = np.linalg.norm(recent - recent.mean(axis=0), axis=1).max() < _STUCK_DISTANCE
    if huddled and fitted.task_errors[-3:].min() > _UNLEARNT_ERROR:
        warn(
            "the last three tasks lie close together, yet none predicts the others: that region "
            "looks unlearnable. Shorten the time step, or narrow the space",
            StudyWarning,
        )


def _spreads(points: Array) -> Array:
    sizes: Array = np.linalg.svd(points - points.mean(axis=0), compute_uv=False)
    return sizes / math.sqrt(len(points))
