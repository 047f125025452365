import json
import re
from datetime import datetime
from functools import lru_cache
from typing import TYPE_CHECKING, Any, Self
from zoneinfo import ZoneInfo

from django.core.validators import MaxValueValidator
from django.db import models
from django.db.models import F, Q
from django.utils.translation import gettext

from contest.models.contests import (
    MAX_DESCRIPTION_LENGTH,
    MAX_SLUG_LENGTH,
    MAX_TITLE_LENGTH,
    Contest,
    page_url,
)
from engine.rules import Rules

if TYPE_CHECKING:
    from contest.models.entries import Flag
    from contest.models.results import ResultSet


class State(models.TextChoices):
    DRAFT = "draft"
    OPEN = "open"
    CLOSED = "closed"
    SCORED = "scored"
    PUBLISHED = "published"


@lru_cache(maxsize=256)
def _parse_rules(text: str) -> Rules:
    return Rules.from_dict(json.loads(text))


def stored_rules(data: dict[str, Any]) -> Rules:
    """Rules from a JSON column. Cached, since every row of a leaderboard needs them."""
    return _parse_rules(json.dumps(data))


class RoundQuerySet(models.QuerySet["Round"]):
    def revealed(self) -> Self:
        return self.filter(state=State.PUBLISHED, results_held=False)

    def held(self) -> Self:
        return self.filter(state=State.PUBLISHED, results_held=True)


