"""Saved models of format 3 still open. Never make these fixtures anew: add a folder."""

import json
from pathlib import Path

import numpy as np
import pytest

import pata
from families import PREDICTIONS, UNSEEN

FIXTURES = Path(__file__).parents[1] / "fixtures" / "format3"


@pytest.mark.parametrize("name", ["curves", "outcomes", "recordings"])
def test_a_saved_model_of_each_family(name):
    model = pata.MetaGP.load(FIXTURES / f"{name}.npz")
    expected = json.loads((FIXTURES / "models.json").read_text())[name]
    found = PREDICTIONS[name](model.task(UNSEEN))
    np.testing.assert_allclose(found, expected["prediction"], rtol=1e-4)
    assert model.findings.get("weighed_down") == expected["weighed_down"]
