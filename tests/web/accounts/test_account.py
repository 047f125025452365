import re

from django.db import connection

from contest.models import Entry, Revision, User
from tests.support.factories import EVEN, SLOPE, advance, api_url, client_of, enter, make_round
from tests.support.pages import text


def test_the_download_has_every_revision_and_nothing_of_other_people(contest, entrant):
    round_ = make_round(contest, "open", field="clean")
    enter(round_, entrant, EVEN, rationale="First thought")
    enter(round_, entrant, SLOPE, rationale="Second thought")
    advance(round_, "scored")
    response = client_of(entrant).get("/account/data/")
    (entry,) = response.json()["entries"]
    assert (entry["allocation"], entry["result"]) == (SLOPE, None)
    assert entry["earlier_revisions"][0]["rationale"] == "First thought"
    assert "Zoë" not in response.text
    advance(round_, "published")
    assert client_of(entrant).get("/account/data/").json()["entries"][0]["result"]["wins"] == 2


def test_deleting_an_account_changes_no_result(client, contest, entrant):
    published, still_open = make_round(contest, "open", field="clean"), make_round(contest, "open")
    enter(published, entrant, EVEN, "Ann Lee", "First thought")
    entry = enter(published, entrant, SLOPE, "Ann Lee", "Second thought")
    enter(still_open, entrant)
    advance(published, "published")
    url = api_url(published, "leaderboard/")
    before = client.get(url).json()["results"]

    own = client_of(entrant)
    assert "type its username" in text(own.post("/account/", {"confirmation": "yes"}))
    assert own.post("/account/", {"confirmation": "entrant"}).url == "/"

    blank = {"name": "", "rationale": ""}
    assert client.get(url).json()["results"] == [
        row | blank if row["id"] == entry.pk else row for row in before
    ]
    assert not User.objects.filter(username="entrant").exists()
    assert not Revision.objects.exists()
    assert not still_open.entries.exists()
    assert str(Entry.objects.get(pk=entry.pk)) == "Anonymous"


def test_a_sole_organiser_must_first_hand_over_or_delete_the_contest(contest, organiser_client):
    make_round(contest, "published", field="clean")
    leave = {"confirmation": "organiser"}
    assert "would have no organiser" in text(organiser_client.post("/account/", leave))
    organiser_client.post(contest.url("delete-contest"), {"confirmation": "wrong"})
    assert Entry.objects.count() == 8
    organiser_client.post(contest.url("delete-contest"), {"confirmation": contest.slug})
    organiser_client.post("/account/", leave)
    assert not User.objects.exists()


def test_the_sign_in_page_is_in_sentence_case_and_typed_text_stays_text(client, db):
    page = client.post("/accounts/login/", {"login": '"><b>x', "password": "wrong"})
    assert text(page, "main h1, main button") == "Sign in Sign in"
    assert not text(page, "main b")


def test_an_accounts_entries_are_found_by_index(contest, entrant):
    enter(make_round(contest, "open", field=2000), entrant)
    with connection.cursor() as cursor:
        cursor.execute("ANALYZE")
    theirs = Entry.objects.made_by(entrant)
    for entries in (theirs, theirs.select_related("round__contest").reverse()):
        assert "entry_once_per_entrant" in entries.explain()
        assert not re.search(r"(SCAN|Seq Scan on) contest_entry\b", entries.explain())
