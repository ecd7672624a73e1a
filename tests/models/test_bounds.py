"""Outputs keep to the bounds that a user states, and to no others."""

import numpy as np
import pandas
import pytest
from hypothesis import given, settings, strategies as st

import pata
from families import CONTROLS, UNSEEN, first_readings, fit, log_of, swing
from pata.cli._main import main
from pata.models import Mixture

YIELDS = pandas.DataFrame({"t": np.arange(8.0), "yield": [2, 11, 30, 52, 71, 88, 97, 99.5]})
BOUNDED = pata.MetaGP(output_bounds={"yield": (0, 100)})


@settings(derandomize=True, deadline=None, max_examples=40, database=None)
@given(
    mean=st.floats(-2, 2), sd=st.floats(0.01, 1), level=st.floats(-3, 3), is_negated=st.booleans()
)
def test_a_number_on_a_log_scale_is_log_normal(mean, sd, level, is_negated):
    number, z = (
        Mixture(np.array([[mean]]), np.array([[sd]]), np.ones(1), log_sign=1),
        np.linspace(-9, 9, 200_001),
    )
    number, values = (
        (number.negated(), -np.exp(mean + sd * z))
        if is_negated
        else (number, np.exp(mean + sd * z))
    )
    parts = values, (values - level).clip(0), values >= level
    found = number.widened(2).mean, number.excess(level), number.chance_above(level)
    np.testing.assert_allclose(
        np.ravel(found), np.average(parts, 1, np.exp(-(z**2) / 2)), atol=1e-4
    )


@settings(derandomize=True, deadline=None, max_examples=40, database=None)
@given(mean=st.floats(-4, 4), sd=st.floats(0.01, 3), level=st.floats(-2, 3), is_open=st.booleans())
def test_a_bounded_number_is_the_clipped_one(mean, sd, level, is_open):
    low, z = -np.inf if is_open else -1, np.linspace(-9, 9, 200_001)
    values, weights = (mean + sd * z).clip(low, 2), np.exp(-(z**2) / 2)
    number = Mixture(np.array([[mean]]), np.array([[sd]]), np.ones(1), low, 2)
    centre = np.average(values, weights=weights)
    parts = values, (values - centre) ** 2, (values - level).clip(0), values >= level
    found = number.mean, number.sd**2, number.excess(level), number.chance_above(level)
    np.testing.assert_allclose(np.ravel(found), np.average(parts, 1, weights), atol=1e-4)


@pytest.mark.parametrize("log", [None, "yield"])
def test_a_yield_and_its_interval_stay_in_range_through_every_door(tmp_path, log):
    table = pata.Table(YIELDS, config="t", outputs="yield", model=BOUNDED, log=log or ())
    found = table.predict({"t": [-2, 3.5, 8, 10]})
    assert 0 <= found.yield_low.min() < found.yield_high.max() <= 100
    assert found.yield_mean[1] == pytest.approx(62, abs=4)
    table.study(goal=pata.Within(high=100), path=tmp_path / "s.pata")
    study = pata.Study.open(tmp_path / "s.pata")
    assert study.best().chance_within.tolist() == [1] * 8
    study.model.save(tmp_path / "m")
    assert pata.MetaGP.load(tmp_path / "m").task({"t": 9}).update(99).predict().mean <= 100
    assert study.validate().scores["model"]["zero_shot"]["rmse"] < 15


def test_states_and_readings_keep_to_their_bounds():
    with pytest.warns(pata.DataWarning, match="outside its output_bounds"):
        task = fit(swing, output_bounds={1: (-0.1, None)}).task(UNSEEN)
    assert task.rollout([0.5, 0], CONTROLS).mean[:, 1].min() >= -0.1
    assert task.simulate([0.5, 0], CONTROLS[None])[..., 1].min() == -0.1
    with pytest.warns(pata.DataWarning, match="outside its output_bounds"):
        task = fit(log_of, output_bounds={0: (None, 0.1)}).task(UNSEEN)
    assert task.predict(first_readings(log_of(UNSEEN))).mean.max() <= 0.1


def test_data_that_was_positive_so_far_sets_no_bound():
    x, gains = np.linspace(0, 1, 6), np.linspace(1.2, 3, 7)
    frame = pandas.DataFrame({"g": gains.repeat(6), "x": np.tile(x, 7)}).eval("y = g - x")
    table = pata.Table(frame, config="g", inputs="x", outputs="y")
    task = table.study().model.task({"g": 0.6}, pata.Samples(x, 0.6 - x))
    assert task.predict([1]).mean.item() == pytest.approx(-0.4, abs=0.01)
    found = table.predict({"g": 0.6, "x": 1})
    assert found.y_low[0] < found.y_mean[0] < -0.3


@pytest.mark.parametrize(
    ("bounds", "message"),
    [
        ({"yeild": (0, 1)}, "did you mean 'yield'"),
        ({1: (0, 1)}, "the outputs are"),
        ({0: (0, 100), "yield": (0, 100)}, "twice"),
        ({0: (1, 0)}, "low end must be below"),
        ({0: 100}, "a pair"),
        ({0: (0, np.nan)}, "finite"),
        ((0, 100), "a dict"),
        ([0, 100], "a dict"),
    ],
)
def test_bad_bounds_are_named(bounds, message):
    with pytest.raises(pata.PataError, match=message):
        pata.Table(
            YIELDS, config="t", outputs="yield", model=pata.MetaGP(output_bounds=bounds)
        ).suggest()


def test_the_commands_take_bounds(tmp_path, capsys):
    YIELDS.to_csv(path := tmp_path / "runs.csv", index=False)
    words = ["predict", str(path), "--config=t", "--outputs=yield", "--at", "t=9", "--json"]
    assert main([*words, "--output-bounds", "yield=:100"]) == 0
    assert '"yield_high": 100' in capsys.readouterr().out
