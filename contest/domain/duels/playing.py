"""Starting, pausing and playing duels. Every change is made under the round's lock.

A plan waits in its match until the turn is over. One transaction then stores the turn and moves
the match on, so no failure can lose a plan or play a turn twice. Closing the round ends play.
"""

import secrets
import time
from collections.abc import Sequence
from datetime import datetime

from django.db.models import Exists, F, Max, OuterRef, Q, QuerySet
from django.utils import timezone
from django.utils.translation import gettext as _

from contest.domain import events
from contest.domain.duels import pairing, robots, turns
from contest.domain.errors import Forbidden, Invalid, NotFound, WrongState
from contest.domain.rounds import lifecycle
from contest.domain.rounds.locking import locked, require_open
from contest.domain.wording import worded
from contest.models import AuditEvent, Entry, Match, Round, State, Turn, User
from contest.models.duels import MISSES_BEFORE_STAND_IN, new_deadline
from engine.duels import MISSED, How, fight_turn, seat_rules
from engine.plans import PlanError, parse_plan

_SWEEP_SECONDS = 5
# Moves wait for the lock meanwhile, and on SQLite every other write does too.
_TURNS_PER_WRITE = 20
_STALLING_SECONDS = 10
_CHANGED_BY_A_PLAN = ("sealed_plans", "misses", "is_attended", "moved_at", "lag")


def require_duels(round_: Round) -> None:
    if not round_.is_duels:
        raise WrongState(_("This round is not played in duels."))


def start(round_: Round, *, by: User) -> None:
    """Pair the players and begin the first turn. A second call does nothing."""
    require_duels(round_)
    rules, source = round_.rules, robots.find_source(round_)
    with locked(round_):
        now = timezone.now()
        require_open(round_, now)
        if round_.started_at:
            return
        if round_.rules != rules:
            raise WrongState(_("The rules have just changed. Look at them, and start again."))
        round_.started_at, round_.robot_source = now, source
        round_.play_seed = secrets.token_hex(16)
        round_.save(update_fields=["started_at", "robot_source", "play_seed"])
        round_.matches.all().delete()  # A stage that was scored and then reopened has some.
        if not round_.bracket_id:  # A stage's line-up says who meets.
            pairing.seat_players(round_)
        events.record(round_, "duels.started", by=by)


def pause(round_: Round, *, by: User) -> None:
    """Stop the clock. Plans are still taken, but no turn ends."""
    with locked(round_):
        _require_playing(round_)
        if round_.paused_at is None:
            round_.paused_at = timezone.now()
            round_.save(update_fields=["paused_at"])
            events.record(round_, "duels.paused", by=by)


def resume(round_: Round, *, by: User) -> None:
    robots.prepare(round_)
    with locked(round_):
        _require_playing(round_)
        if round_.paused_at is not None:
            paused_for, round_.paused_at = timezone.now() - round_.paused_at, None
            round_.save(update_fields=["paused_at"])
            round_.matches.filter(is_over=False).update(
                deadline=F("deadline") + paused_for, moved_at=F("moved_at") + paused_for
            )
            events.record(round_, "duels.resumed", by=by)
            for match in _running(round_):
                _advance(round_, match)


def _require_playing(round_: Round) -> None:
    require_duels(round_)
    require_open(round_, timezone.now())
    if round_.started_at is None:
        raise WrongState(_("Play has not started."))


def move(
    entry: Entry, match_id: int, turn: int, allocation: Sequence[object], *, by_key: bool = False
) -> Match:
    """Send the entry's plan for a turn. Sending the same one again is not an error."""
    round_ = entry.round
    try:
        plan = list(parse_plan(allocation, seat_rules(round_.rules, entry.side)))
    except PlanError as error:
        raise Invalid(worded(error), "allocation") from error
    robots.prepare(round_)
    named = _with_entries(Match.objects.filter(pk=match_id, round=round_.pk)).order_by()
    with locked(round_, contest=round_.contest):
        match = next(iter(named), None)
        if match is None or entry.pk not in match.entry_ids:
            raise NotFound(_("You have no such match."))
        seat = match.entry_ids.index(entry.pk)
        refusal = _store(round_, match, seat, turn, plan)
        if by_key and not (refusal or entry.is_program):
            entry.is_program = True
            round_.entries.filter(pk=entry.pk).update(is_program=True)
    if refusal:  # Raised only now, so that a late plan still counts as coming back.
        raise refusal
    return match


