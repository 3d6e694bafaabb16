"""Fills docs/performance.md with the benchmarks' results, and draws its charts and the README's.

    python3 bench/report.py build/bench/results.json build/bench/matrix.json [what bench/torch/*.py printed]...

The page says what it wants, in comments whose patterns match the names of rows:

    <!-- rows: PATTERN -->, up to <!-- /rows -->
        a table with a line for each value of the pattern's first group
    <!-- rows of FIGURE,FIGURE: PATTERN -->, up to <!-- /rows -->
        a grid of those figures, in which the groups `line` and `column` place each row
    <!-- chart against TITLE: PATTERN -->, on the line before an image
        that image: time against the group `size`, with a panel for each `line` and `column`

Several rows in one cell are shown as a range. What has no rows is left as it is, and named.
"""

import re
import sys
from pathlib import Path

from reporting import bars, curves, matrix, tables
from reporting.results import Results, read_results

DOCS = Path(__file__).resolve().parent.parent / "docs"

TABLE = r"(?P<marker><!-- rows(?: of (?P<figures>[^:\n]+))?: (?P<pattern>[^\n]+) -->)\n.*?<!-- /rows -->"
CHART = r"<!-- chart against (?P<title>[^:\n]+): (?P<pattern>[^\n]+) -->\n!\[[^\]]*\]\((?P<file>[^)]+)\)"


def has_rows(results: Results, pattern: str) -> bool:
    found = any(results.matching(pattern))
    if not found:
        print(f"No row matches {pattern}")
    return found


def write(name: str, text: str) -> None:
    (DOCS / name).parent.mkdir(exist_ok=True)
    (DOCS / name).write_text(text, encoding="utf-8")


def fill_tables(page: str, results: Results) -> str:
    def fill(match: re.Match[str]) -> str:
        pattern, figures = match["pattern"], match["figures"]
        if not has_rows(results, pattern):
            return match[0]
        text = tables.grid(results, pattern, figures.split(",")) if figures else tables.table(results, pattern)
        return f"{match['marker']}\n{text}<!-- /rows -->"

    return re.sub(TABLE, fill, page, flags=re.DOTALL)


def fill_between(page: str, marker: str, text: str) -> str:
    return re.sub(f"(<!-- {marker} -->).*?(<!-- /{marker} -->)", lambda m: m[1] + text + m[2], page, flags=re.DOTALL)


def main() -> None:
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    results = read_results([Path(name) for name in sys.argv[1:]])
    page = fill_tables((DOCS / "performance.md").read_text(encoding="utf-8"), results)
    for chart in re.finditer(CHART, page):
        if has_rows(results, chart["pattern"]):
            write(chart["file"], curves.curves(results, chart["pattern"], chart["title"]))
    if all(has_rows(results, re.escape(name)) for name in bars.LABELS):
        page = fill_between(page, "machine", f"{results.gpu}, CUB {results.cub}, ceiling {results.ceiling:,} GB/s")
        write("chart.svg", bars.bars(results))
    if cells := matrix.matrix_cells(results):
        page = fill_between(page, "matrix", "\n" + matrix.matrix_summary(cells))
        write("matrix.svg", matrix.heat_map(cells, results.gpu))
    write("performance.md", page)


if __name__ == "__main__":
    main()
