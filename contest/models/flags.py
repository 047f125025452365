from django.db import models

from contest.models.entries import Entry
from contest.models.rounds import Round


class Flag(models.Model):
    """A sign of ballot stuffing. It rejects nothing; it asks an organiser to look."""

    round = models.ForeignKey(Round, models.CASCADE, related_name="flags", db_index=False)
    signature = models.CharField(max_length=64, help_text="The same sign in the same entries.")
    description = models.TextField()
    entries = models.ManyToManyField(Entry, related_name="flags")
    reviewed_at = models.DateTimeField(null=True, blank=True)

    class Meta:
        ordering = ["pk"]
        constraints = [models.UniqueConstraint(name="flag_once", fields=["round", "signature"])]

    def __str__(self) -> str:
        return self.description
