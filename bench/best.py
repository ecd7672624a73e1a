"""The best of many candidates, beside scoring all in pata and in other libraries.

python bench/best.py [own] [peers] [grid]
"""

import sys
import warnings
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

import pata
from measuring import best, once, print_row, require_equal, size
from pata.gp import native
from shapes import Array, Shape

_COUNT, _PEER_COUNT = size(1_000_000, 5000), size(50_000, 5000)
Predict = Callable[[Array], tuple[Any, Any]]
UTILITIES: dict[str, tuple[dict[str, Any], Callable[[Array, Array], Array]]] = {
    "variance": ({}, lambda mean, variance: variance),
    "ucb": ({}, lambda mean, variance: mean + 2 * np.sqrt(variance)),
    "ei": (
        {"best": 1.0},
        lambda mean, variance: native.core.expected_improvement(mean - 1, variance),
    ),
}


def own() -> None:
    print_row("kernel", "utility", "`best`, s", "scoring all, s", "ratio", is_header=True)
    shape = Shape.random()
    for kernel in ("se", "matern52"):
        gp, x = shape.posterior(kernel=kernel), shape.points(_COUNT)
        whole = once(partial(gp.predict, x))
        for name, (options, score) in UTILITIES.items():
            ours, rest = (
                best(partial(gp.best, x, name, **options)),
                once(partial(score, *whole.result)),
            )
            require_equal(ours.result.rows[0], rest.result.sum(axis=1).argmax(), 0)
            seconds = whole.seconds + rest.seconds
            print_row(
                kernel,
                name,
                f"{ours.seconds:.2f}",
                f"{seconds:.1f}",
                f"{seconds / ours.seconds:.1f}",
            )


def gpytorch(shape: Shape, is_single: bool) -> Predict:
    import peers_torch

    model = peers_torch.exact_gp(shape)
    model, kind = (model.float(), np.float32) if is_single else (model, np.float64)
    return lambda x: peers_torch.predict(model, x.astype(kind), len(x))


def _stacked(parts: list[Predict]) -> Predict:
    def predict(x: Array) -> tuple[Array, Array]:
        mean, variance = np.stack([np.reshape(part(x), (2, -1)) for part in parts], axis=2)
        return mean, variance

    return predict


def scikit_learn(shape: Shape) -> Predict:
    from sklearn.gaussian_process import GaussianProcessRegressor, kernels

    def one(e: int) -> Predict:
        kernel = shape.signal[e] * kernels.RBF(shape.lengthscales[e])
        model = GaussianProcessRegressor(kernel, alpha=shape.noise[e], optimizer=None)
        model.fit(shape.x, shape.y[:, e])
        return lambda x: ((found := model.predict(x, return_std=True))[0], found[1] ** 2)

    return _stacked([*map(one, range(len(shape.signal)))])


def tinygp(shape: Shape, is_single: bool) -> Predict:
    """Its own `predict` forms the joint covariance, so its kernel and solver are used directly."""
    import jax
    import tinygp

    jax.config.update("jax_enable_x64", not is_single)

    def one(e: int) -> Predict:
        kernel = float(shape.signal[e]) * tinygp.kernels.ExpSquared()
        basis = jax.numpy.asarray(shape.x / shape.lengthscales[e])
        solver = tinygp.GaussianProcess(kernel, basis, diag=shape.noise[e]).solver
        inverse = solver.solve_triangular(jax.numpy.eye(len(basis)))
        weights = inverse @ shape.y[:, e]

        def predict(x: Any) -> tuple[Any, Any]:
            white = inverse @ kernel(basis, x / shape.lengthscales[e])
            return weights @ white, shape.signal[e] - (white**2).sum(axis=0)

        return jax.jit(predict)

    return _stacked([*map(one, range(len(shape.signal)))])


def libkriging(shape: Shape) -> Predict:
    import pylibkriging

    def one(e: int) -> Predict:
        values = {
            "sigma2": shape.signal[e],
            "theta": shape.lengthscales[[e]],
            "is_sigma2_estim": False,
            "is_theta_estim": False,
        }
        noise = np.full(len(shape.x), shape.noise[e])
        model = pylibkriging.Kriging(
            shape.y[:, e], shape.x, "gauss", "none", False, "none", "LL", values, noise
        )
        return lambda x: ((found := model.predict(x, True, False, False))[0], found[1] ** 2)

    return _stacked([*map(one, range(len(shape.signal)))])


PEERS: dict[str, Callable[[Shape], Predict]] = {
    "GPyTorch, float64": partial(gpytorch, is_single=False),
    "GPyTorch, float32": partial(gpytorch, is_single=True),
    "tinygp, jitted, float64": partial(tinygp, is_single=False),
    "tinygp, jitted, float32": partial(tinygp, is_single=True),
    "scikit-learn": scikit_learn,
    "libKriging": libkriging,
}


def peers() -> None:
    """A peer predicts part of the candidates, in its best chunks, and its time is multiplied up."""
    shape = Shape.random()
    gp, x = shape.posterior(), shape.points(_COUNT)
    ours = [best(partial(gp.best, x, name)).seconds for name in ("variance", "ucb")]
    print_row("peer", "seconds", "over pata's, variance", "over pata's, UCB", is_header=True)
    for name, make in PEERS.items():
        predict, times = make(shape), []
        for chunk in (250, 1000, 5000):
            chunks = np.split(x[:_PEER_COUNT], _PEER_COUNT // chunk)
            require_equal(tuple(predict(chunks[0])), tuple(gp.predict(chunks[0])), 2e-3)
            times.append(once(lambda: [*map(predict, chunks)]).seconds * _COUNT / _PEER_COUNT)  # noqa: B023
        print_row(name, f"{min(times):.1f}", *(f"{min(times) / own:.0f}" for own in ours))


def grid() -> None:
    gp = Shape.random().posterior()
    found = once(partial(gp.best, pata.gp.Grid([np.linspace(-2, 2, 10)] * 8), "variance"))
    print(f"The best of 10^8 grid points: {found.seconds:.0f} s and {found.megabytes:.0f} MB")


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    threadpool_limits(1)
    pata.set_num_threads(1)
    for chosen in sys.argv[1:] or ("own", "peers", "grid"):
        {"own": own, "peers": peers, "grid": grid}[chosen]()
