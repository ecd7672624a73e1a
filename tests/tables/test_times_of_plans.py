"""Where the times of a forecast lie on the clock of its log."""

import numpy as np
import pandas
import pytest

import pata
from timed_logs import LOG, dated, log, stamps


@pytest.mark.parametrize(
    ("measured", "asked"),
    [
        (range(9, 20), [24, 25, 48, 49]),
        (range(9, 20), [*range(25, 37), *range(49, 52)]),
        (range(12), range(12, 30)),
        (range(12), [24, 25, 26]),
        (range(12), [33, 34]),
    ],
)
def test_a_forecast_keeps_its_dates(measured, asked):
    def joined(frame):
        return frame.assign(t=frame.date + " " + frame.t).drop(columns="date")

    table = pandas.concat(dated(4, measured, a=a, first=a) for a in (1, 2, 3))
    at = dated(4, asked).drop(columns="y")
    found = pata.Table(table, **LOG).predict(at)
    expected = pata.Table(joined(table), **LOG).predict(joined(at))
    np.testing.assert_allclose(found[["y_mean", "y_sd"]], expected[["y_mean", "y_sd"]], atol=1e-6)


@pytest.mark.parametrize(("given", "asked"), [(None, [40, 41]), (9, [34, 35])])
def test_a_forecast_is_never_a_day_off_unasked(given, asked):
    def forecast(name):
        def named(frame):
            return frame.rename(columns={"t": name})

        table = pandas.concat(dated(4, range(9), a=a, first=a) for a in (1, 2, 3))
        return pata.Table(named(table), **LOG | {"time": name}).predict(
            named(dated(given or 4, asked).drop(columns="y")),
            given=given and named(dated(given, range(9), first=0.5)),
        )

    with pytest.raises(pata.PataError, match="stopwatch"):
        forecast("t")
    assert len(forecast("clock")) == 2


def test_one_row_to_predict_may_have_a_date_and_shows_it():
    table = pata.Table(pandas.concat(dated(4, range(9, 20), a, a) for a in (1, 2, 3)), **LOG)
    found = table.predict({"a": 1, "date": "2024-03-05", "t": "09:00:00"})
    assert found.date.tolist() == ["2024-03-05"]
    assert found.y_mean.tolist() == table.predict({"a": 1, "t": "2024-03-05 09:00"}).y_mean.tolist()


@pytest.mark.parametrize("offset", ["", "+02:00"])
@pytest.mark.parametrize(
    "plan",
    [[0, 60, 120], ["0:00:00", "0:01:00", "0:02:00"], ["14:20:00", "14:21:00", "14:22:00"]],
    ids=["seconds", "a stopwatch", "times of day"],
)
def test_a_plan_without_dates_follows_a_stamped_log(plan, offset):
    def stamped(day, minutes, a):
        times = stamps(f"2024-03-{day} 14:00", np.multiply(minutes, 60), "%FT%T" + offset)
        return log(times, a=a).assign(y=np.exp(-np.array(minutes) / (9 + a)))

    table = pata.Table(pandas.concat(stamped(10 + a, range(30), a) for a in (1, 2, 4)), **LOG)
    given, at = stamped(20, range(20), 3), stamped(20, [20, 21, 22], 3).drop(columns="y")
    found, expected = (table.predict(own, given=given).y_mean for own in (at.assign(t=plan), at))
    np.testing.assert_allclose(found, expected)


def test_a_plan_is_not_put_at_another_time_unannounced():
    table = pata.Table(
        pandas.concat(dated(4, 9 + np.arange(20) / 60, a, a) for a in (1, 2, 3)), **LOG
    )
    given = dated(9, 22 + np.arange(9) / 60, first=0.5)
    plans = (["0:00:00", "0:01:00"], ["22:09:00", "22:10:00"])
    found, expected = (table.predict({"a": [1, 1], "t": t}, given=given).y_mean for t in plans)
    np.testing.assert_allclose(found, expected)
    with pytest.warns(pata.DataWarning, match="counts as seconds"):
        table.predict({"a": [1, 1], "t": [0, 1]}, given=given)
    with pytest.warns(pata.DataWarning, match="long after"):
        table.predict(dated(20, [9, 9.02]).drop(columns="y"))


@pytest.mark.parametrize("is_stamped", [False, True])
def test_a_plan_in_milliseconds_is_pointed_out(is_stamped):
    seconds = np.arange(40) / 50
    times = stamps("2024-03-01", seconds, "%Y-%m-%d %H:%M:%S.%f") if is_stamped else seconds
    table = pata.Table(log(times, y=np.exp(-seconds)), **LOG)
    plan = log(seconds, y=[1, 0.98, *[None] * 38])
    table.predict(plan)
    with pytest.warns(pata.DataWarning, match="steps by 20, and the measured logs by 0.02"):
        table.predict(plan.assign(t=1000 * seconds))
