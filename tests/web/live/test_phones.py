import pytest
from django.test import Client

from contest.domain.contests import update_contest
from contest.domain.jobs import runner
from contest.domain.jobs.kinds import EXPLOITABILITY
from contest.domain.jobs.lease import Lease
from contest.domain.live import driving, polling
from contest.domain.moderation import actions
from contest.domain.people import directory, roster
from tests.support import brackets
from tests.support.factories import (
    EVEN,
    SLOPE,
    advance,
    client_of,
    enter,
    make_contest,
    make_round,
    plan_fields,
    press,
    run_queued_jobs,
)
from tests.support.pages import form_values, soup, text


@pytest.fixture
def contest(organiser):
    return driving.start_class("Games", by=organiser)


def scan(contest, client):
    return client.get(f"/join/{contest.join_code}/", follow=True)


def send(client, page, **typed):
    values, form = form_values(page, ".phone form"), soup(page).select_one(".phone form")
    return client.post(form["action"], values | typed, follow=True)


@pytest.mark.parametrize("has_account", [False, True])
def test_a_phone_follows_two_rounds_by_reloading(contest, organiser_client, entrant, has_account):
    phone, live = client_of(entrant if has_account else None), contest.url("live")
    page = scan(contest, phone)
    for _ in range(2):  # A double tap.
        assert "You are in, Ann" in text(send(phone, page, name="Ann"))
    assert text(organiser_client.get(contest.url("live-projector")), ".crowd li") == "Ann"

    enter(press(contest, "open").round, contest.organisers.get(), EVEN)
    assert "Your plan is in" in text(send(phone, phone.get(live), **plan_fields(SLOPE)))
    press(contest, "reveal")
    run_queued_jobs()
    press(contest, "forward")
    assert "Eyes on the screen" in text(phone.get(live))
    assert "You came" not in phone.get(contest.rounds.get().url("my-entry"), follow=True).text
    press(contest, "forward")
    assert "You came 1st of 2" in text(phone.get(live))

    press(contest, "next_round")
    assert "in the season" not in text(phone.get(live))
    assert "You came 1st of 2" in text(phone.get(live))
    second = press(contest, "open").round
    send(phone, phone.get(live))
    assert [(e.name, e.allocation) for e in second.entries.all()] == [("Ann", SLOPE)]
    assert contest.entrants.filter(name="Ann").count() == 1
    press(contest, "reveal")
    run_queued_jobs()
    press(contest, "show", step="place-1")
    assert "1st in the season" in text(phone.get(live))


def test_a_late_form_is_refused_and_never_enters_the_next_round(contest, client):
    press(contest, "open")
    stale = scan(contest, client)
    press(contest, "reveal")
    run_queued_jobs()
    press(contest, "next_round")
    second = press(contest, "open").round
    page = send(client, stale, **plan_fields(SLOPE, name="Ann"))
    assert "This round has closed" in text(page)
    assert form_values(page, "#entry-form")["castle_10"] == "19"
    assert not second.entries.exists()


def test_only_names_given_for_the_screen_reach_it(contest, organiser, organiser_client):
    round_ = press(contest, "open").round
    for name in ("Ann", "Rude"):
        phone = Client()
        send(phone, scan(contest, phone), **plan_fields(SLOPE, name=name))
    enter(round_, organiser, name="Sealed")
    directory.change(contest.entrants.get(name="Rude"), by=organiser, name_hidden=True)
    assert text(organiser_client.get(contest.url("live-projector")), ".crowd") == "Ann"


def test_a_poll_needs_a_signed_key_and_no_session(contest, client, django_assert_num_queries):
    url = f"/poll/{polling.poll_key(contest)}/"
    press(contest, "open", minutes=60)
    with django_assert_num_queries(2):
        pulse = client.get(url).json()
    assert (pulse["phase"], 0 < pulse["seconds_left"] <= 3600) == ("open", True)
    assert client.get(url.replace("/poll/", "/poll/1")).status_code == 404
    assert client.get(url.replace("/poll/", "/poll/screen-")).status_code == 404


