"""A script, a table and the commands hold one and the same study."""

import contextlib
import csv
import inspect
import io
import json
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas
import pytest
from hypothesis import given, settings, strategies as st

import pata
from pata.cli._main import main
from pata.study import Options

pytestmark = pytest.mark.filterwarnings("ignore::pata.LabelWarning")
quick = settings(derandomize=True, deadline=None, database=None, max_examples=6)
seeds = st.integers(0, 2**32)
ODD = ["AA", "aa", "1.1", "1.10", "=a", "'=a", "-5 °C", "mean", "a, b", 'say "x"', "#1", "NA", "é"]
labels = st.lists(st.sampled_from(ODD), min_size=3, max_size=3, unique=True)
ROLES = {
    "plain": {"outputs": "y"},
    "curves": {"inputs": "x", "outputs": "y"},
    "logarithms": {"inputs": "x", "outputs": "y", "log": "x,y"},
}
COMMON = {"config": "kind,a,oven", "categorical": "kind"}


@contextlib.contextmanager
def scratch():
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        yield


def run(*words):
    with contextlib.redirect_stdout(io.StringIO()) as out:
        assert main([*words, "--json"]) == 0
    return json.loads(out.getvalue())


def flags(roles):
    return [f"--{name}={value}" for name, value in roles.items()]


def measured(seed, kinds, roles):
    """Eight runs in no order, with a parameter that is never varied."""
    noise, x = np.random.default_rng(seed), [1.0, 2.0, 4.0, 8.0] if "inputs" in roles else [1.0]
    runs = zip([0, 1, 2, *noise.integers(3, size=5)], noise.uniform(1, 3, 8), strict=True)
    return pandas.DataFrame(
        {
            "kind": kinds[k],
            "a": a,
            "oven": 80.0,
            "x": own,
            "y": (k + a) * own**0.5 + noise.random() / 9,
        }
        for k, a in runs
        for own in x
    )


def assert_same(found, expected):
    pandas.testing.assert_frame_equal(
        pandas.DataFrame(found), pandas.DataFrame(expected), rtol=1e-6, check_dtype=False
    )


@quick
@given(seeds, labels, st.sampled_from([*ROLES]), st.booleans())
def test_the_three_doors_give_the_same_answer(seed, kinds, kind, has_goal):
    frame, roles = measured(seed, kinds, ROLES[kind]), COMMON | ROLES[kind]
    goal, seeking = (pata.Maximize("y"), ["--maximize=y"]) if has_goal else (None, [])
    at = frame.drop(columns="y").assign(a=frame.a.round(1) + 0.01)
    with scratch():
        frame.to_csv("runs.csv", index=False)
        at.map(lambda v: f"'{v}" if str(v).lstrip("'")[0] in "=-" else v).to_csv(
            "at.csv", index=False
        )
        table = pata.Table(frame, **roles)
        table.study(path="made.pata")
        space = pata.Space(
            {"kind": pata.Choice(kinds), "a": (frame.a.min(), frame.a.max()), "oven": 80.0}
        )
        model = table.study().model  # It has the log scales, which only a table can name.
        script, _ = (
            pata.Study(space, seed=0, model=model, goal=goal, path=p) for p in (None, "told.pata")
        )
        for _, rows in frame.groupby("a", sort=False):
            data = (
                pata.Samples(rows[["x"]], rows[["y"]])
                if "inputs" in roles
                else {"y": rows.y.item()}
            )
            script.tell(rows.iloc[0][["kind", "a", "oven"]], data)
        is_guarded = {"=a", "-5 °C"}.isdisjoint(kinds) and "'=a" in kinds
        pata_csv = frame.map(lambda v: f"'{v}" if v == "'=a" else v) if is_guarded else frame
        pata_csv.to_csv("runs.csv", index=False)
        run(
            "tell",
            "told.pata",
            "runs.csv",
            *flags({n: v for n, v in ROLES[kind].items() if n != "log"}),
        )

        predicted, suggested = table.predict(at), table.suggest(2, goal=goal)
        assert_same(script.ask_batch(2), suggested[["kind", "a", "oven"]])
        x = at[["x"]][:1] if "inputs" in roles else None
        alone = script.model.task(at.iloc[0][["kind", "a", "oven"]]).predict(x)
        np.testing.assert_allclose(
            np.ravel(alone), [predicted.y_mean[0], predicted.y_sd[0] ** 2], rtol=1e-6
        )
        for source in (["runs.csv", *flags(roles)], ["made.pata"], ["told.pata"]):
            assert_same(run("predict", *source, "--at=at.csv")["predictions"], predicted)
            assert_same(run("suggest", *source, "-n=2", *seeking)["suggestions"], suggested)


