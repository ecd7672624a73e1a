"""Every speed figure beside its peer, in turn and on one thread: python bench/speed.py [ROW ...]

PATA_CPU chooses the CPU level. Results are checked equal wherever both compute the same thing.
"""

import argparse
import itertools
import warnings
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import torch
from botorch.acquisition.active_learning import qNegIntegratedPosteriorVariance
from threadpoolctl import threadpool_limits

import pata
import peers_numpy
import peers_torch
from measuring import Measurement, best, best_of, once, product_rate, require_equal
from pata.gp import Kernels, _native
from peers_moments import MomentPeer
from shapes import Shape, cartpole_study

CHUNKS = (96, 384, 1600)
BATCHES = (1, 4)


@dataclass(frozen=True)
class Row:
    work: str
    peer: str
    seconds: float
    peer_seconds: float
    megabytes: float
    peer_megabytes: float
    flops: float


def row(work: str, peer: str, ours: Measurement, theirs: Measurement, flops: float = 0) -> Row:
    return Row(work, peer, ours.seconds, theirs.seconds, ours.megabytes, theirs.megabytes, flops)


def scaled(found: Measurement, factor: float) -> Measurement:
    return replace(found, seconds=found.seconds * factor)


def against_numpy(shape: Shape, method: str, *arguments: Any) -> tuple[Measurement, Measurement]:
    ours = best(partial(getattr(shape.posterior(), method), *arguments), 0.6)
    peer = getattr(peers_numpy.NumPyGP(shape), method)
    theirs = best_of(partial(peer, *arguments, chunk) for chunk in CHUNKS)
    require_equal(ours.result, theirs.result, 1e-7)
    return ours, theirs


def against_moment_peers(
    shape: Shape, count: int, modules: tuple[Any, ...]
) -> tuple[Measurement, Measurement]:
    means, covs = shape.points(count), shape.covariances(count)
    ours = best(partial(shape.posterior().moment_match, means, covs), 0.6)
    settings = (
        shape.x,
        shape.y,
        shape.signal[:, None],
        1 / shape.lengthscales[:, None],
        shape.noise,
    )
    peers = [MomentPeer(xp, *settings, stable=False) for xp in modules]
    batches = BATCHES if len(shape.x) > 100 else (*BATCHES, 32)
    theirs = best_of(
        partial(peer.match, peer.xp.asarray(means), peer.xp.asarray(covs), batch)
        for peer in peers
        for batch in batches
    )
    mean, cov, slope = map(np.asarray, theirs.result)
    require_equal(ours.result, (mean, cov, covs @ slope), 1e-6)
    return ours, theirs


def predict() -> Iterator[Row]:
    shape, work, flops = Shape.random(), "mean and variance, 48,000 points", 18.3e9
    x = shape.points(48_000)
    ours, theirs = against_numpy(shape, "predict", x)
    yield row(work, "NumPy", ours, theirs, flops)
    model = peers_torch.exact_gp(shape)
    theirs = best_of(partial(peers_torch.predict, model, x, chunk) for chunk in (384, 1600))
    require_equal(ours.result, theirs.result, 1e-7)
    yield row(work, "GPyTorch", ours, theirs, flops)


def moments() -> Iterator[Row]:
    ours, theirs = against_moment_peers(Shape.random(), 96, (np, torch))
    yield row("moment matching, 96 general Σ", "NumPy or PyTorch", ours, theirs)


