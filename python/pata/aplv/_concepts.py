"""Concept learning: positive scenes meet both of two constraints, and negative ones neither."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from pata.aplv._names import make
from pata.aplv._scenes import Concept, PictureNetwork, Scenes, concepts
from pata.aplv._training import Progress, training_mode
from pata.tasks import Samples

LABELS = range(2, 11)
_POOL = 5  # of each class
_QUERIES = 10
_PROBES = 50


def draw(scenes: Scenes, rng: np.random.Generator, concept: Concept, each: int) -> Samples:
    """The positive scenes come first."""
    x = [scenes.draw(rng, concept, holds, holds, each) for holds in (True, False)]
    return Samples(np.concatenate(x), np.repeat([1, 0], each))


def train(
    name: str,
    seed: int,
    steps: int | None,
    on_step: Progress | None = None,
    *,
    rendered: bool = False,
    known: int | None = None,
) -> Any:
    """On the first `known` training concepts, or on all."""
    scenes, choices = (
        Scenes(np.random.default_rng([seed, 0]), rendered=rendered),
        concepts()[0][:known],
    )
    with training_mode(seed):
        features = PictureNetwork() if rendered and name != "gp" else None
    model = make(
        name,
        seed=seed,
        steps=steps,
        classify=True,
        context_points=10,
        features=features,
        standardize=not rendered,
    )
    return model.fit(
        lambda rng: draw(scenes, rng, choices[rng.integers(len(choices))], 10), on_step=on_step
    )


def evaluate(model: Any, seed: int, tasks: int, *, rendered: bool = False) -> dict[str, float]:
    """Accuracy on held-out concepts as the most uncertain scene of a pool is labelled next.

    `neither_n` is the share of the paper's equation 15 that goes to scenes that meet neither
    constraint; the two constraints split the rest, evenly by symmetry alone.
    """
    rng = np.random.default_rng([seed, 1])
    scenes, held_out = Scenes(rng, rendered=rendered), concepts()[1]
    totals = np.zeros((len(LABELS), 4))
    for index in range(tasks):
        concept = held_out[index % len(held_out)]
        pool, queries = draw(scenes, rng, concept, _POOL), draw(scenes, rng, concept, _QUERIES)
        kinds = ((True, False), (False, True), (False, False))
        x = np.concatenate(
            [pool.x, queries.x, *(scenes.draw(rng, concept, *kind, _PROBES) for kind in kinds)]
        )
        chosen = [0, _POOL]
        for total in totals:
            positive = model.task(data=Samples(pool.x[chosen], pool.y[chosen])).probabilities(x)[
                :, 1
            ]
            of_pool, of_queries, of_probes = np.split(
                positive, [len(pool), len(pool) + len(queries)]
            )
            masses = of_probes.reshape(3, -1).sum(axis=1) + 1e-12
            total += [np.mean((of_queries > 0.5) == queries.y[:, 0]), *masses / masses.sum()]
            # A little noise breaks ties, which would otherwise favour the positive scenes.
            certainty = np.abs(of_pool - 0.5) + 1e-12 * rng.random(len(pool))
            certainty[chosen] = np.inf
            chosen.append(int(certainty.argmin()))
    names = ("accuracy", "first", "second", "neither")
    return {
        f"{name}_{labels}": float(value)
        for name, column in zip(names, totals.T / tasks, strict=True)
        for labels, value in zip(LABELS, column, strict=True)
    }


def figure(results: Mapping[str, Mapping[str, float]], by_concepts: Mapping[int, float]) -> Figure:
    """The last two panels are of the first model."""
    picture = Figure(figsize=(12, 3.9), layout="constrained")
    by_labels, by_training, shares = picture.subplots(1, 3)
    for name, metrics in results.items():
        by_labels.plot(
            LABELS, [metrics[f"accuracy_{n}"] for n in LABELS], "o-", markersize=3, label=name
        )
    by_labels.set(title="Accuracy", xlabel="labelled scenes")
    by_labels.legend(fontsize=8, ncols=2)
    name, metrics = next(iter(results.items()))
    by_training.plot(list(by_concepts), list(by_concepts.values()), "o-")
    by_training.set(title=f"{name}: accuracy at 10 labels", xlabel="training concepts")
    for kind, label in (("first", "first only"), ("second", "second only"), ("neither", "neither")):
        shares.plot(
            LABELS, [metrics[f"{kind}_{n}"] for n in LABELS], "o-", markersize=3, label=label
        )
    shares.set(
        title=f"{name}: share of belief, by constraint met", xlabel="labelled scenes", ylim=(0, 0.6)
    )
    shares.legend(fontsize=8)
    return picture
