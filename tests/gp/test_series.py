"""Small input covariances on a large basis take the Hermite series; larger ones the pairs."""

import numpy as np
import pytest

from gp.cases import KINDS, assert_close, make, random_cov
from gp.reference import quadrature_moments


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("rank", [1, 2, 3])
def test_moments_agree_with_quadrature_on_both_sides_of_the_switch(kind, rank, rng):
    gp, dense = make(kind, rng, size=130)
    covs = np.array([scale * random_cov(rng, 3, rank) for scale in np.logspace(-7, -1, 7)])
    means = rng.normal(size=(len(covs), 3))
    for mean, cov, *found in zip(means, covs, *gp.moment_match(means, covs), strict=True):
        for actual, expected in zip(found, quadrature_moments(dense, mean, cov, 20), strict=True):
            assert_close(actual, expected, rtol=1e-8, atol=1e-11)


def test_an_inputs_moments_do_not_depend_on_its_neighbours_method(rng):
    gp, _ = make("summed", rng, size=130)
    means, cov = rng.normal(size=(2, 3)), random_cov(rng, 3)
    together = gp.moment_match(means, [1e-5 * cov, cov])
    alone = gp.moment_match(means[:1], [1e-5 * cov])
    np.testing.assert_array_equal(together.cov[0], alone.cov[0])