def rollouts() -> Iterator[Row]:
    fitted, sample = cartpole_study().model._fitted.fitted, slice(None, None, 50)
    table = np.array(list(itertools.product(np.linspace(0.3, 3.5, 40), repeat=2)))
    embeddings, gp = fitted.centres(table), fitted.gp
    controls = fitted.scaling.controls(pata.envs.make("cartpole").controls(0)[:5])
    arguments = (
        fitted.scaling.dynamics(gp.gains.native()),
        np.zeros(4),
        controls,
        embeddings,
        np.zeros((3, 3)),
    )
    ours = once(lambda: gp.posterior.moment_rollout(*arguments)[2])
    settings = (*vars(gp.basis).values(), *vars(gp.kernels).values())
    peers = [MomentPeer(xp, *settings, stable=True) for xp in (np, torch)]
    theirs = min(
        (
            once(
                partial(
                    peer.cartpole_rollout,
                    fitted.scaling,
                    gp.gains,
                    controls,
                    embeddings[sample],
                    batch,
                )
            )
            for peer in peers
            for batch in BATCHES
        ),
        key=lambda found: found.seconds,
    )
    require_equal(
        tuple(part.reshape(1600, 5, 4)[sample] for part in ours.result), theirs.result, 1e-4
    )
    yield row(
        "moment rollouts, 1,600 x 5 steps",
        "NumPy or PyTorch (1 in 50, scaled)",
        ours,
        scaled(theirs, 50),
    )


def variance_reduction() -> Iterator[Row]:
    shape = Shape.random(outputs=1)
    x, reference, gp = shape.points(1600), shape.points(400, seed=3), shape.posterior()
    ours = best(partial(gp.variance_reduction, x, reference))
    acquisition = qNegIntegratedPosteriorVariance(
        peers_torch.exact_gp(shape), torch.tensor(reference)
    )

    @torch.no_grad()
    def peer(batch: int) -> Any:
        return torch.cat([acquisition(part[:, None]) for part in torch.tensor(x[:16]).split(batch)])

    theirs = best_of(partial(peer, batch) for batch in (1, 4, 16))
    require_equal(
        ours.result[:16, 0], theirs.result.numpy() + gp.predict(reference).variance.mean(), 1e-6
    )
    flops = 1600 * 300 * (300 + 2 * 400)
    yield row(
        "variance reduction, 1,600 points",
        "BoTorch (1 in 100, scaled)",
        ours,
        scaled(theirs, 100),
        flops,
    )


def utilities() -> Iterator[Row]:
    shape = Shape.random()
    x, reference, solve = shape.points(1600), shape.points(400, seed=3), 4.0 * 300**2
    yield row("EMC, 1,600 points", "NumPy", *against_numpy(shape, "emc", x), 2 * 1600 * solve)
    flops = 2000 * solve + 8 * 1600 * 300 * 400
    yield row("EMOC, 1,600 points", "NumPy", *against_numpy(shape, "emoc", x, reference), flops)
    flops = 1600 * solve + 8 * 1600**3 / 3
    yield row("MI, 1,600 points", "NumPy", *against_numpy(shape, "mutual_information", x), flops)


def abs_moment() -> Iterator[Row]:
    rng = np.random.default_rng(0)
    mean, variance = rng.normal(size=200_000), rng.uniform(0.05, 2, 200_000)
    for p in (1.0, 2.5):
        ours = best(partial(pata.gp.abs_moment, mean, variance, p), 0.3)
        theirs = best(partial(peers_numpy.abs_moment, mean, variance, p), 0.3)
        require_equal(ours.result / theirs.result, np.ones(len(mean)), 1e-11)
        yield row(f"`abs_moment`, 200,000 values, p = {p:g}", "SciPy", ours, theirs)


def condition() -> Iterator[Row]:
    shape = Shape.random(basis=2030)
    ours = best(partial(shape.posterior(slice(2000)).condition, shape.x[2000:], shape.y[2000:]))
    theirs = best(shape.posterior)
    require_equal(
        ours.result.predict(shape.points(50)), theirs.result.predict(shape.points(50)), 1e-9
    )
    yield row("`condition`, 30 points on 2,000", "our own refit", ours, theirs, 4 * 30 * 2000**2)


def likelihood() -> Iterator[Row]:
    shape = Shape.random()

    def step() -> tuple[float, Any]:
        kernels = Kernels(shape.signal[:, None], 1 / shape.lengthscales[:, None], shape.noise)
        found = _native.core.marginal_likelihood(kernels.native(), shape.x, shape.y)
        return found[0], -found[4] / shape.lengthscales**2

    ours, theirs = best(step), best(peers_torch.likelihood_step(peers_torch.exact_gp(shape)))
    require_equal(ours.result, theirs.result, 1e-7)
    yield row("marginal likelihood and gradient", "GPyTorch", ours, theirs, 4 * 300**3)


