from collections.abc import Callable
from uuid import UUID

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.utils.http import url_has_allowed_host_and_scheme
from django.views.decorators.http import require_POST

from contest.domain import jobs, visibility
from contest.domain.errors import WrongState
from contest.models import Job
from contest.visitors import viewer_of


@require_POST
def cancel(request: HttpRequest, id: UUID) -> HttpResponse:
    return _act(request, id, jobs.cancel)


@require_POST
def retry(request: HttpRequest, id: UUID) -> HttpResponse:
    return _act(request, id, jobs.retry)


def _act(request: HttpRequest, job_id: UUID, step: Callable[[Job], None]) -> HttpResponse:
    job = visibility.find_own_job(viewer_of(request), job_id)
    assert job.round is not None
    try:
        step(job)
    except WrongState as refusal:
        messages.error(request, str(refusal))
    back = request.POST.get("next", "")
    is_local = back.startswith("/") and url_has_allowed_host_and_scheme(back, allowed_hosts=None)
    return redirect(back if is_local else job.round.url("manage"))