@quick
@given(seeds, st.sampled_from([*ROLES]), st.lists(st.integers(1, 32), max_size=3))
def test_telling_a_sheet_as_it_grows_and_again_changes_nothing(seed, kind, sizes):
    frame, roles = measured(seed, "pqr", ROLES[kind]), COMMON | ROLES[kind]
    with scratch():
        expected = (table := pata.Table(frame, **roles)).study()
        bounds = {"kind": [*"pqr"], "a": (frame.a.min(), frame.a.max())}
        study = pata.Table(frame[:1], **roles).study(bounds=bounds, path="s.pata")
        for size in [*sorted(sizes), len(frame), len(frame)]:
            frame[:size].to_csv("runs.csv", index=False)
            run("tell", "s.pata", "runs.csv")
        frame.sample(frac=1, random_state=0).to_excel("copy.xlsx", index=False)
        assert run("tell", "s.pata", "copy.xlsx")["told"] == []
        for found, task in zip(study.tasks, table.tasks, strict=True):
            assert (found.config, found.data.y.tolist()) == (task.config, task.data.y.tolist())
        assert_same(study.ask_batch(2), expected.ask_batch(2))


@quick
@given(seeds, labels, st.sampled_from([*ROLES]))
def test_renaming_the_labels_changes_nothing(seed, kinds, kind):
    plain, odd = (
        pata.Table(measured(seed, own, ROLES[kind]), **COMMON, **ROLES[kind]).suggest(
            3, goal=pata.Minimize()
        )
        for own in ("pqr", kinds)
    )
    assert_same(odd, plain.assign(kind=plain.kind.map(dict(zip("pqr", kinds, strict=True)))))


options = st.sampled_from([*ODD, None, "None", True, "True", 2, "2", 0.2, "0.20", "", " a", "a"])
options |= st.text(max_size=3)


@settings(quick, max_examples=60)
@given(st.lists(options, min_size=1, max_size=4, unique=True), st.booleans())
def test_any_options_come_back_through_patas_own_files(kinds, is_alone):
    space = pata.Space(
        {"=kind": pata.Choice(kinds)} | ({} if is_alone else {"on": pata.Choice([None, 1.5])})
    )
    with scratch():
        study = pata.Study(space, tactic="uniform", path="s.pata")
        asked = run("suggest", "s.pata", f"-n={len(kinds) * (2 - is_alone)}", "--out=next.csv")[
            "suggestions"
        ]
        with Path("next.csv").open(encoding="utf-8-sig", newline="") as file:
            header, *rows = csv.reader(file)
        with Path("next.csv").open("w", encoding="utf-8", newline="") as file:
            csv.writer(file).writerows([[*header, "y"], *([*row, 1] for row in rows)])
        assert run("tell", "s.pata", "next.csv", "--outputs=y")["pending"] == []
        assert repr([task.config for task in study.tasks]) == repr(asked)


