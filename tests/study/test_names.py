"""Named values are matched by name, or refused."""

import numpy as np
import pandas
import pytest
from hypothesis import given, settings, strategies as st

import pata
from families import CONFIGS, SPACE, X, truth

RESULT = {"purity": 99.0, "yield": 40.0, "cure time": 3.0}
SPELLINGS = [str, str.upper, str.title, lambda n: f" {n} ", lambda n: n.replace(" ", "_")]


@settings(derandomize=True, deadline=None, max_examples=25)
@given(
    st.permutations([*RESULT]), st.sampled_from(SPELLINGS), st.sampled_from([dict, pandas.Series])
)
def test_results_and_parameters_go_by_name_in_any_order_and_spelling(order, spelt, form):
    study = pata.Study(SPACE)
    study.tell(CONFIGS[0], RESULT)
    config = {spelt(name): CONFIGS[1][name] for name in ("shift", "gain")}
    study.tell(form(config), form({spelt(name): RESULT[name] for name in order}))
    assert study.tasks[1].config == CONFIGS[1]
    assert study.tasks[1].data.y.tolist() == [[99, 40, 3]]


@pytest.mark.parametrize(
    ("first", "second", "message"),
    [
        ({"a": 1, "b": 2}, {"a": 1, "temperature": 2}, "unknown name 'temperature' and lacks 'b'"),
        ({"a": 1, "b": 2}, {"a": 1, "b": 2, "c": 3}, "unknown name 'c'"),
        ({"yield": 1}, {"purity": 1}, "lacks 'yield'"),
        ({"Co": 1, "CO": 2}, {"co": 1, "cO": 2}, "unclear"),
    ],
)
def test_other_names_are_refused(first, second, message):
    study = pata.Study(SPACE)
    study.tell(CONFIGS[0], first)
    with pytest.raises(pata.PataError, match=message):
        study.tell(CONFIGS[1], second)
    with pytest.raises(pata.PataError, match=message):
        study.model.task(data=second)


def test_the_columns_of_a_wide_sheet_can_be_tasks():
    tasks = [pata.Samples(X, pandas.Series(truth(c), name=str(c))) for c in CONFIGS[:3]]
    assert pata.MetaGP(train_steps=2).fit(tasks).task().predict(X).mean.shape == (len(X), 1)


def test_error_bars_and_hyper_parameters_go_by_name():
    y, named = pandas.DataFrame({"a": X, "b": X**2}), pandas.Series({"b": 2.0, "a": 1.0})
    for sd in (named, named.to_dict(), pandas.DataFrame([named] * len(X))):
        assert pata.Samples(X, y, sd=sd).sd[0].tolist() == [1, 2]
    with pytest.raises(pata.PataError, match="sd lacks 'a'"):
        pata.Samples(X, y, sd=named.rename({"a": "c"}))
    with pytest.raises(pata.PataError, match="noise cannot go by name"):
        pata.MetaGP(noise=named)
    by_name, by_place = (
        pata.gp.Posterior.exact(y, y, lengthscales=v, signal_variance=v, noise_variance=v)
        for v in (named, [1, 2])
    )
    np.testing.assert_array_equal(by_name.predict(y + 1), by_place.predict(y + 1))


def test_a_goals_inputs_go_by_name_also_after_reopening(tmp_path):
    x = pandas.DataFrame({"u": [0, 0, 1, 1], "v": [0, 1, 0, 1]})
    goal = pata.Maximize(at=pandas.Series({"v": 0, "u": 1}))
    study = pata.Study(SPACE, goal=goal, path=tmp_path / "s")
    for config in CONFIGS:
        study.tell(config, pata.Samples(x, config["gain"] * (x.u - x.v).to_numpy()))
    for own in (study, pata.Study.open(tmp_path / "s")):
        assert own.best().y_mean[0] == pytest.approx(3, abs=0.1)


@pytest.fixture(scope="module")
def heater():
    noise, logs = np.random.default_rng(0), []
    for gain in (1, 2, 3):
        u = noise.uniform(0, [100, 1], (10, 2)).repeat(8, axis=0)
        x = [0.0]
        for heat, fan in u[:-1]:
            x.append(0.95 * x[-1] + 0.05 * gain * (heat / 50 - fan))
        readings = pandas.DataFrame({"T": noise.normal(x, 0.01)})
        controls = pandas.DataFrame(u, columns=["heat", "fan"])
        logs.append(pata.Recording(np.arange(80) * 0.1, readings, controls))
    return pata.MetaGP().fit(logs, [{"gain": gain} for gain in (1, 2, 3)]).task({"gain": 2})


def cooling(states, controls):
    return ((states + 1) ** 2).sum(axis=(1, 2))


@pytest.mark.parametrize("form", [dict, pandas.Series])
def test_a_controllers_values_go_by_name(heater, form):
    bounds = form({"fan": 0, "heat": 0}), form({"Fan": 1, "Heat": 100})
    named = pata.Controller(heater, cooling, bounds, limits=(None, form({"T": 50})))
    plain = pata.Controller(heater, cooling, ([0, 0], [100, 1]), limits=(None, 50))
    np.testing.assert_array_equal(named.act(form({"T": 0.0})), plain.act([0.0]))
    named.act([0.1], applied=form({"fan": 0.2, "heat": 70.0}))
    assert named.data.controls[0].tolist() == [70, 0.2]
    with pytest.raises(pata.PataError, match="unknown name 'pump'"):
        pata.Controller(heater, cooling, (0, form({"pump": 1, "heat": 100})))
    with pytest.raises(pata.PataError, match="lacks 'T'"):
        named.act(form({"pressure": 1.0}))


def test_a_list_of_named_results_is_one_task():
    study = pata.Study(SPACE)
    study.tell(CONFIGS[0], [{"a": 1, "b": 2}, {"b": 4, "a": 3}])
    assert study.tasks[0].data.y.tolist() == [[1, 2], [3, 4]]


def test_a_text_among_named_results_is_named():
    study = pata.Study(pata.Space({"a": (0, 1)}))
    with pytest.raises(pata.PataError, match=r"\['impurity'\] is the text '<0\.1'"):
        study.tell({"a": 0.5}, {"impurity": "<0.1"})
