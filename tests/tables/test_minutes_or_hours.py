"""Times such as 1:30 and 1.30, whose first part may be minutes or hours."""

from contextlib import nullcontext
from datetime import time, timedelta

import openpyxl
import pandas
import pytest

import pata
from timed_logs import CURVE, LOG, log


def times_of(frame, name):
    return pata.Table(frame, **CURVE | {"inputs": [name]}).tasks[0].data.x[:, 0].tolist()


@pytest.mark.parametrize("last", [20, 24, 50])
@pytest.mark.parametrize("role", ["inputs", "config"])
@pytest.mark.parametrize("name", ["t (mm:ss)", "t (min)"])
def test_minutes_that_a_workbook_took_for_hours_are_pointed_out(tmp_path, name, role, last):
    book = openpyxl.Workbook()
    for row in [("a", name, "y"), *((1, timedelta(hours=h), h) for h in (2, 5, last))]:
        book.active.append(row)
    book.save(tmp_path / "a.xlsx")
    with pytest.warns(pata.DataWarning, match="headed as minutes"):
        pata.Table(tmp_path / "a.xlsx", **{"config": "a", "outputs": "y", role: [name]})


@pytest.mark.parametrize("step", [2, 10, 15, 30])
@pytest.mark.parametrize("name", ["Time", "Time (min)", "Elapsed (h)"])
@pytest.mark.parametrize("mark", ".,")
def test_a_point_for_a_colon_is_refused(name, step, mark):
    cells = [f"{t // 60}{mark}{t % 60:02}" for t in range(0, 1800, step)]
    frame = log(cells).rename(columns={"t": name})
    for roles in (CURVE | {"inputs": [name]}, LOG | {"time": name}):
        with pytest.raises(pata.PataError, match="a point for a colon"):
            pata.Table(frame, **roles)


@pytest.mark.parametrize(
    "times", [[0, 0.25, 0.5, 1, 1.5, 2, 3, 4], [0, 0.1, 0.2, 0.3, 0.4, 0.5, 1, 2], [0, 0.5, 1, 1.5]]
)
def test_a_plan_of_samples_has_true_decimals(times):
    frame = pandas.concat([log(times, a=a) for a in range(4)]).rename(columns={"t": "t (h)"})
    assert times_of(frame, "t (h)") == times


@pytest.mark.parametrize("end", [22, 23])
def test_the_next_systems_start_is_no_midnight(end):
    cells = [f"{minute:02}:00" for minute in range(end + 1)]
    with pytest.warns(pata.DataWarning, match="is ambiguous"):
        pata.Table(pandas.concat([log(cells, a=1), log(cells, a=2)]), **CURVE)


def test_under_seconds_a_clock_shows_minutes_and_seconds():
    frame = log(["00:00", "00:30", "12:00"]).rename(columns={"t": "t (s)"})
    assert times_of(frame, "t (s)") == [0, 30, 720]


@pytest.mark.parametrize("cells", [["1:15", "1:16.7", "1:17"], ["1/15", "1/16", "1/18"]])
def test_ratios_stay_labels(cells):
    with pytest.warns(pata.LabelWarning, match="write bare numbers"):
        table = pata.Table({"k": cells, "y": [1, 2, 3]}, config="k", outputs="y")
    assert [task.config["k"] for task in table.tasks] == cells


def test_durations_bound_a_column_of_them():
    rows = {"k": pandas.to_timedelta([2, 3, 5], "min"), "y": [1, 2, 3]}
    bounds = {"k": (timedelta(minutes=1), pandas.Timedelta("6 min"))}
    picks = pata.Table(rows, config="k", outputs="y").study(bounds=bounds).ask_batch(6)
    assert 60 <= min(own["k"] for own in picks) < 120 < 300 < max(own["k"] for own in picks) <= 360


@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.parametrize(
    "roles",
    [
        CURVE | {"inputs": "t (min)"},
        LOG | {"time": "t (min)"},
        {"config": "t (min)", "outputs": "y"},
    ],
)
def test_hours_beside_another_files_minutes_are_refused(roles, order):
    def table(*cells):
        files = [log(own, a=a) for a, own in enumerate(([20, 45, 90], cells))]
        files = [own.rename(columns={"t": "t (min)"}) for own in files]
        return pata.Table(files[::order], **roles)

    with pytest.raises(pata.PataError, match="may be hours or minutes"):
        table("0:20", "0:50", "1:30")
    assert len(table("20:30", "50:00", "70:00").tasks) >= 2


def test_a_time_to_predict_at_may_be_hours():
    frame = pandas.concat([log([0, 30, 60, 90], a=a) for a in (1, 2)])
    table = pata.Table(frame.rename(columns={"t": "t (min)"}), **CURVE | {"inputs": "t (min)"})
    with pytest.raises(pata.PataError, match="may be hours or minutes"):
        table.predict({"a": 1, "t (min)": "1:00"})
    assert table.predict({"a": 1, "t (min)": "60:00"}).y_mean.item() == pytest.approx(2, abs=0.1)