def test_other_peoples_entries_do_not_move_a_phone(contest, organiser):
    round_ = make_round(contest, "open")
    before = polling.pulse_of(round_).version
    enter(round_, organiser)
    assert polling.pulse_of(round_).version == before
    assert polling.pulse_of(press(contest, "close").round).version != before


def test_an_old_name_form_never_renames_whoever_has_joined_since(contest, client):
    page = scan(contest, client)
    send(client, page, name="Ann")
    asked = send(client, page, name="Bo")
    assert "This browser is here as Ann" in text(asked)
    assert "Not you?" in text(asked, "body")
    assert contest.entrants.get().name == "Ann"
    somebody_else = soup(asked).select("[name=who]")[1]["value"]
    assert "You are in, Bo" in text(send(client, asked, who=somebody_else))
    assert [entrant.name for entrant in contest.entrants.all()] == ["Ann", "Bo"]


def test_the_class_page_shows_a_code_that_moves_somebody_to_a_new_phone(contest, client):
    code = text(send(client, scan(contest, client), name="Ann"), "#return-code")
    phone = Client()
    asked = send(phone, scan(contest, phone), name="Ann")
    assert "You are in, Ann" in text(send(phone, asked, who="code", return_code=code))
    assert contest.entrants.count() == 1


def test_somebody_who_has_only_joined_is_listed_and_can_be_hidden(
    contest, client, organiser_client
):
    send(client, scan(contest, client), name="Rude")
    remote = soup(organiser_client.get(contest.url("live-remote")))
    address = remote.find("a", string="Hide or change")["href"]
    assert organiser_client.post(address, {"name_hidden": "on"}).status_code == 302
    assert text(organiser_client.get(contest.url("live-projector")), ".crowd") == ""
    press(contest, "open")
    assert "1 has yet to enter" in text(organiser_client.get(contest.url("people")))


@pytest.fixture
def place(organiser):
    contest = make_contest(organiser, admission="roster")
    press(contest, "next_round")
    return roster.add_people(contest, [roster.Person("Oak Ng")], by=organiser)[0]


def test_a_removed_roster_entrant_leaves_the_screen(place, client, organiser, organiser_client):
    send(client, client.get(place.get_absolute_url(), follow=True), name="Oak Ng")
    roster.remove(place, by=organiser)
    page = organiser_client.get(place.contest.url("live-projector"))
    assert (text(page, ".crowd"), text(page, "[data-joined]")) == ("", "0")


def test_a_name_on_the_roster_need_not_be_typed(place, client):
    page = client.get(place.get_absolute_url(), follow=True)
    assert "You are in, Oak Ng" in text(send(client, page))


def test_a_phone_says_that_its_plan_is_disqualified(contest, client, organiser):
    round_ = press(contest, "open").round
    send(client, scan(contest, client), **plan_fields(SLOPE, name="Ann"))
    actions.disqualify(round_, round_.entries.all(), reason="Copied.", by=organiser)
    for action in ("add_minute", "close", "reveal"):
        press(contest, action)
        run_queued_jobs()
        words = text(client.get(contest.url("live")))
        assert "disqualified your plan in Round 1: Copied." in words
        assert "Your plan is in" not in words
        assert "Your place appears" not in words


@pytest.mark.parametrize("admission", ["guests", "join_code"])
@pytest.mark.parametrize("state", [None, "draft", "open"])
def test_the_qr_code_leads_to_the_class_before_the_first_press(
    admission, state, client, organiser, organiser_client
):
    contest = make_contest(organiser, admission=admission)
    if state:
        make_round(contest, state)
    code = soup(organiser_client.get(contest.url("live-projector"))).select_one(".way-in img")
    page = client.get(code["alt"].rpartition(" ")[2], follow=True)
    assert soup(page).select_one("[data-poll]")


