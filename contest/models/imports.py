from django.db import models

from contest.models.rounds import Round
from contest.models.users import User


class ImportBatch(models.Model):
    """The entries of one import, which arrive together or not at all."""

    round = models.ForeignKey(Round, models.CASCADE, related_name="imports")
    digest = models.CharField(max_length=64, help_text="Of the entries read, not of the bytes.")
    file_name = models.CharField(max_length=255, blank=True)
    entry_count = models.PositiveIntegerField()
    created_by = models.ForeignKey(User, models.SET_NULL, null=True, related_name="+")
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        ordering = ["pk"]
        verbose_name_plural = "import batches"
        constraints = [models.UniqueConstraint(name="import_once", fields=["round", "digest"])]

    def __str__(self) -> str:
        return self.file_name or f"Import {self.pk}"
