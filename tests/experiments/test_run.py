"""Experiments, on a small system of the user's own."""

import json

import numpy as np
import pytest
from scipy.stats import norm

import pata
from families import SPACE, curve, pool, swing

QUICK = {"tactic": "gscs", "budget": 1, "draw_plots": False}


class Pendulums:
    space = SPACE

    def controls(self, seed, steps=8):
        return np.random.default_rng(seed).uniform(-1, 1, (steps, 1))

    def run(self, config, controls):
        return swing(config, controls)


def added(result):
    return [config for entry in result.rounds for config in entry.configs]


@pytest.fixture(scope="module")
def result():
    return pata.experiments.run(Pendulums(), seed=2, **QUICK)


@pytest.mark.parametrize("protocol", ["adapted", "few_shot", "zero_shot", "new_controls"])
def test_metrics_match_a_direct_computation(result, protocol):
    configs, grid, controls = added(result), pool(7).configs, Pendulums().controls(2)
    model = pata.MetaGP().fit([swing(c, controls) for c in configs], configs, space=SPACE)
    controls = Pendulums().controls(1002) if protocol == "new_controls" else controls
    states = np.array([swing(config, controls).states for config in grid])
    skip = 5 if protocol == "few_shot" else 0
    predictions = []
    for config, run in zip(grid, states, strict=True):
        if protocol in ("adapted", "few_shot"):
            task = model.task(data=swing(config, controls[: skip or None]))
        else:
            task = model.task(config=config)
        predictions.append(task.step(run[skip:-1], controls[skip:]))
    mean, variance = np.swapaxes(predictions, 0, 1)
    error, scale = mean - states[:, skip + 1 :], np.diff(states, axis=1).std(axis=(0, 1))
    expected = {
        "nrmse": np.mean([np.sqrt(np.mean((e / scale) ** 2)) for e in error]),
        "rmse": np.mean([np.sqrt(np.mean(e**2)) for e in error]),
        "llh": norm.logpdf(error / scale, scale=np.sqrt(variance) / scale).mean(),
        "coverage": np.mean(np.abs(error) <= norm.ppf(0.975) * np.sqrt(variance)),
    }
    found = vars(result.rounds[-1]) if protocol == "adapted" else result.final[protocol]
    assert {name: found[name] for name in expected} == pytest.approx(expected, rel=1e-4)


def test_evaluation_does_not_change_the_picks():
    settings = QUICK | {"tactic": "auto"}
    runs = (pata.experiments.run(Pendulums(), evaluation=e, **settings) for e in (True, False))
    evaluated, blind = runs
    assert added(evaluated) == added(blind)
    assert blind.rounds[-1].nrmse is None


def test_the_seed_decides_the_initial_tasks():
    result = pata.experiments.run("cartpole", seed=4, evaluation=False, **QUICK)
    found = [[c["mass"], c["length"]] for c in result.rounds[0].configs]
    np.testing.assert_allclose(found, np.random.default_rng(4).uniform(0.3, 3.5, (2, 2)))
    assert [len(entry.configs) for entry in result.rounds] == [2, 1]


def test_results_are_on_disk_after_every_round(tmp_path):
    counts = []

    def look(_):
        counts.append(len(json.loads((tmp_path / "results.json").read_text())["rounds"]))

    result = pata.experiments.run(
        Pendulums(), out=tmp_path, on_round=look, evaluation=False, **QUICK
    )
    assert counts == [1, 2]
    assert json.loads((tmp_path / "results.json").read_text()) == result.to_dict()


def blow_up():
    pata.envs.make("cartpole").run({"mass": 1, "length": 1}, [1e12])


def give_up():
    raise pata.PataError("diverged")


@pytest.mark.parametrize("diverge", [blow_up, give_up])
def test_a_diverged_task_is_failed_and_replaced(diverge):
    class Fragile(Pendulums):
        def run(self, config, controls):
            return diverge() if config["shift"] == 1 else swing(config, controls)

    with pytest.warns(pata.PataWarning, match="failed"):
        result = pata.experiments.run(Fragile(), evaluation=False, **QUICK | {"budget": 3})
    assert len(added(result)) == 5
    assert all(config["shift"] < 1 for config in added(result))
    assert {config["shift"] for entry in result.rounds for config in entry.failed} == {1}


def test_a_system_that_always_diverges_ends_the_run():
    system = Pendulums()
    system.run = lambda *_: blow_up()
    with pytest.warns(pata.PataWarning), pytest.raises(pata.PataError, match="failed"):
        pata.experiments.run(system, evaluation=False, **QUICK)


def test_infeasible_configurations_are_never_run():
    class Limited(Pendulums):
        space = pata.Space(SPACE.parameters, feasible=lambda config: config["gain"] < 1.3)

        def run(self, config, controls):
            assert config["gain"] < 1.3
            return swing(config, controls)

    assert len(added(pata.experiments.run(Limited(), **QUICK))) == 3


def test_a_state_that_never_moves_leaves_the_metrics_finite():
    class Padded(Pendulums):
        def run(self, config, controls):
            states = np.pad(swing(config, controls).states, ((0, 0), (0, 1)))
            return pata.Trajectory(states, controls, angles=[0])

    last = pata.experiments.run(Padded(), **QUICK | {"budget": 0}).rounds[-1]
    assert np.isfinite([last.nrmse, last.llh]).all()


def test_a_system_of_samples_is_evaluated():
    system = Pendulums()
    system.run = lambda config, _: curve(config)
    result = pata.experiments.run(system, **QUICK, evaluation_task_grid_size=2)
    assert 0 < result.rounds[-1].nrmse < 1


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("env", "moon"),
        ("env", 3),
        ("budget", -1),
        ("bugdet", 1),
        ("seed", 1.5),
        ("evaluation", "no"),
        ("out", 3),
        ("on_round", 3),
    ],
)
def test_a_bad_setting_is_named(name, value):
    with pytest.raises(pata.PataError, match=name):
        pata.experiments.run(**QUICK | {"evaluation": False, name: value})
