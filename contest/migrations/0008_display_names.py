from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("contest", "0007_entrants"),
    ]

    operations = [
        migrations.AddField(
            model_name="contest",
            name="uses_roster_names",
            field=models.BooleanField(
                default=False, help_text="Whether display names are fixed to the roster's."
            ),
        ),
        migrations.AddField(
            model_name="entrant",
            name="roster_cells",
            field=models.JSONField(
                blank=True,
                default=list,
                help_text="Such pairs for all the columns that a gradebook gets.",
            ),
        ),
        migrations.AddField(
            model_name="entrant",
            name="uses_roster_name",
            field=models.BooleanField(default=False, help_text="An organiser's choice."),
        ),
        migrations.AddField(
            model_name="entry",
            name="typed_name",
            field=models.CharField(
                blank=True,
                help_text="The entrant's own, while an organiser has another shown. Never public.",
                max_length=200,
                null=True,
            ),
        ),
    ]
