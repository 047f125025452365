"""Who was level at the bottom of an elimination, and which tie-break decided."""

from dataclasses import dataclass

from contest.domain.entries.fields import scored_field
from contest.domain.jobs.kinds import TIE_BREAKS_USED
from contest.domain.jobs.lease import Lease
from contest.domain.results.analyses import Data, Topic
from contest.models import AuditEvent, Job, ResultSet
from engine.elimination_ties import TIE_BREAKS, find_ties
from engine.tournament_formats import format_of

_TOPIC = Topic("elimination-ties", TIE_BREAKS_USED)


@dataclass(frozen=True)
class Tie:
    """``decided_by`` is wins, earlier_stage or draw."""

    others: int
    decided_by: str


class Ties:
    """While ``job`` is set, no tie is known."""

    def __init__(self, result_set: ResultSet) -> None:
        found = _TOPIC.read(result_set)
        self.job = found if isinstance(found, Job) else None
        self._data = None if isinstance(found, Job) else found

    def at(self, rank: int) -> Tie | None:
        if not self._data or not (others := self._data["level_with"][rank - 1]):
            return None
        return Tie(others, TIE_BREAKS[self._data["decided_by"][rank - 1]])


def start_finding(event: AuditEvent) -> None:
    if format_of(event.results.rules).has_stages:
        _TOPIC.start(event.results)


def find(lease: Lease) -> None:
    progress = lease.stage("Replaying the elimination")

    def analyse(result_set: ResultSet) -> Data:
        field = scored_field(result_set)
        found = find_ties(field.plans, field.tally, field.ranks, field.rules, progress)
        return dict(zip(("level_with", "decided_by"), found, strict=True))

    _TOPIC.work_out(lease, analyse)
