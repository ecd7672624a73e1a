"""Candidates from the latent grid."""

import numpy as np
import pytest
from scipy.spatial.distance import pdist

import pata
from families import CONFIGS, SPACE, X, curve, drive, pool, started, swing, unit
from pata.acquisition._slack import widest_slack
from pata.study import ask_picks

PRIORS = pytest.mark.parametrize("prior", ["config", "standard"])
TACTICS = ["auto", "gsls", "gscs", "gmm", "var", "emc", "emoc", "mi", "imse", "rdn"]


def options(prior="standard", model=None, **secs):
    secs = {"grid_size": 12, "slack": 0.5} | secs
    model = pata.MetaGP(prior=prior, **{"train_steps": 10} | (model or {}))
    return {"model": model, "candidates": pata.SECS(**secs)}


def told(configs, family=curve, tactic="gsls", space=SPACE, seed=0, **more):
    study = pata.Study(space, tactic=tactic, seed=seed, **options(**more))
    for config in configs:
        study.tell(config, family(config))
    return study


def next_scored(study):
    return ask_picks(study, 1)[0].scored


def region_of_next(study):
    return next_scored(study).candidates.region


def require_new_and_inside(configs):
    points = unit(configs)
    assert ((points >= 0) & (points <= 1)).all()
    assert pdist(points).min() > 0.01


@PRIORS
@pytest.mark.parametrize("tactic", TACTICS)
def test_every_tactic_picks_from_the_latent_grid(tactic, prior):
    study = started(tactic, family=swing, **options(prior))
    picks = ask_picks(study, 2)
    assert all(pick.scored.candidates.region is not None for pick in picks)
    require_new_and_inside(CONFIGS[:3] + [pick.config for pick in picks])


@pytest.mark.parametrize("inference", ["collapsed", "variational"])
def test_mi_takes_the_full_grid_of_a_sparse_model(inference):
    sparse = {"inference": inference, "inducing_points": 12}
    tactic = pata.Tactic("mi", horizon=1, propagation="moments")
    study = started(tactic, family=swing, **options(model=sparse, grid_size=40, slack=0.1))
    (_, _, region), scores = next_scored(study)
    assert len(region.points) == 1600
    assert len(scores) > 0.9 * region.feasible.sum() > 100
    assert np.isfinite(scores).all()


@PRIORS
@pytest.mark.parametrize(("seed", "tactic"), list(enumerate(["gmm", "var", "rdn"])))
def test_picks_leave_the_line_through_the_first_two_tasks(prior, seed, tactic):
    first = np.random.default_rng(seed).uniform([1, -1], [3, 1], (2, 2))
    configs = [{"gain": gain, "shift": shift} for gain, shift in first.tolist()]
    configs += drive(told(configs, tactic=tactic, seed=seed, prior=prior, slack=2), 2)
    require_new_and_inside(configs)
    origin, second, third, _ = unit(configs)
    area = np.linalg.det([second - origin, third - origin])
    assert abs(area) / np.linalg.norm(second - origin) > 0.05


@PRIORS
def test_replicates_alone_are_enough_to_start(prior):
    study = told([CONFIGS[4]] * 2, prior=prior)
    require_new_and_inside([CONFIGS[4], study.ask()])


def test_fixed_slack_widens_each_side_of_the_box_and_some_points_are_rejected():
    study = started("gsls", **options(slack=[[0.1, 2.0], [1.0, 0.0]]))
    ((_, _, region), scores), means = next_scored(study), study.model.embeddings.mean
    np.testing.assert_allclose(region.points.min(axis=0), means.min(axis=0) - [0.1, 1.0])
    np.testing.assert_allclose(region.points.max(axis=0), means.max(axis=0) + np.array([2.0, 0]))
    assert 0 < len(scores) <= region.feasible.sum() < 12**2


def test_a_point_whose_configuration_is_unusually_unsure_is_rejected():
    huddle = [{"gain": 2 + g, "shift": s} for g, s in [(0, 0), (0.1, 0), (0, 0.1)]]
    study = told(huddle, slack=0.2)
    region = region_of_next(study)
    assert np.abs(unit(study.pending) - 0.5).max() < 0.4  # so the space's edge rejects nothing
    assert 0.7 < region.feasible.mean() < 1


@PRIORS
def test_optimised_slack_meets_alpha_and_grows_as_it_falls(prior):
    def region(alpha):
        secs = options(prior, slack=None, alpha=alpha, initial_trials=6, trials=4)
        return region_of_next(started("gsls", **secs))

    strict, loose = region(0.5), region(0.1)
    assert strict.feasible.mean() > 0.5
    assert loose.feasible.mean() > 0.1
    assert 0 < strict.slack.sum() < loose.slack.sum()
    assert loose.slack.max() <= 6


