"""Random problems, each built both in the core and as a dense reference."""

from dataclasses import dataclass, replace

import numpy as np

from gp.reference import Dense, gram
from pata.gp import Posterior, _native
from pata.gp._kernel import Kernels

# Panels are 4, 12 or 24 points wide, by CPU level.
SIZES = [0, 1, 3, 4, 5, 11, 12, 13, 23, 24, 25, 50]
KINDS = ["exact", "summed", "sparse"]


def assert_close(actual, expected, rtol=1e-9, atol=1e-11):
    """Unlike NumPy's, this neither broadcasts nor lets NaN equal NaN."""
    assert np.shape(actual) == np.shape(expected)
    expected = np.asarray(expected, dtype=float)
    np.testing.assert_allclose(actual, expected, rtol=rtol, atol=atol, equal_nan=False)


def random_kernels(rng, inputs=3, outputs=2, terms=1):
    """With several terms, the first ignores the last input and a third ignores them all."""
    scales = rng.uniform(0.6, 1.3, (outputs, terms, inputs))
    if terms > 1:
        scales[:, 0, -1] = 0.0
        scales[:, 2:] = 0.0
    return Kernels(rng.uniform(0.5, 2, (outputs, terms)), scales, rng.uniform(0.05, 0.2, outputs))


def random_data(rng, size, inputs=3, outputs=2):
    x = rng.normal(size=(size, inputs))
    return x, np.sin(x @ rng.normal(size=(inputs, outputs))) + rng.normal(0, 0.1, (size, outputs))


def random_cov(rng, inputs, rank=None):
    root = rng.normal(size=(inputs, rank or inputs))
    return root @ root.T / (root**2).sum()


def public(kernels, x, y):
    """The public posterior for kernels of one term."""
    return Posterior.exact(
        x,
        y,
        lengthscales=1 / kernels.inverse_lengthscales[:, 0],
        signal_variance=kernels.variances[:, 0],
        noise_variance=kernels.noise_variances,
    )


@dataclass(frozen=True)
class Inducing:
    """A sparse posterior as q(u) = N(means, covs), where u ~ N(0, Kzz + jitter I) at first."""

    kernels: Kernels
    basis: np.ndarray
    jitter: np.ndarray
    means: np.ndarray
    covs: np.ndarray

    @classmethod
    def random(cls, rng, size, inputs=3, outputs=2):
        """q(u) is wider than the prior in some directions, which makes B indefinite."""
        kernels = random_kernels(rng, inputs, outputs, terms=2)
        basis, jitter = rng.normal(size=(size, inputs)), rng.uniform(0.01, 0.03, outputs)
        blank = cls(kernels, basis, jitter, None, None)
        chol = np.linalg.cholesky(blank.priors)
        turns = np.linalg.qr(rng.normal(size=(outputs, size, size))).Q
        roots = chol @ turns * np.linspace(0.2, 1.3, size)
        means = np.einsum("eij,ej->ei", chol, rng.normal(size=(outputs, size)))
        return replace(blank, means=means, covs=roots @ roots.transpose(0, 2, 1))

    def columns(self, x):
        return np.array([gram(self.kernels, e, self.basis, x) for e in range(len(self.jitter))])

    @property
    def priors(self):
        return self.columns(self.basis) + self.jitter[:, None, None] * np.eye(len(self.basis))

    def observe(self, x, y):
        """A Kalman update of q(u), for y = Kxz Kzz^-1 u + noise."""
        readout = np.linalg.solve(self.priors, self.columns(x)).transpose(0, 2, 1)
        cross = readout @ self.covs
        noise = self.kernels.noise_variances[:, None, None] * np.eye(len(x))
        gain = np.linalg.solve(cross @ readout.transpose(0, 2, 1) + noise, cross)
        surprise = y.T - np.einsum("enm,em->en", readout, self.means)
        means = self.means + np.einsum("enm,en->em", gain, surprise)
        return replace(self, means=means, covs=self.covs - gain.transpose(0, 2, 1) @ cross)

    def dense(self):
        return Dense.sparse(self.kernels, self.basis, self.priors, self.means, self.covs)

    def core(self):
        chol = np.linalg.cholesky(self.priors)
        means = np.linalg.solve(chol, self.means[:, :, None])[:, :, 0]
        precisions = chol.transpose(0, 2, 1) @ np.linalg.solve(self.covs, chol)
        return _native.core.Posterior.sparse(
            self.kernels.native(), self.basis, self.jitter, means, np.concatenate(precisions)
        )


def make(kind, rng, size=27, inputs=3, outputs=2):
    """A `Posterior` and its reference: exact, exact with a sum of terms, or sparse."""
    if kind == "sparse":
        inducing = Inducing.random(rng, size, inputs, outputs)
        return Posterior._wrap(inducing.core()), inducing.dense()
    kernels = random_kernels(rng, inputs, outputs, terms={"exact": 1, "summed": 3}[kind])
    x, y = random_data(rng, size, inputs, outputs)
    if kind == "exact":
        return public(kernels, x, y), Dense.exact(kernels, x, y)
    core = _native.core.Posterior.exact(kernels.native(), x, y)
    return Posterior._wrap(core), Dense.exact(kernels, x, y)


def everything(gp, x, reference, covs):
    """The result of each public method at the rows of `x`, by name."""
    return {
        **gp.predict(x)._asdict(),
        **{f"matched {name}": part for name, part in gp.moment_match(x, covs)._asdict().items()},
        "emc": gp.emc(x),
        "emoc": gp.emoc(x, reference),
        "variance_reduction": gp.variance_reduction(x, reference),
        "mutual_information": gp.mutual_information(x),
    }
