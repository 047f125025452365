"""Lettering for the pictures that Pillow draws."""

import unicodedata
from contextlib import suppress

from PIL import ImageFont

SERIF = ("DejaVuSerif-Bold.ttf", "Georgia Bold.ttf", "georgiab.ttf")
SANS = ("DejaVuSans.ttf", "Arial.ttf", "arial.ttf")

Font = ImageFont.FreeTypeFont | ImageFont.ImageFont


def find_font(names: tuple[str, ...], size: float) -> Font:
    for name in names:
        with suppress(OSError):
            return ImageFont.truetype(name, size)
    return ImageFont.load_default(size)


def drawable(text: str, font: Font) -> str:
    """Characters that the font lacks lose their accents, or else are left out."""
    missing = bytes(font.getmask("\uffff"))
    spelling = {
        ord(c): unicodedata.normalize("NFKD", c).encode("ascii", "ignore").decode()
        for c in set(text)
        if not c.isascii() and bytes(font.getmask(c)) == missing
    }
    return " ".join(text.translate(spelling).split())
