"""What the interface accepts, and how it refuses the rest."""

import re

import numpy as np
import pytest

import pata
from gp.cases import assert_close, everything, random_kernels
from gp.reference import Dense
from pata.gp import Posterior, _native, abs_moment
from pata.gp._kernel import Kernels

# Whole numbers, which every type holds exactly.
X = np.array([[0.0, 1, 2], [1, 0, 2], [2, 2, 1], [1, 1, 0]])
Y = np.array([[1.0, 0], [2, 1], [0, 3], [1, 1]])
COVS = np.array([[[2.0, 1, 0], [1, 1, 0], [0, 0, 0]]] * 4)
SETTINGS = {
    "lengthscales": np.array([[1.0, 2, 3], [2, 1, 1]]),
    "signal_variance": np.array([2.0, 3]),
    "noise_variance": np.array([1.0, 2]),
}


def exact(**changes):
    return Posterior.exact(**{"x": X, "y": Y, **SETTINGS, **changes})


def with_value(array, index, value):
    changed = array.copy()
    changed[index] = value
    return changed


def refused(message):
    def is_value_error(error):
        return isinstance(error, ValueError)

    return pytest.raises(pata.PataError, match=re.escape(message), check=is_value_error)


FORMS = {
    "list": np.ndarray.tolist,
    "float32": lambda array: array.astype(np.float32),
    "integer": lambda array: array.astype(int),
    "object": lambda array: array.astype(object),
    "big-endian": lambda array: array.astype(">f8"),
    "Fortran order": np.asfortranarray,
    "strided": lambda array: np.repeat(array, 2, axis=-1)[..., ::2],
    "reversed": lambda array: array[::-1].copy()[::-1],
    "read-only": lambda array: np.broadcast_to(array, array.shape),
}


@pytest.mark.parametrize("form", FORMS.values(), ids=FORMS)
def test_any_form_of_array_gives_the_same_results(form):
    settings = {name: form(value) for name, value in SETTINGS.items()}
    gp = Posterior.exact(form(X), form(Y), **settings).condition(form(X + 1), form(Y))
    results = everything(gp, form(X - 1), form(X), form(COVS))
    for name, expected in everything(exact().condition(X + 1, Y), X - 1, X, COVS).items():
        np.testing.assert_array_equal(results[name], expected, name, strict=True)
    np.testing.assert_array_equal(abs_moment(form(X), form(X), 3), abs_moment(X, X, 3), strict=True)


def test_a_flat_array_is_one_column(rng):
    x, y = rng.normal(size=(2, 9))
    gp = Posterior.exact(x[:5], y[:5], lengthscales=2, signal_variance=3, noise_variance=0.1)
    kernels = Kernels(np.array([[3.0]]), np.array([[[0.5]]]), np.array([0.1]))
    expected = Dense.exact(kernels, x[:, None], y[:, None]).mean(y[:, None])
    assert_close(gp.condition(x[5:], y[5:]).predict(y).mean, expected)


def test_an_empty_list_is_no_rows():
    assert exact().predict([]).mean.shape == (0, 2)


@pytest.mark.parametrize(
    ("inputs", "given", "meant"),
    [(3, 2, [[2] * 3] * 2), (3, [1, 2, 3], [[1, 2, 3]] * 2), (1, [1, 2], [[1], [2]])],
)
def test_lengthscales_broadcast(inputs, given, meant):
    x = X[:, :inputs]
    short, full = (exact(x=x, lengthscales=each).predict(x) for each in (given, meant))
    np.testing.assert_array_equal(short, full)


def test_a_posterior_keeps_its_own_copy_of_the_data():
    arrays = {name: value.copy() for name, value in {"x": X, "y": Y, **SETTINGS}.items()}
    gp = Posterior.exact(**arrays)
    for array in arrays.values():
        array += 1
    np.testing.assert_array_equal(gp.condition(X, Y).predict(X), exact().condition(X, Y).predict(X))


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"x": with_value(X, (2, 1), np.nan)}, "x[2, 1] is nan"),
        ({"y": with_value(Y, (3, 0), -np.inf)}, "y[3, 0] is -inf"),
        ({"y": np.ma.masked_equal(Y, 3)}, "y[2, 1] is masked"),
        ({"x": None}, "x is None"),
        ({"x": [[1, 2], [3]]}, "x must be a rectangular array"),
        ({"x": X.astype(str)}, "x must be a rectangular array of real numbers"),
        ({"y": Y + 1j}, "y must be a rectangular array of real numbers"),
        ({"x": X[None]}, "x has shape (1, 4, 3)"),
        ({"x": X[:, :0]}, "x has shape (4, 0)"),
        ({"y": Y[:3]}, "x has 4 rows and y has 3"),
        ({"lengthscales": [[1, 1, 1], [1, 1, 0]]}, "lengthscales[1, 2] is 0"),
        ({"lengthscales": np.ones((3, 2))}, "lengthscales has shape (3, 2); it must be (2, 3)"),
        ({"lengthscales": 1e-200}, "lengthscales is 1e-200"),
        ({"signal_variance": [1, -2]}, "signal_variance[1] is -2"),
        ({"noise_variance": 0}, "noise_variance is 0"),
        ({"noise_variance": [1, 1, 1]}, "noise_variance has shape (3,); it must be (2,)"),
        ({"x": np.zeros((20_001, 3)), "y": np.zeros((20_001, 2))}, "on 20,001 points"),
    ],
)
def test_bad_data_and_settings_are_named(changes, message):
    with refused(message):
        exact(**changes)


