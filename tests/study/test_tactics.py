"""Every tactic, from no tasks to a choice."""

import itertools

import numpy as np
import pytest

import pata
from families import CONTROLS, SPACE, X, curve, drive, pool, started, swing, unit

ROLLOUTS = ["var", "emc", "emoc", "mi", "imse"]
TACTICS = ["auto", "gsls", "gscs", "gmm", *ROLLOUTS, "rdn", "uniform", "lhs", "sobol"]


def distinct(configs):
    return len({tuple(config.values()) for config in configs})


@pytest.mark.parametrize("tactic", TACTICS)
def test_looking_never_changes_the_picks_in_a_space(tactic):
    plain, watched = (pata.Study(SPACE, tactic=tactic, seed=3, candidates=36) for _ in range(2))
    picks = drive(plain, 3, swing)
    for pick in picks:
        watched.scores(pool())
        if len(watched.tasks) == 2:
            watched.model.task(data=swing(pick)).rollout([0, 0], CONTROLS)
        assert drive(watched, 1, swing) == [pick]
    assert distinct(picks) == 3
    assert (np.abs(unit(picks) - 0.5) <= 0.5).all()


@pytest.mark.parametrize("tactic", TACTICS)
def test_a_pool_is_used_up_row_by_row(tactic):
    study = pata.Study(pool(2), tactic=tactic, seed=0)
    picks = [*drive(study, 2), study.ask(), study.ask()]
    assert sorted(picks, key=lambda c: (c["gain"], c["shift"])) == pool(2).configs
    with pytest.raises(pata.PataError, match="pool is exhausted"):
        study.ask()
    assert study.pending == picks[2:]


@pytest.mark.parametrize("tactic", ["gsls", "gscs", "gmm", "var", "emc", "emoc", "imse"])
def test_ask_takes_the_best_score_and_scores_stand_alone(tactic):
    study, rows = started(tactic, space=pool()), pool().configs
    free = [row for row in rows if row not in [task.config for task in study.tasks]]
    scores = study.scores(free)
    np.testing.assert_allclose(study.scores(free[:2:-1]), scores[:2:-1], rtol=1e-6)
    assert study.ask() == free[np.argmax(scores)]


@pytest.mark.parametrize("tactic", ["auto", "gsls", "gscs", "gmm", "var", "emoc"])
def test_a_pending_task_lowers_the_worth_of_its_neighbours(tactic):
    study = started(tactic, candidates=36)
    rows = pool(6).configs
    before, pick = study.scores(rows), study.ask()
    near = np.linalg.norm(unit(rows) - unit([pick]), axis=1) < 0.21
    assert (study.scores(rows)[near] < before[near]).all()


@pytest.mark.parametrize("tactic", ROLLOUTS)
def test_moment_matched_rollouts_agree_with_mean_ones_in_the_first_step(tactic):
    found, expected = (
        started(pata.Tactic(tactic, horizon=1, propagation=how), family=swing).scores(pool(3))
        for how in ("moments", "mean")
    )
    np.testing.assert_allclose(found, expected, rtol=1e-3, atol=1e-9)


@pytest.mark.parametrize("tactic", ["auto", "rdn", "uniform", "lhs", "sobol"])
def test_seeds_differ(tactic):
    assert distinct(pata.Study(SPACE, tactic=tactic, seed=s).ask() for s in range(4)) > 2


@pytest.mark.parametrize("tactic", ["lhs", "sobol"])
def test_designs_put_one_point_in_each_stratum(tactic):
    strata = (unit(drive(pata.Study(SPACE, tactic=tactic, seed=0), 8)) * 8).astype(int)
    np.testing.assert_array_equal(np.sort(strata, axis=0).T, [range(8)] * 2)


@pytest.mark.parametrize("tactic", ["auto", "gscs", "rdn", "uniform", "lhs", "sobol"])
def test_only_feasible_configurations_are_suggested(tactic):
    def feasible(config):
        return abs(config["gain"] - 2.03) < 0.02

    study = pata.Study(pata.Space(SPACE.parameters, feasible=feasible), tactic=tactic, seed=0)
    assert all(map(feasible, drive(study, 3)))


@pytest.mark.parametrize("tactic", ["gscs", "rdn", "uniform", "lhs", "sobol"])
def test_a_discrete_space_is_used_up(tactic):
    space = pata.Space({"teeth": pata.Integer(1, 3), "metal": pata.Choice(["tin", "lead"])})
    study = pata.Study(space, tactic=tactic, seed=0)
    assert distinct(study.ask() for _ in range(6)) == 6
    with pytest.raises(pata.PataError, match="exhausted"):
        study.ask()


def test_a_space_with_nothing_feasible_says_so():
    with pytest.raises(pata.PataError, match="feasible"):
        pata.Study(pata.Space({"a": (0, 1)}, feasible=lambda _: False), seed=0).ask()


@pytest.mark.parametrize("size", [2, 3, 6])
def test_corners_and_edges_are_candidates(size):
    seen = []

    class Spy:
        def scores(self, configs, study):
            seen.extend(tuple(config.values()) for config in configs)
            return np.zeros(len(configs))

    space = pata.Space({f"p{i}": pata.Real(0.3, 3.5, log=bool(i % 2)) for i in range(size)})
    pata.Study(space, tactic=Spy(), seed=0).ask()
    assert set(itertools.product([0.3, 3.5], repeat=size)) <= set(seen)
    assert {0, 1, size} <= set((~np.isin(seen, [0.3, 3.5])).sum(axis=1))


def test_ties_go_to_the_lowest_index():
    for ends in ([0.1, 0.7], [0.7, 0.1]):
        study = pata.Study(pata.Pool([{"a": a} for a in ends]), tactic="gscs", seed=0)
        study.tell({"a": 0.4}, pata.Samples(X, X))
        assert study.ask() == {"a": ends[0]}


def test_units_of_the_outputs_do_not_change_the_scores():
    scaled = started(family=lambda c: pata.Samples(1e5 * X, 1e-8 * curve(c).y))
    np.testing.assert_allclose(scaled.scores(pool()), started().scores(pool()), rtol=1e-3)


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("var", {"metric": "manhattan"}),
        ("gscs", {"metric": "taxi"}),
        ("gscs", {"p": 3}),
        ("emc", {"p": 0}),
        ("var", {"horizon": 0}),
        ("var", {"propagation": "particles"}),
        ("mi", {"rank": 1.5}),
    ],
)
def test_bad_options_are_named(name, options):
    with pytest.raises(pata.PataError, match=f"^{next(iter(options))} "):
        pata.Tactic(name, **options)
