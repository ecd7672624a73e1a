"""The weights of the equations, as Gaussian processes over the configurations.

Each weight's kernel is a sum of parts, with a variance for each. Logs enter through the Gaussian
that the filter gives for each system's weights: exp(w . vector - w . information . w / 2).
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.linalg import cho_solve, cholesky, lapack, solve_triangular

from pata.gp import correlations
from pata.models.core._encoding import Encoding
from pata.models.core._warps import bend
from pata.support import Array, Mask
from pata.tasks import Choice, log_offset

_JITTER = 1e-9
_BEND = 1.0  # Weights go as powers of parameters. This suits a range of about threefold.
# In degrees of freedom: of a variance towards that of like parts, and of those towards the usual.
_OWN_FREEDOM, _SHARED_FREEDOM = 0.3, 0.5
_TRIED_VARIANCES = 10.0 ** np.arange(-4, 2)


@dataclass(frozen=True)
class Parts:
    """A constant; three parts for each parameter; one for all together; and a system's own."""

    encoding: Encoding
    anchors: Array  # Over these features, every part but the first and the last has no mean.
    bends: Array  # of each column

    @classmethod
    def of(cls, encoding: Encoding, anchors: Array) -> "Parts":
        is_bent = [not isinstance(p, Choice) and log_offset(p) is None for p in encoding.parameters]
        return cls(encoding, anchors, _BEND * np.array(is_bent, float)[encoding.owners])

    @cached_property
    def shares(self) -> Array:
        """Each part's usual variance, relative to the square of the weight."""
        each = np.tile([0.03, 0.03, 0.003], len(self.encoding.parameters))
        return np.array([1.0, *each, 0.003, 1e-05 if self.encoding.parameters else 0.01])

    @cached_property
    def ceilings(self) -> Array:
        """The most that each can be."""
        each = np.tile([0.3, 0.3, 0.03], len(self.encoding.parameters))
        return np.array([1.0, *each, 0.03, 0.05 if self.encoding.parameters else 1.0])

    def embedded(self, features: Array) -> Array:
        """Numbers on a scale near their logarithm, from -1 to 1."""
        inside, is_number = features.clip(-0.1, 1), self.encoding.is_number
        bent = bend(inside, self.bends) + (features - inside) * np.exp(-self.bends / 2)
        return np.where(is_number, 2 * bent - 1, 2 * features)

    def between(self, left: Array, right: Array) -> Array:
        """For distinct systems, (J, len(left), len(right))."""
        parts = self._uncentred(left, right)
        means = [self._uncentred(side, self.anchors)[1:].mean(axis=2) for side in (left, right)]
        parts[1:] += self._level[:, None, None] - means[0][:, :, None] - means[1][:, None]
        return parts

    @cached_property
    def _level(self) -> Array:
        return self._uncentred(self.anchors, self.anchors)[1:].mean(axis=(1, 2))

    def _uncentred(self, left: Array, right: Array) -> Array:
        owners, a, b = self.encoding.owners, self.embedded(left), self.embedded(right)
        parts: list[Array] = [np.ones((len(a), len(b)))]
        for parameter in range(len(self.encoding.parameters)):
            own = owners == parameter
            plain = [2 * side[:, own] - self.encoding.is_number[own] for side in (left, right)]
            parts += [plain[0] @ plain[1].T, a[:, own] @ b[:, own].T]
            parts.append(correlations(a[:, own], b[:, own], 1.5))
        joint = (
            correlations(a, b, 2.0 * len(self.encoding.parameters) ** 0.5)
            if len(owners)
            else 0 * parts[0]
        )
        return np.array([*parts, joint, 0 * joint])

    def within(self, features: Array) -> Array:
        """Of each system with itself, (J, n)."""
        chunks = np.array_split(features, len(features) // 64 + 1)
        parts = np.hstack([self.between(own, own).diagonal(axis1=1, axis2=2) for own in chunks])
        parts[-1] = 1.0
        return parts


@dataclass(frozen=True)
class WeightPrior:
    parts: Parts
    features: Array  # of the n systems
    variances: Array  # (M, J)
    grams: Array  # of each part, (J, n, n)

    @classmethod
    def of(cls, parts: Parts, features: Array, variances: Array) -> "WeightPrior":
        grams = parts.between(features, features)
        grams[-1] = np.eye(len(features))
        return cls(parts, features, variances, grams)

    def having(self, variances: Array) -> "WeightPrior":
        return replace(self, variances=variances)

    @cached_property
    def roots(self) -> Array:
        """The Cholesky factor of each weight's covariance over the systems, (M, n, n)."""
        covariances = np.tensordot(self.variances, self.grams, 1)
        jitter = _JITTER * self.variances.sum(axis=1)[:, None, None] * np.eye(len(self.features))
        return np.linalg.cholesky(covariances + jitter)

    @cached_property
    def inverse_roots(self) -> Array:
        return np.linalg.inv(self.roots)

    def cost(self, weights: Array) -> float:
        return float(((self.inverse_roots @ weights.T[:, :, None]) ** 2).sum() / 2)

    def given(self, information: Array, information_vector: Array) -> "WeightPosterior":
        """From (n, M, M) and (n, M)."""
        (size, count), roots = self.roots.shape[:2], self.roots
        spread = information.transpose(1, 0, 2)[:, :, :, None] * roots.transpose(1, 0, 2)
        precision = (roots.transpose(0, 2, 1) @ spread.reshape(size, count, -1)).reshape(
            size * count, -1
        )
        precision[np.diag_indices(len(precision))] += 1 + 1e-13 * precision.diagonal()
        chol = cholesky(precision, lower=True, check_finite=False)
        whitened = np.einsum("miz,im->mz", roots, information_vector).ravel()
        mean = cho_solve((chol, True), whitened, check_finite=False)
        return WeightPosterior(self, chol, mean.reshape(size, count))


@dataclass(frozen=True)
class WeightPosterior:
    """Over the whitened weights z, of which weight m of all systems is roots[m] @ z[m]."""

    prior: WeightPrior
    chol: Array  # of the precision, (M n, M n)
    mean: Array  # (M, n)

    @cached_property
    def weights(self) -> Array:
        """(n, M)"""
        return np.einsum("miz,mz->im", self.prior.roots, self.mean)

    @property
    def volume(self) -> float:
        """What the weights' uncertainty takes from the log evidence."""
        return float(np.log(self.chol.diagonal()).sum())

    @cached_property
    def root(self) -> Array:
        """R of the covariance R^T R, (M n, M, n)."""
        inverse: Array = lapack.dtrtri(self.chol, lower=1)[0]
        return np.ascontiguousarray(inverse).reshape(-1, *self.mean.shape)

    @cached_property
    def blocks(self) -> Array:
        """Each weight's own covariance, (M, n, n)."""
        return self.root.transpose(1, 2, 0) @ self.root.transpose(1, 0, 2)

    @property
    def freedom(self) -> float:
        """How many numbers the data has settled."""
        return float(self.mean.size - np.trace(self.blocks, axis1=1, axis2=2).sum())

    def worth(self) -> Array:
        """The log evidence for each weight, against holding it at zero (Savage and Dickey)."""
        solved = np.linalg.solve(self.blocks, self.mean[:, :, None])[:, :, 0]
        return ((self.mean * solved).sum(axis=1) + np.linalg.slogdet(self.blocks)[1]) / 2

    def evidence_gains(
        self, cross: Array, own: Array, information_vector: Array
    ) -> tuple[Array, Array]:
        """The log evidence that each of C further weights would add, and its likely variance.

        cross: their information with the present weights, (n, M, C). The others are (n, C).
        """
        prior = self.prior
        varied = np.tensordot(
            0.1 * (prior.parts.shares > 1e-3) * (np.arange(len(prior.grams)) > 0), prior.grams, 1
        )
        sizes, axes = np.linalg.eigh(1 + varied + 0.02 * prior.grams[-1])
        basis = axes[:, -4:] * np.sqrt(sizes[-4:])
        spread = cross.transpose(1, 0, 2)[..., None] * basis[:, None]
        linked = prior.roots.transpose(0, 2, 1) @ spread.reshape(*self.mean.shape, -1)
        taken = solve_triangular(
            self.chol, linked.reshape(self.mean.size, -1), lower=True, check_finite=False
        )
        taken = taken.reshape(len(taken), own.shape[1], -1)
        left = (own.T[:, None] * basis.T) @ basis - taken.transpose(1, 2, 0) @ taken.transpose(
            1, 0, 2
        )
        scores = (information_vector - np.einsum("imc,im->ic", cross, self.weights)).T @ basis
        values, turns = np.linalg.eigh(left)
        # What rounding leaves of a weight that repeats others must not look like news.
        values = np.maximum(values, 1e-10 * own.sum(axis=0)[:, None])
        squares = (scores[:, None] @ turns)[:, 0] ** 2
        tried = _TRIED_VARIANCES[:, None, None]
        gains = (squares / (1 / tried + values) - np.log1p(tried * values)).sum(axis=2) / 2
        return gains.max(axis=0), _TRIED_VARIANCES[gains.argmax(axis=0)]

    def balance(self) -> tuple[Array, Array]:
        """For each variance, (M, J): the squares that the data shows, and their freedom."""
        prior, inverse = self.prior, self.prior.inverse_roots
        alpha = np.einsum("mzi,mz->mi", inverse, self.mean)
        settled = inverse.transpose(0, 2, 1) @ (np.eye(len(prior.features)) - self.blocks) @ inverse
        squares = prior.variances**2 * np.einsum(
            "mi,jik,mk->mj", alpha, prior.grams, alpha, optimize=True
        )
        freedoms = (prior.variances * np.tensordot(settled, prior.grams, ([1, 2], [1, 2]))).clip(0)
        return squares, freedoms

    def adapted_prior(self, is_gain: Mask) -> WeightPrior:
        """One of MacKay's fixed-point steps for the variances, which are drawn towards each other.

        A gain is a logarithm, so its size is one.
        """
        prior, (squares, freedoms) = self.prior, self.balance()
        spreads = np.einsum("miz,mzy,miy->m", prior.roots, self.blocks, prior.roots, optimize=True)
        sizes = (
            np.where(
                is_gain, 1.0, np.abs(self.weights).mean(axis=0) ** 2 + spreads / len(prior.features)
            )[:, None]
            + 1e-10
        )
        shares = ((squares / sizes).sum(axis=0) + _SHARED_FREEDOM * prior.parts.shares) / (
            freedoms.sum(axis=0) + _SHARED_FREEDOM
        )
        shares[0] = 1.0
        variances = (squares.clip(0) + _OWN_FREEDOM * sizes * shares.clip(max=1)) / (
            freedoms + _OWN_FREEDOM
        )
        # Without these bounds, each system can wander off to a local optimum of its own.
        ceilings = sizes * prior.parts.ceilings
        ceilings[~is_gain, 0] = 1e4
        return prior.having(variances.clip(1e-12, ceilings))

    def loadings(self, features: Array) -> Array:
        """What the weights of new systems take from z, (len(features), M, n)."""
        prior = self.prior
        cross = np.tensordot(prior.variances, prior.parts.between(prior.features, features), 1)
        return (prior.inverse_roots @ cross).transpose(2, 0, 1)

    def at(self, features: Array) -> tuple[Array, Array]:
        """The mean and covariance of new systems' weights, (N, M) and (N, M, M)."""
        loadings, prior = self.loadings(features), self.prior
        rest = (prior.variances @ prior.parts.within(features)).T - (loadings**2).sum(axis=2)
        spread = self.spread(loadings)
        own = np.maximum(rest, _JITTER * prior.variances.sum(axis=1))[:, :, None] * np.eye(
            len(self.mean)
        )
        return (loadings * self.mean).sum(axis=2), spread @ spread.transpose(0, 2, 1) + own

    def spread(self, loadings: Array) -> Array:
        """Roots of the covariance that is due to z, (N, M, M n)."""
        return (loadings.transpose(1, 0, 2) @ self.root.transpose(1, 2, 0)).transpose(1, 0, 2)

    def of_system(self, index: int) -> tuple[Array, Array]:
        spread = self.spread(self.prior.roots[None, :, index])[0]
        return self.weights[index], spread @ spread.T
