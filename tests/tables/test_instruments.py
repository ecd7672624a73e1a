"""Files as instruments export them, in the code pages of their labs."""

import warnings

import numpy as np
import pandas
import pytest

import pata
from exports import saved
from pata.cli._main import main
from pata.tasks import runs_of

CURVES = {"config": "kind", "inputs": "x", "outputs": "y"}


HEADER = "kind,x,y,z\n"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def body(count):
    return "".join(f"{'oak' if x < count / 2 else 'ash'},{x},{x / 4},7\n" for x in range(count))


def read(source, roles=CURVES, **options):
    """The outputs, and the warnings."""
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", pata.PataWarning)
        tasks = pata.Table(source, **roles, **options).tasks
    values = [t.data.readings if "readings" in roles else t.data.y for t in tasks]
    return np.concatenate(values).ravel().tolist(), "\n".join(str(w.message) for w in caught)


@pytest.mark.parametrize("name", ["a.dat", "a.xlsx"])
@pytest.mark.parametrize("copies", [1, 2])
def test_a_loggers_lines_above_and_under_its_names(name, copies):
    head = '"TOA5","Rig","1000","4711","OS"\n"TIMESTAMP","RECORD","Air","Water","Rig"\n'
    head += '"TS","RN","Deg C","Deg C",""\n"","","Max","Avg","Smp"\n'
    rows = [f'"2024-05-01 {h:02}:00:00",{h},{10 + h / 2},{8 + h / 4},1\n' for h in range(12)]
    text = "".join([head, *rows[:6], head * (copies - 1), *rows[6:]])
    roles = {"config": "Rig", "time": "TIMESTAMP", "controls": "Air", "readings": "Water"}
    values, said = read(saved(text, name), roles)
    assert values == [8 + h / 4 for h in range(12)]
    assert f"left out {2 * copies} lines of units: row 3, 4" in said


@pytest.mark.parametrize("units", [",kg", "name,[kg]"])
def test_the_unit_of_a_lone_column_of_numbers(units):
    source = saved(f"kind,y\n{units}\noak,1\nash,2\n")
    assert read(source, {"config": "kind", "outputs": "y"}) == (
        [1, 2],
        "a.csv: left out 1 line of units: row 2",
    )


@pytest.mark.parametrize("name", ["a.txt", "a.xlsx"])
@pytest.mark.parametrize("stub", ["0:00:00\n", "0:00:00\t\t\t\t\n"])
def test_a_plate_readers_results_and_unmade_reads(name, stub):
    text = "Plate Number\tPlate 1\n\n600\n\nTime\tT 600\tA1\tA2\tA3\n"
    text += "".join(f"{h}:00:22\t30.0\t{h / 8}\t0.2\t0.1\n" for h in range(12))
    text += stub * 20 + "\nResults\n\t1\t2\t3\nA\t0.75\t0.5\t3.825\tMax V [600]\n"
    roles = {"config": "T 600", "time": "Time", "readings": "A1"}
    values, said = read(saved(text, name, delimiter="\t"), roles)
    assert values == [h / 8 for h in range(12)]
    assert "beginning with 'Results': row 39 to 41" in said
    assert "left out 20 lines with a time of zero" in said


BLOCKS = {
    "same-shape": "\nSummary\nkind,mean,sd,n\noak,1.5,0.2,3\nash,2.5,0.1,3\n",
    "untitled": "\nkind,slope,offset,r2\noak,1.5,0.2,0.9\n",
    "settings": "\nEnd time:,12:00:03\nOperator:,Kim\nLamp hours:,1200\n",
    "close": "Results\nWell,Max V,Lag,R2\nA1,1,2,3\n",
    "long": "\nPeaks 1,,,\nname,height,area,width\n" + "peak,1,2,3\n" * 150,
    "grid": "\n<>,1,2,3,4\nA,1,2,3,4\n",
    "wavelength": "\n450\n\nkind,x,y 450,z\noak,1,2,3\n",
    "statistics": "Mean,1,2,3\nSD,1,2,3\nMax,1,2,3\n",
}


@pytest.mark.parametrize(("name", "count"), [("a.csv", 4), ("a.xlsx", 4), ("a.csv", 1200)])
@pytest.mark.parametrize("block", BLOCKS)
def test_a_block_under_the_table_is_left_out_and_named(name, count, block):
    values, said = read(saved(HEADER + body(count) + BLOCKS[block], name))
    lines = BLOCKS[block].replace("\n\n", "\n").strip().count("\n") + 1
    assert values == [x / 4 for x in range(count)]
    assert f"left out {lines} lines" in said
    assert f"row {count + 2 + BLOCKS[block].startswith(chr(10))}" in said


