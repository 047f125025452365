"""A phone's script names the entry that its page shows, and is answered with less work."""

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from contest.domain.duels import playing
from contest.domain.moderation import merging
from contest.domain.people import credentials
from contest.models import Contest
from engine.presets import preset
from engine.rules import Rules
from tests.support.devices import Device
from tests.support.duels import PAPER, ROCK, SCISSORS, duel_rules
from tests.support.factories import EVEN, SLOPE, make_contest, make_round, press, run_queued_jobs
from tests.support.pages import soup, text


@pytest.fixture
def contest(organiser):
    return make_contest(organiser, admission="guests")


def script_headers(phone):
    token = soup(phone.page).select_one(".phone").get("data-shown-entry", "")
    return {"X-Requested-With": "fetch", "X-Shown-Entry": token}


def fetch(phone, headers=None):
    return phone.client.get(phone.url, headers=headers or script_headers(phone))


def script_sends(phone, allocation):
    return phone.client.post(*phone.entry_form(allocation), headers=script_headers(phone))


def entered(contest, rules=None):
    """Ann's and Bo's phones, in a class whose winner has not been shown."""
    make_round(contest, "draft", rules=rules or Rules())
    round_, phones = press(contest, "open").round, []
    for name, plan in (("Ann", SLOPE), ("Bo", EVEN)):
        phone = Device().open(contest.url("live"))
        if round_.rules.sides:
            army = soup(phone.press("Join", name=name).page).select_one(".board")["data-army"]
            plan = [int(army) - 5, 5, *[0] * (round_.rules.castle_count - 2)]
        phones.append(phone.send(plan, name=name))
    press(contest, "reveal")
    run_queued_jobs()
    return phones


def players(contest, names="Ann Bo", **keys):
    round_ = make_round(contest, "open", rules=duel_rules(**keys))
    phones = [Device().open(contest.url("live")).press("Join", name=n) for n in names.split()]
    playing.start(round_, by=contest.organisers.get())
    return [phone.open(phone.url) for phone in phones]


@pytest.mark.parametrize("rules", [Rules(), preset("strong-weak")])
def test_a_result_is_the_same_without_looking_anybody_up(contest, rules):
    phones = entered(contest, rules)
    assert "You came" not in text(fetch(phones[0]))
    press(contest, "show", step="place-1")
    for phone in phones:
        with CaptureQueriesContext(connection) as queries:
            brief = fetch(phone)
        assert not any("credential" in query["sql"] for query in queries)
        gaps = [gap["data-as-before"] for gap in soup(brief).select("template")]
        assert gaps == [".here", ".return-code"]
        assert all(soup(phone.page).select(gap) for gap in gaps)
        assert text(brief, ".phone section") == phone.open(phone.url).text(".phone section")
        debrief = Device().open(soup(brief).select_one(".actions a")["href"])
        assert debrief.text("#move .headline") in text(brief)


def test_an_entry_is_not_shown_to_the_next_person_or_another_browser(contest, organiser):
    ann, bo = entered(contest)
    press(contest, "show", step="place-1")
    anns, live = script_headers(ann), ann.url
    assert "You came 2nd" in text(fetch(bo, anns))
    forged = anns | {"X-Shown-Entry": "9" * 30 + anns["X-Shown-Entry"]}
    assert soup(fetch(ann, forged)).select(".here")
    elsewhere = ann.client.get(make_contest(organiser).url("live"), headers=anns)
    assert "You came" not in text(elsewhere)

    Contest.objects.filter(pk=contest.pk).update(visibility="private", admission="roster")
    credentials.revoke(contest.entrants.get(name="Bo"))
    assert fetch(bo).status_code == 404
    Contest.objects.filter(pk=contest.pk).update(visibility="public")
    ann.press("Not you?").open(live)
    assert "You have no plan in this round" in text(fetch(ann, anns))


def test_a_phone_that_slept_through_the_reveal_gets_the_next_round(contest):
    ann, _bo = entered(contest)
    press(contest, "show", step="place-1")
    press(contest, "next_round")
    press(contest, "open")
    assert soup(fetch(ann)).select(".here, .entry-form")[1:]


@pytest.mark.parametrize("matching", ["partners", "strangers", "everyone"])
def test_a_turn_is_the_same_as_on_a_whole_page(contest, matching):
    phones = players(contest, "Ann Bo Cy Di", matching=matching, turns=2)
    while due := [phone for phone in phones if phone.open(phone.url).offers("Submit the plan")]:
        phone = due[0]
        answer = script_sends(phone, [ROCK, PAPER, SCISSORS, ROCK][phones.index(phone)])
        looked, whole = fetch(phone), phone.open(phone.url)
        part = ".summary-card" if soup(answer).select("[data-replaces-form]") else ".duel"
        for page in (answer, looked):
            assert text(page, part) == whole.text(part)
            version = soup(page).select_one(".phone")["data-version"]
            assert version == soup(whole.page).select_one(".phone")["data-version"]
    assert all("Play is over" in phone.text() for phone in phones)


def test_a_revoked_link_neither_reads_its_sealed_plan_nor_plays(contest):
    ann, bo = players(contest)
    assert "Your plan is in" in text(script_sends(ann, ROCK))
    for entrant in contest.entrants.all():
        credentials.revoke(entrant)
    assert not soup(fetch(ann)).select(".plan, .duel")
    assert not soup(script_sends(bo, PAPER)).select(".duel")
    assert contest.rounds.get().matches.get().turn == 1


def test_a_turn_makes_few_queries(contest, django_assert_max_num_queries):
    ann, bo = players(contest)
    with django_assert_max_num_queries(24):  # With savepoints, and one look for the robot's mix.
        script_sends(ann, ROCK)
        assert "Won 2–1" in text(script_sends(bo, PAPER))
        assert "Lost 1–2" in text(fetch(ann))


def test_a_script_is_asked_who_it_is_once_somebody_else_has_signed_in(contest, organiser):
    ann, _bo = players(contest)
    ann.client.force_login(organiser)
    assert soup(script_sends(ann.open(ann.url), ROCK)).select(".who-is-this")
    assert contest.rounds.get().matches.get().sealed_plans == [None, None]


def test_players_follow_the_class_to_another_round(contest):
    ann, bo = players(contest, turns=1)
    make_round(contest, "open", title="Another")
    assert text(fetch(ann), "h1") == "Another"
    script_sends(ann, ROCK)
    assert script_sends(bo, PAPER).url == contest.url("live")


def test_a_merged_player_moves_to_the_entry_that_counts(contest, organiser):
    ann, *_ = players(contest, "Ann Annie Bo Cy")
    both = [contest.rounds.get().entries.get(name=name).pk for name in ("Ann", "Annie")]
    merging.merge(contest, both, counting=both[1:], share_access=True, by=organiser)
    assert text(fetch(ann), "h1, .notice") == "Turn 1 of 3"


def test_a_new_language_reaches_the_whole_page(contest):
    ann, _bo = players(contest)
    assert not soup(fetch(ann)).select(".here")
    ann.client.get(f"{ann.url}?lang=de")
    assert "Du bist" in text(fetch(ann), ".here")
