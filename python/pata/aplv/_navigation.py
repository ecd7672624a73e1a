"""The three navigation benchmarks: how each agent is trained and scored."""

from collections.abc import Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from scipy.stats import entropy

from pata.aplv._names import make
from pata.aplv._training import Progress
from pata.aplv.agents._a2c import A2C
from pata.aplv.agents._agent import Agent, draw
from pata.aplv.agents._duel import Duel
from pata.aplv.agents._environment import EnvFactory
from pata.aplv.agents._planner import Planner, plan
from pata.aplv.agents._q_learning import QLearning
from pata.aplv.agents._trial import Trial
from pata.aplv.worlds._images import Images
from pata.aplv.worlds._predator import Predator
from pata.aplv.worlds._traps import Traps
from pata.aplv.worlds._treasures import OBJECTS, Treasures
from pata.support import Array
from pata.tasks import Samples

Metrics = dict[str, float]
EXPLORING_STEPS = 30
_SINGLE_ATTEMPTS = 20
_MAP_STEPS = 1000  # of Adam, for I(s)
_CHASE_STEPS = 1500
_CHASE: dict[str, Any] = {"memory": 3, "discount": 0.5, "temperature": 0.04}


class Budget(NamedTuple):
    seed: int
    steps: int | None
    worlds: int  # to test in


class Outcome(NamedTuple):
    agent: Any
    env: EnvFactory  # of the test
    metrics: Metrics


def traps(name: str, budget: Budget, on_step: Progress) -> Outcome:
    seed, steps, worlds = budget
    agent = QLearning(Traps, make(name, seed=seed), explore=EXPLORING_STEPS, seed=seed)
    agent.fit(steps, on_step=on_step)
    model = make(name, seed=seed, steps=min(steps or _MAP_STEPS, _MAP_STEPS), context_points=24)
    planner = Planner(Traps, model, explore=EXPLORING_STEPS, seed=seed).fit()
    metrics = _trap_scores(agent._test(worlds, seed)) | {
        "best_of_20": _best_single_attempt(agent, worlds, seed),
        "entropy_change": _entropy_change(agent, worlds, seed),
        "planner_reward": float(planner.evaluate(worlds, seed=seed).mean()),
    }
    return Outcome(agent, Traps, metrics)


def treasures(name: str, budget: Budget, on_step: Progress, images: Images) -> Outcome:
    seed, steps, worlds = budget
    classes = images._splits["train"]

    def two_classes(rng: np.random.Generator) -> Samples:
        pair = (classes[index].features for index in rng.choice(len(classes), 2, replace=False))
        x = [part[np.resize(rng.permutation(len(part)), OBJECTS)] for part in pair]
        return Samples(np.concatenate(x), np.repeat([1, -1], OBJECTS))

    model = make(
        name,
        seed=seed,
        steps=min(steps or _MAP_STEPS, _MAP_STEPS),
        classify=True,
        standardize=False,
        context_points=OBJECTS,
    ).fit(two_classes)
    test = partial(Treasures, images)
    agent = A2C(partial(test, split="train"), model, seed=seed).fit(steps, on_step=on_step)
    planned = _treasure_scores(Planner(test, model)._test(worlds, seed))
    metrics = _treasure_scores(agent._test(worlds, seed, test))
    return Outcome(agent, test, metrics | {f"planner_{key}": planned[key] for key in planned})


def predator(name: str, budget: Budget, on_step: Progress, learned_prey: bool = False) -> Outcome:
    seed, steps, worlds = budget
    agent: QLearning
    if learned_prey:
        agent = Duel(make(name, seed=seed), **_CHASE, seed=seed)
        agent.train(steps or _CHASE_STEPS, on_step)
    else:
        agent = QLearning(Predator, make(name, seed=seed), **_CHASE, seed=seed)
        agent.fit(steps or _CHASE_STEPS, on_step=on_step)
    return Outcome(agent, agent._factory, _chase_scores(agent._test(worlds, seed)))


def references(task: str, env: EnvFactory, budget: Budget) -> dict[str, Metrics]:
    """Random moves, and the planner on the true rewards, in the same test worlds."""
    scores = {"traps": _trap_scores, "treasures": _treasure_scores, "predator": _chase_scores}[task]
    player, rng = Agent(env, None, 0, budget.seed), np.random.default_rng(budget.seed)

    def oracle(trials: Sequence[Trial]) -> Array:
        maps = np.array([trial.env._true_rewards() for trial in trials])
        return plan(maps, [trial.env._cell for trial in trials], 0.99 if task == "traps" else 0.9)

    return {
        name: scores(player._play(player._test_trials(budget.worlds, budget.seed), rng, policy))
        for name, policy in (("random", player._at_random), ("oracle", oracle))
    }


def entropy_maps(agent: QLearning, trials: Sequence[Trial]) -> Array:
    """Of the action in every cell, given each trial's memory now: (trials, rows, columns)."""
    shape = agent._env._shape
    inputs = np.array([agent._choices(cell) for cell in np.ndindex(shape)])
    memories = [trial.memory for trial in trials for _ in inputs]
    policy = agent._q.policy(memories, np.tile(inputs, (len(trials), 1, 1)))
    return entropy(policy, axis=1).reshape(-1, *shape)


def _entropy_change(agent: QLearning, worlds: int, seed: int) -> float:
    """From an empty memory to that of the first attempt, in the cells that the second visits."""
    trials, rng = agent._test_trials(min(worlds, 200), seed), np.random.default_rng(seed)
    before = entropy_maps(agent, trials[:1])[0]
    for _ in range(EXPLORING_STEPS):
        agent._advance(trials, draw(agent._policy(trials), rng))
    changes, visited = entropy_maps(agent, trials) - before, np.zeros((len(trials), *before.shape))
    while running := [index for index, trial in enumerate(trials) if not trial.is_over]:
        playing = [trials[index] for index in running]
        visited[running, *np.array([trial.observation for trial in playing]).T] = 1
        agent._advance(playing, draw(agent._policy(playing), rng))
    return float(np.average(changes, weights=visited))


def _best_single_attempt(agent: QLearning, worlds: int, seed: int) -> float:
    """The best of 20 attempts in each world, each begun with an empty memory."""
    seeds = [trial.seed for trial in agent._test_trials(min(worlds, 200), seed)]
    trials = [
        Trial(Traps(), world, 0, agent._new_memory())
        for world in np.repeat(seeds, _SINGLE_ATTEMPTS).tolist()
    ]
    rewards = [trial.reward for trial in agent._play(trials, np.random.default_rng(seed))]
    return float(np.reshape(rewards, (-1, _SINGLE_ATTEMPTS)).max(axis=1).mean())


def _trap_scores(trials: Sequence[Trial]) -> Metrics:
    return {"reward": float(np.mean([trial.reward for trial in trials]))}


def _treasure_scores(trials: Sequence[Trial]) -> Metrics:
    repeats = [len(trial.env._hits) - len(set(trial.env._hits)) for trial in trials]
    return _trap_scores(trials) | {"repeat_hits": float(np.mean(repeats))}


def _chase_scores(trials: Sequence[Trial]) -> Metrics:
    moves = sum(trial.env._prey_moves for trial in trials)
    return {
        "reward": float(np.mean([trial.reward / trial.length for trial in trials])),
        "prey_moves": moves / len(trials),
        "prey_escapes": sum(trial.env._escapes for trial in trials) / max(moves, 1),
    }
