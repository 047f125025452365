"""Roster seats become entrants, keeping their ids. Accounts and guests' links get one each."""

from typing import Any

from django.conf import settings
from django.db import migrations, models
from django.db.models import Q
from django.utils import timezone

from contest.models import search_index

IN_PERSON = ("guest", "account", "roster")
SOURCES = [(name, name.title()) for name in (*IN_PERSON, "import", "generated", "bot")]
QUESTIONS = [("", "Nothing"), ("student_number", "Student number"), ("email", "Email address")]


def make_entrants(apps: Any, editor: Any) -> None:
    entrants = apps.get_model("contest", "Entrant").objects
    entries = apps.get_model("contest", "Entry").objects
    # Nothing recorded whether a link had been opened, so none of these places can be claimed.
    entrants.update(opened_at=timezone.now())
    made: dict[tuple[int, str], int] = {}
    traits = ("pk", "round__contest", "source", "entrant", "user", "key_digest", "person", "name")
    rows = entries.filter(source__in=IN_PERSON).order_by("pk").values_list(*traits)
    for pk, contest, source, entrant, user, digest, person, name in list(rows):
        # `person` is all that is left of a deleted account or a removed seat.
        who = (contest, digest or (user and f"u{user}") or person or f"entry {pk}")
        entrant = entrant or made.get(who)
        if entrant is None:
            entrant = made[who] = entrants.create(
                contest_id=contest,
                source=source,
                name=name,
                user_id=user,
                key_digest=digest or None,
                known_by_name=source == "guest",
            ).pk
        else:
            entrants.filter(pk=entrant).update(name=name)
        entries.filter(pk=pk).update(entrant=entrant)
    editor.connection.check_constraints()  # PostgreSQL alters no table that has checks pending.


def restore_triggers(_apps: Any, editor: Any) -> None:
    search_index.restore_triggers(editor.connection)


def text(length: int, **options: Any) -> Any:
    return models.CharField(max_length=length, blank=True, **options)


def flag(help_text: str) -> Any:
    return models.BooleanField(default=False, help_text=help_text)


def moment(help_text: str) -> Any:
    return models.DateTimeField(null=True, blank=True, help_text=help_text)


def items(help_text: str) -> Any:
    return models.JSONField(default=list, blank=True, help_text=help_text)


def link(to: str, on_delete: Any, related_name: str, **options: Any) -> Any:
    return models.ForeignKey(
        to, on_delete, null=True, blank=True, related_name=related_name, **options
    )


CONTEST_FIELDS = {
    "question": text(
        16,
        choices=QUESTIONS,
        help_text="What people are asked as they join. Only organisers see the answers.",
    ),
    "allows_claims": flag("Whether the join code and the answer can claim a roster place."),
    "groups": items("The groups that people choose from as they join."),
}
NEW_FIELDS = {
    "source": models.CharField(max_length=12, choices=SOURCES, default="roster"),
    "name": text(200, help_text="The display name that they last used."),
    "name_hidden": flag("An organiser's choice."),
    "group": text(100),
    "identifiers": items("The roster file's ID columns, as [header, text] pairs."),
    "answer": text(254, help_text="To the contest's private question."),
    "key_digest": text(
        64, unique=True, null=True, help_text="A hash of the key in a guest's private link."
    ),
    "has_join_code": flag("A guest gave the current one."),
    "opened_at": moment("Of the personal link."),
    "claimed_at": moment("By the private question."),
    "known_by_name": flag("Made for one entry, so other rounds are matched by name."),
    "season_settled": flag("An organiser merged or split."),
    "merged_into": link("contest.entrant", models.SET_NULL, "merged"),
}
CHANGED_FIELDS = {
    "contest": models.ForeignKey("contest.contest", models.CASCADE, related_name="entrants"),
    "user": link(settings.AUTH_USER_MODEL, models.SET_NULL, "entrants"),
    "roster_name": text(200),
    "email": models.EmailField(max_length=254, blank=True, help_text="The roster's."),
    "key": text(
        64,
        unique=True,
        null=True,
        help_text="Of a roster place's personal link. Readable, for organisers to hand out.",
    ),
}
OLD_CONSTRAINTS = (
    "entry_once_per_account",
    "entry_once_per_seat",
    "entry_once_per_link",
    "entry_link_means_guest",
    "entry_user_means_account",
)


class Migration(migrations.Migration):
    dependencies = [("contest", "0006_event_codes")]
    operations = [
        *(migrations.AddField("contest", *field) for field in CONTEST_FIELDS.items()),
        *(migrations.RemoveConstraint("entry", name) for name in OLD_CONSTRAINTS),
        migrations.RemoveConstraint("seat", "seat_once_per_account"),
        migrations.RenameModel("Seat", "Entrant"),
        migrations.RenameField("entrant", "name", "roster_name"),
        migrations.RenameField("entry", "seat", "entrant"),
        *(migrations.AlterField("entrant", *field) for field in CHANGED_FIELDS.items()),
        *(migrations.AddField("entrant", *field) for field in NEW_FIELDS.items()),
        migrations.AlterField(
            "entry", "entrant", link("contest.entrant", models.RESTRICT, "entries", db_index=False)
        ),
        migrations.RunPython(make_entrants),
        *(migrations.RemoveField("entry", name) for name in ("user", "key_digest", "person")),
        migrations.AddConstraint(
            "entrant",
            models.UniqueConstraint(
                name="entrant_once_per_account",
                fields=["contest", "user"],
                condition=Q(source="account"),
            ),
        ),
        migrations.AddConstraint(
            "entrant",
            models.UniqueConstraint(
                name="place_once_per_account",
                fields=["contest", "user"],
                condition=Q(key__isnull=False),
            ),
        ),
        migrations.AddConstraint(
            "entry",
            models.UniqueConstraint(
                name="entry_once_per_entrant",
                fields=["entrant", "round"],
                condition=Q(entrant__isnull=False),
            ),
        ),
        migrations.AddConstraint(
            "entry",
            models.CheckConstraint(
                name="entry_in_person_has_entrant",
                condition=Q(entrant__isnull=False) | ~Q(source__in=IN_PERSON),
            ),
        ),
        migrations.RunPython(restore_triggers),
    ]
