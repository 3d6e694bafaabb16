"""Markdown tables of rows."""

import re

from .results import Results, Row

TITLES = {"us": "µs", "ceiling%": "of ceiling", "ratio": "ratio"}
UNITS = {"ceiling%": "%", "ratio": "×"}


def number(figure: str, value: float) -> str:
    if figure == "ratio" and value < 10:
        return f"{value:.2f}"
    return f"{value:,.0f}" if figure in UNITS or value >= 100 else f"{value:.3g}"


def span(figure: str, rows: list[Row]) -> str:
    """The figure of one row, or the least and the greatest of several."""
    values = [row.figures[figure] for row in rows if figure in row.figures]
    if not values:
        return ""
    return " to ".join(dict.fromkeys(number(figure, end(values)) for end in (min, max))) + UNITS.get(figure, "")


def label(text: str) -> str:
    return re.sub(r"\b\d{5,}\b", lambda digits: f"{int(digits[0]):,}", text).replace("/", ", ")


def markdown(header: list[str], body: list[list[str]]) -> str:
    lines = [header, ["---"] + ["--:"] * (len(header) - 1), *body]
    return "".join("| " + " | ".join(line) + " |\n" for line in lines)


def table(results: Results, pattern: str) -> str:
    """A line for each value of the pattern's first group, and a column for each figure and peer."""
    lines: dict[str, list[Row]] = {}
    for match, row in results.matching(pattern):
        lines.setdefault(match[1], []).append(row)
    rows = [row for line in lines.values() for row in line]
    columns = {figure: title for figure, title in TITLES.items() if any(figure in row.figures for row in rows)}
    titles = {peer: row.title_of(peer) for row in rows for peer in row.peers()}
    for peer in sorted(titles, key=lambda peer: (titles[peer] != peer, peer)):
        columns[f"{peer} us"] = f"{titles[peer]}, µs"
    body = [[label(name)] + [span(figure, line) for figure in columns] for name, line in lines.items()]
    return markdown(["", *columns.values()], body)


def grid(results: Results, pattern: str, figures: list[str]) -> str:
    """The pattern's groups `line` and `column` place each row, and each cell has `figures`."""
    lines: dict[str, dict[str, list[Row]]] = {}
    for match, row in results.matching(pattern):
        lines.setdefault(match["line"], {}).setdefault(match["column"], []).append(row)
    columns = list(dict.fromkeys(column for line in lines.values() for column in line))

    def cell(rows: list[Row]) -> str:
        return " / ".join(filter(None, (span(figure, rows) for figure in figures)))

    body = [[label(name)] + [cell(line.get(column, [])) for column in columns] for name, line in lines.items()]
    return markdown(["", *map(label, columns)], body)
