"""Spaces, pools and their parameters."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings, strategies as st

import pata
from pata import Choice, Integer, Pool, Real, Space

BAD = {
    "equal bounds": (lambda: Real(1, 1), "low"),
    "nan bound": (lambda: Real(np.nan, 1), "low"),
    "infinite bound": (lambda: Real(0, np.inf), "high"),
    "bound beyond floats": (lambda: Real(0, 10**400), "high"),
    "range overflows": (lambda: Real(-1e308, 1e308), "high"),
    "log of zero": (lambda: Real(0, 1, log=True), "low.*log"),
    "log as text": (lambda: Real(1, 2, log="no"), "log"),
    "fraction": (lambda: Integer(0, 2.5), "high"),
    "reversed integers": (lambda: Integer(3, 1), "low"),
    "no options": (lambda: Choice([]), "options"),
    "options as text": (lambda: Choice("abc"), "options"),
    "options as set": (lambda: Choice({"a", "b"}), "options"),
    "repeated option": (lambda: Choice(["a", "b", "a"]), "'a' twice"),
    "nan option": (lambda: Choice([1, np.nan]), r"options\[1\]"),
    "empty space": (lambda: Space({}), "parameters"),
    "reversed pair": (lambda: Space({"mass": (2, 1)}), "'mass'.*low"),
    "triple": (lambda: Space({"mass": (1, 2, 3)}), "'mass'"),
    "fixed at NaN": (lambda: Space({"mass": np.nan, "a": (0, 1)}), "'mass'"),
    "scalar array": (lambda: Space({"mass": np.array(1.0)}), "'mass'"),
    "pair of texts": (lambda: Space({"metal": ("tin", "lead")}), "'metal'"),
    "numeric name": (lambda: Space({3: (0, 1)}), "name 3"),
    "feasible": (lambda: Space({"a": (0, 1)}, feasible=True), "feasible"),
    "empty pool": (lambda: Pool([]), "configs"),
    "dict of columns": (lambda: Pool({"a": [1, 2]}), "configs"),
    "missing name": (lambda: Pool([{"a": 1, "b": 2}, {"a": 2}]), r"configs\[1\].*'b'"),
    "unknown name": (lambda: Pool([{"a": 1}, {"a": 2, "b": 1}]), r"configs\[1\].*'b'"),
    "nan cell": (lambda: Pool(pd.DataFrame({"a": [1, np.nan]})), r"configs\[1\]\['a'\]"),
    "mixed column": (lambda: Pool([{"a": 1}, {"a": "2"}]), r"configs\[1\]\['a'\]"),
    "column twice": (lambda: Pool(pd.DataFrame([[1, 2]], columns=["a", "a"])), "'a'"),
}


@pytest.mark.parametrize("case", BAD)
def test_bad_input_is_named(case):
    build, message = BAD[case]
    with pytest.raises(pata.PataError, match=message) as caught:
        build()
    assert isinstance(caught.value, ValueError)


@pytest.mark.parametrize("pair", [(1, 2), [1.0, 2.0], np.array([1, 2], dtype=np.float32)])
def test_a_pair_is_a_real(pair):
    assert Space({"a": pair}).parameters == {"a": Real(1.0, 2.0)}


def test_a_pool_keeps_its_own_rows():
    rows = [{"a": 1}, {"a": 2}]
    pool = Pool(rows)
    rows[0]["a"] = 9
    pool.configs[1]["a"] = 9
    assert pool.configs == [{"a": 1}, {"a": 2}]


@pytest.mark.parametrize("container", [list, pd.DataFrame])
def test_pool_rows_come_back_exactly(container):
    rows = [
        {"teeth": 12, "width": 0.1 + 0.2, "metal": "tin", "oiled": True, "fixed": 0},
        {"teeth": 17, "width": 1e-7, "metal": "lead", "oiled": False, "fixed": 0},
    ]
    study = pata.Study(Pool(container(rows)), seed=0)
    asked = sorted((study.ask() for _ in rows), key=lambda row: row["teeth"])
    assert repr(asked) == repr(rows)


def test_a_log_parameter_is_drawn_evenly_in_its_log():
    study = pata.Study(Space({"a": Real(1, 1e8, log=True)}), tactic="sobol", seed=0)
    assert sorted(int(np.log10(study.ask()["a"])) for _ in range(8)) == list(range(8))


@settings(derandomize=True, deadline=None, max_examples=25, database=None)
@given(
    low=st.floats(1e-9, 1e9),
    ratio=st.floats(1.001, 1e6),
    log=st.booleans(),
    first=st.integers(-(10**9), 10**9),
    tactic=st.sampled_from(["gscs", "rdn", "uniform", "lhs", "sobol"]),
)
def test_suggestions_lie_in_the_space(low, ratio, log, first, tactic):
    options = ["tin", None, 4]
    parameters = {
        "real": Real(low, low * ratio, log=log),
        "whole": Integer(first, first + 3),
        "kind": Choice(options),
    }
    study = pata.Study(Space(parameters), tactic=tactic, seed=1)
    for config in (study.ask() for _ in range(3)):
        assert low <= config["real"] <= low * ratio
        assert type(config["whole"]) is int
        assert first <= config["whole"] <= first + 3
        assert config["kind"] in options
