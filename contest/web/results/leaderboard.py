from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from contest.domain import visibility
from contest.domain.bots import showcase
from contest.domain.results.leaderboard import Leaderboard
from contest.http.own_entry import own_standing
from contest.http.visitors import viewer_of
from contest.models import Round
from contest.web.base import page_of, round_page


def leaderboard_response(request: HttpRequest, round_: Round) -> HttpResponse:
    result_set = visibility.find_results(viewer_of(request), round_)
    board = Leaderboard(result_set, request.GET.get("search", ""))
    context = {
        "round": round_,
        "result_set": result_set,
        "search": board.search,
        "page": page_of(request, board),
        "challengers": showcase.challengers(result_set),
        "my_standing": own_standing(request, result_set),
    }
    return render(request, "results/leaderboard.html", context)


leaderboard = round_page(leaderboard_response)
