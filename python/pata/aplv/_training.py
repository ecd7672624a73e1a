"""Adam on episodes drawn from a list of tasks, or from a sampler."""

import copy
import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

import numpy as np
import torch

from pata.aplv._episodes import Batch, Example, make_batch
from pata.aplv._gp_network import GPNetwork
from pata.aplv._network import Network
from pata.models import own_errors
from pata.support import InputError, NumericalError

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


class Descent:
    """Adam with clipped gradients and a cosine decay."""

    def __init__(self, network: torch.nn.Module, learning_rate: float, steps: int) -> None:
        self._parameters = [part for part in network.parameters() if part.requires_grad]
        self._optimiser = torch.optim.Adam(self._parameters, fused=True)
        self._rate, self._steps, self._done = learning_rate, steps, 0

    def step(self, loss: torch.Tensor) -> None:
        decay = 0.5 * (1 + math.cos(math.pi * self._done / self._steps))
        self._optimiser.param_groups[0]["lr"] = self._rate * decay
        self._done += 1
        if not loss.isfinite():
            raise NumericalError(f"training diverged in step {self._done}; lower learning_rate")
        self._optimiser.zero_grad()
        loss.backward()
        torch.nn.utils.clip_grad_norm_(self._parameters, 2.0, foreach=True)
        self._optimiser.step()


@contextmanager
def training_mode(seed: int) -> Iterator[None]:
    """Gradients are on, and PyTorch's global generator is seeded and afterwards restored."""
    with (
        own_errors(),
        torch.inference_mode(False),
        torch.enable_grad(),
        torch.autocast("cpu", enabled=False),
        torch.random.fork_rng([]),
    ):
        torch.default_generator.manual_seed(seed)
        yield


@contextmanager
def acting_mode() -> Iterator[None]:
    """No gradients, and no lower precision that the caller has asked of PyTorch."""
    with torch.no_grad(), torch.autocast("cpu", enabled=False):
        yield


def reporter(on_step: Progress | None) -> Progress:
    if on_step is not None and not callable(on_step):
        raise InputError(f"on_step is {on_step!r}; it must be a function of (done, total)")
    return on_step or (lambda done, total: None)


def train_on_list(
    network: Network,
    examples: Sequence[Example],
    schedule: Schedule,
    generator: np.random.Generator,
    on_step: Progress,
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
    on_step: Progress,
    *,
    default_steps: int = DEFAULT_STEPS,
    check: Batch | None = None,
) -> None:
    steps = default_steps if schedule.steps is None else schedule.steps
    descent = Descent(network, schedule.learning_rate, steps)
    best, best_state = math.inf, None
    for step in range(1, steps + 1):
        batch = make_batch(draw(generator, schedule.batch_size), schedule.context_points, generator)
        network.train()
        if schedule.leaves_one_out and isinstance(network, GPNetwork):
            loss = network.leave_one_out_loss(batch.x_query, batch.y_query, batch.query_mask)
        else:
            loss = network.loss(*batch)
        descent.step(loss)
        if check is not None and (step % _CHECK_EVERY == 0 or step == steps):
            with torch.no_grad():
                if (score := network.eval().loss(*check).item()) < best:
                    best, best_state = score, copy.deepcopy(network.state_dict())
        on_step(step, steps)
    if best_state is not None:
        network.load_state_dict(best_state)
    network.eval()
