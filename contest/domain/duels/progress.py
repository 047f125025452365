"""Duels as they stand: for one player, for the organisers, and as news to wait for."""

from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from typing import Any, Literal

from django.db.models import Q, QuerySet
from django.utils import timezone

from contest.domain.duels import turns
from contest.domain.duels.turns import Played
from contest.domain.news import News, version_of
from contest.models import Entry, Match, Round, State, Turn
from contest.models.duels import MISSES_BEFORE_STAND_IN
from engine.plans import to_allocation

PlayState = Literal["waiting", "playing", "over"]

_ROUND_STATE = ("state", "results_held", "started_at", "paused_at", "closes_at")


def _seconds_left(round_: Round, deadline: datetime | None) -> float | None:
    now = timezone.now()
    # Pausing stops a turn's clock, but not the round's.
    ends = [(deadline, round_.paused_at or now), (round_.closes_at, now)]
    return min((max((end - at).total_seconds(), 0) for end, at in ends if end), default=None)


class Current:
    """The turn that one of a player's matches has reached. ``match`` is the match's id."""

    def __init__(self, entry: Entry, match: Match) -> None:
        self.entry, self._match = entry, match
        self._seat = match.entry_ids.index(entry.pk)
        own = match.sealed_plans[self._seat]
        self.match, self.turn = match.pk, match.turn
        self.sent = to_allocation(own, entry.round.rules) if own else None
        self.seconds_left = _seconds_left(entry.round, match.deadline)

    @cached_property
    def opponent(self) -> Entry | None:
        """None for a robot."""
        if (id_ := self._match.entry_ids[1 - self._seat]) is None:
            return None
        opponent = next(iter(Entry.objects.filter(pk=id_).order_by()), None)
        if opponent:
            opponent.round = self.entry.round
        return opponent

    @cached_property
    def history(self) -> list[Played]:
        """Only strangers carry turns from one match to the next."""
        round_ = self.entry.round
        return turns.finished(
            round_, self.entry, None if round_.rules.matching == "strangers" else self._match
        )


class PlayerView:
    """All that a player may know. Make one for each request, from a fresh entry and round.

    ``moved`` is a match as their move has just left it, which usually saves a query.
    """

    def __init__(self, entry: Entry, moved: Match | None = None) -> None:
        self.entry, self._round, self._moved = entry, entry.round, moved
        self.is_paused = self._round.paused_at is not None
        is_open = self._round.takes_entries(timezone.now())
        self.is_over = not is_open and self._round.state != State.DRAFT

    @cached_property
    def _unfinished(self) -> list[Match]:
        if not self._round.is_in_play:
            return []
        if self._moved and not self._moved.is_over and self._round.rules.matching != "everyone":
            return [self._moved]
        return list(turns.matches_of(self.entry).filter(is_over=False))

    @property
    def _running(self) -> list[Match]:
        return [] if self.is_over or self.entry.disqualified_at else self._unfinished

    @property
    def version(self) -> str:
        """That of ``player_news``, as of what this view has read."""
        state = [getattr(self._round, name) for name in _ROUND_STATE]
        places = [[match.pk, match.turn] for match in self._unfinished]
        return version_of(repr(state), self.entry.disqualified_at, places)

    @cached_property
    def current(self) -> list[Current]:
        return [Current(self.entry, match) for match in self._running]

    @property
    def due(self) -> list[Current]:
        return [] if self.is_paused else [each for each in self.current if each.sent is None]

    @property
    def state(self) -> PlayState:
        """``playing`` while a turn is due, and ``over`` once the round has closed."""
        return "playing" if self.due else "over" if self.is_over else "waiting"

    @cached_property
    def is_away(self) -> bool:
        """Whether a robot is standing in for them."""
        if self.is_over or not self._round.started_at:
            return False
        latest = self._running or turns.matches_of(self.entry).order_by("-pk")[:1]
        return any(
            match.misses[match.entry_ids.index(self.entry.pk)] >= MISSES_BEFORE_STAND_IN
            and (not match.is_over or match.last_turn < self._round.rules.turns)
            for match in latest
        )

    @cached_property
    def history(self) -> list[Played]:
        return turns.finished(self._round, self.entry)

    @property
    def record(self) -> dict[str, int]:
        return turns.record_of(self.history)

    @property
    def last_allocation(self) -> list[float] | None:
        return next((each.mine for each in reversed(self.history) if each.how == "sent"), None)


