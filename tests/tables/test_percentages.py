"""Settings in percent, whose cells show the sign or whose name does."""

import pandas
import pytest

import pata
from pata.cli._main import main

RED, BLUE = [0.5, 1, 3, 0.5, 2, 3], [0.5, 0.5, 2.5, 2.5, 2, 0.5]


def dyes(has_signs):
    names = ["red", "blue"] if has_signs else ["red (%)", "blue (%)"]
    columns = ([f"{v}%" if has_signs else v for v in own] for own in (RED, BLUE))
    y = [r + 2 * b for r, b in zip(RED, BLUE, strict=True)]
    return pandas.DataFrame({**dict(zip(names, columns, strict=True)), "y": y}), names


@pytest.mark.filterwarnings("ignore:3 of the measured configurations")
@pytest.mark.parametrize("has_signs", [True, False])
def test_bounds_steps_and_rules_take_the_sign(has_signs):
    (frame, (red, blue)), percent = dyes(has_signs), 0.01 if has_signs else 1
    study = pata.Table(frame, config=[red, blue], outputs="y").study(
        bounds={red: ("0.5%", "4 %")},
        step={red: "0.5%"},
        constraints=f"`{red}` + `{blue}` <= 3%",
        goal=pata.Maximize(),
    )
    assert study.best()[[red, blue]].values.tolist() == [[0.5 * percent, 2.5 * percent]]
    for pick in study.ask_batch(3):
        assert pick[red] + pick[blue] <= 3.000001 * percent
        assert round(2 * pick[red] / percent, 9) in range(1, 9)


def test_a_command_takes_the_sign(tmp_path, capsys):
    dyes(True)[0].to_csv(path := tmp_path / "a.csv", index=False)
    roles = ["--config", "red,blue", "--outputs", "y"]
    assert main(["suggest", str(path), *roles, "--bounds", "red=3.5%:3.6%", "--json"]) == 0
    assert '"red": 0.03' in capsys.readouterr().out


def test_the_sign_needs_a_column_in_percent():
    table = pata.Table({"k": [1, 2, 3], "y": [1, 2, 3]}, config="k", outputs="y")
    for options in ({"bounds": {"k": ("1%", "5%")}}, {"constraints": "k <= 2%"}):
        with pytest.raises(pata.PataError, match="needs columns that all have the percent sign"):
            table.study(**options)


@pytest.mark.parametrize("rule", ["red + blue <= 3", "2 * red + blue <= 4", "red - blue <= 1"])
def test_a_rule_without_the_sign_is_pointed_out(rule):
    with pytest.warns(pata.SettingWarning, match="is in percent"):
        pata.Table(dyes(True)[0], config="red,blue", outputs="y").study(constraints=rule)


def test_limits_on_outputs_without_the_sign_are_pointed_out():
    rows = {"k": [1, 2, 3], "y": ["9%", "3%", "1.3%"]}
    with pytest.warns(pata.SettingWarning, match="1 means 100%"):
        pata.Table(rows, config="k", outputs="y").study(goal=pata.Within(high=1))
    for high in (1, 100):
        model = pata.MetaGP(output_bounds={"y": (0, high)})
        table = pata.Table(rows, config="k", outputs="y", model=model)
        if high == 1:
            table.study()
    with pytest.warns(pata.SettingWarning, match="100 means 10000%"):
        table.study()


@pytest.mark.parametrize("order", [1, -1])
def test_bare_numbers_well_above_the_shares_are_pointed_out(order):
    files = [pandas.DataFrame({"k": k, "y": [1, 2]}) for k in ([0.05, 0.3], ["1%", "4%"])]
    with pytest.warns(pata.DataWarning, match="with the sign"):
        pata.Table(files[::order], config="k", outputs="y")


