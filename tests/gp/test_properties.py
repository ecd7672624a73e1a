"""What must hold for every problem."""

import numpy as np
from hypothesis import given, settings, strategies as st

from gp.cases import KINDS, assert_close, make, public, random_cov, random_data, random_kernels
from gp.reference import abs_moments
from pata.gp import abs_moment

quick = settings(derandomize=True, deadline=None, max_examples=25)
generators = st.integers(0, 2**32).map(np.random.default_rng)
sizes, widths = st.integers(0, 40), st.integers(1, 4)


@quick
@given(generators, sizes, widths, widths)
def test_the_order_and_grouping_of_the_data_do_not_matter(generator, size, inputs, outputs):
    kernels = random_kernels(generator, inputs, outputs)
    x, y = random_data(generator, size, inputs, outputs)
    first, second = np.split(generator.permutation(size), [generator.integers(size + 1)])
    shuffled = public(kernels, x[first], y[first]).condition(x[second], y[second])
    queries = generator.normal(size=(5, inputs))
    assert_close(shuffled.predict(queries), public(kernels, x, y).predict(queries))


@quick
@given(generators, sizes, widths)
def test_variance_reduction_is_what_conditioning_then_delivers(generator, size, inputs):
    gp, _ = make("summed", generator, size, inputs)
    (x, y), reference = random_data(generator, 1, inputs), generator.normal(size=(9, inputs))
    fall = gp.predict(reference).variance - gp.condition(x, y).predict(reference).variance
    assert fall.min() > -1e-13
    assert_close(gp.variance_reduction(x, reference)[0], fall.mean(axis=0))


@quick
@given(generators, st.sampled_from(KINDS), sizes, widths, widths, st.floats(-8, 4))
def test_matched_moments_form_a_joint_covariance(generator, kind, size, inputs, rank, exponent):
    gp, _ = make(kind, generator, size, inputs)
    cov = 10**exponent * random_cov(generator, inputs, rank)
    _, (output,), (cross,) = gp.moment_match(generator.normal(size=(1, inputs)), [cov])
    np.testing.assert_array_equal(output, output.T)
    spectrum = np.linalg.eigvalsh(np.block([[cov, cross], [cross.T, output]]))
    assert spectrum[0] > -1e-12 * spectrum[-1]


@settings(quick, max_examples=100)
@given(st.floats(-50, 50), st.floats(-8, 8), st.floats(1e-6, 20))
def test_abs_moment_has_twelve_digits(ratio, exponent, p):
    arguments = ratio * 10**exponent, 100**exponent, p
    assert_close(abs_moment(*arguments), abs_moments(*arguments), rtol=1e-12, atol=0)
