"""The thesis's flags, each by its effect on a tiny run."""

import json
import re

import numpy as np
import pytest
from matplotlib.image import imread

from pata.cli._main import main
from pata.experiments._run import Experiment

TINY = "--episode_length 4 --model_train_steps 3 --task_budget 1 --evaluation false --tactic GSLS"
LATENT = "--candidate_grid_size 8 --latent_space_filtering"
TESTED = "--evaluation final --evaluation_task_grid_size 2 --task_budget 0"


@pytest.fixture
def run(monkeypatch, capsys):
    """Later flags win. Returns the experiment, with what it printed."""
    made, real = [], Experiment.run
    monkeypatch.setattr(Experiment, "run", lambda self, *a: made.append(self) or real(self, *a))

    def command(line, *words):
        status = main(["run", "--json", *TINY.split(), *line.split(), *words])
        out, err = capsys.readouterr()
        assert status == 0, err
        made[-1].printed, made[-1].messages = json.loads(out), err
        return made[-1]

    return command


def configs(experiment):
    rounds = experiment.printed["rounds"]
    return np.array([list(c.values()) for entry in rounds for c in entry["configs"]])


def region(experiment):
    return experiment._picks[1].candidates.region


@pytest.mark.parametrize(
    ("name", "states"),
    [("CartPoleDMEnv", 4), ("TwoPolesEnv", 6), ("THREEPOLESENV", 8), ("reacherenv", 5)],
)
def test_env_and_episode_length_shape_the_data(run, name, states):
    done = run(f"--env={name} --episode_length=3 --tactic=RDN")
    assert {task.data.states.shape for task in done._study.tasks} == {(4, states)}


@pytest.mark.parametrize(
    ("context", "flag"),
    [
        ("", "--seed 1"),
        ("", "--tactic GSCS"),
        ("", "--model_train_steps 9"),
        ("", "--model_name MLGP"),
        ("", "--n_inducing 5"),
        ("", "--shared_kernel"),
        ("--tactic VAR", "--pred_traj_length 1"),
        ("--tactic EMC", "--propagation moments"),
        (f"{TESTED} --model_name MLGP", "--model_infer_steps 1"),
        (f"{TESTED} --model_name MLSVGP --model_infer_steps 1", "--model_infer_steps 4"),
    ],
)
def test_a_flag_changes_the_outcome(run, context, flag):
    def outcome(line):
        done = run(line)
        return done.printed["rounds"], [pick.scores.tolist() for pick in done._picks.values()]

    assert outcome(f"{context} {flag}") != outcome(context)


def test_the_thesiss_model_is_sparse_with_free_embeddings(run):
    model = run("--model_name mlsvgp --n_inducing 6 --dim_h 4")._study.model
    assert model.embeddings.mean.shape == (3, 4)
    assert len(model._require_fitted().fitted.gp.basis.points) == 6
    np.testing.assert_allclose(model.task().embedding.covariance, np.eye(4), atol=1e-9)


@pytest.mark.parametrize(("signals", "distinct"), [("fixed", 1), ("random", 3)])
def test_control_signals(run, signals, distinct):
    tasks = run(f"--control_signals {signals} --tactic RDN")._study.tasks
    assert len({task.data.controls.tobytes() for task in tasks}) == distinct


def test_the_initial_tasks_and_the_budget(run):
    assert len(configs(run("--tactic RDN --n_train_envs 3 --task_budget 2"))) == 5
    given = run("--task_budget 0 --train_envs_rdn False --train_envs", "[[2, 0.4],[0.6, 3]]")
    assert configs(given).tolist() == [[2, 0.4], [0.6, 3]]
    assert configs(run("--task_budget 0 --train_envs_rdn false")).tolist() == [[1, 0.5], [0.5, 1]]


def test_the_bounds_hold_the_picks_and_span_the_tests(run):
    bounds = "--eval_lower_bound_dim_1=1 --eval_upper_bound_dim_1=2"
    bounds += " --eval_lower_bound_dim_2=4 --eval_upper_bound_dim_2=5"
    done = run(f"{TESTED} --task_budget 1 {bounds}")
    assert [tuple(c.values()) for c in done._tests.configs] == [(1, 4), (1, 5), (2, 4), (2, 5)]
    assert (np.abs(configs(done) - [1.5, 4.5]) <= 0.5).all()
    assert ["nrmse" in entry for entry in done.printed["rounds"]] == [False, True]


def test_the_candidate_grid_and_the_parameters_varied(run):
    assert len(run("--candidate_grid_size 5")._picks[1].scores) == 25
    done = run("--candidate_grid_size 5 --conf_space_dim 1")
    assert (len(done._picks[1].scores), configs(done).shape) == (5, (3, 1))


@pytest.mark.parametrize("prior", ["config", "standard"])
def test_the_bare_flag_turns_the_latent_grid_on(run, prior, monkeypatch):
    from pata.acquisition import _slack

    calls, real = [], _slack.widest_slack
    monkeypatch.setattr(_slack, "widest_slack", lambda f, **o: calls.append(o) or real(f, **o))
    done = run(f"{LATENT} --prior {prior} --alpha 0.3 --BO_init_trials 3 --BO_trials 1")
    assert len(region(done).points) == 64
    assert [(call["least_share"], call["trials"]) for call in calls] == [(0.3, (3, 1))]


