"""Finding contests, rounds and their contents, among those that a viewer may see."""

from contextlib import suppress
from uuid import UUID

from django.db.models import Exists, OuterRef, Q, QuerySet
from django.utils.translation import gettext as _

from blotto.formats.text import clean_line
from contest.domain.errors import Forbidden, NotFound, NotShown, WrongState
from contest.domain.visibility.permissions import can_see_field
from contest.domain.visibility.viewer import Viewer
from contest.models import (
    Admission,
    Contest,
    Entry,
    Job,
    ResultSet,
    Round,
    Source,
    Standing,
    State,
    Visibility,
)
from contest.models.bots import FINISHED, ON_SHOW, BotRun
from contest.models.credentials import Kind
from contest.models.entries import labelled_as
from contest.models.rounds import RoundQuerySet

_ROUNDS = Round.objects.select_related("contest")


def listed_contests(viewer: Viewer) -> QuerySet[Contest]:
    """The contests to show in lists."""
    return Contest.objects.filter(Q(visibility=Visibility.PUBLIC) | _takes_part(viewer))


def visible_contests(viewer: Viewer) -> QuerySet[Contest]:
    """The contests that the viewer may open, given their URL."""
    return Contest.objects.filter(~Q(visibility=Visibility.PRIVATE) | _takes_part(viewer))


def can_see_contest(viewer: Viewer, contest: Contest) -> bool:
    """As ``visible_contests`` decides. The common cases come first, to save its subqueries."""
    if contest.visibility != Visibility.PRIVATE or viewer.organises(contest):
        return True
    if contest.admission == Admission.JOIN_CODE and contest.join_code in viewer.join_codes:
        return True
    if contest.admission == Admission.ROSTER and any(
        entrant.is_on_roster for entrant in viewer.entrants_in(contest)
    ):
        return True
    return visible_contests(viewer).filter(pk=contest.pk).exists()


def _takes_part(viewer: Viewer) -> Q:
    """Selects contests that the viewer organises, was admitted to, or has entered."""
    has_code = Q(join_code__in=viewer.join_codes)
    if viewer.user:
        has_code |= Q(pk__in=viewer.user.memberships.values("contest"))
    taking_part = Q(pk__in=viewer.organised_ids) | has_code & Q(admission=Admission.JOIN_CODE)
    if viewer.user or viewer.keys:
        entrants = (viewer.linked_entrants() | viewer.account_entrants()).filter(
            Q(is_on_roster=True, contest__admission=Admission.ROSTER)
            | Q(is_on_roster=True, credentials__kind=Kind.LMS_USER)
            | Q(source=Source.GUEST)
            | Exists(Entry.objects.filter(entrant=OuterRef("pk")))
        )
        taking_part |= Q(pk__in=entrants.values("contest"))
    return taking_part


def visible_rounds(viewer: Viewer) -> RoundQuerySet:
    """A draft is its organisers' business until it has an opening time to announce."""
    announced = ~Q(state=State.DRAFT) | Q(opens_at__isnull=False)
    return Round.objects.filter(
        announced | Q(contest__in=viewer.organised_ids), contest__in=visible_contests(viewer)
    ).select_related("contest")


def listed_rounds(viewer: Viewer) -> QuerySet[Round]:
    return visible_rounds(viewer).filter(contest__in=listed_contests(viewer))


def find_contest(viewer: Viewer, slug: str) -> Contest:
    with suppress(Contest.DoesNotExist):
        contest = Contest.objects.get(slug=slug)
        if can_see_contest(viewer, contest):
            return contest
    raise NotShown("There is no such contest.")


def find_contest_to_return_to(viewer: Viewer, slug: str) -> Contest:
    """Also a private contest that the browser has been in, or whose join code it has given."""
    known = Q(pk__in=viewer.keys) | Q(join_code__in=viewer.join_codes)
    return Contest.objects.filter(known, slug=slug).first() or find_contest(viewer, slug)


def find_round(viewer: Viewer, contest_slug: str, slug: str) -> Round:
    with suppress(Round.DoesNotExist):
        round_ = _ROUNDS.get(contest__slug=contest_slug, slug=slug)
        is_announced = round_.state != State.DRAFT or round_.opens_at
        if can_see_contest(viewer, round_.contest) and (is_announced or viewer.organises(round_)):
            return round_
    raise NotShown("There is no such round.")


