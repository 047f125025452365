"""Who sees what. Every page, route, export and bot asks here.

Until a round is published, other people's plans and rationales, and everything derived from them,
reach only its organisers. Being the site's operator gives no such sight.
"""

from dataclasses import dataclass
from functools import cached_property
from uuid import UUID

from django.db.models import Q, QuerySet

from contest.domain.errors import Forbidden, NotFound, WrongState
from contest.models import Contest, Entry, Job, Organiser, ResultSet, Round, State, User


@dataclass(frozen=True)
class Viewer:
    """Whoever is asking. It remembers what it looks up, so make one per request."""

    user: User | None = None

    @cached_property
    def organised_ids(self) -> frozenset[int]:
        if self.user is None:
            return frozenset()
        return frozenset(Organiser.objects.filter(user=self.user).values_list("contest", flat=True))

    def organises(self, subject: Contest | Round) -> bool:
        contest_id = subject.contest_id if isinstance(subject, Round) else subject.pk
        return contest_id in self.organised_ids


def require_organiser(viewer: Viewer, subject: Contest | Round) -> None:
    if not viewer.organises(subject):
        raise Forbidden("Only this contest's organisers can do that.")


def listed_contests(viewer: Viewer) -> QuerySet[Contest]:
    """The contests to show in lists."""
    return Contest.objects.all()


def visible_contests(viewer: Viewer) -> QuerySet[Contest]:
    """The contests that the viewer may open, given their address."""
    return Contest.objects.all()


def visible_rounds(viewer: Viewer) -> QuerySet[Round]:
    """A draft is its organisers' business until it has an opening time to announce."""
    announced = ~Q(state=State.DRAFT) | Q(opens_at__isnull=False)
    return Round.objects.filter(
        announced | Q(contest__in=viewer.organised_ids), contest__in=visible_contests(viewer)
    ).select_related("contest")


def listed_rounds(viewer: Viewer) -> QuerySet[Round]:
    return visible_rounds(viewer).filter(contest__in=listed_contests(viewer))


def find_contest(viewer: Viewer, slug: str) -> Contest:
    if contest := visible_contests(viewer).filter(slug=slug).first():
        return contest
    raise NotFound("There is no such contest.")


def find_round(viewer: Viewer, contest_slug: str, slug: str) -> Round:
    if round_ := visible_rounds(viewer).filter(contest__slug=contest_slug, slug=slug).first():
        return round_
    raise NotFound("There is no such round.")


def can_see_field(viewer: Viewer, round_: Round) -> bool:
    return round_.is_published or viewer.organises(round_)


def visible_entries(viewer: Viewer, round_: Round) -> QuerySet[Entry]:
    if can_see_field(viewer, round_):
        return round_.entries.all()
    return round_.entries.filter(user=viewer.user) if viewer.user else round_.entries.none()


def find_entry(viewer: Viewer, round_: Round, entry_id: int) -> Entry:
    if entry := visible_entries(viewer, round_).filter(pk=entry_id).first():
        return entry
    raise NotFound("There is no such entry, or it is sealed until the results are published.")


def can_see_history(viewer: Viewer, entry: Entry) -> bool:
    """Plans that an entrant thought better of are never published."""
    return viewer.organises(entry.round) or (viewer.user is not None and entry.user == viewer.user)


def find_results(viewer: Viewer, round_: Round) -> ResultSet:
    """The published results, or for an organiser the preview of them."""
    if not can_see_field(viewer, round_):
        raise Forbidden("The results are sealed until the organiser publishes them.")
    if round_.results is None:
        raise WrongState("The round has no current results. Close it and score it first.")
    round_.results.round = round_
    return round_.results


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
