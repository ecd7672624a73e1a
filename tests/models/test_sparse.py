"""The collapsed bound and the ELBO, against dense formulas."""

import numpy as np
import pytest
import torch
from scipy.linalg import block_diag
from scipy.stats import multivariate_normal, norm

from pata.models.latent._covariance import CURVES, DYNAMICS, SINGLE, Covariance
from pata.models.latent._embedding import Embedding
from pata.models.latent.training._collapsed import CollapsedProblem
from pata.models.latent.training._optimiser import as_tensors
from pata.models.latent.training._problem import Problem
from pata.models.latent.training._variational import elbo

INPUTS, OUTPUTS, LATENT = 2, 2, 2
LENGTHS = (7, 1, 5, 7)
EVERY_ROW = np.arange(sum(LENGTHS))
SOME_ROWS = np.array([0, 3, 7, 9, 14, 19])
PRIOR_VARIANCES = np.array([0.7, 1.6])
FAMILIES = pytest.mark.parametrize("family", [DYNAMICS, CURVES], ids=["plain", "deviation"])
SHARING = pytest.mark.parametrize("is_shared", [False, True], ids=["own", "shared"])


class Case:
    """Random data and parameters, and their kernel written out."""

    def __init__(self, family, is_shared=False, lengths=LENGTHS):
        rng = np.random.default_rng(0)
        self.prior, self.owners = family, np.repeat(np.arange(len(lengths)), lengths)
        self.x, self.y = (rng.normal(size=(sum(lengths), size)) for size in (INPUTS, OUTPUTS))
        embedding = Embedding(np.empty(0), LATENT)
        arrays = (self.x, self.y, self.owners, np.empty((len(lengths), 0)))
        self.problem = Problem(
            Covariance(family, INPUTS, OUTPUTS, embedding, is_shared),
            *map(torch.from_numpy, arrays),
        )
        shape = (1 if is_shared else OUTPUTS, len(family.terms))
        self.values = {
            "log_lengthscales": rng.uniform(-0.5, 0.3, (*shape, INPUTS + LATENT)),
            "log_variances": rng.uniform(-1, 0.5, shape),
            "log_noise": np.log([0.1, 0.3]),
            "residuals": rng.normal(size=(len(lengths), LATENT)),
        }
        self.noise = np.exp(self.values["log_noise"])
        self.points = np.hstack([self.x, self.values["residuals"][self.owners]])

    def kernel(self, output, left, right, *, per_task=False):
        row = output % len(self.values["log_variances"])
        total = np.zeros((len(left), len(right)))
        for index, term in enumerate(self.prior.terms):
            if term.is_per_task == per_task:
                gaps = (left[:, None] - right) / np.exp(self.values["log_lengthscales"][row, index])
                seen = gaps[..., : INPUTS if term.h_length is None else None]
                total += np.exp(self.values["log_variances"][row, index] - (seen**2).sum(2) / 2)
        return total

    def scatter(self, output):
        """The noise, and each task's own deviation."""
        own = self.kernel(output, self.points, self.points, per_task=True)
        return own * (self.owners[:, None] == self.owners) + self.noise[output] * np.eye(len(own))

    def nystrom(self, output, left, right, rows):
        z = self.points[rows]
        solved = np.linalg.solve(self.kernel(output, z, z), self.kernel(output, z, right))
        return self.kernel(output, left, z) @ solved

    def exact(self):
        return sum(
            multivariate_normal.logpdf(
                y, cov=self.kernel(e, self.points, self.points) + self.scatter(e)
            )
            for e, y in enumerate(self.y.T)
        )

    def titsias(self, rows):
        total = 0
        for e, y in enumerate(self.y.T):
            low_rank, scatter = self.nystrom(e, self.points, self.points, rows), self.scatter(e)
            missed = self.kernel(e, self.points, self.points) - low_rank
            total += multivariate_normal.logpdf(y, cov=low_rank + scatter)
            total -= np.trace(np.linalg.solve(scatter, missed)) / 2
        return total

    def collapsed(self, rows):
        return CollapsedProblem(**vars(self.problem), inducing_rows=torch.from_numpy(rows))

    def bound(self, rows):
        return self.collapsed(rows).log_likelihood(as_tensors(self.values)).item()

    def elbo(self, state, rows, draws):
        arrays = map(torch.from_numpy, (PRIOR_VARIANCES, rows, draws))
        return elbo(self.problem, as_tensors(self.values | state), *arrays).item()


def divergence(mean, covariance, prior):
    ratio = np.linalg.solve(prior, covariance)
    gap = mean @ np.linalg.solve(prior, mean)
    return (np.trace(ratio) + gap - len(mean) - np.linalg.slogdet(ratio)[1]) / 2


def embedding_divergence(case, state):
    prior = block_diag(*[np.diag(PRIOR_VARIANCES)] * len(LENGTHS))
    covariance = np.diag(np.exp(2 * state["log_spreads"]).ravel())
    return divergence(case.values["residuals"].ravel(), covariance, prior)


def random_state(size=5):
    rng = np.random.default_rng(1)
    return {
        "inducing": rng.normal(size=(size, INPUTS + LATENT)),
        "means": rng.normal(size=(OUTPUTS, size)),
        "roots": 0.5 * rng.normal(size=(OUTPUTS, size, size)),  # Only the lower half counts.
        "log_spreads": rng.uniform(-2, -0.5, (len(LENGTHS), LATENT)),
    }


