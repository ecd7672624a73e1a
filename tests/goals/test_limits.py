"""Goals whose readings are limits, such as >3."""

import numpy as np
import openpyxl
import pandas
import pytest

import pata


@pytest.fixture(scope="module")
def saturated():
    rows = [(e, t, e * t / 100) for e in (2, 4, 6, 9, 14, 20, 30) for t in range(0, 31, 3)]
    frame = pandas.DataFrame([(e, t, ">3" if y > 3 else y) for e, t, y in rows], columns=[*"ety"])
    return pata.Table(frame, config="e", inputs="t", outputs="y")


def test_a_limit_meets_only_a_spec_that_all_values_beyond_it_meet(saturated):
    def best(low, high):
        return sorted(saturated.study(goal=pata.Within(low, high, at={"t": 30})).best().e)

    for low, high, found in ((2.5, 4, [9]), (3.05, None, [14, 20, 30])):
        with pytest.warns(pata.PredictionWarning, match="limits that leave it open"):
            assert best(low, high) == found
    assert best(2.5, None) == [9, 14, 20, 30]


def test_runs_with_the_same_limit_are_not_ranked_silently(saturated):
    with pytest.warns(pata.PredictionWarning, match="3 configurations have only a limit"):
        saturated.study(goal=pata.Maximize(at={"t": 30})).best()
    assert saturated.study(goal=pata.Maximize(at={"t": 6})).best().e.item() == 30


def test_a_prediction_above_the_instruments_range_is_pointed_out(saturated):
    saturated.predict({"e": 9, "t": 15})
    with pytest.warns(pata.PredictionWarning, match="its readings are only limits"):
        saturated.predict({"e": 20, "t": 30})


def test_a_limit_that_meets_a_spec_outweighs_the_model():
    generator = np.random.default_rng(0)
    dose, time = generator.uniform(0.3, 3, 24).round(1), generator.integers(5, 60, 24)
    kill = 0.07 * dose * time + generator.normal(0, 0.1, 24)
    harm = 8 * dose + 0.5 * time + generator.normal(0, 0.3, 24)
    rows = {"c": dose, "t": time, "kill": [">4" if k > 4 else k for k in kill], "harm": harm}
    goals = [pata.Minimize("harm"), pata.Within(low=4, of="kill")]
    best = pata.Table(rows, config="c,t", outputs="kill,harm").study(goal=goals).best()
    assert best.harm_mean.item() == pytest.approx(harm[kill > 4].min(), abs=0.5)
    assert best.chance_within.item() == 1


def test_a_coarse_limit_is_no_trace():
    values = ["<10"] * 7 + [11, 12.1, 13.4]
    table = pata.Table({"x": range(10), "y": values}, config="x", outputs="y")
    with pytest.warns(pata.PredictionWarning, match="is predicted below 10"):
        table.predict({"x": 0})
    with pytest.warns(pata.PredictionWarning, match="limits that leave it open"):
        assert table.study(goal=pata.Within(high=5)).best().x.max() < 7


def test_a_sign_beside_its_number_is_never_passed_over(tmp_path):
    book = openpyxl.Workbook()
    for row in [("x", "y"), (1, 1.1), (2, 3.1), (3, 4)]:
        book.active.append(row)
    book.active["B4"].number_format = '">"0.0'
    book.save(tmp_path / "a.xlsx")
    assert pata.Table(tmp_path / "a.xlsx", config="x", outputs="y").tasks[2].data.y.item() > 4
    with pytest.warns(pata.DataWarning, match="signs in column 'sign' do not count"):
        pata.Table({"x": [1, 2], "sign": ["", ">"], "y": [1, 4]}, config="x", outputs="y")


def test_a_prediction_beyond_the_nearest_runs_limit_is_pointed_out():
    y = [">36", ">36", ">36", 44, 30, 20]
    table = pata.Table({"k": [0, 1, 2, 6, 7, 8], "y": y}, config="k", outputs="y")
    with pytest.warns(pata.PredictionWarning, match="predicted above 36"):
        table.predict({"k": 1})
    table.predict({"k": 6})


def test_one_limit_leaves_an_average_open():
    rows = [(k, t, ">30" if t == 0 else 30 - k - t) for k in range(5) for t in range(8)]
    table = pata.Table(
        dict(zip("kty", zip(*rows, strict=True), strict=True)), config="k", inputs="t", outputs="y"
    )
    with pytest.warns(pata.PredictionWarning, match="limits that leave it open"):
        table.study(goal=pata.Within(high=25)).best()
    with pytest.warns(pata.PredictionWarning, match="may be far higher"):
        assert table.study(goal=pata.Minimize()).best().k.item() == 4
