"""PyTorch's global settings are the user's: pata gives the same under each, and leaves them be."""

import tempfile
from contextlib import contextmanager
from functools import cache, partial
from pathlib import Path

import gymnasium
import numpy as np
import pytest
import torch
from botorch.models import SingleTaskGP

import pata
from pata import aplv
from pata.acquisition._slack import widest_slack

X = np.linspace(0, 3, 6)
CONFIGS = [{"gain": gain} for gain in (0.5, 1.0, 2.0)]
TASKS = [pata.Samples(X, config["gain"] * np.sin(X)) for config in CONFIGS]
FEATURES = torch.nn.Sequential(torch.nn.Linear(2 + 1, 4), torch.nn.BatchNorm1d(4))
FOREIGN = SingleTaskGP(torch.tensor(X[:, None] / 3), torch.tensor(np.sin(X)[:, None]))


@contextmanager
def default_dtype(dtype):
    torch.set_default_dtype(dtype)
    try:
        yield
        assert torch.get_default_dtype() == dtype
    finally:
        torch.set_default_dtype(torch.float32)


@contextmanager
def default_device():
    torch.set_default_device("meta")  # It stands in for a GPU: its tensors mix with no others.
    try:
        yield
        assert torch.empty(1).is_meta
    finally:
        torch.set_default_device(None)


STATES = {
    "float64": partial(default_dtype, torch.float64),
    "bfloat16": partial(default_dtype, torch.bfloat16),
    "device": default_device,
    "no_grad": torch.no_grad,
    "inference": torch.inference_mode,
    "autocast": partial(torch.autocast, "cpu"),
}


def amortised(kind, **own):
    with tempfile.TemporaryDirectory() as folder:
        kind(steps=2, batch_size=2, **own).fit(TASKS, CONFIGS).save(path := Path(folder, "model"))
        model = kind.load(path, **own)
    assert not any(weight.is_inference() for weight in model.module.parameters())
    return model.task(CONFIGS[0], TASKS[0]).predict(2 * X)


def lake():
    return gymnasium.make("FrozenLake-v1", max_episode_steps=3)


def agent(kind, **own):
    known = [pata.Samples(np.eye(16), np.arange(16) % 2)]
    model = aplv.AmortizedGP(steps=1, batch_size=2, classify=kind is aplv.A2C).fit(known)
    trained = kind(lake, model, **own).fit(1)
    return trained._policy(trained._test(2, 0))


def latent(**settings):
    model = pata.MetaGP(latent_dim=2, train_steps=2, adapt_steps=2, **settings).fit(TASKS, CONFIGS)
    return model.task(data=TASKS[0]).predict(X)


def slack():
    limits = {"sides": 2, "largest": 1.0, "least_share": 0.5, "trials": (4, 2)}
    return widest_slack(lambda s: 1 - s.sum(), generator=np.random.default_rng(0), **limits)[0]


USES = {
    "aplv": partial(amortised, aplv.AmortizedGP),
    "own features": partial(amortised, aplv.DKL, features=FEATURES),
    "np": partial(amortised, aplv.NP),
    "emaml": partial(amortised, aplv.EMAML),
    "non-bayesian": partial(amortised, aplv.NonBayesian),
    "a2c": partial(agent, aplv.A2C),
    "q-learning": partial(agent, aplv.QLearning, memory=2),
    "exact": latent,
    "collapsed": partial(latent, inference="collapsed", inducing_points=5),
    "variational": partial(latent, inference="variational", inducing_points=5),
    "slack": slack,
    "import": lambda: pata.gp.Posterior.from_botorch(FOREIGN).predict(X),
}


@cache
def usual(use):
    return USES[use]()


@pytest.mark.filterwarnings("ignore::pata.FitWarning")
@pytest.mark.parametrize("state", STATES)
@pytest.mark.parametrize("use", USES)
def test_the_result_is_the_same(use, state):
    expected = usual(use)
    with STATES[state]():
        found = USES[use]()
    np.testing.assert_array_equal(found, expected)


@pytest.mark.parametrize("dtype", [torch.float64, torch.bfloat16])
@pytest.mark.parametrize("form", [lambda tensor: tensor, list], ids=["tensor", "list of tensors"])
def test_inputs_may_require_gradients(form, dtype):
    x = 0.5 * torch.arange(4, dtype=dtype, requires_grad=True)
    np.testing.assert_array_equal(pata.Samples(form(x), form(x**2)).y[:, 0], [0, 0.25, 1, 2.25])
    gp = pata.gp.Posterior.exact(
        form(x), form(x), lengthscales=x[1], signal_variance=x[2], noise_variance=1e-9
    )
    assert gp.best(form(x), "ucb", beta=x[1]).scores[0] == pytest.approx(1.5, abs=1e-3)
    study = pata.Study(pata.Space({"gain": (0.0, 2.0)}))
    study.tell({"gain": x[1]}, form(x[2:]))
    assert study.tasks[0].config == {"gain": 0.5}
