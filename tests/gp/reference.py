"""Slow Gaussian processes, with dense matrices and explicit inverses, to check the core against.

They compute in float64, or in 60 digits when their arrays have been through `precise`.
"""

import itertools
from dataclasses import dataclass

import mpmath
import numpy as np

from pata.gp._kernel import Kernels

mp = mpmath.mp.clone()
mp.dps = 60


def precise(values):
    return np.vectorize(mp.mpf, otypes=[object])(values)


def precise_kernels(kernels):
    return Kernels(*map(precise, vars(kernels).values()))


def exp(values):
    return np.vectorize(mp.exp)(values) if values.dtype == object else np.exp(values)


def inv(matrix):
    if matrix.dtype == object:
        return np.array(mp.inverse(matrix.tolist()).tolist())
    return np.linalg.inv(matrix)


def det(matrix):
    return mp.det(matrix.tolist()) if matrix.dtype == object else np.linalg.det(matrix)


def log_terms(kernels, output, left, right):
    """The logarithm of each term of k(left, right) over its variance: (T, left, right)."""
    squares = (left[:, None] - right[None]) ** 2
    return np.array([squares @ scales**2 / -2 for scales in kernels.inverse_lengthscales[output]])


SHAPES = {
    "se": lambda r: np.exp(-(r**2) / 2),
    "matern12": lambda r: np.exp(-r),
    "matern32": lambda r: (1 + 3**0.5 * r) * np.exp(-(3**0.5) * r),
    "matern52": lambda r: (1 + 5**0.5 * r + 5 * r**2 / 3) * np.exp(-(5**0.5) * r),
    "same": lambda r: 1.0 * (r == 0),
}


def product_gram(kernels, output, left, right):
    factors = [
        (left * scales) @ (right * scales).T
        if shape == "linear"
        else SHAPES[shape](np.linalg.norm((left[:, None] - right[None]) * scales, axis=2))
        for shape, scales in zip(kernels.shapes, kernels.inverse_lengthscales[output], strict=True)
    ]
    ones = np.ones((len(left), len(right)))
    products = [np.prod([ones, *(factors[f] for f in own)], axis=0) for own in kernels.products]
    return np.tensordot(kernels.variances[output], products, 1)


def gram(kernels, output, left, right):
    if hasattr(kernels, "shapes"):
        return product_gram(kernels, output, left, right)
    terms = exp(log_terms(kernels, output, left, right))
    return (kernels.variances[output][:, None, None] * terms).sum(axis=0)


def noisy_gram(kernels, output, x):
    column = getattr(kernels, "noise_input", None)
    noise = np.eye(len(x)) * kernels.noise_variances[output]
    return gram(kernels, output, x, x) + (noise if column is None else noise * x[:, column])


@dataclass(frozen=True)
class Dense:
    """mean(x) = k(x, Z) weights and c(x, x') = k(x, x') - k(x, Z) b k(Z, x'), for each output."""

    kernels: Kernels
    basis: np.ndarray  # (M, D)
    weights: np.ndarray  # (E, M)
    b: np.ndarray  # (E, M, M)

    @classmethod
    def exact(cls, kernels, x, y):
        b = np.array([inv(noisy_gram(kernels, e, x)) for e in range(y.shape[1])])
        return cls(kernels, x, (b @ y.T[:, :, None])[:, :, 0], b)

    @classmethod
    def sparse(cls, kernels, basis, priors, means, covs):
        """From u ~ N(0, priors) before the data and N(means, covs) after."""
        inverses = np.linalg.inv(priors)
        weights = np.einsum("eij,ej->ei", inverses, means)
        return cls(kernels, basis, weights, inverses - inverses @ covs @ inverses)

    @property
    def outputs(self):
        return range(len(self.weights))

    def columns(self, x):
        """k(Z, x): (E, M, n)."""
        return np.array([gram(self.kernels, e, self.basis, x) for e in self.outputs])

    def mean(self, x):
        return (self.weights[:, :, None] * self.columns(x)).sum(axis=1).T

    def variance(self, x):
        columns = self.columns(x)
        if hasattr(self.kernels, "shapes"):
            return self.covariance(x, x).diagonal(axis1=1, axis2=2).T
        return self.kernels.variances.sum(axis=1) - (columns * (self.b @ columns)).sum(axis=1).T

    def covariance(self, left, right):
        prior = np.array([gram(self.kernels, e, left, right) for e in self.outputs])
        return prior - self.columns(left).transpose(0, 2, 1) @ self.b @ self.columns(right)


