"""Logs as they come: begun in mid-run, with glitches, or without the answer in them."""

from contextlib import nullcontext

import numpy as np
import pytest
from scipy import signal

import pata
from machines import CONFIGS, GAINS, forecast, heated, heater_logs, lag, logged, rms, steps
from pata.models.recordings._candidates import candidates_for

NEW = {"gain": 1.7}


@pytest.fixture(scope="module")
def heater():
    return pata.MetaGP().fit(heater_logs(), CONFIGS)


@pytest.mark.parametrize("given", [1, 5, 20])
def test_a_model_of_cold_starts_forecasts_a_warm_machine(heater, given):
    for seed in range(4):
        u = steps(seed + 10, 160, hold=20)
        errors, sds = forecast(heater.task(NEW), heated(1.7, u)[70:], u[70:], given)
        assert (np.abs(errors) < 3 * sds).all()
        assert rms(errors) < (0.02 if given > 1 else 0.1)


def test_glitches_are_listed_and_do_no_harm(heater, tmp_path):
    logs = heater_logs()
    for task, rows in ((1, [40]), (3, [60, 61])):
        y = logs[task].readings.copy()
        y[rows] = -999
        logs[task] = pata.Recording(logs[task].times, y, logs[task].controls)
    with pytest.warns(pata.FitWarning, match=r"glitches.*tasks\[1\].readings\[40, 0\] = -999"):
        pata.MetaGP().fit(logs, CONFIGS).save(tmp_path / "model")
    model, u = pata.MetaGP.load(tmp_path / "model"), steps(9, 100)
    cells = [(cell["task"], cell["row"]) for cell in model.findings["weighed_down"]]
    assert cells == [(1, 40), (3, 60), (3, 61)]
    assert rms(forecast(model.task(NEW), heated(1.7, u), u, 5)[0]) < 0.01


@pytest.mark.parametrize(
    ("code", "count"), [(9.9e37, 12), (-127, 12), *((-9999, n) for n in range(1, 6))]
)
def test_the_code_of_an_open_sensor_is_a_gap(code, count):
    times, generator = np.arange(120.0), np.random.default_rng(0)
    truth = 120 - 100 * np.exp(-times / 40)
    readings = truth + 0.05 * generator.normal(size=120)
    readings[50 : 50 + count] = code
    with pytest.warns(pata.FitWarning, match=r"glitches.*readings\[50, 0\]"):
        task = pata.MetaGP().fit([pata.Recording(times[:100], readings[:100])]).task()
    plan = pata.Recording(times[70:], np.where(times < 100, readings, np.nan)[70:])
    np.testing.assert_allclose(task.predict(plan).mean[:, 0], truth[70:], atol=0.3)


@pytest.mark.parametrize("code", [-9999, -6999, 7999, -99.9])
def test_a_code_among_the_controls_is_pointed_out(code):
    u = steps(0, 100)
    with pytest.warns(pata.FitWarning) as caught:
        pata.MetaGP().fit([logged(lag(u, 5), np.where(np.arange(100) == 40, code, u))])
    assert f"is {code} at the time 40" in str(caught[0].message)


@pytest.mark.parametrize("idle", [0.0, 3.0])
def test_the_level_of_a_machine_that_is_off_is_real(idle):
    speed = np.tile(np.repeat([1.0, 0.0], [30, 10]), 4)
    power = np.where(speed, 320 + 3 * np.random.default_rng(0).normal(size=160), idle)
    task = pata.MetaGP().fit([pata.Recording(np.arange(160.0), power, speed)]).task()
    plan = pata.Recording(np.arange(40.0), np.append(power[:20], [np.nan] * 20), speed[:40])
    assert abs(task.predict(plan).mean[-1, 0] - idle) < 10


