"""The bookkeeping of a study, and its answers to bad input."""

import numpy as np
import pandas as pd
import pytest
import torch

import pata
from families import CONFIGS, SPACE, UNSEEN, X, curve, drive, pool, rmse, started, swing, truth

DATA = curve(UNSEEN)


def test_a_few_rounds_teach_the_family():
    study = pata.Study(SPACE, seed=0, candidates=36)
    drive(study, 6)
    assert rmse(study.model.task(config=UNSEEN).predict(X).mean, truth(UNSEEN)) < 0.15


def test_tell_settles_a_suggestion_and_takes_others_and_replicates():
    study = pata.Study(SPACE, seed=0)
    first, second = study.ask(), study.ask()
    told = [second, UNSEEN, UNSEEN, {"gain": 9.0, "shift": 0.0}]
    for config in told:
        study.tell(config, DATA)
    assert study.pending == [first]
    assert [task.config for task in study.tasks] == told


def test_a_suggestion_survives_float32_and_reordering():
    study = pata.Study(SPACE, seed=0)
    study.tell({name: np.float32(value) for name, value in reversed(study.ask().items())}, DATA)
    assert study.pending == []


def test_asked_settles_a_suggestion_that_was_rounded():
    study = pata.Study(SPACE, seed=0)
    asked = study.ask()
    rounded = {name: round(value, 1) for name, value in asked.items()}
    study.tell(rounded, DATA)
    assert study.pending == [asked]
    study.tell(rounded, DATA, asked=asked)
    assert study.pending == []
    assert study.tasks[-1].config == rounded


@pytest.mark.parametrize("retry", [False, True])
def test_a_failure_comes_up_again_only_with_retry(retry):
    study = started("gscs")
    failed = study.ask()
    study.fail(failed, retry=retry)
    assert (study.pending, len(study.tasks)) == ([], 3)
    assert (study.ask() == failed) == retry


def test_failing_a_float32_copy_rules_out_the_suggestion():
    study = pata.Study(pata.Pool([{"a": 0.1}, {"a": 0.7}]), tactic="gscs", seed=0)
    study.fail({"a": np.float32(study.ask()["a"])})
    study.ask()
    with pytest.raises(pata.PataError, match="exhausted"):
        study.ask()


def test_telling_a_float32_copy_uses_up_the_row():
    study = pata.Study(pata.Pool([{"a": 0.1}, {"a": 0.7}]), tactic="gscs", seed=0)
    study.tell({"a": np.float32(study.ask()["a"])}, DATA)
    study.ask()
    with pytest.raises(pata.PataError, match="exhausted"):
        study.ask()


def test_what_a_study_hands_out_cannot_change_it():
    study, twin = started(candidates=36), started(candidates=36)
    twin.ask()
    study.ask().clear()
    study.pending[0].clear()
    study.tasks[0].config.clear()
    study.model.fit([DATA], [UNSEEN])
    assert study.ask() == twin.ask()


def test_a_task_outlives_later_tells():
    study = started()
    task = study.model.task(config=UNSEEN)
    before = task.predict(X)
    study.tell(UNSEEN, DATA)
    assert study.model.task(config=UNSEEN).predict(X).variance.sum() < before.variance.sum()
    np.testing.assert_array_equal(task.predict(X), before)


def test_global_state_is_left_alone():
    before = torch.get_rng_state().tolist(), torch.get_default_dtype(), torch.get_num_threads()
    started(candidates=36).ask()
    after = torch.get_rng_state().tolist(), torch.get_default_dtype(), torch.get_num_threads()
    assert after == before


@pytest.mark.parametrize("mode", [torch.no_grad, torch.inference_mode])
def test_a_model_is_fitted_where_the_caller_turned_gradients_off(mode):
    with mode():
        scores = started().scores(CONFIGS)
    np.testing.assert_array_equal(scores, started().scores(CONFIGS))


def test_scores_takes_frames_generators_and_nothing():
    study, rows = started("gscs"), pool().configs
    for form in (pd.DataFrame(rows), iter(rows), pool()):
        np.testing.assert_array_equal(study.scores(form), study.scores(rows))
    assert study.scores([]).shape == (0,)


BAD_CALLS = {
    "misspelt": (lambda s, c: s.tell({"gian": 1, "shift": 0}, DATA), "config.*'gian'"),
    "missing": (lambda s, c: s.tell({"gain": 1}, DATA), "config lacks 'shift'"),
    "nan": (lambda s, c: s.tell(c | {"gain": np.nan}, DATA), r"config\['gain'\]"),
    "text": (lambda s, c: s.tell(c | {"gain": "2"}, DATA), r"config\['gain'\]"),
    "swapped": (lambda s, c: s.tell(DATA, c), "config"),
    "arrays": (lambda s, c: s.tell(c, (X, X)), "data"),
    "other kind": (lambda s, c: s.tell(c, swing(c)), "data is Trajectory"),
    "other columns": (lambda s, c: s.tell(c, pata.Samples([1], [[1, 2]])), "data.*2 y"),
    "empty": (lambda s, c: s.tell(c, pata.Samples([], [])), "data"),
    "huge": (lambda s, c: s.tell(c, pata.Samples(X, 1e200 * X)), r"data\.y"),
    "never asked": (lambda s, c: s.tell(c, DATA, asked=UNSEEN), "asked"),
    "asked lacks": (lambda s, c: s.tell(c, DATA, asked={"gain": 1}), "asked"),
    "fail": (lambda s, c: s.fail({"gain": 1}), "config"),
    "retry as text": (lambda s, c: s.fail(c, retry="no"), "retry"),
    "scores of one": (lambda s, c: s.scores(c), "configs"),
    "scores": (lambda s, c: s.scores([c, {"gain": 1}]), r"configs\[1\]"),
}


@pytest.mark.parametrize("case", BAD_CALLS)
def test_a_bad_call_is_named_and_leaves_the_study_as_it_was(case):
    misuse, message = BAD_CALLS[case]
    study, twin = started("rdn"), started("rdn")
    twin.ask()
    with pytest.raises(pata.PataError, match=message):
        misuse(study, study.ask())
    assert (study.pending, len(study.tasks)) == (twin.pending, 3)
    assert study.ask() == twin.ask()


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("space", {"gain": (1, 3)}),
        ("tactic", "emco"),
        ("tactic", len),
        ("model", pata.MetaGP),
        ("candidates", 0),
        ("seed", -1),
        ("seed", 0.5),
        ("probe", []),
        ("probe", [1, np.nan]),
        ("probe", ([0, 0], [[1], [1, 2]])),
    ],
    ids=str,
)
def test_a_bad_setting_is_named(name, value):
    with pytest.raises(pata.PataError, match=name):
        pata.Study(**{"space": SPACE, name: value})


def test_data_must_suit_the_probe():
    study = pata.Study(SPACE, probe=X)
    with pytest.raises(pata.PataError, match="probe"):
        study.tell(UNSEEN, swing(UNSEEN))
    with pytest.raises(pata.PataError, match="no tasks"):
        _ = study.model
