"""Reading a result set's standings, a page at a time."""

from django.db.models import Q

from contest.formats.text import clean_line
from contest.models import Entry, ResultSet, Standing

MAX_SEARCH_LENGTH = 200


class Leaderboard:
    """The standings, or those that match a search, in the shape that paginators take."""

    def __init__(self, result_set: ResultSet, search: str = "") -> None:
        self.result_set = result_set
        self.search = clean_line(search[:MAX_SEARCH_LENGTH])
        self._standings = result_set.standings.select_related("entry")
        for word in self.search.split():
            self._standings = self._standings.filter(
                Q(entry__name__icontains=word)
                | Q(
                    entry__rationale__icontains=word,
                    entry__rationale_private=False,
                    entry__rationale_hidden=False,
                )
            )

    def __len__(self) -> int:
        return self._standings.count() if self.search else self.result_set.entry_count

    def __getitem__(self, lines: slice) -> list[Standing]:
        if self.search:
            page = list(self._standings[lines])
        else:  # By position, so that the last page costs no more than the first.
            page = list(self._standings.filter(position__gt=lines.start, position__lte=lines.stop))
        for standing in page:
            standing.entry.round = self.result_set.round
        return page


def standing_of(entry: Entry, result_set: ResultSet) -> Standing | None:
    return entry.standings.filter(result_set=result_set).first()
