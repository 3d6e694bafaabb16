"""The few shapes that the charts are drawn with."""

from html import escape

OURS = "#1f6feb"


class Picture:
    def __init__(self) -> None:
        self.parts: list[str] = []

    def text(self, x: float, y: float, words: str, anchor: str = "start", size: int = 11, bold: bool = False) -> None:
        style = "" if anchor == "start" else f' text-anchor="{anchor}"'
        style += ("" if size == 11 else f' font-size="{size}"') + (' font-weight="bold"' if bold else "")
        self.parts.append(f'<text x="{x:.0f}" y="{y:.0f}"{style}>{escape(words)}</text>')

    def box(self, x: float, y: float, width: float, height: float, colour: str) -> None:
        self.parts.append(f'<rect x="{x:.0f}" y="{y:.0f}" width="{width:.0f}" height="{height:.0f}" fill="{colour}"/>')

    def line(self, points: list[tuple[float, float]], colour: str, width: float = 1, dashed: bool = False) -> None:
        path = " ".join(f"{x:.1f},{y:.1f}" for x, y in points)
        style = f'stroke="{colour}" stroke-width="{width}"' + (' stroke-dasharray="4 3"' if dashed else "")
        self.parts.append(f'<polyline points="{path}" fill="none" {style}/>')

    def dot(self, x: float, y: float, colour: str) -> None:
        self.parts.append(f'<circle cx="{x:.1f}" cy="{y:.1f}" r="2" fill="{colour}"/>')

    def finished(self, width: int, height: int) -> str:
        """On white, so that it can be read on a dark page too."""
        size = f'width="{width}" height="{height}"'
        opening = f'<svg xmlns="http://www.w3.org/2000/svg" {size} font-family="sans-serif" font-size="11">'
        return "\n".join([opening, f'<rect {size} fill="white"/>', *self.parts, "</svg>\n"])
