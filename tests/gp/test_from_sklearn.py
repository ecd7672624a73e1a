import numpy as np
import pytest
from sklearn.gaussian_process import GaussianProcessRegressor, kernels as k

from pata import PataError
from pata.gp import Posterior

X, QUERIES = np.split(np.random.default_rng(0).uniform(2, 9, (45, 3)), [30])
Y = np.column_stack([40 + 5 * np.sin(X[:, 0]) * X[:, 1], X[:, 2] ** 2])


@pytest.mark.parametrize("normalize_y", [False, True])
@pytest.mark.parametrize(
    "kernel",
    [
        None,
        3 * k.RBF([1, 2, 3]) * k.RBF(4) + 0.5,
        2 * (k.Matern(2, nu=0.5) + k.WhiteKernel(0.1)),
        k.Matern([3, 2, 1], nu=2.5) * k.DotProduct(2) + k.Matern(nu=1.5),
    ],
)
def test_it_predicts_what_scikit_learn_does(kernel, normalize_y):
    alpha = np.linspace(0.01, 0.2, len(X))
    model = GaussianProcessRegressor(kernel, alpha=alpha, optimizer=None, normalize_y=normalize_y)
    mean, sd = model.fit(X, Y).predict(QUERIES, return_std=True)
    np.testing.assert_allclose(Posterior.from_sklearn(model).predict(QUERIES), (mean, sd**2), 1e-8)


@pytest.mark.parametrize(("name", "nu"), [("matern12", 0.5), ("matern32", 1.5), ("matern52", 2.5)])
def test_exact_has_the_matern_kernels(name, nu):
    model = GaussianProcessRegressor(9 * k.Matern([1, 2, 3], nu=nu), alpha=0.1, optimizer=None)
    mean, sd = model.fit(X, Y).predict(QUERIES, return_std=True)
    gp = Posterior.exact(
        X, Y, lengthscales=[1, 2, 3], signal_variance=9, noise_variance=0.1, kernel=name
    )
    np.testing.assert_allclose(gp.predict(QUERIES), (mean, sd**2), 1e-9)


@pytest.mark.parametrize(
    ("kernel", "named"), [(k.RationalQuadratic(), "Rational"), (k.Matern(nu=2), "nu=2")]
)
def test_what_it_cannot_represent_is_named(kernel, named):
    with pytest.raises(PataError, match=named):
        Posterior.from_sklearn(GaussianProcessRegressor(kernel, optimizer=None).fit(X, Y))