def _store(round_: Round, match: Match, seat: int, turn: int, plan: list[int]) -> WrongState | None:
    entry, now = match.entries[seat], timezone.now()
    assert entry is not None
    is_current = turn == match.turn and not match.is_over
    if is_current and match.sealed_plans[seat] is not None:
        if match.sealed_plans[seat] == plan:
            return None
        return WrongState(_("You have already sent another plan for this turn."))
    over = None if is_current else match.turns.filter(number=turn).first()
    if over and (over.hows[seat], over.plans[seat]) == ("sent", plan):
        return None
    require_open(round_, now)
    if entry.disqualified_at:
        raise Forbidden(_("You have been disqualified from this round."))
    if not (is_current or over):
        return WrongState(_("That turn has not begun."))
    was_away, is_late = not match.waits_for(seat), not is_current or _is_overdue(round_, match, now)
    if not is_late:
        match.seal(seat, plan, round_.paused_at or now)
    if is_current and not _advance(round_, match):
        match.save(update_fields=_CHANGED_BY_A_PLAN)
    if was_away:
        _end_absence(round_, entry)
    return WrongState(_("That turn is over.")) if is_late else None


def come_back(entry: Entry) -> None:
    """Take the entry's seat back from the robot."""
    with locked(entry.round):
        _end_absence(entry.round, entry)


def _end_absence(round_: Round, entry: Entry) -> None:
    # A stranger's next match takes its count of misses from the last.
    own = _with_entries(turns.matches_of(entry))
    for match in own.filter(is_over=False) or own.order_by("-pk")[:1]:
        seat = match.entry_ids.index(entry.pk)
        if match.misses[seat] >= MISSES_BEFORE_STAND_IN:
            match.misses[seat] = 0
            match.update_attendance()
            match.save(update_fields=["misses", "is_attended"])


def _with_entries(matches: QuerySet[Match]) -> QuerySet[Match]:
    own = [field.name for field in Match._meta.concrete_fields]
    theirs = ["first__disqualified_at", "second__disqualified_at"]
    return matches.select_related("first", "second").only(*own, *theirs)


def _running(round_: Round) -> QuerySet[Match]:
    return _with_entries(round_.matches.filter(is_over=False))


def _is_overdue(round_: Round, match: Match, now: datetime) -> bool:
    return round_.paused_at is None and match.deadline is not None and now >= match.deadline


def _advance(round_: Round, match: Match, *, is_abandoned: bool = False) -> bool:
    """End the match's turn if nothing more is to be waited for, and say whether it was ended."""
    awaited = [match.sealed_plans[seat] for seat in (0, 1) if match.waits_for(seat)]
    is_ready = all(awaited) if awaited else is_abandoned
    if round_.paused_at or not (is_ready or _is_overdue(round_, match, timezone.now())):
        return False
    _end_turn(round_, match)
    if match.is_over and not round_.matches.filter(is_over=False).exists():
        turn = match.last_turn + 1
        if turn <= round_.rules.turns and (pairs := pairing.pairs_for(round_, turn)):
            pairing.create_matches(round_, pairs, turn)
        elif not _awaits_seeds(round_):
            lifecycle.close_round(round_, by=None)
            events.record(round_, "duels.finished", by=None)
    return True


def _awaits_seeds(stage: Round) -> bool:
    """Where a stage has a deadline, a quick pair must not shut out those who have yet to meet."""
    lineup = stage.lineup if stage.lineup and stage.closes_at else []
    pairs = sum(map(all, zip(lineup[::2], lineup[1::2], strict=True)))
    return pairs > 0 and stage.matches.count() < pairs


def _end_turn(round_: Round, match: Match) -> None:
    hows, plans = zip(*(_move_of(round_, match, seat) for seat in (0, 1)), strict=True)
    fought = fight_turn(round_.rules, round_.play_seed, match.number, match.turn, hows, plans)
    Turn.of(match, fought).save()
    match.misses = [match.misses[seat] + 1 if hows[seat] in MISSED else 0 for seat in (0, 1)]
    for seat, entry in enumerate(match.entries):
        if entry and entry.disqualified_at:  # If they are reinstated, they are waited for again.
            match.misses[seat] = 0
    match.turn, match.sealed_plans = match.turn + 1, [None, None]
    match.is_over, match.deadline = match.turn > match.last_turn, new_deadline(round_)
    match.update_attendance()
    match.save(update_fields=["turn", "is_over", "deadline", *_CHANGED_BY_A_PLAN])


