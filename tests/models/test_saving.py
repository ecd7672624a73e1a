"""Saved models."""

import io
import json
import pickle

import numpy as np
import pytest

import pata
from families import CONFIGS, CONTROLS, UNSEEN, X, curve, fit, swing


def predictions(model, family=curve):
    tasks = model.task(config=UNSEEN), model.task(data=family(UNSEEN)), model.task()
    return [t.predict(X) if family is curve else t.rollout([0.5, 0], CONTROLS) for t in tasks]


@pytest.fixture(scope="module")
def model():
    return fit(configs=CONFIGS[:3], train_steps=3)


@pytest.fixture
def path(model, tmp_path):
    model.save(tmp_path / "model")
    return tmp_path / "model"


def rewrite(path, header=None, **arrays):
    entries = dict(np.load(io.BytesIO(path.read_bytes()))) | arrays
    text = json.dumps(json.loads(entries["header"].tobytes()) | (header or {}))
    with path.open("wb") as file:
        np.savez(file, **entries | {"header": np.frombuffer(text.encode(), np.uint8)})


@pytest.mark.parametrize("family", [curve, swing])
@pytest.mark.parametrize("inference", ["exact", "collapsed", "variational"])
@pytest.mark.parametrize("prior", ["config", "standard"])
def test_a_loaded_model_predicts_the_same(prior, inference, family, tmp_path):
    options = {"prior": prior, "inference": inference, "train_steps": 3, "adapt_steps": 3}
    if (prior, inference, family) == ("config", "exact", curve):
        del options["adapt_steps"]  # Only the latent GP heeds it.
    model = fit(family, CONFIGS[:3], seed=5, **options)
    model.save(tmp_path / "model")
    loaded = pata.MetaGP.load(tmp_path / "model")
    np.testing.assert_array_equal(predictions(loaded, family), predictions(model, family))


def test_a_model_without_configurations_is_saved_over_another(path):
    model = pata.MetaGP(train_steps=3, shared_kernel=True).fit([curve(c) for c in CONFIGS[:3]])
    model.save(path)
    np.testing.assert_array_equal(pata.MetaGP.load(path).task().predict(X), model.task().predict(X))


def test_damage_is_refused_or_harmless(model, path):
    content, expected, refused = path.read_bytes(), model.task(config=UNSEEN).predict(X), 0
    for place in range(0, len(content), 37):
        path.write_bytes(content[:place] + bytes([content[place] ^ 12]) + content[place + 1 :])
        try:
            loaded = pata.MetaGP.load(path)
        except pata.PataError:
            refused += 1
        else:
            np.testing.assert_array_equal(loaded.task(config=UNSEEN).predict(X), expected)
    assert refused


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda path: path.write_bytes(path.read_bytes()[:-40]), "damaged"),
        (lambda path: path.write_bytes(pickle.dumps({})), "not a pata model"),
        (lambda path: rewrite(path, extra=np.array([{}])), "pickle"),
        (lambda path: rewrite(path, {"format": 4}), "format 4.*upgrade"),
    ],
    ids=["truncated", "foreign", "pickled", "newer"],
)
def test_a_bad_file_is_neither_loaded_nor_overwritten(model, path, spoil, message):
    spoil(path)
    content = path.read_bytes()
    for use in (pata.MetaGP.load, model.save):
        with pytest.raises(pata.PataError, match=message):
            use(path)
    assert path.read_bytes() == content
