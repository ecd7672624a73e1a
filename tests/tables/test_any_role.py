"""The same cells get the same care as a setting, as a curve's input and as a log's time."""

import warnings

import pandas
import pytest

import pata

ROLES = {
    "config": {"config": ["k", "time"], "outputs": "y"},
    "input": {"config": "k", "inputs": "time", "outputs": "y"},
    "time": {"config": "k", "time": "time", "readings": "y"},
}
pytestmark = pytest.mark.filterwarnings("ignore:.*left out . lines? of units")


def frame(times, k=1):
    return pandas.DataFrame({"k": k, "time": times, "y": [k + n**0.5 for n in range(len(times))]})


def file(folder, times, k, unit=None):
    head, *rows = frame(times, k).to_csv(index=False).splitlines()
    (path := folder / f"{k}.csv").write_text(
        "\n".join([head, *[f"-,{unit},MPa"] * bool(unit), *rows])
    )
    return path


@pytest.mark.parametrize("role", ROLES)
@pytest.mark.parametrize("first", [["24h", "7d", "14d"], ["24h", "48h", "96h"], ["1wk", "2wk"]])
def test_m_beside_days_may_be_months(role, first):
    with pytest.raises(pata.PataError, match="'1m' may be minutes or months"):
        pata.Table(frame([*first, "1m", "3m"]), **ROLES[role])
    with pytest.raises(pata.PataError, match="'1m'"):
        pata.Table([frame(first), frame(["1m", "3m"], 2)], **ROLES[role])


def test_m_beside_hours_is_minutes():
    table = pata.Table(frame(["15m", "30m", "1h", "24h"]), **ROLES["config"])
    assert [task.config["time"] for task in table.tasks] == [15, 30, 60, 1440]


@pytest.mark.parametrize("role", ROLES)
@pytest.mark.parametrize("order", [1, -1])
def test_bare_seconds_beside_stated_minutes_are_pointed_out(tmp_path, role, order):
    stated = file(tmp_path, range(5, 60, 5), 1, "min")
    bare = file(tmp_path, range(300 if role == "config" else 10, 3600, 300), 2)
    with pytest.warns(pata.DataWarning, match="only one of them states a unit"):
        pata.Table([stated, bare][::order], **ROLES[role])
    pata.Table([stated, file(tmp_path, range(2, 90, 4), 3)][::order], **ROLES[role])


def test_bare_minutes_beside_cells_in_hours_are_pointed_out():
    with (
        pytest.warns(pata.DataWarning, match="far from the earlier runs"),
        pytest.warns(pata.DataWarning, match="only one of them states a unit"),
    ):
        pata.Table([frame(["0.5 h", "1 h", "2 h"]), frame([30, 60, 120], 2)], **ROLES["config"])


@pytest.mark.parametrize("role", ["input", "time"])
@pytest.mark.parametrize("form", ["{:02}{:02}", "{}.{:02}"])
def test_a_clock_without_colons_is_refused(role, form):
    times = [form.format(*divmod(minute, 60)) for minute in range(540, 780, 15)]
    with pytest.raises(pata.PataError, match="may be a time of day"):
        pata.Table(frame(times), **ROLES[role])


@pytest.mark.parametrize("order", [1, -1])
def test_any_file_may_state_the_unit_of_time(tmp_path, order):
    files = (
        file(tmp_path, [0, 10, 20], 1, "min"),
        file(tmp_path, ["0:00:00", "0:10:00", "0:20:00"], 2),
    )
    for task in pata.Table([*files][::order], **ROLES["input"]).tasks:
        assert task.data.x.ravel().tolist() == [0, 10, 20]


def test_a_curve_that_may_go_on_the_next_day_is_pointed_out():
    with pytest.warns(pata.DataWarning, match="row 4.*counts as earlier on the same day"):
        pata.Table(
            frame(["09:00:00", "10:00:00", "12:00:00", "16:00:00", "08:30:00"]), **ROLES["input"]
        )
    pata.Table(frame(["0:30:00", "1:00:00", "4:00:00"] * 2), **ROLES["input"])


@pytest.mark.parametrize(
    ("cells", "values"),
    [(["500 mPa·s", "12 Pa.s"], [500, 12_000]), (["80 °C", "100° C"], [80, 100])],
)
def test_more_spellings_of_units(cells, values):
    assert [t.config["time"] for t in pata.Table(frame(cells), **ROLES["config"]).tasks] == values


def test_a_decimal_comma_in_a_rule_is_named():
    table = pata.Table(frame(["1 h", "2 h", "3 h"]), **ROLES["config"])
    with pytest.raises(pata.PataError, match="has a comma in an amount"):
        table.study(constraints=["time <= 1,5 h"])


