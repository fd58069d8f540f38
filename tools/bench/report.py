"""The benchmark's figures as Markdown tables."""

from collections.abc import Iterable, Sequence
from typing import Any

# A title, and whether more is better.
COLUMNS = {
    "cold": ("First caption, ms", False),
    "latency": ("A photo, ms", False),
    "throughput": ("Folder, photos/s", True),
    "words": ("Words/s", True),
    "memory": ("Memory, MB", False),
}
Results = dict[str, dict[str, Any]]


def table(titles: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    return "\n".join(f"| {' | '.join(line)} |" for line in (titles, ["---"] * len(titles), *rows))


def times(ratio: float) -> str:
    return f"{ratio:.2f}\N{MULTIPLICATION SIGN}"


def cell(key: str, row: dict[str, Any], ours: dict[str, Any]) -> str:
    if key not in row:
        return ""
    figure = f"{row[key]:,.1f}" if key == "throughput" else f"{row[key]:,.0f}"
    ratio = ours[key] / row[key] if COLUMNS[key][1] else row[key] / ours[key]
    return figure if row is ours else f"{figure} ({times(ratio)})"


def comparison_table(models: dict[str, Results]) -> str:
    titles = ["Model", "Run by", *(title for title, _ in COLUMNS.values()), "CIDEr", "Set-up"]
    lines = []
    for model, results in models.items():
        for name, row in results.items():
            figures = [cell(key, row, results["caption"]) for key in COLUMNS]
            cider = f"{row['CIDEr']:.2f}" if "CIDEr" in row else ""
            label = model if name == "caption" else ""
            lines.append([label, name, *figures, cider, row["setup"]])
    return table(titles, lines)
