"""One attempt at a delivery, in a worker, and what follows from its answer."""

import logging
from dataclasses import replace
from datetime import timedelta
from http import HTTPStatus

from django.db.models import Q
from django.utils import timezone

from contest.domain.errors import Refusal
from contest.domain.jobs.lease import Lease, TryAgain
from contest.domain.webhooks import addresses, deliveries, messages, posting
from contest.models import Delivery, JobState, Webhook
from contest.models.webhooks import WebhookEvent, WebhookStyle

LONGEST_WAIT = timedelta(days=1)
_MOST_ATTEMPTS_LISTED = 50
_TURN_PAUSE = timedelta(seconds=1)
_TEMPORARY = (HTTPStatus.REQUEST_TIMEOUT, HTTPStatus.TOO_EARLY, HTTPStatus.TOO_MANY_REQUESTS)

log = logging.getLogger(__name__)


def deliver(lease: Lease) -> None:
    undelivered = Delivery.objects.filter(pk=lease.job.params["delivery"], delivered_at=None)
    if delivery := undelivered.select_related("webhook__contest", "cause__round__contest").first():
        _require_wanted(delivery)
        _await_turn(delivery)
        _attempt(delivery)
    lease.finish(None)


def _require_wanted(delivery: Delivery) -> None:
    if not delivery.webhook.active:
        raise Refusal("It was not sent, because the webhook is paused.")
    warning = delivery.cause if delivery.event == WebhookEvent.CLOSING_SOON else None
    if (
        warning
        and warning.round
        and deliveries.deadline_of(warning.round) != warning.data["closes_at"]
    ):
        raise Refusal("It was not sent, because that deadline has passed or moved.")


def _await_turn(delivery: Delivery) -> None:
    """Messages start in order, one at a time, so that a slow receiver leaves threads for others."""
    webhook, now = delivery.webhook, timezone.now()
    if webhook.not_before and webhook.not_before > now:
        raise TryAgain("The receiver asked for a pause", webhook.not_before - now, counts=False)
    ahead = Q(job__state=JobState.RUNNING) | Q(job__state=JobState.QUEUED, job__attempts=0)
    if webhook.deliveries.filter(ahead, pk__lt=delivery.pk).exists():
        raise TryAgain("An earlier message goes first", _TURN_PAUSE, counts=False)


def _attempt(delivery: Delivery) -> None:
    headers, body = messages.write(delivery)
    try:
        answer = posting.post(_target(delivery.webhook), headers, body)
    except Refusal as refusal:
        _note(delivery, None, str(refusal))
        raise
    except posting.NoAnswer as silence:
        _note(delivery, None, str(silence))
        raise TryAgain(str(silence).removesuffix(".")) from None
    if 200 <= answer.status < 300:
        _note(delivery, answer.status, "")
        return
    problem = f"The receiver answered {answer.status}"
    if 300 <= answer.status < 400:
        problem += ", and redirects are not followed"
    is_temporary, wait = answer.status in _TEMPORARY or answer.status >= 500, answer.retry_after
    if is_temporary and wait and wait > LONGEST_WAIT:
        is_temporary, problem = False, f"{problem}, and asked for a pause of more than a day"
    _note(delivery, answer.status, f"{problem}.")
    webhook = Webhook.objects.filter(pk=delivery.webhook_id)
    if answer.status == HTTPStatus.GONE:
        webhook.update(paused_because="Its receiver answered 410, which means that it is gone.")
    if not is_temporary:
        raise Refusal(f"{problem}.")
    if wait:
        webhook.update(not_before=timezone.now() + wait)
    raise TryAgain(problem, wait)


def _target(webhook: Webhook) -> addresses.Target:
    target = addresses.parse(webhook.url)
    if webhook.style != WebhookStyle.DISCORD or "wait=" in target.path:
        return target
    # Otherwise Discord answers before it has stored the message, and reports no failure.
    return replace(target, path=f"{target.path}{'&' if '?' in target.path else '?'}wait=true")


def _note(delivery: Delivery, status: int | None, problem: str) -> None:
    """It happened, so it is stored even if the lease is lost. That saves sending it twice."""
    now = timezone.now()
    attempt = {"at": now.isoformat(), "status": status, "problem": problem}
    Delivery.objects.filter(pk=delivery.pk, delivered_at=None).update(
        attempts=[*delivery.attempts, attempt][-_MOST_ATTEMPTS_LISTED:],
        delivered_at=None if problem else now,
    )
    outcome = problem or f"The receiver answered {status}."
    log.info("Webhook %s, delivery %s: %s", delivery.webhook_id, delivery.pk, outcome)