def gauss_hermite(mean, cov, order):
    """Nodes and weights for N(mean, cov), on a grid over the directions in which it varies."""
    spreads, directions = np.linalg.eigh(cov)
    varies = spreads > 1e-14 * spreads.max()
    root = directions[:, varies] * np.sqrt(spreads[varies])
    nodes, weights = np.polynomial.hermite_e.hermegauss(order)
    rank = int(varies.sum())
    grid = np.indices([order] * rank).reshape(rank, order**rank).T
    return mean + nodes[grid] @ root.T, (weights / weights.sum())[grid].prod(axis=1)


def quadrature_moments(dense, mean, cov, order=30):
    """The mean and covariance of f(x), and cov(x, f(x)), for x ~ N(mean, cov)."""
    nodes, weights = gauss_hermite(mean, cov, order)
    values = dense.mean(nodes)
    average = weights @ values
    weighted = weights[:, None] * (values - average)
    within = np.diag(weights @ dense.variance(nodes))
    return average, (values - average).T @ weighted + within, (nodes - mean).T @ weighted


def textbook_moments(dense, mean, cov):
    """The same from E[f f^T] - E[f] E[f]^T, which is short and cancels badly."""
    kernels, identity = dense.kernels, np.eye(len(mean))
    terms = []  # For each output: (variance, log k(Z, mean) / variance, precisions, pulls).
    for e in dense.outputs:
        logs = log_terms(kernels, e, dense.basis, mean[None])[:, :, 0]
        precisions = kernels.inverse_lengthscales[e] ** 2
        pulls = (dense.basis - mean) * precisions[:, None]
        terms.append(list(zip(kernels.variances[e], logs, precisions, pulls, strict=True)))

    def integrate(variance, logs, precisions, pulls):
        """E[variance exp(logs + pulls . d - precisions . d^2 / 2)] for d ~ N(0, cov), and the
        mean of d under that weighting."""
        widened = identity + cov * precisions
        shifts = pulls @ (inv(widened) @ cov)
        values = exp(logs + (shifts * pulls).sum(axis=-1) / 2)
        return values * (variance / det(widened) ** 0.5), shifts

    average, cross = [], []
    for weights, own in zip(dense.weights, terms, strict=True):
        parts = [integrate(*term) for term in own]
        average.append(sum(weights @ values for values, _ in parts))
        cross.append(sum((weights * values) @ shifts for values, shifts in parts))
    result = -np.outer(average, average)
    for a, b in itertools.product(dense.outputs, repeat=2):
        products = sum(
            integrate(s[0] * t[0], s[1][:, None] + t[1], s[2] + t[2], s[3][:, None] + t[3])[0]
            for s, t in itertools.product(terms[a], terms[b])
        )
        result[a, b] += dense.weights[a] @ products @ dense.weights[b]
        if a == b:
            result[a, a] += kernels.variances[a].sum() - (dense.b[a] * products).sum()
    return np.array(average, float), result.astype(float), np.array(cross, float).T


def abs_moment(mean, variance, p):
    """E|z|^p from mpmath's confluent hypergeometric function."""
    mean, variance, p = (mp.mpf(float(value)) for value in (mean, variance, p))
    if variance == 0:
        return float(abs(mean) ** p)
    central = (2 * variance) ** (p / 2) * mp.gamma((1 + p) / 2) / mp.sqrt(mp.pi)
    return float(central * mp.hyp1f1(-p / 2, 0.5, -(mean**2) / (2 * variance)))


abs_moments = np.vectorize(abs_moment, otypes=[float])


def central_differences(function, at, step=1e-5):
    """The derivatives of `function`, with the axes of `at` first."""
    steps = step * np.eye(at.size).reshape(at.size, *at.shape)
    slopes = np.array([(function(at + each) - function(at - each)) / (2 * step) for each in steps])
    return slopes.reshape(at.shape + slopes.shape[1:])
