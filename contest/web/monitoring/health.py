from django.http import HttpRequest, HttpResponse, JsonResponse
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_safe

from contest.domain.monitoring import readiness


@never_cache
@require_safe
def healthz(request: HttpRequest) -> HttpResponse:
    """The web process answers. This asks nothing of the database."""
    return HttpResponse("ok\n", content_type="text/plain")


@never_cache
@require_safe
def readyz(request: HttpRequest) -> HttpResponse:
    parts = readiness()
    return JsonResponse(parts, status=200 if all(parts.values()) else 503)
