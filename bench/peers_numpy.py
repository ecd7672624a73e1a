"""The closed forms in tuned NumPy: cached inverse factors, triangular products, and chunks."""

from collections.abc import Callable

import numpy as np
from scipy.linalg import blas, lapack
from scipy.special import gamma, hyp1f1

from shapes import Array, Shape


def _augmented(points: Array, lengthscales: Array, signal: float, left: bool) -> Array:
    """Rows whose products are the kernel's exponents, so one product and one exp make it."""
    scaled = points / lengthscales
    own, one = -0.5 * (scaled**2).sum(axis=1), np.ones(len(points))
    return np.column_stack([scaled, own + np.log(signal), one] if left else [scaled, one, own])


class Output:
    def __init__(self, shape: Shape, index: int) -> None:
        self.lengthscales, self.signal = shape.lengthscales[index], shape.signal[index]
        self.noise = shape.noise[index]
        self.basis = self.side(shape.x)
        self.inverse = self.inverse_factor(shape.x)
        self.weights = self.inverse.T @ (self.inverse @ shape.y[:, index])

    def side(self, points: Array) -> Array:
        return _augmented(points, self.lengthscales, self.signal, left=True)

    def kernel(self, side: Array, x: Array) -> Array:
        """(side, x), in Fortran order."""
        exponents = _augmented(x, self.lengthscales, self.signal, left=False) @ side.T
        return np.exp(exponents, out=exponents).T

    def inverse_factor(self, x: Array) -> Array:
        gram = self.kernel(self.side(x), x)
        gram[np.diag_indices(len(x))] += self.noise
        chol, _ = lapack.dpotrf(gram, lower=1, overwrite_a=1)
        return lapack.dtrtri(chol, lower=1, overwrite_c=1)[0]

    def project(self, x: Array) -> tuple[Array, Array, Array]:
        cross = self.kernel(self.basis, x)
        mean = self.weights @ cross
        white = blas.dtrmm(1.0, self.inverse, cross, lower=1, overwrite_b=1)
        return mean, self.signal - _squares(white), white


def _squares(columns: Array) -> Array:
    return np.einsum("ij,ij->j", columns, columns)


class NumPyGP:
    def __init__(self, shape: Shape) -> None:
        self.outputs = [Output(shape, index) for index in range(shape.y.shape[1])]

    def predict(self, x: Array, chunk: int) -> tuple[Array, Array]:
        both = self._each(x, chunk, lambda out: lambda part: np.column_stack(out.project(part)[:2]))
        return both[:, 0], both[:, 1]

    def emc(self, x: Array, chunk: int) -> Array:
        def scorer(out: Output) -> Callable[[Array], Array]:
            def score(part: Array) -> Array:
                _, variance, white = out.project(part)
                gain = blas.dtrmm(1.0, out.inverse, white, lower=1, trans_a=1, overwrite_b=1)
                return np.sqrt(_squares(gain) + 1) * variance / (variance + out.noise)

            return score

        return self._each(x, chunk, scorer)

    def emoc(self, x: Array, reference: Array, chunk: int) -> Array:
        def scorer(out: Output) -> Callable[[Array], Array]:
            side, known = out.side(reference), out.project(reference)[2]

            def score(part: Array) -> Array:
                _, variance, white = out.project(part)
                prior = out.kernel(side, part)
                cross = blas.dgemm(-1.0, known, white, 1.0, prior, trans_a=1, overwrite_c=1)
                return np.sqrt(_squares(cross) / len(reference)) * variance / (variance + out.noise)

            return score

        return self._each(x, chunk, scorer)

    def mutual_information(self, x: Array, chunk: int) -> Array:
        precisions = np.column_stack([_squares(out.inverse_factor(x)) for out in self.outputs])
        noise = [out.noise for out in self.outputs]
        return 0.5 * np.log((self.predict(x, chunk)[1] + noise) * precisions)

    def _each(
        self, x: Array, chunk: int, scorer: Callable[[Output], Callable[[Array], Array]]
    ) -> Array:
        columns = []
        for score in map(scorer, self.outputs):
            columns.append(
                np.concatenate([score(x[i : i + chunk]) for i in range(0, len(x), chunk)])
            )
        return np.stack(columns, axis=-1)


def abs_moment(mean: Array, variance: Array, p: float) -> Array:
    scale = 2 ** (p / 2) * gamma((1 + p) / 2) / np.sqrt(np.pi)
    return scale * variance ** (p / 2) * hyp1f1(-p / 2, 0.5, -(mean**2) / (2 * variance))
