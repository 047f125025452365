"""Parts of a round's pages that are the same for everybody but its organisers.

A part is built for a stranger, whoever asked for it first, so it can hold nothing of theirs.
"""

from collections.abc import Callable, Hashable
from typing import Any, TypeVar

from django.contrib.auth.models import AnonymousUser
from django.contrib.sessions.backends.base import SessionBase
from django.http import HttpRequest
from django.template.loader import render_to_string
from django.urls import ResolverMatch
from django.utils.safestring import SafeString

from contest.http.visitors import viewer_of
from contest.models import Round
from contest.web.caching.memory import memory, watching_for_jobs
from contest.web.caching.pages import SHOWS_JOB, is_read

T = TypeVar("T")
Context = dict[str, Any]


def shared(request: HttpRequest, round_: Round, key: Hashable, build: Callable[[], T]) -> T:
    """What ``build`` gives, which must follow from ``key`` and the public version alone.

    Call it only once the visitor is known to be allowed the part, and never change the result.
    """
    # Organisers see what is sealed, and a refused form can leave unsaved values on a model.
    if not is_read(request) or viewer_of(request).organises(round_):
        return build()
    key = round_.pk, round_.contest.public_version, key
    if (kept := memory.get(key)) is None:
        with watching_for_jobs() as job_reads:
            built = build()
        kept = built, bool(job_reads)
        memory.set(key, kept, len(repr(built)), shows_job=bool(job_reads))
    part: T = kept[0]
    if kept[1]:  # The page around it must not be kept for any longer.
        vars(request)[SHOWS_JOB] = True
    return part


def render_body(
    request: HttpRequest, round_: Round, template: str, context: Callable[[], Context]
) -> SafeString:
    """The part of a page that follows from its address, which must hold no secret."""

    def build() -> SafeString:
        reader = _reader(request, round_)
        reader.path, reader.GET = request.path, request.GET
        return render_to_string(template, {"round": round_, **context()}, reader)

    return shared(request, round_, (template, request.build_absolute_uri()), build)


def render_part(request: HttpRequest, round_: Round, template: str, values: Context) -> SafeString:
    """A part that follows from a few plain values, and from which kind of page it is on."""

    def build() -> SafeString:
        return render_to_string(template, {"round": round_, **values}, _reader(request, round_))

    page = request.resolver_match and request.resolver_match.url_name
    return shared(request, round_, (template, page, *values.items()), build)


class _StrangersRequest(HttpRequest):
    """Knows the site and the kind of page, but nothing of the visitor or their address."""

    def __init__(self, real: HttpRequest) -> None:
        super().__init__()
        self.user, self.session = AnonymousUser(), SessionBase()
        self.META["HTTP_HOST"], self._scheme = real.get_host(), real.scheme
        if match := real.resolver_match:
            self.resolver_match = ResolverMatch(match.func, (), {}, match.url_name)

    def _get_scheme(self) -> str | None:
        return self._scheme


def _reader(request: HttpRequest, round_: Round) -> HttpRequest:
    return request if viewer_of(request).organises(round_) else _StrangersRequest(request)
