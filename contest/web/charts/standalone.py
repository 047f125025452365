"""A chart laid out as a file of its own, for parts/standalone.svg."""

import textwrap
from collections.abc import Iterator
from dataclasses import dataclass

from contest.web.charts.chart import Chart, Series

_MARGIN, _LINE = 24, 19


@dataclass(frozen=True)
class Line:
    text: str
    y: int
    css_class: str
    key: Series | None = None


class Sheet:
    """The title and summary above the plot, and the legend and ``source`` below it."""

    width = 800

    def __init__(self, chart: Chart, source: str) -> None:
        self.height = _MARGIN
        self.lines = [*self._wrap(chart.title, "title", 68), *self._wrap(chart.summary, "", 105)]
        self.plot_top, self.plot_height = self.height + 46, max(chart.height, 280)
        self.height = self.plot_top + self.plot_height + 46
        for series in chart.legend if len(chart.legend) > 1 else []:
            self.lines += self._wrap(series.label, "", 100, series)
        self.height += 8
        self.lines += self._wrap(source, "source", 125)
        self.height += _MARGIN

    def _wrap(self, text: str, css: str, length: int, key: Series | None = None) -> Iterator[Line]:
        for line in textwrap.wrap(text, length, max_lines=1 if key else None):
            self.height += _LINE
            yield Line(line, self.height, css, key)
