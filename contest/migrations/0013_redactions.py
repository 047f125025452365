from typing import Any

from django.db import migrations, models

from contest.formats.redaction import redact


def redact_stored(apps: Any, _editor: Any) -> None:
    """The search index follows by its triggers."""
    for round_ in apps.get_model("contest", "Round").objects.all():
        soldiers = round_.rules_data["soldiers"]
        written = round_.entries.exclude(rationale="").values_list("pk", "rationale")
        found = [
            (pk, public, typed)
            for pk, typed in written.iterator()
            if (public := redact(typed, soldiers)) != typed
        ]
        for pk, public, typed in found:
            round_.entries.filter(pk=pk).update(rationale=public, typed_rationale=typed)


def restore_typed(apps: Any, _editor: Any) -> None:
    redacted = apps.get_model("contest", "Entry").objects.exclude(typed_rationale=None)
    redacted.update(rationale=models.F("typed_rationale"))


class Migration(migrations.Migration):
    dependencies = [("contest", "0012_sealed_rules")]

    operations = [
        migrations.AddField(
            model_name="entry",
            name="typed_rationale",
            field=models.TextField(
                blank=True,
                help_text="The entrant's own, if it was redacted. Never public.",
                null=True,
            ),
        ),
        migrations.RunPython(redact_stored, restore_typed),
    ]
