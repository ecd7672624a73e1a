"""Study.run and its criteria."""

import numpy as np
import pytest

import pata
from families import CONFIGS, SPACE, UNSEEN, X, curve, pool, rmse, started, swing, truth

TEST = curve(UNSEEN)
HUGE, TINY = 1e9, 1e-12


def quick(tactic="gscs", **options):
    return started(tactic, model=pata.MetaGP(train_steps=8), **options)


@pytest.mark.parametrize("budget", [0, 3])
def test_the_budget_counts_only_what_this_run_acquires(budget):
    study = quick()
    assert study.run(curve, stop=budget) == ("budget", budget, budget)
    assert study.run(curve, stop=pata.Stop(budget=1)).acquired == 1
    assert (len(study.tasks), study.pending) == (4 + budget, [])


@pytest.mark.parametrize("known", ["data", "config"])
def test_the_error_is_the_nrmse_on_the_tests(known):
    study, test = quick(), TEST if known == "data" else (UNSEEN, TEST)
    stopped = study.run(curve, stop=pata.Stop(error=HUGE, tests=[test]))
    task = study.model.task(**{known: TEST if known == "data" else UNSEEN})
    expected = rmse(task.predict(X).mean, truth(UNSEEN)) / truth(UNSEEN).std()
    assert stopped == ("error", 0, pytest.approx(expected))


@pytest.mark.parametrize("reduce", ["max", "mean", "sum"])
@pytest.mark.parametrize("family", [curve, swing])
def test_the_variance_is_reduced_over_the_candidates(reduce, family):
    left = [config for config in pool(3).configs if config not in CONFIGS[:3]]
    expected = getattr(np, reduce)(quick("var", space=pool(3), family=family).scores(left))
    stopped = quick(space=pool(3), family=family).run(
        family, stop=pata.Stop(variance=HUGE, reduce=reduce)
    )
    assert stopped == ("variance", 0, pytest.approx(expected))


@pytest.mark.parametrize("criterion", ["error", "variance"])
def test_a_run_goes_on_until_its_goal_is_met(criterion):
    def run(limit):
        tests = [(UNSEEN, TEST)] if criterion == "error" else None
        stop = pata.Stop(budget=4, tests=tests, **{criterion: limit})
        return quick(told=2, candidates=9).run(curve, stop=stop)

    goal = run(HUGE).value / 2
    stopped = run(goal)
    assert (stopped.reason, stopped.acquired > 0, stopped.value <= goal) == (criterion, True, True)


@pytest.mark.parametrize(
    ("error", "variance", "reason"),
    [(TINY, TINY, "budget"), (HUGE, TINY, "error"), (TINY, HUGE, "variance")],
)
def test_combined_criteria_say_which_one_fired(error, variance, reason):
    stop = pata.Stop(budget=0, error=error, tests=[TEST], variance=variance)
    assert quick().run(curve, stop=stop).reason == reason


def test_goals_wait_for_two_tasks():
    assert quick(told=0).run(curve, stop=pata.Stop(variance=HUGE))[:2] == ("variance", 2)


def test_checking_a_goal_does_not_change_the_picks():
    def picks(stop):
        study = quick("rdn", candidates=pata.SECS(grid_size=8, slack=0.5), told=2)
        study.run(curve, stop=stop)
        return [task.config for task in study.tasks]

    assert picks(pata.Stop(budget=1, variance=TINY)) == picks(1)


@pytest.mark.parametrize("stop", [9, pata.Stop(variance=TINY)], ids=["budget", "variance"])
def test_an_exhausted_pool_ends_the_run(stop):
    assert quick(space=pool(2)).run(curve, stop=stop) == ("exhausted", 1, None)


def test_a_failed_configuration_costs_no_budget():
    study = quick()
    with pytest.warns(pata.PataWarning, match="failed"):
        stopped = study.run(lambda c: None if c["shift"] == -1 else curve(c), stop=2)
    assert (stopped.acquired, len(study.tasks), study.pending) == (2, 5, [])


def test_a_system_that_always_fails_ends_the_run():
    with pytest.warns(pata.PataWarning), pytest.raises(pata.PataError, match="in a row"):
        quick().run(lambda _: None, stop=1)


@pytest.mark.parametrize("error", [KeyboardInterrupt, ZeroDivisionError])
def test_the_systems_own_error_comes_through_and_the_run_can_go_on(error):
    study, seen = quick(), []

    def broken(config):
        seen.append(config)
        raise error

    with pytest.raises(error):
        study.run(broken, stop=1)
    study.run(curve, stop=1)
    assert [task.config for task in study.tasks[3:]] == seen


def test_unsuitable_tests_are_refused_before_anything_more_is_measured():
    study = quick(told=1)
    with pytest.raises(pata.PataError, match="gian"):
        study.run(curve, stop=pata.Stop(error=0.1, tests=[({"gian": 2, "shift": 0}, TEST)]))
    assert len(study.tasks) == 1


@pytest.mark.parametrize(
    ("options", "named"),
    [
        ({}, "criterion"),
        ({"budget": -1}, "budget"),
        ({"budget": 1.5}, "budget"),
        ({"error": 0.1}, "tests"),
        ({"budget": 1, "tests": [TEST]}, "error"),
        ({"error": 0.1, "tests": []}, "tests"),
        ({"error": 0.1, "tests": [UNSEEN]}, r"tests\[0\]"),
        ({"variance": np.nan}, "variance"),
        ({"variance": 1, "reduce": "median"}, "reduce"),
    ],
)
def test_a_bad_criterion_is_named(options, named):
    with pytest.raises(pata.PataError, match=named):
        pata.Stop(**options)


@pytest.mark.parametrize(("system", "stop", "named"), [(3, 1, "system"), (curve, "never", "stop")])
def test_a_bad_argument_is_named(system, stop, named):
    with pytest.raises(pata.PataError, match=named):
        pata.Study(SPACE).run(system, stop=stop)
