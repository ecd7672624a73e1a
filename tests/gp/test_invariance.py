"""Bounds, and what must not change a result, through the public interface."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace

import numpy as np
import pytest
from hypothesis import given, settings, strategies as st

import pata
from gp.cases import assert_close, everything, random_cov, random_data
from pata.gp import Posterior, _native

quick = settings(derandomize=True, deadline=None, max_examples=15, database=None)


@dataclass(frozen=True)
class Case:
    x: np.ndarray
    y: np.ndarray
    lengthscales: np.ndarray
    signal: np.ndarray
    noise: np.ndarray
    queries: np.ndarray
    covs: np.ndarray

    def fit(self):
        return Posterior.exact(
            self.x,
            self.y,
            lengthscales=self.lengthscales,
            signal_variance=self.signal,
            noise_variance=self.noise,
        )

    def results(self, gp=None, rows=slice(None)):
        return everything(gp or self.fit(), self.queries[rows], self.queries[:7], self.covs[rows])


@st.composite
def cases(draw, least_noise=1e-2):
    generator = np.random.default_rng(draw(st.integers(0, 2**32)))
    size, inputs, outputs = (draw(st.integers(*ends)) for ends in [(0, 60), (1, 4), (1, 3)])
    x, y = random_data(generator, size, inputs, outputs)
    signal = generator.uniform(0.5, 2, outputs)
    return Case(
        x,
        y,
        10 ** generator.uniform(-0.5, 0.5, (outputs, inputs)),
        signal,
        signal * least_noise ** draw(st.floats(0, 1)),
        np.concatenate([x[:5], generator.normal(size=(25, inputs))])[:25],
        np.array([10 ** generator.uniform(-6, 0) * random_cov(generator, inputs)] * 25),
    )


def assert_same(found, expected):
    for name, result in expected.items():
        np.testing.assert_allclose(found[name], result, rtol=1e-6, atol=1e-8, err_msg=name)


@quick
@given(cases(least_noise=1e-10), st.floats(0, 6))
def test_variances_lie_between_zero_and_the_priors(case, reach):
    variance = case.fit().predict(np.concatenate([case.x, case.queries * 10**reach])).variance
    assert (variance >= 0).all()
    assert (variance <= case.signal * (1 + 1e-14)).all()


@quick
@given(cases(), st.randoms(), st.floats(0, 1))
def test_conditioning_in_any_order_equals_a_refit(case, random, share):
    order = np.array(random.sample(range(len(case.x)), len(case.x)), dtype=int)
    first, second = np.split(order, [round(share * len(order))])
    gp = replace(case, x=case.x[first], y=case.y[first]).fit()
    assert_same(case.results(gp.condition(case.x[second], case.y[second])), case.results())


@quick
@given(cases(), st.floats(-20, 20), st.floats(-20, 20), st.floats(-100, 100))
def test_units_do_not_matter(case, x_power, y_power, offset):
    x_unit, y_unit = 10 ** (x_power + np.arange(case.x.shape[1])), 10**y_power
    converted = Case(
        (case.x + offset) * x_unit,
        case.y * y_unit,
        case.lengthscales * x_unit,
        case.signal * y_unit**2,
        case.noise * y_unit**2,
        (case.queries + offset) * x_unit,
        case.covs * np.outer(x_unit, x_unit),
    )
    units = {
        "mean": y_unit,
        "variance": y_unit**2,
        "matched mean": y_unit,
        "matched cov": y_unit**2,
        "matched cross": x_unit[:, None] * y_unit,
        "variance_reduction": y_unit**2,
        "mutual_information": 1,
    }
    found = converted.results()
    assert_same(case.results(), {name: found[name] / unit for name, unit in units.items()})


@quick
@given(cases(), st.integers(1, 24), st.integers(1, 5))
def test_chunks_and_threads_do_not_matter(case, edge, threads):
    pata.set_num_threads(1)
    whole = case.results()
    del whole["mutual_information"]  # It is about the other rows.
    pata.set_num_threads(threads)
    pieces = [case.results(rows=rows) for rows in (slice(edge), slice(edge, None))]
    for name, result in whole.items():
        assert_close(np.concatenate([piece[name] for piece in pieces]), result, rtol=0, atol=0)


@quick
@given(cases())
def test_the_cpu_level_does_not_matter(case):
    found = case.results()
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(_native, "core", _native.load("baseline"))
        assert_same(found, case.results())


@settings(quick, max_examples=3)
@given(cases())
def test_python_threads_may_call_every_method_of_one_posterior(case):
    def work(gp):
        return case.results(gp), case.results(gp.condition(case.x[:9] + 1, case.y[:9]))

    with ThreadPoolExecutor(4) as threads:
        np.testing.assert_equal(list(threads.map(work, [case.fit()] * 8)), [work(case.fit())] * 8)
