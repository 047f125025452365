from django.db import models
from django.db.models import Q
from django.urls import reverse

from contest.models.users import User

MAX_SLUG_LENGTH = 60
MAX_TITLE_LENGTH = 200
MAX_DESCRIPTION_LENGTH = 20_000


class Contest(models.Model):
    """A series of rounds with the same organisers."""

    slug = models.SlugField(max_length=MAX_SLUG_LENGTH, unique=True)
    title = models.CharField(max_length=MAX_TITLE_LENGTH)
    description = models.TextField(max_length=MAX_DESCRIPTION_LENGTH, blank=True)
    credit = models.TextField(
        max_length=2_000,
        blank=True,
        help_text="Where imported entries came from, and their licence.",
    )
    organisers = models.ManyToManyField(User, through="Organiser", related_name="contests")
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        ordering = ["-pk"]
        constraints = [
            models.CheckConstraint(name="contest_is_named", condition=~Q(slug="") & ~Q(title=""))
        ]

    def __str__(self) -> str:
        return self.title

    def get_absolute_url(self) -> str:
        return reverse("contest", args=[self.slug])


class Organiser(models.Model):
    contest = models.ForeignKey(Contest, models.CASCADE, related_name="+")
    user = models.ForeignKey(User, models.CASCADE, related_name="+")
    added_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        constraints = [models.UniqueConstraint(name="organiser_once", fields=["contest", "user"])]

    def __str__(self) -> str:
        return f"{self.user} organises {self.contest}"
