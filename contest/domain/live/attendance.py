"""Who has joined the class. A name reaches the screen only from a page that says that it will."""

from datetime import timedelta

from django.db import transaction
from django.db.models import Q, QuerySet
from django.utils import timezone

from contest.domain.contests import admission, entrants, names
from contest.domain.errors import Invalid
from contest.domain.rate_limits import RateLimit
from contest.domain.validation import assign
from contest.domain.visibility import Viewer
from contest.models import Admission, Contest, Entrant, Source
from contest.models.entrants import digest_of

_LECTURE = timedelta(hours=4)
# Per IP address; allows 300 students on one network.
NEW_GUESTS = RateLimit("guests joining from your network", most=900, seconds=600)


@transaction.atomic
def join(viewer: Viewer, contest: Contest, name: str, *, guest_key: str, ip: str) -> None:
    """Give a name before there is a form to give it on. ``guest_key`` is blank for others."""
    admission.require_admitted(viewer, contest)
    if guest_key:
        by_code = contest.admission == Admission.JOIN_CODE
        entrant, is_new = contest.entrants.get_or_create(
            key_digest=digest_of(guest_key),
            defaults={"source": Source.GUEST, "has_join_code": by_code},
        )
        if is_new:
            NEW_GUESTS.spend(f"{contest.pk}:{ip}")
    else:
        entrant = (
            entrants.known_as(viewer, contest)
            or contest.entrants.get_or_create(source=Source.ACCOUNT, user=viewer.user)[0]
        )
    assign(entrant, {"name": name})
    if not entrant.name:
        raise Invalid("Give a name to show on the screen.", "name")
    entrant.joined_class_at = timezone.now()
    entrant.save(update_fields=["name", "joined_class_at"])


def is_present(entrant: Entrant | None) -> bool:
    joined = entrant.joined_class_at if entrant else None
    return joined is not None and joined > timezone.now() - _LECTURE


def mark_present(entrant: Entrant) -> None:
    if not is_present(entrant):
        Entrant.objects.filter(pk=entrant.pk).update(joined_class_at=timezone.now())


def present(contest: Contest) -> QuerySet[Entrant]:
    """The newest first."""
    lately = contest.entrants.filter(joined_class_at__gt=timezone.now() - _LECTURE)
    removed = Q(source=Source.ROSTER, key=None)
    return lately.exclude(removed).order_by("-joined_class_at")


def names_on_screen(contest: Contest, most: int) -> list[str]:
    shown = present(contest).filter(name_hidden=False).exclude(name="")[:most]
    return [names.imposed_on(entrant, contest) or entrant.name for entrant in shown]
