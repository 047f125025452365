"""What every request meets first, whether it is for a page or for the API."""

import logging
import re
import sys
import time
from collections.abc import Callable
from functools import lru_cache
from ipaddress import ip_address

from csp.decorators import csp_replace
from django.conf import settings
from django.http import HttpRequest, HttpResponse, HttpResponseBase, JsonResponse
from django.http.request import split_domain_port
from django.shortcuts import render
from django.template.loader import render_to_string
from django.utils.deprecation import MiddlewareMixin
from django.utils.translation import get_language
from django.utils.translation import gettext as _
from django.views.decorators.clickjacking import xframe_options_exempt

from blotto.formats.limits import MAX_FILE_BYTES
from contest.api.errors import error_body, refusal_body
from contest.domain.errors import Unavailable
from contest.domain.outages import outage_behind
from contest.http.body_limits import MAX_UPLOAD_BYTES, takes_files

_PROBES = ("healthz", "readyz", "metrics")

Handler = Callable[[HttpRequest], HttpResponseBase]

request_log = logging.getLogger("contest.requests")


def behind_proxies(respond: Handler) -> Handler:
    """Put the visitor's own IP in REMOTE_ADDR, so that nothing else reads proxy headers."""

    def middleware(request: HttpRequest) -> HttpResponseBase:
        hops = request.META.pop("HTTP_X_FORWARDED_FOR", "").split(",")
        # Each proxy appends whom it heard from. Anything further left is the visitor's own claim.
        if 0 < settings.PROXY_COUNT <= len(hops) and (ip := _ip_of(hops[-settings.PROXY_COUNT])):
            request.META["REMOTE_ADDR"] = ip
        return respond(request)

    return middleware


def _ip_of(hop: str) -> str | None:
    for spelling in (hop.strip(), split_domain_port(hop.strip())[0].strip("[]")):
        try:
            return str(ip_address(spelling.partition("%")[0]))
        except ValueError:
            continue
    return None


def log_requests(respond: Handler) -> Handler:
    """Log each request by its route's pattern. The path itself may be a private link."""

    def middleware(request: HttpRequest) -> HttpResponseBase:
        started = time.monotonic()
        response = respond(request)
        match = request.resolver_match
        if request_log.isEnabledFor(logging.INFO) and not (match and match.url_name in _PROBES):
            facts = {
                "method": request.method,
                "route": f"/{match.route}" if match else None,
                "status": response.status_code,
                "milliseconds": round(1000 * (time.monotonic() - started)),
            }
            if match:
                facts |= {
                    key: match.kwargs[key] for key in match.kwargs.keys() & {"contest", "round"}
                }
            request_log.info("%(method)s %(route)s %(status)s", facts, extra={"facts": facts})
        return response

    return middleware


class BodyLimitMiddleware(MiddlewareMixin):
    """Refuse a body by its stated length, unread. Django's own limit passes files of any size."""

    def process_view(self, request: HttpRequest, *_: object) -> HttpResponse | None:
        stated = request.META.get("CONTENT_LENGTH") or ""
        for_api = request.path_info.startswith("/api/")
        if not stated and "HTTP_TRANSFER_ENCODING" in request.META:
            # Django would read it as empty, and the visitor be told that everything is missing.
            reason = "Send the request with a Content-Length header."
            return _refuse(request, for_api, 411, "length_required", reason)
        length = int(stated) if stated.isdecimal() else 0
        limit = settings.DATA_UPLOAD_MAX_MEMORY_SIZE
        if length <= limit:
            return None
        # The API asks who is calling before it reads a body. Pages read it first, for CSRF.
        if takes_files(request.path_info) and (for_api or request.user.is_authenticated):
            limit = MAX_UPLOAD_BYTES
        if length > limit:
            stated_limit = min(limit, MAX_FILE_BYTES)
            reason = f"The request is over {stated_limit:,} bytes."
            if request.content_type == "multipart/form-data" and not for_api:
                reason += " Nothing was saved. Go back, and choose a smaller file."
            return _refuse(request, for_api, 413, "too_large", reason)
        return None


def _refuse(request: HttpRequest, for_api: bool, status: int, code: str, why: str) -> HttpResponse:
    if for_api:
        return JsonResponse(error_body(code, why), status=status)
    context = {"heading": "That request cannot be read", "reason": why}
    return render(request, "refusal.html", context, status=status)


REFUSED_BECAUSE = "blotto.refused_because"
"""A key of the WSGI environ: why the server in front has no room for this request."""

_EMBED = re.compile(r"/contests/[^/]+/(rounds|brackets)/[^/]+/embed/")


def refuse_for_the_server(respond: Handler) -> Handler:
    def middleware(request: HttpRequest) -> HttpResponseBase:
        if not (reason := request.META.get(REFUSED_BECAUSE)):
            return respond(request)
        response = _answer(request, Unavailable(reason))
        response._has_been_logged = True  # type: ignore[attr-defined]  # Not as a fault.
        return response

    return middleware


def server_fault(request: HttpRequest) -> HttpResponse:
    if outage := outage_behind(sys.exception()):
        return _answer(request, outage)
    reason = _("The fault is on the server, and it has been logged. Please try again in a moment.")
    return _page(request, _("Something broke"), reason, 500)


def _answer(request: HttpRequest, outage: Unavailable) -> HttpResponse:
    """503, for a full queue, a busy database or a full disk. It needs no database."""
    if request.path.startswith("/api/"):
        response: HttpResponse = JsonResponse(refusal_body(outage), status=503)
    else:
        reason = _(str(outage))  # The server in front has no language, and gives it in English.
        if request.method == "POST":
            reason += " " + _("Reloading this page sends what you typed again.")
        response = _page(request, _("Not just now"), reason, 503)
    response["Retry-After"], response["Cache-Control"] = str(outage.retry_seconds), "no-store"
    return response


def _page(request: HttpRequest, heading: str, reason: str, status: int) -> HttpResponse:
    """An embed's page says nothing of the contest or the visitor, so any site may frame it."""
    is_embed = _EMBED.match(request.path_info)
    template = "embedding/base.html" if is_embed else "refusal.html"
    response = HttpResponse(_html(template, heading, reason, get_language()), status=status)
    if is_embed:
        csp_replace({"frame-ancestors": ["*"]})(xframe_options_exempt(lambda _: response))(request)
    return response


@lru_cache
def _html(template: str, heading: str, reason: str, language: str) -> str:
    """``language`` is the active one, which the cache must tell apart."""
    return render_to_string(template, {"heading": heading, "reason": reason})
