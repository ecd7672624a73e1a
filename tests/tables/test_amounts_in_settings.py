"""Amounts in bounds, constraints and costs."""

import numpy as np
import pandas
import pytest

import pata
from pata.cli._main import main


def table(cells, name="k", **roles):
    frame = pandas.DataFrame({name: cells, "y": np.sqrt(np.arange(len(cells)))})
    return pata.Table(frame, config=[name], outputs="y", **roles)


def timed(first="1 h"):
    frame = {"grow": [30, 60, 90, 120], "hold": [first, "3 h", "5 h", "8 h"], "y": [1, 4, 3, 2]}
    frame["grow"] = [f"{own} min" for own in frame["grow"]]
    return pata.Table(frame, config="grow,hold", outputs="y")


@pytest.mark.parametrize(("first", "per_hour"), [("1 h", 1), ("60 min", 60), ("1:00:00", 3600)])
@pytest.mark.parametrize(
    ("rule", "holds"),
    [
        ("hold >= 6 h", lambda grow, hold: hold >= 6),
        ("90min<=hold<=2:00:00", lambda grow, hold: 1.5 <= hold <= 2),
        ("grow + hold <= 150 min", lambda grow, hold: grow + hold <= 2.5),
        ("hold <= 1 h 15 min", lambda grow, hold: hold <= 1.25),
        ("60 * hold / 1 h <= 150", lambda grow, hold: hold <= 2.5),
        ("hold <= 2 * grow", lambda grow, hold: hold <= 2 * grow),
    ],
)
def test_a_rule_means_the_same_in_any_unit_of_its_columns(first, per_hour, rule, holds):
    picks = timed(first).study(constraints=rule, tactic="sobol").ask_batch(8)
    assert all(holds(pick["grow"] / 60, pick["hold"] / per_hour) for pick in picks)


@pytest.mark.parametrize(
    ("first", "options"),
    [
        ("60 min", {"constraints": "hold >= 6"}),
        ("60 min", {"constraints": "2 h <= hold <= 400"}),
        ("1 h", {"constraints": "grow + hold <= 240"}),
        ("1 h", {"constraints": "1 h <= grow <= 2"}),
        ("60 min", {"cost": "5 + 2 * hold"}),
    ],
)
def test_a_rule_whose_meaning_depends_on_the_unit_is_refused(first, options):
    with pytest.raises(ValueError, match="depends on the unit"):
        timed(first).study(**options)


@pytest.mark.parametrize(
    "rule", ["grow/60 + hold <= 2 h", "grow + 60*hold <= 99", "grow/60 <= 1 h"]
)
def test_a_rule_is_not_converted_twice(rule):
    with pytest.raises(ValueError, match="leave out the factor 60"):
        timed().study(constraints=rule)


def test_names_that_differ_only_in_case_keep_their_own_units():
    frame = {"T": ["20 °C", "60 °C"], "t": [5, 9], "p": ["1 bar", "2 bar"], "P": ["5 W", "9 W"]}
    both = pata.Table(frame | {"y": [1, 2]}, config="T,t,p,P", outputs="y")
    pick = both.suggest(constraints=["T == 30 °C", "t == 6", "p == 1500 mbar", "P == 7 W"])
    assert pick.iloc[0].tolist() == ["30 °C", 6, "1.5 bar", "7 W"]


def test_labels_have_no_range(tmp_path, capsys):
    (path := tmp_path / "a.csv").write_text("k,y\n150W,1\n200W,2\n")
    assert main(["suggest", str(path), "--config=k", "--outputs=y", "--bounds=k=100W:300W"]) == 2
    assert "has no range" in capsys.readouterr().err


def test_a_range_of_bare_numbers_needs_an_evident_unit_too():
    with pytest.raises(ValueError, match="2 needs its unit"):
        timed("60 min").study(bounds={"hold": pata.Real(1, 2)})


def test_a_bare_column_is_not_added_to_an_amount():
    frame = {"mill": ["30 min", "90 min"], "rest": [1, 2], "y": [1, 2]}
    with pytest.raises(ValueError, match="depends on the unit"):
        pata.Table(frame, config="mill,rest", outputs="y").study(
            constraints="mill + rest <= 99 min"
        )


@pytest.mark.parametrize(
    "options", [{"constraints": "k >= 1.500 rpm"}, {"bounds": {"k": ("1.200 rpm", "1.800 rpm")}}]
)
def test_a_typed_amount_has_no_groups_of_thousands(options):
    with pytest.raises(ValueError, match="is ambiguous"):
        table(["600 rpm", "1800 rpm"]).study(**options)


def test_the_bounds_give_an_empty_sheet_its_units(tmp_path):
    (path := tmp_path / "a.csv").write_text("k,y\n")
    choices = {"bounds": {"k": ("10 min", "2 h")}, "constraints": "k <= 1 h"}
    study = pata.Table(path, config="k", outputs="y").study(path=tmp_path / "s.pata", **choices)
    assert all(10 <= pick["k"] < 60.001 for pick in study.ask_batch(8))
    path.write_text("k,y\n0.5 h,3\n")
    assert main(["tell", str(tmp_path / "s.pata"), str(path), "--outputs=y"]) == 0
    assert study.tasks[0].config == {"k": 30}


@pytest.mark.parametrize(
    "options",
    [
        {"constraints": "k <= 03:00"},
        {"bounds": {"k": ("02:00", "08:00")}},
        {"pool": {"k": ["06:00"]}},
    ],
)
def test_a_short_time_beside_full_ones_is_ambiguous(options):
    with pytest.raises(ValueError, match="may be hours or minutes"):
        table(["0:02:00", "0:04:30"]).study(**options)
    named = table(["0:02:00", "0:04:30"], "k (mm:ss)")
    assert named.study(constraints="`k (mm:ss)` <= 03:00").ask()["k (mm:ss)"] < 180.001


def test_bounds_far_from_all_values_are_pointed_out():
    with pytest.warns(pata.SettingWarning, match="far from them, at 600 to 1800"):
        table([600, 1200, 1800]).study(bounds={"k": (1.2, 1.8)})


def test_a_cost_has_units_when_a_study_is_made_and_when_it_is_opened(tmp_path):
    path, options = tmp_path / "s.pata", {"cost": "5 + 2 * hold / 1 h"}
    expected = timed().study(cost="5 + 2 * hold").ask()
    timed("60 min").study(path=path)
    for study in (timed("60 min").study(**options), pata.Study.open(path, **options)):
        assert study.ask()["hold"] == pytest.approx(60 * expected["hold"], rel=1e-3)


def test_a_table_and_its_study_take_what_the_other_gives(tmp_path):
    study = (table := timed("60 min")).study(goal=pata.Maximize())
    assert table.predict(study.best()[["grow", "hold"]]).hold[0] == study.best().hold[0]
    study.tell(table.suggest(step={"hold": "20 min"}).iloc[0].to_dict() | {"hold": "2.5 h"}, 9)
    assert study.tasks[-1].config["hold"] == 150
    pata.report.write(study, tmp_path / "r.html")
    assert "hold=150 min" in (tmp_path / "r.html").read_text()
