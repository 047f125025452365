from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from contest.domain import visibility
from contest.domain.leaderboard import standing_of
from contest.models import Round
from contest.visitors import viewer_of
from contest.web.base import round_page


@round_page
def one_entry(request: HttpRequest, round_: Round, id: int) -> HttpResponse:
    viewer = viewer_of(request)
    entry = visibility.find_entry(viewer, round_, id)
    results = round_.results if visibility.can_see_field(viewer, round_) else None
    context = {
        "round": round_,
        "entry": entry,
        "rationale": visibility.rationale_for(viewer, entry),
        "standing": results and standing_of(entry, results),
        "shows_history": visibility.is_insider(viewer, entry),
    }
    return render(request, "entries/entry.html", context)
