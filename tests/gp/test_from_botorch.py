import numpy as np
import pytest
import torch
from botorch.models import ModelListGP, MultiTaskGP, SingleTaskGP
from botorch.models.transforms import input as inputs, outcome as outcomes
from gpytorch import kernels, means

import pata

RNG = np.random.default_rng(0)
X = torch.tensor(RNG.uniform(2, 9, (25, 3)))
Y = torch.stack([40 + 5 * X[:, 0].sin() * X[:, 1], 0.1 * X[:, 2] ** 2], dim=1)
QUERIES = RNG.uniform(0, 11, (17, 3))

pytestmark = pytest.mark.filterwarnings("ignore::botorch.exceptions.InputDataWarning")

SETTINGS = {
    "defaults": dict,
    "normalised": lambda: {"input_transform": inputs.Normalize(3)},
    "some columns": lambda: {"input_transform": inputs.InputStandardize(3, indices=[0, 2])},
    "chained": lambda: {
        "input_transform": inputs.ChainedInputTransform(
            a=inputs.Normalize(3), b=inputs.InputStandardize(3)
        )
    },
    "unscaled": lambda: {"outcome_transform": None, "mean_module": means.ZeroMean()},
    "one lengthscale": lambda: {"covar_module": kernels.ScaleKernel(kernels.RBFKernel())},
    "matern": lambda: {"covar_module": kernels.MaternKernel(1.5, ard_num_dims=3)},
    "sums and products": lambda: {
        "covar_module": kernels.ScaleKernel(kernels.MaternKernel(active_dims=[2]))
        + kernels.RBFKernel(active_dims=[0]) * kernels.MaternKernel(0.5, active_dims=[1])
    },
    "active dims": lambda: {
        "covar_module": kernels.ScaleKernel(kernels.RBFKernel(ard_num_dims=2, active_dims=[0, 2]))
    },
}


def perturbed(model):
    generator = torch.Generator().manual_seed(0)
    for parameter in model.parameters():
        parameter.data += 0.3 * torch.rand(parameter.shape, generator=generator)
    return model


def assert_predicts_like(gp, model):
    expected = model.posterior(torch.tensor(QUERIES))
    mean, variance = gp.predict(QUERIES)
    np.testing.assert_allclose(mean, expected.mean.detach(), rtol=1e-8, atol=1e-10)
    np.testing.assert_allclose(variance, expected.variance.detach(), rtol=1e-8)


@pytest.mark.parametrize("outputs", [1, 2])
@pytest.mark.parametrize("name", SETTINGS)
def test_it_predicts_what_botorch_does(name, outputs):
    model = perturbed(SingleTaskGP(X, Y[:, :outputs], **SETTINGS[name]()))
    gp = pata.gp.Posterior.from_botorch(model)
    assert model.training
    assert_predicts_like(gp, model)
    assert_predicts_like(pata.gp.Posterior.from_botorch(model), model)  # now in eval mode


def test_known_noise_is_taken():
    model = perturbed(SingleTaskGP(X, Y, Y.abs() / 100))
    assert_predicts_like(pata.gp.Posterior.from_botorch(model), model)


def test_a_list_may_differ_in_kernels_and_data():
    rough = SingleTaskGP(X[9:], Y[9:, 1:], covar_module=kernels.MaternKernel())
    model = perturbed(ModelListGP(SingleTaskGP(X[:15], Y[:15, :1]), rough))
    assert_predicts_like(pata.gp.Posterior.from_botorch(model), model)


def test_conditioning_and_moments_are_in_the_users_units():
    model = perturbed(SingleTaskGP(X, Y, input_transform=inputs.Normalize(3)))
    gp = pata.gp.Posterior.from_botorch(model)
    matched = gp.moment_match(QUERIES, np.zeros((17, 3, 3)))
    np.testing.assert_allclose(matched.mean, gp.predict(QUERIES).mean, rtol=1e-10)

    # Not `condition_on_observations`, which gives another result in BoTorch 0.13.
    x, y = torch.cat([X, X[:2] + 0.5]), torch.cat([Y, Y[:2] + 1])
    scale_x, scale_y = model.eval().input_transform, model.outcome_transform
    larger = SingleTaskGP(scale_x(x), scale_y(y)[0], outcome_transform=None)
    larger.load_state_dict(model.state_dict(), strict=False)
    scaled = larger.posterior(scale_x(torch.tensor(QUERIES)))
    expected = [part.detach() for part in scale_y.untransform(scaled.mean, scaled.variance)]
    np.testing.assert_allclose(gp.condition(x[-2:], y[-2:]).predict(QUERIES), expected, rtol=1e-7)


@pytest.mark.parametrize(
    ("make", "named"),
    [
        (lambda: SingleTaskGP(X, Y, covar_module=kernels.RQKernel()), "RQKernel"),
        (lambda: SingleTaskGP(X, Y[:, :1], mean_module=means.LinearMean(3)), "LinearMean"),
        (lambda: SingleTaskGP(X, Y.abs(), outcome_transform=outcomes.Log()), "Log"),
        (lambda: SingleTaskGP(X, Y, input_transform=inputs.Log10([0])), "Log10"),
        (lambda: SingleTaskGP(X.expand(2, -1, -1), Y.expand(2, -1, -1)), "batch shape"),
        (lambda: MultiTaskGP((X > 5).double(), Y[:, :1], task_feature=2), "MultiTaskGP"),
        (lambda: "model.pt", "str"),
    ],
)
def test_what_it_cannot_represent_is_refused_by_name(make, named):
    with pytest.raises(pata.PataError, match=named):
        pata.gp.Posterior.from_botorch(make())


def believer():
    model = SingleTaskGP(X, Y[:, :1])
    return model.condition_on_observations(X[:1] + 1, model.posterior(X[:1] + 1).mean)


def tracked():
    x = 1 * X.clone().requires_grad_()
    return SingleTaskGP(x, x[:, :2].sin(), x[:, :2] / 50, input_transform=inputs.Normalize(3))


@pytest.mark.parametrize("make", [believer, tracked])
def test_data_may_be_part_of_a_graph(make):
    model = make()
    assert_predicts_like(pata.gp.Posterior.from_botorch(model), model)
    assert model.train_targets.requires_grad


@pytest.mark.parametrize(("dtype", "size"), [(torch.float32, 1.0), (torch.float64, 1e-7)])
@pytest.mark.filterwarnings("ignore:Negative variance")
def test_the_originals_rounding_is_no_disagreement(dtype, size):
    model = SingleTaskGP(X.to(dtype), size * Y[:, :1].to(dtype))
    expected = model.posterior(torch.tensor(QUERIES, dtype=dtype)).mean.detach()
    found = pata.gp.Posterior.from_botorch(model).predict(QUERIES).mean
    np.testing.assert_allclose(found, expected, rtol=1e-4)


def test_a_model_with_stale_caches_is_refused_until_they_are_dropped():
    model = SingleTaskGP(X, Y[:, :1])
    model.posterior(X)
    model.covar_module.lengthscale = 2.0
    with pytest.raises(pata.PataError, match=r"train\(\) and then its eval\(\)"):
        pata.gp.Posterior.from_botorch(model)
    assert_predicts_like(pata.gp.Posterior.from_botorch(model.train().eval()), model)


def test_a_part_that_only_looks_like_botorchs_is_refused():
    model = SingleTaskGP(X, Y[:, :1])
    model.covar_module.forward = lambda *x, **options: kernels.RQKernel().forward(*x, **options)
    with pytest.raises(pata.PataError, match="the model predicts a mean of"):
        pata.gp.Posterior.from_botorch(model)
