"""What happens by the clock. Any number of sweeps may run at once."""

from django.db.models import Q
from django.utils import timezone

from contest.domain import jobs, limits, results, rounds
from contest.models import Round, State


def sweep() -> None:
    now = timezone.now()
    due = Q(state=State.DRAFT, opens_at__lte=now) | Q(state=State.OPEN, closes_at__lte=now)
    for round_ in Round.objects.filter(due):
        _follow_schedule(round_)
    jobs.recover_abandoned()
    jobs.wake_waiting()
    limits.forget_ended_windows()


def _follow_schedule(round_: Round) -> None:
    with rounds.locked(round_):
        # An organiser may have moved the times, or the round, since it was found.
        now = timezone.now()
        due_to_open = round_.state == State.DRAFT and round_.opens_at and round_.opens_at <= now
        if round_.deadline_has_passed(now) and (due_to_open or round_.state == State.OPEN):
            rounds.close_round(round_, by=None)
            if round_.auto_publish:
                results.request_scoring(round_, by=None, then_publish=True)
        elif due_to_open:
            rounds.open_round(round_, by=None)
