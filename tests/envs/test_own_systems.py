"""Gymnasium factories and plain functions, and the controls that they are run with."""

import gymnasium
import numpy as np
import pytest

import pata
from families import SPACE, swing
from pata.cli._main import main

QUICK = {"budget": 0, "evaluation": False, "draw_plots": False}


def pendulum(config):
    return gymnasium.make("Pendulum-v1", g=config["g"])


def controls_used(tmp_path, system=None, **settings):
    system = system or pata.envs.from_function(swing, SPACE, control_limits=(-1, 3))
    pata.experiments.run(system, out=tmp_path / "out", **QUICK, **settings)
    first, second = (task.data for task in pata.Study.open(tmp_path / "out" / "study.pata").tasks)
    return first, second


def test_a_gymnasium_family_is_stepped_and_learned():
    system = pata.envs.from_gymnasium(pendulum, {"g": (2, 12)}, reset_seed=3)
    controls, env = system.controls(0, 5), pendulum({"g": 7})
    expected = [env.reset(seed=3)[0], *(env.step(np.float32(row))[0] for row in controls)]
    np.testing.assert_array_equal(system.run({"g": 7}, controls).states, expected)
    rounds = pata.experiments.run(system, budget=2, episode_length=15).rounds
    assert rounds[-1].nrmse < min(rounds[0].nrmse, 0.1)


def test_discrete_actions_are_all_drawn_and_a_task_ends_with_its_episode():
    system = pata.envs.from_gymnasium(lambda _: gymnasium.make("CartPole-v1"), {"a": (0, 1)})
    assert set(system.controls(0).ravel()) == {0, 1}
    assert 5 < len(system.run({"a": 0}, np.ones(30))) < 15
    with pytest.raises(pata.PataError, match="not in Discrete"):
        system.run({"a": 0}, [2])


def test_a_function_may_return_bare_states_and_take_a_seed(tmp_path):
    seeds = []

    def drift(config, controls, seed):
        seeds.append(seed)
        return np.cumsum([0, *(config["gain"] * controls[:, 0])])

    first, _ = controls_used(tmp_path, pata.envs.from_function(drift, SPACE))
    assert first.states.shape == (31, 1)
    assert len(set(seeds)) == 2


def test_alternating_controls_swing_between_the_limits(tmp_path):
    first, second = controls_used(tmp_path, controls="alternating", episode_length=9)
    np.testing.assert_array_equal(first.controls, second.controls)
    assert np.sign(first.controls[:, 0] - 1).tolist() == [1, 1, 1, -1, -1, -1, 1, 1, 1]
    assert first.controls[[0, -1], 0].tolist() == [2, 3]


@pytest.mark.parametrize(
    "text",
    [
        "0.5\n-1.25\n2\n",
        "force\r\n0.5\r\n-1.25\r\n2\r\n\r\n",
        "force\n0,5\n-1,25\n2\n",
        "time;force\n0;0,5\n1;-1,25\n2;2\n",
        "Time (s),force\n0,0.5\n1,-1.25\n2,2\n",
        ",0\n0,0.5\n1,-1.25\n2,2\n",
        "# forces\n5.0e-01\n-1.25e+00\n2.0e+00\n",
    ],
)
def test_controls_come_from_a_file(tmp_path, text):
    (tmp_path / "u.csv").write_text(text, newline="")
    first, _ = controls_used(tmp_path, controls=tmp_path / "u.csv")
    assert first.controls.tolist() == [[0.5], [-1.25], [2]]


def test_an_array_file_is_read_but_never_unpickled(tmp_path):
    np.save(tmp_path / "u.npy", [[1, 2], [3, 4]])
    assert controls_used(tmp_path, controls=tmp_path / "u.npy")[0].controls.tolist() == [
        [1, 2],
        [3, 4],
    ]
    np.save(tmp_path / "u.npy", np.array([{}]))
    with pytest.raises(pata.PataError, match="not a NumPy array of numbers"):
        controls_used(tmp_path, controls=tmp_path / "u.npy")


def test_a_policy_gives_each_task_its_own_controls(tmp_path):
    tasks = controls_used(
        tmp_path, "cartpole", controls=lambda state: 2 - state[2], episode_length=4
    )
    for task in tasks:
        np.testing.assert_array_equal(task.controls[:, 0], 2 - task.states[:-1, 2])
    assert tasks[0].controls.shape == (4, 1)
    with pytest.raises(pata.PataError, match="apply it inside your function"):
        pata.experiments.run(pata.envs.from_function(swing, SPACE), controls=lambda state: 0)


