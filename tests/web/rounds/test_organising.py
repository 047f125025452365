from datetime import UTC, datetime

from icalendar import Calendar

from contest.domain.events import action_of
from contest.domain.rounds import lifecycle
from contest.models import Contest, Round
from tests.support.factories import (
    EVEN,
    PASSWORD,
    enter,
    import_allocations,
    make_contest,
    make_round,
    run_queued_jobs,
)
from tests.support.pages import form_values, soup, text


def test_sign_up_and_sign_in_need_no_mail(client, db, mailoutbox):
    account = {"username": "ann", "password1": PASSWORD, "password2": PASSWORD}
    assert client.post("/accounts/signup/", account).url == "/"
    client.post("/accounts/logout/")
    assert client.get("/new-contest/").status_code == 302
    client.post("/accounts/login/", {"login": "ann", "password": PASSWORD})
    assert client.get("/new-contest/").status_code == 200
    assert "sends no mail" in text(client.get("/accounts/password/reset/"))
    assert not mailoutbox


def test_a_contests_address_follows_its_title_and_must_be_free(organiser_client, organiser):
    form = form_values(organiser_client.get("/new-contest/")) | {"title": "Maths Club"}
    assert organiser_client.post("/new-contest/", form).url == "/contests/maths-club/new-round/"
    assert list(Contest.objects.get().organisers.all()) == [organiser]
    form = form_values(organiser_client.get("/new-contest/")) | {"title": "Maths Club"}
    assert "already has the address" in text(organiser_client.post("/new-contest/", form))


def test_a_round_is_scheduled_in_a_named_zone(organiser_client, contest):
    url = f"{contest.get_absolute_url()}new-round/"
    schedule = {
        "time_zone": "Asia/Tokyo",
        "opens_at": "2099-01-01T09:00",
        "closes_at": "2099-01-01T08:00",
        "auto_publish": "on",
    }
    form = form_values(organiser_client.get(url)) | schedule
    assert "must come after" in text(organiser_client.post(url, form))
    dashboard = organiser_client.post(url, form | {"closes_at": "2099-01-02T09:00"}, follow=True)
    assert "opens by itself Thu 1 Jan 2099, 09:00 JST (Asia/Tokyo)" in text(dashboard)
    round_ = Round.objects.get()
    assert (round_.opens_at, round_.auto_publish) == (datetime(2099, 1, 1, tzinfo=UTC), True)


def test_saving_settings_leaves_an_untouched_deadline_exact(organiser_client, contest):
    deadline = datetime(2099, 1, 1, 12, 0, 59, tzinfo=UTC)
    round_ = make_round(contest, "open", closes_at=deadline, time_zone="Asia/Tokyo")
    enter(round_)
    url = round_.url("round-settings")
    organiser_client.post(url, form_values(organiser_client.get(url)) | {"title": "Renamed"})
    round_.refresh_from_db()
    assert (round_.title, round_.closes_at) == ("Renamed", deadline)


def test_scoring_shows_progress_and_stale_results_are_not_published(organiser_client, contest):
    round_ = make_round(contest, "closed", field="clean")
    assert soup(organiser_client.post(round_.url("score"), follow=True)).select("progress")
    run_queued_jobs()
    preview = organiser_client.get(round_.url("leaderboard"))
    assert "This is a preview" in text(preview)

    import_allocations(round_, [EVEN])
    refused = organiser_client.post(round_.url("publish"), form_values(preview), follow=True)
    assert "entries have changed" in text(refused, "[role=alert]")
    assert "stale" in text(refused, ".warning")
    assert Round.objects.get().state == "closed"


def test_a_cancelled_scoring_offers_a_retry(organiser_client, contest):
    round_ = make_round(contest, "closed", field="clean")
    page = organiser_client.post(round_.url("score"), follow=True)
    for button in ("cancel", "retry"):
        action = soup(page).select_one(f"form[action$='/{button}/']")["action"]
        page = organiser_client.post(action, {"next": "//elsewhere.example/"}, follow=True)
        assert page.request["PATH_INFO"] == round_.url("manage")
    run_queued_jobs()
    assert Round.objects.get().state == "scored"


def test_the_calendar_file_follows_an_extension_which_is_logged(client, organiser, contest):
    deadline = datetime.fromisoformat("2099-03-01T18:00")
    settings = {"title": "Week; one, two", "time_zone": "Europe/London", "closes_at": deadline}
    round_ = make_round(contest, "open", **settings)

    def event():
        return Calendar.from_ical(client.get(round_.url("deadline")).content).events[0]

    first = event()
    lifecycle.update_round(round_, by=organiser, closes_at=deadline.replace(month=4))
    assert first.start == datetime(2099, 3, 1, 18, tzinfo=UTC)
    assert event().start == datetime(2099, 4, 1, 17, tzinfo=UTC)
    assert (event().uid, "Week; one, two" in event().summary) == (first.uid, True)
    assert event().sequence > first.sequence
    assert action_of(round_.events.first()) == "extended the deadline"


def test_only_a_guest_round_warns_its_organiser(organiser_client, organiser):
    for admission, warned in (("guests", True), ("join_code", True), ("roster", False)):
        round_ = make_round(make_contest(organiser, admission=admission), "open")
        assert ("pose as many" in text(organiser_client.get(round_.url("manage")))) == warned


def test_only_a_draft_can_be_deleted(organiser_client, contest):
    for state in ("draft", "open"):
        organiser_client.post(make_round(contest, state, field="clean").url("delete-draft"))
    assert [round_.state for round_ in Round.objects.all()] == ["open"]
