"""Results do not depend on threads or chunks, and calls leave the interpreter free."""

import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import pata
from gp.cases import Inducing, everything, make, random_cov, random_data, random_kernels
from pata.gp import _native

SIZE = 150


@pytest.fixture(scope="module")
def problem():
    rng = np.random.default_rng(5)
    return Inducing.random(rng, SIZE, inputs=5, outputs=3), *random_data(rng, 3000, 5, 3)


@pytest.fixture
def calls(problem):
    """Each entry point of the core, with work enough for several chunks and threads."""
    inducing, x, y = problem
    core, kernels, sparse = _native.core, inducing.kernels.native(), inducing.core()
    exact = core.Posterior.exact(kernels, x[:SIZE], y[:SIZE])
    more, cov = sparse.condition(x[:20], y[:20]), 0.1 * np.eye(5)
    covs, reference, labels = np.tile(cov.ravel(), (50, 1)), x[:40], (y, y**2)
    dynamics = core.Dynamics([1], np.zeros(4), np.ones(4), np.zeros(3), np.ones(3))
    drive, contexts = (dynamics, np.zeros(3), np.empty((3, 0))), x[:, :1].copy()
    whitened = inducing.jitter, np.ones((3, SIZE)), np.tile(np.eye(SIZE), (3, 1))
    moments = np.tile(x.ravel(), 4), np.ones(60_000), np.array([1.5])
    return {
        "exact": lambda: core.Posterior.exact(kernels, x[:200], y[:200]),
        "sparse": lambda: core.Posterior.sparse(kernels, inducing.basis, *whitened),
        "condition": lambda: exact.condition(x[:100], y[:100]),
        "sparse condition": lambda: sparse.condition(x[:20], y[:20]),
        "withdraw": lambda: more.withdraw(x[:20], y[:20]),
        "predict": lambda: exact.predict(x),
        "mean": lambda: exact.mean(x),
        "covariance": lambda: sparse.covariance(x[:100]),
        "moment_match": lambda: exact.moment_match(x[:50], covs),
        "predict_uncertain": lambda: sparse.predict_uncertain(x[:50], cov),
        "mean_rollout": lambda: exact.mean_rollout(*drive, contexts[:800]),
        "moment_rollout": lambda: exact.moment_rollout(*drive, contexts[:26], cov[:1, :1].copy()),
        "emc": lambda: exact.emc(x, 1, labels),
        "emoc": lambda: sparse.emoc(x, reference, 2, labels),
        "variance_reduction": lambda: exact.variance_reduction(x, reference, 1),
        "grouped variance_reduction": lambda: exact.variance_reduction(x[:300], reference, 5),
        "mutual_information": lambda: exact.mutual_information(x[:200], 0),
        "low-rank mutual_information": lambda: exact.mutual_information(x, 32),
        "marginal_likelihood": lambda: core.marginal_likelihood(kernels, x[:SIZE], y[:SIZE]),
        "abs_moment": lambda: core.abs_moment(*moments),
    }


def bits(result):
    if isinstance(result, tuple):
        return b"".join(map(bits, result))
    return np.asarray(result.weights() if hasattr(result, "weights") else result).tobytes()


def test_results_are_identical_for_any_thread_count(calls):
    pata.set_num_threads(1)
    alone = {name: bits(call()) for name, call in calls.items()}
    for threads in (2, 7):
        pata.set_num_threads(threads)
        assert _native.core.num_threads() == threads
        assert [name for name, call in calls.items() if bits(call()) != alone[name]] == []


@pytest.mark.parametrize("kind", ["exact", "sparse"])
@pytest.mark.parametrize("chunk", [1, 7, 25])
def test_a_rows_result_is_identical_whatever_comes_with_it(kind, chunk, rng):
    gp, dense = make(kind, rng)
    x = rng.normal(size=(60, 3))
    covs = np.array([10 ** rng.uniform(-6, 0) * random_cov(rng, 3) for _ in x])
    whole = everything(gp, x, dense.basis, covs)
    del whole["mutual_information"]  # It is about the other rows.
    pieces = [
        everything(gp, x[i : i + chunk], dense.basis, covs[i : i + chunk])
        for i in range(0, 60, chunk)
    ]
    for name, result in whole.items():
        np.testing.assert_array_equal(np.concatenate([p[name] for p in pieces]), result, name)


def test_python_threads_may_share_a_new_posterior(rng):
    x, covs = rng.normal(size=(5, 3)), [random_cov(rng, 3)] * 5
    shared, twin = (make("exact", np.random.default_rng(1), SIZE)[0] for _ in range(2))
    together = threading.Barrier(4)

    def match(_):
        together.wait()
        return bits(shared.moment_match(x, covs))

    with ThreadPoolExecutor(4) as pool:
        assert set(pool.map(match, range(4))) == {bits(twin.moment_match(x, covs))}


def test_the_first_failing_output_is_reported_for_any_thread_count(rng):
    kernels = random_kernels(rng, inputs=2, outputs=2)
    kernels.variances[:], kernels.noise_variances[:] = 1.0, 0.0
    kernels.inverse_lengthscales[:, 0] = [[1, 0], [0, 1]]
    x = np.repeat(100.0 * np.arange(400)[:, None], 2, axis=1)
    x[399, 0] = x[1, 1] = 0.0  # The second output fails long before the first.
    for threads in (1, 2):
        pata.set_num_threads(threads)
        with pytest.raises(pata.PataError, match="at row 399;"):
            _native.core.Posterior.exact(kernels.native(), x, x)


def lets_another_thread_run(call):
    """With no forced switches, the other thread can run only if `call` gives up the GIL."""
    go, ran = threading.Event(), threading.Event()
    other = threading.Thread(target=lambda: (go.wait(), ran.set()))
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1000)
    try:
        other.start()
        go.set()
        for _ in range(1000):
            call()
            if ran.is_set():
                return True
        return False
    finally:
        sys.setswitchinterval(interval)
        other.join()


@pytest.mark.skipif(not getattr(sys, "_is_gil_enabled", lambda: True)(), reason="there is no GIL")
def test_every_long_call_releases_the_gil(calls):
    assert not lets_another_thread_run(lambda: sum(range(1000)))
    assert [name for name, call in calls.items() if not lets_another_thread_run(call)] == []


def test_subnormal_numbers_still_work_after_a_call(rng):
    make("exact", rng)[0].predict(np.zeros((1, 3)))
    assert (sys.float_info.min / 2).hex() == "0x0.8000000000000p-1022"
