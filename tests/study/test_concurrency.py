"""Models and studies in several threads, and in a forked child."""

import multiprocessing
import os
import threading
import warnings
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import torch

import pata
from families import CONFIGS, CONTROLS, UNSEEN, X, curve, drive, fit, pool, started, swing

QUICK = pata.MetaGP(train_steps=3)
forks = pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")


def at_once(function, count=3):
    gate = threading.Barrier(count)
    with ThreadPoolExecutor(count) as threads:
        return list(threads.map(lambda _: (gate.wait(), function())[1], range(count)))


def finishes_in_a_child(function):
    child = multiprocessing.get_context("fork").Process(target=function)
    child.start()
    child.join(30)
    child.kill()
    child.join()
    return child.exitcode == 0


def predictions(model):
    tasks = model.task(), model.task(config=UNSEEN), model.task(data=swing(UNSEEN))
    return [task.rollout([0.5, 0], CONTROLS) for task in tasks]


@pytest.mark.parametrize("inference", ["exact", "collapsed", "variational"])
def test_threads_fit_and_predict_as_one_does(inference):
    def make():
        return fit(swing, CONFIGS[:3], inference=inference, train_steps=4, adapt_steps=4)

    expected, shared = predictions(make()), make()
    np.testing.assert_array_equal(at_once(lambda: predictions(make())), [expected] * 3)
    np.testing.assert_array_equal(at_once(lambda: predictions(shared)), [expected] * 3)


@pytest.mark.parametrize("name", [None, "study"])
def test_threads_share_a_study_that_fits_models(name, tmp_path):
    study = started(space=pool(5), model=QUICK, path=name and tmp_path / name)
    at_once(lambda: drive(study, 2))
    assert len({tuple(task.config.values()) for task in study.tasks}) == len(study.tasks) == 9
    assert (study.pending, len(study.model.embeddings.mean)) == ([], 9)


def test_overlapping_secs_searches_leave_the_warning_filters_alone():
    def pick():
        secs = pata.SECS(grid_size=8, alpha=0.1, initial_trials=4, trials=2)
        return started("gsls", model=QUICK, candidates=secs).ask()

    expected, filters = pick(), list(warnings.filters)
    assert at_once(pick) == [expected] * 3
    assert warnings.filters == filters


@forks
def test_a_forked_child_works_after_the_parent_has_used_its_thread_pools():
    x = np.linspace(0, 2, 30)

    def work():
        model = fit(lambda c: curve(c, x), CONFIGS[:3], inference="variational", train_steps=2)
        return model.task(config=UNSEEN).predict(np.linspace(0, 2, 500))

    threads = torch.get_num_threads()
    torch.set_num_threads(2)
    try:
        expected = work()
        assert finishes_in_a_child(lambda: np.testing.assert_allclose(work(), expected, atol=1e-3))
        assert torch.get_num_threads() == 2
    finally:
        torch.set_num_threads(threads)


@forks
@pytest.mark.filterwarnings("ignore:.*multi-threaded:DeprecationWarning")
def test_a_child_forked_during_another_threads_tell_can_go_on():
    inside, forked = threading.Event(), threading.Event()

    class Slow(pata.Samples):
        def __len__(self):
            inside.set()
            forked.wait(60)
            return super().__len__()

    study = started("gscs")
    other = threading.Thread(target=study.tell, args=(UNSEEN, Slow(X, X)))
    other.start()
    try:
        assert inside.wait(60)
        assert finishes_in_a_child(lambda: drive(study, 1))
    finally:
        forked.set()
        other.join()
    assert len(study.tasks) == 4
