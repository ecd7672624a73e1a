"""Saved models of format 3 still open. Never make these fixtures anew: add a folder."""

import json
from pathlib import Path

import numpy as np
import pytest

import pata
from families import UNSEEN, X, first_readings, log_of

FIXTURES = Path(__file__).parents[1] / "fixtures" / "format3"
PREDICTIONS = {
    "curves": lambda task: task.predict(X[::4]),
    "outcomes": lambda task: task.predict(),
    "recordings": lambda task: [
        part[::20] for part in task.predict(first_readings(log_of(UNSEEN)))
    ],
}


@pytest.mark.parametrize("name", PREDICTIONS)
def test_a_saved_model_of_each_family(name):
    model = pata.MetaGP.load(FIXTURES / f"{name}.npz")
    expected = json.loads((FIXTURES / "models.json").read_text())[name]
    found = PREDICTIONS[name](model.task(UNSEEN))
    np.testing.assert_allclose(found, expected["prediction"], rtol=1e-4)
    assert model.findings.get("weighed_down") == expected["weighed_down"]
