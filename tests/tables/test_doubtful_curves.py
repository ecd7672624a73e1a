"""Curves that read well, but do not show what is asked of them."""

from contextlib import nullcontext

import pandas
import pytest

import pata

ROLES = {"config": "k", "outputs": "y"}


def test_a_goal_far_beyond_the_curves_gets_a_warning():
    rows = [(k, t, k * (1 + 0.5**t)) for k in (2, 3, 4, 5) for t in range(8)]
    table = pata.Table(pandas.DataFrame(rows, columns=["k", "t", "y"]), inputs="t", **ROLES)
    assert table.study(goal=pata.Maximize("y", at=[9])).best().k.item() == 5
    with (
        pytest.warns(pata.PredictionWarning, match="only continue a trend"),
        pytest.warns(pata.PredictionWarning, match="t = 100 lies farther beyond"),
    ):
        table.study(goal=pata.Maximize("y", at=[100])).best()


@pytest.mark.parametrize("sign", [1, -1])
@pytest.mark.parametrize("offset", [0, 3])
def test_hysteresis_is_pointed_out(sign, offset):
    x = [1, 2, 3, 4, 5, 4, 3, 2]
    y = [own + offset * (row > 4) for row, own in enumerate(x)]
    with pytest.warns(pata.DataWarning, match="the way back") if offset else nullcontext():
        pata.Table(
            {"k": [1] * 8, "x": [sign * own for own in x], "y": y},
            config="k",
            inputs="x",
            outputs="y",
        )


def test_hysteresis_over_a_short_stretch_of_one_curve_is_pointed_out():
    up, down = [*range(-4, 21)], [*range(19, -5, -1)]
    rows = [
        (k, a, a / 10 if a <= stall else 0.8)
        for k in range(4)
        for sweep, stall in ((up, 16), (down, 16 if k else 11))
        for a in sweep
    ]
    with pytest.warns(pata.DataWarning, match="the way back"):
        pata.Table(
            dict(zip("kay", zip(*rows, strict=True), strict=True)),
            config="k",
            inputs="a",
            outputs="y",
        )


@pytest.mark.parametrize("code", [-999, -99.9])
def test_a_lost_probes_codes_are_gaps_in_a_curve(code):
    rows = [(k, t, code if k == 1 and t > 5 else 30 - k - t) for k in range(4) for t in range(10)]
    with pytest.warns(pata.DataWarning, match="4 such cells count as empty"):
        table = pata.Table(pandas.DataFrame(rows, columns=[*"kty"]), inputs="t", **ROLES)
    assert table.predict({"k": 1, "t": 9}).y_mean.item() == pytest.approx(20, abs=0.5)
