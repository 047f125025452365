"""Who sees what. Every page, route, export and bot asks here.

Until a round is published, other people's plans and rationales, and everything derived from them,
reach only its organisers. Being the site's operator gives no such sight. A live reveal keeps them
so until it reaches the winner.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal
from uuid import UUID

from django.db.models import Exists, OuterRef, Q, QuerySet

from contest.domain.errors import Forbidden, NotFound, NotShown, WrongState
from contest.models import (
    Admission,
    Contest,
    Entrant,
    Entry,
    Job,
    Organiser,
    ResultSet,
    Round,
    Source,
    Standing,
    State,
    User,
    Visibility,
)
from contest.models.bots import FINISHED, ON_SHOW, BotRun
from contest.models.contests import BY_INVITATION
from contest.models.entrants import ON_ROSTER, digest_of
from contest.models.prepared import first, prepared
from contest.models.rounds import RoundQuerySet


@dataclass(frozen=True)
class Passes:
    """What a browser has shown so far. Sessions store these names.

    ``seat_keys`` are of personal links and ``guest_keys`` of private links, the newest last.
    ``entered`` has the ids of contests in which it has opened a private link. ``left`` has the ids
    of guests who left it with “Not you?”, and grants nothing.
    """

    join_codes: Sequence[str] = ()
    seat_keys: Sequence[str] = ()
    guest_keys: Sequence[str] = ()
    entered: Sequence[int] = ()
    left: Sequence[int] = ()


@dataclass(frozen=True)
class Viewer:
    """Whoever is asking. It remembers what it looks up, so make one per request."""

    user: User | None = None
    passes: Passes = Passes()

    @cached_property
    def organised_ids(self) -> frozenset[int]:
        if self.user is None:
            return frozenset()
        return frozenset(organiser.contest_id for organiser in _organising(self.user.pk))

    def organises(self, subject: Contest | Round) -> bool:
        contest_id = subject.contest_id if isinstance(subject, Round) else subject.pk
        return contest_id in self.organised_ids

    @cached_property
    def guest_keys(self) -> dict[str | None, str]:
        """By their digests."""
        return {digest_of(key): key for key in self.passes.guest_keys}

    def proven_entrants(self) -> QuerySet[Entrant]:
        """Those whom the viewer can prove to be, in any contest."""
        return _proven(self.passes.seat_keys, self.guest_keys, self.user)

    @cached_property
    def entrants(self) -> list[Entrant]:
        proofs = tuple(self.passes.seat_keys), tuple(self.guest_keys), self.user and self.user.pk
        return _proven_now(*proofs) if any(proofs) else []

    def is_account_of(self, entrant: Entrant) -> bool:
        return self.user is not None and entrant.user_id == self.user.pk

    @cached_property
    def own_ids(self) -> frozenset[int]:
        """A guest's entry answers to its link alone, until that is attached to an account."""
        return frozenset(e.pk for e in self.entrants if e.is_on_roster or self.is_account_of(e))

    def joined_contests(self) -> QuerySet[Contest]:
        """Those that admit by a join code, where the viewer has given the current one."""
        given = Q(join_code__in=self.passes.join_codes)
        if self.user:
            given |= Q(pk__in=self.user.memberships.values("contest"))
        return Contest.objects.filter(given, admission=Admission.JOIN_CODE)

    def own_entries(self) -> Q:
        return Q(entrant__in=self.own_ids)


def _proven(
    seat_keys: Iterable[str], digests: Iterable[str | None], user: Any
) -> QuerySet[Entrant]:
    proven = Q(key__in=seat_keys) | Q(key_digest__in=digests)
    if user is not None:
        proven |= Q(user=user) & (ON_ROSTER | ~Q(source=Source.ROSTER))
    return Entrant.objects.filter(proven)


_proven_now = prepared(_proven)


@prepared
def _organising(user_id: int) -> QuerySet[Organiser]:
    return Organiser.objects.filter(user=user_id)


def require_organiser(viewer: Viewer, subject: Contest | Round) -> None:
    if not viewer.organises(subject):
        raise Forbidden("Only this contest's organisers can do that.")


def listed_contests(viewer: Viewer) -> QuerySet[Contest]:
    """The contests to show in lists."""
    return Contest.objects.filter(Q(visibility=Visibility.PUBLIC) | _takes_part(viewer))


def visible_contests(viewer: Viewer) -> QuerySet[Contest]:
    """The contests that the viewer may open, given their address."""
    return Contest.objects.filter(~Q(visibility=Visibility.PRIVATE) | _takes_part(viewer))


def is_open_to_strangers(contest: Contest) -> bool:
    return contest.visibility != Visibility.PRIVATE


def _takes_part(viewer: Viewer) -> Q:
    # Most visitors hold nothing, and building the subqueries would be a third of their request.
    if not (viewer.user or viewer.passes.join_codes or viewer.passes.seat_keys):
        return Q(pk__in=viewer.passes.entered)
    has_entered = Exists(Entry.objects.filter(entrant=OuterRef("pk")))
    has_place = ON_ROSTER & Q(contest__admission=Admission.ROSTER)
    taking_part = Q(pk__in=[*viewer.organised_ids, *viewer.passes.entered])
    if viewer.user or viewer.passes.join_codes:
        taking_part |= Q(pk__in=viewer.joined_contests())
    if viewer.user or viewer.passes.seat_keys:
        entrants = viewer.proven_entrants().filter(has_place | has_entered)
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
    if (contest := first(_contest_named(slug))) and _sees_contest(viewer, contest):
        return contest
    raise NotShown("There is no such contest.")


