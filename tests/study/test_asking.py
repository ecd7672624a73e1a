"""Batches, failures, and spaces in which a naive pick goes wrong."""

import pytest
from scipy.spatial.distance import pdist

import pata
from families import CONFIGS, SPACE, curve, pool, started, unit

QUICK = pata.MetaGP(train_steps=10)
WHOLE = pata.Space({"gain": pata.Integer(1, 3), "shift": pata.Choice([-1, 1])})
TACTICS = ["auto", "var", "emoc", "mi", "gsls", "gmm", "gscs"]
DESIGNS = ["rdn", "uniform", "lhs", "sobol"]


def distinct(configs):
    return len({tuple(config.values()) for config in configs})


@pytest.mark.parametrize("where", [{"candidates": 81}, {"space": pool(9)}], ids=["space", "pool"])
@pytest.mark.parametrize("tactic", TACTICS)
def test_a_batch_is_spread_out_and_equals_repeated_asks(tactic, where, tmp_path):
    study = started(tactic, model=QUICK, path=tmp_path / "a", **where)
    study.model  # noqa: B018 (fitted once, for both)
    (tmp_path / "b").write_bytes((tmp_path / "a").read_bytes())
    batch, twin = study.ask_batch(3), pata.Study.open(tmp_path / "b")
    assert [twin.ask() for _ in batch] == batch == study.pending
    assert pdist(unit(batch)).min() > 0.2  # Neighbours on the grid are 0.125 or 0.18 apart.


def test_an_emc_batch_is_spread_out():
    assert pdist(unit(started("emc", told=5).ask_batch(4))).min() > 0.1


@pytest.mark.parametrize("space", [WHOLE, pata.Pool(pool(3).configs[::2])], ids=["space", "pool"])
@pytest.mark.parametrize("tactic", ["auto", "gscs", *DESIGNS])
def test_no_pick_repeats_and_a_batch_is_all_or_none(tactic, space):
    study = started(tactic, space=space, told=2, model=QUICK)
    left = 4 if space is WHOLE else 3
    with pytest.raises(pata.PataError, match=f"after {left} .*exhausted"):
        study.ask_batch(left + 1)
    assert study.pending == []
    assert distinct(CONFIGS[:2] + study.ask_batch(left)) == left + 2


def test_latent_candidates_do_not_round_to_a_taken_configuration():
    space = pata.Space({"gain": pata.Integer(1, 3), "shift": pata.Integer(-1, 1)})
    secs = pata.SECS(grid_size=8, slack=[[1, 1], [1, 1]])
    study = started("gsls", space=space, model=QUICK, candidates=secs)
    assert distinct(CONFIGS[:3] + study.ask_batch(3)) == 6


def test_a_refused_batch_leaves_the_later_picks_alone():
    study, twin = (pata.Study(pool(3), tactic="rdn", seed=1) for _ in range(2))
    with pytest.raises(pata.PataError, match="exhausted"):
        study.ask_batch(10)
    assert study.ask_batch(5) == twin.ask_batch(5)


@pytest.mark.parametrize("tactic", ["auto", *DESIGNS])
def test_the_first_design_is_feasible(tactic):
    def feasible(config):
        return abs(config["gain"] - 2.13) < 0.05

    space = pata.Space(SPACE.parameters, feasible=feasible)
    picks = pata.Study(space, tactic=tactic, seed=0).ask_batch(3)
    assert all(map(feasible, picks))
    assert distinct(picks) == 3


@pytest.mark.parametrize("tactic", ["auto", "sobol"])
def test_a_product_of_choices_is_not_enumerated(tactic):
    space = pata.Space({f"p{i}": pata.Choice(list("abcde")) for i in range(20)})
    study = pata.Study(space, tactic=tactic, model=QUICK, candidates=32, seed=0)
    first = study.ask_batch(2)
    for config, like in zip(first, CONFIGS, strict=False):
        study.tell(config, curve(like))
    assert distinct(first + study.ask_batch(2)) == 4


def test_a_grid_takes_any_number_of_fixed_parameters():
    space = pata.Space({f"p{i}": pata.Choice(["on"]) for i in range(70)} | {"a": (0, 1)})
    assert distinct(pata.Study(space, seed=0).ask_batch(3)) == 3


def test_a_failure_holds_until_it_is_retried_or_told():
    study = pata.Study(pool(2), seed=0)
    first, second, *_ = study.ask_batch(4)
    for config in (first, second, second):
        study.fail(config)
    assert study.failed == [first, second]
    with pytest.raises(pata.PataError, match="exhausted"):
        study.ask()
    study.fail(first, retry=True)
    study.tell(second, curve(second))
    assert (study.failed, study.ask()) == ([], first)
