import json

import numpy as np
import pytest
import torch
from matplotlib.image import imread

import pata
from pata.aplv import _scenes
from pata.aplv._names import MODELS, make
from pata.cli._main import main

X = np.linspace(0, 3, 10)
CONFIGS = [{"gain": gain} for gain in np.linspace(-2, 2, 6)]
TASKS = [pata.Samples(X, np.column_stack([c["gain"] * np.sin(X), X])) for c in CONFIGS]


@pytest.fixture(scope="module", params=MODELS)
def model(request):
    return make(request.param, steps=60, batch_size=8).fit(TASKS)


def test_the_contexts_order_does_not_matter(model):
    order = np.random.default_rng(0).permutation(10)
    shuffled = model.task(data=pata.Samples(TASKS[0].x[order], TASKS[0].y[order])).predict(X)
    np.testing.assert_allclose(
        shuffled, model.task(data=TASKS[0]).predict(X), rtol=1e-8, atol=1e-10
    )


def test_padding_is_ignored(model):
    x, y = torch.tensor(TASKS[0].x)[None], torch.tensor(TASKS[0].y)[None]
    padded = model.module(x, y, x, torch.arange(10)[None] < 4)
    torch.testing.assert_close(padded, model.module(x[:, :4], y[:, :4], x), rtol=1e-3, atol=1e-4)


def test_the_context_moves_the_prediction_towards_it(model):
    low, high = (model.task(data=TASKS[i]).predict([1.5]).mean[0, 0] for i in (0, -1))
    assert high == low if isinstance(model, pata.aplv.NoAdaptation) else high > low


def test_it_saves_and_loads(model, tmp_path):
    model.save(tmp_path / "model")
    loaded = type(model).load(tmp_path / "model")
    for data in (None, TASKS[1]):
        found = loaded.task(data=data).predict(X)
        np.testing.assert_array_equal(found, model.task(data=data).predict(X))
        assert found.variance.min() > 0


def test_the_seed_decides_and_no_global_one_is_touched():
    state = torch.get_rng_state()
    first, again, other = (
        make("aplv", steps=2, seed=seed).fit(TASKS).task().predict(X).mean for seed in (1, 1, 2)
    )
    np.testing.assert_array_equal(first, again)
    assert not np.allclose(first, other)
    assert torch.equal(state, torch.get_rng_state())


def test_it_is_a_studys_model():
    space, model = pata.Space({"gain": (-2, 2)}), make("aplv", steps=150, batch_size=8)
    study = pata.Study(space, model=model, candidates=9, seed=0)
    for config, data in zip(CONFIGS, TASKS, strict=True):
        study.tell(config, data)
    mean, _ = study.model.task(config={"gain": 1.6}).predict(X)
    np.testing.assert_allclose(mean[:, 0], 1.6 * np.sin(X), atol=0.4)
    free = [{"gain": gain} for gain in np.linspace(-1.5, 1.5, 7)]
    variances = np.array([study.model.task(config=c).predict(X).variance for c in free])
    spread = np.concatenate([task.y for task in TASKS]).var(axis=0)
    np.testing.assert_allclose(study.scores(free), (variances / spread).sum(axis=(1, 2)))
    best = free[study.scores(free).argmax()]
    assert study.ask() == best
    with pytest.raises(pata.PataError, match="needs a MetaGP"):
        pata.Study(space, model=model, tactic="emoc")


def test_pata_validate_takes_it(tmp_path, capsys, monkeypatch):
    monkeypatch.setattr("pata.aplv._training._LEAST_STEPS", 1)
    monkeypatch.setattr("pata.aplv._training._STEPS_PER_TASK", 5)
    rows = [
        f"{i},{x},{y}" for i, task in enumerate(TASKS) for x, y in zip(X, task.y[:, 0], strict=True)
    ]
    (tmp_path / "runs.csv").write_text("\n".join(["id,x,y", *rows]))
    words = [
        "validate",
        str(tmp_path / "runs.csv"),
        "--task=id",
        "--inputs=x",
        "--outputs=y",
        "--folds=2",
        "--json",
    ]
    found = []
    for name in ("aplv", "metagp"):
        assert main([*words, "--model", name]) == 0
        found.append(json.loads(capsys.readouterr().out)["scores"])
    assert found[0]["average_curve"] == found[1]["average_curve"]
    assert found[0]["model"] != found[1]["model"]


def test_the_scenes_follow_their_rules():
    training, held_out = _scenes.concepts()
    assert (len(training), len(held_out), len({*training, *held_out})) == (308, 100, 408)
    symbols, pictures = (
        _scenes.Scenes(np.random.default_rng(3), rendered=r) for r in (False, True)
    )
    objects = symbols.x.reshape(-1, 3, 12)[:200]
    rows, columns = objects[:, :, :3].argmax(axis=2), objects[:, :, 3:6].argmax(axis=2)
    assert symbols.holds.shape[1] == 30
    np.testing.assert_array_equal(symbols.holds[:200, 18], rows[:, 0] < rows[:, 1])
    inked = pictures.x[:200].reshape(200, 3, 3, 6, 3, 6).any(axis=(1, 3, 5))
    assert (inked.sum(axis=(1, 2)) == 3).all()
    assert inked[np.arange(200)[:, None], rows, columns].all()


@pytest.mark.parametrize(
    ("words", "metric"),
    [
        (["sinusoid"], "mse_5"),
        (["concepts"], "accuracy_4"),
        (["concepts", "--rendered"], "accuracy_4"),
    ],
)
def test_the_command_compares_and_draws(words, metric, tmp_path, capsys, monkeypatch):
    drawn, save = [], pata.report.save
    monkeypatch.setattr(pata.report, "save", lambda f, path: (drawn.append(f), save(f, path)))
    small = ["--model", "aplv,gp", "--steps", "2", "--test-tasks", "2", "--json"]
    assert main(["aplv", *words, *small, "--out", str(tmp_path)]) == 0
    printed = json.loads(capsys.readouterr().out)
    assert printed == json.loads((tmp_path / "results.json").read_text())
    assert list(printed["comparison"]) == ["aplv", "gp"]
    assert printed["metrics"][metric] == printed["comparison"]["aplv"][metric] > 0
    [figure] = drawn
    if metric == "mse_5":  # A row for each model, whose panels show more and more points.
        assert [axes.get_ylabel() for axes in figure.axes[::4]] == ["aplv", "gp"]
        assert [len(axes.lines[-1].get_xdata()) for axes in figure.axes] == [0, 1, 3, 9] * 2
    else:
        shown = {line.get_label(): dict(line.get_xydata()) for line in figure.axes[0].lines}
        assert {name: points[4] for name, points in shown.items()} == {
            name: metrics[metric] for name, metrics in printed["comparison"].items()
        }
    pixels = imread(tmp_path / f"{words[0]}.png")
    np.testing.assert_allclose(pixels.shape[1::-1], 130 * figure.get_size_inches(), atol=1)