def visible_entries(viewer: Viewer, round_: Round) -> QuerySet[Entry]:
    """Show each one's rationale only through ``rationale_for`` or ``public_rationale``."""
    if viewer.organises(round_):
        return round_.entries.all()
    own = Q(entrant__in=viewer.own_ids(round_.contest))
    if not round_.is_revealed:
        return round_.entries.filter(own)
    ranked = Standing.objects.filter(entry=OuterRef("pk"), result_set=round_.results_id)
    return round_.entries.filter(Q(disqualified_at=None) | Exists(ranked) | own)


def search_entries(
    viewer: Viewer, round_: Round, *, search: str = "", disqualified: bool | None = None
) -> QuerySet[Entry]:
    """``search`` is a piece of a name, or for organisers of a rationale or a roster name too."""
    entries = visible_entries(viewer, round_)
    if search := clean_line(search):
        found = Q(name__icontains=search) | labelled_as(search)
        if viewer.organises(round_):
            found |= Q(rationale__icontains=search) | Q(typed_name__icontains=search)
            found |= Q(typed_rationale__icontains=search)
            found |= Q(entrant__in=round_.contest.entrants.filter(roster_name__icontains=search))
        entries = entries.filter(found)
    if disqualified is not None:
        entries = entries.filter(disqualified_at__isnull=not disqualified)
    return entries


def find_entry(viewer: Viewer, round_: Round, entry_id: int) -> Entry:
    if entry := visible_entries(viewer, round_).filter(pk=entry_id).first():
        return entry
    if round_.is_revealed:
        raise NotFound(_("There is no such entry."))
    raise NotFound(_("There is no such entry, or it is sealed until the results are published."))


def find_results(viewer: Viewer, round_: Round) -> ResultSet:
    """The published results, or for an organiser the preview of them."""
    if not can_see_field(viewer, round_):
        if round_.is_published:
            raise Forbidden(_("The results are being revealed in class. Watch the screen."))
        raise Forbidden(_("The results are sealed until the organiser publishes them."))
    if round_.results is None:
        raise WrongState(_("The round has no current results. Close it and score it first."))
    round_.results.round = round_
    return round_.results


def visible_runs(viewer: Viewer, round_: Round) -> QuerySet[BotRun]:
    """A bot's run is as sealed as the round, since its plan and history reveal the field."""
    if viewer.organises(round_):
        return round_.bot_runs.all()
    if not (round_.contest.shows_bots and can_see_field(viewer, round_)):
        return round_.bot_runs.none()
    entered = Q(entry__in=visible_entries(viewer, round_))
    return round_.bot_runs.filter(FINISHED, Q(role__in=ON_SHOW) | entered)


def find_run(viewer: Viewer, round_: Round, run_id: int) -> BotRun:
    if run := visible_runs(viewer, round_).filter(pk=run_id).first():
        return run
    raise NotFound(_("There is no such bot to show."))


def shared_with_readers_of(host: Round) -> RoundQuerySet:
    """The rounds that everyone who can read ``host`` may open: its contest's, and public ones."""
    shared = Q(contest=host.contest_id) | Q(contest__visibility=Visibility.PUBLIC)
    return Round.objects.filter(shared).select_related("contest")


def published_for_readers_of(host: Round) -> QuerySet[Round]:
    """The rounds whose fields may be shown on the pages of ``host``."""
    return shared_with_readers_of(host).revealed()


def find_job(viewer: Viewer, job_id: UUID) -> Job:
    """A round's jobs are for its organisers. Any other job is for whoever has its random id."""
    job = Job.objects.select_related("round__contest").filter(pk=job_id).first()
    if job is None or (job.round is not None and not viewer.organises(job.round)):
        raise NotFound("There is no such job.")
    return job


def find_own_job(viewer: Viewer, job_id: UUID) -> Job:
    """A job that the viewer may cancel or retry. One without a round may be shared by many."""
    job = find_job(viewer, job_id)
    if job.round is None:
        raise Forbidden("Only a round's jobs can be cancelled or retried.")
    return job
