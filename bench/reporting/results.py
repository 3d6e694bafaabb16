"""Reads the benchmarks' JSON, and the JSON lines of peers that were timed by another program."""

import json
import re
import sys
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any


@dataclass
class Row:
    name: str
    # `us`, `ceiling%`, `ratio` and `<peer> us`, as far as the row has them.
    figures: dict[str, float]
    # The peers that do another job, and so do not count in the ratio.
    only_shown: set[str] = field(default_factory=set)

    def peers(self) -> dict[str, float]:
        return {name.removesuffix(" us"): us for name, us in self.figures.items() if name.endswith(" us")}

    def add_peer(self, name: str, us: float, counts: bool) -> None:
        self.figures[f"{name} us"] = us
        if counts:
            self.figures["ratio"] = min(self.figures.get("ratio", float("inf")), us / self.figures["us"])
        else:
            self.only_shown.add(name)

    def title_of(self, peer: str) -> str:
        return f"{peer} †" if peer in self.only_shown else peer


@dataclass
class Results:
    rows: dict[str, Row]
    gpu: str
    cub: str
    ceiling: int

    def matching(self, pattern: str) -> Iterator[tuple[re.Match[str], Row]]:
        return ((match, row) for row in self.rows.values() if (match := re.fullmatch(pattern, row.name)))


def read_row(entry: dict[str, Any]) -> Row:
    name = entry["name"].split("/iterations:")[0]
    if "us" not in entry:
        sys.exit(f"The row '{name}' failed: {entry.get('error_message')}")
    figures = {key: value for key, value in entry.items() if isinstance(value, float)}
    return Row(name, figures, set(entry.get("label", "").split(";")) - {""})


def read_results(paths: list[Path]) -> Results:
    """Of two rows or peers with one name, the later file's counts."""
    runs, peers = [], {}
    for path in paths:
        text = path.read_text(encoding="utf-8")
        if '"benchmarks":' in text:
            runs.append(json.loads(text))
        elif lines := [json.loads(line) for line in text.splitlines() if line.startswith("{")]:
            peers.update({(line["name"], line["peer"]): line for line in lines})
        else:
            sys.exit(f"{path} has no results.")
    if not runs:
        sys.exit("None of the files is the JSON of a benchmark program.")
    context = runs[0]["context"]
    if any(run["context"]["gpu"] != context["gpu"] for run in runs):
        sys.exit("The results are from different GPUs.")

    rows = {row.name: row for run in runs for row in map(read_row, run["benchmarks"])}
    for (name, peer), line in peers.items():
        if name in rows:
            rows[name].add_peer(peer, line["us"], line.get("counts", True))
        else:
            print(f"No row has the name '{name}', so its time for {peer} is left out.")
    return Results(rows, context["gpu"], context["cub"], int(context["ceiling GB/s"]))
