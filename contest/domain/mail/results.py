from contextlib import suppress
from smtplib import SMTPRecipientsRefused

from django.conf import settings
from django.core.mail import EmailMessage, get_connection

from contest.domain.brackets.draw import stage_of
from contest.domain.errors import Refusal
from contest.domain.jobs import queue
from contest.domain.jobs.kinds import MAIL_RESULTS
from contest.domain.jobs.lease import Lease
from contest.domain.mail.letters import compose, email_of
from contest.models import AuditEvent, ResultSet, Standing
from contest.models.entries import IN_PERSON


def start_sending(event: AuditEvent) -> None:
    if settings.MAIL_IS_SET_UP and not event.results.round.results_held:
        published = event.results
        params = {"result_set": published.pk}
        queue.enqueue(MAIL_RESULTS, round_=published.round, params=params, key=str(published.pk))


def send_results(lease: Lease) -> None:
    """Tell each entrant their place. A retry carries on after the last mail that went out."""
    job = lease.job
    result_set = ResultSet.objects.select_related("round").get(pk=job.params["result_set"])
    if result_set.round.results_id == result_set.pk:
        try:
            _send_each(result_set, lease)
        except OSError as error:
            raise Refusal(f"The mail server could not be used ({type(error).__name__}).") from error
    lease.finish({"sent": job.params.get("sent", 0)})


def _send_each(result_set: ResultSet, lease: Lease) -> None:
    job, progress = lease.job, lease.stage("Sending")
    waiting = result_set.standings.filter(
        position__gt=job.params.get("position", 0), entry__source__in=IN_PERSON
    ).select_related("entry__round__contest", "entry__entrant__user")
    with get_connection() as server:
        for standing in waiting:
            if not email_of(standing.entry):
                continue
            # One bad address must not stop everybody else's mail.
            with suppress(SMTPRecipientsRefused):
                server.send_messages([_message(standing, result_set)])
            job.params |= {"position": standing.position, "sent": job.params.get("sent", 0) + 1}
            job.save(update_fields=["params"])
            progress(standing.position / result_set.entry_count)


def _message(standing: Standing, result_set: ResultSet) -> EmailMessage:
    subject = "Corrected results" if result_set.reason else "Results"
    entry = standing.entry
    if bracket := entry.round.bracket:
        match = stage_of(entry.round).match_of(entry)
        won = match and any(side.goes_on for side in match.sides if side.entry == entry)
        facts = {"match": match, "won": won, "results": result_set}
        return compose(entry, subject, "stage", bracket.get_absolute_url(), "", **facts)
    path = entry.get_absolute_url()
    return compose(entry, subject, "results", path, standing=standing, results=result_set)
