"""Writes the benchmark's JSON into the tables of docs/performance.md and the README's chart.

    python3 bench/report.py build/bench/results.json

A table stands between `<!-- rows: PATTERN -->` and `<!-- /rows -->`, and gets the rows whose names match the pattern.
After `<!-- rows of FIGURE,FIGURE: PATTERN -->` it is a grid of those figures instead, in which the pattern's groups
`line` and `column` place each row.
"""

import json
import re
import sys
from dataclasses import dataclass
from html import escape
from pathlib import Path

DOCS = Path(__file__).resolve().parent.parent / "docs"

CHART = {
    "reduce/sum float": "sum of floats",
    "reduce/sum int8": "sum of bytes",
    "reduce/argmax uint8": "argmax of bytes",
    "reduce/affine maps": "ordered: affine maps",
    "statistics/moments/f32": "mean and variance",
    "by key/int float/run 4": "by key, runs of 4",
    "by key/int float/run 1024": "by key, runs of 1,024",
    "segments/float/mean 32": "segments of 32",
    "segments/float/Pareto": "segments, power law",
    "rows/float/268435x1000": "rows of 1,000",
}


@dataclass
class Row:
    name: str
    figures: dict[str, float]

    def peers(self) -> dict[str, float]:
        return {name.removesuffix(" us"): us for name, us in self.figures.items() if name.endswith(" us")}


def read_rows(benchmarks: list[dict[str, object]]) -> list[Row]:
    rows = []
    for entry in benchmarks:
        name = str(entry["name"]).split("/iterations:")[0]
        if "us" not in entry:
            sys.exit(f"The row '{name}' failed: {entry.get('error_message')}")
        rows.append(Row(name, {key: value for key, value in entry.items() if isinstance(value, float)}))
    return rows


def show(figure: str, value: float) -> str:
    if figure == "ceiling%":
        return f"{value:.1f}%"
    if figure == "ratio":
        return f"{value:.2f}×" if value < 10 else f"{value:.0f}×"
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"


def markdown(lines: list[list[str]]) -> str:
    lines.insert(1, ["---"] + ["--:"] * (len(lines[0]) - 1))
    return "".join("| " + " | ".join(line) + " |\n" for line in lines)


def table(rows: list[Row], pattern: str) -> str:
    """The first group of the pattern is a row's label."""
    chosen = [(match[1], row) for row in rows if (match := re.fullmatch(pattern, row.name))]
    titles = {"us": "µs", "Gitems/s": "G items/s", "GB/s": "GB/s", "ceiling%": "of ceiling", "ratio": "ratio"}
    figures = [figure for figure in titles if any(figure in row.figures for _, row in chosen)]
    peers = sorted({peer for _, row in chosen for peer in row.peers()})
    columns = figures + [f"{peer} us" for peer in peers]
    header = [""] + [titles[figure] for figure in figures] + [f"{peer}, µs" for peer in peers]
    body = [
        [label.replace("/", ", ")] + [show(key, row.figures[key]) if key in row.figures else "" for key in columns]
        for label, row in chosen
    ]
    return markdown([header, *body])


def grid(rows: list[Row], pattern: str, figures: list[str]) -> str:
    cells: dict[str, dict[str, str]] = {}
    for row in rows:
        if match := re.fullmatch(pattern, row.name):
            shown = [show(figure, row.figures[figure]) for figure in figures if figure in row.figures]
            cells.setdefault(match["line"], {})[match["column"]] = " / ".join(shown)
    columns = list(dict.fromkeys(column for line in cells.values() for column in line))
    body = [[label] + [line.get(column, "") for column in columns] for label, line in cells.items()]
    return markdown([["", *columns], *body])


def fill_tables(page: str, rows: list[Row]) -> str:
    def fill(match: re.Match[str]) -> str:
        figures = match["figures"]
        text = grid(rows, match["pattern"], figures.split(",")) if figures else table(rows, match["pattern"])
        return f"{match['marker']}\n{text}<!-- /rows -->"

    marker = r"(?P<marker><!-- rows(?: of (?P<figures>[^:]+))?: (?P<pattern>[^\n]+) -->)\n.*?<!-- /rows -->"
    return re.sub(marker, fill, page, flags=re.DOTALL)


def chart(rows: list[Row], caption: str) -> str:
    left, scale, pitch, top = 170, 5.0, 34, 56
    by_name = {row.name: row for row in rows}
    height = top + pitch * len(CHART) + 10
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="730" height="{height}"',
        ' font-family="sans-serif" font-size="13">',
        f'<rect width="730" height="{height}" fill="white"/>',
        f'<text x="{left}" y="20" font-weight="bold">{escape(caption)}</text>',
    ]
    colours = {"warpfold": "#1f6feb", "CUB": "#9aa4af"}
    for i, (name, colour) in enumerate(colours.items()):
        parts.append(f'<rect x="{left + 100 * i}" y="31" width="12" height="12" fill="{colour}"/>')
        parts.append(f'<text x="{left + 100 * i + 17}" y="42">{name}</text>')
    for i, (name, label) in enumerate(CHART.items()):
        ours = by_name[name].figures["ceiling%"]
        y = top + pitch * i
        parts.append(f'<text x="{left - 8}" y="{y + 17}" text-anchor="end">{escape(label)}</text>')
        shares = (ours, ours / by_name[name].figures["ratio"])
        for j, (share, colour) in enumerate(zip(shares, colours.values(), strict=True)):
            width = share * scale
            parts.append(f'<rect x="{left}" y="{y + 13 * j}" width="{width:.1f}" height="12" fill="{colour}"/>')
            parts.append(f'<text x="{left + width + 4:.1f}" y="{y + 13 * j + 10}" font-size="11">{share:.0f}%</text>')
    return "\n".join([*parts, "</svg>\n"])


def main() -> None:
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    results = json.loads(Path(sys.argv[1]).read_text(encoding="utf-8"))
    rows = read_rows(results["benchmarks"])
    if missing := CHART.keys() - {row.name for row in rows}:
        sys.exit(f"The results lack {sorted(missing)}: run all the benchmarks.")
    context = results["context"]
    machine = f"{context['gpu']}, CUB {context['cub']}, ceiling {int(context['ceiling GB/s']):,} GB/s"
    page = DOCS / "performance.md"
    text = re.sub(r"(<!-- machine -->).*?(<!-- /machine -->)", rf"\1{machine}\2", page.read_text(encoding="utf-8"))
    page.write_text(fill_tables(text, rows), encoding="utf-8")
    svg = chart(rows, f"Share of the memory ceiling, {context['gpu']}")
    (DOCS / "chart.svg").write_text(svg, encoding="utf-8")


if __name__ == "__main__":
    main()