@pytest.mark.parametrize("cells", [[(1, 5), (1, 40)], [(2, 1), (3, 1)], [(1, 2, 2), (1, 5, 5)]])
def test_ratios_that_a_spreadsheet_took_for_times_are_pointed_out(cells):
    rows = {"k": [time(*own) for own in cells], "y": range(len(cells))}
    with pytest.warns(pata.DataWarning, match="if they are ratios"):
        pata.Table(rows, config="k", outputs="y")


@pytest.mark.parametrize("form", ["h:mm", "hh:mm", "mm:ss", "h:mm:ss"])
def test_a_workbooks_format_shows_seconds_that_were_taken_for_minutes(tmp_path, form):
    book = openpyxl.Workbook()
    for row in [("y", "t (mm:ss)"), (1, time(0, 15)), (2, time(0, 30))]:
        book.active.append(row)
        book.active.cell(book.active.max_row, 2).number_format = form
    book.save(tmp_path / "a.xlsx")
    with nullcontext() if "ss" in form else pytest.warns(pata.DataWarning, match="as minutes"):
        pata.Table(tmp_path / "a.xlsx", config="t (mm:ss)", outputs="y")


@pytest.mark.parametrize("hours", [(9, 10, 11, 12, 1, 2, 3, 4), (18, 20, 22, 7, 9)])
def test_a_curves_time_of_day_that_goes_back_is_pointed_out(hours):
    with pytest.warns(pata.DataWarning, match="the time goes back"):
        pata.Table(log([f"{hour}:00:00" for hour in hours]), **CURVE)


def test_one_long_step_does_not_make_a_morning_zero():
    curves = [log([f"{a + h}:00:00" for h in (0, 1, 2, 4, 12)], a=a) for a in (3, 4, 5, 6)]
    with pytest.warns(pata.DataWarning, match="start at different times"):
        pata.Table(pandas.concat(curves), **CURVE)


@pytest.mark.parametrize("parts", [[slice(3)], [slice(2), slice(2, 4)], [slice(2, 4), slice(2)]])
def test_a_short_time_beside_minutes_in_cells_is_refused(parts):
    rows = pandas.DataFrame({"t (min)": ["30 min", "45 min", "1:00", "1:15"], "y": range(4)})
    with pytest.raises(pata.PataError, match="may be hours or minutes"):
        pata.Table([rows[part] for part in parts], config="t (min)", outputs="y")


def test_a_point_for_a_colon_is_refused_in_a_setting():
    cells = [f"{m // 60}.{m % 60:02}" for m in range(45, 151, 15)]
    with pytest.raises(pata.PataError, match="a point for a colon"):
        pata.Table({"t (h)": cells, "y": range(8)}, config="t (h)", outputs="y")
    pata.Table({"t (h)": [1.2, 1.4, 2], "y": range(3)}, config="t (h)", outputs="y")


@pytest.mark.parametrize("order", [1, -1])
def test_another_logs_fractions_do_not_silently_make_hours_minutes(order):
    times = [f"05:{k:02}.0" for k in range(30)], [f"08:{k:02}" for k in range(30)]
    frames = [
        pandas.DataFrame({"t": own, "y": range(k, k + 30)})
        for k, own in zip((0, 40), times, strict=True)
    ]
    with pytest.warns(pata.DataWarning, match="'08:00' was read as mm:ss"):
        pata.Table(frames[::order], time="t", readings="y")


def test_a_countdown_is_no_log_that_is_listed_newest_first():
    frame = pandas.DataFrame({"Time remaining (min)": range(30, 0, -1), "y": range(30)})
    with pytest.raises(pata.PataError, match="seems to count down"):
        pata.Table(frame, time="Time remaining (min)", readings="y")


@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.parametrize(("bare", "fits"), [("{}:00", True), ("0:{:02}", False)])
def test_a_form_from_another_file_must_fit_the_steps(tmp_path, order, bare, fits):
    for k, (line, form) in enumerate([("", bare), ("kg,mm:ss,V\n", "{}:00")][::order]):
        rows = "".join(f"{k},{form.format(t)},{k + t}\n" for t in range(0, 60, 5))
        (tmp_path / f"{k}.csv").write_text(f"k,t,y\n{line}{rows}")
    with pytest.warns(pata.DataWarning) as caught:
        pata.Table(sorted(tmp_path.iterdir()), config="k", inputs="t", outputs="y")
    assert any("was read as mm:ss" in str(own.message) for own in caught) != fits


def test_a_setting_that_runs_through_midnight_is_pointed_out():
    with pytest.warns(pata.DataWarning, match="through midnight"):
        pata.Table(
            {"k": ["10:00 PM", "11:00 PM", "1:00 AM"], "y": range(3)}, config="k", outputs="y"
        )


def test_a_timer_may_count_up():
    pata.Table({"Timer": range(30), "y": range(30)}, time="Timer", readings="y")
