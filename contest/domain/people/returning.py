"""Getting back in without a link: by a return code, or with an organiser's approval.

A name only says whose code to check, or whom to ask about. Each way ends in a new private link.
"""

from datetime import timedelta

from django.db import transaction
from django.db.models import Exists, OuterRef, Q, QuerySet
from django.utils import timezone
from django.utils.crypto import salted_hmac
from django.utils.translation import gettext as _
from django.utils.translation import gettext_noop

from contest.domain import events
from contest.domain.errors import Invalid, NotFound
from contest.domain.people import admission, claims, credentials, entrants
from contest.domain.rate_limits import RateLimit
from contest.domain.rounds.locking import lock_people
from contest.models import Contest, Credential, Entrant, Source, User
from contest.models.credentials import LINKS, Kind, digest_of
from contest.models.entrants import name_key_of

# For each name, and not for each IP, which a whole class shares.
CODE_TRIES = RateLimit(gettext_noop("tries at this person’s return code"), most=10, seconds=600)
REQUESTS = RateLimit(gettext_noop("requests under this name"), most=5, seconds=600)
# For each IP, so that invented names cannot fill the table of limits.
ALL_TRIES = RateLimit(
    gettext_noop("tries at getting back in from your network"), most=3_000, seconds=600
)

_MOST_NAMESAKES = 10
_MOST_REQUESTS_SHOWN = 50
_REQUEST_LIFE = timedelta(days=1)
_IN_PERSON = Entrant.objects.in_person()


def has_played(contest: Contest, name: str) -> bool:
    """Anybody can ask, so it does not confirm a name that only an LMS gave."""
    if not _namesakes(contest, name).exists():  # Nearly always, and a far simpler query.
        return False
    is_public = Q(is_from_lms=False) | Q(name__iexact=name)
    return _named(contest, name).filter(is_public).exclude(name="").exists()


def _named(contest: Contest, name: str) -> QuerySet[Entrant]:
    return _namesakes(contest, name).exclude(source=Source.ROSTER, is_on_roster=False)


def _namesakes(contest: Contest, name: str) -> QuerySet[Entrant]:
    key = name_key_of(name)
    same = Q(name_key=key) if key else Q(pk__in=[])
    if key and contest.takes_claims:
        same |= Q(pk__in=claims.matching(contest, name))
    if key and not contest.takes_guests:  # A roster entrant's key is of their roster name.
        same |= Q(name__iexact=name)
    return _IN_PERSON.filter(same, contest=contest.pk)


def use_code(contest: Contest, name: str, typed: str, *, ip: str) -> str:
    """The key of a new link for the entrant who has this name and this code."""
    ALL_TRIES.spend(ip)
    CODE_TRIES.spend(f"{contest.pk}:{name_key_of(name)}")
    codes = Credential.objects.filter(
        kind=Kind.RETURN_CODE, secret=admission.plain_code(typed), entrant__in=_named(contest, name)
    )
    if codes.exists():  # A wrong guess takes no lock.
        with transaction.atomic():
            lock_people(contest.pk)  # Or a link could be issued just after all were revoked.
            if code := codes.first():
                key = credentials.new_key()
                credentials.new_link(code.entrant, key).save()
                entrants.mark_opened(code.entrant)
                return key
    raise Invalid(_("That is not the return code for this name. Check both, or ask the organiser."))


def ask_organiser(contest: Contest, name: str, key: str, *, ip: str) -> None:
    """``key`` works once an organiser approves. The caller is not told if the name is known.

    Given the browser's next key, asking again replaces the request and keeps its number.
    """
    ALL_TRIES.spend(ip)
    REQUESTS.spend(f"{contest.pk}:{name_key_of(name)}")
    stale = Q(created_at__lt=timezone.now() - _REQUEST_LIFE) | Q(secret=digest_of(key))
    Credential.objects.filter(stale, kind=Kind.REQUEST).delete()
    namesakes = _named(contest, name).reverse()[:_MOST_NAMESAKES]
    Credential.objects.bulk_create(credentials.new_link(e, key, Kind.REQUEST) for e in namesakes)


def number_of(key: str) -> int:
    """Shown to both sides, so that the organiser approves the right person's phone."""
    return _number(digest_of(key))


def _number(digest: str) -> int:
    """Keyed, so that nobody can search for a key with another person's number."""
    return 1000 + int(salted_hmac("requests", digest, algorithm="sha256").hexdigest(), 16) % 9000


def waiting(contest: Contest) -> list[tuple[Credential, int]]:
    """The latest requests and their numbers. A new one goes last, so that no button moves."""
    latest = requests_in(contest).select_related("entrant").reverse()[:_MOST_REQUESTS_SHOWN]
    return [(request, _number(request.secret)) for request in reversed(latest)]


def requests_in(contest: Contest) -> QuerySet[Credential]:
    """But for those whose browser has since entered as somebody new."""
    is_used = Exists(Credential.objects.filter(kind__in=LINKS, secret=OuterRef("secret")))
    requests = Credential.objects.filter(~is_used, kind=Kind.REQUEST, entrant__contest=contest)
    return requests.filter(created_at__gt=timezone.now() - _REQUEST_LIFE)


@transaction.atomic
def answer_request(contest: Contest, request_id: int, *, approve: bool, by: User) -> None:
    lock_people(contest.pk)
    request = requests_in(contest).filter(pk=request_id).first()
    if request is None:
        raise NotFound("That request has been answered, or has expired.")
    if not approve:
        request.delete()
        return
    entrant = request.entrant
    request.kind = Kind.PRIVATE_LINK
    request.save(update_fields=["kind"])
    same_phone_or_person = Q(secret=request.secret) | Q(entrant=entrant)
    Credential.objects.filter(same_phone_or_person, kind=Kind.REQUEST).delete()
    if not entrant.return_code:
        credentials.new_return_code(entrant).save()
    entrants.mark_opened(entrant)
    events.record(contest, "entrant.let_in", by=by, name=str(entrant), entrant=entrant.pk)
