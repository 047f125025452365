"""Issuing, finding and revoking the links and codes that prove who an entrant is."""

import secrets
from collections.abc import Sequence

from django.utils.crypto import get_random_string
from django.utils.translation import gettext as _

from contest.domain.contests import CODE_LETTERS
from contest.domain.errors import NotFound
from contest.models import Admission, Credential, Entrant
from contest.models.bulk import insert_rows
from contest.models.credentials import Kind, digest_of

_RETURN_CODE_LENGTH = 6


def new_key() -> str:
    return secrets.token_hex(16)


def issue_personal_links(entrants: Sequence[Entrant]) -> None:
    """Give each new roster entrant a personal link and a return code."""
    for kind, make in ((Kind.PERSONAL_LINK, new_key), (Kind.RETURN_CODE, _new_code)):
        rows = ((entrant.pk, make()) for entrant in entrants)
        insert_rows(Credential(kind=kind), ["entrant", "secret"], rows)


def new_link(entrant: Entrant, key: str, kind: Kind = Kind.PRIVATE_LINK) -> Credential:
    return Credential(entrant=entrant, kind=kind, secret=digest_of(key))


def new_return_code(entrant: Entrant) -> Credential:
    return Credential(entrant=entrant, kind=Kind.RETURN_CODE, secret=_new_code())


def _new_code() -> str:
    return get_random_string(_RETURN_CODE_LENGTH, CODE_LETTERS)


def revoke(entrant: Entrant) -> None:
    """Shut out every link, code and browser. A roster entrant gets a new link and code."""
    entrant.credentials.exclude(kind=Kind.LMS_USER).delete()  # That one cannot go astray.
    entrant.refresh_from_db(fields=["credentials"])
    if entrant.is_on_roster:
        issue_personal_links([entrant])


def find_link(key: str) -> Credential:
    link = Credential.objects.find(key)
    # A personal link admits to a roster, so it stops while the contest does not use one.
    if link and (
        link.kind != Kind.PERSONAL_LINK or link.entrant.contest.admission == Admission.ROSTER
    ):
        return link
    raise NotFound(
        _("This link does not work. Check that you copied all of it, or ask the organiser.")
    )
