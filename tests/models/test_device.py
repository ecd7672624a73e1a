"""No GPU is needed: the path that one takes is run on the CPU, and on PyTorch's meta device."""

from dataclasses import replace

import numpy as np
import pytest
import torch

import pata
from pata.models.latent._covariance import CURVES, DYNAMICS, Covariance
from pata.models.latent._embedding import Embedding
from pata.models.latent.training._collapsed import CollapsedProblem
from pata.models.latent.training._optimiser import on_device, with_gradients
from pata.models.latent.training._problem import Problem


def problem_and_values(family):
    rng = np.random.default_rng(0)
    data = (
        rng.normal(size=(12, 2)),
        rng.normal(size=(12, 2)),
        np.arange(12) // 4,
        rng.random((3, 3)),
    )
    covariance = Covariance(family, 2, 2, Embedding(np.ones(3), 4), has_gains=family is DYNAMICS)
    problem = Problem(covariance, *map(torch.tensor, data))
    values = {name: rng.normal(block.mean, 0.2) for name, block in problem.blocks().items()}
    values["residuals"] = rng.normal(size=(3, 4))
    return problem, {name: torch.tensor(v, requires_grad=True) for name, v in values.items()}


@pytest.mark.parametrize("family", [CURVES, DYNAMICS])
@pytest.mark.parametrize(
    "changes",
    [
        {},
        {"is_shared": True},
        {"uses_free": False},
        {"embedding": Embedding(np.array([1.0, 0, 1]), 2)},
        {"embedding": Embedding(np.empty(0), 2)},
    ],
)
def test_the_fused_likelihood_and_its_gradients_equal_pytorch_s(family, changes):
    problem, rng = problem_and_values(family)[0], np.random.default_rng(1)
    problem = replace(problem, covariance=replace(problem.covariance, **changes))
    values = {name: rng.normal(block.mean, 0.2) for name, block in problem.blocks().items()}
    values["residuals"] = rng.normal(0, 1.5, (3, problem.covariance.embedding.size))
    (fused, ours), (dense, theirs) = (
        problem.likelihood()(values),
        with_gradients(problem.log_likelihood, values),
    )
    assert fused == pytest.approx(dense)
    for name, expected in theirs.items():
        np.testing.assert_allclose(ours[name], expected, rtol=1e-6, atol=1e-8, err_msg=name)


def test_a_device_fits_the_same_objective_where_the_rows_are_split_into_blocks():
    problem, values = problem_and_values(DYNAMICS)
    rng, values = np.random.default_rng(2), {n: v.detach().numpy() for n, v in values.items()}
    x, y = torch.tensor(rng.normal(size=(2, 600, 2)))
    problem = replace(problem, x=x, y=y, owners=torch.arange(600) // 200, is_split=True)
    here, there = (replace(problem, device=d).likelihood()(values) for d in ("cpu", "cpu:0"))
    assert there[0] == pytest.approx(here[0])
    assert replace(problem, is_split=False).likelihood()(values)[0] != pytest.approx(here[0])
    np.testing.assert_allclose(there[1]["residuals"], here[1]["residuals"], rtol=1e-6)


@pytest.mark.parametrize("family", [CURVES, DYNAMICS])
def test_the_bound_is_tight_when_every_row_is_an_inducing_point(family):
    problem, values = problem_and_values(family)
    sparse = CollapsedProblem(**vars(problem), inducing_rows=torch.arange(12))
    found, exact = sparse.log_likelihood(values), problem.log_likelihood(values)
    torch.testing.assert_close(found, exact, rtol=1e-5, atol=1e-4)


@pytest.mark.parametrize("family", [CURVES, DYNAMICS])
def test_the_likelihoods_stay_on_their_device(family):
    problem, values = problem_and_values(family)
    sparse = CollapsedProblem(**vars(problem), inducing_rows=torch.arange(5))
    moved = replace(problem, device="meta").moved
    assert moved.dense_log_likelihood(on_device(values, "meta"), [slice(None)]).is_meta
    assert all(part.is_meta for part in replace(sparse, device="meta")._sums(values))


@pytest.mark.parametrize("device", ["cuda:99", "abacus", "meta", 1.5])
def test_a_device_that_cannot_train_is_refused(device):
    with pytest.raises(pata.PataError, match="device is"):
        pata.MetaGP(device=device)


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")
@pytest.mark.parametrize("inference", ["exact", "collapsed", "variational"])
def test_a_gpu_fit_agrees_with_the_cpu(inference):
    x = np.linspace(0, 3, 12)
    tasks, configs = (
        [pata.Samples(x, np.sin(x + a)) for a in range(4)],
        [{"a": a} for a in range(4)],
    )
    cpu, gpu = (
        pata.MetaGP(inference=inference, train_steps=20, device=device)
        .fit(tasks, configs)
        .task({"a": 1.5})
        .predict(x)
        for device in ("cpu", "cuda")
    )
    np.testing.assert_allclose(gpu, cpu, atol=1e-3)
