from typing import Any

from django.db import migrations, models

# What only a person could do, so that an event without an actor has lost it.
BY_A_PERSON = (
    r"^(contest\.changed|(organiser|join_code|entries|rationale|flag)\..*"
    r"|roster\.(added|removed|link_replaced)|import\.undone|bot\.withdrawn"
    r"|round\.(changed|rescheduled|extended|reopened|corrected|deleted))$"
)


def mark_deleted_actors(apps: Any, editor: Any) -> None:
    events = apps.get_model("contest", "AuditEvent").objects
    events.filter(actor=None, code__regex=BY_A_PERSON).update(actor_deleted=True)
    editor.connection.check_constraints()  # PostgreSQL alters no table that has checks pending.


class Migration(migrations.Migration):
    dependencies = [("contest", "0008_display_names"), ("knox", "0008_remove_authtoken_salt")]
    operations = [
        migrations.CreateModel(
            "TokenDetails",
            [
                (
                    "token",
                    models.OneToOneField(
                        "knox.authtoken",
                        models.CASCADE,
                        primary_key=True,
                        related_name="details",
                        serialize=False,
                        swappable=False,
                    ),
                ),
                ("name", models.CharField(blank=True, max_length=80)),
                ("expires_at", models.DateTimeField(blank=True, null=True)),
                ("last_used_at", models.DateTimeField(blank=True, null=True)),
            ],
        ),
        migrations.AddField("auditevent", "actor_deleted", models.BooleanField(default=False)),
        migrations.RunPython(mark_deleted_actors, migrations.RunPython.noop),
    ]
