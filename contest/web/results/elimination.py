"""Who left when, and how the ranks moved on the way."""

from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from contest.domain.results.elimination import Course, Run, find_course
from contest.domain.results.elimination_ties import Ties
from contest.http.own_entry import own_standing
from contest.http.visitors import viewer_of
from contest.models import Round
from contest.web.base import cached_round_page, page_of
from contest.web.charts import Axis, Chart, Series
from contest.web.charts.chart import Tone

_PODIUM: dict[int, Tone] = {1: "red", 2: "blue", 3: "green"}
_MOST_ENTRIES_ON_EVEN_AXES = 50


@cached_round_page
def elimination(request: HttpRequest, round_: Round) -> HttpResponse:
    course = find_course(viewer_of(request), round_, request.GET.get("search", ""))
    context = {
        "round": round_,
        "count": course.result_set.entry_count,
        "search": course.board.search,
        "page": page_of(request, course),
        "ties": Ties(course.result_set),
    }
    if course.result_set.entry_count > 1:
        context |= _story(course, _rank_to_follow(request, course))
    return render(request, "results/elimination.html", context)


def _rank_to_follow(request: HttpRequest, course: Course) -> int:
    """The one asked for, or else the visitor's own, or else 0."""
    asked = request.GET.get("follow", "")
    if asked.isdecimal() and len(asked) < 10:
        return int(asked)
    standing = own_standing(request, course.result_set)
    return standing.rank if standing else 0


def _story(course: Course, followed: int) -> dict[str, Any]:
    leader, climber, faller = course.notable_ranks()
    runs = course.runs_at([*_PODIUM, leader, climber, faller, followed])
    tones: dict[int, Tone] = {leader: "gold", followed: "ink"}
    tones |= _PODIUM
    lines = [_line(runs[rank], tones[rank]) for rank in sorted(tones) if rank in runs]
    count = course.result_set.entry_count
    is_large = count > _MOST_ENTRIES_ON_EVEN_AXES
    chart = Chart(
        title="How the ranks moved",
        summary="Rank by match points among those still in. The lines show the top three and the "
        "opening leader, with any entry that you follow, and end where the entry left.",
        x=Axis("Entries left", low=1, high=count, log=is_large, flipped=True, whole=True),
        y=Axis("Rank", low=1, log=is_large, flipped=True, whole=True),
        series=[*lines, *(Series("", line.points[-1:], "dots", line.tone) for line in lines)],
        height=300,
    )
    return {
        "chart": chart,
        "followed": followed,
        "winner": runs[1],
        "leader": runs[leader],
        "climber": runs[climber],
        "faller": runs[faller],
    }


def _line(run: Run, tone: Tone) -> Series:
    ranks = {stage.entries_left: stage.rank for stage in run.stages}
    ranks.setdefault(run.rank, run.rank)  # Whoever leaves is at the bottom.
    return Series(f"{run.rank:,}. {run.entry}", list(ranks.items()), tone=tone)
