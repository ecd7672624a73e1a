"""Data on which fits are known to break."""

import numpy as np
import pytest

import pata
from families import CONFIGS, X, curve, rmse, truth

FEW = CONFIGS[:4]
CASES = {
    "noise-free": (FEW, X),
    "replicated points": (FEW, np.repeat(X[::2], 3)),
    "one configuration twice": (FEW + FEW[:1], X),
    "only one configuration": (FEW[:1] * 2, X),
    "constant column": ([c | {"rig": 7.0, "lab": "a"} for c in FEW], X),
    "collinear column": ([c | {"twice": 2 * c["gain"]} for c in FEW], X),
    "configurations near 1e9": ([c | {"clock": 1e9 + i} for i, c in enumerate(FEW)], X),
    "inputs near 1e9": (FEW, X),
}


@pytest.mark.parametrize("inference", ["exact", "collapsed"])
@pytest.mark.parametrize("case", CASES)
def test_the_fit_follows_the_data_with_positive_variances(case, inference):
    (configs, x), offset = CASES[case], 1e9 * (case == "inputs near 1e9")
    tasks = [pata.Samples(x + offset, truth(config, x)) for config in configs]
    model = pata.MetaGP(inference=inference, train_steps=20).fit(tasks, configs)
    for task in (model.task(config=configs[0]), model.task(config=configs[0], data=tasks[0])):
        mean, variance = task.predict(x + offset)
        assert rmse(mean, tasks[0].y) < 0.3
        assert ((variance > 0) & np.isfinite(variance)).all()


def test_a_study_asks_on_after_replicates_that_disagree():
    study = pata.Study(pata.Pool(CONFIGS), model=pata.MetaGP(train_steps=20), seed=0)
    for like in CONFIGS[:2]:
        study.tell(CONFIGS[0], curve(like))
    assert CONFIGS[0] not in study.ask_batch(2)
    assert (study.model.task(config=CONFIGS[0]).predict(X[-1:]).variance > 0.1).all()
