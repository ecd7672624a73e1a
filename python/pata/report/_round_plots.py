"""One small panel per round: how its choice was made."""

import math
from collections.abc import Iterator, Mapping

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from scipy.stats import rankdata

from pata.acquisition import Scored
from pata.report._plots import GREY, ORANGE, label_parameters, plane
from pata.support import spread_rows
from pata.tasks import Pool, Space, schema_of

_MOST_PANELS = 24
_MOST_DOTS = 4000


def utilities(space: Space | Pool, picks: Mapping[int, Scored]) -> Figure:
    """By rank, as utilities span orders of magnitude and differ in scale between rounds."""
    figure = Figure(layout="constrained")
    figure.suptitle("Utility over the candidates; the star is the pick")
    for axes, pick in _panels(figure, picks):
        points, rows = plane(pick.candidates.table), spread_rows(len(pick.scores), _MOST_DOTS)
        rows = rows[
            pick.scores[rows].argsort()
        ]  # Where further parameters overlap, the best shows.
        ranks = rankdata(pick.scores) / len(pick.scores)
        size = min(60, 9000 / len(rows))
        dots = axes.scatter(
            points[rows, 0], points[rows, 1], c=ranks[rows], s=size, vmin=0, vmax=1, linewidths=0
        )
        _star(axes, *points[pick.best])
        label_parameters(axes, schema_of(space))
    figure.colorbar(dots, ax=figure.axes, label="rank of the utility", shrink=0.8, aspect=30)
    return figure


def regions(picks: Mapping[int, Scored]) -> Figure:
    figure = Figure(layout="constrained")
    figure.suptitle(
        "The latent grid: feasible (green), rejected (grey), embeddings (squares), pick (star)"
    )
    for axes, pick in _panels(figure, picks):
        region, embeddings = pick.candidates.region, pick.candidates.embeddings
        if region is None or embeddings is None:
            axes.set_axis_off()
            continue
        points, means = plane(region.points), plane(region.means)
        for shown, colour in ((~region.feasible, "#d9dce1"), (region.feasible, "#3fa66b")):
            dots = points[shown][spread_rows(int(shown.sum()), _MOST_DOTS)]
            axes.scatter(dots[:, 0], dots[:, 1], c=colour, s=6, linewidths=0)
        axes.scatter(means[:, 0], means[:, 1], c=GREY, edgecolors="black", marker="s", s=22)
        _star(axes, *plane(embeddings[:, : region.points.shape[1]])[pick.best])
        title = (
            f"{axes.get_title()}: {region.feasible.mean():.0%} kept, slack {region.slack.sum():.1f}"
        )
        axes.set(xlabel="$h_1$", ylabel="$h_2$")
        axes.set_title(title, fontsize=10)
    return figure


def _panels(figure: Figure, picks: Mapping[int, Scored]) -> Iterator[tuple[Axes, Scored]]:
    shown = list(picks.items())[-_MOST_PANELS:]
    columns = min(len(shown), 4)
    rows = math.ceil(len(shown) / columns)
    figure.set_size_inches(max(3 * columns + 0.6, 7.5), max(2.8 * rows + 0.4, 4))
    for slot, (number, pick) in enumerate(shown, start=1):
        axes = figure.add_subplot(rows, columns, slot)
        axes.set_title(f"round {number}" if number else "", fontsize=10)
        yield axes, pick


def _star(axes: Axes, x: float, y: float) -> None:
    axes.scatter([x], [y], marker="*", s=190, c=ORANGE, edgecolors="black", zorder=3, clip_on=False)
