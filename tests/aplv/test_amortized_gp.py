from pathlib import Path

import numpy as np
import pytest
import torch
from torch import nn

import pata
from pata.aplv import AmortizedGP

X = np.linspace(-2, 2, 9)


def line(rng, points=12):
    x = rng.uniform(-2, 2, points)
    return pata.Samples(x, rng.normal() * x + rng.normal() + 0.05 * rng.normal(size=points))


def lines(count=8):
    rng = np.random.default_rng(0)
    return [line(rng, points) for points in rng.integers(1, 15, count)]


@pytest.fixture(scope="module")
def trained():
    return AmortizedGP(steps=150).fit(line)


@pytest.mark.parametrize("kernel", ["linear", "rbf"])
@pytest.mark.parametrize("mean", ["zero", "features", "modulated"])
def test_it_is_an_exact_gp_on_the_modulated_features(kernel, mean):
    tasks = [pata.Samples(t.x, np.hstack([t.y, t.y**2])) for t in lines()]
    model = AmortizedGP(kernel=kernel, mean=mean, steps=5).fit(tasks)
    data = max(tasks, key=len)
    found, net = model.task(data=data).predict(X), model.module.double()
    with torch.no_grad():
        y = (torch.tensor(data.y) - net.y_offset) / net.y_scale
        phi = net.features(
            (torch.tensor(np.vstack([data.x, X[:, None]])) - net.x_offset) / net.x_scale
        )
        count = len(data)
        modulated = (
            phi * net.encoder(phi[None, :count], y[None], torch.ones(1, count, dtype=bool))[0]
        )
        z = modulated * net.log_scale.exp()
        gram = (
            z @ z.T if kernel == "linear" else torch.exp(-0.5 * (z[:, None] - z).square().sum(-1))
        )
        prior = (
            torch.zeros(len(z), 2)
            if mean == "zero"
            else net.weights(phi if mean == "features" else modulated)
        )
        for e in range(2):
            k = gram * net.log_amplitude[e].exp() + (
                1e-4 + net.raw_noise[e].exp().log1p()
            ) * torch.eye(len(z))
            gain = k[count:, :count] @ torch.linalg.inv(k[:count, :count])
            expected = prior[count:, e] + gain @ (y - prior[:count])[:, e]
            spread = (k[count:, count:] - gain @ k[:count, count:]).diagonal()
            np.testing.assert_allclose(
                found.mean[:, e], net.y_offset[e] + net.y_scale[e] * expected, atol=1e-6
            )
            np.testing.assert_allclose(
                found.variance[:, e], net.y_scale[e] ** 2 * spread, rtol=1e-6
            )


def test_a_few_points_reveal_a_task(trained):
    mean, variance = trained.task(data=pata.Samples([-1.5, 0, 1.5], [-1.0, 0.5, 2.0])).predict(X)
    np.testing.assert_allclose(mean[:, 0], X + 0.5, atol=0.25)
    prior = trained.task().predict(X)
    assert np.abs(prior.mean).max() < 0.5
    assert (variance < prior.variance / 5).all()


def test_an_empty_context_is_the_prior(trained):
    empty = trained.task(data=pata.Samples([], []))
    np.testing.assert_array_equal(empty.predict(X), trained.task().predict(X))


def test_units_change_nothing():
    tasks = lines()
    other = [pata.Samples(1e9 + 1e3 * t.x, 1e-6 * t.y) for t in tasks]
    plain = AmortizedGP(steps=10).fit(tasks).task(data=tasks[0]).predict(X)
    scaled = AmortizedGP(steps=10).fit(other).task(data=other[0]).predict(1e9 + 1e3 * X)
    np.testing.assert_allclose(scaled.mean * 1e6, plain.mean, atol=1e-3)
    np.testing.assert_allclose(scaled.variance * 1e12, plain.variance, rtol=1e-3)


