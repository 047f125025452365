"""The one page that an entrant has open through a class, and the news that moves it on."""

from typing import Any

from django import forms
from django.http import HttpRequest, HttpResponse, HttpResponseBase, JsonResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext_lazy
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_safe

from blotto.formats.text import MAX_NAME_LENGTH
from contest.domain.entries.authors import Author
from contest.domain.live import polling, stage
from contest.domain.live.stage import PhonePhase, current_round
from contest.domain.people import admission
from contest.http import waiting
from contest.http.browser import browser_of
from contest.http.language import use_language
from contest.http.visitors import client_ip, viewer_of
from contest.models import Contest, Entry, Round, State
from contest.web.base import contest_page, round_page
from contest.web.entries import who
from contest.web.entries.forms import EntryForm
from contest.web.entries.submitting import take_entry
from contest.web.entries.turns import take_turn
from contest.web.forms import refusals_on
from contest.web.live import places, shown

Context = dict[str, Any]


class NameForm(forms.Form):
    name = forms.CharField(
        label=gettext_lazy("Display name"),
        max_length=MAX_NAME_LENGTH,
        help_text=gettext_lazy("Shown on the screen and the leaderboard."),
    )


@never_cache
def phone(request: HttpRequest, contest: str) -> HttpResponseBase:
    if entry := shown.shown_entry(request, contest):
        use_language(request, entry.round.contest.language)
        if _is_own_turn(request, entry) and (turn := take_turn(request, entry)):
            part = _duel(turn | {"round": entry.round, "keeps_name": True})
            return _page(request, entry.round.contest, part, entry)
        if request.method == "GET":
            return _page(request, entry.round.contest, known=entry)
    if request.method == "POST" and "round" in request.GET:
        # A form belongs to the round that it was made for, however late it comes.
        return _take_form(request, contest, request.GET["round"])
    return contest_page(_page)(request, contest)


@round_page
def _take_form(request: HttpRequest, round_: Round) -> HttpResponse:
    contest, part = round_.contest, _form(request, round_)
    return _page(request, contest, part) if part else redirect(contest.url("live"))


def _page(
    request: HttpRequest, contest: Contest, part: Context | None = None, known: Entry | None = None
) -> HttpResponse:
    """``known`` is the entry that the asking script's page shows."""
    shared: Context = {"contest": contest, "page_url": contest.url("live")}
    if not (part and "pulse" in part):  # A player follows their duel, and not the class.
        outline = stage.outline(contest)
        round_ = current_round(contest, outline, known.round if known else None)
        pulse, states = polling.pulse_of(round_), [row.state for row in outline]
        if part and "duel" in part and (part["round"], pulse.phase) != (round_, "closed"):
            part = None  # The class has moved on from their duel, and no news would follow.
        if known and known.round == round_ and pulse.phase == "results":
            part = part or places.place_of(request, known)
        part = part or _current_part(request, contest, round_, pulse.phase)
        if part is None:
            return redirect(contest.url("live"))
        shared |= {"pulse": pulse, "poll_key": polling.poll_key(contest)}
        # The join code leads here after the lecture too.
        if pulse.phase in ("waiting", "results") and State.OPEN in states:
            shared["open_rounds"] = contest.rounds.filter(state=State.OPEN)
        if part.get("standing") and states.count(State.PUBLISHED) > 1:
            shared["season_place"] = places.season_place(request, part["round"])
    if part.get("part") in ("stored", "closed", "duel") and part["entry"]:
        shared["shown_entry"] = shown.token_for(request, part["entry"])
    if not part.get("keeps_code"):
        shared["entrant"] = viewer_of(request).entrant_in(contest)
    return render(request, "live/phone.html", shared | part)


def _is_own_turn(request: HttpRequest, entry: Entry) -> bool:
    """Whether this is a move or a look in a duel, with no doubt about whose, or which round's."""
    round_, viewer = entry.round, viewer_of(request)
    if not round_.is_in_play or entry.disqualified_at:
        return False
    entrant = viewer.entrant_in(round_.contest)
    if entrant is None or entrant.pk != entry.entrant_id or entrant.season_settled:
        return False
    if viewer.user and not viewer.is_account_of(entrant):
        return False
    if request.method == "GET":
        return current_round(round_.contest, likely=round_) == round_
    return "turn" in request.POST and request.GET.get("round") == round_.slug