def study() -> Iterator[Row]:
    ours, work = best(cartpole_study), "a cart-pole study"
    yield row(work, "BoTorch", ours, once(peers_torch.botorch_study))
    steps = [best(peers_torch.thesis_step(tasks), 0.4) for tasks in range(2, 11)]
    total = replace(steps[-1], seconds=7000 * sum(step.seconds for step in steps))
    yield row(work, "thesis in GPyTorch (63,000 steps, scaled)", ours, total)


def embeddings() -> Iterator[Row]:
    env, model = pata.envs.make("cartpole"), cartpole_study().model
    grid = itertools.product(np.linspace(0.3, 3.5, 7), repeat=2)
    tests = [env.run({"mass": mass, "length": length}, env.controls(0)) for mass, length in grid]
    ours = best(lambda: [model.task(data=data) for data in tests])
    total = scaled(best(peers_torch.thesis_step(1, adapting=True)), 200 * 49)
    yield row("49 test embeddings", "thesis in GPyTorch (9,800 steps, scaled)", ours, total)


def threads() -> Iterator[Row]:
    shape = Shape.random()
    gp, x = shape.posterior(), shape.points(48_000)
    for name, work in (
        ("mean and variance", partial(gp.predict, x)),
        ("moment matching", partial(gp.moment_match, x[:480], shape.covariances(480))),
        ("EMOC", partial(gp.emoc, x[:16_000], x[:400])),
    ):
        one = best(work, 1.5)
        pata.set_num_threads(2)
        two = best(work, 1.5)
        pata.set_num_threads(1)
        require_equal(two.result, one.result, 0)
        yield row(f"{name}, two threads", "one thread", two, one)


def shapes() -> Iterator[Row]:
    for basis, inputs in itertools.product((50, 300, 2000), (2, 30)):
        shape, label = Shape.random(basis, inputs, outputs=2), f"basis {basis}, {inputs} inputs"
        x = shape.points(1600)
        yield row(f"mean and variance; {label}", "NumPy", *against_numpy(shape, "predict", x))
        yield row(f"EMC; {label}", "NumPy", *against_numpy(shape, "emc", x))
        yield row(f"EMOC; {label}", "NumPy", *against_numpy(shape, "emoc", x, x[:400]))
        yield row(
            f"moment matching; {label}",
            "NumPy",
            *against_moment_peers(shape, 6000 // basis, (np,)),
        )


GROUPS: dict[str, Callable[[], Iterator[Row]]] = {
    group.__name__: group
    for group in (
        predict,
        moments,
        rollouts,
        variance_reduction,
        utilities,
        abs_moment,
        condition,
        likelihood,
        study,
        embeddings,
        threads,
        shapes,
    )
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("groups", nargs="*", metavar="ROW", help=f"some of {', '.join(GROUPS)}")
    options = parser.parse_args()
    groups = [GROUPS[name] for name in options.groups or GROUPS]
    warnings.filterwarnings("ignore", module="botorch|gpytorch|linear_operator")
    threadpool_limits(1)
    torch.set_num_threads(1)
    pata.set_num_threads(1)
    rate = product_rate()
    print(f"CPU level {_native.level}; NumPy's matrix product runs at {rate:.1f} GFLOP/s\n")
    print("| work | pata | peer | its time | ratio | of product rate | MB, ours / peer's |")
    print("| --- " * 7 + "|")
    for found in itertools.chain.from_iterable(group() for group in groups):
        ratio = found.peer_seconds / found.seconds
        share = f"{found.flops / found.seconds / rate / 1e9:.0%}" if found.flops else ""
        print(
            f"| {found.work} | {found.seconds:.3g} s | {found.peer} | {found.peer_seconds:.4g} s "
            f"| {ratio:,.{2 if ratio < 10 else 0}f} "
            f"| {share} | {found.megabytes:.0f} / {found.peer_megabytes:.0f} |",
            flush=True,
        )


if __name__ == "__main__":
    main()