def test_your_own_loop_trains_later_tasks_but_not_earlier_ones():
    model, data = AmortizedGP(steps=0).fit(lines()), line(np.random.default_rng(1))
    earlier = model.task(data=data)
    before = earlier.predict(data.x).mean
    x, y = torch.tensor(data.x)[None], torch.tensor(data.y)[None]
    optimiser = torch.optim.Adam(model.module.parameters(), lr=0.01)
    for _ in range(40):
        optimiser.zero_grad()
        model.module.loss(x[:, :6], y[:, :6], x, y).backward()
        optimiser.step()
    np.testing.assert_array_equal(earlier.predict(data.x).mean, before)
    later = model.task(data=data).predict(data.x)
    assert (later.variance < earlier.predict(data.x).variance).all()


def test_the_papers_objective_warns_and_trains():
    with pytest.warns(pata.PataWarning, match="leaks labels"):
        leaky = AmortizedGP(objective="leave_one_out", steps=3)
    means = [
        m.fit(lines()).task().predict(X).mean
        for m in (leaky, AmortizedGP(steps=3), AmortizedGP(steps=0))
    ]
    assert not np.allclose(means[0], means[1])
    assert not np.allclose(means[0], means[2])


@pytest.mark.parametrize("labels", [[0, 1], [-1, 1], [3, 5, 9]])
def test_it_classifies_with_labels_that_each_task_assigns_anew(labels):
    centres = 2 * np.eye(3)[: len(labels)]

    def clusters(rng):
        members = np.arange(12) % len(labels)
        return pata.Samples(
            centres[members] + 0.2 * rng.normal(size=(12, 3)), rng.permutation(labels)[members]
        )

    model = AmortizedGP(classify=True, steps=60).fit(clusters)
    task = model.task(data=pata.Samples(centres, labels[::-1]))
    assert task.classify(centres + 0.1).tolist() == labels[::-1]
    np.testing.assert_allclose(task.probabilities(centres).sum(axis=1), 1)
    with pytest.raises(pata.PataError, match=r"data.y\[0\] is 7"):
        model.task(data=pata.Samples(centres[:1], [7]))


class ToyRule(nn.Module):
    """Zero for a feature that never varies; otherwise its sign among the positive points."""

    def forward(self, features, y, mask):
        varies = features.std(dim=1, keepdim=True) > 0
        return varies * (features * (y > 0)).sum(dim=1, keepdim=True).sign()


@pytest.mark.parametrize(
    ("domain", "labels", "expected"),
    [([1, 0], [1, 1, 0], 1), ([1, 0], [0, 0, 1], 0), ([0, 1], [1, 1, 0], 1)],
    ids=["as given", "label flip", "domain shift"],
)
def test_the_papers_toy_example(domain, labels, expected):
    data = pata.Samples([[*domain, value] for value in (1, 2, -2)], labels)
    model = AmortizedGP(
        features=nn.Identity(), mean="modulated", classify=True, standardize=False, steps=0
    ).fit([data])
    model.module.encoder = ToyRule()
    with torch.no_grad():
        model.module.weights.weight[:] = torch.tensor([0.0, 0.0, 1.0])
        model.module.weights.bias[:] = 0
        model.module.log_amplitude[:] = -40  # The example has the linear classifier alone.
    task = model.task(data=data)
    assert task.predict([[*domain, 3]]).mean[0, 0] == pytest.approx(3 if expected else -3)
    assert task.classify([[*domain, 3]])[0] == expected


def test_your_own_network_is_asked_for_on_loading(tmp_path):
    def network(width=5):
        return nn.Sequential(nn.Linear(1, width), nn.Tanh())

    model, path = AmortizedGP(features=network(), steps=3).fit(lines()), tmp_path / "model"
    model.save(path)
    loaded = AmortizedGP.load(path, features=network())
    np.testing.assert_array_equal(loaded.task().predict(X), model.task().predict(X))
    with pytest.raises(pata.PataError, match="features="):
        AmortizedGP.load(path)
    with pytest.raises(pata.PataError, match="do not fit"):
        AmortizedGP.load(path, features=network(6))
    with pytest.raises(pata.PataError, match="but of AmortizedGP"):
        pata.MetaGP.load(path)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: AmortizedGP(kernel="matern"), "kernel is 'matern'"),
        (lambda: AmortizedGP().task(), "not fitted"),
        (lambda: AmortizedGP().fit([pata.Trajectory([0, 1], [0])]), "use pata.MetaGP"),
        (lambda: AmortizedGP().fit(lambda rng: (X, X)), "pata.Samples"),
        (lambda: AmortizedGP().fit(line, [{"a": 1}]), "need a list"),
        (lambda: AmortizedGP(features=nn.Linear(4, 2)).fit(lines()), r"shape \(rows, 1\)"),
        (lambda: AmortizedGP(steps=0).fit(lines()).task(config={"a": 1}), "without configs"),
        (lambda: AmortizedGP(steps=0).fit(lines()).task().predict([np.nan]), r"x\[0\] is nan"),
        (lambda: AmortizedGP(steps=0).fit(lines()).task().classify(X), "classify=True"),
    ],
)
def test_bad_input_is_named(call, message):
    with pytest.raises(pata.PataError, match=message):
        call()


