from django.conf import settings
from django.core.mail import EmailMessage, get_connection
from django.db.models import Q

from contest.domain.brackets.draw import stage_of
from contest.domain.jobs import queue
from contest.domain.jobs.kinds import MAIL_RESULTS
from contest.domain.jobs.lease import Lease, TryAgain
from contest.domain.mail.letters import compose, email_of
from contest.domain.mail.sending import send
from contest.models import AuditEvent, ResultSet, Standing
from contest.models.entries import IN_PERSON


def start_sending(event: AuditEvent) -> None:
    if settings.MAIL_IS_SET_UP and not event.results.round.results_held:
        published = event.results
        params = {"result_set": published.pk}
        queue.enqueue(MAIL_RESULTS, round_=published.round, params=params, key=str(published.pk))


def send_results(lease: Lease) -> None:
    """Tell each entrant their place. A retry sends only what was deferred or never tried."""
    job = lease.job
    result_set = ResultSet.objects.select_related("round").get(pk=job.params["result_set"])
    job.params = {"position": 0, "sent": 0, "refused": 0, "deferred": []} | job.params
    if result_set.round.results_id == result_set.pk:
        sent_before, trouble = job.params["sent"], ""
        try:
            _send_each(result_set, lease)
        except OSError as error:
            trouble = f"The mail server could not be used ({type(error).__name__})"
        if not trouble and job.params["deferred"]:
            trouble = f"The mail server deferred {len(job.params['deferred']):,} of the mails"
        if trouble:
            # A server that takes only so many at a time gets as many attempts as that needs.
            raise TryAgain(trouble, counts=job.params["sent"] == sent_before)
    lease.finish({"sent": job.params["sent"], "refused": job.params["refused"]})


def _send_each(result_set: ResultSet, lease: Lease) -> None:
    job, progress = lease.job, lease.stage("Sending")
    state = job.params
    standings = result_set.standings.filter(entry__source__in=IN_PERSON).select_related(
        "entry__round__contest", "entry__entrant__user"
    )
    untried, deferred = Q(position__gt=state["position"]), Q(position__in=state["deferred"])
    waiting = [*standings.filter(untried), *standings.filter(deferred)]
    # Whoever has withdrawn their address since is owed nothing.
    waiting = [standing for standing in waiting if email_of(standing.entry)]
    state["deferred"] = [s.position for s in waiting if s.position <= state["position"]]
    with get_connection() as server:
        for done, standing in enumerate(waiting, 1):
            outcome = send(_message(standing, result_set), server)
            state["position"] = max(state["position"], standing.position)
            state["deferred"] = [p for p in state["deferred"] if p != standing.position]
            if outcome == "deferred":
                state["deferred"].append(standing.position)
            else:
                state[outcome] += 1
            job.save(update_fields=["params"])
            progress(done / len(waiting))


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
