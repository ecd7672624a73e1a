"""One or two machines are validated on the ends of their logs."""

import numpy as np
import pandas
import pytest

import pata
from machines import heated, logged, rms, steps


def table_of(*logs):
    frames = [
        pandas.DataFrame({"t": log.times, "u": log.controls[:, 0], "y": log.readings[:, 0]})
        for log in logs
    ]
    return pata.Table(frames, time="t", controls="u", readings="y")


def heater(seed, rows=240):
    u = steps(seed, rows)
    return logged(heated(2, u), u, seed=seed)


def test_the_scores_are_those_of_a_fit_to_the_first_three_quarters():
    log = heater(0)
    t, y, u = log.times, log.readings[:, 0], log.controls[:, 0]
    task = pata.MetaGP().fit([pata.Recording(t[:180], y[:180], u[:180])]).task()
    mean = task.predict(pata.Recording(t, np.where(t < 180, y, np.nan), u))[0]
    validation = table_of(log).validate()
    scores = {method: own["log_end"] for method, own in validation.scores.items()}
    assert validation.held_out == "ends"
    assert scores["model"]["rmse"] == pytest.approx(rms(mean[180:, 0] - y[180:]), rel=1e-3)
    assert scores["last_reading"]["rmse"] == pytest.approx(rms(y[179] - y[180:]))
    assert "No new system was tested" in str(validation)


def test_a_change_in_the_last_quarter_is_not_learned_beforehand():
    u = steps(0, 240)
    y = heated(2, np.where(np.arange(240) < 205, u, -u))
    with pytest.warns(pata.ValidationWarning) as caught:
        table_of(logged(y, u)).validate()
    assert any("overconfident at log-end" in str(own.message) for own in caught)


def test_the_report_says_what_was_held_out(tmp_path):
    pata.report.write(table_of(heater(1, 120), heater(2, 50)), tmp_path / "page.html")
    text = (tmp_path / "page.html").read_text(encoding="utf-8")
    assert "On the ends of the logs, which it had not seen" in text
    assert "Predictions against measurements" in text


def test_a_short_log_is_refused():
    with pytest.raises(pata.PataError, match="validation needs at least 3"):
        table_of(heater(0, 50)).validate()
