"""The rules of the three navigation tasks, found by playing them."""

from collections import deque

import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env

import pata
from pata.aplv import Images, Predator, Traps, Treasures

UP, DOWN, LEFT, RIGHT = range(4)
SHIFTS = np.array([(-1, 0), (1, 0), (0, -1), (0, 1)])


def pixel(env, cell, offset=20):
    return tuple(env.render()[40 * cell[0] + offset, 40 * cell[1] + 20])


def cells_of_colour(env, colour, offset):
    side = len(env.render()) // 40
    return {cell for cell in np.ndindex(side, side) if pixel(env, cell, offset) == colour}


RED, YELLOW = (192, 57, 43), (242, 194, 48)


@pytest.mark.filterwarnings("ignore:.*Not able to test alternative render modes")
@pytest.mark.parametrize("world", [Traps, Treasures, Predator])
def test_gymnasium_accepts_it_and_nothing_hidden_is_told(world):
    env = world(render_mode="rgb_array")
    check_env(env)
    assert env.reset(seed=0)[1] == {}
    assert env.step(DOWN)[4] == {}
    assert env.render().dtype == np.uint8
    with pytest.raises(pata.PataError, match="0, 1, 2 or 3"):
        env.step(4)
    with pytest.raises(pata.PataError, match="reset"):
        world().step(0)


@pytest.mark.parametrize("seed", range(30))
def test_five_traps_leave_a_safe_path(seed):
    env = Traps(render_mode="rgb_array")
    assert env.reset(seed=seed)[0].tolist() == [0, 0]
    traps = cells_of_colour(env, RED, 5)
    assert len(traps) == 5
    paths, queue = {(0, 0): []}, deque([(0, 0)])
    while queue:
        cell = queue.popleft()
        for action, shift in enumerate(SHIFTS):
            if (near := tuple(np.clip(cell + shift, 0, 4))) not in paths and near not in traps:
                paths[near] = [*paths[cell], action]
                queue.append(near)
    steps = [env.step(action) for action in paths[4, 4]]
    assert sum(step[1] for step in steps) == pytest.approx(1 - 0.02 * len(steps))
    assert [step[2] for step in steps] == [False] * (len(steps) - 1) + [True]

    env.reset(seed=seed)
    for action in [DOWN] * 4 + [RIGHT] * 3:
        cell, reward, *_ = env.step(action)
        assert reward == pytest.approx(-1.02 if tuple(cell) in traps else -0.02)


@pytest.mark.parametrize(("world", "steps"), [(Traps, 30), (Treasures, 30), (Predator, 100)])
def test_time_runs_out(world, steps):
    env = world()
    env.reset(seed=1)
    assert [env.step(UP)[3] for _ in range(steps)] == [False] * (steps - 1) + [True]


@pytest.mark.parametrize("seed", range(5))
def test_a_treasure_goes_and_another_object_stays(seed):
    env, rng = Treasures(render_mode="rgb_array"), np.random.default_rng(seed)
    seen = env.reset(seed=seed)[0]
    treasures = cells_of_colour(env, YELLOW, 1)
    assert (len(treasures), seen["cells"].any(axis=2).sum()) == (20, 40)
    for action in rng.integers(4, size=30):
        before = seen["cells"]
        seen, reward, *_ = env.step(action)
        cell = tuple(seen["position"])
        assert reward == (1 if cell in treasures else -1 if before[cell].any() else 0)
        assert seen["cells"][cell].any() == (reward < 0)
        treasures.discard(cell)


def test_test_classes_are_never_trained_on():
    for images in (Images.digits(), Images.drawn()):
        assert set(images.classes["train"]).isdisjoint(images.classes["test"])
        seen = {}
        for split in ("train", "test"):
            env = Treasures(images, split=split)
            cells = np.concatenate([env.reset(seed=seed)[0]["cells"] for seed in range(40)])
            seen[split] = {row.tobytes() for row in cells[cells.any(axis=2)]}
        assert seen["train"].isdisjoint(seen["test"])
    assert Images.digits().classes["test"] == list("0123456789")


@pytest.mark.parametrize("seed", range(3))
def test_the_prey_steps_away_only_when_the_predator_is_beside_it(seed):
    env, rng, escapes = Predator(render_mode="rgb_array"), np.random.default_rng(seed), 0
    cell = env.reset(seed=seed)[0]
    (prey,) = cells_of_colour(env, RED, 20)
    for _ in range(40):
        closer = np.abs(cell + SHIFTS - prey).sum(axis=1).argmin()
        cell, reward, *_ = env.step(closer if rng.random() < 0.7 else rng.integers(4))
        distance = np.abs(cell - prey).sum()
        assert reward == -(distance - 1) / 4
        (now,) = cells_of_colour(env, RED, 20)
        assert np.abs(np.subtract(now, prey)).sum() == (distance == 1)
        assert np.abs(cell - now).sum() == max(distance, 2)
        prey, escapes = now, escapes + (distance == 1)
    assert escapes > 3
