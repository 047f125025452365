"""What every mail to an entrant shares."""

from typing import Any

from django.conf import settings
from django.core.mail import EmailMessage
from django.template.loader import render_to_string

from contest.models import Entry
from contest.models.entries import IN_PERSON
from engine.amounts import write_amount


def email_of(entry: Entry) -> str:
    """Where to write to an entrant, if anywhere. An address in an imported file is never used."""
    entrant = entry.entrant
    if entrant is None or entrant.was_removed or entry.source not in IN_PERSON:
        return ""
    if entrant.is_on_roster:
        return entrant.email
    return entry.email or (entrant.user.email if entrant.user else "")


def compose(
    entry: Entry, subject: str, template: str, path: str, site_address: str = "", **context: Any
) -> EmailMessage:
    """The entrant's own words stay out, so that the form cannot be used to mail a stranger spam."""
    context |= {
        "entry": entry,
        "round": entry.round,
        "allocation": ", ".join(map(write_amount, entry.allocation)),
        "site": settings.SITE_URL or site_address,
        "path": path,
    }
    body = render_to_string(f"mail/{template}.txt", context).strip()
    return EmailMessage(
        f"{subject}: {entry.round}, {entry.round.contest}", body, to=[email_of(entry)]
    )
