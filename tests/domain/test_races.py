"""Real threads on real connections. Row locks take effect only on PostgreSQL."""

import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, nullcontext
from dataclasses import replace

import pytest
from django.db import connection, transaction
from django.utils import timezone

from contest.domain.duels import playing
from contest.domain.entries import submitting
from contest.domain.entries.submitting import Submission
from contest.domain.errors import Refusal, TooOften, WrongState
from contest.domain.jobs import lease, queue, runner
from contest.domain.jobs.kinds import JOB_KINDS, SHARD
from contest.domain.live import driving
from contest.domain.live.stage import stage_of
from contest.domain.moderation import merging
from contest.domain.people import directory, entrants, returning, roster
from contest.domain.rate_limits import RateLimit
from contest.domain.results import publishing, shards
from contest.domain.rounds import lifecycle
from contest.domain.rounds.locking import lock_people
from contest.domain.scheduler import sweep
from contest.domain.visibility import Viewer
from contest.models import Contest, Match, RateWindow, Round, Turn
from tests.support.duels import ROCK, started, view
from tests.support.factories import (
    EVEN,
    SLOPE,
    enter,
    guest_of,
    import_allocations,
    import_file,
    make_contest,
    make_round,
    run_queued_jobs,
)
from tests.support.reference_data import INPUTS
from tests.support.sites import wait_for

pytestmark = pytest.mark.django_db(transaction=True)


def outcome(action, round_):
    try:
        return action(Round.objects.get(pk=round_.pk))
    except Refusal as refusal:
        return refusal
    finally:
        connection.close()


def at_once(round_, actions):
    start = threading.Barrier(len(actions))
    with ThreadPoolExecutor(len(actions)) as pool:
        return list(pool.map(lambda action: (start.wait(), outcome(action, round_))[1], actions))


@contextmanager
def blocked(round_, actions, lock):
    """Hold a lock, start the actions, and enter the block once all of them wait for it."""
    begun = []

    def note_begin(execute, sql, *rest):
        if sql == "BEGIN IMMEDIATE":  # SQLite does not say who waits, but this is where they do.
            begun.append(sql)
        return execute(sql, *rest)

    def run(action):
        with connection.execute_wrapper(note_begin):
            return outcome(action, round_)

    def waiting():
        if connection.vendor == "sqlite":
            return len(begun)
        with connection.cursor() as cursor:
            cursor.execute("SELECT pg_stat_clear_snapshot()")
            cursor.execute(
                "SELECT count(*) FROM pg_stat_activity "
                "WHERE datname = current_database() AND wait_event_type = 'Lock'"
            )
            return cursor.fetchone()[0]

    with ThreadPoolExecutor(len(actions)) as pool, transaction.atomic():
        lock()
        futures = [pool.submit(run, action) for action in actions]
        wait_for(lambda: waiting() == len(actions), "every action to wait for the lock")
        yield futures


def test_a_double_click_makes_one_entry(contest, entrant):
    round_ = make_round(contest, "open")
    guest, sent = guest_of(contest), Submission(SLOPE, "Ann")
    as_guest = [lambda r: submitting.submit(guest, r, sent)] * 4
    at_once(round_, as_guest + [lambda r: enter(r, entrant)] * 4)
    assert sorted(round_.entries.values_list("source", "number")) == [("account", 1), ("guest", 1)]


@pytest.mark.parametrize("guest_cap", [1, 10])
def test_a_newcomers_second_request_revises_what_the_first_has_just_stored(contest, guest_cap):
    round_, guest = make_round(contest, "open", guest_cap=guest_cap), guest_of(contest)
    late = replace(guest)
    assert late.entrant_in(contest) is None
    first = submitting.submit(guest, round_, Submission(SLOPE, "Ann"))
    second = submitting.submit(late, round_, Submission(EVEN, "Ann"))
    assert (second.pk, second.number, second.plan) == (first.pk, 2, EVEN)
    assert RateWindow.objects.get().count == contest.entrants.count() == 1


@pytest.mark.parametrize(("shares_access", "revision"), [(False, 1), (True, 2)])
def test_a_phone_that_is_let_in_as_it_posts_gives_a_merged_person_no_second_entry(
    contest, organiser, shares_access, revision
):
    first, second = make_round(contest, "open"), make_round(contest, "open")
    entries = [enter(first, name="Ann").pk, enter(second, name="Annie").pk]
    merging.merge(contest, entries, share_access=shares_access, by=organiser)
    phone = guest_of(contest)
    returning.ask_organiser(contest, "Ann", phone.next_key(contest), ip="")
    assert phone.entrant_in(contest) is None
    returning.answer_request(
        contest, returning.waiting(contest)[0][0].pk, approve=True, by=organiser
    )
    with nullcontext() if shares_access else pytest.raises(WrongState, match="already have"):
        submitting.submit(phone, second, Submission(EVEN, "Ann"))
    assert second.entries.get().number == revision


def test_one_new_browser_that_enters_several_rounds_at_once_is_one_entrant(contest):
    guest, sent = guest_of(contest), Submission(SLOPE, "Ann")
    rounds = [make_round(contest, "open") for _ in range(4)]
    at_once(rounds[0], [lambda _, r=r: submitting.submit(guest, r, sent) for r in rounds])
    assert (contest.entrants.get().entries.count(), RateWindow.objects.get().count) == (4, 1)


def test_entries_racing_the_close_are_either_stored_before_it_or_refused(contest, organiser):
    round_ = make_round(contest, "open")
    close = [lambda r: lifecycle.close_round(r, by=organiser)]
    outcomes = at_once(round_, [enter] * 5 + close + [enter] * 5)
    stored = [o.pk for o in outcomes if o is not None and not isinstance(o, WrongState)]
    assert sorted(stored) == list(round_.entries.values_list("pk", flat=True))
    closed_at = round_.events.get(code="round.closed").at
    assert not round_.entries.filter(stored_at__gt=closed_at).exists()


