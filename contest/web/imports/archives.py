from uuid import UUID

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from contest.domain.imports import archives, uploads
from contest.models import Contest, JobState
from contest.web.base import own_contest_page, signed_in
from contest.web.forms import posted, refusals_on
from contest.web.imports.forms import ArchiveForm


@own_contest_page
def send(request: HttpRequest, contest: Contest) -> HttpResponse:
    form = ArchiveForm(posted(request), request.FILES or None)
    if form.is_valid():
        file, slug = form.cleaned_data["file"], form.cleaned_data["slug"]
        with refusals_on(form):
            job = archives.request_import(
                contest, file, file.name, by=signed_in(request), slug=slug
            )
            return redirect(contest.url("archive-job", job.params["upload"]))
    context = {"contest": contest, "form": form}
    return render(request, "imports/archive.html", context, status=400 if form.errors else 200)


@own_contest_page
def follow(request: HttpRequest, contest: Contest, id: UUID) -> HttpResponse:
    job = uploads.find_upload(contest.uploads.filter(round=None), id).job
    if job and job.state == JobState.DONE:
        messages.success(request, "The archive is verified and imported.")
        page = "round" if job.result["state"] == "published" else "manage"
        return redirect(page, contest.slug, job.params["slug"])
    context = {"contest": contest, "form": ArchiveForm(), "job": job}
    return render(request, "imports/archive.html", context)
