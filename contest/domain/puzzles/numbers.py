"""Numbers as the puzzle pages print them."""

import re

_GROUPED = re.compile(r"[1-9]\d{0,2}(,\d{3})+", re.ASCII)


def ungrouped(text: str) -> str:
    """10,000 as 10000. Any other comma stays, to be refused."""
    text = text.strip()
    return text.replace(",", "") if _GROUPED.fullmatch(text) else text
