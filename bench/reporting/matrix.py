"""The speed matrix, as a heat map and a summary."""

import re
from dataclasses import dataclass
from itertools import groupby
from statistics import geometric_mean

from .results import Results
from .svg import Picture
from .tables import markdown

ITEM_BYTES = {"float": 4, "double": 8, "bf16": 2, "uint8": 1, "int32": 4, "int64": 8}
ITEM_BYTES |= {"fp8": 1, "int128": 16, "complex": 8, "float3": 12, "moments": 24, "nullable": 4, "zip": 8}
FAMILIES = ["whole", "by key", "segments", "rows", "columns", "axes", "lists"]
# These cells are bound by arithmetic, not by memory, so the summary gives them lines of their own.
COSTLY = [("float", "exact_sum"), ("double", "exact_sum"), ("double", "logsumexp")]


@dataclass
class Cell:
    item: str
    reducer: str
    family: str
    band: str
    size: str
    share: float

    def kind(self) -> str:
        if self.family in ("axes", "lists"):
            return "sums along several axes, and of lists"
        if (self.item, self.reducer) in COSTLY:
            return f"`{self.reducer}` of {self.item}s"
        return {1: "1 byte", 2: "2 bytes"}.get(ITEM_BYTES[self.item], "4 bytes or more")

    def __str__(self) -> str:
        return f"{self.share:.0f}% ({self.item}, {self.reducer}, {self.family} {self.size}".rstrip() + ")"


def matrix_cells(results: Results) -> list[Cell]:
    found = results.matching(r"matrix/(\w+)/(\w+)/([a-z ]+?)(?: (\d+-\d+): (\d+))?")
    cells = [Cell(m[1], m[2], m[3], m[4] or "", m[5] or "", row.figures["ceiling%"]) for m, row in found]
    return sorted(cells, key=lambda cell: list(ITEM_BYTES).index(cell.item))


def matrix_summary(cells: list[Cell]) -> str:
    kinds = {"all": cells}
    for cell in sorted(cells, key=lambda cell: (cell.item, cell.reducer) in COSTLY):
        kinds.setdefault(cell.kind(), []).append(cell)
    lines = []
    for kind, members in kinds.items():
        worst = [str(cell) for cell in sorted(members, key=lambda cell: cell.share)] + [""]
        lines.append([kind, str(len(members)), f"{geometric_mean(cell.share for cell in members):.0f}%", *worst[:2]])
    return markdown(["items", "cells", "geometric mean", "worst cell", "second worst"], lines)


def heat(share: float) -> str:
    """From orange at 30% or less, through white at 65%, to blue at 100%."""
    weight = min(abs(share - 65) / 35, 1)
    end = (103, 169, 207) if share >= 65 else (239, 138, 98)
    return "#" + "".join(f"{round(255 + (channel - 255) * weight):02x}" for channel in end)


def heat_map(cells: list[Cell], gpu: str) -> str:
    left, top, width, height, gap = 130, 70, 56, 15, 6
    columns = sorted({(cell.family, cell.band) for cell in cells}, key=lambda c: (FAMILIES.index(c[0]), len(c[1])))
    x_of = {column: left + width * i + gap * FAMILIES.index(column[0]) for i, column in enumerate(columns)}
    picture = Picture()
    picture.text(left, 20, f"Share of the memory ceiling, {gpu}, in %", size=13, bold=True)
    for family, members in groupby(columns, key=lambda column: column[0]):
        places = [x_of[column] for column in members]
        picture.text((places[0] + places[-1] + width) / 2, top - 22, family, "middle")
    for (_, band), x in x_of.items():
        picture.text(x + width / 2, top - 7, re.sub(r"00[01]\b", "k", band), "middle")
    y = top
    for item in dict.fromkeys(cell.item for cell in cells):
        picture.text(8, y + 11, item)
        for reducer in dict.fromkeys(cell.reducer for cell in cells if cell.item == item):
            picture.text(left - 6, y + 11, reducer, "end")
            for cell in (cell for cell in cells if (cell.item, cell.reducer) == (item, reducer)):
                x = x_of[cell.family, cell.band]
                picture.box(x, y, width, height, heat(cell.share))
                picture.text(x + width / 2, y + 11, f"{cell.share:.0f}", "middle")
            y += height
        y += gap
    return picture.finished(max(*x_of.values(), 600) + width + 8, y)
