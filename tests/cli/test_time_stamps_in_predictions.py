"""A moment has one time in a study's tables, in `given` and in `at`, and comes back as written."""

import json
from datetime import datetime, timedelta

import numpy as np
import pandas
import pytest

import pata
from pata.cli._main import main
from pata.tasks import runs_of

pytestmark = pytest.mark.usefixtures("own_folder")
LOG = {"config": "a", "time": "t", "readings": "y"}
CURVE = {"config": "a", "inputs": "t", "outputs": "y"}


def written(form, start="2024-03-01 23:59:45"):
    first = datetime.fromisoformat(start)
    return lambda seconds: [f"{first + timedelta(seconds=int(s)):{form}}" for s in seconds]


ISO, DOTS = written("%Y-%m-%dT%H:%M:%S"), written("%d.%m.%Y %H:%M:%S")


def epoch(seconds):
    return 1709337585 + np.asarray(seconds)


def lapse(seconds):
    return [f"{s // 3600}:{s // 60 % 60:02}:{s % 60:02}" for s in seconds]


def decay(a, seconds, clock):
    noise = np.random.default_rng(len(seconds)).normal(0, 0.002, len(seconds))
    return pandas.DataFrame({"a": a, "t": clock(seconds), "y": np.exp(-a * seconds / 10) + noise})


def decays(clock, rows=30):
    return pandas.concat([decay(a, np.arange(rows), clock) for a in (0.5, 1.0, 1.5, 2.0)])


def printed(capsys, line):
    assert main(line.split()) == 0, capsys.readouterr().err
    return capsys.readouterr().out


@pytest.fixture(scope="module")
def logs():
    model = pata.MetaGP(hidden_states=0)
    return pata.Table(decays(written("%Y-%m-%d %H:%M:%S", "2024-05-05")), **LOG, model=model)


@pytest.mark.parametrize("clock", [ISO, DOTS, epoch, lapse, written("%H:%M:%S"), np.asarray])
@pytest.mark.parametrize("asked", [[30, 31, 40], [4, 5, 6]])
def test_a_plan_is_on_the_clock_of_the_given_log(logs, clock, asked):
    given, at = decay(1.2, np.arange(5), clock), {"a": 1.2, "t": clock(asked)}
    found = logs.predict(at, given=given)
    np.testing.assert_allclose(found.y_mean, np.exp(-0.12 * np.array(asked)), atol=0.02)
    assert found.t.tolist() == list(at["t"])


def test_a_tables_own_log_is_read_at_any_of_its_moments(logs):
    moments = pandas.to_datetime("2024-05-05") + pandas.to_timedelta([1, 2, 10], unit="s")
    found = logs.predict(pandas.DataFrame({"a": 1.0}, index=moments.rename("t")))
    np.testing.assert_allclose(found.y_mean, np.exp([-0.1, -0.2, -1]), atol=0.01)
    pandas.testing.assert_index_equal(
        pandas.Index(found.t), moments, exact=False, check_names=False
    )


def test_stamps_and_numbers_are_not_compared(logs):
    with pytest.raises(pata.PataError, match="cannot be compared"):
        logs.predict({"a": 1.2, "t": ISO([30, 31])}, given=decay(1.2, np.arange(5), epoch))


def test_a_study_file_keeps_its_origin_and_the_order_of_its_dates():
    def day(date):
        return decay(1.0, np.arange(12), written("%d/%m/%Y %H:%M:%S", date))

    study = pata.Table(day("2024-03-13"), **LOG).study(path="s.pata", bounds={"a": (0, 3)})
    day("2024-04-02").assign(a=2.0).to_csv("later.csv", index=False)
    assert main(["tell", "s.pata", "later.csv"]) == 0
    assert [runs_of(task.data)[0].times[0] for task in study.tasks] == [0, 20 * 86400]


@pytest.mark.parametrize(
    "clock", [lapse, DOTS, written("%Y-%m-%dT%H:%M:%S+02:00"), written("%Y%m%d%H%M%S"), epoch]
)
def test_a_curve_over_time_is_predicted_as_one_over_seconds(clock, capsys):
    seconds = np.array([3, 17, 20])
    expected = pata.Table(decays(np.asarray, 21), **CURVE).predict({"a": 1.2, "t": seconds})
    pata.Table(decays(clock, 21), **CURVE).study(path="s.pata")
    pandas.DataFrame({"a": 1.2, "t": clock(seconds)}).to_csv("at.csv", index=False)
    rows = json.loads(printed(capsys, "predict s.pata --at at.csv --json"))["predictions"]
    assert [row["t"] for row in rows] == list(clock(seconds))
    np.testing.assert_allclose([row["y_mean"] for row in rows], expected.y_mean, atol=1e-4)
    grid = printed(capsys, "predict s.pata --at a=1.2")
    assert all(f" {text} " in grid for text in clock(range(21)))


def stored(frame, roles):
    frame.to_csv("log.csv", index=False)
    pata.Table("log.csv", **roles).study(path="s.pata", bounds={"a": (0, 5)})


@pytest.mark.parametrize("shared", [1, 2])
def test_a_rolling_export_of_times_of_day_goes_on_after_midnight(capsys, shared):
    whole = decay(0.001, np.arange(12) * 600, written("%H:%M:%S", "2024-03-01 23:00"))
    stored(whole[:9], LOG)
    whole[9 - shared :].to_csv("log.csv", index=False)
    printed(capsys, "tell s.pata log.csv --keep")
    [task] = pata.Study.open("s.pata").tasks
    assert np.diff(task.data.times).tolist() == [600] * 11


def test_a_told_file_may_not_change_what_earlier_times_mean(capsys):
    def local(start, rows, step, a):
        moments = pandas.date_range(start, periods=rows, freq=step, tz="Europe/Berlin")
        return pandas.DataFrame({"a": a, "t": moments.strftime("%F %T"), "y": np.arange(rows) + a})

    local("2024-03-31 01:00", 7, "30min", 2).to_csv("night.csv", index=False)
    stored(local("2024-03-28 12:00", 4, "48h", 1), CURVE)
    assert main(["tell", "s.pata", "night.csv"]) != 0
    assert "earlier stamps were read without" in capsys.readouterr().err


def test_minutes_may_not_follow_what_was_taken_for_hours(capsys):
    frame = pandas.DataFrame({"a": 1, "t": ["0:00", "20:00", "40:00", "1:00:00"], "y": range(4)})
    with pytest.warns(pata.DataWarning, match="ambiguous"):
        stored(frame[:3], CURVE)
    frame.to_csv("longer.csv", index=False)
    assert main(["tell", "s.pata", "longer.csv"]) != 0
    assert "were read as hours and minutes" in capsys.readouterr().err


@pytest.mark.parametrize("has_date", [True, False])
def test_a_plan_of_times_of_day_follows_a_log_with_a_column_of_dates(has_date):
    def split(frame):
        return pandas.concat(
            [frame.t.str[:10].rename("date"), frame.assign(t=frame.t.str[11:])], axis=1
        )[["a", "date", "t", "y"]]

    model = pata.MetaGP(hidden_states=0)
    table = pata.Table(split(decays(written("%F %T", "2024-01-05 09:00"))), **LOG, model=model)
    whole = split(decay(1.2, np.array([0, 1, 2, 3, 4, 20, 21]), written("%F %T")))
    at = whole[5:].drop(columns=["y", *["date"] * (not has_date)])
    found = table.predict(at, given=whole[:5])
    np.testing.assert_allclose(found.y_mean, np.exp([-2.4, -2.52]), atol=0.02)