def test_a_block_may_be_longer_than_a_table_whose_columns_go_by_number():
    source = saved(HEADER + body(4) + "\nSettings\n" + "gain,1\n" * 9)
    assert read(source, {"config": 1, "inputs": 2, "outputs": 3})[0] == [0, 0.25, 0.5, 0.75]


def test_a_word_among_numbered_categories_is_a_label():
    source = saved("kind,x,y\n1,1,1\n2,1,2\n3,1,3\n\nmax,1,4\n")
    assert read(source, categorical="kind") == ([1, 2, 3, 4], "")


def test_empty_lines_and_labels_like_statistics_do_not_end_a_table():
    source = saved(HEADER + body(4) + "\n\nmin,1,5,7\n\nmax,1,6,7\n")
    assert read(source) == ([0, 0.25, 0.5, 0.75, 5, 6], "")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (body(4) + "\nDay 2\n" + body(4), "row 7: 'Day 2' stands between"),
        (body(4) + "\nelm,1,6o,7\n", "row 7, column 'y'"),
        (body(4) + "\nelm,1,lost,lost\nelm,2,3,7\n", "row 7, column 'y'"),
        ("oak,none yet,lost,lost\n" + body(4), "row 2, column"),
        (body(4) + BLOCKS["same-shape"] + "\n" + HEADER + body(4), "row 12: a second table"),
        (body(4) + "\nPlate 2\ny,x,kind,z\n1,2,oak,3\n", "row 8: a second table"),
    ],
    ids=["section", "typo", "failed", "failed-first", "second", "reordered"],
)
def test_what_may_be_data_is_not_taken_for_a_block(text, message):
    with pytest.raises(pata.PataError, match=message):
        read(saved(HEADER + text))


