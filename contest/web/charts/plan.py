"""A plan as a small bar chart."""

from collections.abc import Sequence

from django.utils.html import format_html
from django.utils.safestring import SafeString, mark_safe
from django.utils.translation import gettext as _

from contest.domain import wording
from engine.rules import Rules

_BAR_HEIGHT, _LABEL_HEIGHT = 30, 13
_LEAST_WIDTH = 220  # A chart is scaled to its width, so a narrower one would be drawn huge.
_MOST_LABELLED_BARS = 16
_LONGEST_LABEL = 4


def plan_chart(allocation: Sequence[float], rules: Rules, castles: bool = False) -> SafeString:
    """Ordinary plans share one scale, so that rows compare. ``castles`` says which bar is which."""
    if not allocation:  # A player of duels has no one plan.
        return SafeString("")
    amounts = [wording.number(amount) for amount in allocation]
    longest = max(map(len, amounts))
    fits = len(amounts) <= _MOST_LABELLED_BARS and longest <= _LONGEST_LABEL
    slot = max(27 if longest == _LONGEST_LABEL else 22, _LEAST_WIDTH // len(amounts))
    numbered = castles and fits
    ground = _BAR_HEIGHT + (_LABEL_HEIGHT if numbered else 0)
    top = max(*allocation, min(rules.soldiers, 3.5 * rules.soldiers / len(allocation)))
    bars = labels = ""
    for index, (amount, text) in enumerate(zip(allocation, amounts, strict=True)):
        height = max(amount / top * _BAR_HEIGHT, 1.5 if amount else 0)
        bars += f"M{index * slot + 2} {ground}v-{height:.1f}h{slot - 4}v{height:.1f}z"
        middle, below = index * slot + slot // 2, ground + _LABEL_HEIGHT - 1
        if numbered:
            labels += f'<text x="{middle}" y="{ground - height - 3:.1f}">{text}</text>'
            labels += f'<text class="castle-number" x="{middle}" y="{below}">{index + 1}</text>'
        elif fits:
            labels += f'<text x="{middle}" y="{below}">{text}</text>'
    if castles:
        names = wording.castle_labels(rules, wording.language())
        amounts = [f"{name}: {text}" for name, text in zip(names, amounts, strict=True)]
    in_words = " · ".join(amounts)
    caption = "" if fits else in_words
    if numbered:
        numbers = _("Soldiers at castles 1 to %(last)s") % {"last": len(amounts)}
        caption = in_words if rules.castle_names else numbers
    return format_html(
        '<svg class="plan" viewBox="0 0 {width} {height}" role="img" aria-label="{text}">'
        '<path class="plan-ground" d="M0 {ground}.5h{width}"/><path d="{bars}"/>{labels}</svg>'
        "{caption}",
        width=len(amounts) * slot,
        height=ground + (_LABEL_HEIGHT + 1 if fits else 1),
        ground=ground,
        text=_("Soldiers: %(plan)s") % {"plan": in_words},
        bars=bars,
        labels=mark_safe(labels),  # Nothing but numbers.
        caption=caption and format_html('<small aria-hidden="true">{}</small>', caption),
    )
