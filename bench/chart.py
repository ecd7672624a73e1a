"""Draws docs/speed.png from the first table of docs/performance.md: python bench/chart.py"""

from pathlib import Path

from matplotlib.figure import Figure

DOCS = Path(__file__).parents[1] / "docs"


def main() -> None:
    table = (
        (DOCS / "performance.md").read_text(encoding="utf-8").split("| --- |\n")[1].split("\n\n")[0]
    )
    rows = [[cell.strip() for cell in line.split("|")[1:]] for line in table.splitlines()][::-1]
    labels = [f"{row[0]}, against {row[2].split(' (')[0]}".replace("`", "") for row in rows]
    ratios, targets = ([float(row[i].split()[0].replace(",", "")) for row in rows] for i in (4, 5))
    figure = Figure(figsize=(10, 0.3 * len(rows) + 1), layout="constrained")
    axes = figure.add_subplot()
    axes.barh(labels, [ratio - 1 for ratio in ratios], left=1, color="#1f6fb4", height=0.6)
    axes.scatter(
        targets, labels, marker="|", s=200, c="#d9730d", linewidths=2, zorder=3, label="target"
    )
    for index, (row, ratio, target) in enumerate(zip(rows, ratios, targets, strict=True)):
        axes.text(1.12 * max(ratio, target), index, row[4], va="center")
    axes.set(xscale="log", xlim=(1, 4 * max(ratios)), xlabel="times faster")
    axes.legend(loc="upper right", frameon=False)
    figure.savefig(DOCS / "speed.png", dpi=100)


if __name__ == "__main__":
    main()
