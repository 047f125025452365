"""The steps of a reveal.

To add one, list a function in ``steps_of`` and write templates/live/steps/KIND.html.
"""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain
from typing import Any

from django.utils.translation import gettext as _
from django.utils.translation import pgettext

from contest.domain.bots.training import path_of
from contest.domain.brackets.draw import draw_of
from contest.domain.debrief import comparison, learning, story
from contest.domain.debrief.review import Debrief
from contest.domain.results.leaderboard import Leaderboard, leaders
from contest.domain.seasons.seasons import Season, group_table, has_groups
from contest.domain.wording import ordinal, side_in_words
from contest.models import Job, ResultSet

WINNER = "place-1"
"""The results are held back from everybody but the organisers until this step."""

PLACES = 5
TABLE_ROWS = 8
OTHER_FIELDS = 6
"""How many to offer of this contest's rounds, and as many of other contests'."""

Content = Mapping[str, Any]


@dataclass(frozen=True)
class Step:
    """``key`` is stored, and ``content`` is called only for the step that is on the screen.

    An ``optional`` step is shown only when it is chosen: forward and back pass over it.
    """

    key: str
    kind: str
    title: str
    content: Callable[[], Content] = dict
    optional: bool = False


def _places(results: ResultSet) -> Iterator[Step]:
    """Side by side. Only the last side's winner has the key WINNER."""
    rules = results.rules

    def content(side: int, position: int) -> Content:
        top = Leaderboard(results, side=side)[:PLACES]
        later = results.standings.filter(side=side, position__gt=top[-1].position)
        return {
            "top": top,
            "position": position,
            "unlisted": later.filter(rank=top[-1].rank).count(),
            "side_name": rules.side_names[side] if rules.sides else "",
        }

    sides = [side for side in range(rules.side_count) if results.size_of(side)]
    for side in sides:
        for position in range(min(PLACES, results.size_of(side)), 0, -1):
            key = f"place-{position}" if side == sides[-1] else f"first-side-{position}"
            place = _("%(place)s place") % {"place": ordinal(position)}
            title = place if position > 1 else pgettext("a slide", "The winner")
            yield Step(
                key, "places", _of_side(title, results, side), partial(content, side, position)
            )


def _of_side(title: str, results: ResultSet, side: int) -> str:
    names = results.rules.side_names
    return f"{side_in_words(names[side])} · {title}" if names else title


def _each_side(
    results: ResultSet, key: str, kind: str, title: str, content: Callable[[int], Content]
) -> Iterator[Step]:
    for side in range(results.rules.side_count if results.fills_every_side else 0):
        named = _of_side(title, results, side)
        yield Step(f"{key}-second" if side else key, kind, named, partial(content, side))


def _battle(results: ResultSet) -> Iterator[Step]:
    def content() -> Content:
        first, second = chain(*leaders(results, 1 if results.rules.sides else 2))
        return {"first": first, "second": second, "battle": Debrief(results, first).battle(second)}

    if results.entry_count > 1 and results.fills_every_side and results.rules.has_results:
        yield Step("battle", "battle", _("The top two meet"), content)


def _rationales(results: ResultSet) -> Iterator[Step]:
    for standing in story.featured(results):
        title = f"Why {standing.entry} chose it"  # Only the remote control shows it.
        yield Step(
            f"rationale-{standing.entry_id}", "rationale", title, partial(dict, standing=standing)
        )


def _charts(results: ResultSet) -> Iterator[Step]:
    def content(chart: str, side: int) -> Content:
        told = story.read_story(results, side)
        if isinstance(told, Job):
            return {"job": told}
        return {"story": told, "chart_name": chart, "side": side}

    titles = {"field": _("Where the soldiers went")}
    if story.last_comparable(results):
        titles["movement"] = _("How the field moved")
    for chart, title in titles.items():
        yield from _each_side(results, chart, "chart", title, partial(content, chart))


def _learning(results: ResultSet) -> Iterator[Step]:
    def content(by: str, side: int | None) -> Content:
        study = learning.read_study(results)
        if isinstance(study, Job):
            return {"job": study}
        return {"curve": study[by], "by": by, "side": side}

    titles = {"turns": _("Turn by turn")} if results.round.is_duels and results.entry_count else {}
    if learning.rounds_of_game(results):
        titles["rounds"] = _("Round by round")
    for by, title in titles.items():
        yield Step(by, "learning", title, partial(content, by, None))
        for side in range(results.rules.side_count):
            key, name = f"{by}-castles-{side + 1}", " · ".join([title, _("Castle by castle")])
            yield Step(key, "learning", name, partial(content, by, side))


def _comparisons(results: ResultSet) -> Iterator[Step]:
    """Other rounds are optional, so that another contest's title is never shown unasked."""

    def content(path: str, side: int) -> Content:
        compared = comparison.compare(results, path, side)
        winner = compared.line(Leaderboard(results, side=side)[:1][0], play_out=True)
        return {"comparison": compared, "winner": winner}

    title = _("Beside the equilibrium")
    yield from _each_side(results, "compare", "comparison", title, partial(content, ""))
    for other in comparison.offered(results, OTHER_FIELDS) if results.entry_count else ():
        key, beside = comparison.step_key(other), partial(content, path_of(other))
        title = _("Beside %(round)s") % {"round": comparison.name_of(other, results)}
        for step in _each_side(results, key, "comparison", title, beside):
            yield replace(step, optional=True)


def _tables(results: ResultSet) -> Iterator[Step]:
    contest = results.round.contest

    def season() -> Content:
        table = Season(contest)
        return {"rows": table[:TABLE_ROWS], "round_count": len(table.rounds)}

    def by_group() -> Content:
        return {"lines": group_table(Season(contest))[:TABLE_ROWS]}

    if results.entry_count and results.round.counts_for_season:
        yield Step("season", "season", _("The season so far"), season)
        if has_groups(contest):
            yield Step("groups", "groups", _("The groups so far"), by_group)


def _matches(results: ResultSet) -> Iterator[Step]:
    """A stage's steps. The last has the key WINNER, so the results are held until it is shown."""
    round_ = results.round
    assert round_.bracket is not None
    draw = draw_of(round_.bracket, showing=round_)
    for number, match in enumerate(draw.stage_of(round_).contested, start=1):
        title = _("%(one)s against %(other)s") % {"one": match.seeds[0], "other": match.seeds[1]}
        yield Step(f"match-{number}", "match", title, partial(dict, match=match))
    yield Step(WINNER, "bracket", _("The bracket"), partial(dict, draw=draw))


def steps_of(results: ResultSet) -> list[Step]:
    parts = [_places, _battle, _rationales, _charts, _learning, _comparisons, _tables]
    if results.round.bracket_id:
        parts = [_matches]
    elif results.round.is_duels:
        parts = [_places, _learning, _tables]
    opening = Step("start", "start", _("The results are in"))
    return [opening, *(step for part in parts for step in part(results))]
