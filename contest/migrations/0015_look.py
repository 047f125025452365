import django.core.validators
import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("contest", "0014_webhooks"),
    ]

    operations = [
        migrations.CreateModel(
            name="Logo",
            fields=[
                (
                    "contest",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="+",
                        serialize=False,
                        to="contest.contest",
                    ),
                ),
                ("png", models.BinaryField()),
            ],
        ),
        migrations.AddField(
            model_name="contest",
            name="accent",
            field=models.CharField(
                blank=True,
                help_text="A colour such as #1a5fb4. Each theme shows its nearest readable shade.",
                max_length=7,
                validators=[
                    django.core.validators.RegexValidator(
                        "\\A#[0-9a-fA-F]{6}\\Z", "Write a colour like #1a5fb4."
                    )
                ],
            ),
        ),
        migrations.AddField(
            model_name="contest",
            name="logo_digest",
            field=models.CharField(blank=True, editable=False, max_length=16),
        ),
        migrations.AddField(
            model_name="contest",
            name="shows_bots",
            field=models.BooleanField(default=True, help_text="Whether visitors see the bots."),
        ),
        migrations.AddField(
            model_name="contest",
            name="shows_puzzles",
            field=models.BooleanField(
                default=True, help_text="Whether the contest's pages link to the site's puzzles."
            ),
        ),
        migrations.AddField(
            model_name="contest",
            name="shows_spy",
            field=models.BooleanField(default=True, help_text="Whether visitors see the spy."),
        ),
        migrations.AddField(
            model_name="contest",
            name="uses_markdown",
            field=models.BooleanField(
                default=False, help_text="Whether the description is Markdown, or else plain text."
            ),
        ),
        migrations.AddField(
            model_name="round",
            name="uses_markdown",
            field=models.BooleanField(
                default=False, help_text="Whether the description is Markdown, or else plain text."
            ),
        ),
    ]