def test_a_reveal_does_not_hide_a_round_that_is_open_meanwhile(contest, client):
    press(contest, "open")
    lecture = press(contest, "reveal")
    run_queued_jobs()
    homework = make_round(contest, "open")
    press_at = driving.Press("next_round", lecture.position, contest.organisers.get())
    driving.drive(contest, press_at)
    assert soup(scan(contest, client)).find("a", href=homework.get_absolute_url())


def test_a_link_opened_before_there_is_a_round_follows_the_class(organiser, client):
    contest = make_contest(organiser, admission="roster")
    oak = roster.add_people(contest, [roster.Person("Oak Ng")], by=organiser)[0]
    assert soup(client.get(oak.get_absolute_url(), follow=True)).select_one("[data-poll]")


def test_each_finalists_phone_says_how_they_stand(organiser, organiser_client, client):
    contest = make_contest(organiser)
    _, users = brackets.qualify(contest, 4)
    semi_final, final = brackets.cup(contest, 4).stages.all()
    code = soup(organiser_client.get(semi_final.url("projector"))).select_one(".way-in img")
    assert client.get(code["alt"].rpartition(" ")[2]).status_code == 200

    def says(number):
        return text(client_of(users[number]).get(contest.url("live")))

    brackets.play(semi_final, users, {1: 60, 2: 60, 3: 50, 4: 50})
    press(contest, "next_round")
    assert ("You go through" in says(1), "You are out" in says(4)) == (True, True)
    brackets.play(final, users, {1: 50, 2: 60})
    assert "You are the champion" in says(2)
    assert all("You are out" in says(number) for number in (1, 4))


def test_the_search_for_the_best_reply_waits_while_a_classs_phones_load(contest):
    round_ = press(contest, "open").round
    enter(round_), enter(round_, allocation=EVEN)
    press(contest, "reveal")
    runner.run(round_.jobs.get().pk)
    search = round_.jobs.filter(kind=EXPLOITABILITY)
    at_reveal, running = search.get().not_before, Lease.claim(search.get().pk)
    press(contest, "show", step="place-1")
    assert running.release(state="done") is False
    assert search.get().created_at < at_reveal < search.get().not_before
    run_queued_jobs()
    assert search.get().state == "done"


def test_the_search_neither_waits_without_a_class_nor_runs_twice(contest):
    homework = advance(make_round(contest, "closed", field="clean"), "published")
    assert homework.jobs.get(kind=EXPLOITABILITY).not_before is None
    press(contest, "next_round")
    round_ = press(contest, "open").round
    enter(round_), enter(round_, allocation=EVEN)
    press(contest, "reveal")
    run_queued_jobs()
    runner.run(round_.jobs.get(kind=EXPLOITABILITY).pk)
    press(contest, "show", step="place-1")
    assert round_.jobs.get(kind=EXPLOITABILITY).state == "done"


def test_each_phone_has_its_own_place_in_the_season_and_follows_a_change(contest, warm_caches):
    plans, live = {"Ann": SLOPE, "Bob": EVEN, "Cy": [100, *[0] * 9]}, contest.url("live")
    phones = {name: Client() for name in plans}
    for _ in range(2):
        press(contest, "open")
        for name, phone in phones.items():
            send(phone, scan(contest, phone), name=name, **plan_fields(plans[name]))
        press(contest, "reveal")
        run_queued_jobs()
        press(contest, "show", step="place-1")
        press(contest, "next_round")

    def places():
        return [text(phone.get(live), ".your-place p:last-child") for phone in phones.values()]

    line = "{} in the season (points: {})".format
    assert places() == [line("1st", 200), line("2nd", 100), line("3rd", 0)]
    update_contest(contest, by=contest.organisers.get(), season_best=1)
    assert places() == [line("1st", 100), line("2nd", 50), line("3rd", 0)]
