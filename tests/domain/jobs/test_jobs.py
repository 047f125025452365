import threading
from datetime import timedelta
from types import SimpleNamespace
from unittest.mock import Mock

import pytest
from django.utils import timezone

from contest.domain.errors import WrongState
from contest.domain.jobs import lease, queue, runner
from contest.domain.jobs.kinds import JOB_KINDS, JobKind, Retries
from contest.domain.jobs.lease import Lease
from contest.domain.results import publishing, scoring
from contest.domain.rounds import lifecycle
from contest.domain.scheduler import sweep
from contest.models import Job, Round
from engine.control import Cancelled
from tests.support.factories import make_round, run_queued_jobs


@pytest.fixture
def job(contest, organiser):
    return publishing.request_scoring(make_round(contest, "closed", field="clean"), by=organiser)


def now_of(job):
    return Job.objects.select_related("round").get(pk=job.pk)


def abandon(job):
    held = Lease.claim(job.pk)
    Job.objects.update(lease_ends_at=timezone.now() - timedelta(seconds=1))
    queue.recover_abandoned()
    return held


def during_scoring(monkeypatch, event):
    real = scoring.score_field
    monkeypatch.setattr(scoring, "score_field", lambda *a, **k: (event(), real(*a, **k))[1])


def test_asking_twice_gives_one_job(job, organiser):
    assert publishing.request_scoring(job.round, by=organiser) == job


def test_a_message_delivered_twice_runs_once(job):
    runner.run(job.pk)
    runner.run(job.pk)
    assert (now_of(job).state, now_of(job).attempts) == ("done", 1)


def test_only_one_worker_holds_a_job(job):
    assert Lease.claim(job.pk)
    queue.recover_abandoned()
    assert Lease.claim(job.pk) is None


def test_a_job_that_is_put_off_stops_and_starts_afresh_when_it_is_due(job):
    running = Lease.claim(job.pk)
    queue.put_off(Job.objects.all(), timedelta(hours=1), "Waiting for the bell")
    with pytest.raises(Cancelled):
        running.stage("Fighting")
    runner.work()
    assert (now_of(job).state, queue.status_of(now_of(job))) == ("queued", "Waiting for the bell")
    queue.put_off(Job.objects.all(), timedelta(0), "")
    runner.work()
    assert (now_of(job).state, now_of(job).attempts) == ("done", 1)


def test_a_job_that_is_put_off_as_a_worker_reaches_for_it_is_not_run(job, monkeypatch):
    claim = Lease.claim

    def claim_late(*arguments):
        queue.put_off(Job.objects.all(), timedelta(hours=1), "")
        return claim(*arguments)

    monkeypatch.setattr(Lease, "claim", claim_late)
    runner.work()
    assert now_of(job).state == "queued"


def test_a_worker_that_lost_its_lease_can_write_nothing(job):
    lost = abandon(job)
    assert Lease.claim(job.pk)
    with pytest.raises(Cancelled):
        scoring.score_round(lost)
    with pytest.raises(Cancelled):
        lost.finish({})
    assert not job.round.result_sets.exists()


def test_a_job_that_keeps_losing_its_worker_fails_and_can_be_retried(job):
    for _ in range(Retries().attempts):
        abandon(job)
    assert now_of(job).state == "failed"
    assert "worker stopped" in now_of(job).error
    queue.retry(job)
    runner.run(job.pk)
    assert (now_of(job).error, now_of(job).round.state) == ("", "scored")


def test_a_job_that_always_breaks_fails_without_quoting_the_exception(job, monkeypatch):
    during_scoring(monkeypatch, lambda: {}["a sealed plan"])
    for _ in range(Retries().attempts):
        assert now_of(job).state == "queued"
        runner.run(job.pk)
    assert now_of(job).state == "failed"
    assert "KeyError" in now_of(job).error
    assert "sealed" not in now_of(job).error


def test_cancelling_in_mid_scoring_leaves_no_results(job, monkeypatch):
    during_scoring(monkeypatch, lambda: queue.cancel(job))
    runner.run(job.pk)
    assert (now_of(job).state, now_of(job).round.state) == ("cancelled", "closed")


def test_a_stopping_process_hands_its_job_back_at_no_cost(job, monkeypatch):
    monkeypatch.setattr(lease, "stopping", threading.Event())
    monkeypatch.setattr(runner, "stopping", lease.stopping)
    during_scoring(monkeypatch, lease.stopping.set)
    runner.run(job.pk)
    assert (now_of(job).state, now_of(job).attempts) == ("queued", 0)


def test_a_finished_job_is_neither_cancelled_nor_retried(job):
    runner.run(job.pk)
    for step in (queue.cancel, queue.retry):
        with pytest.raises(WrongState):
            step(job)


