"""Q(s, a) as an amortised regression whose context is the short-term memory (equation 9)."""

import copy
from collections import deque
from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from scipy.special import softmax

from pata.aplv._amortized import Amortized
from pata.aplv._training import Descent, acting_mode
from pata.aplv.agents._memory import Context, Memory, stack
from pata.support import Array
from pata.tasks import Samples

_REPLAYED_WORLDS = 2000
_OPTIMISM = 2.0  # standard deviations
_VARIANCE_WEIGHT = 0.05
_CATCH_UP = 0.03  # of the network that gives the targets, in each step
_MOMENTS = 4  # of each world in a batch, where the memory is a window
_QUERIES = 24  # for each context, where the world stays as it is


class History(Memory):
    """A memory that also keeps what Q-learning replays."""

    def __init__(self, window: int | None) -> None:
        super().__init__(window)
        self.choices: list[Array] = []  # the inputs of the actions that came next
        self.goes_on: list[bool] = []

    def add_step(self, inputs: Array, reward: float, choices: Array, terminated: bool) -> None:
        self.add(inputs, reward)
        self.choices.append(choices)
        self.goes_on.append(not terminated)


class QFunction:
    """A last input tells a remembered reward from a query for Q, and how old it is."""

    def __init__(self, model: Amortized, discount: float, temperature: float) -> None:
        self.model, self._discount, self._temperature = model, discount, temperature

    def values(self, memories: Sequence[Memory], inputs: Array) -> tuple[Array, Array]:
        """The mean and standard deviation at `inputs`, (memories, n, d), as (memories, n) each."""
        context = _context([(memory, -1) for memory in memories], inputs.shape[2])
        network = self.model.module.eval()
        with acting_mode():
            mean, variance = network.predict(network.adapt(*context), _queries(inputs))
        return mean[..., 0].numpy(), variance[..., 0].sqrt().numpy()

    def policy(self, memories: Sequence[Memory], inputs: Array, explores: Any = False) -> Array:
        """Equation 10. Unexplored actions look bad on average, so an explorer takes an upper
        quantile of Q's posterior, where others take its mean.
        """
        mean, spread = self.values(memories, inputs)
        hoped = mean + _OPTIMISM * np.reshape(explores, (-1, 1)) * spread
        return softmax(hoped / self._temperature, axis=1)

    def begin(self, histories: Sequence[History], steps: int) -> None:
        """Starts afresh, in the units of these histories."""
        pilot = []
        for history in histories:
            ages = np.arange(len(history.inputs)) % ((history.window or 1) + 1)
            pilot.append(Samples(np.column_stack([history.inputs, ages]), history.rewards))
        self.model._initialise(pilot, histories[0].window)
        self._lagging = copy.deepcopy(self.model.module)
        self.replay = deque(histories, maxlen=_REPLAYED_WORLDS)
        self._descent = Descent(self.model.module, self.model._settings["learning_rate"], steps)

    def improve(self, rng: np.random.Generator) -> None:
        """One step of Adam on replayed steps."""
        worlds = rng.integers(len(self.replay), size=self.model._settings["batch_size"])
        histories = [self.replay[world] for world in worlds]
        has_window, columns = histories[0].window is not None, len(histories[0].inputs[0])
        histories = histories * _MOMENTS if has_window else histories
        lengths = np.array([len(history.inputs) for history in histories])
        times = rng.integers(lengths)
        # In a world that stays as it is, one context serves all of its steps.
        steps = (
            times[:, None] if has_window else rng.integers(lengths, size=(_QUERIES, len(times))).T
        )
        inputs, rewards, choices, goes_on = (
            np.array(
                [
                    [getattr(h, name)[i] for i in row]
                    for h, row in zip(histories, steps.tolist(), strict=True)
                ]
            )
            for name in ("inputs", "rewards", "choices", "goes_on")
        )
        now = later = _context(list(zip(histories, times, strict=True)), columns)
        if has_window:
            later = _context(list(zip(histories, times + 1, strict=True)), columns)
        with torch.no_grad():
            options = _queries(choices.reshape(len(times), -1, columns))
            ahead = self._lagging.predict(self._lagging.adapt(*later), options)[0]
        best = ahead.reshape(choices.shape[:3]).amax(dim=2).numpy()
        targets = torch.from_numpy(rewards + self._discount * goes_on * best)[..., None]
        network = self.model.module.train()
        mean, variance = network.predict(network.adapt(*now), _queries(inputs))
        # The likelihood alone would give up on the steps that are hard to predict. So the mean
        # minimises the squared error, and only the variance the likelihood.
        squares = (mean - targets).square()
        surprise = squares.detach() / variance + variance.log()
        self._descent.step((squares / network.y_scale**2 + _VARIANCE_WEIGHT * surprise).mean())
        with torch.no_grad():
            for slow, fast in zip(self._lagging.parameters(), network.parameters(), strict=True):
                slow.lerp_(fast, _CATCH_UP)


def _queries(inputs: Array) -> torch.Tensor:
    return torch.nn.functional.pad(torch.from_numpy(inputs), (0, 1))


def _context(memories: Sequence[tuple[Memory, int]], columns: int) -> Context:
    x, y, mask = stack(memories, columns)
    ages = x.new_ones(x.shape[1])
    ages = ages.cumsum(dim=0) if memories[0][0].window else ages
    return Context(torch.cat([x, ages.expand(len(x), -1)[..., None]], dim=2), y, mask)
