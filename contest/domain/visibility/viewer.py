"""Who is asking: an account, what their browser holds, or both."""

import hashlib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Self

from django.db.models import QuerySet

from contest.models import Contest, Credential, Entrant, Organiser, Round, Source, User
from contest.models.credentials import LINKS, digest_of

_LINKS = Credential.objects.filter(kind__in=LINKS)


@dataclass(frozen=True, eq=False, repr=False)
class Viewer:
    """It caches what it looks up, so make one for each request.

    ``keys`` has the key of at most one link for each contest, by the contest's id. ``seed`` is a
    browser's random secret, from which its next key is derived. A new one needs no look-up.
    """

    user: User | None = None
    keys: Mapping[int, str] = field(default_factory=dict)
    join_codes: Sequence[str] = ()
    seed: str = ""
    is_seed_new: bool = False
    _links: dict[int, tuple[Entrant | None, str]] = field(default_factory=dict, init=False)
    _own_ids: dict[int, frozenset[int]] = field(default_factory=dict, init=False)

    def refreshed(self) -> Self:
        """A copy that looks up its entrants again, for use under a lock."""
        return replace(self, is_seed_new=False)

    @cached_property
    def organised_ids(self) -> frozenset[int]:
        if self.user is None:
            return frozenset()
        return frozenset(Organiser.objects.filter(user=self.user).values_list("contest", flat=True))

    def organises(self, subject: Contest | Round) -> bool:
        contest_id = subject.contest_id if isinstance(subject, Round) else subject.pk
        return contest_id in self.organised_ids

    def entrant_in(self, contest: Contest) -> Entrant | None:
        """The entrant of the browser's link, or else of the account."""
        linked = self.linked_in(contest)
        if linked and not self.is_account_of(linked):
            return linked
        own = (entrant for entrant in self.entrants_in(contest) if self.is_account_of(entrant))
        return min(own, key=lambda entrant: (not entrant.is_on_roster, entrant.pk), default=None)

    def entrants_in(self, contest: Contest) -> list[Entrant]:
        """Everybody whom the viewer can prove to be. An account can have several."""
        linked = self.linked_in(contest)
        own = [e for e in self._of_account if e.contest_id == contest.pk and e != linked]
        return [linked, *own] if linked else own

    def linked_in(self, contest: Contest) -> Entrant | None:
        return self._link_in(contest)[0]

    def key_in(self, contest: Contest) -> str:
        """The key of the browser's link, if that works."""
        return self._link_in(contest)[1]

    def next_key(self, contest: Contest) -> str:
        """The key that this browser gets if it enters as a new guest.

        It is known before the first post. So a repeated post finds the same entrant, and so does
        a browser that never received the answer.
        """
        secret = f"{self.seed}:{contest.pk}".encode()
        return hashlib.sha256(secret).hexdigest()[:32] if self.seed else ""

    def is_account_of(self, entrant: Entrant) -> bool:
        return self.user is not None and entrant.user_id == self.user.pk

    def own_ids(self, contest: Contest) -> frozenset[int]:
        """The entrants whose entries the viewer may read and revise.

        A merge adds to them only if an organiser confirmed that.
        """
        if contest.pk not in self._own_ids:
            mains = {e.person_id if e.shares_access else e.pk for e in self.entrants_in(contest)}
            sharing = Entrant.objects.filter(merged_into__in=mains, shares_access=True)
            self._own_ids[contest.pk] = frozenset([*mains, *sharing.values_list("pk", flat=True)])
        return self._own_ids[contest.pk]

    def can_open(self, contest: Contest, entrant_id: int | None) -> bool:
        """The same test, which needs no query in the usual case."""
        proven = [entrant.pk for entrant in self.entrants_in(contest)]
        return entrant_id in proven or entrant_id in self.own_ids(contest)

    def linked_entrants(self) -> QuerySet[Entrant]:
        """Those of the browser's links, in all contests."""
        links = Credential.objects.for_keys(self.keys.values())
        return Entrant.objects.filter(pk__in=links.values("entrant"))

    def account_entrants(self) -> QuerySet[Entrant]:
        """In all contests. Removal from a roster ends the account's access too."""
        if self.user is None:
            return Entrant.objects.none()
        return self.user.entrants.exclude(source=Source.ROSTER, is_on_roster=False)

    @cached_property
    def _of_account(self) -> list[Entrant]:
        return list(self.account_entrants()) if self.user else []

    def _link_in(self, contest: Contest) -> tuple[Entrant | None, str]:
        if contest.pk not in self._links:
            self._links[contest.pk] = _first_link(contest, self._keys_to_try(contest))
        return self._links[contest.pk]

    def _keys_to_try(self, contest: Contest) -> Iterator[str]:
        if held := self.keys.get(contest.pk):
            yield held
        # The next key has seldom been issued, and to ask only that is half the work.
        next_key = "" if self.is_seed_new else self.next_key(contest)
        if next_key and _LINKS.filter(secret=digest_of(next_key)).exists():
            yield next_key


def _first_link(contest: Contest, keys: Iterable[str]) -> tuple[Entrant | None, str]:
    for key in keys:
        link = Credential.objects.find(key)
        if link and link.entrant.contest_id == contest.pk:
            link.entrant.contest = contest
            return link.entrant, key
    return None, ""
