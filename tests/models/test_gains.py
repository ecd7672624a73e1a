"""The scaling laws that the embedding sets for a trajectory's inputs and outputs."""

import numpy as np
import pytest

import pata
from families import drive, swing
from pata.acquisition._domain import Domain
from pata.acquisition._refinement import refine
from pata.models.core._task import Gaussian
from pata.models.latent._covariance import join
from pata.models.latent._task import LatentTask
from pata.models.latent.training._fitting import make_solution
from pata.models.latent.training._optimiser import as_tensors

CART = pata.envs.make("cartpole")
CONTROLS = CART.controls(0, 15)
CONFIGS = [
    {"mass": m, "length": n} for m, n in [(0.3, 0.4), (3, 0.5), (0.5, 3), (3, 3), (1, 1), (2, 1.6)]
]
NEW = {"mass": 1.5, "length": 0.7}
RUN = CART.run(NEW, CONTROLS)


@pytest.fixture(scope="module", params=["exact", "collapsed"])
def model(request):
    tasks = [CART.run(config, CONTROLS) for config in CONFIGS]
    return pata.MetaGP(inference=request.param).fit(tasks, CONFIGS, space=CART.space)


def by_hand(fitted, embedding, states, controls):
    """The next states' mean and variance for a certain embedding, from the definition."""
    gains, scaling = fitted.gp.gains, fitted.scaling
    x = scaling.step_inputs(states, controls) * np.exp(embedding @ gains.of_inputs)
    mean, variance = fitted.gp.posterior.predict(join(x, embedding[None]))
    scale = scaling.y_scale * np.exp(embedding @ gains.of_outputs)
    noise = fitted.gp.kernels.noise_variances
    return states + scaling.y_offset + scale * mean, scale**2 * (variance + noise)


def test_a_shorter_pole_is_learned_to_swing_harder(model):
    assert model._fitted.fitted.gp.gains.of_outputs[1, 3] < -0.3
    error = model.task(config=NEW).step(RUN.states[:-1], CONTROLS).mean - RUN.states[1:]
    assert np.abs(error).mean() < 0.03 * np.abs(np.diff(RUN.states, axis=0)).mean()


def test_an_uncertain_embedding_matches_quadrature(model):
    fitted, centre = model._fitted.fitted, model.task(config=NEW).embedding.mean
    root = 0.01 * np.array([[1, 0], [0.5, 1], [0, 0]])
    nodes, weights = np.polynomial.hermite_e.hermegauss(5)
    weights = np.outer(weights, weights).ravel() / (2 * np.pi)
    given = RUN.states[:-1], CONTROLS
    means, variances = np.swapaxes(
        [by_hand(fitted, centre + root @ [a, b], *given) for a in nodes for b in nodes], 0, 1
    )
    mean = np.tensordot(weights, means, 1)
    variance = np.tensordot(weights, variances + (means - mean) ** 2, 1)
    found = LatentTask(fitted, Gaussian(centre, root @ root.T), None).step(*given)
    assert (np.abs(found.mean - mean) < 0.1 * np.sqrt(variance)).all()
    np.testing.assert_allclose(found.variance, variance, rtol=0.05)


def test_rollouts_follow_the_steps(model):
    fitted, task = model._fitted.fitted, model.task(config=NEW)
    first, step = (
        task.rollout(RUN.states[4], CONTROLS[4:5]),
        task.step(RUN.states[4:5], CONTROLS[4:5]),
    )
    # A step is of first order in the embedding's error, where that is small.
    assert (np.abs(first.mean - step.mean) < 1e-3 * np.sqrt(first.variance)).all()
    np.testing.assert_allclose(first.variance, step.variance, rtol=1e-3)
    embedding, gp, states = task.embedding.mean, fitted.gp, [RUN.states[:1]]
    for control in CONTROLS[:-1, None]:
        states.append(by_hand(fitted, embedding, states[-1], control)[0])
    points = join(fitted.scaling.step_inputs(np.concatenate(states), CONTROLS), embedding[None])
    found = gp.posterior.mean_rollout(
        fitted.scaling.dynamics(gp.gains.native()),
        RUN.states[0],
        fitted.scaling.controls(CONTROLS),
        embedding[None],
    )
    np.testing.assert_allclose(found, gp.gains.inputs(points), atol=1e-6)


def test_the_slope_in_the_embedding_matches_differences(model):
    gp, x = model._fitted.fitted.gp, model._fitted.fitted.scaling.pairs(RUN)[0]
    for centre in np.array([[0.3, -0.4, 0], [2.5, 0.1, 0]]):
        shifts = [
            gp.mean(join(x, (centre + s)[None])) for s in 1e-4 * np.vstack([np.eye(3), -np.eye(3)])
        ]
        expected = (np.array(shifts[:3]) - shifts[3:]).T / 2e-4
        np.testing.assert_allclose(gp.linearise(join(x, centre[None]))[1], expected, atol=1e-4)


