"""The study file: reopening, kills, other processes, and files that are not in order."""

import multiprocessing
import os
import signal
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import example, given, settings, strategies as st

import pata
from families import CONFIGS, CONTROLS, SPACE, UNSEEN, X, curve, drive, pool, started, swing

QUICK = pata.MetaGP(train_steps=3)
LARGE = pata.Samples(np.arange(300_000.0), np.arange(300_000.0))  # more than SQLite's cache
forks = pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork and POSIX signals")


@pytest.fixture
def path(tmp_path):
    started("gscs", model=QUICK, path=tmp_path / "a rig #1?.pata").ask()
    return tmp_path / "a rig #1?.pata"


def state(study):
    tasks = [(task.config, task.data.y.tolist()) for task in study.tasks]
    return tasks, study.pending, study.failed


def sql(path, statement):
    with closing(sqlite3.connect(path, isolation_level=None)) as connection:
        return connection.execute(statement).fetchall()


def in_children(*functions):
    """Their exit codes."""
    children = [multiprocessing.get_context("fork").Process(target=f) for f in functions]
    for child in children:
        child.start()
    for child in children:
        child.join()
    return [child.exitcode for child in children]


def die():
    os.kill(os.getpid(), signal.SIGKILL)


def die_before_commit():
    connect = sqlite3.connect

    def doomed(*arguments, **options):
        connection = connect(*arguments, **options)
        connection.execute("PRAGMA cache_size = 1")  # So that pages reach the file early.
        connection.set_trace_callback(
            lambda text: text == "COMMIT" and connection.total_changes and die()
        )
        return connection

    sqlite3.connect = doomed


@settings(max_examples=10, derandomize=True, deadline=None, database=None)
@given(
    tactic=st.sampled_from(["auto", "gsls", "rdn", "sobol"]),
    where=st.sampled_from([{"candidates": 36}, {"space": pool(5)}]),
    steps=st.lists(st.sampled_from(["ask", "tell", "fail", "retry", "reopen"]), max_size=7),
)
@example("auto", {"candidates": 36}, ["ask", "reopen", "fail", "reopen", "tell", "retry"])
def test_a_reopened_study_is_the_uninterrupted_one(tmp_path_factory, tactic, where, steps):
    path = tmp_path_factory.mktemp("study") / "study"
    kept, stored = (started(tactic, model=QUICK, path=p, seed=7, **where) for p in (None, path))
    for step in [*steps, "reopen", "ask"]:
        if step == "reopen":
            stored = pata.Study.open(path)
            continue
        for study in (kept, stored):
            config = study.ask() if step == "ask" or not study.pending else study.pending[0]
            if step == "tell":
                study.tell(config, curve(config))
            elif step != "ask":
                study.fail(config, retry=step == "retry")
        assert state(stored) == state(kept)
    np.testing.assert_array_equal(*(s.model.task(config=UNSEEN).predict(X) for s in (kept, stored)))


@pytest.mark.parametrize(
    "options",
    [
        {"tactic": "rdn", "seed": None},
        {"tactic": pata.Tactic("emc", p=1), "probe": X[:2], "candidates": 36},
        {"family": swing, "probe": ([1, 0], CONTROLS[:3]), "candidates": 36},
        {"tactic": "gsls", "candidates": pata.SECS(grid_size=6, slack=np.ones((2, 2)))},
        {"space": pata.Pool([{k: np.longdouble(v) for k, v in c.items()} for c in CONFIGS])},
    ],
    ids=["no seed", "inputs", "controls", "secs", "numpy pool"],
)
def test_the_settings_are_kept(options, tmp_path):
    study = started(model=QUICK, path=tmp_path / "study", **options)
    reopened = pata.Study.open(tmp_path / "study")
    np.testing.assert_array_equal(reopened.scores(CONFIGS), study.scores(CONFIGS))
    (tmp_path / "copy").write_bytes((tmp_path / "study").read_bytes())
    assert pata.Study.open(tmp_path / "copy").ask() == study.ask()


def test_the_fit_is_stored_and_another_model_does_not_displace_it(path, monkeypatch):
    expected = pata.Study.open(path).model.embeddings.mean
    other = pata.Study.open(path, model=pata.MetaGP(train_steps=3, latent_dim=5))
    assert other.model.embeddings.mean.shape == (3, 5)
    monkeypatch.setattr(pata.MetaGP, "fit", lambda *_, **__: pytest.fail("fitted"))
    np.testing.assert_array_equal(pata.Study.open(path).model.embeddings.mean, expected)


def test_a_damaged_fit_is_made_again(path):
    expected = pata.Study.open(path).model.embeddings.mean
    sql(path, "UPDATE model SET archive = substr(archive, 1, 500)")
    with pytest.warns(pata.PataWarning, match="fitted again"):
        np.testing.assert_array_equal(pata.Study.open(path).model.embeddings.mean, expected)


@pytest.mark.parametrize("name", ["feasible", "tactic", "model"])
def test_the_users_code_is_asked_for_on_opening(name, tmp_path):
    own = {  # None of these could be pickled.
        "feasible": lambda config: config["gain"] < 1.2,
        "tactic": SimpleNamespace(scores=lambda configs, _: [-c["gain"] for c in configs]),
        "model": SimpleNamespace(fit=lambda *_, **__: None, task=lambda: "own"),
    }[name]
    options = {"space": pata.Space(SPACE.parameters, feasible=own)} if name == "feasible" else {}
    started(**{"tactic": "gscs"} | (options or {name: own}), path=tmp_path / "study")
    with pytest.raises(pata.PataError, match=rf"Study.open\(path, {name}=\.\.\.\)"):
        pata.Study.open(tmp_path / "study")
    study = pata.Study.open(tmp_path / "study", **{name: own})
    assert study.model.task() == "own" if name == "model" else study.ask()["gain"] < 1.2


