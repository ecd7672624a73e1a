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


def fitted(kind=GaussianProcessRegressor, size=1.0):
    kernel = 2 * k.Matern([1, 2, 3]) + k.WhiteKernel(0.5)
    return kind(kernel, optimizer=None, normalize_y=True).fit(X, size * Y)


class Quiet(GaussianProcessRegressor):
    """Like scikit-optimize's, it fits with its white kernel and predicts without."""

    def fit(self, x, y):
        super().fit(x, y).kernel_.set_params(k2=k.WhiteKernel(0.0))
        return self


@pytest.mark.parametrize("model", [fitted(Quiet), fitted().set_params(alpha=3.0)])
def test_the_noise_is_that_of_the_fit(model):
    mean, sd = model.predict(QUERIES, return_std=True)
    np.testing.assert_allclose(Posterior.from_sklearn(model).predict(QUERIES), (mean, sd**2), 1e-8)


class RBF(k.RBF):
    def __call__(self, *arguments, **options):
        return super().__call__(*arguments, **options) ** 1.1


@pytest.mark.parametrize("size", [1e-9, 1.0, 1e9])
@pytest.mark.parametrize(
    "alter",
    [
        lambda model: model.kernel_.set_params(k1__k2__length_scale=[1, 2, 3.3]),
        lambda model: model.kernel_.set_params(k1__k1__constant_value=9),
        lambda model: model.y_train_.put(7, 0.0),
        lambda model: setattr(model, "alpha_", 1.01 * model.alpha_),
        lambda model: setattr(model, "X_train_", X[:9]),
        lambda model: model.set_params(kernel=RBF(2.0)).fit(X, Y),
    ],
)
def test_a_model_that_predicts_otherwise_than_its_parts_is_refused(alter, size):
    alter(model := fitted(size=size))
    with pytest.raises(PataError, match="after its fit"):
        Posterior.from_sklearn(model)


def test_a_predict_of_ones_own_is_refused_though_it_differs_only_far_away():
    class Clipped(GaussianProcessRegressor):
        def predict(self, x, **options):
            return super().predict(np.clip(x, -1e3, 1e3), **options)

    with pytest.raises(PataError, match="predict method of Clipped"):
        Posterior.from_sklearn(fitted(Clipped))


def test_the_rounding_of_a_nearly_singular_model_is_no_disagreement():
    x = np.linspace(0, 1, 60)[:, None]
    model = GaussianProcessRegressor(100 * k.RBF(2.0), optimizer=None).fit(x, np.sin(3 * x))
    np.testing.assert_allclose(
        Posterior.from_sklearn(model).predict(x).mean, np.sin(3 * x), 0, 1e-3
    )
