"""A viewer's part in one round: their entrant, their entry, and what stops them from entering."""

from dataclasses import dataclass
from functools import cached_property

from django.db.models import Q
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from contest.domain.brackets.entering import still_in
from contest.domain.errors import WrongState
from contest.domain.people import admission, persons
from contest.domain.people.admission import Obstacle
from contest.domain.visibility import Viewer
from contest.models import Credential, Entrant, Entry, Round, Seed, Source, State
from contest.models.credentials import Kind
from contest.models.entries import IN_PERSON

_NOT_IN = gettext_lazy(
    "Only those who are still in the bracket can enter this stage. If you are, use "
    "the account, link or return code with which you qualified."
)


@dataclass(frozen=True)
class Author:
    viewer: Viewer
    round: Round

    @cached_property
    def entrant(self) -> Entrant | None:
        return self.viewer.entrant_in(self.round.contest)

    @cached_property
    def entry(self) -> Entry | None:
        """The entry that the viewer may read and revise."""
        own = (e for e in self._entries if self.viewer.can_open(self.round.contest, e.entrant_id))
        return max(own, key=persons.precedence, default=None)

    @property
    def name(self) -> str:
        """The display name to start from."""
        if self.entry:
            return self.entry.own_name
        known = self.entrant and (self.entrant.name or self.entrant.default_name)
        return known or (self.viewer.user.username if self.viewer.user else "")

    @property
    def source(self) -> Source:
        entrant = self.entrant
        if entrant and entrant.is_on_roster:
            return Source.ROSTER
        has_account = self.viewer.is_account_of(entrant) if entrant else self.viewer.user
        return Source.ACCOUNT if has_account else Source.GUEST

    @cached_property
    def seed(self) -> Seed | None:
        """In a bracket's stage, the seed that they may play. An automatic match gives none."""
        if not (self.round.bracket_id and self.entrant):
            return None
        ids = set(self.viewer.own_ids(self.round.contest))
        if self.entrant.season_settled:
            ids.update(entrant.pk for entrant in persons.person_of(self.entrant).entrants)
        return still_in(self.round).filter(entrant__in=ids).first()

    @cached_property
    def obstacle(self) -> Obstacle | None:
        """What stops a new entry while the round is open. Nothing stops a revision."""
        if self.entry:
            return None
        if refused := admission.obstacle(self.viewer, self.round.contest):
            return refused
        if self.round.bracket_id and self.seed is None:
            return Obstacle(str(_NOT_IN), "return")
        if rival := next(filter(self._blocks, self._entries), None):
            if rival.entrant and rival.entrant.user_id:
                reason = _(
                    "You have entered this round through your account. Sign in to revise it."
                )
                return Obstacle(reason, "sign in", WrongState)
            reason = _("You already have an entry in this round, which this link cannot open.")
            return Obstacle(reason, "return", WrongState)
        if self.source == Source.GUEST and _is_full(self.round):
            reason = _("This round has all the guest entries that it takes. Sign in to enter.")
            return Obstacle(reason, "sign in", WrongState)
        return None

    @cached_property
    def _entries(self) -> list[Entry]:
        """The person's entries that the viewer may open, or that may block a new one."""
        if self.entrant is None:
            return []
        whose = Q(entrant=self.entrant.pk)
        # Without one of these, another entrant's entry can do neither.
        has_account = self.entrant.user_id or self.viewer.user
        if has_account or self.entrant.season_settled or self.round.bracket_id:
            whose = Q(entrant__in=Entrant.objects.same_as(self.entrant).order_by().values("pk"))
        # Asked for an order, SQLite would read the whole round's entries.
        found = Entry.objects.filter(whose, round=self.round.pk).order_by()
        entries = sorted(found, key=lambda entry: entry.pk)
        for entry in entries:
            entry.round = self.round
            if entry.entrant_id == self.entrant.pk:
                entry.entrant = self.entrant
        return entries

    def _blocks(self, entry: Entry) -> bool:
        """Anybody can enter under a name, so an entry that was matched by name blocks nobody."""
        mine, other = self.entrant, entry.entrant
        if mine is None or other is None or other.was_removed:
            return False
        if self.round.bracket_id or (mine.user_id and mine.user_id == other.user_id):
            return True
        return entry.source in IN_PERSON and mine.season_settled and other.season_settled


def _is_full(round_: Round) -> bool:
    if round_.field_version < round_.guest_cap:  # Every guest's entry has raised it.
        return False
    guests = round_.entries.filter(source=Source.GUEST)
    # The first count reads only an index, and nearly always settles it.
    return guests.count() >= round_.guest_cap and guests.counted().count() >= round_.guest_cap


def round_of_link(link: Credential, slug: str = "") -> Round | None:
    """The named round, or else that of the link's latest entry, or else the only open one."""
    rounds = link.entrant.contest.rounds.all()
    entries = link.entrant.entries.select_related("round__contest")
    if slug:
        return rounds.filter(slug=slug).exclude(state=State.DRAFT).first()
    if entry := entries.first() if link.kind == Kind.API_KEY else entries.last():
        return entry.round
    open_rounds = rounds.filter(state=State.OPEN)[:2]
    return open_rounds[0] if len(open_rounds) == 1 else None
