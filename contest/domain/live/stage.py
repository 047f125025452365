"""Which round a contest's projector and phones follow, and how far it has got.

Also who has joined the class. A name reaches the screen only from a page that says that it will.
"""

from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from functools import cached_property
from typing import Any, Literal

from django.db import transaction
from django.db.models import Q, QuerySet
from django.utils import timezone

from contest.domain.duels import progress
from contest.domain.live import reveal
from contest.domain.live.reveal import Step
from contest.domain.people import admission, entrants, names
from contest.domain.results import publishing
from contest.domain.visibility import Viewer
from contest.models import AuditEvent, Contest, Entrant, Entry, Round, Source, State

Phase = Literal["lobby", "open", "closed", "scoring", "reveal"]
PhonePhase = Literal["waiting", "open", "closed", "results"]

_LECTURE = timedelta(hours=4)
_NEVER = datetime.min.replace(tzinfo=UTC)


def outline(contest: Contest) -> list[Any]:
    """A few columns of each of its rounds."""
    columns = ("pk", "state", "opens_at", "driven_at", "published_at")
    rounds = Round.objects.filter(contest=contest.pk).order_by()
    return list(rounds.values_list(*columns, named=True))


def current_round(
    contest: Contest, rows: list[Any] | None = None, likely: Round | None = None
) -> Round | None:
    """The last to have been opened or driven. Failing that, the first that is unpublished.

    During a class, a round that the scheduler opens does not count. ``rows`` is the ``outline``,
    and ``likely`` a round that need not be read again.
    """
    # Every phone asks. The ORM takes longer to write it as SQL than Python takes to run it.
    if not (rows := rows or outline(contest)):
        return None
    opened = {row.pk: row.opens_at for row in rows if row.state != State.DRAFT and row.opens_at}
    last_press = max(row.driven_at or _NEVER for row in rows)
    since = [pk for pk, opens_at in opened.items() if opens_at > last_press]
    if since and last_press > timezone.now() - _LECTURE:
        by_schedule = AuditEvent.objects.filter(round__in=since, code="round.opened", actor=None)
        for pk in by_schedule.values_list("round", flat=True):
            opened.pop(pk, None)

    def recency(row: Any) -> tuple[datetime, bool, datetime, int]:
        latest = max(row.driven_at or _NEVER, opened.get(row.pk, _NEVER))
        return latest, row.published_at is None, row.published_at or _NEVER, -row.pk

    current = max(rows, key=recency).pk
    if likely and likely.pk == current:
        return likely
    if found := next(iter(Round.objects.filter(pk=current).order_by()), None):
        found.contest = contest
    return found


def leads_to_class(contest: Contest) -> bool:
    """Whether arrivals belong on the class page. Those who come before anything has opened or
    been scheduled do too, since no other page would notice the start."""
    round_ = current_round(contest)
    return round_ is None or round_.is_live or (round_.state == State.DRAFT and not round_.opens_at)


def phone_phase(round_: Round | None, now: datetime) -> PhonePhase:
    if round_ is None or round_.state == State.DRAFT:
        return "waiting"
    if round_.is_revealed:
        return "results"
    return "open" if round_.takes_entries(now) else "closed"


@dataclass(frozen=True)
class Stage:
    """What the projector shows. ``round`` is None in a contest that has none yet."""

    contest: Contest
    round: Round | None

    @property
    def position(self) -> str:
        """Changes with each press. A press quotes it, so that a second one does nothing."""
        return f"{self.round.pk}.{self.round.presses}" if self.round else "0.0"

    @cached_property
    def phase(self) -> Phase:
        round_ = self.round
        if round_ is None or round_.state == State.DRAFT:
            return "lobby"
        if round_.is_published:
            return "reveal"
        if round_.takes_entries(timezone.now()):
            return "open"
        job = publishing.latest_scoring(round_)
        return "scoring" if job and job.is_active and job.params.get("then_publish") else "closed"

    @cached_property
    def duels(self) -> progress.Overview | None:
        round_ = self.round
        is_playing = round_ and round_.is_duels and self.phase == "open"
        return progress.overview(round_) if round_ and is_playing else None

    @cached_property
    def steps(self) -> list[Step]:
        round_ = self.round
        if not (round_ and round_.is_published and round_.results):
            return []
        round_.results.round = round_
        return reveal.steps_of(round_.results)

    @cached_property
    def step_index(self) -> int:
        keys = [step.key for step in self.steps]
        shown = self.round.reveal_step if self.round else ""
        if shown in keys:
            return keys.index(shown)
        # The step has gone, as when its rationale is hidden. Going back spoils nothing.
        is_past_winner = shown and self.round and self.round.is_revealed and reveal.WINNER in keys
        return keys.index(reveal.WINNER) if is_past_winner else 0

    @property
    def step(self) -> Step | None:
        return self.steps[self.step_index] if self.steps else None

    @property
    def next_step(self) -> Step | None:
        return next((s for s in self.steps[self.step_index + 1 :] if not s.optional), None)

    @property
    def previous_step(self) -> Step | None:
        return next((s for s in reversed(self.steps[: self.step_index]) if not s.optional), None)


def stage_of(contest: Contest) -> Stage:
    return Stage(contest, current_round(contest))


@transaction.atomic
def join(viewer: Viewer, contest: Contest, name: str, *, ip: str) -> None:
    """Give a name before there is a form to give it on."""
    if obstacle := admission.obstacle(viewer, contest):
        raise obstacle.refusal(obstacle.reason)
    entrant = viewer.entrant_in(contest) or entrants.enrol_once(viewer, contest, name, ip=ip)
    entrant.joined_class_at = timezone.now()
    entrant.save(update_fields=[*entrants.rename(entrant, name), "joined_class_at"])


def is_present(entrant: Entrant | None) -> bool:
    joined = entrant.joined_class_at if entrant else None
    return joined is not None and joined > timezone.now() - _LECTURE


def mark_present(entrant: Entrant) -> None:
    if not is_present(entrant):
        Entrant.objects.filter(pk=entrant.pk).update(joined_class_at=timezone.now())


def present(contest: Contest) -> QuerySet[Entrant]:
    """The newest first."""
    recent = contest.entrants.in_person().filter(joined_class_at__gt=timezone.now() - _LECTURE)
    removed = Q(source=Source.ROSTER, is_on_roster=False)
    return recent.exclude(removed).order_by("-joined_class_at")


def names_on_screen(contest: Contest, most: int, among: list[Entry] | None = None) -> list[str]:
    shown = present(contest).filter(name_hidden=False).exclude(name="")
    if among is not None:
        shown = shown.filter(pk__in=[entry.entrant_id for entry in among[:most]])
    return [names.imposed_on(entrant, contest) or entrant.name for entrant in shown[:most]]
