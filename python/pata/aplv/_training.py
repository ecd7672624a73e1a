"""Adam on episodes drawn from a list of tasks, or from a sampler."""

import copy
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import torch

from pata._errors import NumericalError
from pata.aplv._episodes import Batch, Example, make_batch
from pata.aplv._gp_network import GPNetwork
from pata.aplv._network import Network

Draw = Callable[[np.random.Generator, int], Sequence[Example]]
Progress = Callable[[int, int], object]

DEFAULT_STEPS = 2000
_STEPS_PER_TASK = 40
_LEAST_STEPS = 300
_TASKS_TO_HOLD_OUT = 10  # from this many on
_CHECK_EVERY = 25


@dataclass(frozen=True)
class Schedule:
    steps: int | None
    batch_size: int
    context_points: int
    learning_rate: float
    leaves_one_out: bool


def train_on_list(
    network: Network,
    examples: Sequence[Example],
    schedule: Schedule,
    generator: np.random.Generator,
    on_step: Progress | None,
) -> None:
    """A network soon learns a short list by heart, so a part of it picks the best step."""
    order = generator.permutation(len(examples))
    held_out = min(len(examples) // 6, 128) if len(examples) >= _TASKS_TO_HOLD_OUT else 0
    kept = [examples[index] for index in order[held_out:]]
    checks = [examples[order[index % held_out]] for index in range(128 if held_out else 0)]
    steps = min(max(_STEPS_PER_TASK * len(examples), _LEAST_STEPS), DEFAULT_STEPS)
    train(
        network,
        lambda rng, count: [kept[index] for index in rng.integers(len(kept), size=count)],
        schedule,
        generator,
        on_step,
        default_steps=steps,
        check=make_batch(checks, schedule.context_points, generator) if checks else None,
    )


def train(
    network: Network,
    draw: Draw,
    schedule: Schedule,
    generator: np.random.Generator,
    on_step: Progress | None,
    *,
    default_steps: int = DEFAULT_STEPS,
    check: Batch | None = None,
) -> None:
    steps = default_steps if schedule.steps is None else schedule.steps
    parameters = [parameter for parameter in network.parameters() if parameter.requires_grad]
    optimiser = torch.optim.Adam(parameters, fused=True)
    best, best_state = math.inf, None
    for step in range(1, steps + 1):
        decay = 0.5 * (1 + math.cos(math.pi * (step - 1) / steps))
        optimiser.param_groups[0]["lr"] = schedule.learning_rate * decay
        batch = make_batch(draw(generator, schedule.batch_size), schedule.context_points, generator)
        network.train()
        if schedule.leaves_one_out and isinstance(network, GPNetwork):
            loss = network.leave_one_out_loss(batch.x_query, batch.y_query, batch.query_mask)
        else:
            loss = network.loss(*batch)
        if not loss.isfinite():
            raise NumericalError(f"training diverged in step {step}; lower learning_rate")
        optimiser.zero_grad()
        loss.backward()
        torch.nn.utils.clip_grad_norm_(parameters, 2.0, foreach=True)
        optimiser.step()
        if check is not None and (step % _CHECK_EVERY == 0 or step == steps):
            with torch.no_grad():
                if (score := network.eval().loss(*check).item()) < best:
                    best, best_state = score, copy.deepcopy(network.state_dict())
        if on_step is not None:
            on_step(step, steps)
    if best_state is not None:
        network.load_state_dict(best_state)
    network.eval()