@pytest.mark.parametrize("held", [5, 15])
def test_a_flat_stretch_without_a_cause_is_pointed_out(held):
    readings = 60 - 35 * np.exp(-np.arange(60) / 40)
    readings[30:38] = 850
    controls = np.random.default_rng(0).random(60 // held).repeat(held)
    with pytest.warns(pata.FitWarning) as given:
        pata.MetaGP().fit([pata.Recording(np.arange(60.0), readings, controls)])
    assert any("[30, 0] = 850 begins a stretch" in str(own.message) for own in given)


def test_the_answer_to_a_pulse_is_no_glitch():
    u = np.isin(np.arange(200), [50, 140]) * 1.0
    assert "weighed_down" not in pata.MetaGP().fit([logged(3 * u + lag(u, 2), u)]).findings


def test_controls_beyond_the_logs_widen_the_interval(heater):
    u = np.full(80, 0.9)
    usual = forecast(heater.task(NEW), heated(1.7, u), u, 2)[1]
    with pytest.warns(pata.PredictionWarning, match="reaches 2, and the logs only have"):
        errors, sds = forecast(heater.task(NEW), heated(1.7, 1.2 + 0 * u), 2 + 0 * u, 2)
    assert (np.abs(errors) < 2 * sds).all()  # though the heater saturates
    assert usual.max() < 0.05


def test_logs_of_a_closed_loop_do_not_vouch_for_a_step():
    def run(gain, start, rng):
        rows, state = [], start
        for _ in range(80):
            rows.append((reading := rng.normal(state, 0.005), -0.8 * reading))
            state = 0.95 * state + 0.05 * gain * rows[-1][1]
        return pata.Recording(np.arange(80), *np.transpose(rows))

    rng, u = np.random.default_rng(0), np.full(80, 0.4)
    logs = [run(gain, (-1) ** index, rng) for index, gain in enumerate(GAINS)]
    task = pata.MetaGP().fit(logs, CONFIGS).task(NEW)
    with pytest.warns(pata.PredictionWarning, match="cannot show the response"):
        errors, sds = forecast(task, 1.7 * lag(u, 19.5), u, 3)
    assert np.mean(np.abs(errors) < 2 * sds) > 0.85


def test_logs_of_one_sine_vouch_for_that_sine_alone():
    def respond(u):
        return signal.lfilter([0, 0.04], [1, -1.88, 0.92], u)

    sine, step = np.sin(0.06 * np.arange(900)), 0.5 * (np.arange(150) > 5)
    task = pata.MetaGP().fit([logged(respond(sine)[-400:], sine[-400:])]).task()
    assert forecast(task, respond(sine)[300:500], sine[300:500], 30)[1].mean() < 0.1
    with pytest.warns(pata.PredictionWarning, match="cannot show the response"):
        errors, sds = forecast(task, respond(step), step, 3)
    assert np.mean(np.abs(errors) < 2 * sds) > 0.85


def test_a_noisy_lag_has_no_hidden_state():
    controls = [steps(seed, 60, hold=5, low=-1) for seed in range(5)]
    logs = [
        logged(g * lag(u, 2 * g), u, 0.03, int(9 * g)) for g, u in zip(GAINS, controls, strict=True)
    ]
    assert pata.MetaGP().fit(logs, CONFIGS).findings["hidden_states"] == 0


def test_a_warm_log_identifies_its_system(heater):
    for seed in range(4):
        u = steps(seed + 20, 120)
        config, sd = heater.identify(logged(heated(1.7, u)[70:], u[70:], seed=seed))
        assert abs(config["gain"] - 1.7) < 3 * sd["gain"] < 1


@pytest.mark.filterwarnings("ignore:no control was found")
def test_a_constant_load_leaves_no_offset_and_keeps_the_limit(heater):
    def cost(y, u):
        return ((y - 21.5) ** 2).sum((1, 2)) + 0.05 * (np.diff(u, axis=1) ** 2).sum((1, 2))

    ends = []
    for limits, load in ((None, -0.08), ((None, 21.2), 0.05)):
        controller = pata.Controller(heater.task({"gain": 2}), cost, (0, 1), 15, limits)
        rng, applied, readings = np.random.default_rng(0), [], []
        for step in range(130):
            u = np.append(applied, 0)
            readings.append(
                heated(2, u + load * np.clip((np.arange(step + 1) - 40) / 30, 0, 1))[-1]
            )
            applied.append(controller.act([rng.normal(readings[-1], 0.01)])[0])
        ends.append(readings)
    assert np.mean(ends[0][-25:]) == pytest.approx(21.5, abs=0.01)
    assert max(ends[1]) < 21.21
    assert 21.1 < np.mean(ends[1][-25:]) < 21.2


def test_what_the_controls_did_in_an_outage_is_not_made_up(heater):
    u, kept = steps(5, 200, hold=6), np.r_[:60, 90:200]
    y = heated(1.7, u)
    log = pata.Recording(kept, np.where(kept < 110, y[kept], np.nan), u[kept])
    assert rms(heater.task(NEW).predict(log).mean[80:, 0] - y[110:]) < 0.01
    whole = pata.Recording(kept, logged(y, u).readings[kept], u[kept])
    assert heater.identify(whole).config["gain"] == pytest.approx(1.7, abs=0.05)


def test_an_unstable_plant_that_was_logged_under_control_stays_unstable():
    plant = signal.cont2discrete(
        [*map(np.array, ([[0, 1], [100, -1]], [[0], [50]], [[1, 0]], [[0]]))], 0.01
    )
    rng, state, rows = np.random.default_rng(0), np.zeros(2), [(0, 0)]
    for goal in steps(0, 600, hold=40, low=-0.3, high=0.3):
        reading = rng.normal(state[0], 0.001)
        rows.append((reading, 8 * (goal - reading) - 50 * (reading - rows[-1][0])))
        state = plant[0] @ state + plant[1][:, 0] * rows[-1][1]
    model = pata.MetaGP().fit([pata.Recording(0.01 * np.arange(601), *np.transpose(rows))])
    poles = np.linalg.eigvals(model.task().linearize(0).A)
    assert np.abs(poles).max() == pytest.approx(1.1, abs=0.02)


def bouncing(config, seed, rows=150):
    """A pushed mass that falls onto a stiff floor, which the terms cannot express."""
    rng, heights = np.random.default_rng(seed), []
    height, speed, pushes = rng.uniform(0.2, 0.4), 0.0, rng.uniform(-3, 3, rows).repeat(10)[:rows]
    for push in pushes:
        heights.append(height)
        for _ in range(40):
            contact = max(-config["k"] * height - 2 * speed, 0) * (height < 0)
            speed += 5e-4 * ((push + contact) / config["m"] - 9.81)
            height += 5e-4 * speed
    return pata.Recording(0.02 * np.arange(rows), heights + rng.normal(0, 0.002, rows), pushes)


def test_identify_is_honest_where_tanh_units_lead(monkeypatch):
    def only_the_first_with_units(problem):
        return dict([next(own for own in candidates_for(problem).items() if "tanh" in own[0])])

    monkeypatch.setattr("pata.models.recordings._family.candidates_for", only_the_first_with_units)
    masses, springs = np.linspace(0.85, 1.55, 6), np.array([525, 425, 475, 375, 325, 575])
    configs = [{"m": m, "k": k} for m, k in zip(masses, springs, strict=True)]
    model = pata.MetaGP().fit([bouncing(c, i) for i, c in enumerate(configs)], configs)
    for seed, truth in enumerate([{"m": 1.2, "k": 380}, {"m": 1.1, "k": 460}], start=50):
        found, sd = model.identify(bouncing(truth, seed, 50))
        for name, value in truth.items():
            assert abs(found[name] - value) < min(3 * sd[name], value / 4)


@pytest.mark.parametrize("digits", [2, 1])
def test_a_closed_loop_is_noticed_though_the_logger_rounds(digits, tmp_path):
    rng, state, load, integral, rows = np.random.default_rng(0), 0.0, 0.0, 0.0, []
    for _ in range(600):
        reading, load = rng.normal(state, 0.03), 0.99 * load + rng.normal(0, 0.05)
        integral -= 0.1 * reading
        rows.append((reading, round(integral - 2 * reading, digits)))
        state += 0.1 * (rows[-1][1] + load - state)
    table = pata.Table(
        dict(zip("tyu", [np.arange(600), *np.transpose(rows)], strict=True)),
        time="t",
        controls="u",
        readings="y",
    )
    task = (model := pata.MetaGP().fit([table.tasks[0].data])).task()
    assert "cannot show how it responds" in model.describe()
    with pytest.warns(pata.PredictionWarning, match="cannot show the response to 'u'"):
        task.linearize(0)
    with pytest.warns(pata.PredictionWarning, match="cannot show the response to 'u'"):
        task.simulate([0.0], np.ones((1, 5, 1)))
    with pytest.warns(pata.ValidationWarning, match="these scores hold only for runs under"):
        table.validate()
    pata.report.write(table, tmp_path / "r.html")
    assert "cannot show the response to u" in (tmp_path / "r.html").read_text()


def test_a_control_that_never_varied_cannot_be_moved_unannounced():
    drift, u = np.random.default_rng(0).normal(0, 0.02, 200).cumsum(), np.full(200, 50.0)
    task = pata.MetaGP().fit([logged(drift, u)]).task()
    forecast(task, drift, u, 20)
    with pytest.warns(pata.PredictionWarning, match="reaches 55, and the logs only have 50 to 50"):
        forecast(task, drift, u + 5 * (np.arange(200) > 30), 20)


@pytest.mark.parametrize("gain", [0.3, 4.5, 7])
def test_a_system_far_outside_the_ranges_is_pointed_out(heater, gain):
    u = steps(3, 100)
    with pytest.warns(pata.PredictionWarning, match="may lie farther"):
        heater.identify(logged(heated(gain, u), u))


@pytest.mark.parametrize(("glitch", "load"), [(-20, 0), (2, 0), (0, 0.8)])
def test_a_controller_passes_over_a_glitch_and_follows_a_true_jump(heater, glitch, load):
    def cost(y, u):
        return ((y - 21.5) ** 2).sum((1, 2)) + 0.05 * (np.diff(u, axis=1) ** 2).sum((1, 2))

    controller = pata.Controller(heater.task({"gain": 2}), cost, (0, 1), 15)
    rng, applied, readings = np.random.default_rng(0), [], []
    with pytest.warns(pata.DataWarning, match="passed over a glitch") if glitch else nullcontext():
        for step in range(140):
            readings.append(heated(2, np.append(applied, 0))[-1] + load * (step >= 60))
            seen = rng.normal(readings[-1], 0.01) + glitch * (step == 60)
            applied.append(controller.act([seen])[0])
    assert np.abs(np.array(readings[120 if load else 60 :]) - 21.5).max() < 0.05
    assert controller.data.readings[60, 0] == pytest.approx(21.5 + glitch + load, abs=0.1)


def zone(seed, rows, delay):
    """From mid-run, with a gain of 3."""
    u = steps(seed, rows + 200, hold=23, low=30, high=70)
    return 25 + 3 * lag(lag(u, 40, delay), 4)[200:], u[200:]


@pytest.fixture(scope="module")
def late():
    return pata.MetaGP().fit([logged(*zone(0, 900, 45), noise=0.2)])


def test_a_long_dead_time_is_found_in_logs_that_start_in_mid_run(late):
    assert late.findings["delay"] == pytest.approx(46, abs=1.5)
    assert rms(forecast(late.task(), *zone(1, 300, 45), 100)[0]) < 0.15
    assert late.task().linearize(50).step(n=400)[1][0][-1] == pytest.approx(3, rel=0.01)


def test_a_controller_plans_past_the_dead_time(late):
    def cost(y, u):
        return ((y - 190) ** 2).sum((1, 2)) + 0.01 * (np.diff(u, axis=1) ** 2).sum((1, 2))

    with pytest.raises(pata.PataError, match=r"a control takes 4\d steps to act"):
        pata.Controller(late.task(), cost, (30, 70), horizon=30)
    controller, u = pata.Controller(late.task(), cost, (30, 70)), [50.0] * 500
    for _ in range(130):
        readings = 25 + 3 * lag(lag([*u, 0], 40, 45), 4)
        u.append(controller.act(readings[-1:])[0])
    assert readings[-20:] == pytest.approx(190, abs=0.5)
    assert readings[500:].min() > 174.9


@pytest.mark.parametrize("seed", [0, 1])
def test_a_drifting_sensor_is_no_integrator_of_the_machine(seed):
    y, u = zone(seed, 1000, 2)
    model = pata.MetaGP().fit([logged(y + np.linspace(-4, 0, 1000), u, noise=0.2)])
    assert "integrate" not in model.describe()
    assert model.task().linearize(50).step(n=5000)[1][0][-1] == pytest.approx(3, rel=0.05)


@pytest.mark.parametrize("row", [50, 150, 250])
def test_one_step_shows_the_dead_time_and_the_gain(row):
    u = np.where(np.arange(500) < row, 60.0, 70.0)
    model = pata.MetaGP().fit([logged(36 + 0.8 * lag(u - 60, 4, delay=8), u, noise=0.3)])
    assert model.findings["delay"] == pytest.approx(8, abs=1.5)
    assert model.task().linearize(65).step(n=100)[1][0][-1] == pytest.approx(0.8, rel=0.03)


def test_a_control_that_only_jitters_gets_no_delay_and_no_gain():
    y, u = zone(0, 600, 8)
    held = np.random.default_rng(5).normal(50, 0.05, len(u))
    model = pata.MetaGP().fit([logged(y, np.column_stack([u, held]), noise=0.2)])
    assert np.max(model.findings["delay"]) < 11
    assert "No known gain from control[1]" in model.describe()
    with pytest.warns(pata.PredictionWarning, match="which showed no effect"):
        model.task().linearize([50, 50])
