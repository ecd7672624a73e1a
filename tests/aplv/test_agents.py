"""Short trainings, on the three tasks and on environments of a user's own."""

import json
from unittest.mock import patch

import gymnasium
import numpy as np
import pytest
from PIL import Image

import pata
from pata import aplv
from pata.cli._main import main


class Levers(gymnasium.Env):
    """One of three levers pays, another in each world. Only a memory can beat 4 of 12."""

    action_space = gymnasium.spaces.Discrete(3, start=5)
    observation_space = gymnasium.spaces.Discrete(4, start=-1)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.paying, self.left = self.np_random.integers(3), 12
        return -1, {}

    def step(self, action):
        assert action in self.action_space
        self.left -= 1
        return action - 5, float(action - 5 == self.paying), False, self.left == 0, {}


def run(capsys, *words):
    assert main(["aplv", *words, "--json"]) == 0
    return json.loads(capsys.readouterr().out)


@pytest.fixture(scope="module")
def puller():
    return aplv.QLearning(Levers, discount=0.3).fit(200)


def test_q_learning_uses_its_memory_in_a_users_environment(puller):
    assert puller.evaluate(100).mean() > 9
    blind = aplv.QLearning(Levers, aplv.NoAdaptation(), discount=0.3).fit(100)
    assert blind.evaluate(100).mean() < 6
    for lever in (5, 6, 7):
        steps = [(-1, tried, float(tried == lever), tried - 5) for tried in (5, 6, 7)]
        assert puller.act(-1, steps, seed=0) == lever


def test_a_saved_model_of_q_acts_the_same(puller, tmp_path):
    puller.model.save(tmp_path / "q.model")
    again = aplv.QLearning(Levers, aplv.AmortizedGP.load(tmp_path / "q.model"), discount=0.3)
    np.testing.assert_array_equal(again.evaluate(20), puller.evaluate(20))


def test_a2c_reads_a_frozen_map_in_a_users_environment(tmp_path):
    agent = aplv.A2C(Levers, aplv.AmortizedGP(steps=150), discount=0.3).fit(100)
    assert agent.evaluate(100).mean() > 9
    before = agent.model.task().predict(np.eye(4)).mean
    np.testing.assert_array_equal(agent.fit(3).model.task().predict(np.eye(4)).mean, before)


def test_a_seed_decides_the_training():
    first, second, other = (
        aplv.QLearning(lambda: gymnasium.make("CartPole-v1"), memory=2, seed=seed)
        .fit(3)
        .evaluate(8)
        for seed in (1, 1, 2)
    )
    assert first.tolist() == second.tolist() != other.tolist()


@pytest.mark.parametrize("name", ["GP", "DKL", "NP", "EMAML", "NonBayesian", "NoAdaptation"])
def test_any_baseline_can_take_the_models_place(name):
    kind, made = getattr(aplv, name), []

    def recorded():
        made.append(gymnasium.wrappers.RecordEpisodeStatistics(Levers()))
        return made[-1]

    tasks = [pata.Samples(np.eye(4), np.eye(4)[lever]) for lever in (1, 2, 3)]
    learner = aplv.QLearning(Levers, kind(), memory=3).fit(3)
    actor = aplv.A2C(Levers, kind(steps=3, classify=True).fit(tasks)).fit(2)
    for agent in (learner, actor):
        network = type(agent.model.module)
        with patch.object(network, "adapt", autospec=True, side_effect=network.adapt) as adapt:
            rewards = agent.evaluate(5, env=recorded)
        assert type(agent.model) is kind
        assert adapt.call_count >= 12  # It is consulted for every move.
        assert rewards.tolist() == [env.return_queue[-1] for env in made[-5:]]


def test_traps_beats_random_and_is_drawn(capsys, tmp_path):
    found = run(capsys, "traps", "--steps", "200", "--test-tasks", "20", "--out", str(tmp_path))
    assert found["metrics"]["reward"] > -1.5 > -3 > found["comparison"]["random"]["reward"]
    assert (
        0.6 < found["metrics"]["planner_reward"] <= found["comparison"]["oracle"]["reward"] + 1e-9
    )
    assert json.loads((tmp_path / "results.json").read_text()) == found
    with Image.open(tmp_path / "traps.gif") as animation:
        assert animation.n_frames > 10
        assert animation.width > 2 * 5 * 40
    assert (tmp_path / "entropy.png").exists()


