"""The form and the units of the data do not matter."""

import numpy as np
import pytest
from hypothesis import given, settings, strategies as st

import pata
from families import CONFIGS, CONTROLS, UNSEEN, X, curve, fit, rmse, swing, truth

FOUR = CONFIGS[:4]


def predictions(family, x=X):
    """Zero-shot and adapted means and variances."""
    model = fit(family, FOUR)
    tasks = model.task(config=UNSEEN), model.task(data=family(UNSEEN))
    return np.concatenate([task.predict(x) for task in tasks], axis=1)


def assert_same(found, expected, tolerance=1e-3):
    np.testing.assert_allclose(found[0], expected[0], atol=tolerance)
    np.testing.assert_allclose(np.sqrt(found[1]), np.sqrt(expected[1]), atol=tolerance)


@pytest.fixture(scope="module")
def expected():
    return predictions(curve)


@pytest.mark.parametrize(
    "form",
    [np.ndarray.tolist, lambda a: a[:, None], lambda a: np.repeat(a, 2)[::2]],
    ids=["lists", "columns", "strided"],
)
def test_the_container_does_not_matter(expected, form):
    found = predictions(lambda c: pata.Samples(form(X), form(truth(c))), form(X))
    np.testing.assert_array_equal(found, expected)


def test_float32_gives_the_same_answer(expected):
    assert_same(predictions(lambda c: pata.Samples(np.float32(X), np.float32(truth(c)))), expected)


def test_the_order_of_rows_does_not_matter(expected):
    assert_same(predictions(lambda c: curve(c, X[::-1])), expected, 5e-3)


def test_inputs_near_1e9_keep_their_differences(expected):
    assert_same(predictions(lambda c: pata.Samples(X + 1e9, truth(c)), X + 1e9), expected)


@settings(derandomize=True, deadline=None, max_examples=6, database=None)
@given(x_power=st.floats(-30, 30), y_power=st.floats(-30, 30), offset=st.floats(-300, 300))
def test_units_do_not_matter(expected, x_power, y_power, offset):
    x, scale = (X + offset) * 10**x_power, 10**y_power
    mean, variance = predictions(lambda c: pata.Samples(x, (truth(c) + offset) * scale), x)
    assert_same((mean / scale - offset, variance / scale**2), expected)


def test_units_of_configurations_do_not_matter(expected):
    def convert(config):
        return {"gain": config["gain"] * 1e-9, "shift": config["shift"] + 273.15}

    model = pata.MetaGP().fit(map(curve, FOUR), map(convert, FOUR))
    assert_same(model.task(config=convert(UNSEEN)).predict(X), expected[:, : len(X)])


def test_units_and_memory_order_of_trajectories_do_not_matter():
    scale = np.array([1, 1e6])

    def converted(config):
        states = np.asfortranarray(swing(config).states * scale)
        return pata.Trajectory(states, CONTROLS[:, 0] * 1e-4, angles=[0])

    expected = fit(swing, FOUR).task(config=UNSEEN).rollout([0.5, 0], CONTROLS)
    mean, variance = fit(converted, FOUR).task(config=UNSEEN).rollout([0.5, 0], CONTROLS * 1e-4)
    assert_same((mean / scale, variance / scale**2), expected)


@pytest.mark.parametrize("level", [0.0, 0.1, 1e9])
def test_constant_columns_are_harmless(level):
    constant = np.full(len(X), level)
    x = np.column_stack([X, constant])
    model = fit(lambda c: pata.Samples(x, np.column_stack([truth(c), constant])))
    mean, variance = model.task(config=UNSEEN).predict(x)
    assert rmse(mean[:, 0], truth(UNSEEN)) < 0.1
    np.testing.assert_allclose(mean[:, 1], level, rtol=1e-9, atol=1e-12)
    assert (variance > 0).all()


def test_the_order_of_parameters_does_not_matter_for_outputs_that_add_up():
    rows = np.random.default_rng(0).random((13, 3))
    y = [[own, 100 - own] for own in 30 * np.sin(3 * rows[1:, 0]) + 9 * rows[1:, 1]]
    found = []
    for names in ("abc", "cab"):
        first, *configs = [{n: row["abc".index(n)] for n in names} for row in rows]
        found.append(pata.MetaGP().fit(y, configs).task(first).predict())
    assert_same(*found, 1e-6)
