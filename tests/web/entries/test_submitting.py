from datetime import timedelta

import pytest
from django.test import Client
from django.utils import timezone

from contest.models import Credential, Entry, Round
from engine.presets import preset
from tests.support.devices import Device
from tests.support.factories import EVEN, SLOPE, advance, client_of, make_round, plan_fields
from tests.support.pages import form_values, soup, text

FORM = "form.entry-form"


@pytest.fixture
def round_(contest):
    deadline = timezone.datetime.fromisoformat("2099-07-01T18:00")
    return make_round(contest, "open", time_zone="Europe/Paris", closes_at=deadline)


def filled(client, url, allocation=SLOPE, **typed):
    return form_values(client.get(url), FORM) | plan_fields(allocation, **{"name": "Ann"} | typed)


def send(client, url, allocation=SLOPE, **typed):
    return client.post(url, filled(client, url, allocation, **typed), follow=True)


def test_the_page_states_the_rules_and_the_deadline(client, round_):
    page = text(client.get(round_.get_absolute_url()))
    assert "Wed 1 Jul 2099, 18:00 CEST (Europe/Paris)" in page
    assert "exactly 100 soldiers" in page


def test_a_double_click_makes_one_entry_even_across_the_deadline(client, round_):
    url = round_.get_absolute_url()
    form = filled(client, url)
    first = client.post(url, form)
    advance(round_, "closed")
    assert client.post(url, form).url == first.url
    assert Entry.objects.get().number == 1


def test_a_signed_in_user_has_one_entry(round_, entrant):
    send(client_of(entrant), round_.get_absolute_url())
    receipt = send(client_of(entrant), round_.get_absolute_url(), EVEN)
    assert "Revision 2" in text(receipt)
    assert (Entry.objects.get().plan, Entry.objects.get().labels) == (EVEN, [])


def test_an_organisers_entry_is_labelled_in_public(client, round_, organiser_client):
    send(organiser_client, round_.get_absolute_url())
    advance(round_, "published")
    assert text(client.get(round_.get_absolute_url()), ".who") == "Ann organiser"


@pytest.mark.parametrize(
    ("allocation", "typed", "message"),
    [
        ([20, 20, -5, 65, *[0] * 6], {}, "Castle 3 is −5; soldiers cannot be negative"),
        ([*EVEN[:9], 6], {}, "4 soldiers are left to place"),
        (["2p", *EVEN[1:]], {}, "Castle 1 is “2p”, which is not a number"),
        ([""] * 10, {}, "Place your soldiers first"),
        (EVEN, {"name": ""}, "This field is required"),
        (EVEN, {"rationale": "x" * 20_001}, "longer than 20,000 characters"),
    ],
)
def test_a_refused_form_keeps_what_was_typed(client, round_, allocation, typed, message):
    url = round_.get_absolute_url()
    form = filled(client, url, allocation, **{"rationale": "A long think."} | typed)
    response = client.post(url, form)
    assert message in text(response, FORM)
    kept = form_values(response, FORM)
    assert all(kept[name] == str(form[name]) for name in form if name != "csrfmiddlewaretoken")
    assert not Entry.objects.exists()


def test_the_deadline_applies_before_the_scheduler_runs_and_the_text_is_kept(client, round_):
    url = round_.get_absolute_url()
    send(client, url)
    form = filled(client, url, EVEN, rationale="Too late.")
    Round.objects.update(opens_at=None, closes_at=timezone.now() - timedelta(seconds=1))
    response = client.post(url, form)
    assert "The deadline passed on" in text(response, "[role=alert]")
    assert form_values(response, FORM)["rationale"] == "Too late."
    assert Entry.objects.get().plan == SLOPE
    assert not soup(client.get(url)).select(FORM)


def test_blank_castles_are_zero_and_tenths_are_exact(client, contest):
    round_ = make_round(contest, "open", rules=preset("riddler-open"))
    send(client, round_.get_absolute_url(), ["0.1", "0.2", *[""] * 7, "99.7"])
    assert Entry.objects.get().plan == [1, 2, *[0] * 7, 997]


def test_a_form_sent_after_publication_keeps_its_text(client, round_):
    url = round_.get_absolute_url()
    send(Client(), url, name="Bo")
    form = filled(client, url, rationale="Too late.")
    advance(round_, "published")
    assert form_values(client.post(url, form), FORM)["rationale"] == "Too late."
    assert Entry.objects.count() == 1


@pytest.mark.parametrize(
    ("origin", "shown"),
    [("http://testserver", "Castle 1: 7 Rationale: </textarea> a think"), ("null", "")],
)
def test_an_expired_form_of_ours_gives_back_its_text_but_no_secret(round_, origin, shown):
    typed = {
        "castle_1": 7,
        "rationale": "</textarea> a think",
        "password1": "x",
        "author_token": "y",
    }
    strict = Client(enforce_csrf_checks=True, headers={"Origin": origin})
    response = strict.post(round_.get_absolute_url(), typed)
    assert (response.status_code, text(response, "#typed")) == (403, shown)


def test_a_remembered_guest_is_told_their_place(client, round_):
    url = round_.get_absolute_url()
    send(Client(), url, SLOPE, name="Bo")
    send(client, url, EVEN)
    advance(round_, "published")
    assert "You came 2nd of 2" in text(client.get(url))
    assert text(client.get(url), ".mine .who > a") == "Ann"
    client.post(round_.contest.url("forget"))
    assert "You came" not in text(client.get(url))


def test_a_guest_gets_a_receipt_and_a_link_that_revises_from_anywhere(round_):
    device = Device().enter(round_, name="Ann", rationale="Two per point.")
    assert f"{Entry.objects.get().stored_at.astimezone(round_.zone):%H:%M:%S}" in device.text()
    assert device.text("blockquote") == "Two per point."
    assert device.link.split("/")[-2] not in str(Credential.objects.values())

    assert "Revision 2" in Device().open(device.link).follow("Edit").send(EVEN).text()
    entry = Entry.objects.get()
    assert (entry.plan, entry.revisions.get().plan) == (EVEN, SLOPE)
    assert Client().get(device.link[:-2] + "/").status_code == 404


def test_a_guests_form_post_and_receipt_take_few_queries(
    round_, warm_caches, django_assert_max_num_queries
):
    Device().enter(round_, name="First")
    with django_assert_max_num_queries(1):
        device = Device().open(round_.get_absolute_url())
    with django_assert_max_num_queries(15):
        assert "Receipt for Ann" in device.send(name="Ann").text()


def test_the_receipt_follows_the_contests_other_rounds(contest, round_, warm_caches):
    ann, bob = Device().enter(round_, name="Ann"), Device().enter(round_, name="Bob")

    def others(device):
        return text(device.client.get(round_.url("my-entry")), ".events li")

    second = make_round(contest, title="Two")
    assert others(ann) == ""
    advance(second, "open")
    assert others(ann) == "Two Enter: Two"
    ann.enter(second, name="Ann")
    assert (others(ann), others(bob)) == ("Two Your entry: Two", "Two Enter: Two")
    advance(second, "closed")
    assert (others(ann), others(bob)) == ("Two Your entry: Two", "")