def test_treasures_beats_random_on_unseen_classes(capsys, tmp_path):
    words = ["--steps", "100", "--test-tasks", "40", "--out", str(tmp_path)]
    found = run(capsys, "treasures", *words)
    assert found["metrics"]["reward"] > found["comparison"]["random"]["reward"] + 3
    assert found["metrics"]["planner_reward"] > 3
    assert (tmp_path / "treasures.gif").exists()


def test_the_predator_beats_random(capsys):
    found = run(capsys, "predator", "--steps", "200", "--test-tasks", "20")
    assert found["metrics"]["reward"] > found["comparison"]["random"]["reward"] + 0.2
    assert found["metrics"]["prey_moves"] > 2 * found["comparison"]["random"]["prey_moves"]


def test_the_predator_learns_against_a_prey_that_makes_its_own_moves(capsys, tmp_path):
    words = ["--steps", "300", "--test-tasks", "30", "--out", str(tmp_path)]
    metrics = run(capsys, "predator", "--prey", "learned", *words)["metrics"]
    assert metrics["reward"] > -0.6
    assert 0.5 < metrics["prey_escapes"] < 1


@pytest.mark.parametrize(
    ("attempt", "message"),
    [
        (lambda: aplv.QLearning(aplv.Traps()), "function that makes an environment"),
        (lambda: aplv.QLearning(lambda: gymnasium.make("Pendulum-v1")), "Discrete"),
        (lambda: aplv.QLearning(Levers, pata.MetaGP()), "AmortizedGP"),
        (lambda: aplv.QLearning(Levers).evaluate(1), "call fit"),
        (lambda: aplv.QLearning(Levers, inputs=lambda _: [[1]]).fit(1), "each of the 3 actions"),
        (lambda: aplv.QLearning(Levers).evaluate(1, env=aplv.Traps), "another observation_space"),
        (lambda: aplv.A2C(lambda: gymnasium.make("CartPole-v1")), "pass states="),
        (lambda: aplv.A2C(Levers, states=lambda _: (np.eye(4), 4)), "place"),
        (lambda: aplv.A2C(Levers).act(-1), "call fit"),
        (lambda: aplv.Planner(Levers), "needs a grid"),
    ],
)
def test_mistakes_are_named(attempt, message):
    with pytest.raises(pata.PataError, match=message):
        attempt()


def test_an_option_of_another_task_is_refused(capsys):
    assert main(["aplv", "traps", "--prey", "learned"]) == 2
    assert "only on predator" in capsys.readouterr().err


def test_a_saved_model_of_q_is_refused_by_an_agent_with_another_memory(tmp_path):
    def lake():
        return gymnasium.make("FrozenLake-v1", max_episode_steps=3)

    trained = pata.aplv.QLearning(lake, memory=2).fit(1)
    trained.model.save(tmp_path / "q")
    model = pata.aplv.AmortizedGP.load(tmp_path / "q")
    assert pata.aplv.QLearning(lake, model, memory=2).act(0, seed=0) == trained.act(0, seed=0)
    with pytest.raises(pata.PataError, match="pass memory=2"):
        pata.aplv.QLearning(lake, model).act(0)


def test_exploring_shows_the_world_but_not_the_luck_that_counts():
    visits = []

    class Dice(gymnasium.Env):
        observation_space, action_space = gymnasium.spaces.Discrete(1), gymnasium.spaces.Discrete(2)

        def reset(self, *, seed=None, options=None):
            super().reset(seed=seed)
            self.world = self.np_random.random()
            return 0, {}

        def step(self, action):
            visits.append((self.world, luck := self.np_random.random()))
            return 0, luck, True, False, {}

    agent = pata.aplv.QLearning(Dice, explore=3).fit(1)
    visits.clear()
    agent.evaluate(1)
    assert [len(set(seen)) for seen in zip(*visits, strict=True)] == [1, 4]
