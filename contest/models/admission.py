import secrets

from django.db import models
from django.db.models import Q
from django.urls import reverse

from contest.formats.text import MAX_NAME_LENGTH
from contest.models.contests import Contest
from contest.models.users import User


def new_seat_key() -> str:
    return secrets.token_hex(16)


class Seat(models.Model):
    """A place on a contest's roster. Its key is kept readable, for organisers to hand out."""

    contest = models.ForeignKey(Contest, models.CASCADE, related_name="seats")
    name = models.CharField(max_length=MAX_NAME_LENGTH)
    email = models.EmailField(blank=True)
    key = models.CharField(max_length=64, unique=True, default=new_seat_key)
    user = models.ForeignKey(User, models.SET_NULL, null=True, blank=True, related_name="seats")

    class Meta:
        ordering = ["pk"]
        constraints = [
            models.UniqueConstraint(
                name="seat_once_per_account",
                fields=["contest", "user"],
                condition=Q(user__isnull=False),
            )
        ]

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return reverse("invitation", args=[self.key])


class Membership(models.Model):
    """An account that gave a contest's join code. A new code ends every membership."""

    contest = models.ForeignKey(Contest, models.CASCADE, related_name="memberships")
    user = models.ForeignKey(User, models.CASCADE, related_name="memberships")

    class Meta:
        constraints = [models.UniqueConstraint(name="member_once", fields=["contest", "user"])]

    def __str__(self) -> str:
        return f"{self.user} in {self.contest}"