def test_curves_that_start_at_other_times_of_day_are_pointed_out():
    def runs(starts):
        times = ([f"{start + hour}:00:00" for hour in range(4)] for start in starts)
        return pandas.concat([frame(own, k) for k, own in enumerate(times)])

    with pytest.warns(pata.DataWarning, match="start at different times of day"):
        pata.Table(runs([8, 9, 10, 8]), **ROLES["input"])
    pata.Table(runs([8] * 5)[1:], **ROLES["input"])  # One has only missed its first reading.


@pytest.mark.parametrize("role", ROLES)
def test_durations_have_the_same_spellings_in_any_role(role):
    table = pata.Table(frame(["1:30 min", "0:30 h", "1h30", "95:00 min"]), **ROLES[role])
    data, seconds = table.tasks[0].data, [90, 1800, 5400, 5700]
    if role == "config":
        assert [task.config["time"] for task in table.tasks] == seconds
    else:
        assert (data.x.ravel() if role == "input" else data.times).tolist() == seconds


@pytest.mark.parametrize("letter", "DFHJL")
def test_whole_numbers_with_the_letter_of_a_unit_are_pointed_out(letter):
    with pytest.warns(pata.LabelWarning, match="put a space before the unit"):
        pata.Table(frame([f"{n}{letter}" for n in (5, 10, 20)]), **ROLES["config"])


@pytest.mark.parametrize(
    "titles",
    [
        ("MC (% wb)", "MC (% db)"),
        ("Moisture content (% w.b.)", "Moisture content (% d.b.)"),
        ("Speed unit:,km/h", "Speed unit:,mph"),
        ("Display mode,%MC", "Display mode,%DC"),
        ("Time zone: UTC", "Time zone: UTC+02:00"),
    ],
)
def test_titles_that_differ_in_a_basis_or_a_zone_are_pointed_out(tmp_path, titles):
    files = [file(tmp_path, [0, 10, 20], k) for k in (1, 2)]
    for path, title in zip(files, titles, strict=True):
        path.write_text(f"{title}\n{path.read_text()}")
    with pytest.warns(pata.DataWarning, match="is headed"):
        pata.Table(files, **ROLES["input"])


def test_a_single_day_that_the_times_do_not_show_is_refused():
    log = frame(["11:57:00", "11:58:00", "11:59:00", "12:10:00", "12:11:00"])
    with pytest.raises(pata.PataError, match="days are missing"):
        pata.Table(log.assign(DOY=[70, 70, 70, 71, 71]), **ROLES["time"])
    log = frame(["23:57:00", "23:58:00", "23:59:00", "00:00:00", "00:01:00"])
    pata.Table(log.assign(DOY=[70, 70, 70, 71, 71]), **ROLES["time"])


@pytest.mark.parametrize("role", ["input", "time"])
@pytest.mark.parametrize("factor", [60, 1000, 1 / 60])
def test_bare_times_on_another_scale_are_pointed_out(role, factor):
    with pytest.warns(pata.DataWarning, match="if their units differ"):
        pata.Table([frame(range(9)), frame([factor * t for t in range(9)], 2)], **ROLES[role])
    pata.Table([frame(range(600)), frame(range(0, 6000, 60), 2)], **ROLES[role])


