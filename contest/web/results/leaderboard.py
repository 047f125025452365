from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils.safestring import SafeString

from contest.domain import visibility
from contest.domain.bots import showcase
from contest.domain.results.leaderboard import Leaderboard
from contest.http.own_entry import own_standing
from contest.http.visitors import viewer_of
from contest.models import Round
from contest.web.base import cached_round_page, page_of
from contest.web.caching.parts import render_body


def leaderboard_response(request: HttpRequest, round_: Round) -> HttpResponse:
    result_set = visibility.find_results(viewer_of(request), round_)
    if round_.bracket_id:
        return render(request, "brackets/stage.html", {"round": round_})

    def table() -> dict[str, Any]:
        board = Leaderboard(result_set, request.GET.get("search", ""))
        return {
            "result_set": result_set,
            "search": board.search,
            "page": page_of(request, board),
            "challengers": showcase.challengers(result_set),
        }

    body = render_body(request, round_, "results/_leaderboard.html", table)
    if mine := own_standing(request, result_set):
        row = f'<tr data-line="{mine.position}"'
        body = SafeString(body.replace(row, f'{row} class="mine"'))
    context = {"round": round_, "result_set": result_set, "my_standing": mine, "body": body}
    return render(request, "results/leaderboard.html", context)


leaderboard = cached_round_page(leaderboard_response)