def test_a_column_of_notes_or_dates_is_left_out_aloud(tmp_path):
    (tmp_path / "u.csv").write_text("day,u,v,note\n2024-03-01,1,2,ok\n2024-03-02,3,4,try 2\n")
    with pytest.warns(pata.PataWarning, match="only text"):
        first, _ = controls_used(tmp_path, controls=tmp_path / "u.csv")
    assert first.controls.tolist() == [[1, 2], [3, 4]]


@pytest.mark.parametrize(
    ("text", "named"),
    [
        ("u,v\n#DIV/0!,1\n2,3\n4,5\n", "DIV/0"),
        ("u\n#WERT!\n2\n4\n", "WERT"),
        ("u,v\n1,2\n3,4\n#REF!,\n", "REF"),
        ("0.5x\n2\n4\n", "0.5x"),
    ],
)
def test_a_spoilt_row_of_controls_does_not_pass_for_a_comment_or_a_header(tmp_path, text, named):
    (tmp_path / "u.csv").write_text(text)
    with pytest.raises(pata.PataError, match=named):
        controls_used(tmp_path, controls=tmp_path / "u.csv")


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (lambda: pata.envs.from_function(lambda config: 0, SPACE), r"of \(config, controls\)"),
        (lambda: pata.envs.from_gymnasium(lambda: 0, SPACE), r"of \(config\)"),
        (lambda: pata.envs.from_gymnasium(gymnasium.make, SPACE), "must name the environment"),
        (lambda: pata.envs.from_gymnasium(lambda _: gymnasium.make("No-v1"), SPACE), "cannot make"),
        (lambda: pata.experiments.run(controls=lambda state, time: 0), r"of \(state\)"),
        (lambda: pata.experiments.sweep(pata.envs.make("reacher")), "in a loop"),
    ],
)
def test_mistakes_are_named(mistake, message):
    with pytest.raises(pata.PataError, match=message):
        mistake()


def test_a_function_that_blows_up_makes_a_failed_task(tmp_path):
    def system(config, controls):
        return np.full(len(controls) + 1, np.nan if config["a"] > 0.6 else config["a"])

    with pytest.warns(pata.PataWarning, match="not finite"):
        (entry,) = pata.experiments.run(
            pata.envs.from_function(system, {"a": (0, 1)}), **QUICK
        ).rounds
    assert (len(entry.configs), len(entry.failed)) == (2, 1)


def test_a_bound_on_a_parameter_that_is_not_there_is_pointed_out():
    with pytest.warns(pata.PataWarning, match="one parameter"):
        pata.experiments.run("cartpole-hidden-mass", eval_lower_bound_dim_2=1, **QUICK)


def test_a_run_with_a_feasible_function_has_a_report(tmp_path, capsys):
    space = pata.Space({"a": (0, 1)}, feasible=lambda config: config["a"] > 0.1)
    system = pata.envs.from_function(lambda _, controls: np.cumsum([0, *controls[:, 0]]), space)
    pata.experiments.run(system, out=tmp_path / "out", **QUICK)
    assert main(["report", str(tmp_path / "out")]) == 0
    assert "only the run's results" in capsys.readouterr().err


class Counter(gymnasium.Env):
    observation_space = gymnasium.spaces.Box(-np.inf, np.inf, (1,))

    def __init__(self, actions):
        self.action_space = actions

    def reset(self, *, seed=None, options=None):
        self.total = 0.0
        return np.zeros(1), {}

    def step(self, action):
        assert action in self.action_space
        self.total += np.sum(action)
        return np.array([self.total]), 0, False, False, {}


@pytest.mark.parametrize(
    ("actions", "values"),
    [
        (gymnasium.spaces.Box(0, 1, (1,), int), [0, 1]),
        (gymnasium.spaces.Box(0, 3, (2,), np.uint8), [0, 1, 2, 3]),
        (gymnasium.spaces.Box(-2, 0, (1,), int), [-2, -1, 0]),
        (gymnasium.spaces.MultiDiscrete([3, 3], start=[1, 1]), [1, 2, 3]),
        (gymnasium.spaces.MultiBinary(2), [0, 1]),
    ],
)
def test_whole_number_actions_are_drawn_evenly_and_rounded(actions, values):
    system = pata.envs.from_gymnasium(lambda _: Counter(actions), {"a": (0, 1)})
    run = system.run({"a": 0}, controls := system.controls(0, 600))
    found, counts = np.unique(run.controls, return_counts=True)
    assert (found.tolist(), counts.min() > 0.75 * counts.max()) == (values, True)
    np.testing.assert_array_equal(system.run({"a": 0}, controls - 0.01).states, run.states)


def test_an_experiment_names_a_parameter_that_the_environment_ignores():
    system = pata.envs.from_gymnasium(lambda _: gymnasium.make("Pendulum-v1"), {"g": (2, 9)})
    with pytest.warns(pata.PataWarning, match="g has no effect"):
        pata.experiments.run(system, budget=0, evaluation=False)


