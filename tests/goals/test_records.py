"""Only a run that was measured, and can be made again, is the best or sets the record."""

import itertools

import numpy as np
import pandas
import pytest

import pata
from pata.goals._hypervolume import undominated_boxes
from pata.goals._standing import is_pareto

MIXTURES = [[60, 20, 20, 1], [80, 10, 10, 2], [50, 40, 10, 1.5], [55, 5, 40, 0.4], [65, 30, 5, 1.7]]
TEMPS = [40, 50, 60, 70, 90, 100, 110, 120, 120, 110]
OLD = pandas.DataFrame({"temp": TEMPS, "x": [5, 35, 8, 38, 10, 20, 30, 20, 12, 22]}, dtype=float)


def response(c):
    return 0.1 * c["temp"] - 0.02 * (c["x"] - 20) ** 2


def mixtures(winner, constraint):
    frame = pandas.DataFrame([*MIXTURES, [*winner, 9]], columns=list("abcy"))
    table = pata.Table(frame, config="a,b,c", outputs="y")
    return table.study(goal=pata.Maximize("y"), constraints=constraint, bounds={"a": (0, 100)})


@pytest.mark.parametrize("winner", [[33.3] * 3, [33] * 3, [35.1, 35, 30], [34.27, 33.14, 33.05]])
def test_a_total_that_was_rounded_or_weighed_still_wins(winner):
    assert mixtures(winner, "a + b + c == 100").best().loc[0, list("abc")].tolist() == winner


@pytest.mark.parametrize(
    ("winner", "constraint"), [([30] * 3, "a + b + c == 100"), ([35, 35, 31], "a + b + c <= 100")]
)
def test_a_real_breach_is_named_and_not_recommended(winner, constraint):
    with pytest.warns(pata.DataWarning, match=f"a.*{winner[0]}.*break a constraint"):
        assert mixtures(winner, constraint).best().a[0] != winner[0]


@pytest.mark.parametrize(
    "choices",
    [
        {"bounds": {"temp": (40, 80)}},
        {"constraints": "temp <= 80"},
        {
            "pool": pandas.DataFrame(
                itertools.product([40, 60, 80], range(5, 40, 5)), columns=[*OLD]
            )
        },
    ],
    ids=["bounds", "a constraint", "a pool"],
)
def test_old_runs_beyond_what_is_allowed_teach_but_set_no_record(choices):
    table = pata.Table(OLD.assign(y=response), config="temp,x", outputs="y")
    study = table.study(goal=pata.Maximize("y"), **choices)
    assert study.best().loc[0, [*OLD]].tolist() == [60, 8]
    assert study.run(lambda c: {"y": response(c)}, stop=pata.Stop(budget=6, gain=0.05)).acquired
    assert study.best().y_mean[0] == pytest.approx(8, abs=0.3)


def test_an_option_outside_the_pool_is_not_recommended():
    frame = pandas.DataFrame({"metal": ["Pd", "Ni", "Cu"] * 2, "t": [1, 1, 1, 2, 2, 2]})
    table = pata.Table(frame.assign(y=[9, 5, 1, 10, 6, 2]), config="metal,t", outputs="y")
    best = table.study(goal=pata.Maximize(), pool=frame.query("metal != 'Pd'")).best()
    assert best.loc[0, ["metal", "t"]].tolist() == ["Ni", 2]


def test_with_no_allowed_run_nothing_is_best_and_the_search_goes_on(tmp_path):
    table = pata.Table(OLD.assign(y=response), config="temp,x", outputs="y")
    study = table.study(goal=pata.Maximize("y"), bounds={"temp": (20, 35)})
    with pytest.warns(pata.PredictionWarning, match="no run can be recommended"):
        assert study.best().empty
    with pytest.warns(pata.PredictionWarning, match="no run can be recommended"):
        pata.report.write(study, tmp_path / "r.html")
    assert study.ask() == {"temp": pytest.approx(33, abs=3), "x": pytest.approx(20, abs=6)}


@pytest.mark.parametrize("lost", ["yield", "impurity"])
def test_a_run_that_lacks_a_reading_is_not_the_best(lost):
    goal = [pata.Maximize("yield"), pata.Within(high=2, of="impurity")]
    study = pata.Study(pata.Space({"temp": (20, 100)}), goal=goal)
    for temp in (20, 30, 40, 50, 60):
        study.tell({"temp": temp}, {"yield": 0.8 * temp, "impurity": 1 + temp / 1000})
    study.tell({"temp": 70}, (whole := {"yield": 56, "impurity": 1.07}) | {lost: np.nan})
    assert study.best().temp[0] == 60
    study.tell({"temp": 70}, whole)
    assert study.best().temp[0] == 70