@pytest.mark.parametrize(
    ("method", "arguments", "message"),
    [
        ("predict", [X[:, :2]], "x has shape (4, 2); it must be (n, 3)"),
        ("predict", [X[0]], "a single point is one row"),
        ("predict", [with_value(X, (1, 0), np.inf)], "x[1, 0] is inf"),
        ("condition", [X, Y[:, :1]], "y has shape (4, 1); it must be (n, 2)"),
        ("condition", [X[:1], Y], "x has 1 rows and y has 4"),
        ("condition", [np.zeros((19_997, 3)), np.zeros((19_997, 2))], "on 20,001 points"),
        ("moment_match", [X[:, :2], COVS], "means has shape (4, 2)"),
        ("moment_match", [X, COVS[0]], "covs has shape (3, 3); it must be (4, 3, 3)"),
        ("moment_match", [X, with_value(COVS, (1, 0, 2), np.nan)], "covs[1, 0, 2] is nan"),
        ("moment_match", [X, with_value(COVS, (2, 0, 1), 0.5)], "covs[2] is not symmetric"),
        ("moment_match", [X, with_value(COVS, (3, 1, 1), 0.4)], "covs[3] is not positive semi"),
        ("moment_match", [X, with_value(COVS, (1, 2, 2), -1e-3)], "covs[1] is not positive semi"),
        ("emc", [X, 0], "p is 0"),
        ("emc", [X, 101], "p is 101"),
        ("emc", [X, "2"], "p is '2'"),
        ("emoc", [X, X, np.nan], "p is nan"),
        ("emoc", [X, []], "reference is empty"),
        ("variance_reduction", [X, Y], "reference has shape (4, 2)"),
        ("variance_reduction", [X, with_value(X, (0, 2), np.nan)], "reference[0, 2] is nan"),
        ("mutual_information", [np.zeros((20_001, 3))], "Pass rank="),
    ],
)
def test_bad_queries_are_named(method, arguments, message):
    with refused(message):
        getattr(exact(), method)(*arguments)


def test_a_bad_covariance_is_found_in_a_long_array():
    covs = with_value(np.zeros((5000, 3, 3)), (4500, 0, 0), -1)
    with refused("covs[4500] is not positive semi-definite"):
        exact().moment_match(np.zeros((5000, 3)), covs)


@pytest.mark.parametrize("count", [0, -1, 1.5, True, "2", 10**30])
def test_bad_counts_are_named(count):
    with refused(f"rank is {count!r}"):
        exact().mutual_information(X, rank=count)
    with refused(f"n is {count!r}"):
        pata.set_num_threads(count)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (([0, np.nan], 1, 1), "mean[1] is nan"),
        ((0, [[1, -1]], 1), "variance[0, 1] is -1"),
        ((0, 1, [1, 2, 0]), "p[2] is 0"),
        ((0, 1, 101), "p is 101"),
        (([0, 1], [1, 2, 3], 1), "mean (2,), variance (3,) and p () do not broadcast"),
    ],
)
def test_bad_moment_arguments_are_named(arguments, message):
    with refused(message):
        abs_moment(*arguments)


def test_the_constructor_points_to_exact():
    with refused("Posterior.exact("):
        Posterior()


def test_the_core_checks_shapes_itself(rng):
    """The rest of pata calls it directly, and a wrong shape would read out of bounds."""
    core, gp, kernels = _native.core, exact()._core, random_kernels(rng).native()
    two, three = np.ones(2), np.ones(3)
    drive = core.Dynamics([], two, two, two, two), two, X[:, :1]
    calls = {
        "x has shape (4, 2), not (any, 3)": lambda: gp.covariance(Y),
        "y has shape (3, 2), not (4, 2)": lambda: core.marginal_likelihood(kernels, X, Y[:3]),
        "y has shape (1, 2), not (4, 2)": lambda: gp.emc(X, 2, (Y, Y[:1])),
        "covariance has shape (2, 2), not (3, 3)": lambda: gp.predict_uncertain(X, np.eye(2)),
        "precisions has shape (4, 4)": lambda: gp.sparse(kernels, X, two, Y.T, np.eye(4)),
        "noise_variances has shape (3, 1)": lambda: core.Kernels(Y[:2, :1], X[:2], three),
        "not a whole number of groups": lambda: gp.variance_reduction(X, X, 3),
        "an angle is not a state column": lambda: core.Dynamics([2], three, three, two, two),
        "do not add up to the posterior's inputs": lambda: gp.mean_rollout(*drive, Y),
        "covariance has shape (1, 1)": lambda: gp.moment_rollout(*drive, X[:, :0], np.eye(1)),
    }
    for message, call in calls.items():
        with refused(message):
            call()
