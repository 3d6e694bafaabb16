"""Writes the benchmark's JSON into the tables of docs/performance.md, and draws the charts.

    python3 bench/report.py build/bench/results.json build/bench/matrix.json

Of rows with one name, the last file's counts. Tables and charts for which there are no rows are left as they are.
The speed matrix goes into docs/matrix.svg, and its summary between `<!-- matrix -->` and `<!-- /matrix -->`.

A table stands between `<!-- rows: PATTERN -->` and `<!-- /rows -->`, and gets the rows whose names match the pattern.
After `<!-- rows of FIGURE,FIGURE: PATTERN -->` it is a grid of those figures instead, in which the pattern's groups
`line` and `column` place each row.
"""

import json
import re
import sys
from dataclasses import dataclass
from html import escape
from itertools import groupby
from pathlib import Path
from statistics import geometric_mean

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

ITEM_BYTES = {"float": 4, "double": 8, "bf16": 2, "uint8": 1, "int32": 4, "int64": 8}
ITEM_BYTES |= {"fp8": 1, "int128": 16, "complex": 8, "float3": 12, "moments": 24}
FAMILIES = ["whole", "by key", "segments", "rows", "columns"]
# These cells are bound by arithmetic, not by memory, so the summary gives them lines of their own.
COSTLY = [("float", "exact_sum"), ("double", "exact_sum"), ("double", "logsumexp")]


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
        if not any(re.fullmatch(match["pattern"], row.name) for row in rows):
            return match[0]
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


@dataclass
class Cell:
    item: str
    reducer: str
    family: str
    band: str
    size: str
    share: float

    def kind(self) -> str:
        if (self.item, self.reducer) in COSTLY:
            return f"`{self.reducer}` of {self.item}s"
        return {1: "1 byte", 2: "2 bytes"}.get(ITEM_BYTES[self.item], "4 bytes or more")

    def __str__(self) -> str:
        return f"{self.share:.0f}% ({self.item}, {self.reducer}, {self.family} {self.size}".rstrip() + ")"


def matrix_cells(rows: list[Row]) -> list[Cell]:
    name = re.compile(r"matrix/(\w+)/(\w+)/([a-z ]+?)(?: (\d+-\d+): (\d+))?")
    found = [(match, row) for row in rows if (match := name.fullmatch(row.name))]
    cells = [Cell(m[1], m[2], m[3], m[4] or "", m[5] or "", row.figures["ceiling%"]) for m, row in found]
    return sorted(cells, key=lambda cell: list(ITEM_BYTES).index(cell.item))


def matrix_summary(cells: list[Cell]) -> str:
    kinds = {"all": cells}
    for cell in sorted(cells, key=lambda cell: (cell.item, cell.reducer) in COSTLY):
        kinds.setdefault(cell.kind(), []).append(cell)
    lines = [["items", "cells", "geometric mean", "worst cell", "second worst"]]
    for kind, members in kinds.items():
        worst = [str(cell) for cell in sorted(members, key=lambda cell: cell.share)] + [""]
        lines.append([kind, str(len(members)), f"{geometric_mean(cell.share for cell in members):.0f}%", *worst[:2]])
    return markdown(lines)


def heat(share: float) -> str:
    """From orange at 30% or less, through white at 65%, to blue at 100%."""
    weight = min(abs(share - 65) / 35, 1)
    end = (103, 169, 207) if share >= 65 else (239, 138, 98)
    return "#" + "".join(f"{round(255 + (channel - 255) * weight):02x}" for channel in end)


def heat_map(cells: list[Cell], caption: str) -> str:
    left, top, width, height, gap = 130, 70, 56, 15, 6
    columns = sorted({(cell.family, cell.band) for cell in cells}, key=lambda c: (FAMILIES.index(c[0]), len(c[1])))
    x_of = {column: left + width * i + gap * FAMILIES.index(column[0]) for i, column in enumerate(columns)}
    parts = [f'<text x="{left}" y="20" font-size="13" font-weight="bold">{escape(caption)}</text>']

    def label(x: float, y: float, text: str, anchor: str = "middle") -> None:
        parts.append(f'<text x="{x:g}" y="{y:g}" text-anchor="{anchor}">{escape(text)}</text>')

    for family, members in groupby(columns, key=lambda column: column[0]):
        places = [x_of[column] for column in members]
        label((places[0] + places[-1] + width) / 2, top - 22, family)
    for (_, band), x in x_of.items():
        label(x + width / 2, top - 7, re.sub(r"00[01]\b", "k", band))
    y = top
    for item in dict.fromkeys(cell.item for cell in cells):
        label(8, y + 11, item, "start")
        for reducer in dict.fromkeys(cell.reducer for cell in cells if cell.item == item):
            label(left - 6, y + 11, reducer, "end")
            for cell in (cell for cell in cells if (cell.item, cell.reducer) == (item, reducer)):
                x = x_of[cell.family, cell.band]
                parts.append(f'<rect x="{x}" y="{y}" width="{width}" height="{height}" fill="{heat(cell.share)}"/>')
                label(x + width / 2, y + 11, f"{cell.share:.0f}")
            y += height
        y += gap
    size = f'width="{max(*x_of.values(), 600) + width + 8}" height="{y}"'
    opening = f'<svg xmlns="http://www.w3.org/2000/svg" {size} font-family="sans-serif" font-size="11">'
    return "\n".join([opening, f'<rect {size} fill="white"/>', *parts, "</svg>\n"])


def fill_between(page: str, marker: str, text: str) -> str:
    return re.sub(f"(<!-- {marker} -->).*?(<!-- /{marker} -->)", lambda m: m[1] + text + m[2], page, flags=re.DOTALL)


def main() -> None:
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    results = [json.loads(Path(name).read_text(encoding="utf-8")) for name in sys.argv[1:]]
    by_name = {row.name: row for result in results for row in read_rows(result["benchmarks"])}
    rows = list(by_name.values())
    context = results[0]["context"]
    if any(result["context"]["gpu"] != context["gpu"] for result in results):
        sys.exit("The results are from different GPUs.")
    caption = f"Share of the memory ceiling, {context['gpu']}"
    page = DOCS / "performance.md"
    text = fill_tables(page.read_text(encoding="utf-8"), rows)
    if CHART.keys() <= by_name.keys():
        machine = f"{context['gpu']}, CUB {context['cub']}, ceiling {int(context['ceiling GB/s']):,} GB/s"
        text = fill_between(text, "machine", machine)
        (DOCS / "chart.svg").write_text(chart(rows, caption), encoding="utf-8")
    else:
        print(f"docs/chart.svg is left as it is: the results lack {sorted(CHART.keys() - by_name.keys())}.")
    if cells := matrix_cells(rows):
        text = fill_between(text, "matrix", "\n" + matrix_summary(cells))
        (DOCS / "matrix.svg").write_text(heat_map(cells, f"{caption}, in %"), encoding="utf-8")
        print(matrix_summary(cells), end="")
    page.write_text(text, encoding="utf-8")


if __name__ == "__main__":
    main()
