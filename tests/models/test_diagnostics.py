"""Responses and residuals of recordings, against known linear systems, and in the report."""

import base64
import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import signal

import pata
from pata.models import Fit
from pata.models.recordings._diagnostics import residuals, responses
from pata.models.recordings._linearisation import OperatingPoint
from pata.models.recordings._units import Delay
from pata.support import NumericalError
from pata.tasks import Family
from pata.tasks._runs import Runs

STEP, ROWS = 0.1, 400
# y' = 3 u(t - 0.2) - 1.5 y, sampled exactly
POLE = np.exp(-1.5 * STEP)
TRUTH = signal.dlti([2 * (1 - POLE)], [1, -POLE, 0, 0], dt=STEP)


def log_of(seed=0, rows=ROWS, gain=1.0):
    rng = np.random.default_rng(seed)
    control = 5 * rng.normal(size=rows // 5).repeat(5)
    reading = 20 + gain * TRUTH.output(control, None)[1][:, 0] + 0.2 * rng.normal(size=rows)
    return pata.Recording(STEP * np.arange(rows), reading, control)


@pytest.fixture(scope="module")
def fitted():
    return pata.MetaGP(hidden_states=0, delay=0.2).fit([log_of()])._require_fitted()


@pytest.fixture(scope="module")
def found(fitted):
    return fitted.diagnostics([log_of()])


def assert_within_narrow_band(curves, truth, width):
    mean, sd = curves.mean[:, 0, 0], curves.sd[:, 0, 0]
    assert (np.abs(mean - truth) <= 1.96 * sd + 1e-9).mean() > 0.9
    assert np.median(sd) < width


def outside(correlations):
    return np.mean(np.abs(correlations.values) > correlations.chance)


def test_the_true_responses_lie_within_the_bands(found):
    step, gain, phase, is_unstable = found.systems[0].response
    assert_within_narrow_band(step, TRUTH.output(np.ones(len(step.x)), None)[1][:, 0], 0.02)
    truth = TRUTH.freqresp(2 * np.pi * STEP * gain.x)[1]
    assert_within_narrow_band(gain, np.abs(truth), 0.02)
    assert_within_narrow_band(phase, np.degrees(np.unwrap(np.angle(truth))), 1)
    assert_allclose(gain.x[[0, -1]], [1 / (STEP * (ROWS - 1)), 0.5 / STEP], rtol=0.05)
    assert_allclose(found.control, np.median(log_of().controls))
    assert not is_unstable


def test_the_curves_and_their_bands_are_those_of_drawn_linear_models(fitted):
    dynamics = replace(
        fitted.dynamics, equations=replace(fitted.dynamics.equations, delay=Delay((0.23,)))
    )
    member, control = dynamics.known_member(0), np.ones(1)
    ((step, gain, phase, _),) = responses(dynamics, [member], control, 40.0, 4.0)

    def linear(weights):
        scaled = dynamics.equations.units.scaled_controls(control)
        own = OperatingPoint.under(dynamics, replace(member, mean=weights), scaled).system()
        turns = np.exp(2j * np.pi * STEP * gain.x)[:, None, None] * np.eye(len(own.A))
        values = (own.C @ np.linalg.inv(turns - own.A) @ own.B + own.D).ravel()
        degrees = np.degrees(np.unwrap(np.angle(values)))
        return own.output(np.ones(len(step.x)), None)[1][:, 0], np.abs(values), degrees

    draws = np.random.default_rng(0).multivariate_normal(member.mean, member.covariance, 60)
    each = zip((step, gain, phase), linear(member.mean), *map(linear, draws), strict=True)
    for curves, centre, *drawn in each:
        assert_allclose(curves.mean.ravel(), centre, atol=1e-6)
        assert_allclose(curves.sd.ravel(), 2 * np.std(drawn, axis=0), rtol=0.3, atol=1e-9)


def test_white_residuals_are_chance_and_those_of_a_wrong_model_are_not(fitted, found):
    own, with_controls = found.systems[0].residuals
    assert max(outside(own), outside(with_controls)) < 0.1
    assert_allclose(own.chance.ravel(), 2.576 / np.sqrt(ROWS - own.lags / STEP))
    own, with_controls = fitted.diagnostics([log_of(1, gain=1.3)]).systems[0].residuals
    assert min(outside(own), outside(with_controls)) > 0.15
    assert with_controls.lags[with_controls.values.argmax()] > 0


def test_an_outage_gives_the_residuals_of_two_logs(fitted):
    log = log_of()
    whole, before, after = (
        pata.Recording(log.times[rows], log.readings[rows], log.controls[rows])
        for rows in (np.r_[:150, 250:ROWS], np.r_[:150], np.r_[250:ROWS])
    )
    found = fitted.diagnostics([whole]).systems[0].residuals
    expected = fitted.diagnostics([Runs([before, after])]).systems[0].residuals
    assert_allclose(found.own.values, expected.own.values)
    assert outside(found.own) < 0.1


def test_lost_rows_and_gaps_make_no_pairs(fitted):
    log, kept = log_of(), np.arange(ROWS) % 4 < 3
    readings = np.where(np.arange(ROWS) % 2, np.nan, log.readings[:, 0])
    holey = pata.Recording(log.times[kept], readings[kept], log.controls[kept])
    own = residuals(fitted.dynamics, fitted.dynamics.known_member(0), holey).own
    assert np.isnan(own.values[::2]).all()
    assert np.isfinite(own.values[1::2]).all()


def test_a_user_s_own_model_has_none():
    assert Fit(object(), Family([log_of()], None, None)).diagnostics() is None


def study_of(*logs):
    study = pata.Study(pata.Space({"size": (0, 1)}), model=pata.MetaGP(hidden_states=0, delay=0.2))
    for place, log in enumerate(logs):
        study.tell({"size": place / 2}, log)
    return study


def report_of(study, folder):
    """The page, and its pictures by their descriptions."""
    pata.report.write(study, folder / "page.html")
    text = (folder / "page.html").read_text("utf-8")
    pictures = re.findall('alt="(.*?)".*?base64,(.*?)"', text)
    return text, {name: base64.b64decode(picture).decode() for name, picture in pictures}


def test_the_page_shows_all_three_and_names_stay_text(tmp_path):
    log, control, reading = log_of(rows=80), "<b>$u^$", "$\\y$ & co"
    frames = (
        pd.DataFrame({reading: log.readings[:, 0]}),
        pd.DataFrame({control: log.controls[:, 0]}),
    )
    text, pictures = report_of(study_of(pata.Recording(log.times, *frames)), tmp_path)
    assert f"&lt;b&gt;$u^$ = {np.median(log.controls):.4g}." in text
    assert control not in text
    for start in ("The step response", "The gain and the phase", "The correlations"):
        (picture,) = (own for name, own in pictures.items() if name.startswith(start))
        assert "&lt;b&gt;$u^$" in picture
        assert "$\\y$ &amp; co" in picture


def test_without_controls_there_is_only_the_autocorrelation(tmp_path):
    times = STEP * np.arange(60)
    log = pata.Recording(times, np.random.default_rng(0).normal(np.exp(-times), 0.01))
    text, pictures = report_of(study_of(log), tmp_path)
    assert "with themselves" in pictures["The correlations of the residuals"]
    assert "steady state" not in text
    assert "positive lags" not in text


def test_without_a_steady_state_the_page_says_so(tmp_path, monkeypatch):
    def under(*_):
        raise NumericalError("no steady state")

    monkeypatch.setattr(OperatingPoint, "under", under)
    text, pictures = report_of(study_of(log_of(rows=80)), tmp_path)
    assert "has no steady state" in text
    assert "Step response" not in text
    assert "The correlations of the residuals" in pictures