def test_progress_within_a_stage_is_scaled_to_the_whole_job(job, monkeypatch):
    monkeypatch.setattr(lease, "_REPORT_SECONDS", 0)
    Lease.claim(job.pk).stage("Fighting", 0.2, 0.6)(0.5)
    assert (now_of(job).stage, now_of(job).progress) == ("Fighting", pytest.approx(0.4))


@pytest.fixture
def chores(db, monkeypatch):
    """A kind of job, "chore", that calls `chores.action` and then finishes."""
    chores = SimpleNamespace(action=lambda held: None)
    monkeypatch.setitem(JOB_KINDS, "chore", JobKind("A chore", "jobs.queue.chore"))
    monkeypatch.setattr(
        queue, "chore", lambda held: (chores.action(held), held.finish(None)), raising=False
    )
    return chores


def states(some):
    return [now_of(job).state for job in some]


def test_one_message_runs_everything_that_is_due(chores):
    queued = [queue.enqueue("chore") for _ in range(4)]
    runner.work()
    assert states(queued) == ["done"] * 4


@pytest.mark.parametrize("error", [OSError, Cancelled])
def test_a_job_waits_between_attempts(chores, error):
    chores.action = Mock(side_effect=[error, None])
    job = queue.enqueue("chore")
    runner.work()
    runner.work()
    assert (now_of(job).state, now_of(job).attempts) == ("queued", 1)
    Job.objects.update(not_before=timezone.now())
    runner.work()
    assert now_of(job).state == "done"


def test_each_kind_has_its_own_attempts(db):
    def attempts_until_failure(kind):
        job = queue.enqueue(kind)
        while now_of(job).state != "failed":
            abandon(job)
        return now_of(job).attempts

    assert [attempts_until_failure(kind) for kind in ("puzzle", "score", "mail-receipt")] == [
        2,
        3,
        5,
    ]


def test_a_job_of_an_unknown_kind_fails_rather_than_waits_for_ever(db, monkeypatch):
    monkeypatch.setattr(Retries, "pause_after", lambda *_: timedelta(0))
    job = queue.enqueue("from another release")
    runner.work()
    assert now_of(job).state == "failed"


def test_a_process_that_slept_keeps_its_own_jobs(chores):
    def sleep_past_the_lease(_):
        Job.objects.update(lease_ends_at=timezone.now() - timedelta(hours=1))
        queue.recover_abandoned()

    chores.action = sleep_past_the_lease
    job = queue.enqueue("chore")
    runner.run(job.pk)
    assert (now_of(job).state, now_of(job).attempts) == ("done", 1)


def test_a_write_longer_than_the_lease_does_not_lose_it(job):
    with Lease.claim(job.pk).holding():
        Job.objects.update(lease_ends_at=timezone.now() - timedelta(seconds=1))
    queue.recover_abandoned()
    assert now_of(job).state == "running"


def test_a_long_queue_is_woken_with_a_few_messages(chores, monkeypatch):
    sent = []
    monkeypatch.setattr(queue, "worker_can_hear", lambda: True)
    monkeypatch.setattr(queue.app, "send_task", lambda _, args, **__: sent.extend(args))
    Job.objects.bulk_create(Job(kind="chore") for _ in range(300))
    queue.wake_waiting()
    assert len(sent) == 4


def test_only_old_jobs_without_a_round_are_deleted(chores, job):
    old, recent, waiting = (queue.enqueue("chore") for _ in range(3))
    for ended in (job, old, recent):
        runner.run(ended.pk)
    Job.objects.filter(pk__in=[job.pk, old.pk]).update(finished_at=timezone.now() - timedelta(8))
    sweep()
    assert set(Job.objects.all()) == {job, recent, waiting}


def test_one_broken_round_blocks_no_other(contest, job, monkeypatch):
    broken, sound = make_round(contest, "open"), make_round(contest, "open")
    opened = timezone.now() - timedelta(1)
    Round.objects.filter(state="open").update(opens_at=opened, closes_at=timezone.now())
    Lease.claim(job.pk)
    Job.objects.update(lease_ends_at=timezone.now())
    close = lifecycle.close_round
    monkeypatch.setattr(lifecycle, "close_round", lambda r, by: close(r != broken and r, by=by))
    sweep()
    assert list(Round.objects.filter(pk__in=[broken.pk, sound.pk], state="open")) == [broken]
    assert now_of(job).state == "queued"


def test_a_scoring_left_over_from_before_a_reopening_does_not_stop_publication(job, organiser):
    lifecycle.reopen_round(job.round, by=organiser, closes_at=timezone.now() + timedelta(1))
    Round.objects.update(closes_at=timezone.now(), auto_publish=True)
    sweep()
    run_queued_jobs()
    assert now_of(job).round.state == "published"