def find_round(viewer: Viewer, contest_slug: str, slug: str) -> Round:
    round_ = first(_round_named(contest_slug, slug))
    if round_ and _sees_contest(viewer, round_.contest):
        is_announced = round_.state != State.DRAFT or round_.opens_at
        if is_announced or viewer.organises(round_):
            return round_
    raise NotShown("There is no such round.")


def can_see_rules(viewer: Viewer, round_: Round) -> bool:
    """That covers the organiser's words for them, and whatever is worked out from them."""
    return not round_.keeps_rules_sealed or viewer.organises(round_)


def require_rules(viewer: Viewer, round_: Round) -> None:
    if not can_see_rules(viewer, round_):
        raise Forbidden("The rules are sealed until the round opens.")


@prepared
def _contest_named(slug: str) -> QuerySet[Contest]:
    return Contest.objects.filter(slug=slug)


@prepared
def _round_named(contest_slug: str, slug: str) -> QuerySet[Round]:
    rounds = Round.objects.select_related("contest", "results")
    return rounds.filter(contest__slug=contest_slug, slug=slug)


def _sees_contest(viewer: Viewer, contest: Contest) -> bool:
    """As ``visible_contests`` has it. The common cases come first, and spare its subqueries."""
    if contest.visibility != Visibility.PRIVATE or contest.pk in viewer.passes.entered:
        return True
    if contest.admission == Admission.JOIN_CODE and contest.join_code in viewer.passes.join_codes:
        return True
    has_place = (e.contest_id == contest.pk and e.is_on_roster for e in viewer.entrants)
    if viewer.organises(contest) or (contest.admission == Admission.ROSTER and any(has_place)):
        return True
    return visible_contests(viewer).filter(pk=contest.pk).exists()


def can_see_field(viewer: Viewer, round_: Round) -> bool:
    return round_.is_revealed or viewer.organises(round_)


def visible_entries(viewer: Viewer, round_: Round) -> QuerySet[Entry]:
    """Show each one's rationale only through ``rationale_for`` or ``public_rationale``."""
    if viewer.organises(round_):
        return round_.entries.all()
    if not round_.is_revealed:
        return round_.entries.filter(viewer.own_entries())
    ranked = Standing.objects.filter(entry=OuterRef("pk"), result_set=round_.results_id)
    return round_.entries.filter(Q(disqualified_at=None) | Exists(ranked) | viewer.own_entries())


def find_entry(viewer: Viewer, round_: Round, entry_id: int) -> Entry:
    if entry := visible_entries(viewer, round_).filter(pk=entry_id).first():
        return entry
    raise NotFound("There is no such entry, or it is sealed until the results are published.")


def is_insider(viewer: Viewer, entry: Entry) -> bool:
    """Whether the viewer may see what is never published: old revisions, a private rationale."""
    return viewer.organises(entry.round) or entry.entrant_id in viewer.own_ids


def rationale_for(viewer: Viewer, entry: Entry) -> str:
    return entry.own_rationale if is_insider(viewer, entry) else entry.public_rationale


def find_results(viewer: Viewer, round_: Round) -> ResultSet:
    """The published results, or for an organiser the preview of them."""
    if not can_see_field(viewer, round_):
        if round_.is_published:
            raise Forbidden("The results are being revealed in class. Watch the screen.")
        raise Forbidden("The results are sealed until the organiser publishes them.")
    if round_.results is None:
        raise WrongState("The round has no current results. Close it and score it first.")
    round_.results.round = round_
    return round_.results


def require_field(viewer: Viewer, round_: Round) -> None:
    if not can_see_field(viewer, round_):
        raise Forbidden("The entries are sealed until the organiser publishes the results.")


def email_for_organisers(
    contest: Contest, entry: Entry | None, entrant: Entrant | None
) -> str | None:
    """An address that the organiser supplied, or the account's where entry is by invitation.

    Otherwise anybody could open a public contest in order to collect entrants' addresses.
    """
    supplied = entry.email if entry and entry.source == Source.IMPORT else entrant and entrant.email
    user = entrant and entrant.user
    return supplied or (user.email if user and contest.admission in BY_INVITATION else "") or None


def require_shown(viewer: Viewer, round_: Round, feature: Literal["bots", "spy"]) -> None:
    """Organisers can hide these from everybody else."""
    if not (getattr(round_.contest, f"shows_{feature}") or viewer.organises(round_)):
        raise NotFound(f"This contest does not show the {feature}.")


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
    raise NotFound("There is no such bot, or it is sealed until the results are published.")


def run_rationale_for(viewer: Viewer, run: BotRun) -> str:
    """A competitor's rationale is its entry's, which an organiser may have hidden."""
    return rationale_for(viewer, run.entry) if run.entry else run.rationale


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
