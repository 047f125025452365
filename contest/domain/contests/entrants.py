"""Which entrant a visitor is, and attaching a link to an account."""

from django.db import IntegrityError, transaction
from django.utils import timezone

from contest.domain.contests import admission
from contest.domain.errors import Invalid, NotFound
from contest.domain.public_version import raise_public_version
from contest.domain.visibility import Viewer
from contest.models import Admission, Contest, Entrant, Entry, Source, User
from contest.models.entrants import digest_of


def known_as(viewer: Viewer, contest: Contest) -> Entrant | None:
    """The viewer's roster place, or else their account's entrant."""
    if place := admission.place_of(viewer, contest):
        return place
    theirs = (e for e in viewer.entrants if e.contest_id == contest.pk and viewer.is_account_of(e))
    return next((entrant for entrant in theirs if not entrant.is_on_roster), None)


def find_guest(key: str) -> Entrant:
    guests = Entrant.objects.select_related("contest")
    if guest := guests.filter(key_digest=digest_of(key)).first():
        return guest
    raise NotFound("No entry has this link. Check that you copied all of it.")


def find_place(key: str) -> Entrant:
    places = Entrant.objects.select_related("contest").filter(contest__admission=Admission.ROSTER)
    if place := places.filter(key=key).first():
        return place
    raise NotFound("This personal link does not work. Ask the organiser for a new one.")


def mark_opened(place: Entrant) -> None:
    """A place that has been opened can no longer be claimed."""
    if place.opened_at is None:
        Entrant.objects.filter(pk=place.pk, opened_at=None).update(opened_at=timezone.now())


def take_place(key: str, viewer: Viewer) -> Entrant:
    """Open a personal link, and attach it to a signed-in entrant's account if it has none."""
    place = find_place(key)
    if not viewer.organises(place.contest):
        if viewer.user:
            _attach(place, viewer.user)
        mark_opened(place)
    return place


def _attach(entrant: Entrant, user: User) -> bool:
    try:
        with transaction.atomic():
            raise_public_version(entrant.contest_id)  # An account's entrants share a season line.
            return bool(Entrant.objects.filter(pk=entrant.pk, user=None).update(user=user))
    except IntegrityError:
        raise Invalid("Your account already has another place on this roster.") from None


def entrant_of(entry: Entry) -> Entrant:
    """Make one for an imported entry that has none. Nobody can prove to be that entrant."""
    if entry.entrant is None:
        entry.entrant = Entrant.objects.create(
            contest_id=entry.round.contest_id,
            source=Source.IMPORT,
            name=entry.name,
            known_by_name=True,
        )
        entry.save(update_fields=["entrant"])
    return entry.entrant
