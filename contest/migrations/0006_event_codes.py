from typing import Any

from django.db import migrations, models

# Every sentence that release 0.1.0 logged.
CODES = {
    "created the contest": "contest.created",
    "changed the contest": "contest.changed",
    "added an organiser": "organiser.added",
    "removed an organiser": "organiser.removed",
    "replaced the join code": "join_code.replaced",
    "added to the roster": "roster.added",
    "removed from the roster": "roster.removed",
    "replaced a personal link": "roster.link_replaced",
    "created the round": "round.created",
    "changed the settings": "round.changed",
    "changed the schedule": "round.rescheduled",
    "extended the deadline": "round.extended",
    "opened the round": "round.opened",
    "closed the round": "round.closed",
    "reopened the round": "round.reopened",
    "scored the round": "round.scored",
    "dropped stale results": "round.results_dropped",
    "paused publication": "round.publication_paused",
    "published the results": "round.published",
    "published a correction": "round.corrected",
    "deleted a draft": "round.deleted",
    "imported entries": "import.added",
    "undid an import": "import.undone",
    "disqualified entries": "entries.disqualified",
    "reinstated entries": "entries.reinstated",
    "hid a rationale": "rationale.hidden",
    "showed a rationale again": "rationale.shown",
    "featured a rationale": "rationale.featured",
    "stopped featuring a rationale": "rationale.unfeatured",
    "reviewed a flag": "flag.reviewed",
    "launched a competitor bot": "bot.launched",
    "launched a challenger bot": "bot.launched",
    "entered a bot": "bot.entered",
    "withdrew a competitor bot": "bot.withdrawn",
    "withdrew a challenger bot": "bot.withdrawn",
    "started a search for the best plan": "bot.best_plan_started",
    "started a backtest": "bot.backtest_started",
}


def give_codes(apps: Any, editor: Any) -> None:
    events = apps.get_model("contest", "AuditEvent").objects
    for event in events.iterator():
        sentence, event.code = event.code, CODES[event.code]
        event.data = {"username" if event.code.startswith("organiser.") else "text": event.detail}
        if event.code in ("bot.launched", "bot.withdrawn"):
            event.data["role"] = sentence.split()[2]
        event.save(update_fields=["code", "data"])
    editor.connection.check_constraints()  # PostgreSQL alters no table that has checks pending.


class Migration(migrations.Migration):
    dependencies = [("contest", "0005_bot_runs")]
    operations = [
        migrations.RenameField("auditevent", "action", "code"),
        migrations.AddField("auditevent", "data", models.JSONField(default=dict)),
        migrations.RunPython(give_codes),
        migrations.RemoveField("auditevent", "detail"),
        migrations.AddField(
            "contest", "public_version", models.PositiveBigIntegerField(default=0, editable=False)
        ),
    ]