def _duel(context: Context) -> Context:
    if context["duel"].is_over:
        del context["pulse"], context["poll_key"]
    return context | {"part": "duel"}


def _current_part(
    request: HttpRequest, contest: Contest, round_: Round | None, phase: PhonePhase
) -> Context | None:
    """None once a post has been acted on."""
    is_post = request.method == "POST"
    if round_ and phase == "open" and not is_post:
        return _form(request, round_)
    if question := who.question_for(request, contest):
        return {"question": question}
    if is_post and "name" not in request.POST:
        return None
    if round_ is None or phase == "waiting" or is_post:
        return _waiting(request, contest, round_)
    if phase == "results":
        return places.result(request, round_)
    entry = Author(viewer_of(request), round_).entry
    if entry and round_.is_duels:  # The last turn closes the round, and must still be seen.
        return _form(request, round_)
    return {"part": "closed", "round": round_, "entry": entry}


def _form(request: HttpRequest, round_: Round) -> Context | None:
    """None once the entry is stored."""
    outcome = take_entry(request, round_)
    if isinstance(outcome, Entry):
        assert outcome.entrant is not None
        stage.mark_present(outcome.entrant)
        return None
    if "duel" in outcome:
        return _duel(outcome)
    is_blank = "form" in outcome and not outcome["is_restored"]
    entry, is_editing = outcome.get("entry"), request.method == "POST" or "edit" in request.GET
    if is_blank and entry and not (is_editing or entry.disqualified_at):
        # A whole hall asks for this page at once, so it has no form.
        return {"part": "stored", "round": round_, "entry": entry}
    starts_from = _start_from_last_plan(outcome["form"]) if is_blank else None
    return outcome | {"part": "form", "starts_from": starts_from}


def _start_from_last_plan(form: EntryForm) -> Round | None:
    """Fill a new form from the author's latest plan for as many castles, and give its round."""
    author = form.author
    if form.is_bound or author.entry or author.entrant is None or "castle_1" not in form.fields:
        return None
    for entry in author.entrant.entries.select_related("round").reverse():
        fits = not form.rules.sides or entry.rules.soldiers == form.rules.soldiers
        if fits and len(entry.plan) == form.rules.castle_count:
            form.start_from(entry.allocation)
            return entry.round
    return None


def _waiting(request: HttpRequest, contest: Contest, round_: Round | None) -> Context | None:
    """None once a name is stored."""
    token = who.token_of(request, contest)
    viewer = viewer_of(request)
    entrant = viewer.entrant_in(contest)
    known_name = (entrant.name or entrant.default_name) if entrant else ""
    form = NameForm(request.POST or None, initial={"name": known_name})
    if form.is_valid():
        with refusals_on(form):
            stage.join(viewer, contest, form.cleaned_data["name"], ip=client_ip(request))
            if entrant is None and viewer.user is None:
                browser_of(request).hold(contest.pk, viewer.next_key(contest))
            return None
    context: Context = {
        "part": "waiting",
        "author_token": token,
        "name_form": form if form.is_bound or not stage.is_present(entrant) else None,
        "obstacle": admission.obstacle(viewer, contest),
    }
    last = contest.rounds.revealed().order_by("published_at").last() if entrant else None
    context["fate"] = round_ and round_.bracket and places.fate(round_.bracket, entrant)
    return (places.result(request, last) if last else {}) | context


@require_safe
def poll(request: HttpRequest, key: str) -> HttpResponse:
    """A poll, a long poll or an event stream. The projector uses it too."""
    topic, subject_id, news = polling.find_news(key)
    if waiting.wants_event_stream(request):
        return waiting.event_stream(request, topic, subject_id, news)
    response = JsonResponse(news.data, headers={"Cache-Control": "no-store"})
    # Without ``after``, the wait is for whatever changes next.
    if request.GET.get("after", news.data["version"]) == news.data["version"]:
        return waiting.long_poll(request, response, topic, subject_id, news)
    return response
