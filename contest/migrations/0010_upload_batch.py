from typing import Any

import django.db.models.deletion
from django.db import migrations, models

from contest.formats.fingerprints import Fingerprints
from contest.formats.rows import EntryRow


def update_batches(apps: Any, schema_editor: Any) -> None:
    """Link uploads to their batches, and hash entries by plan and name alone."""
    database = schema_editor.connection.alias
    entries, batches, uploads, hashes = (
        apps.get_model("contest", name).objects.using(database)
        for name in ("Entry", "ImportBatch", "Upload", "BatchFingerprints")
    )
    for pk, report in uploads.filter(is_used=True).values_list("pk", "report"):
        if report and batches.filter(pk=report.get("batch")).exists():
            uploads.filter(pk=pk).update(batch=report["batch"])
    for batch in list(batches.values_list("pk", flat=True)):
        fingerprints = Fingerprints()
        for name, plan in entries.filter(batch=batch).values_list("name", "plan").iterator():
            fingerprints.add(EntryRow(0, tuple(plan), name))
        hashes.filter(batch=batch).update(hashes=bytes(fingerprints.hashes))


class Migration(migrations.Migration):
    dependencies = [("contest", "0009_token_details")]

    operations = [
        migrations.AddField(
            model_name="upload",
            name="batch",
            field=models.ForeignKey(
                help_text="Until undone.",
                null=True,
                on_delete=django.db.models.deletion.SET_NULL,
                related_name="uploads",
                to="contest.importbatch",
            ),
        ),
        migrations.RunPython(update_batches, migrations.RunPython.noop),
        # PostgreSQL will not index a table whose deferred checks are still waiting.
        migrations.RunPython(
            lambda apps, editor: editor.connection.check_constraints(["contest_upload"]),
            migrations.RunPython.noop,
        ),
    ]