class Round(models.Model):
    contest = models.ForeignKey(Contest, models.CASCADE, related_name="rounds")
    slug = models.SlugField(max_length=MAX_SLUG_LENGTH, db_index=False)
    title = models.CharField(max_length=MAX_TITLE_LENGTH)
    description = models.TextField(max_length=MAX_DESCRIPTION_LENGTH, blank=True)
    rules_data = models.JSONField("rules")
    rules_text = models.TextField(
        max_length=2_000,
        blank=True,
        help_text="The organiser's own words for a twist in the rules.",
    )
    rules_sealed = models.BooleanField(
        default=False, help_text="Only organisers see `rules` and `rules_text` until it opens."
    )
    counts_for_season = models.BooleanField(default=True)

    state = models.CharField(max_length=12, choices=State, default=State.DRAFT)
    time_zone = models.CharField(max_length=64, default="UTC")
    opens_at = models.DateTimeField(null=True, blank=True)
    closes_at = models.DateTimeField(null=True, blank=True)
    auto_publish = models.BooleanField(default=False)
    repeats_weekly = models.BooleanField(
        default=False, help_text="When it opens, this passes to a new draft for the next week."
    )
    weekly_times = models.JSONField(
        default=list, blank=True, help_text="The local times that the next week follows."
    )
    publication_paused = models.BooleanField(
        default=False, help_text="It would have published itself, but flags await review."
    )
    guest_cap = models.PositiveIntegerField(
        default=5_000,
        validators=[MaxValueValidator(1_000_000)],
        help_text="The most entries that people without an account may make.",
    )
    published_at = models.DateTimeField(null=True, blank=True)
    created_at = models.DateTimeField(auto_now_add=True)

    # Rises with every change to the entries, so that a scoring can tell that it is stale.
    field_version = models.PositiveBigIntegerField(default=0)
    results = models.OneToOneField(
        "ResultSet", models.RESTRICT, null=True, blank=True, related_name="+"
    )

    # With two sides: see contest.domain.entries.sides.
    group_sides = models.JSONField(
        default=dict, blank=True, help_text="The side that each of these groups plays."
    )
    swaps_sides_of = models.ForeignKey(
        "self",
        models.SET_NULL,
        null=True,
        blank=True,
        related_name="+",
        help_text="Whoever had a side in that round has the other one here.",
    )

    # A stage of a knockout: see contest.domain.brackets.
    bracket = models.ForeignKey(
        "Bracket", models.CASCADE, null=True, blank=True, related_name="stages"
    )
    lineup = models.JSONField(
        null=True, blank=True, help_text="Seed numbers in pairs, fixed as the stage opens."
    )

    # Duels: see contest.domain.duels.
    started_at = models.DateTimeField(null=True, blank=True, help_text="When play began.")
    paused_at = models.DateTimeField(null=True, blank=True)
    play_seed = models.CharField(
        max_length=32,
        blank=True,
        editable=False,
        help_text="Decides lots and robots' moves. Secret from everybody until the round closes.",
    )
    robot_source = models.ForeignKey(
        "ResultSet", models.SET_NULL, null=True, blank=True, related_name="+"
    )

    # A live class: see contest.domain.live.
    driven_at = models.DateTimeField(null=True, blank=True, help_text="The last press's time.")
    presses = models.PositiveIntegerField(default=0)
    reveal_step = models.CharField(max_length=60, blank=True)
    results_held = models.BooleanField(
        default=False, help_text="The reveal has not reached the winner."
    )

    objects = RoundQuerySet.as_manager()

    class Meta:
        ordering = ["pk"]
        indexes = [models.Index(fields=["state"])]
        constraints = [
            models.UniqueConstraint(name="round_slug_once", fields=["contest", "slug"]),
            models.CheckConstraint(name="round_is_named", condition=~Q(slug="") & ~Q(title="")),
            models.CheckConstraint(
                name="round_closes_after_opening",
                condition=Q(opens_at=None) | Q(closes_at=None) | Q(closes_at__gt=F("opens_at")),
            ),
            models.CheckConstraint(
                name="round_state_matches_results",
                condition=Q(
                    state__in=[State.DRAFT, State.OPEN, State.CLOSED],
                    results=None,
                    published_at=None,
                )
                | Q(state=State.SCORED, results__isnull=False, published_at=None)
                | Q(state=State.PUBLISHED, results__isnull=False, published_at__isnull=False),
            ),
        ]

    def __str__(self) -> str:
        """Titles that the site made up, such as “Round 2” and “Cup: Final”, are translated."""
        series, colon, name = self.title.rpartition(": ")
        if numbered := re.fullmatch(r"Round ([0-9]+)", name):
            name = gettext("Round %(number)s") % {"number": numbered[1]}
        elif self.bracket_id and (last := re.fullmatch(r"Last ([0-9]+)", name)):
            name = gettext("Last %(count)s") % {"count": last[1]}
        elif self.bracket_id and name in ("Final", "Semi-finals", "Quarter-finals"):
            name = gettext(name)
        return series + colon + name

    def get_absolute_url(self) -> str:
        return self.url("round")

    def url(self, name: str, *args: object) -> str:
        """The URL of one of this round's pages."""
        return page_url(name, self.contest.slug, self.slug, *args)

    @property
    def rules(self) -> Rules:
        return stored_rules(self.rules_data)

    @property
    def zone(self) -> ZoneInfo:
        return ZoneInfo(self.time_zone)

    @property
    def is_published(self) -> bool:
        return self.state == State.PUBLISHED

    @property
    def is_revealed(self) -> bool:
        """Published, and not held back for a live reveal."""
        return self.is_published and not self.results_held

    @property
    def is_duels(self) -> bool:
        """Its entries are then players, whose plans are in turns and not in ``Entry.plan``."""
        return bool(self.rules_data.get("format") == "duels")

    @property
    def is_in_play(self) -> bool:
        return self.started_at is not None and self.state == State.OPEN

    @property
    def is_live(self) -> bool:
        return self.driven_at is not None

    @property
    def keeps_rules_sealed(self) -> bool:
        """A round that closed without opening may yet be reopened, so its rules stay sealed."""
        if not self.rules_sealed or self.state in (State.OPEN, State.PUBLISHED):
            return False
        openings = self.events.filter(code__in=["round.opened", "round.reopened"])
        return self.state == State.DRAFT or not openings.exists()

    @property
    def closed_early_at(self) -> datetime | None:
        """When the round was closed by hand, if it is closed and no deadline came first."""
        if self.state in (State.DRAFT, State.OPEN):
            return None
        closing = self.events.filter(code="round.closed").first()
        return closing.at if closing and not self.deadline_has_passed(closing.at) else None

    def open_flags(self) -> "models.QuerySet[Flag]":
        """The signs of stuffing that nobody has reviewed."""
        return self.flags.filter(reviewed_at=None)

    def corrections(self) -> "models.QuerySet[ResultSet]":
        return self.result_sets.exclude(published_at=None).exclude(reason="")

    def deadline_has_passed(self, now: datetime) -> bool:
        return self.closes_at is not None and now >= self.closes_at

    def takes_entries(self, now: datetime) -> bool:
        return self.state == State.OPEN and not self.deadline_has_passed(now)
