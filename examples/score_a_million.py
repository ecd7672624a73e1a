"""Fit a GP with BoTorch, and score a million candidates with pata."""

import time

import numpy as np
import torch
from botorch.fit import fit_gpytorch_mll
from botorch.models import SingleTaskGP
from botorch.models.transforms import Normalize
from gpytorch.mlls import ExactMarginalLogLikelihood

import pata

rng = np.random.default_rng(0)
x = rng.uniform(0, 10, (100, 3))
y = np.sin(x[:, :1]) * x[:, 1:2] + 0.1 * rng.normal(size=(100, 1))
model = SingleTaskGP(torch.tensor(x), torch.tensor(y), input_transform=Normalize(3))
fit_gpytorch_mll(ExactMarginalLogLikelihood(model.likelihood, model))

gp = pata.gp.Posterior.from_botorch(model)
candidates = rng.uniform(0, 10, (1_000_000, 3))
start = time.perf_counter()
gain = gp.variance_reduction(candidates, reference=candidates[:400])[:, 0]
print(f"Scored {len(gain):,} candidates in {time.perf_counter() - start:.1f} s")
print("Measure next:", candidates[gain.argmax()].round(2))
