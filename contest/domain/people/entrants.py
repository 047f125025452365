"""Making an entrant for a newcomer, and attaching an entrant's link to an account."""

from django.db import IntegrityError, transaction
from django.db.models import QuerySet
from django.utils import timezone
from django.utils.translation import gettext as _
from django.utils.translation import gettext_noop

from blotto.formats.text import EMAIL, fold_name
from contest.domain.errors import Forbidden, Invalid, NotFound
from contest.domain.people import credentials, persons
from contest.domain.public_version import raise_public_version
from contest.domain.rate_limits import RateLimit
from contest.domain.rounds.locking import lock_people
from contest.domain.validation import assign
from contest.domain.visibility import Viewer
from contest.models import Admission, Contest, Credential, Entrant, Entry, Source, State
from contest.models.credentials import Kind
from contest.models.entrants import name_key_of

# For each contest and IP. A hall of 1,000 phones shares one IP.
NEW_GUESTS = RateLimit(gettext_noop("new guests from your network"), most=3_000, seconds=600)


def enrol(
    viewer: Viewer, contest: Contest, name: str, *, ip: str, kind: Kind = Kind.PRIVATE_LINK
) -> Entrant:
    """Make the entrant of an admitted viewer who has none. A guest gets the viewer's next key.

    Call in a transaction. It raises IntegrityError if that key has become a link meanwhile.
    """
    if viewer.user:
        return contest.entrants.get_or_create(source=Source.ACCOUNT, user=viewer.user)[0]
    if not (key := viewer.next_key(contest)):
        raise Forbidden(_("This link no longer works."))
    NEW_GUESTS.spend(f"{contest.pk}:{ip}")
    guest = Entrant(
        contest=contest,
        source=Source.GUEST,
        has_join_code=contest.admission == Admission.JOIN_CODE,
        awaits_match=kind == Kind.API_KEY,
    )
    rename(guest, name)
    guest.save()
    Credential.objects.bulk_create(
        [credentials.new_link(guest, key, kind), credentials.new_return_code(guest)]
    )
    return guest


def enrol_once(viewer: Viewer, contest: Contest, name: str, *, ip: str) -> Entrant:
    try:
        with transaction.atomic():
            return enrol(viewer, contest, name, ip=ip)
    except IntegrityError:  # The same browser sent two requests at once.
        return credentials.find_link(viewer.next_key(contest)).entrant


def rename(entrant: Entrant, name: str) -> list[str]:
    """Set and check the display name. Returns the fields to save."""
    if not fold_name(name):
        raise Invalid(_("Give a name to show on the leaderboard."), "name")
    if EMAIL.search(fold_name(name)):
        raise Invalid(_("Your name is published, so it cannot be an email address."), "name")
    changed = assign(entrant, {"name": name})
    entrant.name_key = name_key_of(entrant.roster_name or entrant.name)
    return [*changed, "name_key"] if changed else []


def is_asked(contest: Contest, entrant: Entrant | None) -> bool:
    """Whether they must answer the private question. The roster already identifies its people."""
    return bool(contest.question) and not (entrant and entrant.is_on_roster)


def may_regroup(entrant: Entrant | None) -> bool:
    """Only an organiser can change a roster's group, or one that has counted in a result."""
    if entrant is None or not entrant.group:
        return True
    return not (entrant.is_on_roster or entrant.entries.exclude(round__state=State.OPEN).exists())


def mark_opened(entrant: Entrant) -> None:
    """A roster entrant who has been in can no longer be claimed."""
    if entrant.is_on_roster and entrant.opened_at is None:
        Entrant.objects.filter(pk=entrant.pk, opened_at=None).update(opened_at=timezone.now())


def why_not_attach(entrant: Entrant, viewer: Viewer) -> str:
    """Why the entrant cannot be attached to the viewer's account, or nothing if it can."""
    if viewer.user is None or viewer.organises(entrant.contest):
        return _("A link can be attached only to an account that does not organise the contest.")
    if entrant.user_id:
        return _("This link is attached to an account already.")
    own = viewer.account_entrants().filter(contest=entrant.contest_id)
    if entrant.is_on_roster and own.filter(is_on_roster=True).exists():
        return _("Your account belongs to somebody else on this roster.")
    both = entrant.entries.filter(round__state=State.OPEN).values("round")
    if entry := Entry.objects.filter(entrant__in=own, round__in=both).first():
        return _("Your account has its own entry in %(round)s. Withdraw one of the two first.") % {
            "round": entry.round
        }
    return ""


@transaction.atomic
def attach(entrant: Entrant, viewer: Viewer) -> None:
    """Make the account and a link that the viewer holds one person. The link still works."""
    lock_people(entrant.contest_id)
    entrant.refresh_from_db(fields=["user"])
    if viewer.is_account_of(entrant):
        return
    if reason := why_not_attach(entrant, viewer):
        raise Invalid(reason)
    entrant.user = viewer.user
    entrant.save(update_fields=["user"])
    persons.join(list(viewer.account_entrants().filter(contest=entrant.contest_id)))


def attached_to(viewer: Viewer) -> QuerySet[Entrant]:
    return viewer.account_entrants().exclude(source=Source.ACCOUNT).select_related("contest")


@transaction.atomic
def detach(viewer: Viewer, entrant_id: int) -> Entrant:
    """The account loses the link's entries, which stay with the link."""
    entrant = attached_to(viewer).filter(pk=entrant_id).first()
    if entrant is None:
        raise NotFound(_("No such link is attached to your account."))
    lock_people(entrant.contest_id)
    Entrant.objects.filter(pk=entrant.pk).update(user=None)
    persons.separate(list(viewer.account_entrants().filter(contest=entrant.contest_id)))
    raise_public_version(entrant.contest_id)
    return entrant