def dose_response(rng):
    top, middle, slope = rng.uniform(60, 110), rng.uniform(-8, -5), rng.uniform(0.6, 2.5)
    return lambda x: top / (1 + 10 ** ((middle - x) * slope))


def wave(rng):
    height, phase = rng.uniform(20, 60), rng.uniform(0, 2 * np.pi)
    return lambda x: height * np.sin(x + phase)


@pytest.mark.parametrize("family", [dose_response, wave])
def test_intervals_cover_beyond_the_inputs_and_are_unchanged_within(family, tmp_path):
    rng, x = np.random.default_rng(0), np.linspace(-10, -3, 20)
    truths, beyond = [family(rng) for _ in range(70)], np.array([-30, -13, -11, -2, 0, 2, 20.0])
    tasks = [pata.Samples(x, truth(x) + rng.normal(0, 3, 20)) for truth in truths]
    AmortizedGP(steps=120, batch_size=16).fit(tasks[:40]).save(tmp_path / "model")
    model = AmortizedGP.load(tmp_path / "model")
    mean, variance = np.stack([model.task(data=t).predict(beyond) for t in tasks[40:]], 1)[..., 0]
    errors = mean - [truth(beyond) for truth in truths[40:]]
    assert (np.abs(errors) < 1.96 * np.sqrt(variance)).mean(axis=0).min() >= 0.9
    known, labels = torch.tensor(tasks[0].x)[None], torch.tensor(tasks[0].y)[None]
    within = [part[0].detach() for part in model.module.double()(known, labels, known)]
    np.testing.assert_allclose(model.task(data=tasks[0]).predict(x), within, rtol=1e-9)


def test_a_configuration_beyond_those_trained_on_widens_and_an_unknown_one_does_not():
    gains, space = np.linspace(1, 2, 6), pata.Space({"gain": (0, 10)})
    tasks, configs = [pata.Samples(X, gain * X) for gain in gains], [{"gain": g} for g in gains]
    model = AmortizedGP(steps=60, batch_size=8).fit(tasks, configs, space=space)
    mean, variance = model.task({"gain": 9}).predict([2.0])
    assert abs(mean - 18) < 1.96 * np.sqrt(variance)
    assert model.task().predict([2.0]).variance < 9


def test_all_that_a_sampler_drew_counts_as_trained_on():
    ends = iter([1.0] * 256 + [5.0] * 4)  # The first draws set the units.

    def sampler(rng):
        x = np.linspace(0, next(ends), 5)
        return pata.Samples(x, rng.normal() * x)

    model, at = AmortizedGP(steps=1, batch_size=4).fit(sampler), torch.full((1, 1, 1), 5.0)
    own = model.module.double()(at[:, :0], at[:, :0], at)[1].item()
    assert model.task().predict([5.0]).variance == pytest.approx(own)


def test_a_file_of_format_1_still_predicts_the_same():
    path = Path(__file__).parents[1] / "fixtures" / "format1" / "amortized.model"
    x = np.linspace(0, 3, 6)
    task = AmortizedGP.load(path, features=nn.Linear(3, 2)).task(
        {"gain": 1.5}, pata.Samples(x, np.sin(x))
    )
    np.testing.assert_allclose(
        np.ravel(task.predict([1.0])), [0.5342981748, 0.0793920483], rtol=1e-7
    )
    mean, variance = task.predict([5.0, 9.0])  # Its scaling tells where its inputs were.
    assert (np.abs(mean[:, 0] - np.sin([5, 9])) < 1.96 * np.sqrt(variance[:, 0])).all()
