"""Error bars count in the unit of their output."""

import pytest

import pata
from sheets import two_files

pytestmark = pytest.mark.filterwarnings("ignore:.*left out . lines? of units")


def test_error_bars_count_in_their_outputs_unit():
    def bars(output, name):
        rows = {"k": [1, 2], output: [3.1, 3.3], name: [20, 30]}
        return [
            t.data.sd.item()
            for t in pata.Table(rows, config="k", outputs=[output], sd=[name]).tasks
        ]

    assert bars("T (s)", "SD (ms)") == pytest.approx([0.02, 0.03])
    assert bars("T (°C)", "SD (K)") == bars("RH (%)", "SD (%)") == bars("T (s)", "SD") == [20, 30]
    for name in ("SD (%)", "SD (mm)"):
        with pytest.raises(pata.PataError, match="give the error bars in that unit"):
            bars("T (s)", name)


def test_a_later_files_error_bars_count_in_the_first_ones_unit(tmp_path):
    texts = "k,y,e\n-,g,mg\n1,3.1,5\n2,3.2,6\n", "k,y,e\n3,3.3,7\n"
    tasks = two_files(tmp_path, 1, *texts, sd="e").tasks
    assert [task.data.sd.item() for task in tasks] == pytest.approx([0.005, 0.006, 0.007])


def test_error_bars_in_a_unit_that_cannot_be_compared_are_pointed_out():
    def bars(output, name):
        rows = {"k": [1, 2], output: [3.1, 3.3], name: [20, 30]}
        return pata.Table(rows, config="k", outputs=[output], sd=[name]).tasks[0].data.sd.item()

    assert bars("warp_mm", "sd_um") == pytest.approx(0.02)
    assert bars("y (mm)", "SD (n=3)") == bars("y (mm)", "SD (y)") == bars("y (HV)", "SD (HV)") == 20
    for pair in (("y (in)", "SD (pts)"), ("y (mm)", "SD (1/100 mm)"), ("y (%)", "SD (‰)")):
        with pytest.warns(pata.DataWarning, match="convert them if they are not in that"):
            bars(*pair)


@pytest.mark.parametrize(
    ("units", "factor"), [("kN,N", 1e-3), ("N,mN", 1e-3), ("min,s", 1 / 60), ("h,min", 1 / 60)]
)
def test_a_unit_that_is_spelt_like_a_statistic_converts_error_bars(tmp_path, units, factor):
    [task, _] = two_files(tmp_path, 1, f"k,y,e\nmm,{units}\n1,3,2\n2,4,2\n", sd="e").tasks
    assert task.data.sd.item() == pytest.approx(2 * factor)


def test_error_bars_in_percent_of_a_pure_number_are_not_taken_as_they_stand(tmp_path):
    with pytest.raises(pata.PataError, match="is in %"):
        two_files(tmp_path, 1, "k,y,e\nmm,-,%\n1,1.1,0.5\n2,1.2,0.5\n", sd="e")
    with pytest.warns(pata.DataWarning, match="is headed '%'"):
        two_files(tmp_path, 1, "k,y,e (%)\n1,1.1,0.5\n2,1.2,0.5\n", sd="e (%)")


@pytest.mark.parametrize("name", ["u (kN, 1\u03c3)", "SD (kN, n=3)", "SD (n=3; kN)", "SD/kN"])
def test_error_bars_keep_their_unit_beside_a_statistic(name):
    frame = {"k": [1, 2], "y (N)": [4000, 4200], name: [0.5, 0.5]}
    table = pata.Table(frame, config="k", outputs=["y (N)"], sd=[name])
    assert table.tasks[0].data.sd.item() == 500


@pytest.mark.parametrize("name", ["SD_pct", "u rel", "u (%, 1\u03c3)"])
def test_relative_error_bars_go_by_many_names(name):
    frame = {"k": [1, 2], "y (N)": [40, 42], name: [0.5, 0.5]}
    with pytest.raises(pata.PataError, match="give the error bars"):
        pata.Table(frame, config="k", outputs=["y (N)"], sd=[name])
