"""Goals whose readings are limits, such as >3."""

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

    assert best(2.5, 4) == [9]
    assert best(2.5, None) == [9, 14, 20, 30]


def test_runs_with_the_same_limit_are_not_ranked_silently(saturated):
    with pytest.warns(pata.PredictionWarning, match="3 configurations have only a limit"):
        saturated.study(goal=pata.Maximize(at={"t": 30})).best()
    assert saturated.study(goal=pata.Maximize(at={"t": 6})).best().e.item() == 30


def test_a_prediction_above_the_instruments_range_is_pointed_out(saturated):
    saturated.predict({"e": 9, "t": 15})
    with pytest.warns(pata.PredictionWarning, match="its readings are only limits"):
        saturated.predict({"e": 20, "t": 30})
