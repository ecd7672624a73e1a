"""Only a run that was measured, and can be made again, is the best or sets the record."""

import itertools

import numpy as np
import pandas
import pytest

import pata
from pata.goals._hypervolume import is_pareto, undominated_boxes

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
    with pytest.warns(pata.PredictionWarning, match="temp=70 is expected to do better"):
        assert study.best().temp[0] == 60
    study.tell({"temp": 70}, whole)
    assert study.best().temp[0] == 70


def test_a_curve_that_stops_short_of_the_goal_is_not_the_best():
    study, x = pata.Study(pata.Space({"a": (1, 6)}), goal=pata.Maximize(at=9)), np.arange(10.0)
    for a in range(1, 7):
        study.tell({"a": a}, pata.Samples(own := x[: 3 if a == 6 else None], a * np.sqrt(own)))
    with pytest.warns(pata.PredictionWarning, match="a=6 is expected to do better"):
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
    with pytest.warns(pata.PredictionWarning, match="a=6 is expected to do better"):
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
    with (
        pytest.warns(pata.DataWarning, match="2 of the measured"),
        pytest.warns(pata.PredictionWarning, match="a=0.63, .* counts as rounded"),
    ):
        assert study.best().a[0] == 0.63


def test_a_bound_on_a_log_scale_is_kept():
    study = pata.Study(pata.Space({"c": pata.Real(1.5, 1000, log=True)}), goal=pata.Minimize())
    for c in (1, 3, 10, 100, 1000):
        study.tell({"c": c}, np.log(c))
    assert study.best().c[0] == 3


def test_replicates_of_one_recipe_do_not_end_a_search():
    rng, space = np.random.default_rng(0), pata.Space({"t": (20, 100)})
    study = pata.Study(space, goal=pata.Maximize(), seed=0)

    def rig(config):
        return 60 - ((config["t"] - 70) / 10) ** 2 + rng.normal(0, 0.3)

    for _ in range(8):
        study.tell({"t": 30}, rig({"t": 30}))
    study.run(rig, stop=pata.Stop(gain=0.5, budget=15))
    assert study.best().y_mean[0] > 59


@pytest.mark.parametrize("seed", range(2))
def test_flat_runs_beyond_the_bounds_do_not_hide_a_peak(seed):
    rng = np.random.default_rng(seed)
    study = pata.Study(pata.Space({"t": (80, 200)}), goal=pata.Maximize(), seed=seed)

    def rig(config):
        return 80 * np.exp(-(((config["t"] - 150) / 25) ** 2)) + rng.normal(0, 0.3)

    for t in np.linspace(20, 75, 9):
        study.tell({"t": t}, rig({"t": t}))
    study.run(rig, stop=pata.Stop(gain=0.5, budget=15))
    assert study.best().y_mean[0] > 75


def test_runs_beyond_the_bounds_do_not_dwarf_a_pareto_search():
    def rig(c):
        return {"rate": np.exp(c["t"] / 20), "purity": 100 - np.exp(c["t"] / 25)}

    goals = [pata.Maximize("rate"), pata.Maximize("purity")]
    study = pata.Study(pata.Space({"t": (20, 50)}), goal=goals, seed=0)
    for t in (20, 25, 27, 30, 45, 47, 49, 50, 90, 100, 110):
        study.tell({"t": t}, rig({"t": t}))
    assert study.run(rig, stop=pata.Stop(gain=0.01, budget=1)).acquired == 1


def test_one_dense_curve_does_not_decide_where_all_are_averaged():
    study = pata.Study(pata.Space({"k": (0, 1)}), goal=pata.Maximize(), seed=0)
    for index, k in enumerate(np.linspace(0, 1, 6)):
        t = np.union1d(np.arange(11), np.linspace(0, 2, 41) if index == 2 else [])
        study.tell({"k": k}, pata.Samples(t, 10 + k * (t - 4)))
    assert study.best().loc[0, ["k", "y_mean"]].tolist() == pytest.approx([1, 11], abs=0.05)


