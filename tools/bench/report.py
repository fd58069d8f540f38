"""The benchmark's figures as Markdown tables and a plot."""

from pathlib import Path
from typing import Any

from matplotlib.figure import Figure

COLUMNS = {
    "cold": "Cold start, ms",
    "latency": "Warm latency, ms",
    "throughput": "Folder, photos/s",
    "memory": "Peak memory, MB",
}
Results = dict[str, dict[str, Any]]


def comparison_table(results: Results) -> str:
    ours = results["caption"]
    lines = [f"| | {' | '.join(COLUMNS.values())} | CIDEr | Best folder set-up |", "|---" * 7 + "|"]
    for name, row in results.items():
        cells = []
        for key in COLUMNS:
            ratio = ours[key] / row[key] if key == "throughput" else row[key] / ours[key]
            cells.append(f"{row[key]:.1f}" + ("" if row is ours else f" ({ratio:.2f}x)"))
        cider = f"{row['CIDEr']:.3f}" if "CIDEr" in row else "not scored"
        lines.append(f"| {name} | {' | '.join(cells)} | {cider} | {row['setup']} |")
    return "\n".join(lines)


def plot(results: Results, path: Path) -> None:
    figure = Figure(figsize=(12, 2.6), layout="constrained")
    colours = ["#d9560b" if name == "caption" else "#9a9aa5" for name in results]
    for axes, (key, title) in zip(figure.subplots(1, 4, sharey=True), COLUMNS.items(), strict=True):
        bars = axes.barh(list(results), [row[key] for row in results.values()], color=colours)
        axes.bar_label(bars, fmt="%.0f", padding=3)
        axes.set(title=title, xticks=[], ylim=(len(results) - 0.5, -0.5))
        axes.margins(x=0.2)
        axes.spines[["top", "right", "bottom"]].set_visible(False)
    figure.savefig(path, dpi=90)