@pytest.fixture
def lab(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    frame = measured(0, "pqr", {}).assign(hours=lambda f: 9**f.a)
    frame.to_csv("runs.csv", index=False)
    return frame


def test_a_study_keeps_its_column_of_costs_and_its_narrowed_options(lab):
    choices = {"cost": "hours", "bounds": {"a": (1, 3), "kind": ["p", "r"]}}
    expected = pata.Table(lab, **COMMON, outputs="y").suggest(3, **choices)
    pata.Table(lab[:4], **COMMON, outputs="y").study(path="s.pata", **choices)
    run("tell", "s.pata", "runs.csv")
    assert_same(run("suggest", "s.pata", "-n=3", "--cost=hours")["suggestions"], expected)
    assert set(expected.kind) <= {"p", "r"}


@pytest.mark.filterwarnings("ignore::pata.ValidationWarning")
def test_a_study_validates_as_its_table_does(lab):
    table = pata.Table(lab, **COMMON, outputs="y", log="y")
    table.study(path="s.pata")
    assert run("validate", "s.pata") == table.validate().to_dict()


def test_a_settings_file_gives_what_the_flags_do(lab):
    Path("lab").mkdir()
    lab.assign(a=lab.a.round(1)).to_csv("lab/pool.csv", index=False)
    common = 'config = ["kind", "a", "oven"]\noutputs = "y"\nmaximize = "y"\nseed = 3\n'
    for text, words in (
        ('pool = "pool.csv"\nreplicates = true', ["--pool=lab/pool.csv", "--replicates"]),
        (
            'bounds = {a = [0, 4], kind = ["p", "q"]}\nstep.a = 0.5\nconstraints = ["a <= 3"]\n'
            "within = {y = [3, inf]}",
            ["--bounds=a=0:4,kind=p|q", "--step=a=0.5", "--constraint=a <= 3", "--within=y=3:"],
        ),
    ):
        Path("lab/s.toml").write_text(common + text)
        typed = ["--config=kind,a,oven", "--outputs=y", "--maximize=y", "--seed=1", *words]
        found = run("suggest", "runs.csv", "--settings=lab/s.toml", "--seed=1", "-n=2")
        assert found == run("suggest", "runs.csv", *typed, "-n=2")
    assert run("predict", "runs.csv", "--settings=lab/s.toml", "--at=runs.csv")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("maximise = 'y'", "did you mean 'maximize'"),
        ("seed = 'one'", "seed is 'one'"),
        ("replicates = 'yes'", "true or false"),
        ("bounds = 3", "NAME=VALUE"),
        ("target = {y = 'high'}", "must be a finite number"),
    ],
)
def test_a_mistake_in_a_settings_file_is_named(lab, text, message, capsys):
    Path("s.toml").write_text(text)
    assert (
        main(["suggest", "runs.csv", "--config", "a", "--outputs", "y", "--settings", "s.toml"])
        == 2
    )
    assert message in capsys.readouterr().err


def test_picks_that_cannot_be_delivered_do_not_stay_pending(lab, monkeypatch):
    study = pata.Table(lab, **COMMON, outputs="y").study(path="s.pata")
    monkeypatch.setattr("os.fsync", lambda _: Path("/").read_text())
    assert main(["suggest", "s.pata", "-n", "2", "--out", "next.csv"]) == 2
    assert (study.pending, Path("next.csv").exists()) == ([], False)


NEW_FIELD = """
    patience: int = option(3, "how long to wait", as_count, parse=typed_number)
"""
TRIAL = """
import json, pata
from pata.cli._main import main
from pata.study import state_of
table = pata.Table("runs.csv", config="a", outputs="y")
table.study(patience=5, path="s.pata"), table.suggest(patience=2)
found = [pata.Study(pata.Space({"a": (0, 1)}))]
found += [pata.Study.open("s.pata"), pata.Study.open("s.pata", patience=6)]
pata.study.suggestions = lambda study, *_: found.append(study)
open("s.toml", "w").write("patience = 8")
main("suggest runs.csv --config a --outputs y --patience 7".split())
main("suggest s.pata --settings s.toml".split())
print([state_of(own).setup.patience for own in found], "patience: how" in pata.Study.open.__doc__)
"""


def test_a_new_option_is_one_field(lab):
    source = Path(inspect.getfile(Options)).read_text(encoding="utf-8") + NEW_FIELD
    load = (
        "import sys, types, pata.study; m = sys.modules['pata.study._options'] = "
        f"types.ModuleType('pata.study._options'); exec({source!r}, vars(m))"
    )
    done = subprocess.run([sys.executable, "-c", load + TRIAL], capture_output=True, text=True)
    assert done.stdout == "[3, 5, 6, 7, 8] True\n", done.stderr


@pytest.mark.parametrize(("roles", "count"), [(ROLES["plain"], 15), (ROLES["curves"], 14)])
def test_the_order_of_a_long_sheet_changes_no_prediction(roles, count):
    frame = pandas.concat(measured(seed, "pqr", roles) for seed in range(count))
    first, second = (pata.Table(f, config="a", **roles) for f in (frame, frame[::-1]))
    at = frame[:20].assign(a=2.0)
    assert_same(first.predict(at), second.predict(at))


def test_a_study_file_passes_over_the_settings_of_its_table(lab, capsys):
    pata.Table(lab, **COMMON, outputs="y").study(path="s.pata")
    Path("s.toml").write_text('config = "kind,a,oven"\noutputs = "y"\nmaximize = "y"')
    for words in (["suggest"], ["predict", "--at=runs.csv"]):
        assert run(*words, "s.pata", "--settings=s.toml") == run(
            *words, "runs.csv", "--settings=s.toml"
        )
    assert main(["suggest", "s.pata", "--settings", "s.toml", "--minimize", "y"]) == 2
    assert "'y' has two goals" in capsys.readouterr().err