@pytest.mark.parametrize("count", [4, 1200])
@pytest.mark.parametrize("form", ["{}.7%", "{},7 %", "{},7\u00a0%"])
def test_a_percentage_is_the_share_that_a_workbook_holds(count, form):
    rows = [f"oak;{x};{form.format(x)}\n" for x in range(count)]
    values, _ = read(saved("kind;x;y\n" + "".join(rows)))
    assert values == [(10 * x + 7) / 1000 for x in range(count)]
    rows[count // 2 + 1] = f"oak;{count};45\n"
    with pytest.raises(pata.PataError, match="'45' stands among percentages"):
        read(saved("kind;x;y\n" + "".join(rows)))


def labelled(labels, count=1):
    return "kind,x,y\n" + "".join(f"{n},{x},{x}\n" for n in labels for x in range(count))


@pytest.mark.parametrize(
    ("encoding", "labels"),
    [
        ("cp1250", ["Brno", "Plzeň"]),
        ("cp1251", ["сталь", "Д16"]),
        ("cp1254", ["Bursa", "Muğla"]),
        ("gbk", ["氨", "钢"]),
        ("shift_jis", ["アルミ", "鉄"]),
    ],
)
@pytest.mark.parametrize("count", [2, 700])
def test_a_code_page_that_matters_is_named(encoding, labels, count):
    source = saved(labelled(labels, count), encoding=encoding)
    assert "code page cp1252" in (said := read(source)[1])
    assert "--encoding" in said
    tasks = pata.Table(source, **CURVES, encoding=encoding).tasks
    assert [task.config["kind"] for task in tasks] == labels


def test_a_code_page_that_does_not_matter_is_not():
    text = "Plzeň\nkind,x,y,note\nMüller,1,2,Łódź\nbéton 5 °C,1,3,\n"
    assert read(saved(text, encoding="cp1250")) == ([2, 3], "")


@pytest.mark.parametrize(
    ("text", "encoding"), [("вид,x,y\na,1,2\n", "cp1251"), (labelled(["Ťava"]) + "\n", "cp1250")]
)
def test_a_refusal_names_the_code_page(text, encoding):
    with pytest.raises(pata.PataError, match=r"cp1252.*--encoding"):
        read(saved(text, encoding=encoding), CURVES | {"config": text.split(",")[0]})


@pytest.mark.parametrize("other", ["utf-8", "utf-8-sig", "utf-16", "gbk"])
def test_an_encoding_serves_every_file_that_is_not_in_unicode(other, capsys):
    table = pata.Table(saved(labelled(["铜", "钢"], 3), encoding="gbk"), **CURVES, encoding="gbk")
    pool = saved("kind\n铜\n钢\n铝\n", "pool.csv", other)
    assert table.suggest(pool=pool, tactic="rdn").kind.tolist() == ["铝"]
    table.study(path="s.pata", pool=pool)
    more = saved(labelled(["铝"], 3), "more.csv", other)
    assert main(["tell", "s.pata", more, "--encoding", "gbk"]) == 0
    assert [task.config["kind"] for task in pata.Study.open("s.pata").tasks] == ["铜", "钢", "铝"]
    if other == "gbk":
        assert main(["predict", "s.pata", "--at", more, "--given", more, "--encoding", "gbk"]) == 0
        assert "铝" in capsys.readouterr().out


def test_a_settings_file_in_a_code_page_is_named(capsys):
    saved('config = "druh ň"\noutputs = "y"\n', "s.toml", "cp1250")
    with warnings.catch_warnings():
        warnings.simplefilter("always")
        main(["validate", saved("druh ň,y\n1,2\n"), "--settings", "s.toml"])
    assert "config was read as 'druh ò'" in capsys.readouterr().err


def test_texts_may_be_padded_with_zeros():
    assert read(saved(HEADER + body(4).replace("oak", "oak\0\0"))) == ([0, 0.25, 0.5, 0.75], "")


@pytest.mark.parametrize("types", ["float16", "Float32", "Sparse[float32]", "float32 category"])
def test_a_narrow_number_is_the_one_that_was_typed(types):
    frame = pandas.DataFrame(
        {"kind": np.repeat([0.1, 0.2, 0.3, 0.4], 400), "x": range(1600), "y": 1}
    )
    for dtype in types.split():
        frame = frame.astype({"kind": dtype})
    tasks = pata.Table(frame, **CURVES).tasks
    assert [task.config["kind"] for task in tasks] == [0.1, 0.2, 0.3, 0.4]


@pytest.mark.parametrize(
    ("rest", "message"),
    [
        ("\nGain,5,\nMode,x,\n\n1,3,13\n1,4,14\n", "seems to go on"),
        ("\nkind,x,y,z\n2,0,20,1\n2,1,21,1\n", "second table"),
        ("kind,x,y\n-,min,V\n2,0,5\n2,1,6\n", "other units"),
    ],
)
def test_data_under_a_block_is_never_dropped(rest, message):
    with pytest.raises(pata.PataError, match=message):
        read(saved("kind,x,y\n-,s,mV\n1,0,10\n1,1,11\n1,2,12\n" + rest))


@pytest.mark.parametrize(
    ("first", "second", "message"),
    [
        ("1,0,5%\n1,1,50%\n", "2,0,6\n2,1,60\n", "with the sign"),
        ("1,0,5\n1,1,50\n", "2,0,6%\n2,1,60%\n", "with the sign"),
        ("-,s,mV\n1,0,5\n1,1,50\n", "-,s,V\n2,0,6\n2,1,60\n", "is in V, but .* in mV"),
    ],
)
@pytest.mark.filterwarnings("ignore:.*line of units")
def test_files_on_other_scales_are_not_pooled(first, second, message, capsys):
    files = [saved(f"k,x,y\n{first}"), saved(f"k,x,y\n{second}", "b.csv")]
    roles = {"config": "k", "inputs": "x", "outputs": "y"}
    with pytest.raises(pata.PataError, match=message):
        pata.Table(files, **roles)
    pata.Table(files[0], **roles).study(path="s.pata", bounds={"k": (0, 5)})
    assert main(["tell", "s.pata", "b.csv"]) != 0
    assert "earlier measurements" in capsys.readouterr().err


def test_shares_and_percentages_are_one_scale():
    files = [saved("kind,x,y\na,0,5%\na,1,50%\n"), saved("kind,x,y\nb,0,0.06\nb,1,0.6\n", "b.csv")]
    tasks = pata.Table(files, **CURVES).tasks
    assert [task.data.y[1, 0] for task in tasks] == [0.5, 0.6]


def test_a_line_that_was_cut_off_is_left_out():
    with pytest.warns(pata.DataWarning, match="1 line cut off .*: row 5"):
        [task] = pata.Table(saved("kind,x,y\na,0,10\na,1,11\na,2,12\na,3"), **CURVES).tasks
    assert len(task.data) == 3


@pytest.mark.parametrize("header", ["kind  x  y", "kind  x  time  y"])
@pytest.mark.parametrize("count", [3, 1200])
def test_aligned_text_may_hold_stamps(header, count):
    moments = pandas.date_range("2024-03-01 10:00", periods=count, freq="s")
    text = header + "\n" + "".join(f"a  {own}  {y}\n" for y, own in enumerate(moments))
    [task] = pata.Table(saved(text, "a.txt"), **CURVES).tasks
    assert task.data.x[:, 0].tolist() == task.data.y[:, 0].tolist() == [*range(count)]


def test_a_line_of_units_may_name_the_form_of_times():
    with pytest.warns(pata.DataWarning, match="line of units"):
        [task] = pata.Table(saved("kind,x,y\n-,mm:ss,V\na,0:00,1\na,0:30,2\n"), **CURVES).tasks
    assert task.data.x[:, 0].tolist() == [0, 30]


def test_a_last_number_that_lacks_its_decimals_was_cut_off():
    text = "kind,x,y\n" + "".join(f"a,{x},{20 + x / 8:.3f}\n" for x in range(40))
    with pytest.warns(pata.DataWarning, match="cut off"):
        [task] = pata.Table(saved(text + "a,40,2"), **CURVES).tasks
    assert len(task.data) == 40


@pytest.mark.filterwarnings("ignore:.*line of units")
def test_milli_is_not_mega_and_one_is_a_unit():
    files = [
        saved(f"x,k,y\ns,1,{unit}\n0,2,5\n1,2,6\n", f"{i}.csv")
        for i, unit in enumerate(["mPa", "MPa"])
    ]
    with pytest.raises(pata.PataError, match="is in MPa"):
        pata.Table(files, config="k", inputs="x", outputs="y")


@pytest.mark.parametrize("gap", ["", "nan"])
def test_a_last_row_without_a_control_was_not_cut_off(gap):
    text = "k,t,s,u\n" + "".join(f"1,{t},{t / 8:.3f},{t / 4:.3f}\n" for t in range(40))
    roles = {"config": "k", "time": "t", "states": "s", "controls": "u"}
    [task] = pata.Table(saved(f"{text}1,40,5.000,{gap}"), **roles).tasks
    assert len(task.data.states) == 41


@pytest.mark.parametrize("role", ["readings", "states"])
def test_two_coarse_stamps_do_not_show_a_rate(role):
    times = pandas.date_range("2025-03-14 10:00:50", periods=100, freq="200ms")
    rows = {"t": times.strftime("%Y-%m-%d %H:%M"), "y": range(100), "k": 1}
    with pytest.warns(pata.DataWarning, match="100 rows share two times"):
        pata.Table(pandas.DataFrame(rows), config="k", time="t", **{role: "y"})


@pytest.mark.parametrize("bursts", [1, 4])
def test_nanoseconds_beside_the_seconds_time_short_bursts(bursts):
    ms = np.concatenate([1000 * own + np.r_[200:300:2] for own in range(bursts)])
    rows = {"sec": 1741950000 + ms // 1000, "nanosec": ms % 1000 * 10**6, "y": np.sin(ms)}
    first, *_ = runs_of(pata.Table(rows, time="sec", readings="y").tasks[0].data)
    np.testing.assert_allclose(np.diff(first.times[:50]), 0.002, atol=1e-6)


def test_angles_in_degrees_are_refused():
    with pytest.raises(pata.PataError, match="takes radians"):
        pata.Table({"t": [0, 1], "q (deg)": [3, 4]}, time="t", readings=2, angles=2)


def test_an_instruments_code_among_few_results_is_pointed_out():
    with pytest.warns(pata.DataWarning, match="9.9e.37 is far from all the other results"):
        pata.Table({"a": range(5), "y": [2.2, 2.4, 9.9e37, 2.8, 3]}, config="a", outputs="y")


def test_overflows_that_agree_with_each_other_are_refused():
    with pytest.raises(pata.PataError, match="is a meter's overflow"):
        pata.Table(saved("kind,x,y\na,0,9.9E+37\na,1,2\nb,0,9.9E+37\nb,1,3\n"), **CURVES)
