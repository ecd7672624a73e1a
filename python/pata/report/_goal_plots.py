"""Pictures of a study's goals: the best so far, the trade-off, and where the spec is met."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from pata.report._plots import BLUE, GREY, ORANGE, label_axis
from pata.report._responses import Responses
from pata.study import State, best_rows
from pata.support import Z_95, Array

_SIDE = 21
_MOST_BARS = 80


def goal_section(state: State, responses: Responses, names: Sequence[str]) -> dict[str, Any]:
    """`names` are the parameters, the most important first."""
    standing, schema, best = (
        state.standing(of_runs=True),
        state.setup.domain.schema,
        best_rows(state),
    )
    told = schema.table([task.config for task in state.ledger.tasks])
    columns, objectives = standing.columns(told), standing.objectives
    shown = [*map(state.notations.written, best[:20])]
    section: dict[str, Any] = {"best": shown, "objectives": len(objectives)}
    if len(objectives) == 1:
        merits = standing.merits(standing.beliefs.of(told))[:, 0]
        merits[columns.get("chance_within", np.ones(len(told))) < 0.5] = -np.inf
        merits[~standing.counts_as_record[: len(told)]] = -np.inf
        section["progress"] = _progress(objectives[0], columns, merits)
    elif objectives:
        section["trade_off"] = _trade_off(objectives[:2], columns, best)
    if "chance_within" in columns and best:
        fixed, names = {name: best[0][name] for name in schema.parameters}, list(names[:2])
        levels = [responses.levels(name, _SIDE) for name in names]
        pairs = [(a, b) for b in (levels[1] if names[1:] else [None]) for a in levels[0]]
        table = schema.table([fixed | dict(zip(names, pair, strict=False)) for pair in pairs])
        chances = np.ma.masked_where(
            ~state.setup.domain.allowed(table), standing.columns(table)["chance_within"]
        )
        places = [list(schema.parameters).index(name) for name in names]
        section["region"] = _region(state, names, table[:, places], chances, told[:, places])
    return section


def _progress(name: str, columns: dict[str, Array], merits: Array) -> Figure:
    figure = Figure(figsize=(7.5, 3.3), layout="constrained")
    axes, order, mean = figure.add_subplot(), np.arange(1, len(merits) + 1), columns[f"{name}_mean"]
    bars = Z_95 * columns[f"{name}_sd"] if len(order) <= _MOST_BARS else None
    axes.errorbar(
        order, mean, bars, fmt=".", color=GREY, alpha=0.6, label="each task, as the model sees it"
    )
    is_record = np.isfinite(merits) & (merits >= np.maximum.accumulate(merits))
    leaders = np.maximum.accumulate(np.where(is_record, order, 0))
    axes.step(
        order, np.append(np.nan, mean)[leaders], where="post", color=BLUE, label="the best so far"
    )
    axes.set_ylabel(name, parse_math=False)
    axes.set_xlabel("task")
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    figure.legend(loc="outside lower center", ncols=2, frameon=False)
    return figure


def _trade_off(
    names: Sequence[str], columns: dict[str, Array], best: Sequence[dict[str, Any]]
) -> Figure:
    figure = Figure(figsize=(6, 4.4), layout="constrained")
    axes = figure.add_subplot()
    axes.plot(*(columns[f"{name}_mean"] for name in names), ".", color=GREY, label="measured")
    (x, y), (across, up) = (
        np.array([[row[f"{n}_{part}"] for row in best] for n in names]) for part in ("mean", "sd")
    )
    axes.errorbar(
        x, y, Z_95 * up, Z_95 * across, "o", color=BLUE, elinewidth=0.7, label="the Pareto set"
    )
    axes.set_xlabel(names[0], parse_math=False)
    axes.set_ylabel(names[1], parse_math=False)
    figure.legend(loc="outside lower center", ncols=2, frameon=False)
    return figure


def _region(
    state: State, names: Sequence[str], points: Array, chances: Array, told: Array
) -> Figure:
    figure = Figure(figsize=(6.6, 4.4), layout="constrained")
    axes, title = figure.add_subplot(), "chance of meeting the spec"
    if len(names) == 1:
        axes.plot(points[:, 0], chances, "o-", color=BLUE)
        axes.set(ylabel=title, ylim=(-0.05, 1.05))
    else:
        xs, ys = map(np.unique, points.T)
        mesh = axes.pcolormesh(
            xs, ys, chances.reshape(len(ys), -1), vmin=0, vmax=1, cmap="Blues", shading="nearest"
        )
        figure.colorbar(mesh, label=title)
        axes.plot(*told.T, ".", color=ORANGE, scalex=False, scaley=False)
    for side, name in zip("xy", names, strict=False):
        parameter = state.setup.domain.schema.parameters[name]
        label_axis(axes, side, state.notations.title(name), parameter)
    return figure
