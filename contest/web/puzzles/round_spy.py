from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from contest.domain import visibility
from contest.domain.errors import Invalid
from contest.domain.puzzles.answers import Data
from contest.domain.puzzles.round_spy import find_study
from contest.http.visitors import viewer_of
from contest.models import Entry, Round
from contest.web.base import round_page
from contest.web.charts import Axis, Chart, Series

_PAGE = "puzzles/round.html"


@round_page
def page(request: HttpRequest, round_: Round) -> HttpResponse:
    viewer = viewer_of(request)
    context: Data = {"round": round_}
    try:
        study = find_study(viewer, round_)
    except Invalid as refusal:
        return render(request, _PAGE, context | {"refusal": refusal})
    if study.data is None:
        return render(request, _PAGE, context | {"job": study.job})
    hardest = study.data["hardest"]
    entries = visibility.visible_entries(viewer, round_).in_bulk([row["entry"] for row in hardest])
    # Studies stored by release 0.1.0 can list one plan several times.
    by_plan: dict[tuple[int, ...], tuple[Entry, Data]] = {}
    for row in hardest:
        if entry := entries.get(row["entry"]):
            by_plan.setdefault(tuple(entry.plan), (entry, row))
    context |= {"study": study.data, "chart": _scatter(study.data), "hardest": by_plan.values()}
    return render(request, _PAGE, context)


def _scatter(study: Data) -> Chart:
    specks = [(row["soldiers_needed"], row["rank"]) for row in study["sample"]]
    hardest = [(row["soldiers_needed"], row["rank"]) for row in study["hardest"]]
    shown = "every entry" if len(specks) == study["entries"] else f"{len(specks):,} entries"
    return Chart(
        "Rank against the spy’s price",
        f"A speck for {shown}, best at the top. The hardest to spy on are in gold.",
        Axis("Soldiers a spy needs", low=0),
        Axis("Rank", low=1, flipped=True, whole=True),
        [
            Series("", specks, "specks", "blue"),
            Series("Rank of the hardest to spy on", hardest, "dots", "gold"),
        ],
        height=300,
    )