def test_an_environment_of_mujoco_runs_and_leaves_no_log(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    pendulum = pata.envs.from_gymnasium(
        lambda _: gymnasium.make("InvertedPendulum-v5"), {"a": (0, 1)}
    )
    assert pendulum.run({"a": 0}, np.zeros(3)).states.shape == (4, 4)

    def unstable(_):
        env = gymnasium.make("HalfCheetah-v5")
        env.unwrapped.model.opt.gravity[2] = -1e30
        return env

    with pytest.raises(pata.PataError, match="diverged"):
        pata.envs.from_gymnasium(unstable, {"a": (0, 1)}).run({"a": 0}, np.zeros((3, 6)))
    assert list(tmp_path.iterdir()) == []


def test_the_command_varies_the_attributes_of_a_registered_environment(tmp_path):
    words = ["run", "--env", "CartPole-v1", "--vary", "masspole=0.1:2", "--train-envs", "[[1.5]]"]
    assert (
        main([*words, "--budget=0", "--evaluation=no", "--draw-plots=no", f"--out={tmp_path}"]) == 0
    )
    [(_, run)] = pata.Study.open(tmp_path / "study.pata").tasks
    env = gymnasium.make("CartPole-v1").unwrapped
    env.masspole, env.total_mass, env.polemass_length = 1.5, 2.5, 0.75
    env.reset(seed=0)
    np.testing.assert_allclose(run.states[1], env.step(int(run.controls[0, 0]))[0])


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("--env Pendulum-v1", "needs vary"),
        ("--env Pendulum-v1 --vary gg=1:2", "did you mean 'g'"),
        ("--env Pendulumm-v1 --vary g=1:2", "Pendulum"),
    ],
)
def test_a_mistake_about_a_registered_environment_is_named(words, message, capsys):
    assert main(["run", *words.split()]) == 2
    assert message in capsys.readouterr().err


@pytest.mark.parametrize("varied", [2, 3])
def test_a_run_keeps_to_the_constraints_of_its_systems_space(varied):
    def lag(config, controls):
        assert config["a"] + config["b"] + config["c"] <= 1 + 1e-6
        return np.append(0, config["a"] * np.tanh(controls[:, 0]).cumsum())

    space = pata.Space(dict.fromkeys("abc", (0.1, 0.7)), constraints="a + b + c <= 1")
    settings = {"tactic": "gscs", "budget": 3, "evaluation": False, "conf_space_dim": varied}
    result = pata.experiments.run(pata.envs.from_function(lag, space), **settings)
    configs = [{"c": 0.4} | config for entry in result.rounds for config in entry.configs]
    assert len(configs) == 5
    assert all(sum(config.values()) <= 1 + 1e-6 for config in configs)


def test_a_count_of_a_registered_environment_takes_whole_numbers(tmp_path):
    settings = {"env": "InvertedPendulum-v5", "episode_length": 2, "out": tmp_path, **QUICK}
    pata.experiments.run(vary={"frame_skip": (1, 5)}, train_envs=[[3.0]], **settings)
    [(config, run)] = pata.Study.open(tmp_path / "study.pata").tasks
    env = gymnasium.make("InvertedPendulum-v5", frame_skip=3)
    env.reset(seed=0)
    assert config == {"frame_skip": 3}
    np.testing.assert_array_equal(run.states[1], env.step(np.float32(run.controls[0]))[0])
    with pytest.raises(pata.PataError, match="frame_skip is a whole number"):
        pata.experiments.run(vary={"frame_skip": (1.5, 5)}, **settings)


def test_a_speed_that_is_written_as_a_whole_number_stays_real():
    rounds = pata.experiments.run("Pendulum-v1", vary={"max_speed": (0.5, 1.5)}, **QUICK).rounds
    assert all(config["max_speed"] % 1 for config in rounds[0].configs)


def test_a_factory_that_needs_whole_numbers_gets_the_remedy():
    system = pata.envs.from_gymnasium(
        lambda config: gymnasium.make("InvertedPendulum-v5", **config), {"frame_skip": (1, 4)}
    )
    with pytest.raises(pata.PataError, match=r"pata\.Integer"):
        system.run({"frame_skip": 2.5}, [0])


def test_controls_beyond_the_action_space_are_clipped_aloud(tmp_path):
    system = pata.envs.from_gymnasium(lambda _: Counter(gymnasium.spaces.Box(-2, 2)), {"a": (0, 1)})
    with pytest.warns(pata.PataWarning) as caught:
        first, _ = controls_used(tmp_path, system, controls=[1, 50, -30])
    assert sum("controls[1, 0] is 50, outside" in str(w.message) for w in caught) == 1
    assert first.states[:, 0].tolist() == [0, 1, 3, 1]
