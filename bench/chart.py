"""Draws the speed-ups: python bench/chart.py ROWS.json docs/speed.png"""

import json
import sys
from pathlib import Path

from matplotlib.figure import Figure


def main() -> None:
    rows = [row for row in json.loads(Path(sys.argv[1]).read_text()) if row["target"] > 1][::-1]
    ratios = [row["peer_seconds"] / row["seconds"] for row in rows]
    figure = Figure(figsize=(9.5, 0.33 * len(rows) + 1), layout="constrained")
    axes = figure.add_subplot()
    labels = [
        f"{row['work']}, against {row['peer'].split(' (')[0]}".replace("`", "") for row in rows
    ]
    axes.barh(labels, [ratio - 1 for ratio in ratios], left=1, color="#1f6fb4", height=0.6)
    targets = [row["target"] for row in rows]
    axes.scatter(
        targets, labels, marker="|", s=200, c="#d9730d", linewidths=2, zorder=3, label="target"
    )
    for index, (ratio, target) in enumerate(zip(ratios, targets, strict=True)):
        text = f"{ratio:,.{1 if ratio < 10 else 0}f}"
        axes.text(1.12 * max(ratio, target), index, text, va="center")
    axes.set(xscale="log", xlim=(1, 4 * max(ratios)), xlabel="times faster")
    axes.legend(loc="upper right", frameon=False)
    figure.savefig(sys.argv[2], dpi=110)


if __name__ == "__main__":
    main()
