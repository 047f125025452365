"""A contest's public version rises with every change that readers can see.

What was built under one version can be reused until it rises. Every event raises it; a visible
change that is not an event must raise it itself.
"""

from django.db.models import F

from contest.models import Contest


def raise_public_version(contest_id: int) -> None:
    """Call in the transaction that makes the change, after taking any rounds' locks."""
    Contest.objects.filter(pk=contest_id).update(public_version=F("public_version") + 1)