@pytest.mark.parametrize("role", ROLES)
@pytest.mark.parametrize("clock", ["hh:mm", "h:mm"])
def test_a_clocks_unit_hides_no_other(tmp_path, role, clock):
    files = [
        file(tmp_path, ["0:15", "0:30", "1:00"], 1, clock),
        file(tmp_path, [15, 30, 60], 2, "min"),
        file(tmp_path, [0.25, 0.5, 1], 3, "h"),
    ]
    with pytest.raises(pata.PataError, match="is in h, but the earlier measurements are in min"):
        pata.Table(files, **ROLES[role])
    for order in (1, -1):
        tasks = pata.Table(files[:2][::order], **ROLES[role]).tasks
        times = [
            t.config["time"]
            if role == "config"
            else t.data.x[0, 0]
            if role == "input"
            else t.data.times[1]
            for t in tasks
        ]
        assert times[: len(times) // 2] == times[len(times) // 2 :]


@pytest.mark.parametrize(
    ("unit", "cells"),
    [("hr.min", ["00.45", "01.00"]), ("h.min", [0.45, 1]), ("hhmm", ["0045", "0100"])],
)
def test_hours_and_minutes_pass_for_no_number(tmp_path, unit, cells):
    path = file(tmp_path, cells, 1, unit)
    with pytest.raises(pata.PataError, match="would pass for a plain number"):
        pata.Table(path, **ROLES["config"])
    assert pata.Table(path, **ROLES["input"]).tasks[0].data.x.ravel().tolist() == [2700, 3600]


def test_a_short_time_after_a_file_of_bare_minutes_is_refused(tmp_path):
    files = [file(tmp_path, [10, 60], 1, "min"), file(tmp_path, ["0:45", "1:30"], 2, "min")]
    with pytest.raises(pata.PataError, match="may be hours or minutes"):
        pata.Table(files, **ROLES["config"])


def test_a_number_with_and_without_a_leading_zero_is_pointed_out(tmp_path):
    for files in (
        [file(tmp_path, ["06", "6", "10"], 1)],
        [file(tmp_path, ["06", "04"], 2), file(tmp_path, ["6", "10"], 3)],
    ):
        with pytest.warns(pata.LabelWarning, match="06 and 6 count as one number"):
            pata.Table(files, **ROLES["config"])


def test_durations_that_a_frame_has_as_dates_are_pointed_out():
    cells = ["08:00:00", "1900-01-01 06:00:00", "1900-01-02 00:00:00"]
    with pytest.warns(pata.LabelWarning, match="count as categories"):
        pata.Table(frame(cells), **ROLES["config"])


@pytest.mark.parametrize(
    "form",
    [
        "Temperatures in deg {0}\n{2}",
        "Temperatures in degrees {0}\n{2}",
        "Temperatures: °{0}\n{2}",
        "Degrees {1}\n{2}",
        "{2}\n\nSettings\nTemperature unit,°{0}\n",
    ],
)
def test_degrees_are_compared_however_they_are_spelt(tmp_path, form):
    files = [file(tmp_path, [0, 10, 20], k) for k in (1, 2)]
    for path, word in zip(files, ["Celsius", "Fahrenheit"], strict=True):
        path.write_text(form.format(word[0], word, path.read_text()))
    with pytest.warns(pata.DataWarning) as caught:
        pata.Table(files, **ROLES["input"])
    assert any("is headed" in str(own.message) for own in caught)


@pytest.mark.parametrize("role", ["input", "time"])
def test_a_packed_clock_may_have_fractions(tmp_path, role):
    seconds = [tick / 10 for tick in range(100, 1300)]
    cells = [f"10{58 + int(s // 60):02}{s % 60:05.2f}".replace("1060", "1100", 1) for s in seconds]
    data = pata.Table(file(tmp_path, cells, 1, "hhmmss.ss"), **ROLES[role]).tasks[0].data
    times = data.times if role == "time" else data.x.ravel()
    assert times - 39_480 == pytest.approx(seconds)
    with pytest.raises(pata.PataError, match="may be a time of day"):
        pata.Table(file(tmp_path, cells, 1), **ROLES[role])
    with pytest.raises(pata.PataError, match="is no time as hhmmss"):
        pata.Table(file(tmp_path, [105810, 105875], 1, "hhmmss"), **ROLES[role])


@pytest.mark.parametrize(
    "form", ["Drag in {0},Tank,2\n{1}", "Drag: {0}\n{1}", "{1}\nAll forces in {0}.\n"]
)
@pytest.mark.parametrize("units", [("N", "lbf"), ("newtons", "pounds"), ("kn", "m/s")])
def test_units_are_compared_wherever_a_note_has_them(tmp_path, form, units):
    files = [file(tmp_path, [0, 10, 20], k) for k in (1, 2)]
    for path, unit in zip(files, units, strict=True):
        path.write_text(form.format(unit, path.read_text()))
    with pytest.warns(pata.DataWarning) as caught:
        pata.Table(files, **ROLES["input"])
    assert any("is headed" in str(own.message) for own in caught)


def test_bare_numbers_under_an_unknown_unit_are_not_taken_for_the_cells():
    frames = [
        pandas.DataFrame({"v (fps)": own, "y": [1, 2]}) for own in (["1 m/s", "2 m/s"], [3, 4])
    ]
    with pytest.raises(pata.PataError, match="3 needs its unit"):
        pata.Table(frames, config=["v (fps)"], outputs="y")


def test_amounts_may_have_two_units():
    for cells, values in [
        (["5 ft 6 in", "6 ft", "7 ft 1.5 in"], [66, 72, 85.5]),
        (["12 oz", "1 lb 4 oz", "2 lb"], [12, 20, 32]),
    ]:
        tasks = pata.Table(frame(cells), **ROLES["config"]).tasks
        assert [task.config["time"] for task in tasks] == values
    with pytest.warns(pata.LabelWarning, match="count as categories"):
        pata.Table(frame(["5' 6\"", "6' 0\"", "7' 1\""]), **ROLES["config"])


def test_dates_with_dots_that_may_begin_with_the_year_are_pointed_out():
    logs = [frame([f"24.03.{day} 09:0{m}:00" for m in range(5)], day) for day in (14, 15)]
    with pytest.warns(pata.DataWarning, match="counts as of another year"):
        pata.Table(logs, **ROLES["time"])
    later = pata.Table(logs, dates="year-first", **ROLES["time"]).tasks[1]
    assert later.data.times[0] == 86_400


def test_bare_days_beside_stated_hours_are_pointed_out(tmp_path):
    files = [file(tmp_path, range(0, 169, 12), 1, "h"), file(tmp_path, range(11), 2)]
    with pytest.warns(pata.DataWarning, match="only one of them states a unit"):
        pata.Table(files, **ROLES["input"])


@pytest.mark.parametrize("name", ["Ferm day", "Days"])
def test_a_count_of_days_beside_times_of_day_is_not_ignored(name):
    log = frame(["07:00:00", "12:00:00", "17:00:00"] * 3).assign(**{name: sorted([1, 2, 3] * 3)})
    with pytest.raises(pata.PataError, match="the day changes"):
        pata.Table(log, **ROLES["time"])
    assert len(pata.Table(log, task=name, **ROLES["time"]).tasks) == 3


@pytest.mark.parametrize(("form", "step"), [("{}:00:00", 2), ("{}:00.0", 5)])
def test_a_curves_clock_that_runs_over_from_zero_is_refused(form, step):
    times = [form.format(t % (12 * step)) for t in range(0, 30 * step, step)]
    with pytest.raises(pata.PataError, match="seems to pass zero"):
        pata.Table(frame(times), **ROLES["input"])


def test_times_of_day_in_a_stated_unit_are_read_on_through_midnight(tmp_path):
    times = [f"{hour % 24:02}:00" for hour in range(8, 60, 2)]
    (task,) = pata.Table(file(tmp_path, times, 1, "h"), **ROLES["time"]).tasks
    assert task.data.times.tolist() == [*range(8, 60, 2)]


@pytest.mark.parametrize("role", [{"inputs": "Date"}, {"inputs": "Hour"}, {"time": "Hour"}])
def test_whole_hours_beside_dates_are_not_lost_silently(role):
    rows = [(1, f"2024-03-0{day}", hour, day + hour) for day in (1, 2) for hour in range(0, 24, 2)]
    roles = role | {"readings" if "time" in role else "outputs": "y"}
    with pytest.warns(pata.DataWarning, match="which does not count"):
        pata.Table(pandas.DataFrame(rows, columns=["k", "Date", "Hour", "y"]), config="k", **roles)


def test_hours_of_light_and_dark_are_not_added_up():
    with warnings.catch_warnings(action="ignore", category=pata.LabelWarning):
        table = pata.Table(frame(["8h 16h", "12h 12h", "16h 8h"]), **ROLES["config"])
    assert [task.config["time"] for task in table.tasks] == ["8h 16h", "12h 12h", "16h 8h"]


def test_a_short_plan_whose_time_never_advances_is_refused():
    log = frame([f"2024-03-01 08:{row // 6:02}" for row in range(60)]).assign(u=[0, 1, 1] * 20)
    table = pata.Table(log, controls="u", **ROLES["time"])
    with pytest.raises(pata.PataError, match="never advances"):
        table.predict({"k": [1] * 4, "time": ["2024-03-01 08:10"] * 4, "u": [1] * 4})


def test_a_later_files_dates_that_rise_only_in_another_order_are_pointed_out():
    first = frame(["06/01/2025", "20/02/2025", "15/04/2025"])
    with pytest.warns(pata.DataWarning, match="rise only if month-first"):
        pata.Table(
            [first, frame(["1/6/2025", "2/3/2025", "3/3/2025", "4/7/2025"], 2)], **ROLES["input"]
        )


def test_a_plan_from_zero_within_a_log_over_midnight_is_pointed_out():
    stamps = pandas.date_range("2025-03-04 23:58", periods=80, freq="2s")
    log = frame(stamps.strftime("%H:%M:%S")).assign(Date=stamps.strftime("%Y-%m-%d"), u=[0, 1] * 40)
    plan = {"k": [1, 1], "time": ["0:00:00", "0:00:02"], "u": [1, 1]}
    with pytest.warns(pata.PataWarning) as caught:
        pata.Table(log, controls="u", **ROLES["time"]).predict(plan)
    assert any("begins at midnight, within the log" in str(own.message) for own in caught)


def test_an_earlier_files_unit_does_not_settle_a_short_clock(tmp_path):
    files = [file(tmp_path, [15, 30, 60], 1, "min"), file(tmp_path, ["00:15", "00:30", "01:00"], 2)]
    with pytest.warns(pata.DataWarning, match="was read as hours and minutes"):
        table = pata.Table(files, **ROLES["input"])
    assert table.tasks[1].data.x.ravel().tolist() == [15, 30, 60]