def test_the_search_for_slack_nears_a_known_optimum():
    tried = []

    def share(slack):
        tried.append(slack)
        return float(np.prod(2 / (2 + slack.reshape(2, 2).sum(axis=1))))

    slack, found = widest_slack(
        share,
        sides=4,
        largest=6,
        least_share=0.5,
        trials=(10, 20),
        generator=np.random.default_rng(0),
    )
    assert len(tried) == 30
    assert found == share(slack) > 0.5
    assert 1.4 < slack.sum() < 2  # The best is 2, all in one dimension.


def test_an_alpha_that_cannot_be_met_is_reported():
    study = started("gsls", **options(slack=None, alpha=1, initial_trials=2, trials=1))
    with pytest.warns(pata.PataWarning, match="alpha=1"):
        require_new_and_inside([*CONFIGS[:3], study.ask()])


@PRIORS
def test_a_pool_gives_each_of_its_rows_once(prior, recwarn):
    rows = pool(3).configs
    study = told(rows[:2], space=pool(3), prior=prior)
    picks = [study.ask() for _ in rows[2:]]
    assert sorted(picks, key=rows.index) == rows[2:]
    with pytest.raises(pata.PataError, match="exhausted"):
        study.ask()


@PRIORS
@pytest.mark.parametrize("shift", [pata.Integer(-1, 1), pata.Choice([-1, 0, 1])], ids=repr)
def test_discrete_parameters_stay_on_their_levels(prior, shift):
    space = pata.Space({"gain": (1.0, 3.0), "shift": shift})
    study = told(CONFIGS[:3], space=space, prior=prior)
    picks = [study.ask() for _ in range(3)]
    assert {(type(c["shift"]), c["shift"]) for c in picks} <= {(int, -1), (int, 0), (int, 1)}
    require_new_and_inside(CONFIGS[:3] + picks)


@PRIORS
def test_an_option_never_tried_can_be_reached(prior):
    space = pata.Space({"gain": (1.0, 3.0), "shift": pata.Choice([-1, 0, 1])})
    study = told(CONFIGS[:3], swing, "gscs", space, prior=prior, grid_size=40)
    assert study.ask()["shift"] == 0


def test_options_that_the_model_tells_apart_are_not_called_collapsed():
    space = pata.Space({"gain": (1.0, 3.0), "shift": pata.Choice([-1, 0, 1])})
    study = told(CONFIGS[:4], swing, space=space, model={"train_steps": 40})
    assert region_of_next(study) is not None


def test_infeasible_configurations_are_not_picked():
    space = pata.Space(SPACE.parameters, feasible=lambda config: config["gain"] < 1.8)
    study = told(CONFIGS[:3], space=space)
    assert max(study.ask()["gain"] for _ in range(3)) < 1.8


@pytest.mark.parametrize(("size", "points"), [(1, 6), (3, 6**3), (4, 6**2), (6, 6**2)])
def test_the_grid_gives_way_to_sobol_points_above_three_dimensions(size, points):
    study = started("gmm", **options(model={"latent_dim": size}, grid_size=6))
    assert region_of_next(study).points.shape == (points, size)
    require_new_and_inside(CONFIGS[:3] + study.pending)


def test_collapsed_embeddings_are_reported():
    study = told(CONFIGS[:5], lambda config: curve(config | {"shift": 0}))
    with pytest.warns(pata.PataWarning, match="collapsed"):
        study.ask()


@PRIORS
def test_healthy_embeddings_give_no_warning(prior):
    assert region_of_next(told(CONFIGS, prior=prior)) is not None


@PRIORS
@pytest.mark.parametrize("inference", ["exact", "collapsed"])
def test_an_unlearnable_region_is_reported(prior, inference):
    noise = np.random.default_rng(0)
    study = told(CONFIGS[:3], prior=prior, model={"inference": inference})
    for gain, shift in [(2.9, -0.9), (2.8, -0.95), (2.95, -0.8)]:
        study.tell({"gain": gain, "shift": shift}, pata.Samples(X, noise.normal(0, 3, len(X))))
    with pytest.warns(pata.PataWarning) as caught:
        study.ask()
    assert any("unlearnable" in str(warning.message) for warning in caught)


@pytest.mark.parametrize(
    "bad",
    [
        {"grid_size": 1},
        {"alpha": 1.5},
        {"alpha": np.nan},
        {"slack": -1},
        {"slack": [1, 2, 3]},
        {"slack": np.inf},
        {"slack": np.ones((3, 2))},
        {"max_slack": 0},
        {"initial_trials": 0},
        {"trials": -1},
    ],
    ids=lambda bad: next(iter(bad)),
)
def test_a_bad_option_is_named(bad):
    with pytest.raises(pata.PataError, match=next(iter(bad))):
        started("gsls", **options(**bad)).ask()
