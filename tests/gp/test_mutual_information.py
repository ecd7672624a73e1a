"""Mutual information, exact and through landmarks."""

import numpy as np
import pytest

from gp.cases import KINDS, SIZES, assert_close, make
from gp.reference import Dense


def leave_one_out(dense, x):
    """Conditions the prior on all the other rows, once for each row."""
    zeros, noise = np.zeros((len(x) - 1, len(dense.weights))), dense.kernels.noise_variances
    given_others = [
        Dense.exact(dense.kernels, np.delete(x, i, axis=0), zeros).variance(x[i : i + 1])[0]
        for i in range(len(x))
    ]
    return np.log((dense.variance(x) + noise) / (given_others + noise)) / 2


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("count", SIZES[1:])
def test_exact_matches_leaving_each_candidate_out(kind, count, rng):
    gp, dense = make(kind, rng)
    x = rng.normal(size=(count, 3))
    assert_close(gp.mutual_information(x), leave_one_out(dense, x))


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("count", [1, 5, 37])
def test_enough_landmarks_give_the_exact_answer(kind, count, rng):
    gp, dense = make(kind, rng)
    x = rng.normal(size=(count, 3))
    # The landmarks' jitter is a millionth of the noise.
    assert_close(gp.mutual_information(x, rank=64), leave_one_out(dense, x), atol=2e-6)


@pytest.mark.parametrize("rank", [None, 16])
def test_repeated_candidates(rank, rng):
    gp, dense = make("exact", rng)
    x = np.tile(rng.normal(size=(3, 3)), (9, 1))
    assert_close(gp.mutual_information(x, rank=rank), leave_one_out(dense, x), atol=2e-6)


def test_the_approximation_improves_with_the_rank(rng):
    gp, _ = make("exact", rng, inputs=2)
    x = rng.uniform(-2, 2, (500, 2))
    exact = gp.mutual_information(x)
    errors = [np.abs(gp.mutual_information(x, rank=r) - exact).max() for r in (4, 16, 64, 128)]
    assert np.all(np.diff(errors) < 0)
    assert errors[0] > 0.1
    assert errors[-1] < 1e-4


def test_landmarks_cover_a_sorted_grid_too_large_to_search_whole(rng):
    gp, _ = make("exact", rng, inputs=2, outputs=1)
    axis = np.linspace(-2, 2, 50)
    x = np.stack(np.meshgrid(axis, axis), axis=-1).reshape(-1, 2)
    assert_close(gp.mutual_information(x, rank=150), gp.mutual_information(x), atol=1e-4)


@pytest.mark.parametrize("rank", [None, 8])
def test_no_candidates_give_no_scores(rank, rng):
    gp, _ = make("exact", rng)
    assert gp.mutual_information(np.empty((0, 3)), rank=rank).shape == (0, 2)
