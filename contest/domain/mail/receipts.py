import logging

from django.conf import settings
from django.core.mail import get_connection
from django.urls import reverse

from contest.domain import clock
from contest.domain.errors import TooOften
from contest.domain.jobs import queue
from contest.domain.jobs.kinds import JOB_KINDS, RECEIPT
from contest.domain.jobs.lease import Lease, TryAgain
from contest.domain.mail.letters import compose, email_of
from contest.domain.mail.sending import send
from contest.domain.rate_limits import RateLimit
from contest.models import Entry

_RECEIPTS = RateLimit("receipts", most=10, seconds=3600)

log = logging.getLogger(__name__)


def send_receipt_later(entry: Entry, guest_key: str, site_address: str) -> None:
    if not settings.MAIL_IS_SET_UP or not (address := email_of(entry)):
        return
    try:
        _RECEIPTS.spend(address.casefold())
    except TooOften:
        return
    params = {"entry": entry.pk, "guest_key": guest_key, "site_address": site_address}
    queue.enqueue(RECEIPT, params=params)


def send_receipt(lease: Lease) -> None:
    job = lease.job
    entry = Entry.objects.filter(pk=job.params["entry"]).first()
    if entry and email_of(entry):
        key = job.params["guest_key"]
        path = reverse("guest-entry", args=[key]) if key else entry.round.url("my-entry")
        stored = clock.spell(entry.stored_at, entry.round.zone, seconds=True)
        site = job.params.get("site_address", "")
        facts = {"stored": stored, "is_private": bool(key)}
        try:
            message = compose(entry, "Your entry", "receipt", path, site, **facts)
            outcome: str = send(message, get_connection())
        except OSError as error:
            outcome = type(error).__name__
        is_last = job.attempts >= JOB_KINDS[RECEIPT].retries.attempts
        if outcome not in ("sent", "refused") and not is_last:
            raise TryAgain("The mail server did not take the receipt")
        if outcome != "sent":  # The entrant has seen the same receipt on the page.
            log.warning("A receipt could not be mailed: %s", outcome)
    with lease.holding():
        job.params = {}  # A guest's key is otherwise stored only as a hash.
        job.save(update_fields=["params"])
        lease.finish(None)
