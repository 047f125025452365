from django.db import models

from contest.models.contests import Contest
from contest.models.rounds import Round
from contest.models.users import User


class AuditEvent(models.Model):
    """Who did what to a contest or round. Events are only ever added."""

    contest = models.ForeignKey(Contest, models.CASCADE, related_name="events")
    round = models.ForeignKey(Round, models.CASCADE, null=True, related_name="events")
    actor = models.ForeignKey(User, models.SET_NULL, null=True, related_name="+")
    action = models.CharField(max_length=40)
    detail = models.TextField(blank=True)
    at = models.DateTimeField(auto_now_add=True)

    class Meta:
        ordering = ["-pk"]

    def __str__(self) -> str:
        return self.action
