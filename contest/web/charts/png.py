"""A chart as a PNG file, laid out like parts/standalone.svg.

Pillow draws it, because an SVG renderer would need a system library.
"""

import io
import re
from collections.abc import Iterator
from functools import cache

from PIL import Image, ImageColor, ImageDraw

from contest.web.charts.chart import Chart, Point
from contest.web.charts.fonts import SANS, SERIF, drawable, find_font
from contest.web.charts.standalone import Sheet

_SURFACE, _GRID, _MUTED = "#fffdf8", "#ddd3bf", "#645b4d"
_TONES = {"red": "#a32638", "blue": "#25618a", "green": "#24693d"}
_TONES |= {"gold": "#7d5a00", "grey": "#8d8371", "ink": "#241f1a"}
_STYLES = {
    "": (SANS, 13, _MUTED),
    "title": (SERIF, 18, _TONES["ink"]),
    "source": (SANS, 11, _MUTED),
}
_LEFT, _MARGIN, _PIXELS = 68, 24, 2
_RADII = {"dots": 5, "specks": 2}


def chart_png(chart: Chart, source: str) -> bytes:
    """1,600 pixels wide. Dashed lines come out solid."""
    sheet = Sheet(chart, source)
    # Pillow smooths only text, so slopes and circles are drawn larger and then reduced.
    smoothing = 1 if all(series.shape == "bars" for series in chart.series) else 2
    canvas = _Canvas(sheet, _PIXELS * smoothing)
    top, width, height = sheet.plot_top, sheet.width - _LEFT - _MARGIN, sheet.plot_height

    def place(x: float, y: float) -> Point:
        return _LEFT + x * width / 100, top + y * height / 100

    for position, text in chart.y_ticks():
        _, y = place(0, float(position.rstrip("%")))
        canvas.box((_LEFT, y - 0.5), (_LEFT + width, y + 0.5), _GRID)
        canvas.write(text, _LEFT - 7, y + 4, anchor="rs")
    for position, text in chart.x_ticks():
        x, y = place(float(position.rstrip("%")), 100)
        canvas.write(text, x, y + 17, anchor="ms")
    for mark in chart.marks():
        shape, tone = mark.css_class.split()
        for points in _subpaths(mark.path):
            canvas.mark(shape, [place(*point) for point in points], tone, float(mark.opacity or 1))
    canvas.write(chart.x.label, _LEFT + width / 2, top + height + 37, anchor="ms")
    canvas.write(chart.y.label, _MARGIN, top - 14)
    for line in sheet.lines:
        if line.key:
            canvas.box((28, line.y - 10), (38, line.y), _TONES[line.key.tone])
        canvas.write(line.text, 48 if line.key else _MARGIN, line.y, line.css_class)
    file = io.BytesIO()
    canvas.image.reduce(smoothing).save(file, "PNG", compress_level=3)
    return file.getvalue()


def _subpaths(path: str) -> Iterator[list[Point]]:
    """The corners of each piece of a path that ``Chart.marks`` wrote."""
    for piece in path.split("M")[1:]:
        points: list[Point] = []
        for command, first, second in re.findall(r"([LHV])([-\d.]+) ?([-\d.]*)", f"L{piece}"):
            if command == "L":
                points.append((float(first), float(second)))
            else:
                x, y = points[-1]
                points.append((float(first), y) if command == "H" else (x, float(first)))
        yield points


class _Canvas:
    """Takes the sheet's own units."""

    def __init__(self, sheet: Sheet, scale: int) -> None:
        self.image = Image.new("RGB", (sheet.width * scale, sheet.height * scale), _SURFACE)
        self._pen, self._scale = ImageDraw.Draw(self.image, "RGBA"), scale
        self._font = cache(find_font)

    def box(self, corner: Point, opposite: Point, colour: str | tuple[int, ...]) -> None:
        left, right = sorted(round(x * self._scale) for x, _ in (corner, opposite))
        top, bottom = sorted(round(y * self._scale) for _, y in (corner, opposite))
        if left < right and top < bottom:
            self._pen.rectangle((left, top, right - 1, bottom - 1), colour)

    def mark(self, shape: str, points: list[Point], tone: str, opacity: float) -> None:
        colour = (*ImageColor.getrgb(_TONES[tone]), round(255 * opacity))
        scaled = [(x * self._scale, y * self._scale) for x, y in points]
        if shape in ("bars", "patch"):
            self.box(points[0], points[2], colour)
        elif len(points) == 1:
            self._pen.circle(scaled[0], _RADII.get(shape, 2) * self._scale, colour)
        else:
            self._pen.line(scaled, colour, round(2.25 * self._scale), joint="curve")

    def write(self, text: str, x: float, y: float, style: str = "", anchor: str = "ls") -> None:
        names, size, colour = _STYLES[style]
        font = self._font(names, size * self._scale)
        text, room = drawable(text, font), self.image.width - 2 * _MARGIN * self._scale
        if (length := font.getlength(text)) > room:  # The sheet wraps by counting letters.
            font = self._font(names, size * self._scale * room / length)
        self._pen.text((x * self._scale, y * self._scale), text, colour, font, anchor=anchor)
