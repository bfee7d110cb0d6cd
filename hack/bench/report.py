"""Turns medians into the table and the chart of docs/performance.md."""

from collections.abc import Mapping

from hack.bench.contestants import FLOOR, OPERATOR, TUTORIAL
from hack.bench.scenarios import Figures

UNUSED, SCALE, SHARED_FEW, SHARED_MANY = "unused", "scale", "shared 100", "shared 1000"
CONTESTANTS = (OPERATOR, FLOOR, TUTORIAL)
MEASURES = {"seconds": "seconds", "cpu": "CPU seconds", "peak": "peak MiB", "edit": "edit, ms"}

Results = Mapping[str, Figures]


def baselines(results: Results) -> str:
    columns = MEASURES | {"server": "API server's CPU seconds"}
    rows = [[name, *(f"{results[name][key]:.1f}" for key in columns)] for name in CONTESTANTS]
    return _table(["1,000 Foos", *columns.values()], rows)


def targets(results: Results) -> tuple[str, bool]:
    """The table, and whether every target is met."""
    ours, floor, tutorial = (results[name] for name in CONTESTANTS)
    scale, few, many = results[SCALE], results[SHARED_FEW], results[SHARED_MANY]
    figures = [
        ("1,000 Foos: time, against the floor", ours["seconds"] / floor["seconds"], 1.4, "x"),
        ("time, against tutorial kopf", ours["seconds"] / tutorial["seconds"], 0.55, "x"),
        ("CPU, against tutorial kopf", ours["cpu"] / tutorial["cpu"], 0.45, "x"),
        ("peak memory", ours["peak"], 80, "MiB"),
        ("one edit, against the floor", ours["edit"] / floor["edit"], 1.3, "x"),
        ("2,000 unused Secrets: more memory", results[UNUSED]["peak"] - ours["peak"], 10, "MiB"),
        ("10,000 Foos: CPU, against 1,000", scale["cpu"] / ours["cpu"], 11, "x"),
        ("peak memory", scale["peak"], 160, "MiB"),
        ("slowest of 10 edits while they drain", scale["edit"], 1000, "ms"),
        ("slowest probe", scale["probe"], 3000, "ms"),
        ("idle, resync included", scale["idle"], 2, "% of a core"),
        ("restart: writes", scale["restart_writes"], 0, ""),
        ("restart: requests (pages of lists, watches)", scale["restart_requests"], 200, ""),
        ("a shared Secret changes: CPU, 1,000 Foos against 100", many["cpu"] / few["cpu"], 12, "x"),
        ("requests for that Secret (the watch delivers it)", many["reads"], 1, ""),
    ]
    rows = [
        [
            work,
            f"{value:.{3 if abs(value) < 1000 else 5}g} {unit}".strip(),
            f"{limit} {unit}".strip(),
            "yes" if value <= limit else "**no**",
        ]
        for work, value, limit, unit in figures
    ]
    met = all(value <= limit for _, value, limit, _ in figures)
    return _table(["work", "measured", "at most", "met"], rows), met


def chart(results: Results) -> str:
    """An SVG with one panel of bars for each measure."""
    left, width, panel = 110, 420, 94
    parts = ['<rect width="100%" height="100%" fill="white"/>']
    for index, (measure, title) in enumerate(MEASURES.items()):
        top = 20 + index * panel
        parts.append(f'<text x="8" y="{top}" font-weight="bold">1,000 Foos: {title}</text>')
        largest = max(results[name][measure] for name in CONTESTANTS)
        for row, name in enumerate(CONTESTANTS):
            value, y = results[name][measure], top + 8 + row * 21
            length, colour = width * value / largest, "#1f6feb" if name == OPERATOR else "#9aa4af"
            parts += [
                f'<text x="{left - 8}" y="{y + 13}" text-anchor="end">{name}</text>',
                f'<rect x="{left}" y="{y}" width="{length:.0f}" height="17" fill="{colour}"/>',
                f'<text x="{left + length + 6:.0f}" y="{y + 13}">{value:.1f}</text>',
            ]
    size = f'width="{left + width + 60}" height="{len(MEASURES) * panel + 4}"'
    opening = (
        f'<svg xmlns="http://www.w3.org/2000/svg" {size} font-family="sans-serif" font-size="13">'
    )
    return "\n".join([opening, *parts, "</svg>\n"])


def _table(header: list[str], rows: list[list[str]]) -> str:
    return "\n".join(f"| {' | '.join(row)} |" for row in (header, ["---"] * len(header), *rows))