def test_a_far_system_stays_finite_and_a_saved_model_is_the_same(model, tmp_path):
    model.save(tmp_path / "m")
    given, again = (RUN.states[:-1], CONTROLS), pata.MetaGP.load(tmp_path / "m")
    np.testing.assert_array_equal(
        again.task(config=NEW).step(*given), model.task(config=NEW).step(*given)
    )
    far = model.task(config={"mass": 1e6, "length": 1e6}).step(*given)
    assert (far.variance > model.task(config=CONFIGS[3]).step(*given).variance).all()


def test_auto_refines_its_pick_off_the_grid():
    study = pata.Study(CART.space, candidates=36, seed=0)
    for mass, length in [(0.3, 0.3), (3.5, 0.3), (0.3, 3.5), (3.5, 3.5), (1, 1)]:
        config = {"mass": mass, "length": length}
        study.tell(config, CART.run(config, CONTROLS))
    sides = np.linspace(0.3, 3.5, 6)
    grid = [{"mass": m, "length": n} for m in sides for n in sides]
    study.fail(pick := study.ask(), retry=True)
    scores = study.scores([pick, *grid])
    assert scores[0] > scores[1:].max()


def test_refining_never_repeats_a_taken_configuration_to_rounding():
    domain = Domain(pata.Space({"a": (0.3, 3.5), "b": pata.Real(0.3, 3.5, log=True), "c": (0, 7)}))
    grid = domain.candidate_set(216, np.empty((0, 3)), np.random.default_rng(0))
    for index in range(0, len(grid), 7):

        def nearness(rows, taken=grid[index]):
            return -np.linalg.norm(rows - taken, axis=1)

        rest = np.delete(grid, index, axis=0)
        _, scores = refine(domain, rest, nearness(rest), grid[index, None], nearness)
        assert scores.max() < -1e-3


def test_rescaling_a_free_coordinate_past_the_limit_keeps_the_fitted_gp(monkeypatch):
    """One task is so far from the others that its embedding passes the gains' limit."""
    found = []

    def spy(problem, values, *rest):
        found.append(problem.log_likelihood(as_tensors(values)).item())
        return make_solution(problem, values, *rest)

    monkeypatch.setattr("pata.models.latent.training._fitting.make_solution", spy)
    changes = []
    for generator in map(np.random.default_rng, (1, 2, 4)):
        configs = [{"shift": shift} for shift in generator.uniform(-1, 1, 10)]
        hidden = [*generator.uniform(1, 2, 9), 4]
        tasks = [swing(c | {"gain": gain}) for c, gain in zip(configs, hidden, strict=True)]
        model = pata.MetaGP().fit(tasks, configs, space=pata.Space({"shift": (-1, 1)}))
        if model._fitted.fitted.gp.covariance.uses_free:  # In a close call, the CPU decides that.
            changes.append(abs(found[-1] - found[-2]))
    assert len(changes) >= 2
    assert max(changes) < 1e-3


MIXED = pata.Space(
    {
        "gain": pata.Real(0.5, 3, log=True),
        "notch": pata.Integer(-2, 2),
        "kind": pata.Choice(["a", "b", None]),
    },
    feasible=lambda config: config["gain"] + config["notch"] < 3.5,
)
CHOICES = pata.Space({"kind": pata.Choice(["a", "b", None]), "notch": pata.Choice([0, 1])})


@pytest.mark.parametrize(
    ("space", "options", "candidates"),
    [
        (MIXED, {"latent_dim": 1}, 30),
        (MIXED, {"inference": "collapsed", "inducing_points": 10, "shared_kernel": True}, 30),
        (MIXED, {"latent_dim": 2}, pata.SECS(grid_size=12, slack=0.2)),
        (CHOICES, {}, None),
    ],
    ids=["projected", "collapsed and shared", "secs", "choices alone"],
)
@pytest.mark.filterwarnings("ignore:the data contradicts")  # The fits are cut short.
def test_a_study_with_gains_over_every_kind_of_parameter(space, options, candidates, tmp_path):
    def run(config):
        gain = config.get("gain", 2) * {"a": 1, "b": 1.3, None: 0.8}[config["kind"]]
        return swing({"gain": gain, "shift": config["notch"] / 3}, CONTROLS[:6, :1] / 10)

    model = pata.MetaGP(train_steps=8, **options)
    study = pata.Study(space, model=model, candidates=candidates, seed=0)
    picks = drive(study, 3, run) + study.ask_batch(2)
    assert len({tuple(pick.values()) for pick in picks}) == 5
    assert all(map(space.feasible or bool, picks))
    study.model.save(tmp_path / "m")
    data = run(picks[-1])
    np.testing.assert_array_equal(
        *(
            each.task(picks[-1], data).rollout(data.states[0], data.controls)
            for each in (study.model, pata.MetaGP.load(tmp_path / "m"))
        )
    )
