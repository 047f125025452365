"""A contest's accent colour, as a stylesheet, since the CSP allows no inline style."""

import colorsys
import re

from django.http import Http404, HttpRequest, HttpResponse
from django.views.decorators.cache import cache_control

# In theme.css, the background that is hardest to read a link on: the darkest, or the lightest.
_LIGHT_THEME, _DARK_THEME = "#efe8d9", "#38301b"
_CONTRAST, _STEPS = 4.6, 100  # WCAG asks for 4.5.


def _channels(colour: str) -> list[float]:
    return [byte / 255 for byte in bytes.fromhex(colour[1:])]


def _luminance(colour: str) -> float:
    red, green, blue = (
        c / 12.92 if c <= 0.04045 else ((c + 0.055) / 1.055) ** 2.4 for c in _channels(colour)
    )
    return 0.2126 * red + 0.7152 * green + 0.0722 * blue


def contrast(one: str, other: str) -> float:
    darker, lighter = sorted(map(_luminance, (one, other)))
    return (lighter + 0.05) / (darker + 0.05)


def _readable(colour: str, background: str) -> str:
    """The same hue, only as much darker or lighter as it must be."""
    hue, lightness, saturation = colorsys.rgb_to_hls(*_channels(colour))
    way = (0 if _luminance(background) > 0.5 else 1) - lightness
    tints = (
        colorsys.hls_to_rgb(hue, lightness + way * step / _STEPS, saturation)
        for step in range(_STEPS + 1)
    )
    shades = ("#" + bytes(round(255 * c) for c in tint).hex() for tint in tints)
    return next(shade for shade in shades if contrast(shade, background) >= _CONTRAST)


@cache_control(public=True, max_age=86_400)
def stylesheet(request: HttpRequest, colour: str) -> HttpResponse:
    """It names no contest, so anybody may have it."""
    if not re.fullmatch("[0-9a-fA-F]{6}", colour):
        raise Http404
    light, dark = (_readable(f"#{colour}", theme) for theme in (_LIGHT_THEME, _DARK_THEME))
    return HttpResponse(
        f":root {{ --accent: {light}; --on-accent: var(--surface); }}\n"
        f"@media (prefers-color-scheme: dark) {{ :root {{ --accent: {dark}; }} }}\n",
        content_type="text/css",
    )
