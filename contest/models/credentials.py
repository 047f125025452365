import hashlib
from collections.abc import Iterable
from typing import Self

from django.db import models
from django.db.models import Q


class Kind(models.TextChoices):
    # These two are shown again later, so they are stored as they are. The others are digests.
    PERSONAL_LINK = "personal_link"
    RETURN_CODE = "return_code"
    PRIVATE_LINK = "private_link"
    # A private link made through the API. Unless a round is named, it means its first entry.
    API_KEY = "api_key"
    # Plays the entrant's turns in duels, and opens nothing.
    PLAY_KEY = "play_key"
    # Stands for a user of an LMS, whose signed launch gets them a private link.
    LMS_USER = "lms_user"
    # Proves nothing until an organiser turns it into a private link.
    REQUEST = "request"


LINKS = [Kind.PERSONAL_LINK, Kind.PRIVATE_LINK, Kind.API_KEY]


def digest_of(key: str) -> str:
    return hashlib.sha256(key.encode()).hexdigest()


class CredentialQuerySet(models.QuerySet["Credential"]):
    def for_keys(self, keys: Iterable[str]) -> Self:
        """The links that these keys open."""
        keys = list(keys)
        return self.filter(
            Q(kind=Kind.PERSONAL_LINK, secret__in=keys)
            | Q(kind__in=[Kind.PRIVATE_LINK, Kind.API_KEY], secret__in=list(map(digest_of, keys)))
        )

    def find(self, key: str) -> "Credential | None":
        """As ``for_keys``, with a simpler query: every request of an entrant makes it."""
        digest = digest_of(key)
        links = self.filter(kind__in=LINKS, secret__in=[key, digest]).select_related("entrant")
        for link in links.order_by():
            if link.secret == (key if link.kind == Kind.PERSONAL_LINK else digest):
                return link
        return None


class Credential(models.Model):
    """A secret that proves who an entrant is. An account does so through ``Entrant.user``."""

    entrant = models.ForeignKey("Entrant", models.CASCADE, related_name="credentials")
    kind = models.CharField(max_length=16, choices=Kind)
    secret = models.CharField(max_length=64)
    created_at = models.DateTimeField(auto_now_add=True)

    objects = CredentialQuerySet.as_manager()

    class Meta:
        ordering = ["pk"]
        indexes = [models.Index(name="credential_by_secret", fields=["kind", "secret"])]
        constraints = [
            models.UniqueConstraint(
                name="link_opens_one_entrant", fields=["secret"], condition=Q(kind__in=LINKS)
            )
        ]

    def __str__(self) -> str:
        return f"{self.get_kind_display()} of {self.entrant}"
