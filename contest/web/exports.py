from django.http import HttpRequest, HttpResponse, StreamingHttpResponse
from django.shortcuts import render

from contest.domain import exports
from contest.http.downloads import streamed
from contest.http.visitors import viewer_of
from contest.models import Round
from contest.web.base import own_round_page, round_page


@own_round_page
def all_exports(request: HttpRequest, round_: Round) -> HttpResponse:
    return render(request, "exports/exports.html", {"round": round_})


@round_page
def export(request: HttpRequest, round_: Round, name: str, extension: str) -> StreamingHttpResponse:
    return streamed(exports.export(viewer_of(request), round_, name, extension))
