"""Steps, fixed values, whole numbers on a log scale, and linear constraints."""

import numpy as np
import pytest
from hypothesis import given, settings, strategies as st
from scipy.stats import beta, kstest

import pata

SHARES = dict.fromkeys("pqr", (0, 100))


def drawn(space, count, tactic="uniform"):
    picks = pata.Study(space, tactic=tactic, seed=0).ask_batch(count)
    return np.array([list(config.values()) for config in picks])


def test_suggestions_are_values_that_one_can_set():
    space = pata.Space(
        {"a": pata.Real(0.1, 0.75, step=0.1), "b": 7.0, "n": pata.Integer(1, 4096, log=True)}
    )
    a, b, n = drawn(space, 64, "sobol").T
    assert set(a) == {0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7}
    assert set(b) == {7}
    assert 40 < np.median(n) < 100


def test_a_mixture_is_drawn_uniformly():
    table = drawn(pata.Space(SHARES, constraints=["p + q + r == 100"]), 100)
    np.testing.assert_allclose(table.sum(axis=1), 100)
    assert kstest(table[:, 0] / 100, beta(1, 2).cdf).pvalue > 0.01


@settings(max_examples=12, deadline=None, derandomize=True, database=None)
@given(st.lists(st.sampled_from([None, 1, 5, 2.5]), min_size=3, max_size=7), st.integers(5, 90))
def test_every_pick_meets_the_constraints_and_the_steps(steps, most):
    parameters = {f"part {i}": pata.Real(0, 100, step=step) for i, step in enumerate(steps)}
    rules = [" + ".join(parameters) + " = 100", f"part 0 + 2 * part 1 <= {most + 10}"]
    study = pata.Study(pata.Space(parameters, constraints=rules), goal=pata.Maximize(), seed=most)
    study.run(lambda config: -((config["part 0"] - 5) ** 2), stop=6)
    for config, _ in study.tasks:
        values = list(config.values())
        assert sum(values) == pytest.approx(100, abs=1e-6)
        assert values[0] + 2 * values[1] <= most + 10 + 1e-6
        assert all(v >= 0 and (s is None or v % s == 0) for v, s in zip(values, steps, strict=True))


def test_a_small_lattice_is_used_up_exactly():
    parameters = dict.fromkeys("pqr", pata.Real(0, 100, step=25))
    study = pata.Study(pata.Space(parameters, constraints="p + q + r == 100"), tactic="gscs")
    assert study.run(lambda config: 1.0, stop=99)[:2] == ("exhausted", 15)


@pytest.mark.parametrize(
    ("rule", "message"),
    [
        ("p + q >= 201", "no configuration within the ranges"),
        ("2 * n == 5", "ranges and steps"),
        ("p * q <= 3", "must be linear"),
        ("p + z <= 3", "'z' is no parameter"),
        ("p + q", "must compare"),
        ("p <= 1,5", "must compare"),
        ("p / 0 <= 1", "divides by zero"),
        ("__import__('os').getpid() <= p", "must be linear"),
        ("kind <= p", "is a Choice"),
    ],
)
def test_a_bad_constraint_is_named(rule, message):
    with pytest.raises(pata.PataError, match=message):
        pata.Space(
            SHARES | {"n": pata.Integer(0, 9), "kind": pata.Choice(["a", "b"])}, constraints=[rule]
        )


OPTIONS = ["water", "R=Me", "it's", "a + b", "≤5", "x # y", 2]
LAB = {"solvent": pata.Choice(OPTIONS), "water": (0, 1), "flow rate": (0, 1), "a + b": (0, 1)}


@pytest.mark.parametrize("option", OPTIONS)
@pytest.mark.parametrize("tactic", ["auto", "sobol", "lhs"])
def test_quoted_text_is_kept_as_it_was_typed(option, tactic, tmp_path):
    def solvents(rule):
        space = pata.Space(LAB, constraints=[rule, "flow rate + `a + b` ≤ water"])
        pata.Study(space, tactic=tactic, seed=0, path=(path := tmp_path / str(len(rule))))
        picks = pata.Study.open(path).ask_batch(16)
        assert all(c["flow rate"] + c["a + b"] <= c["water"] + 1e-6 for c in picks)
        return {config["solvent"] for config in picks}

    assert solvents(f"solvent = {option!r}") == {option}
    assert solvents(f"solvent in [{option!r}, 2]") == {option, 2}
    assert option not in solvents(f"solvent != {option!r}")


@pytest.mark.parametrize(
    ("rule", "message"),
    [
        ("flow rate <= 'water'", "'water' is in quotes"),
        ("solvent != water", "put a text in quotes"),
        ("solvent != 'Water'", "did you mean 'water'.* is no option"),
        ("solvent in []", "no option is left"),
        ("water <= 1 # + flow rate", "cannot be read"),
        ("_0 + __0 <= water", "'_0' is no parameter"),
    ],
)
def test_a_rule_is_never_read_as_another(rule, message):
    with pytest.raises(pata.PataError, match=message):
        pata.Space(LAB, constraints=rule)


@pytest.mark.parametrize("answer", [-0.25, 1.0, np.float32(2), -3, [False], np.ones(2), "no"])
def test_a_margin_is_no_answer_to_feasible(answer):
    with pytest.raises(pata.PataError, match="must return True or False"):
        pata.Study(pata.Space(SHARES, feasible=lambda config: answer)).ask()


@pytest.mark.parametrize("form", [bool, int, np.bool_, np.atleast_1d, lambda truth: truth or None])
def test_any_truth_value_is_an_answer_to_feasible(form):
    space = pata.Space(SHARES, feasible=lambda config: form(config["p"] < 30))
    assert drawn(space, 8)[:, 0].max() < 30


@pytest.mark.parametrize("limit", [380, 301.7, 333.33])
def test_a_run_at_a_limit_is_not_suggested_again(limit):
    space = pata.Space({"c": (283, 447), "t": (11, 40)}, constraints=[f"c <= {limit}", "t == 20"])
    study = pata.Study(space, goal=pata.Maximize(), seed=0)
    for c in np.linspace(283, limit, 5):
        study.tell({"c": c, "t": 20}, c)
    picks = study.ask_batch(3)
    assert all(pick["t"] == 20 and pick["c"] < limit - 1e-6 for pick in picks)


def test_a_ratio_in_a_constraint_gets_advice():
    with pytest.raises(pata.PataError, match=r"write a / b <= 2 as a <= 2 \* b"):
        pata.Space(SHARES, constraints=["p / q <= 0.45"])