@dataclass(frozen=True)
class Overview:
    """It holds no plan. ``turn`` is the slowest match's, and 0 when none is running."""

    players: int
    matches: int
    running: int
    turn: int
    turns_played: int
    turns_in_all: int
    waiting_for: list[Entry]
    away: list[Entry]
    seconds_left: float | None


def overview(round_: Round) -> Overview:
    """Those who are waited for come slowest first."""
    unfinished = round_.matches.filter(is_over=False).order_by("turn", "pk")
    running = list(unfinished.select_related("first", "second"))
    seats = [(m, s, entry) for m in running for s, entry in enumerate(m.entries) if entry]
    awaited = [e for m, s, e in seats if m.waits_for(s) and m.sealed_plans[s] is None]
    away = [e for m, s, e in seats if m.misses[s] >= MISSES_BEFORE_STAND_IN]
    for _match, _seat, entry in seats:
        entry.round = round_
    turn = running[0].turn if running else 0
    played = Turn.objects.filter(match__round=round_).count()
    to_come = sum(match.last_turn + 1 - match.turn for match in running)
    at_once = round_.matches.filter(last_turn__gte=turn).count()
    if running:  # Strangers' later matches have not been made yet.
        to_come += at_once * (round_.rules.turns - running[0].last_turn)
    deadline = max((match.deadline for match in running if match.deadline), default=None)
    return Overview(
        players=round_.entries.counted().count(),
        matches=at_once,
        running=len(running),
        turn=turn,
        turns_played=played,
        turns_in_all=played + to_come,
        waiting_for=list(dict.fromkeys(awaited)),
        away=list(dict.fromkeys(away)),
        seconds_left=_seconds_left(round_, deadline) if running else None,
    )


def player_news(entry_ids: Collection[int]) -> dict[int, News]:
    """It changes as the player's turns begin and end, and with the round. A first plan is none."""
    rows, rounds = _players(entry_ids)
    states = {pk: repr(state) for pk, *state in rounds.values_list("pk", *_ROUND_STATE)}
    running = Match.objects.filter(is_over=False)
    # One player's matches have an index, and a class's are most of those that are running.
    own = Q(first__in=entry_ids) | Q(second__in=entry_ids)
    running = running.filter(own if len(rows) == 1 else Q(round__in=states))
    places = defaultdict(list)
    for first, second, *place in running.values_list("first", "second", "pk", "turn"):
        places[first].append(place)
        places[second].append(place)
    versions = {
        pk: version_of(states[r], out_at, places[pk]) for pk, r, out_at in rows if r in states
    }
    return {pk: News(version, {"version": version}) for pk, version in versions.items()}


def _players(entry_ids: Collection[int]) -> tuple[list[Any], QuerySet[Round]]:
    """Each entry's id, round and time of disqualification, and those rounds."""
    entries = Entry.objects.filter(pk__in=entry_ids).order_by()
    rows = list(entries.values_list("pk", "round", "disqualified_at"))
    return rows, Round.objects.filter(pk__in={round_id for _pk, round_id, _at in rows})


def state_news(entry_ids: Collection[int]) -> dict[int, News]:
    """Its version is ``PlayerView.state``, for a program that waits until a turn is due."""
    rows, rounds = _players(entry_ids)
    open_rounds = rounds.filter(state=State.OPEN).exclude(closes_at__lte=timezone.now())
    paused_at = dict(open_rounds.values_list("pk", "paused_at"))
    playing = [pk for pk, at in paused_at.items() if at is None]
    running = Match.objects.filter(is_over=False, round__in=playing)
    due = {
        id_
        for *ids, plans in running.values_list("first", "second", "sealed_plans")
        for id_, plan in zip(ids, plans, strict=True)
        if plan is None
    }

    def state_of(pk: int, round_id: int, out_at: datetime | None) -> PlayState:
        if pk in due and not out_at:
            return "playing"
        return "waiting" if round_id in paused_at else "over"

    return {row[0]: News(state_of(*row), {}) for row in rows}


def moves_in(round_: Round) -> list[object]:
    """It changes with every move. It holds no plan, since its digest reaches browsers."""
    running = round_.matches.filter(is_over=False)
    rows = running.values_list("pk", "turn", "misses", "sealed_plans")
    return [(*place, [bool(plan) for plan in plans]) for *place, plans in rows]
