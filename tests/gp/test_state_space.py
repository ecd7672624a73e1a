"""The core's state-space model, against a plain loop and finite differences."""

import numpy as np
import pytest
from hypothesis import given, settings, strategies as st
from numpy.testing import assert_allclose

from pata.gp import _native

PATH = 1
sizes = st.tuples(st.integers(1, 3), st.integers(0, 2), st.integers(1, 35), st.integers(0, 4))


class Model:
    def __init__(self, readings, controls, order, units, seed):
        self.rng = rng = np.random.default_rng(seed)
        self.sizes, inputs = (readings, controls, order, units), controls + order + 1
        is_free = rng.random((readings + order + units, inputs + units)) < 0.7
        is_free[readings + order :, inputs:], is_free[0, 0] = False, True
        self.places, self.scales = np.nonzero(is_free), rng.choice([1, 0.5], is_free.sum())
        self.shape, self.weights = is_free.shape, rng.normal(size=is_free.sum()) / (2 * inputs)
        entries = zip(*(own.tolist() for own in (*self.places, self.scales)), strict=True)
        self.native = _native.core.StateSpace(*self.sizes, [*entries])

    def readings(self, weights, state, controls):
        matrix, (count, _, order, _), found = np.zeros(self.shape), self.sizes, []
        matrix[self.places] = self.scales * weights
        for control in controls:
            x = np.concatenate([control, state, [1]])
            rows = matrix[: count + order] @ np.append(
                x, np.tanh(matrix[count + order :, : len(x)] @ x)
            )
            found.append(rows[:count])
            state = state + rows[count:]
        return np.array(found)


@settings(max_examples=25, deadline=None, derandomize=True)
@given(sizes, st.integers(0, 1000))
def test_the_filter_simulates_and_differentiates_a_run_from_a_known_state(sizes, seed):
    model, (count, width, order, _) = Model(*sizes, seed), sizes
    rng, weights = model.rng, model.weights
    state, controls, y = (rng.normal(size=own) for own in (order, (6, width), (6, count)))
    log = _native.core.Log(np.ones(6), y, controls, np.zeros(count))
    start = state, np.zeros((order, order)), np.zeros((order, len(weights)))
    found = model.native.filter(weights, log, np.full(count, 4.0), 0 * state, *start, PATH)
    assert_allclose(found.mean, model.readings(weights, state, controls), atol=1e-12)
    way = rng.normal(size=len(weights))
    ahead, behind = (model.readings(weights + e * way, state, controls) for e in (1e-6, -1e-6))
    assert_allclose(found.slopes @ way, (ahead - behind).ravel() / 2e-6, rtol=1e-5, atol=1e-6)
    assert_allclose(found.information, found.slopes.T @ found.slopes / 4, atol=1e-9)
    assert_allclose(found.score, found.slopes.T @ (y - found.mean).ravel() / 4, atol=1e-9)


@settings(max_examples=25, deadline=None, derandomize=True)
@given(sizes, st.integers(0, 1000))
def test_many_paths_at_once_are_those_of_the_loop(sizes, seed):
    model, (_, width, order, _) = Model(*sizes, seed), sizes
    starts, controls = model.rng.normal(size=(37, order)), model.rng.normal(size=(37, 4, width))
    schedule = [0.0, 1.0] * 4, np.arange(4).repeat(2).tolist(), [1, 3, 5, 7]
    found = model.native.integrate(model.weights, starts, controls.reshape(37, -1), *schedule)
    for path, start, own in zip(found, starts, controls, strict=True):
        assert_allclose(path, model.readings(model.weights, start, own).ravel(), atol=1e-10)


@pytest.mark.parametrize("entry", [(4, 0, 1.0), (0, 5, 1.0), (3, 4, 1.0), (-1, 0, 1.0)])
def test_a_weight_outside_the_matrices_is_refused(entry):
    with pytest.raises(ValueError, match="a weight is in no"):
        _native.core.StateSpace(1, 1, 2, 1, [entry])
