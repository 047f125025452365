from django.db import models

from contest.models.jobs import Job


class SplitField(models.Model):
    """The entries that a scoring's shards play, so that every worker sees the same ones."""

    job = models.OneToOneField(Job, models.CASCADE, primary_key=True, related_name="split_field")
    field_version = models.PositiveBigIntegerField()
    rules_data = models.JSONField("rules")
    arrays = models.BinaryField(help_text="A NumPy .npz file.")

    def __str__(self) -> str:
        return f"Field of job {self.pk}"


class ShardTotals(models.Model):
    """What one finished shard adds to the standings."""

    job = models.OneToOneField(Job, models.CASCADE, primary_key=True, related_name="totals")
    arrays = models.BinaryField(help_text="A NumPy .npz file.")

    class Meta:
        verbose_name_plural = "shard totals"

    def __str__(self) -> str:
        return f"Totals of shard {self.pk}"