@pytest.mark.parametrize("share", ["20% * {}", "{} * (20%)", "{} / 500%"])
@pytest.mark.parametrize("has_signs", [True, False])
def test_a_factor_takes_no_sign(has_signs, share):
    frame, (red, blue) = dyes(has_signs)
    with pytest.raises(pata.PataError, match="write a factor without"):
        pata.Table(frame, config=[red, blue], outputs="y").study(
            constraints=f"`{red}` <= " + share.format(f"`{blue}`")
        )


def test_a_condition_in_a_name_is_no_unit():
    table = pata.Table({"wet at 50% RH": [0.01, 0.03], "y": [1, 2]}, config=1, outputs="y")
    with pytest.raises(pata.PataError, match="needs columns"):
        table.study(constraints="`wet at 50% RH` <= 2%")


@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.parametrize("rows", ["50%,0.15", "0.7,15%"])
def test_bare_numbers_under_a_name_in_percent_are_pointed_out(tmp_path, order, rows):
    for name, own in (("a", "10%,17%\n60%,20%"), ("b", rows)):
        (tmp_path / f"{name}.csv").write_text(f"k (%),y (%)\n{own}\n")
    with pytest.warns(pata.DataWarning, match="with the sign"):
        pata.Table(sorted(tmp_path.iterdir())[::order], config="k (%)", outputs="y (%)")


def test_error_bars_in_percent_count_as_their_output_does():
    def bar(name, cell):
        rows = {"k": [1, 2, 3], "y (%)": ["15%", "17%", "20%"], name: [cell] * 3}
        return pata.Table(rows, config="k", outputs="y (%)", sd=name).tasks[0].data.sd.item()

    assert [bar("SD (%)", 0.3), bar("SD", "0.3%"), bar("SD", 0.003)] == pytest.approx([0.003] * 3)
    with pytest.warns(pata.DataWarning, match="larger than any value"):
        bar("SD", 0.3)


@pytest.mark.parametrize("order", [1, -1])
def test_shares_under_a_name_in_percent_are_pointed_out(order):
    files = [pandas.DataFrame({"k (%)": k, "y": [1, 2]}) for k in ([60, 80], [0.68, 0.71])]
    with pytest.warns(pata.DataWarning, match="has shares for its percentages"):
        pata.Table(files[::order], config="k (%)", outputs="y")


def test_bounds_in_percent_fit_a_unit_such_as_percent_by_weight():
    table = pata.Table({"k (wt%)": [1, 2, 4], "y": [3, 1, 2]}, config=["k (wt%)"], outputs="y")
    assert 2 <= table.suggest(bounds={"k (wt%)": ("2%", "3%")}).iloc[0, 0] <= 3


def test_a_ratio_takes_no_percent_sign():
    table = pata.Table({"a %": [1, 2], "b %": [9, 7], "y": [3, 1]}, config="a %,b %", outputs="y")
    with pytest.raises(pata.PataError, match="write a factor without the percent sign"):
        table.suggest(constraints="`a %` / `b %` <= 3%")


def test_a_spec_in_percent_below_all_the_values_is_pointed_out():
    table = pata.Table({"k": [1, 2, 3], "y": ["0.15%", "0.8%", "1.9%"]}, config="k", outputs="y")
    with pytest.warns(pata.SettingWarning, match="0.1 means 10%"):
        table.study(goal=pata.Within(high=0.1))


def test_a_column_that_is_headed_in_percent_takes_the_sign_in_questions():
    rows = [(k, x, k * x) for k in (20, 40, 60, 80) for x in (1, 2, 3, 4)]
    names = ["k (%)", "x (%)", "y"]
    table = pata.Table(pandas.DataFrame(rows, columns=names), config="1", inputs="2", outputs="y")
    signed, bare = ({"k (%)": f"50{sign}", "x (%)": f"2.5{sign}"} for sign in ("%", ""))
    assert table.predict(signed).y_mean.item() == table.predict(bare).y_mean.item()
    assert table.study(goal=pata.Maximize(at="2%")).best().y_mean.item() == pytest.approx(160, 0.01)
