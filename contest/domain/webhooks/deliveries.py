"""Starting deliveries: from events, from the sweep and from an organiser's buttons."""

from datetime import UTC, timedelta

from django.db import transaction
from django.db.models import Exists, OuterRef, QuerySet
from django.utils import timezone

from contest.domain import announcements, events
from contest.domain.errors import NotFound, WrongState
from contest.domain.jobs import queue
from contest.domain.jobs.kinds import WEBHOOK
from contest.domain.rate_limits import RateLimit
from contest.domain.rounds.locking import locked
from contest.domain.webhooks.settings import lock_webhook
from contest.models import AuditEvent, Contest, Delivery, Round, State, User, Webhook
from contest.models.jobs import ACTIVE
from contest.models.webhooks import TEST_EVENT, DeliveryState, WebhookEvent

CLOSING_SOON = timedelta(hours=1)
LOG_LENGTH = 100

_BY_HAND = RateLimit("webhook messages sent by hand", 10, 600)


def log_of(webhook: Webhook) -> QuerySet[Delivery]:
    return webhook.deliveries.select_related("job", "cause__round__contest")


def find_delivery(contest: Contest, delivery_id: int) -> Delivery:
    if delivery := Delivery.objects.filter(webhook__contest=contest, pk=delivery_id).first():
        return delivery
    raise NotFound("There is no such delivery.")


def announce(cause: AuditEvent) -> None:
    event = announcements.ANNOUNCED_AS[cause.code]
    if announcements.is_due(cause):
        for webhook in _listening(cause.contest_id, event):
            _start(webhook, event.value, cause)


def announce_deadlines() -> None:
    """Record ``round.closing_soon`` once for each deadline, where a webhook listens for it."""
    now = timezone.now()
    near = Round.objects.filter(
        Exists(Webhook.objects.filter(contest=OuterRef("contest"))),
        state=State.OPEN,
        closes_at__range=(now, now + CLOSING_SOON),
    )
    for round_ in filter(_awaits_warning, near):
        with locked(round_):
            if _awaits_warning(round_):
                events.record(round_, "round.closing_soon", by=None, closes_at=deadline_of(round_))


def deadline_of(round_: Round) -> str | None:
    """As an event stores it, while it is still ahead."""
    if round_.closes_at and round_.takes_entries(timezone.now()):
        return round_.closes_at.astimezone(UTC).isoformat()
    return None


def _awaits_warning(round_: Round) -> bool:
    if not round_.closes_at or round_.closes_at > timezone.now() + CLOSING_SOON:
        return False
    event, deadline = WebhookEvent.CLOSING_SOON, deadline_of(round_)
    if not deadline or round_.events.filter(code=event, data__closes_at=deadline).exists():
        return False
    return bool(_listening(round_.contest_id, event))


@transaction.atomic
def send_test(webhook: Webhook, *, by: User) -> Delivery:
    _allow_by_hand(webhook, by)
    return _start(webhook, TEST_EVENT, None)


@transaction.atomic
def send_again(delivery: Delivery, *, by: User) -> Delivery:
    """A failed delivery gets a fresh set of attempts, under the same id."""
    _allow_by_hand(delivery.webhook, by)
    delivery = find_delivery(delivery.webhook.contest, delivery.pk)
    if delivery.state != DeliveryState.FAILED:
        raise WrongState(f"Only a failed message can be sent again, and this is {delivery.state}.")
    return _enqueue(delivery)


def _allow_by_hand(webhook: Webhook, by: User) -> None:
    lock_webhook(webhook)
    if not webhook.active:
        raise WrongState("The webhook is paused. Switch it on first.")
    _BY_HAND.spend(str(by.pk))


def _listening(contest_id: int, event: str) -> list[Webhook]:
    active = Webhook.objects.filter(contest=contest_id, paused_because="")
    return [webhook for webhook in active if event in webhook.events]


def _start(webhook: Webhook, event: str, cause: AuditEvent | None) -> Delivery:
    delivery = webhook.deliveries.create(event=event, cause=cause)
    if old := list(webhook.deliveries.values_list("pk", flat=True)[LOG_LENGTH:]):
        Delivery.objects.filter(pk__in=old).exclude(job__state__in=ACTIVE).delete()
    return _enqueue(delivery)


def _enqueue(delivery: Delivery) -> Delivery:
    # Without its round, so that it stays out of that round's list of jobs.
    delivery.job = queue.enqueue(WEBHOOK, params={"delivery": delivery.pk})
    delivery.save(update_fields=["job"])
    return delivery
