"""The README's chart: the share of the memory ceiling that warpfold and its best peer reach in a few rows."""

from .results import Results
from .svg import OURS, Picture

LABELS = {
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


def bars(results: Results) -> str:
    left, scale, pitch, top = 170, 5.0, 34, 56
    colours = {"warpfold": OURS, f"the best public call of CUB {results.cub}": "#9aa4af"}
    picture = Picture()
    picture.text(left, 20, f"Share of the memory ceiling, {results.gpu}", size=13, bold=True)
    for i, (contender, colour) in enumerate(colours.items()):
        picture.box(left + 100 * i, 31, 12, 12, colour)
        picture.text(left + 100 * i + 17, 42, contender, size=13)
    for i, (name, label) in enumerate(LABELS.items()):
        figures = results.rows[name].figures
        y = top + pitch * i
        picture.text(left - 8, y + 17, label, "end", size=13)
        shares = (figures["ceiling%"], figures["ceiling%"] / figures["ratio"])
        for j, (share, colour) in enumerate(zip(shares, colours.values(), strict=True)):
            picture.box(left, y + 13 * j, share * scale, 12, colour)
            picture.text(left + share * scale + 4, y + 13 * j + 10, f"{share:.0f}%")
    return picture.finished(730, top + pitch * len(LABELS) + 10)
