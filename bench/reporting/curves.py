"""Charts of time against size: panels with a curve for warpfold and for each peer, on logarithmic axes."""

from dataclasses import dataclass
from itertools import cycle
from math import ceil, floor, log10

from .results import Results
from .svg import OURS, Picture

PEER_COLOURS = ["#24292f", "#e36209", "#1a7f37", "#a040c0", "#cf222e", "#8c959f"]
GRID_COLOUR = "#e1e4e8"
WIDTH, LEFT, GAP, PANEL_HEIGHT, PANEL_PITCH = 860, 60, 22, 150, 200

# For each contender, its µs at each size.
Panel = dict[str, dict[float, float]]


@dataclass
class Axis:
    """Maps the values from `low` to `high` to the pixels from `start` to `end`."""

    low: float
    high: float
    start: float
    end: float

    @staticmethod
    def around(values: list[float], start: float, end: float) -> "Axis":
        return Axis(min(values) / 1.25, max(values) * 1.25, start, end)

    def place(self, value: float) -> float:
        return self.start + (self.end - self.start) * log10(value / self.low) / log10(self.high / self.low)

    def ticks(self) -> list[float]:
        """Round values: as many kinds of them as leave at most seven."""
        powers = range(floor(log10(self.low)), ceil(log10(self.high)) + 1)
        for steps in ([1, 1.5, 2, 3, 4, 5, 7], [1, 2, 5], [1, 3], [1]):
            ticks = [
                tick for power in powers for step in steps if self.low <= (tick := step * 10.0**power) <= self.high
            ]
            if len(ticks) <= 7:
                break
        return ticks


def briefly(value: float) -> str:
    unit, suffix = next((pair for pair in ((1e9, "G"), (1e6, "M"), (1e3, "k")) if value >= pair[0]), (1, ""))
    return f"{value / unit:g}{suffix}"


def size_in(text: str) -> float:
    return 2.0 ** int(text[2:]) if text.startswith("2^") else float(text)


def collect(results: Results, pattern: str) -> dict[str, dict[str, Panel]]:
    """The panels by line and column."""
    lines: dict[str, dict[str, Panel]] = {}
    for match, row in results.matching(pattern):
        groups = match.groupdict()
        panel = lines.setdefault(groups.get("line", ""), {}).setdefault(groups["column"], {})
        times = {"warpfold": row.figures["us"]} | {row.title_of(peer): us for peer, us in row.peers().items()}
        for contender, us in times.items():
            panel.setdefault(contender, {})[size_in(match["size"])] = us
    return lines


def draw_curve(picture: Picture, points: list[tuple[float, float]], contender: str, colour: str) -> None:
    picture.line(points, colour, 2.2 if colour == OURS else 1.3, dashed=contender.endswith("†"))


def draw_panel(picture: Picture, panel: Panel, sizes: Axis, times: Axis, colours: dict[str, str]) -> None:
    for tick in times.ticks():
        picture.line([(sizes.start, times.place(tick)), (sizes.end, times.place(tick))], GRID_COLOUR)
    for tick in sizes.ticks():
        picture.line([(sizes.place(tick), times.start), (sizes.place(tick), times.end)], GRID_COLOUR)
        picture.text(sizes.place(tick), times.start + 14, briefly(tick), "middle")
    for contender, curve in reversed(panel.items()):  # Ours comes out on top.
        points = [(sizes.place(size), times.place(us)) for size, us in sorted(curve.items())]
        draw_curve(picture, points, contender, colours[contender])
        for point in points:
            picture.dot(*point, colours[contender])


def curves(results: Results, pattern: str, size_title: str) -> str:
    """The pattern's groups `column` and, if it has one, `line` choose a row's panel, and `size` its place there."""
    lines = collect(results, pattern)
    columns = list(dict.fromkeys(column for line in lines.values() for column in line))
    peers = {name for line in lines.values() for panel in line.values() for name in panel} - {"warpfold"}
    in_order = sorted(peers, key=lambda peer: (peer.endswith("†"), peer))
    colours = {"warpfold": OURS} | dict(zip(in_order, cycle(PEER_COLOURS)))

    picture = Picture()
    picture.text(LEFT, 20, f"µs a call against {size_title}; lower is better", size=13, bold=True)
    x, top = LEFT, 38
    for contender, colour in colours.items():
        room = 40 + 7 * len(contender)
        x, top = (x, top) if x + room <= WIDTH else (LEFT, top + 16)
        draw_curve(picture, [(x, top), (x + 22, top)], contender, colour)
        picture.text(x + 27, top + 4, contender)
        x += room

    top += 36
    pitch = (WIDTH - LEFT) / len(columns)
    for name, line in lines.items():
        all_curves = [curve for panel in line.values() for curve in panel.values()]
        times = Axis.around([us for curve in all_curves for us in curve.values()], top + PANEL_HEIGHT, top)
        for tick in times.ticks():
            picture.text(LEFT - 6, times.place(tick) + 4, f"{tick:,g}", "end")
        for column, panel in line.items():
            left = LEFT + pitch * columns.index(column)
            picture.text(left, top - 7, ", ".join(filter(None, (name, column))).replace("/", ", "), bold=True)
            draw_panel(picture, panel, Axis.around(list(panel["warpfold"]), left, left + pitch - GAP), times, colours)
        top += PANEL_PITCH
    return picture.finished(WIDTH, top - 24)
