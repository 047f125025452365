"""What other sites may show. It is always what a stranger would see, whoever asks."""

from csp.decorators import csp_replace
from django.conf import settings
from django.http import HttpRequest, HttpResponse
from django.template.loader import render_to_string
from django.views.decorators.cache import never_cache
from django.views.decorators.clickjacking import xframe_options_exempt

from contest.domain import visibility
from contest.domain.errors import Invalid
from contest.domain.results.leaderboard import Leaderboard
from contest.domain.visibility import Viewer
from contest.web.debrief import previews
from contest.web.debrief.preview_image import draw
from contest.web.results.measures import columns

DEFAULT_ROWS, MOST_ROWS = 10, 100


def full_address(request: HttpRequest, path: str) -> str:
    return settings.SITE_URL + path if settings.SITE_URL else request.build_absolute_uri(path)


@never_cache
@xframe_options_exempt
@csp_replace({"frame-ancestors": ["*"]})  # type: ignore[untyped-decorator]
def embed(request: HttpRequest, contest: str, round: str) -> HttpResponse:
    stranger = Viewer()
    result_set = visibility.find_results(stranger, visibility.find_round(stranger, contest, round))
    rows = request.GET.get("rows", str(DEFAULT_ROWS))
    if rows not in map(str, range(1, MOST_ROWS + 1)):
        raise Invalid(f"The number of rows must be from 1 to {MOST_ROWS}.")
    context = {
        "round": result_set.round,
        "result_set": result_set,
        "standings": Leaderboard(result_set)[: int(rows)],
        "columns": [column for column in columns(result_set) if column.place],
    }
    # Without the request, nothing about the visitor can reach the frame.
    return HttpResponse(render_to_string("debrief/embed.html", context))


def site_image(request: HttpRequest) -> HttpResponse:
    return _image(previews.SITE)


@never_cache
def round_image(request: HttpRequest, contest: str, round: str) -> HttpResponse:
    return _image(previews.of_round(visibility.find_round(Viewer(), contest, round)))


@never_cache
def entry_image(request: HttpRequest, contest: str, round: str, id: int) -> HttpResponse:
    return _image(previews.of_entry(visibility.find_round(Viewer(), contest, round), id))


def _image(preview: previews.Preview) -> HttpResponse:
    return HttpResponse(draw(preview), content_type="image/png")
