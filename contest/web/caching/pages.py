"""Whole pages, kept for visitors whom nothing tells apart."""

import hashlib
from collections.abc import Callable
from dataclasses import dataclass

from django.conf import settings
from django.contrib.messages.storage.cookie import CookieStorage
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.utils.cache import add_never_cache_headers, get_conditional_response

from contest.domain.public_version import public_version_of
from contest.models import Contest
from contest.web.caching.memory import memory, watching_for_jobs

SHOWS_JOB = "shows_job"


@dataclass(frozen=True)
class _Page:
    contest_id: int
    version: int
    content: bytes
    headers: dict[str, str]

    def answer(self, request: HttpRequest) -> HttpResponseBase:
        response = HttpResponse(self.content, headers=self.headers)
        return get_conditional_response(request, self.headers["ETag"], None, response) or response


def is_read(request: HttpRequest) -> bool:
    return request.method in ("GET", "HEAD")


def is_strangers_read(request: HttpRequest) -> bool:
    """Every proof of who somebody is lives in a session, so one without is like any other."""
    personal = (settings.SESSION_COOKIE_NAME, CookieStorage.cookie_name)
    return is_read(request) and not any(name in request.COOKIES for name in personal)


def kept_page(request: HttpRequest) -> HttpResponseBase | None:
    """The page at this address, if its contest has not changed since it was kept."""
    page: _Page | None = memory.get(_address(request))
    if page and page.version == public_version_of(page.contest_id):
        return page.answer(request)
    return None


def build_and_keep(
    request: HttpRequest, contest: Contest, build: Callable[[], HttpResponseBase]
) -> HttpResponseBase:
    """``contest`` must be read no later than anything on the page, so no version hides a change."""
    with watching_for_jobs() as job_reads:
        response = build()
    is_whole = isinstance(response, HttpResponse) and response.status_code == 200
    if not is_whole or _is_personal(request, response):
        add_never_cache_headers(response)
        return response
    assert isinstance(response, HttpResponse)
    response["ETag"] = f'"{hashlib.sha256(response.content).hexdigest()[:32]}"'
    # Browsers must ask each time, and proxies keep nothing, since a page can be taken back.
    response["Cache-Control"], response["Vary"] = "private, no-cache", "Cookie"
    page = _Page(contest.pk, contest.public_version, response.content, dict(response.headers))
    shows_job = bool(job_reads) or SHOWS_JOB in vars(request)
    memory.set(_address(request), page, len(page.content), shows_job=shows_job)
    return page.answer(request)


def _is_personal(request: HttpRequest, response: HttpResponseBase) -> bool:
    has_csrf_token = request.META.get("CSRF_COOKIE_NEEDS_UPDATE")
    return bool(has_csrf_token or response.cookies or request.session.modified)


def _address(request: HttpRequest) -> tuple[str | None, ...]:
    return request.scheme, request.get_host(), request.path, request.META.get("QUERY_STRING")
