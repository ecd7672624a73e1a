"""Families of logs with a hidden state, noise, gaps and delay."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.signal import lfilter

import pata
from families import CONFIGS, SPACE, UNSEEN, first_readings, fit, log_of, logged, rmse, started


@pytest.fixture(scope="module")
def model():
    return fit(log_of)


def forecast_error(task, config=UNSEEN, **options):
    log, truth = logged(config, 77, **options)
    return rmse(task.predict(first_readings(log)).mean[20:], truth[20:]) / truth.std()


def test_forecasts_of_a_new_system_are_close_and_honest(model):
    inside = []
    for seed in range(6):
        log, truth = logged(UNSEEN, seed)
        mean, variance = model.task(UNSEEN).predict(first_readings(log))
        assert rmse(mean, truth) < 0.02
        inside.append((mean - log.readings) ** 2 < 3.84 * variance)
    assert 0.9 < np.mean(inside) < 0.995


@pytest.mark.parametrize("delay", [0, 2])
def test_the_hidden_state_the_delay_and_the_noise_are_found(delay):
    logs = [logged(c, seed, delay=delay, noise=0.02)[0] for seed, c in enumerate(CONFIGS)]
    model = pata.MetaGP().fit(logs, CONFIGS)
    assert model.findings["hidden_states"] == 1
    assert model.findings["delay"] == pytest.approx(0.15 * delay, abs=0.04)
    assert model.findings["noise"] == pytest.approx([0.02], rel=0.2)
    assert forecast_error(model.task(UNSEEN), delay=delay) < 0.1


def test_what_the_user_fixes_stays():
    findings = fit(log_of, hidden_states=2, delay=0.15, noise=0.05).findings
    assert findings == {"hidden_states": 2, "delay": 0.15, "noise": [pytest.approx(0.05)]}


def test_gaps_are_filled_at_uneven_times(model):
    log, truth = logged(UNSEEN, 5, jitter=0.4)
    gaps = np.random.default_rng(0).random(truth.shape) < 0.5
    holey = pata.Recording(
        log.times, np.where(gaps, np.nan, log.readings), log.controls, angles=[0]
    )
    assert rmse(model.task().predict(holey).mean, truth) < 0.01


def test_units_and_the_clock_s_origin_do_not_matter(model):
    def changed(log):
        return pata.Recording(1e3 * log.times + 5e6, log.readings, 40 * log.controls, angles=[0])

    log = first_readings(log_of(UNSEEN))
    other = fit(lambda config: changed(log_of(config))).task(UNSEEN).predict(changed(log))
    assert_allclose(other.mean, model.task(UNSEEN).predict(log).mean, atol=0.003)


def test_a_control_may_reach_the_reading_at_once():
    def cell(config, seed=0):
        rng = np.random.default_rng([seed, int(100 * config["gain"])])
        current = rng.normal(size=30).repeat(5)
        volts = 4 - 0.1 * config["gain"] * current - lfilter([0, 0.02], [1, -0.9], current)
        return pata.Recording(np.arange(150), rng.normal(volts, 0.002), current)

    log = cell(UNSEEN, 1)
    assert rmse(fit(cell).task(UNSEEN).predict(first_readings(log)).mean, log.readings) < 0.01


def test_a_wheel_without_controls_may_wrap_its_angle():
    def wheel(config):
        times = np.arange(80) * 0.1
        angle = 9 / config["gain"] * (1 - np.exp(-0.2 * config["gain"] * times)) * 2
        noisy = np.random.default_rng(0).normal(angle, 0.01)
        return pata.Recording(times, (noisy + np.pi) % (2 * np.pi) - np.pi, angles=[0])

    log = wheel(UNSEEN)
    mean = fit(wheel).task(UNSEEN).predict(first_readings(log)).mean
    assert np.abs(np.angle(np.exp(1j * (mean - log.readings)))).max() < 0.15


def test_identify_finds_the_parameters_within_its_errors(model):
    errors = []
    for seed in range(5):
        config, sd = model.identify(logged(UNSEEN, seed)[0])
        assert config["gain"] == pytest.approx(UNSEEN["gain"], rel=0.03)
        errors += [(config[name] - UNSEEN[name]) / sd[name] for name in UNSEEN]
    assert np.abs(errors).max() < 3.5
    known = model.identify([log_of(UNSEEN), logged(UNSEEN)[0]], {"shift": 0.5})
    assert (known.config["shift"], known.sd["shift"]) == (0.5, 0)


def test_a_partial_configuration_lies_between_all_and_none(model):
    log = first_readings(log_of(UNSEEN), 1)
    spreads = [model.task(c).predict(log).variance.mean() for c in (UNSEEN, {"gain": 2.4}, None)]
    assert spreads == sorted(spreads)


def test_data_wins_over_a_wrong_configuration(model):
    with pytest.warns(pata.PataWarning, match="contradicts the configuration"):
        task = model.task({"gain": 1.2, "shift": 0.5}, log_of(UNSEEN))
    assert forecast_error(task) < 0.1


def test_a_system_unlike_the_rest_is_learned_from_its_own_runs(model):
    runs = [logged(UNSEEN, seed, rub=0.4)[0] for seed in range(3)]
    assert forecast_error(model.task(data=runs), rub=0.4) < 0.15


def test_a_saved_model_predicts_the_same(model, tmp_path):
    model.save(tmp_path / "model")
    loaded, log = pata.MetaGP.load(tmp_path / "model"), first_readings(log_of(UNSEEN))
    assert_allclose(loaded.task(UNSEEN).predict(log), model.task(UNSEEN).predict(log))
    assert loaded.embeddings.mean.shape == (len(CONFIGS), 3)


@pytest.mark.parametrize("tactic", ["auto", "var", "imse", "gscs", "sobol"])
def test_a_study_chooses_batches_and_reopens(tactic, tmp_path):
    study = started(tactic, family=log_of, path=tmp_path / "s.pata")
    study.tell(UNSEEN, [log_of(UNSEEN), logged(UNSEEN)[0]])
    twin = pata.Study.open(tmp_path / "s.pata")
    assert [len(run) for run in twin.tasks[-1].data] == [70, 70]
    assert_allclose(twin.scores(CONFIGS[3:]), study.scores(CONFIGS[3:]))
    assert len({tuple(config.values()) for config in study.ask_batch(3)}) == 3


def test_validation_sets_forecasts_beside_arx(tmp_path):
    study = started(family=log_of, told=6)
    scores = study.validate(folds=3).scores
    assert scores["model"]["zero_shot"]["nrmse"] < 0.7 * scores["arx"]["zero_shot"]["nrmse"]
    pata.report.write(study, tmp_path / "page.html")
    assert "ARX" in (tmp_path / "page.html").read_text()


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: pata.Recording([0, 2, 1], [1, 2, 3]), r"times\[2\] is 1, after 2"),
        (lambda: pata.Recording([0, 1], [np.nan, np.nan]), "no value at all"),
        (lambda: pata.Recording([0, 1], [1, 2], [1]), "controls has 1"),
        (lambda: pata.Recording([0, 1], [1, 2], [1, np.nan]), "finite"),
        (lambda: pata.MetaGP().fit([pata.Recording([0, 1, 2], [1, 2, 3])]), "at least 4"),
        (lambda: fit(delay=1), "only on recordings"),
        (lambda: fit(log_of, latent_dim=3), "must keep their defaults"),
        (lambda: started("emc", family=log_of, space=SPACE).ask(), "use the tactic auto"),
    ],
)
def test_bad_input_is_named(make, message):
    with pytest.raises(pata.PataError, match=message):
        make()


def test_one_log_without_controls_is_fitted():
    t = 0.2 * np.arange(120)
    for rng in map(np.random.default_rng, range(4)):
        y = 2.5 * np.exp(-0.08 * t) * np.cos(1.5 * t + rng.uniform(0, 6))
        task = pata.MetaGP().fit([pata.Recording(t, rng.normal(y, 0.05))]).task()
        mean = task.predict(pata.Recording(t, np.where(t < 4, y, np.nan))).mean
        assert np.abs(mean[:, 0] - y).max() < 0.15