@pytest.mark.parametrize("word", ["fixed", "const"])
def test_any_other_word_adds_the_fixed_slack(run, word):
    slack = "--slack_min_const_dim_1 -1e-1 --slack_max_const_dim_1 .2"
    slack += " --slack_min_const_dim_2=-.3 --slack_max_const_dim_2 0.4"
    assert region(run(f"{LATENT} {word} {slack}")).slack.tolist() == [[0.1, 0.2], [0.3, 0.4]]


@pytest.mark.parametrize("word", ["off", "false"])
def test_the_latent_grid_can_be_turned_off(run, word):
    assert region(run(f"{LATENT} {word}")) is None


@pytest.mark.parametrize(
    ("line", "reason"),
    [
        ("--stop_variance 1e9 --stop_reduce mean", "variance"),
        ("--stop_error 1e9 --evaluation true --evaluation_task_grid_size 1", "error"),
    ],
)
def test_the_result_names_the_criterion_that_fired(run, line, reason):
    printed = run(line).printed
    assert (printed["stopped"], len(printed["rounds"])) == (reason, 1)


def test_the_preset_runs_and_draws_every_picture(run, tmp_path):
    line = f"--preset thesis {TESTED} --task_budget 1 --model_infer_steps 2 --BO_trials 0"
    run(line, "--out", str(tmp_path))
    for name in ("task_errors", "latent_space", "utility", "secs_regions"):
        assert imread(tmp_path / f"{name}.png")[..., :3].std() > 0.02
    run("--tactic RDN --draw_plots False", "--out", str(tmp_path / "plain"))
    assert (tmp_path / "plain" / "results.json").exists()
    assert not list((tmp_path / "plain").glob("*.png"))


@pytest.mark.parametrize(
    "words",
    [
        "--candidate_grid_size=7",
        "--CANDIDATE-GRID-SIZE 7",
        "-candidate_grid_size 7",
        "candidate_grid_size=7",
    ],
)
def test_spellings(run, words):
    assert run(f"--tactic=rDn {words}").printed["settings"]["candidate_grid_size"] == 7


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        (
            "--tactic=GMM --env=ThreePolesEnv --evaluation true --evaluation_task_grid_size=1",
            {"tactic": "gmm", "env": "cart-triple-pole", "evaluation": True},
        ),
        (
            "--tactic=MI --env=CartPoleDMEnv candidate_grid_size=6 --evaluation false",
            {"tactic": "mi", "env": "cartpole", "candidate_grid_size": 6},
        ),
        (
            "--tactic=RDN --env=TwoPolesEnv --eval_lower_bound_dim_2=0.02 --BO_init_trials=4",
            {"env": "cart-double-pole", "eval_lower_bound_dim_2": 0.02, "bo_init_trials": 4},
        ),
    ],
)
def test_whole_lines_in_the_thesiss_style(run, line, expected):
    printed = run(line).printed
    assert expected.items() <= printed["settings"].items()
    assert (printed["stopped"], len(printed["rounds"])) == ("budget", 2)


@pytest.mark.parametrize(
    "line",
    [
        "--alpha=0.2",
        "--BO_trials=5",
        "--slack_max_const_dim_1=1",
        "--pred_traj_length=2",
        "--evaluation_task_grid_size=3",
        "--model_infer_steps=5",
    ],
)
def test_a_flag_without_effect_is_reported(run, line):
    assert "has no effect" in run(f"--task_budget 0 {line}").messages


@pytest.mark.parametrize(
    ("line", "named"),
    [
        ("--env=TwoPolesEnv --eval_lower_bound_dim_1=0", "eval_lower_bound_dim_1 .*impossible"),
        ("--eval_lower_bound_dim_2=-1", "eval_lower_bound_dim_2 .*impossible"),
        ("--env=ReacherEnv --eval_lower_bound_dim_1=-1", "eval_lower_bound_dim_1 .*impossible"),
        ("--eval_lower_bound_dim_1=-3 --eval_upper_bound_dim_1=1", "lower_bound_dim_1 .*mass"),
        ("--eval_lower_bound_dim_1=-3 --eval_upper_bound_dim_1=-1", "bound_dim_1 .*impossible"),
        ("--eval_lower_bound_dim_1=1 --eval_lower_bound_dim_2=-9", "bound_dim_2 .*impossible"),
        ("--eval_lower_bound_dim_1=4", "eval_lower_bound_dim_1"),
        ("--eval_upper_bound_dim_2=inf", "eval_upper_bound_dim_2"),
        ("--train_envs=[[1,1],[1,0]]", r"train_envs\[1\] .*impossible"),
        ("--train_envs=[[1,1,1]]", "train_envs"),
        ("--train_envs=[[1,1],[1]]", "train_envs"),
        ("--conf_space_dim=3", "conf_space_dim"),
        ("--episode_length=0", "episode_length"),
        ("--alpha=2", "alpha"),
        ("--slack_min_const_dim_1=3", "slack_min_const_dim_1"),
        ("--slack_max_const_dim_2=-3", "slack_max_const_dim_2"),
        ("--model_name=SVGP", "model_name"),
        ("--stop_error=0.1", "stop_error"),
    ],
)
def test_an_impossible_value_is_named(line, named, capsys):
    assert main(["run", *TINY.split(), *line.split()]) == 2
    (message,) = capsys.readouterr().err.splitlines()
    assert re.search(named, message), message
