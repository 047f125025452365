from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from contest.domain import entries, visibility
from contest.domain.leaderboard import Leaderboard, standing_of
from contest.models import Round
from contest.visitors import viewer_of
from contest.web.base import page_of, round_page


def leaderboard_response(request: HttpRequest, round_: Round) -> HttpResponse:
    viewer = viewer_of(request)
    result_set = visibility.find_results(viewer, round_)
    board = Leaderboard(result_set, request.GET.get("search", ""))
    mine = entries.entry_of(viewer, round_)
    context = {
        "round": round_,
        "result_set": result_set,
        "search": board.search,
        "page": page_of(request, board),
        "my_standing": mine and standing_of(mine, result_set),
    }
    return render(request, "rounds/leaderboard.html", context)


leaderboard = round_page(leaderboard_response)
