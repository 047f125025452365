"""A link's preview as a picture."""

import io

from PIL import Image, ImageDraw

from contest.web.charts.fonts import SANS, SERIF, drawable, find_font
from contest.web.debrief.previews import Preview
from engine.amounts import write_amount

WIDTH, HEIGHT = 1200, 630
_MARGIN, _GROUND, _TALLEST = 70, 560, 220
_NIGHT, _PAPER, _INK, _MUTED, _RED = "#232a36", "#f7f2e8", "#241f1a", "#645b4d", "#a32638"


def draw(preview: Preview) -> bytes:
    image = Image.new("RGB", (WIDTH, HEIGHT), _PAPER)
    pen = ImageDraw.Draw(image)
    pen.rectangle((0, 0, WIDTH, 90), _NIGHT)
    for merlon in range(0, WIDTH, 48):
        pen.rectangle((merlon, 90, merlon + 28, 102), _NIGHT)
    _write(pen, preview.context, 46, SANS, (34,), _PAPER)
    _write(pen, preview.title, 180, SERIF, (68, 56, 44), _INK)
    _write(pen, preview.description, 262, SANS, (36, 30, 26, 23), _MUTED)

    slot, top = (WIDTH - 2 * _MARGIN) / len(preview.bars), max(preview.bars) or 1
    font, labels = find_font(SANS, 30), [write_amount(amount) for amount in preview.bars]
    labelled = preview.is_plan and max(map(font.getlength, labels)) < slot
    for index, (amount, label) in enumerate(zip(preview.bars, labels, strict=True)):
        left = _MARGIN + slot * (index + 0.12)
        _tower(pen, left, slot * 0.76, amount / top * _TALLEST)
        if labelled:
            pen.text((left + slot * 0.38, _GROUND + 32), label, _INK, font, anchor="mm")
    pen.line((_MARGIN, _GROUND, WIDTH - _MARGIN, _GROUND), _MUTED, 2)
    file = io.BytesIO()
    image.save(file, "PNG")
    return file.getvalue()


def _tower(pen: ImageDraw.ImageDraw, left: float, width: float, height: float) -> None:
    top, fifth = _GROUND - height, width / 5
    pen.rectangle((left, top, left + width, _GROUND), _RED)
    for gap in (left + fifth, left + 3 * fifth):
        pen.rectangle((gap, top - 1, gap + fifth, top + min(fifth, 12, height / 2)), _PAPER)


def _write(
    pen: ImageDraw.ImageDraw,
    text: str,
    y: int,
    names: tuple[str, ...],
    sizes: tuple[int, ...],
    colour: str,
) -> None:
    """One line, in the largest size that fits, and cut short if none does."""
    room, fonts = WIDTH - 2 * _MARGIN, [find_font(names, size) for size in sizes]
    text = drawable(text, fonts[-1])
    font = next((font for font in fonts if font.getlength(text) <= room), fonts[-1])
    while (length := font.getlength(text)) > room:
        text = text[: int(len(text) * room / length) - 2] + "…"
    pen.text((_MARGIN, y), text, colour, font, anchor="lm")