@forks
@pytest.mark.parametrize("during", [False, True])
def test_a_kill_keeps_a_task_whole_or_not_at_all(path, during):
    size = path.stat().st_size

    def tell():
        study = pata.Study.open(path)
        if during:
            die_before_commit()
        study.tell(study.pending[0], LARGE)
        die()

    assert in_children(tell) == [-signal.SIGKILL]
    assert path.stat().st_size > size
    study = pata.Study.open(path)
    assert (len(study.tasks), len(study.pending)) == ((3, 1) if during else (4, 0))
    drive(study, 1)


@forks
def test_a_kill_while_creating_leaves_the_path_free(tmp_path):
    def create():
        die_before_commit()
        pata.Study(pool(60), path=tmp_path / "study")

    assert in_children(create) == [-signal.SIGKILL]
    assert (tmp_path / "study").stat().st_size
    assert pata.Study(SPACE, path=tmp_path / "study").tasks == []


@forks
def test_two_processes_ask_and_tell_at_once(path):
    gate = multiprocessing.get_context("fork").Barrier(2)

    def work():
        study = pata.Study.open(path)
        gate.wait(60)
        drive(study, 8)

    assert in_children(work, work) == [0, 0]
    study = pata.Study.open(path)
    assert len({tuple(task.config.values()) for task in study.tasks}) == len(study.tasks) == 19
    assert len(study.pending) == 1


@pytest.mark.parametrize("name", [None, "study"])
def test_threads_share_one_study(name, tmp_path):
    study = pata.Study(pool(5), tactic="rdn", path=name and tmp_path / name)
    with ThreadPoolExecutor(4) as threads:
        list(threads.map(lambda _: drive(study, 5), range(4)))
    assert len({tuple(task.config.values()) for task in study.tasks}) == len(study.tasks) == 20


@forks
def test_a_full_disk_changes_nothing_and_the_study_goes_on(path):
    import resource

    content = path.read_bytes()

    def fill():
        study, limits = pata.Study.open(path), resource.getrlimit(resource.RLIMIT_FSIZE)
        resource.setrlimit(resource.RLIMIT_FSIZE, (len(content) + 8192, limits[1]))
        with pytest.raises(pata.PataError, match=r"cannot write.*full"):
            study.tell(UNSEEN, LARGE)
        assert len(study.tasks) == 3
        assert path.read_bytes() == content
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
        study.tell(UNSEEN, LARGE)

    assert in_children(fill) == [0]
    assert len(pata.Study.open(path).tasks) == 4


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda path: path.write_bytes(path.read_bytes()[:-4096]), "damaged"),
        (lambda path: path.write_bytes(path.read_bytes()[:50]), "not a pata study"),
        (lambda path: path.write_text("gain,shift\n1,2\n"), "not a pata study"),
        (lambda path: (path.unlink(), sql(path, "CREATE TABLE t (a)")), "not a pata study"),
        (lambda path: sql(path, "PRAGMA user_version = 4"), "format 4.*upgrade"),
        (lambda path: sql(path, "DELETE FROM events WHERE number = 2"), "event 2"),
        (lambda path: sql(path, "UPDATE events SET record = replace(record, 3, 2)"), "event 2"),
        (lambda path: sql(path, "UPDATE setup SET record = replace(record, 3, 2)"), "checksum"),
    ],
)
def test_a_bad_file_is_refused_and_left_alone(path, spoil, message):
    spoil(path)
    content = path.read_bytes()
    with pytest.raises(pata.PataError, match=message):
        pata.Study.open(path)
    with pytest.raises(pata.PataError, match="exists"):
        pata.Study(SPACE, path=path)
    assert path.read_bytes() == content


def test_a_changed_byte_is_refused_or_harmless(path):
    content, expected, refused = path.read_bytes(), state(pata.Study.open(path)), 0
    headers = [page + i for page in range(0, len(content), 4096) for i in range(12)]
    for place in headers + [i for i, byte in enumerate(content) if byte][::11]:
        path.write_bytes(content[:place] + bytes([content[place] ^ 0x81]) + content[place + 1 :])
        try:
            assert state(pata.Study.open(path)) == expected
        except pata.PataError:
            refused += 1
    assert refused


def test_a_file_swapped_for_another_history_is_not_written_to(path):
    backup, study = path.read_bytes(), pata.Study.open(path)
    study.fail(UNSEEN)
    path.write_bytes(backup)
    pata.Study.open(path).ask()
    with pytest.raises(pata.PataError, match="replaced"):
        study.tell(UNSEEN, curve(UNSEEN))


@pytest.mark.parametrize("name", ["missing/study", ".", "x" * 300, "a\0b"], ids=range(4))
def test_an_unusable_path_is_named(name, tmp_path):
    for use in (pata.Study.open, lambda path: pata.Study(SPACE, path=path)):
        with pytest.raises(pata.PataError, match=tmp_path.name):
            use(tmp_path / name)
    assert list(tmp_path.iterdir()) == []
