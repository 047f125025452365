import threading
from datetime import timedelta

import pytest
from django.utils import timezone

from contest.domain import jobs, lease, results, runner, scoring
from contest.domain.errors import WrongState
from contest.domain.lease import Lease
from contest.models import Job
from engine.control import Cancelled
from tests.factories import make_round


@pytest.fixture
def job(contest, organiser):
    return results.request_scoring(make_round(contest, "closed", field="clean"), by=organiser)


def now_of(job):
    return Job.objects.select_related("round").get(pk=job.pk)


def abandon(job):
    held = Lease.claim(job.pk)
    Job.objects.update(lease_ends_at=timezone.now() - timedelta(seconds=1))
    jobs.recover_abandoned()
    return held


def during_scoring(monkeypatch, event):
    real = scoring.score_field
    monkeypatch.setattr(scoring, "score_field", lambda *a, **k: (event(), real(*a, **k))[1])


def test_asking_twice_gives_one_job(job, organiser):
    assert results.request_scoring(job.round, by=organiser) == job


def test_a_message_delivered_twice_runs_once(job):
    runner.run(job.pk)
    runner.run(job.pk)
    assert (now_of(job).state, now_of(job).attempts) == ("done", 1)


def test_only_one_worker_holds_a_job(job):
    assert Lease.claim(job.pk)
    jobs.recover_abandoned()
    assert Lease.claim(job.pk) is None


def test_a_worker_that_lost_its_lease_can_write_nothing(job):
    lost = abandon(job)
    assert Lease.claim(job.pk)
    with pytest.raises(Cancelled):
        scoring.score_round(lost)
    with pytest.raises(Cancelled):
        lost.finish({})
    assert not job.round.result_sets.exists()


def test_a_job_that_keeps_losing_its_worker_fails_and_can_be_retried(job):
    for _ in range(jobs.MAX_ATTEMPTS):
        abandon(job)
    assert now_of(job).state == "failed"
    assert "worker stopped" in now_of(job).error
    jobs.retry(job)
    runner.run(job.pk)
    assert (now_of(job).error, now_of(job).round.state) == ("", "scored")


def test_a_job_that_always_breaks_fails_without_quoting_the_exception(job, monkeypatch):
    during_scoring(monkeypatch, lambda: {}["a sealed plan"])
    for _ in range(jobs.MAX_ATTEMPTS):
        assert now_of(job).state == "queued"
        runner.run(job.pk)
    assert now_of(job).state == "failed"
    assert "KeyError" in now_of(job).error
    assert "sealed" not in now_of(job).error


def test_cancelling_in_mid_scoring_leaves_no_results(job, monkeypatch):
    during_scoring(monkeypatch, lambda: jobs.cancel(job))
    runner.run(job.pk)
    assert (now_of(job).state, now_of(job).round.state) == ("cancelled", "closed")


def test_a_stopping_process_hands_its_job_back_at_no_cost(job, monkeypatch):
    monkeypatch.setattr(lease, "stopping", threading.Event())
    during_scoring(monkeypatch, lease.stopping.set)
    runner.run(job.pk)
    assert (now_of(job).state, now_of(job).attempts) == ("queued", 0)


def test_a_finished_job_is_neither_cancelled_nor_retried(job):
    runner.run(job.pk)
    for step in (jobs.cancel, jobs.retry):
        with pytest.raises(WrongState):
            step(job)


def test_progress_within_a_stage_is_scaled_to_the_whole_job(job, monkeypatch):
    monkeypatch.setattr(lease, "_REPORT_SECONDS", 0)
    Lease.claim(job.pk).stage("Fighting", 0.2, 0.6)(0.5)
    assert (now_of(job).stage, now_of(job).progress) == ("Fighting", pytest.approx(0.4))