def _move_of(round_: Round, match: Match, seat: int) -> tuple[How, Sequence[int] | None]:
    entry = match.entries[seat]
    if entry and (sent := match.sealed_plans[seat]):
        return "sent", sent
    if entry is None or not match.waits_for(seat):
        return "stand_in" if entry else "robot", robots.plan_for(round_, match, seat)
    latest = Turn.objects.filter(match__in=turns.matches_of(entry).values("pk")).order_by("-pk")
    for ids, fought in turns.read(latest):
        if fought.hows[own := ids.index(entry.pk)] == "sent":
            return "repeated", fought.plans[own]
    return "forfeit", None


def rounds_with_turns_due() -> QuerySet[Round]:
    return Round.objects.filter(pk__in=_due().values("round"))


def follow_deadlines(round_: Round) -> None:
    """End overdue turns, and those of absentees for whom everybody else is waiting.

    It stops after a moment, so that other rounds get their turn. The next sweep goes on.
    """
    robots.prepare(round_)
    stop_at = time.monotonic() + _SWEEP_SECONDS
    while time.monotonic() < stop_at:
        with locked(round_):
            due = list(_with_entries(_due().filter(round=round_))[:_TURNS_PER_WRITE])
            for match in due:
                _advance(round_, match, is_abandoned=True)
        if not due:
            return


def _due() -> QuerySet[Match]:
    now = timezone.now()
    attended = Match.objects.filter(round=OuterRef("round"), is_attended=True)
    is_last_left = ~Exists(attended.filter(is_over=False)) & Exists(
        attended.filter(last_turn__gte=OuterRef("turn"))
    )
    playing = Round.objects.filter(state=State.OPEN, paused_at=None, started_at__isnull=False)
    running = Match.objects.filter(is_over=False, round__in=playing.exclude(closes_at__lte=now))
    return running.filter(Q(deadline__lte=now) | Q(is_attended=False) & is_last_left)


def follow_players(event: AuditEvent) -> None:
    """After somebody joins late, withdraws, is disqualified or is reinstated."""
    if event.round:
        reseat(event.round)


def reseat(round_: Round) -> None:
    """Call under the round's lock, after its entries have changed."""
    if not round_.is_in_play:
        return
    if not round_.bracket_id:
        seated = {pk for pair in round_.matches.values_list("first", "second") for pk in pair}
        for entry in pairing.players_of(round_):
            if entry.pk not in seated:
                pairing.seat_latecomer(round_, entry)
    for match in _running(round_):
        if match.is_attended != (is_attended := match.waits_for(0) or match.waits_for(1)):
            match.is_attended = is_attended
            match.save(update_fields=["is_attended"])
        if any(match.sealed_plans):
            _advance(round_, match)


def end_play(event: AuditEvent) -> None:
    """As the round closes, play each turn that has a plan from somebody who did not stall."""
    round_ = event.round
    if round_ is None or round_.started_at is None:
        return
    reached = round_.matches.aggregate(turn=Max("turn"))["turn"]
    for match in _running(round_):
        # With no clock, anybody could otherwise stop while they are ahead.
        is_late = [False, False] if round_.rules.turn_seconds else _holding_up(round_, match)
        # A plan that was held back until the close must not be played against a repeat.
        if any(plan and not late for plan, late in zip(match.sealed_plans, is_late, strict=True)):
            _end_turn(round_, match)
        if any(is_late):
            stop = match.last_turn + 1 if round_.bracket_id else min(match.last_turn + 1, reached)
            Turn.objects.bulk_create(pairing.forfeits(match, range(match.turn, stop), is_late))
    round_.matches.filter(is_over=False).update(is_over=True)
    round_.paused_at = None
    round_.save(update_fields=["paused_at"])


def _holding_up(round_: Round, match: Match) -> list[bool]:
    """For each seat, whether it is why the match is unfinished at the close.

    Those who are being waited for are, unless one has kept the other waiting longer in all.
    Otherwise a plan sent in the last second would pass the blame to the opponent.
    """
    is_due = [match.waits_for(seat) and not match.sealed_plans[seat] for seat in (0, 1)]
    if match.moved_at and match.waits_for(0) and match.waits_for(1):
        end = min(filter(None, (timezone.now(), round_.closes_at, round_.paused_at)))
        pending = (end - match.moved_at).total_seconds()
        for seat, lag in enumerate((match.lag, -match.lag)):
            if lag - pending * is_due[1 - seat] > _STALLING_SECONDS:
                return [seat == 0, seat == 1]
    return is_due