@FAMILIES
@SHARING
def test_the_collapsed_bound_matches_its_dense_form(family, is_shared):
    case = Case(family, is_shared)
    assert case.bound(SOME_ROWS) == pytest.approx(case.titsias(SOME_ROWS), rel=1e-7)


@FAMILIES
def test_more_inducing_points_raise_the_bound_to_the_exact_likelihood(family):
    case = Case(family)
    bounds = [case.bound(rows) for rows in (SOME_ROWS[:1], SOME_ROWS, EVERY_ROW)]
    assert bounds[0] < bounds[1] < bounds[2] < case.exact()
    assert bounds[2] == pytest.approx(case.exact(), rel=1e-6)


def test_a_long_tasks_deviation_is_independent_between_blocks():
    """An approximation: beyond 256 rows a task, the value no longer bounds the exact model's."""
    case = Case(CURVES, lengths=(300, 4))
    case.owners = np.repeat([0, 1, 2], [256, 44, 4])
    assert case.bound(SOME_ROWS) == pytest.approx(case.titsias(SOME_ROWS), rel=1e-7)


@FAMILIES
def test_chunks_do_not_change_the_bound(family, monkeypatch):
    monkeypatch.setattr("pata.models.latent.training._collapsed._CHUNK_ELEMENTS", 1)
    case = Case(family, lengths=(100, 100, 100))
    assert case.bound(SOME_ROWS) == pytest.approx(case.titsias(SOME_ROWS), rel=1e-7)


@FAMILIES
def test_the_bounds_gradient_matches_finite_differences(family):
    case = Case(family)
    problem = case.collapsed(SOME_ROWS)
    leaves = [torch.tensor(value, requires_grad=True) for value in case.values.values()]
    assert torch.autograd.gradcheck(
        lambda *parts: problem.log_likelihood(dict(zip(case.values, parts, strict=True))),
        leaves,
        fast_mode=True,
    )


@FAMILIES
def test_the_compiled_posterior_is_the_optimal_sparse_one(family):
    case = Case(family)
    new = np.random.default_rng(2).normal(size=(4, INPUTS + LATENT))
    gp = case.collapsed(SOME_ROWS).gp(case.values)
    mean, variance = gp.posterior.predict(
        np.hstack([new[:, :INPUTS], gp.contexts(new[:, INPUTS:])])
    )
    for e, y in enumerate(case.y.T):
        gram = case.nystrom(e, case.points, case.points, SOME_ROWS) + case.scatter(e)
        cross = case.nystrom(e, new, case.points, SOME_ROWS)
        prior = case.kernel(e, new, new) + case.kernel(e, new, new, per_task=True)
        left = prior - cross @ np.linalg.solve(gram, cross.T)
        np.testing.assert_allclose(mean[:, e], cross @ np.linalg.solve(gram, y), atol=1e-7)
        np.testing.assert_allclose(variance[:, e], left.diagonal(), atol=1e-7)


@SHARING
def test_the_elbo_matches_its_unwhitened_form(is_shared):
    case, state = Case(SINGLE, is_shared), random_state()
    draws = np.random.default_rng(3).normal(size=(len(EVERY_ROW), LATENT))
    points, z = case.points.copy(), state["inducing"]
    points[:, INPUTS:] += np.exp(state["log_spreads"])[case.owners] * draws
    expected = -embedding_divergence(case, state)
    for e, y in enumerate(case.y.T):
        kzz = case.kernel(e, z, z)
        chol = np.linalg.cholesky(kzz)
        mean, root = chol @ state["means"][e], chol @ np.tril(state["roots"][e])
        gain = np.linalg.solve(kzz, case.kernel(e, z, points)).T
        covariance = case.kernel(e, points, points) - gain @ (kzz - root @ root.T) @ gain.T
        expected += norm.logpdf(y, gain @ mean, np.sqrt(case.noise[e])).sum()
        expected -= covariance.trace() / (2 * case.noise[e]) + divergence(mean, root @ root.T, kzz)
    assert case.elbo(state, EVERY_ROW, draws) == pytest.approx(expected, rel=1e-6)


def test_minibatches_average_to_the_whole_elbo():
    case, state = Case(SINGLE), random_state()
    draws = np.random.default_rng(3).normal(size=(len(EVERY_ROW), LATENT))
    batches = np.random.default_rng(4).permutation(EVERY_ROW).reshape(4, -1)
    parts = [case.elbo(state, rows, draws[rows]) for rows in batches]
    assert np.mean(parts) == pytest.approx(case.elbo(state, EVERY_ROW, draws), rel=1e-12)


@SHARING
def test_the_best_elbo_at_known_embeddings_is_the_collapsed_bound(is_shared):
    case, state = Case(SINGLE, is_shared), random_state(len(SOME_ROWS))
    z = state["inducing"] = case.points[SOME_ROWS]

    def given_embeddings():
        still = np.zeros((len(EVERY_ROW), LATENT))
        return case.elbo(state, EVERY_ROW, still) + embedding_divergence(case, state)

    arbitrary = given_embeddings()
    for e, y in enumerate(case.y.T):
        chol = np.linalg.cholesky(case.kernel(e, z, z))
        white = np.linalg.solve(chol, case.kernel(e, z, case.points))
        covariance = np.linalg.inv(np.eye(len(z)) + white @ white.T / case.noise[e])
        state["means"][e] = covariance @ white @ y / case.noise[e]
        state["roots"][e] = np.linalg.cholesky(covariance)
    assert arbitrary < given_embeddings() < case.exact()
    assert given_embeddings() == pytest.approx(case.titsias(SOME_ROWS), rel=1e-6)
