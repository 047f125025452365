from django.db import models

from blotto.formats.text import MAX_NAME_LENGTH
from contest.models.contests import MAX_SLUG_LENGTH, MAX_TITLE_LENGTH, Contest, page_url
from contest.models.entrants import Entrant
from contest.models.entries import Entry
from contest.models.rounds import Round

MIN_SEEDS, MAX_SEEDS = 2, 64


class Bracket(models.Model):
    """A seeded knockout. Its ``stages`` are rounds, in order of creation."""

    contest = models.ForeignKey(Contest, models.CASCADE, related_name="brackets")
    # Both leave room for what a stage adds to them.
    slug = models.SlugField(max_length=MAX_SLUG_LENGTH - 10, db_index=False)
    title = models.CharField(max_length=MAX_TITLE_LENGTH - 20)
    size = models.PositiveSmallIntegerField()
    from_round = models.ForeignKey(
        Round, models.SET_NULL, null=True, blank=True, related_name="+", help_text="Or the season."
    )
    level_at_cut = models.PositiveIntegerField(
        default=0, help_text="How many were level with the last seed, and missed out."
    )
    predates_correction = models.BooleanField(
        default=False, help_text="What it was seeded from was corrected after it began."
    )
    is_imported = models.BooleanField(default=False, help_text="It is one stage, from an archive.")
    went_on = models.JSONField(
        default=list, blank=True, help_text="For each imported match, its winner if overruled."
    )

    class Meta:
        ordering = ["pk"]
        constraints = [
            models.UniqueConstraint(name="bracket_slug_once", fields=["contest", "slug"])
        ]

    def __str__(self) -> str:
        return self.title

    def get_absolute_url(self) -> str:
        return self.url("bracket")

    def url(self, name: str, *args: object) -> str:
        return page_url(name, self.contest.slug, self.slug, *args)


class Seed(models.Model):
    """A position in a bracket. Its name is that of a published entry, so none is stored twice."""

    bracket = models.ForeignKey(Bracket, models.CASCADE, related_name="seeds")
    number = models.PositiveSmallIntegerField()
    entry = models.ForeignKey(Entry, models.CASCADE, null=True, blank=True, related_name="+")
    name = models.CharField(
        max_length=MAX_NAME_LENGTH, blank=True, help_text="Only for an imported seed with no entry."
    )
    entrant = models.ForeignKey(
        Entrant,
        models.SET_NULL,
        null=True,
        blank=True,
        related_name="seeds",
        help_text="Whose entry counts in a stage.",
    )

    class Meta:
        ordering = ["number"]
        constraints = [models.UniqueConstraint(name="seed_once", fields=["bracket", "number"])]

    def __str__(self) -> str:
        return str(self.entry or self.name)

    def get_absolute_url(self) -> str:
        return self.bracket.url("seed", self.number)

    @property
    def can_enter(self) -> bool:
        """Whether anybody can prove to be them. If not, an organiser imports their plans."""
        if self.entrant is None:
            return False
        own = Entrant.objects.of_persons([self.entrant.person_id]).in_person()
        provable = (e for e in own if not e.was_removed and (e.user_id or e.credentials.exists()))
        return any(e == self.entrant or e.season_settled or e.shares_access for e in provable)
