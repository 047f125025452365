from functools import lru_cache

from django.conf import settings
from django.core.validators import MaxValueValidator, MinValueValidator, RegexValidator
from django.db import models
from django.db.models import Q
from django.urls import reverse

from contest.models.accounts import User

MAX_SLUG_LENGTH = 60
MAX_TITLE_LENGTH = 200
MAX_DESCRIPTION_LENGTH = 40_000
MAX_GROUP_LENGTH = 100
MIN_MARK, MAX_MARK = 0.01, 10_000


@lru_cache(maxsize=1_024)
def page_url(name: str, *args: object) -> str:
    """Cached, since a hall's pages all link to the same few."""
    return reverse(name, args=args)


class Visibility(models.TextChoices):
    PUBLIC = "public", "Public: listed on the home page"
    UNLISTED = "unlisted", "Unlisted: open to anyone who has the link"
    PRIVATE = "private", "Private: only for those with the join code or a personal link"


class Admission(models.TextChoices):
    GUESTS = "guests", "Anyone, with or without an account"
    ACCOUNTS = "accounts", "Anyone with an account, once each"
    JOIN_CODE = "join_code", "Holders of the join code"
    ROSTER = "roster", "People on the roster, once each, through personal links"


class Question(models.TextChoices):
    NONE = "", "Nothing"
    STUDENT_NUMBER = "student_number", "Student number"
    EMAIL = "email", "Email address"


def languages() -> list[tuple[str, str]]:
    """A function, so that adding a language needs no migration."""
    return list(settings.LANGUAGES)


BY_INVITATION = (Admission.JOIN_CODE, Admission.ROSTER)


class Contest(models.Model):
    """A series of rounds with the same organisers."""

    slug = models.SlugField(max_length=MAX_SLUG_LENGTH, unique=True)
    title = models.CharField(max_length=MAX_TITLE_LENGTH)
    description = models.TextField(max_length=MAX_DESCRIPTION_LENGTH, blank=True)
    credit = models.TextField(
        max_length=2_000,
        blank=True,
        help_text="Where imported entries came from, and their licence.",
    )
    visibility = models.CharField(max_length=12, choices=Visibility, default=Visibility.PUBLIC)
    admission = models.CharField(max_length=12, choices=Admission, default=Admission.GUESTS)
    join_code = models.CharField(max_length=16, unique=True)
    question = models.CharField(
        max_length=16,
        choices=Question,
        blank=True,
        help_text="What people are asked as they join. Only organisers see the answers.",
    )
    allows_claims = models.BooleanField(
        default=False, help_text="Whether the join code and the answer can claim a roster name."
    )
    uses_roster_names = models.BooleanField(
        default=False, help_text="Whether display names are fixed to the roster's."
    )
    groups = models.JSONField(
        default=list, blank=True, help_text="The groups that people choose from as they join."
    )
    embed_sites = models.JSONField(
        default=list, blank=True, help_text="The sites that may frame the entry form."
    )
    season_best = models.PositiveSmallIntegerField(
        null=True,
        blank=True,
        validators=[MinValueValidator(1), MaxValueValidator(1000)],
        help_text="How many of each person's best rounds count in the season. Blank counts all.",
    )
    marks_out_of = models.FloatField(
        default=10,
        validators=[MinValueValidator(MIN_MARK), MaxValueValidator(MAX_MARK)],
        help_text="The full mark.",
    )
    marks_participation = models.FloatField(
        default=0.5,
        validators=[MinValueValidator(0), MaxValueValidator(1)],
        help_text="The share of the mark that is for taking part.",
    )
    accent = models.CharField(
        max_length=7,
        blank=True,
        validators=[RegexValidator(r"\A#[0-9a-fA-F]{6}\Z", "Write a colour like #1a5fb4.")],
        help_text="A colour such as #1a5fb4. Each theme shows its nearest readable shade.",
    )
    language = models.CharField(
        max_length=12,
        choices=languages,
        blank=True,
        help_text="Of the entrants' pages, unless they switch. Blank follows each browser.",
    )
    logo_digest = models.CharField(max_length=16, blank=True, editable=False)
    shows_bots = models.BooleanField(default=True, help_text="Whether visitors see the bots.")
    shows_spy = models.BooleanField(default=True, help_text="Whether visitors see the spy.")
    shows_puzzles = models.BooleanField(
        default=True, help_text="Whether the contest's pages link to the site's puzzles."
    )
    organisers = models.ManyToManyField(User, through="Organiser", related_name="contests")
    created_at = models.DateTimeField(auto_now_add=True)
    # See contest.domain.public_version.
    public_version = models.PositiveBigIntegerField(default=0, editable=False)

    class Meta:
        ordering = ["-pk"]
        constraints = [
            models.CheckConstraint(name="contest_is_named", condition=~Q(slug="") & ~Q(title="")),
            models.CheckConstraint(
                name="contest_private_means_invited",
                condition=~Q(visibility=Visibility.PRIVATE) | Q(admission__in=BY_INVITATION),
            ),
        ]

    def __str__(self) -> str:
        return self.title

    def get_absolute_url(self) -> str:
        return self.url("contest")

    def url(self, name: str, *args: object) -> str:
        """The URL of one of this contest's pages."""
        return page_url(name, self.slug, *args)

    @property
    def has_feed(self) -> bool:
        return self.visibility == Visibility.PUBLIC

    @property
    def logo_url(self) -> str | None:
        """It changes with the picture, so that browsers can cache it."""
        return f"{self.url('logo')}?v={self.logo_digest}" if self.logo_digest else None

    @property
    def takes_claims(self) -> bool:
        return self.admission == Admission.ROSTER and self.allows_claims and bool(self.question)

    @property
    def takes_guests(self) -> bool:
        return self.admission in (Admission.GUESTS, Admission.JOIN_CODE)


class Logo(models.Model):
    """In the database, so that backups and every web server have it."""

    contest = models.OneToOneField(Contest, models.CASCADE, primary_key=True, related_name="+")
    png = models.BinaryField()

    def __str__(self) -> str:
        return f"The logo of {self.contest}"


class Organiser(models.Model):
    contest = models.ForeignKey(Contest, models.CASCADE, related_name="+")
    user = models.ForeignKey(User, models.CASCADE, related_name="+")
    added_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        constraints = [models.UniqueConstraint(name="organiser_once", fields=["contest", "user"])]

    def __str__(self) -> str:
        return f"{self.user} organises {self.contest}"
