"""Studies that seek a best member, a target or a spec."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.integrate import quad
from scipy.stats import norm

import pata
from families import CONFIGS, SPACE, X, curve, log_of, pool, started, swing, truth
from pata.models import Mixture


def hill(config):
    return 10 - (config["gain"] - 2.4) ** 2 - 2 * (config["shift"] - 0.3) ** 2


def sought(goal, system=hill, runs=16, space=SPACE, **options):
    study = pata.Study(space, goal=goal, seed=0, **options)
    study.run(system, stop=runs)
    return study


@pytest.mark.parametrize(
    ("goal", "merit"),
    [
        (pata.Maximize(), lambda y: y),
        (pata.Minimize(), lambda y: -y),
        (pata.Target(0.7), lambda y: -abs(y - 0.7)),
    ],
)
def test_expected_improvement_is_that_of_quadrature(goal, merit):
    number = Mixture(np.array([[0.2, 1.5]]), np.array([[0.5, 0.3]]), np.array([0.4, 0.6]))

    def gain(y):
        return max(merit(y) + 0.4, 0) * (
            number.weights @ norm.pdf(y, number.means[0], number.sds[0])
        )

    assert goal._gain(number, -0.4) == pytest.approx(quad(gain, -5, 6, points=[0.3, 0.7, 1.1])[0])


@pytest.mark.parametrize(("goal", "sign"), [(pata.Maximize(), 1), (pata.Minimize(), -1)])
def test_the_top_of_a_hill_is_found(goal, sign):
    (best,) = sought(goal, lambda config: sign * hill(config)).best().to_dict("records")
    assert hill(best) > 9.98
    assert abs(best["y_mean"] - sign * hill(best)) < 3 * best["y_sd"] < 0.3


def test_a_lucky_measurement_is_not_recommended():
    study, rng = pata.Study(SPACE, goal=pata.Maximize()), np.random.default_rng(0)
    for config in pool(6).configs:
        study.tell(config, hill(config) + rng.normal(0, 0.5))
    study.tell({"gain": 1.0, "shift": -0.6}, 11.2)
    assert hill(study.best().iloc[0]) > 9.5


def test_a_target_is_met_at_one_input_of_a_curve():
    best = sought(pata.Target(1.7, at=0.6), curve, 9).best().iloc[0]
    assert truth(best, 0.6) == pytest.approx(1.7, abs=0.05)


def test_a_function_of_the_curve_sees_the_measured_inputs():
    x = np.linspace(0, 2, 30)
    wanted = truth({"gain": 1.6, "shift": -0.4}, x)

    def miss(y):
        return np.abs(y[:, 0] - wanted).max()

    best = sought(pata.Minimize(miss), lambda config: curve(config, x), 8).best().iloc[0]
    assert miss(curve(best[:2], x).y) < 0.08
    assert list(best.index) == ["gain", "shift", "miss_mean", "miss_sd"]


def test_a_function_of_a_path():
    def reach(path):
        return path[:, 0].max()

    best = sought(pata.Maximize(reach), swing, 6, pool()).best().iloc[0]
    assert reach(swing(best).states[1:]) == max(reach(swing(c).states[1:]) for c in pool().configs)


def test_a_spec_constrains_the_objective():
    goal = [pata.Maximize("yield"), pata.Within(high=2.0, of="waste")]
    best = sought(goal, lambda c: {"yield": hill(c), "waste": c["gain"]}, 20).best().iloc[0]
    assert 1.85 < best["gain"] < 2.005
    assert best["chance_within"] >= 0.5


def test_an_unmet_spec_is_said():
    study = sought([pata.Maximize(), pata.Within(low=20)], runs=6)
    with pytest.warns(pata.PataWarning, match="likely to meet the spec"):
        study.best()


def test_a_spec_alone_draws_runs_to_its_edge():
    results = [task.data.y.item() for task in sought(pata.Within(low=9), runs=22).tasks[-8:]]
    assert np.median(np.abs(np.subtract(results, 9))) < 0.15


def test_several_objectives_give_their_pareto_set():
    def both(config):
        return [config["gain"] - config["shift"] ** 2, config["gain"] ** 2 + config["shift"] ** 2]

    front = sought([pata.Maximize(0), pata.Minimize(1)], both, 20).best()
    assert len(front) >= 6
    assert front["shift"].abs().median() < 0.15
    assert np.ptp(front["gain"]) > 1.5


def test_batches_differ_and_failures_are_avoided():
    study = started(family=hill, told=7, goal=pata.Maximize())
    assert len({tuple(config.values()) for config in study.ask_batch(5)}) == 5
    with pytest.warns(pata.PataWarning, match="failed"):
        study = sought(pata.Maximize(), lambda c: None if c["gain"] > 2.2 else hill(c), 14)
    assert hill(study.best().iloc[0]) > 9.7


@pytest.mark.parametrize("goal", [None, pata.Maximize()])
def test_costs_divide_the_scores_and_a_budget_is_never_passed(goal):
    free, paid = (started(family=hill, told=5, goal=goal, cost=c) for c in (None, "gain + 1"))
    gains = np.array([config["gain"] for config in pool().configs])
    assert_allclose(paid.scores(pool()), free.scores(pool()) / (gains + 1))
    stopped = paid.run(hill, stop=pata.Stop(cost=11))
    assert stopped.reason == "cost"
    assert 9 < stopped.value <= 11
    assert stopped.value == pytest.approx(sum(t.config["gain"] + 1 for t in paid.tasks[5:]))


def test_a_study_ends_when_little_is_left_to_gain():
    study = pata.Study(SPACE, goal=pata.Maximize(), seed=1)
    assert study.run(hill, stop=pata.Stop(gain=0.01, budget=40)).reason == "gain"
    assert hill(study.best().iloc[0]) > 9.95


def test_goals_and_costs_are_stored_unless_they_are_functions(tmp_path):
    goal = [pata.Target(1, at=[0.5, 1]), pata.Within(-3, 3, at=2)]
    study = started(told=5, goal=goal, cost="gain", path=tmp_path / "a")
    assert_allclose(pata.Study.open(tmp_path / "a").scores(CONFIGS), study.scores(CONFIGS))
    started(goal=pata.Maximize(np.max), cost=lambda c: 1, path=tmp_path / "b")
    with pytest.raises(pata.PataError, match=r"goal=\.\.\., cost=\.\.\."):
        pata.Study.open(tmp_path / "b")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"goal": pata.Maximize(lambda y: 1 / 0)}, "ZeroDivisionError"),
        ({"goal": pata.Maximize(lambda y: y)}, "must return one number"),
        ({"goal": pata.Maximize(lambda y: np.nan)}, "finite number"),
        ({"goal": pata.Maximize("yield")}, "the outputs are 0"),
        ({"cost": lambda config: config["shift"]}, "must be above 0"),
        ({"cost": lambda config: config["hours"]}, "KeyError"),
    ],
)
def test_a_faulty_goal_or_cost_is_named_and_loses_nothing(options, message):
    study = started(**options)
    with pytest.raises(pata.PataError, match=message):
        study.ask()
    assert (len(study.tasks), study.pending) == (3, [])


def test_plain_results_are_predicted_validated_and_saved(tmp_path):
    study = pata.Study(SPACE)
    for index, config in enumerate(pool().configs):
        study.tell(config, [hill(config), None if index % 5 == 0 else config["gain"]])
    study.model.save(tmp_path / "m")
    mean, variance = pata.MetaGP.load(tmp_path / "m").task(CONFIGS[5]).predict()
    assert (np.abs(mean - [hill(CONFIGS[5]), 1.5]) < np.minimum(3 * np.sqrt(variance), 0.3)).all()
    scores = study.validate().scores
    assert scores["model"]["zero_shot"]["nrmse"] < scores["extra_trees"]["zero_shot"]["nrmse"]
    with pytest.raises(pata.PataError, match="other tasks are a plain result"):
        study.tell(CONFIGS[0], pata.Samples(X, X))


def test_equal_first_results_do_not_end_a_run():
    def reaction(config):
        return max(0.0, 80 * (1 - np.hypot(config["a"] - 0.7, config["b"] - 0.3) / 0.2))

    for seed in range(2):
        study = pata.Study(pata.Space({"a": (0, 1), "b": (0, 1)}), goal=pata.Maximize(), seed=seed)
        study.run(reaction, stop=pata.Stop(budget=40, gain=0.5))
        assert study.best().y_mean[0] > 60


def test_results_that_stay_equal_end_a_run_at_last():
    study = pata.Study(pata.Space({"a": (0, 1)}), goal=pata.Maximize(), seed=0)
    for a in np.linspace(0, 1, 62):
        study.tell({"a": a}, 0.0)
    with pytest.warns(pata.StudyWarning, match="all 64 results are equal"):
        assert study.run(lambda _: 0.0, stop=pata.Stop(gain=0.5)).reason == "gain"


def test_a_goal_on_logs_is_never_certain():
    study = started(family=log_of, told=5, goal=pata.Maximize())
    top = study.best().iloc[0]
    assert top.iloc[-1] > 1e-5
    close = started(family=log_of, told=5, goal=pata.Within(low=top.iloc[-2] - top.iloc[-1] / 2))
    assert 0.6 < close.best().chance_within[0] < 0.8