def test_a_curve_that_stops_short_of_the_goal_is_not_the_best():
    study, x = pata.Study(pata.Space({"a": (1, 6)}), goal=pata.Maximize(at=9)), np.arange(10.0)
    for a in range(1, 7):
        study.tell({"a": a}, pata.Samples(own := x[: 3 if a == 6 else None], a * np.sqrt(own)))
    assert study.best().a[0] == 5


@pytest.mark.parametrize(("objectives", "points"), [(2, 9), (3, 20), (5, 12), (8, 40)])
def test_the_boxes_hold_what_a_new_point_would_add(objectives, points):
    rng = np.random.default_rng(objectives)
    front = rng.dirichlet(np.ones(objectives), points) ** 0.5
    front, new = front[is_pareto(front)], np.full(objectives, 1.1 * objectives**-0.5)
    lows, highs, weights = undominated_boxes(front, np.zeros(objectives))
    added = weights @ (highs.clip(max=new) - lows).clip(0).prod(axis=1)
    draws = rng.uniform(0, new, (100_000, objectives))
    is_new = ~(draws[:, None] <= front).all(axis=2).any(axis=1)
    assert added == pytest.approx(is_new.mean() * new.prod(), rel=0.3 if objectives > 5 else 0.02)


def test_too_many_plain_results_are_refused_before_anything_is_stored(tmp_path):
    frame = pandas.DataFrame({"a": np.arange(10_001.0), "y": 1.0})
    with pytest.raises(pata.PataError, match="at most 10,000 tasks"):
        pata.Table(frame, config="a", outputs="y").study(path=tmp_path / "s.pata")
    assert not list(tmp_path.iterdir())
    with pytest.raises(pata.PataError, match="at most 10,000 tasks"):
        pata.MetaGP().fit(frame.y.tolist(), frame[["a"]])


@pytest.mark.parametrize(
    ("goal", "x", "kept"),
    [
        (pata.Maximize(at=5), np.arange(11.0), [0, 10]),
        (pata.Maximize(), np.arange(11.0), [0]),
        (pata.Maximize(at=1), np.logspace(0, 4, 9), [6, 7, 8]),
    ],
    ids=["a gap", "one point", "decades away"],
)
def test_a_curve_without_points_where_the_goal_looks_is_not_the_best(goal, x, kept):
    study = pata.Study(pata.Space({"a": (1, 6)}), goal=goal)
    for a in range(1, 7):
        rows = kept if a == 6 else slice(None)
        study.tell({"a": a}, pata.Samples(x[rows], a + np.linspace(0, 1, len(x))[rows]))
    assert study.best().a[0] == 5


def test_a_pending_run_that_is_no_longer_allowed_sets_no_record(tmp_path):
    study = pata.Study(pata.Space({"t": (0, 100)}), goal=pata.Maximize(), path=tmp_path / "s")
    for t in range(0, 40, 4):
        study.tell({"t": t}, t / 10)
    assert study.ask()["t"] > 50
    space = pata.Space({"t": (0, 100)}, constraints="t <= 50")
    study = pata.Study.open(tmp_path / "s", space=space)
    study.run(lambda c: c["t"] / 10, stop=pata.Stop(budget=2, gain=0.05))
    assert study.best().t[0] == pytest.approx(50, abs=1)


def test_each_run_is_judged_by_its_own_rounding():
    space = pata.Space(dict.fromkeys("abcd", (0, 1)), constraints="a + b + c + d == 1")
    study = pata.Study(space, goal=pata.Maximize())
    runs = [0.63, 0.13, 0.13, 0.13], [0.125, 0.125, 0.25, 0.5], [1, 1, 0, 0], [0.7, 0.3, 0.1, 0]
    for shares in runs:
        study.tell(dict(zip("abcd", shares, strict=True)), shares[0])
    with pytest.warns(pata.DataWarning, match="2 of the measured"):
        assert study.best().a[0] == 0.63


def test_a_bound_on_a_log_scale_is_kept():
    study = pata.Study(pata.Space({"c": pata.Real(1.5, 1000, log=True)}), goal=pata.Minimize())
    for c in (1, 3, 10, 100, 1000):
        study.tell({"c": c}, np.log(c))
    assert study.best().c[0] == 3