@pytest.mark.parametrize("zero", [0, 273])
def test_a_rule_on_a_difference_ignores_the_scales_zero(zero):
    ranges = dict.fromkeys(["core", "jacket"], (17 + zero, 47 + zero))
    study = pata.Study(pata.Space(ranges, constraints=["jacket - core == 5"]), goal=pata.Maximize())
    for core, jacket in [(27, 32), (29, 34), (31, 36), (37, 39)]:
        study.tell({"core": core + zero, "jacket": jacket + zero}, core)
    with pytest.warns(pata.DataWarning, match="break a constraint"):
        assert study.best().core[0] == 31 + zero


def test_a_whole_number_is_no_rounded_bound():
    study = pata.Study(pata.Space({"c": (0, 99.9)}), goal=pata.Maximize())
    for c in (0, 30, 60, 100):
        study.tell({"c": c}, c)
    with pytest.warns(pata.PredictionWarning, match="c=100 .* just outside"):
        assert study.best().c[0] == 60


def test_replicates_may_each_measure_one_goal():
    goals = [pata.Maximize("y"), pata.Within(high=2, of="z")]
    study = pata.Study(pata.Space({"x": (0, 10)}), goal=goals)
    for x, y, z in [*((x, x, x / 10) for x in (0, 2, 4, 6)), (8, 8, np.nan), (8, np.nan, 0.8)]:
        study.tell({"x": x}, {"y": y, "z": z})
    assert study.best().x[0] == 8


def test_an_empty_best_has_its_columns_and_names_its_cause():
    study = pata.Study(pata.Space({"x": (20, 30)}), goal=pata.Maximize())
    for x in (0, 5, 10):
        study.tell({"x": x}, x**2)
    with pytest.warns(pata.PredictionWarning, match="outside the bounds"):
        assert study.best()["y_mean"].empty


def test_neighbouring_hits_above_a_floor_of_noise_are_no_slips():
    floor = np.random.default_rng(3).normal(0, 0.3, 16)
    t = [*np.linspace(20, 75, 9), 200, 199.5, 199, 198.5, 198, 195, 192, 168, 171, 170, 172]
    y = [*floor + np.r_[[0] * 9, 1.5, 1.6, 1.7, 1.9, 2, 3.1, 4.8], 48.9, 39.1, 41.1, 38.2]
    table = pata.Table({"t": t, "y": y}, config="t", outputs="y")
    assert table.study(goal=pata.Maximize("y")).best().y_mean[0] > 35


def test_a_function_needs_only_the_outputs_that_it_uses():
    study = pata.Study(pata.Space({"x": (0, 5)}), goal=pata.Maximize(lambda y: y[:, 0].max()))
    for x in range(6):
        study.tell({"x": x}, [x, np.nan if x == 5 else x**2])
    assert study.best().x[0] == 5


@pytest.mark.parametrize("is_bound", [False, True])
@pytest.mark.parametrize(
    ("limit", "best", "text"), [(0.494, 0.47, "outside"), (0.499, 0.5, "beyond")]
)
def test_no_run_passes_a_limit_without_a_word(is_bound, limit, best, text):
    charges = [0.15, 0.275, 0.47, 0.5, 0.85, 2]
    table = pata.Table({"m": charges, "y": np.log(charges)}, config="m", outputs="y")
    rule = {"bounds": {"m": (-1, limit)}} if is_bound else {"constraints": f"m <= {limit}"}
    with pytest.warns(pata.PredictionWarning, match=f"m=0.5 .*lies just {text}"):
        assert table.study(goal=pata.Maximize(), **rule).best().m.item() == best


def test_a_better_run_before_the_first_step_is_the_best():
    table = pata.Table({"n": [2400, 2550, 2800, 3000], "y": [9, 8, 6, 5]}, config="n", outputs="y")
    assert table.study(goal=pata.Maximize(), step={"n": 250}).best().n.item() == 2400