def test_waiting_for_the_lock_does_not_beat_the_deadline(contest):
    round_ = make_round(contest, "open")
    with blocked(round_, [enter], Round.objects.select_for_update().get) as [entering]:
        Round.objects.update(closes_at=timezone.now())
    assert "deadline passed" in str(entering.result())


def test_the_same_file_sent_twice_at_once_is_stored_once(contest):
    round_, content = make_round(contest), (INPUTS / "clean.csv").read_bytes()
    reports = at_once(round_, [lambda r: import_file(r, content)] * 3)
    assert sorted(report.imported for report in reports) == [0, 0, 8]
    assert round_.entries.count() == 8


def test_two_organisers_pressing_score_get_one_job(contest, organiser):
    round_ = make_round(contest, "closed")
    assert (
        len(set(at_once(round_, [lambda r: publishing.request_scoring(r, by=organiser)] * 4))) == 1
    )


def test_a_rate_limit_is_exact_under_contention(contest):
    limit = RateLimit("tries", most=3, seconds=10**9)
    outcomes = at_once(make_round(contest), [lambda _: limit.spend("one address")] * 8)
    assert sum(isinstance(o, TooOften) for o in outcomes) == 5
    limit.spend("another address")


def test_workers_the_scheduler_and_an_organiser_never_deadlock_over_shards(
    contest, organiser, monkeypatch, caplog
):
    monkeypatch.setattr(shards, "shards_for", lambda _: 6)
    # As if each thread were a machine.
    monkeypatch.setitem(JOB_KINDS, SHARD, replace(JOB_KINDS[SHARD], per_account=3))
    round_ = make_round(contest, "closed", field=30)
    job = publishing.request_scoring(round_, by=organiser)
    runner.run(job.pk)

    def import_one(round_):
        import_allocations(round_, [SLOPE])

    def meddle(_):
        queue.cancel(job)
        queue.retry(job)
        runner.run(job.pk)

    work = [lambda _: runner.work()] * 3
    at_once(round_, [*work, meddle, import_one, lambda _: sweep(), lambda _: runner.work()])
    runner.run_to_end(publishing.request_scoring(round_, by=organiser))
    round_.refresh_from_db()
    assert round_.results.standings.count() == 31
    assert [record for record in caplog.records if record.levelname == "ERROR"] == []


def test_work_goes_on_when_a_progress_report_cannot_reach_the_database(
    contest, organiser, monkeypatch
):
    job = publishing.request_scoring(make_round(contest, "closed"), by=organiser)
    held = lease.Lease.claim(job.pk)
    report = held.stage("Fighting")
    monkeypatch.setattr(lease, "_REPORT_SECONDS", 0)
    connection.connection.close()  # Without telling Django, as a restart does.
    report(0.25)
    report(0.5)
    job.refresh_from_db()
    assert (job.state, job.progress) == ("running", 0.5)


def test_two_screens_pressing_together_take_one_step(contest, organiser):
    unrelated = make_round(make_contest(organiser))
    for action in ("next_round", "open", "add_minute", "reveal", "forward", "next_round"):
        sent = driving.Press(action, stage_of(contest).position, organiser)
        presses = [lambda _, sent=sent: driving.drive(Contest.objects.get(pk=contest.pk), sent)] * 4
        refused = [isinstance(each, WrongState) for each in at_once(unrelated, presses)]
        assert sorted(refused) == [False, True, True, True], action
        if action == "open":
            enter(contest.rounds.get())
        run_queued_jobs()
    assert [round_.reveal_step for round_ in contest.rounds.all()] == ["place-1", ""]


def test_changes_to_one_person_never_deadlock(organiser, entrant):
    contest = make_contest(organiser, admission="roster")
    round_ = make_round(contest, "open")
    (place,) = roster.add_people(contest, [roster.Person("Ann")], by=organiser)

    others = [
        lambda _: entrants.attach(contest.entrants.get(), Viewer(entrant)),
        lambda _: roster.replace_link(contest.entrants.get(), by=organiser),
        lambda _: roster.remove(contest.entrants.get(), by=organiser),
    ]
    with blocked(round_, others, lambda: lock_people(contest.pk)) as changes:
        directory.change(contest.entrants.get(), by=organiser, group="Red")
    assert [change.exception() for change in changes] == [None] * 3
    place.refresh_from_db()
    assert place.group == "Red"
    assert contest.events.filter(code__in=["roster.link_replaced", "roster.removed"]).count() == 2


def test_last_moves_and_the_sweep_that_arrive_together_end_each_turn_once(contest):
    round_, players = started(contest, "A B C D", matching="strangers", turns=2, turn_seconds=600)

    def mover(entry, turn):
        match = view(entry).due[0].match
        return lambda r: playing.move(r.entries.get(pk=entry.pk), match, turn, ROCK)

    moves = [mover(entry, 1) for entry in players]
    with blocked(round_, moves * 2, lambda: lock_people(contest.pk)) as futures:
        pass
    assert [type(future.result()) for future in futures] == [Match] * 8
    assert (round_.matches.count(), Turn.objects.count()) == (4, 2)

    late = [mover(entry, 2) for entry in players]
    round_.matches.update(deadline=timezone.now())
    refusals = at_once(round_, [*late, playing.follow_deadlines, playing.follow_deadlines])[:4]
    assert all(isinstance(refusal, WrongState) for refusal in refusals)
    assert [turn.hows for turn in Turn.objects.all()] == [["sent"] * 2] * 2 + [["repeated"] * 2] * 2
    assert round_.events.filter(code="round.closed").count() == 1
