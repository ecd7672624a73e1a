"""From CSV logs to forecasts, parameters and the next system."""

import json
from pathlib import Path

import numpy as np
import pandas
import pytest

from families import CONFIGS, UNSEEN, log_of, logged, rmse
from pata.cli._main import main

ROLES = "--config gain,shift --time t --readings q --controls u --angles q"


def frame(config, log):
    return pandas.DataFrame(
        config | {"t": log.times, "u": log.controls[:, 0], "q": log.readings[:, 0]}
    )


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    frames = [frame(config, log_of(config)) for config in CONFIGS]
    pandas.concat(frames).to_csv("logs.csv", index=False)
    for index, own in enumerate(frames):
        own.to_csv(f"run{index}.csv", index=False)

    def run(line):
        assert main([*line.split(), "--json"]) == 0, capsys.readouterr().err
        return json.loads(capsys.readouterr().out)

    return run


def test_a_plan_is_forecast_alike_from_one_file_or_many(run):
    log, truth = logged(UNSEEN, 3)
    plan = frame(UNSEEN, log)
    plan.assign(q=plan.q.where(plan.index < 15)).to_csv("plan.csv", index=False)
    plan[:15].to_csv("before.csv", index=False)
    plan[15:].drop(columns="q").to_csv("after.csv", index=False)
    files = " ".join(f"run{index}.csv" for index in range(len(CONFIGS)))
    one, many, later = (
        pandas.DataFrame(run(f"predict {line} {ROLES}")["predictions"]).q_mean
        for line in (
            "logs.csv --at plan.csv",
            f"{files} --at plan.csv",
            "logs.csv --at after.csv --given before.csv",
        )
    )
    np.testing.assert_allclose(one, many)
    assert max(rmse(one, truth), rmse(later, truth[15:])) < 0.02


def test_identify_suggest_and_validate(run):
    frame({}, log_of(UNSEEN)).to_csv("new.csv", index=False)
    gain, _ = run(f"identify logs.csv {ROLES} --given new.csv")["parameters"]
    assert (gain["parameter"], gain["estimate"]) == ("gain", pytest.approx(2.4, rel=0.03))
    assert set(run(f"suggest logs.csv {ROLES}")["suggestions"][0]) == set(UNSEEN)
    assert run(f"validate logs.csv {ROLES} --folds 3")["findings"]["hidden_states"] == 1


def test_a_time_that_goes_back_is_named_by_row(run, capsys):
    lines = Path("run0.csv").read_text().splitlines()
    lines[30], lines[31] = lines[31], lines[30]
    Path("run0.csv").write_text("\n".join(lines))
    assert main(f"validate run0.csv {ROLES}".split()) == 2
    assert "row 32, column 't': the time goes back" in capsys.readouterr().err


def test_a_simulated_system_can_be_recorded(run):
    final = run("run --env cartpole --record 0,1 --record-noise 0.01 --budget 2")["final"]
    assert final["forecast"]["nrmse"] < final["forecast_arx"]["nrmse"]


def test_what_is_known_of_the_logs_can_be_fixed(run):
    found = run(f"validate logs.csv {ROLES} --folds 2 --hidden-states 1 --delay 0.15 --noise 0.02")
    assert found["findings"] == {"hidden_states": 1, "delay": 0.15, "noise": [pytest.approx(0.02)]}
