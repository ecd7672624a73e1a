"""Presets, and settings from a TOML file."""

import json

import pytest

import pata
from pata.cli._main import main
from pata.experiments._presets import resolve

FILE = 'env = "TwoPolesEnv"\ntactic = "RDN"\nTask_Budget = 1\nevaluation = false\nseed = 3\n'


@pytest.fixture
def run(tmp_path, capsys):
    def command(content, *words):
        path = tmp_path / "settings.toml"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        status = main(["run", "--json", "--settings", str(path), *words])
        out, err = capsys.readouterr()
        return json.loads(out) if status == 0 else err

    return command


def test_the_defaults_are_not_the_thesiss():
    ours = resolve({})
    assert (ours.tactic, ours.prior, ours.inference) == ("auto", "config", "auto")
    assert ours.latent_space_filtering == "off"


@pytest.mark.parametrize(
    ("env", "steps"), [("CartPoleDMEnv", 7000), ("TwoPolesEnv", 9000), ("ThreePolesEnv", 12000)]
)
def test_the_preset_follows_the_system(env, steps):
    expected = {
        "prior": "standard",
        "inference": "variational",
        "train_steps": steps,
        "inducing_points": 350,
        "adapt_steps": 200,
        "latent_dim": 2,
        "tactic": "gmm",
        "seed": 4,
        "budget": 8,
        "propagation": "moments",
        "latent_space_filtering": "opt",
        "candidate_grid_size": 40,
    }
    found = vars(resolve({"preset": "Thesis", "env": env}))
    assert {name: found[name] for name in expected} == expected


def test_given_settings_win_over_the_preset():
    found = resolve({"preset": "thesis", "model_train_steps": 5, "seed": 0, "inference": "exact"})
    assert (found.train_steps, found.seed, found.inference) == (5, 0, "exact")
    assert found.prior == "standard"


def test_two_spellings_must_agree():
    assert resolve({"budget": 2, "task_budget": 2}).budget == 2
    with pytest.raises(pata.PataError, match="twice"):
        resolve({"budget": 2, "task_budget": 3})


def test_a_file_is_read_flags_win_and_both_are_recorded(run, tmp_path):
    printed = run(FILE, "--budget", "2", "--draw_plots", "false", "--out", str(tmp_path))
    recorded = json.loads((tmp_path / "results.json").read_text())["settings"]
    expected = {"env": "cart-double-pole", "tactic": "rdn", "budget": 2, "seed": 3}
    assert expected.items() <= recorded.items()
    assert len(printed["rounds"]) == 3


@pytest.mark.filterwarnings("ignore:.*has no effect")
def test_recorded_settings_repeat_the_run(run):
    printed = run(FILE + "train_envs = [[1, 2], [2.5, 1]]\n")
    assert pata.experiments.run(**printed["settings"]).to_dict() == printed


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_a_file_saved_on_windows(run, encoding):
    assert run(f"# größer\n{FILE}".replace("\n", "\r\n").encode(encoding)) == run(FILE)


@pytest.mark.parametrize(
    ("content", "named"),
    [
        ("tactic = rdn", "line 1"),
        (r'mjcf = "models\robot.xml"', "single quotes"),
        (r'mjcf = "C:\Users\robot.xml"', "single quotes"),
        ("bugdet = 1", "budget"),
        ("alpha = 0,5", "line 1"),
        ("alpha = nan", "alpha"),
        ("budget = true", "budget"),
        ('evaluation = "maybe"', "evaluation"),
        ("[model]\ndim_h = 2", "model"),
        ("seed = 2020-01-01", "seed"),
        ("latent_space_filtering = [1]\nbudget = 0\nevaluation = false", "latent_space_filtering"),
    ],
)
def test_a_mistake_names_the_file_and_the_setting(run, content, named):
    message = run(content)
    assert "settings.toml" in message
    assert named in message


def test_a_missing_file_is_named(tmp_path, capsys):
    assert main(["run", "--settings", str(tmp_path / "Not_here.toml")]) == 2
    assert "Not_here.toml" in capsys.readouterr().err


def test_a_name_keeps_its_letters_in_a_windows_code_page(run):
    assert "'größe' is not a setting" in run('"größe" = 1'.encode("cp1252"))


def test_a_sweep_takes_its_seeds_from_one_key(tmp_path, capsys):
    (tmp_path / "s.toml").write_text("seeds = [1]\nseed = 2")
    assert main(["sweep", "--settings", str(tmp_path / "s.toml"), "--out", str(tmp_path)]) == 2
    assert "both seeds and seed" in capsys.readouterr().err
