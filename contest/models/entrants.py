from collections.abc import Collection
from typing import Self

from django.db import models
from django.db.models import Q
from django.urls import reverse
from django.utils.translation import gettext as _

from blotto.formats.text import MAX_NAME_LENGTH, fold_for_search, fold_name
from contest.models.accounts import User
from contest.models.contests import MAX_GROUP_LENGTH, Contest
from contest.models.credentials import Credential, Kind

MAX_ANSWER_LENGTH = 254
_MAX_KEY_LENGTH = 320


class Source(models.TextChoices):
    GUEST = "guest"
    ACCOUNT = "account"
    ROSTER = "roster"
    IMPORT = "import"
    GENERATED = "generated"
    BOT = "bot"


def plain_name(name: str) -> str:
    """Equal for “Oak Ng” and for “Ng, Oak”, as Canvas writes it."""
    last, _, first = fold_name(name).partition(", ")
    return f"{first} {last}" if first else last


def name_key_of(name: str) -> str:
    """Also equal for names that differ by accents, which may or may not be one person's."""
    return fold_for_search(plain_name(name))[:_MAX_KEY_LENGTH]


def email_key_of(email: str) -> str:
    return email.casefold()[:_MAX_KEY_LENGTH]


class EntrantQuerySet(models.QuerySet["Entrant"]):
    def on_roster(self) -> Self:
        return self.filter(is_on_roster=True, source=Source.ROSTER)

    def in_person(self) -> Self:
        """Without the imported ones, which can number millions."""
        return self.filter(source__in=(Source.GUEST, Source.ACCOUNT, Source.ROSTER))

    def of_persons(self, person_ids: Collection[int]) -> Self:
        """These main entrants, and all that are merged into them."""
        return self.filter(Q(pk__in=person_ids) | Q(merged_into__in=person_ids))

    def same_as(self, entrant: "Entrant") -> Self:
        """Those of the same person, or with the same account."""
        same = Q(pk=entrant.person_id) | Q(merged_into=entrant.person_id)
        if entrant.user_id:
            same |= Q(contest=entrant.contest_id, user=entrant.user_id)
        return self.filter(same)


class Entrant(models.Model):
    """A person in a contest. An account or a credential proves who they are, and a name never does.

    Imported entries have entrants of their own, which have neither.
    """

    contest = models.ForeignKey(Contest, models.CASCADE, related_name="entrants", db_index=False)
    source = models.CharField(max_length=12, choices=Source, default=Source.ROSTER)
    name = models.CharField(
        max_length=MAX_NAME_LENGTH, blank=True, help_text="The display name that they last used."
    )
    name_hidden = models.BooleanField(default=False, help_text="An organiser's choice.")
    uses_roster_name = models.BooleanField(default=False, help_text="An organiser's choice.")
    group = models.CharField(max_length=MAX_GROUP_LENGTH, blank=True)
    language = models.CharField(
        max_length=12, blank=True, help_text="In which they last entered. Their mail is in it."
    )

    # For organisers only.
    roster_name = models.CharField(max_length=MAX_NAME_LENGTH, blank=True)
    email = models.EmailField(blank=True, help_text="The roster's.")
    identifiers = models.JSONField(
        default=list, blank=True, help_text="The roster file's ID columns, as [header, text] pairs."
    )
    roster_cells = models.JSONField(
        default=list, blank=True, help_text="Such pairs for all the columns that a gradebook gets."
    )
    answer = models.CharField(
        max_length=MAX_ANSWER_LENGTH, blank=True, help_text="To the contest's private question."
    )

    is_on_roster = models.BooleanField(default=False)
    is_from_lms = models.BooleanField(
        default=False, help_text="An LMS gave the roster name, which only they may make public."
    )

    # An account proves who they are, as do their credentials.
    user = models.ForeignKey(User, models.SET_NULL, null=True, blank=True, related_name="entrants")
    has_join_code = models.BooleanField(default=False, help_text="A guest gave the current one.")
    opened_at = models.DateTimeField(null=True, blank=True, help_text="Of the personal link.")
    claimed_at = models.DateTimeField(null=True, blank=True, help_text="By the private question.")
    joined_class_at = models.DateTimeField(
        null=True, blank=True, help_text="When they last gave their name for the projector."
    )

    # Matching: see contest.domain.people.matching.
    name_key = models.CharField(max_length=_MAX_KEY_LENGTH, blank=True, editable=False)
    email_key = models.CharField(max_length=_MAX_KEY_LENGTH, blank=True, editable=False)
    awaits_match = models.BooleanField(
        default=False, help_text="A guest from the API, to be matched by name at the next scoring."
    )

    # Merging. `merged_into` is the person's main entrant, which is never merged itself.
    season_settled = models.BooleanField(default=False, help_text="An organiser merged or split.")
    merged_into = models.ForeignKey(
        "self", models.SET_NULL, null=True, blank=True, related_name="merged"
    )
    shares_access = models.BooleanField(
        default=False,
        help_text="An organiser confirmed that this merged entrant and the main one may open "
        "each other's entries.",
    )

    objects = EntrantQuerySet.as_manager()

    class Meta:
        ordering = ["pk"]
        indexes = [
            models.Index(name="entrant_by_name", fields=["contest", "source", "name_key"]),
            models.Index(
                name="entrant_by_email", fields=["contest", "email_key"], condition=~Q(email_key="")
            ),
        ]
        constraints = [
            models.UniqueConstraint(
                name="entrant_once_per_account",
                fields=["contest", "user"],
                condition=Q(source=Source.ACCOUNT),
            ),
            models.UniqueConstraint(
                name="roster_entrant_once_per_account",
                fields=["contest", "user"],
                condition=Q(is_on_roster=True),
            ),
        ]

    def __str__(self) -> str:
        return self.roster_name or self.name or _("Anonymous")

    def get_absolute_url(self) -> str:
        """A roster entrant's personal link."""
        return reverse("invitation", args=[self.key])

    @property
    def person_id(self) -> int:
        """The same for all the entrants that were merged into one person."""
        return self.merged_into_id or self.pk

    @property
    def default_name(self) -> str:
        """The display name of a roster entrant who types none."""
        return self.name if self.is_from_lms else self.roster_name

    @property
    def was_removed(self) -> bool:
        return self.source == Source.ROSTER and not self.is_on_roster

    @property
    def is_in_course(self) -> bool:
        """An LMS vouches for them, which admits them whoever else may enter."""
        return self.is_on_roster and bool(self._secret(Kind.LMS_USER))

    @property
    def key(self) -> str:
        """Of a roster entrant's personal link. For a list, prefetch ``credentials``."""
        return self._secret(Kind.PERSONAL_LINK)

    @property
    def return_code(self) -> str:
        # Asked for the kind, SQLite would read everybody's codes.
        own = Credential.objects.filter(entrant=self.pk).order_by().values_list("kind", "secret")
        return dict(own).get(Kind.RETURN_CODE, "")

    def _secret(self, kind: Kind) -> str:
        return next((each.secret for each in self.credentials.all() if each.kind == kind), "")
