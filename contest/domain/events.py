from contest.models import AuditEvent, Contest, Round, User


def record(subject: Contest | Round, action: str, *, by: User | None, detail: str = "") -> None:
    """Log an action, inside the transaction that performs it. ``by`` is None for the site."""
    round_ = subject if isinstance(subject, Round) else None
    AuditEvent.objects.create(
        contest_id=round_.contest_id if round_ else subject.pk,
        round=round_,
        actor=by,
        action=action,
        detail=detail,
    )