@pytest.mark.parametrize(
    ("bounds", "space", "best"),
    [(None, None, 7), ({"n": (1, 5)}, None, 5), (None, pata.Space({"n": (0, 5)}), 5)],
)
def test_only_a_range_that_somebody_set_rules_out_a_later_run(tmp_path, bounds, space, best):
    table = pata.Table({"n": [1, 2, 4, 5], "y": [1, 2, 4, 5]}, config="n", outputs="y")
    study = table.study(goal=pata.Maximize(), bounds=bounds, path=(path := tmp_path / "s.pata"))
    study.tell({"n": 7}, 7.0)
    study = pata.Study.open(path, space=space)
    assert study.best().n.item() == best
    assert study.ask()["n"] <= 5


def test_a_best_run_that_misses_a_fixed_value_is_pointed_out():
    table = pata.Table({"n": [1450, 2000, 2500, 2925], "y": [2, 4, 6, 8]}, config="n", outputs="y")
    with pytest.warns(pata.PredictionWarning, match="n=2925 lies just beyond"):
        table.study(goal=pata.Maximize(), constraints="n == 2900").best()


@pytest.mark.parametrize("replicates", [0, 1])
def test_a_curve_is_judged_by_its_own_peak(replicates):
    rng, x = np.random.default_rng(0), np.linspace(0, 1, 60)
    goals = [pata.Minimize(np.max), pata.Within(high=5, at=x[30])]
    study = pata.Study(pata.Space({"k": (0, 9)}), goal=goals)
    # The peaks' places jump about, so no curve tells of another's.
    places, heights = [9, 50, 30, 14, 44, 22, 38], [10, 11, 8, 12, 9, 13, 10]
    for k in [*range(7), *range(replicates)]:
        y = heights[k] * np.exp(-(((x - x[places[k]]) / 0.07) ** 2))
        study.tell({"k": k}, pata.Samples(x, rng.normal(y, 0.05)))
    best = study.best()
    assert (best.k.item(), best.max_mean.item()) == (4, pytest.approx(9, abs=0.5))


def test_a_better_run_whose_logged_value_passes_its_set_point_is_named():
    table = pata.Table({"t": (t := [60.1, 65, 70.2, 80.3]), "y": t}, config="t", outputs="y")
    with pytest.warns(pata.PredictionWarning, match="t=80.3 is expected to do better"):
        table.study(goal=pata.Maximize(), bounds={"t": (60, 80)}).best()


def test_the_intervals_of_measured_curves_hold_their_truth():
    x, errors = np.linspace(0, 1, 10), []
    for rng in map(np.random.default_rng, range(6)):
        study = pata.Study(pata.Space({"k": (0, 1)}), goal=pata.Within(-9, 9, at=0.6))
        for k in rng.random(12):
            study.tell({"k": k}, pata.Samples(x, rng.normal(np.sin(3 * k + 2 * x), 0.05)))
        best = study.best()
        errors += [*(best.y_mean - np.sin(3 * best.k + 1.2)) / best.y_sd]
    assert 0.5 < np.sqrt(np.mean(np.square(errors))) < 1.5


def test_a_run_that_lacks_a_specs_reading_is_named():
    study, x = pata.Study(pata.Space({"a": (1, 6)}), goal=pata.Within(0, at=9)), np.arange(10.0)
    for a in range(1, 7):
        study.tell({"a": a}, pata.Samples(own := x[: 3 if a == 6 else None], a * np.sqrt(own)))
    with pytest.warns(pata.PredictionWarning, match="a=6 is expected to meet the specs"):
        assert len(study.best()) == 5


@pytest.mark.parametrize(("at", "points"), [(None, 14), (30, 20)])
def test_a_winner_that_rests_on_a_trend_is_pointed_out(at, points):
    study, x = pata.Study(pata.Space({"a": (1, 6)}), goal=pata.Maximize(at=at)), np.arange(20.0)
    for a in range(1, 7):
        study.tell({"a": a}, pata.Samples(own := x[: points if a == 6 else None], a * (9 + own)))
    with pytest.warns(pata.PredictionWarning, match="only continue a trend"):
        study.best()
