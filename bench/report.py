"""Tables and a chart from a run's figures."""

from __future__ import annotations

from collections.abc import Iterable
from pathlib import Path
from statistics import geometric_mean
from typing import Any

Run = dict[str, Any]
Figures = dict[str, Any]


def _groups(run: Run) -> dict[str, list[Figures]]:
    groups: dict[str, list[Figures]] = {}
    for row in run["rows"]:
        groups.setdefault(row["group"], []).append(row)
    return groups


def _peers(rows: Iterable[Figures], measure: str = "seconds") -> list[str]:
    names = dict.fromkeys(name for row in rows for name in row.get(measure, ()))
    return [name for name in names if name != "clarray"]


def _ratio(rows: Iterable[Figures], peer: str, measure: str = "seconds") -> float | None:
    """The geometric mean of the peer's figure over clarray's."""
    pairs = [row[measure] for row in rows if row.get(measure, {}).get(peer)]
    return geometric_mean(pair[peer] / pair["clarray"] for pair in pairs) if pairs else None


def _ratios(rows: list[Figures], peers: list[str], measure: str = "seconds") -> list[str]:
    ratios = (_ratio(rows, peer, measure) for peer in peers)
    return ["" if ratio is None else f"{ratio:.{1 if ratio >= 10 else 2}f}x" for ratio in ratios]


def _table(header: list[str], lines: list[list[str]]) -> str:
    widths = [max(map(len, column)) for column in zip(header, *lines, strict=True)]
    rule = ["-" * widths[0], *("-" * (width - 1) + ":" for width in widths[1:])]
    return "\n".join(
        "| " + " | ".join([line[0].ljust(widths[0]), *map(str.rjust, line[1:], widths[1:])]) + " |"
        for line in (header, rule, *lines)
    )


def markdown(run: Run) -> str:
    groups, peers = _groups(run), _peers(run["rows"])
    summary = [[group, *_ratios(rows, peers)] for group, rows in groups.items()]
    if programs := groups.get("programs"):
        summary.append(["programs, first call", *_ratios(programs, peers, "first_call")])
        summary.append(["programs, peak memory", *_ratios(programs, peers, "peak_bytes")])
    parts = [
        f"# Benchmarks on {run['device']}",
        f"Written by `python -m bench`; [performance.md](performance.md) has the method. "
        f"{run['versions']}. A device copy moves {run['copy_bandwidth'] / 1e9:,.0f} GB/s.",
        "A ratio is the peer's figure over clarray's, so above 1 clarray is ahead.",
        "## Geometric means",
        _table(["group", *peers], [line for line in summary if any(line[1:])]),
    ]
    for group, rows in groups.items():
        peers, lines = _peers(rows), []
        for row in rows:
            seconds = row["seconds"]["clarray"]
            share = row["bytes"] / seconds / run["copy_bandwidth"]
            shown = f"{share:.0%}" if row["bytes"] >= 1 << 23 and group != "transfers" else ""
            kernels = str(row.get("launches", ""))
            lines.append(
                [row["name"], f"{seconds * 1e6:,.1f}", shown, kernels, *_ratios([row], peers)]
            )
        parts += [
            f"## {group.capitalize()}",
            _table(["case", "µs", "of copy", "kernels", *peers], lines),
        ]
    return "\n\n".join(parts) + "\n"


def draw_chart(run: Run, path: Path) -> None:
    """Each whole program's time in each library."""
    from matplotlib import rc_context
    from matplotlib.figure import Figure

    rows = _groups(run)["programs"]
    figure = Figure(figsize=(8, 5.5), layout="constrained")
    axes = figure.subplots()
    for name, marker in zip(["clarray", *_peers(rows)], "Dosv^P", strict=False):
        timed = [
            (row["seconds"][name] * 1e6, i) for i, row in enumerate(rows) if name in row["seconds"]
        ]
        axes.scatter(
            *zip(*timed, strict=True), label=name, marker=marker, zorder=3 + (name == "clarray")
        )
    axes.set_yticks(range(len(rows)), [row["name"] for row in rows])
    axes.set(
        xscale="log",
        xlabel="µs a call (less is better)",
        title=f"Whole programs on {run['device']}",
    )
    axes.invert_yaxis()
    axes.grid(alpha=0.3)
    figure.legend(loc="outside lower center", ncols=6)
    with rc_context({"svg.fonttype": "none", "svg.hashsalt": "clarray"}):
        figure.savefig(path, metadata={"Date": None})
