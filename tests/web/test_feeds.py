from xml.etree import ElementTree

import pytest

from tests.support.factories import advance, enter, make_contest, make_round

ATOM = {"": "http://www.w3.org/2005/Atom"}


def test_a_public_contest_has_its_openings_and_results(client, contest, settings):
    def column(tag):
        return [entry.findtext(tag, namespaces=ATOM) for entry in feed.findall("entry", ATOM)]

    settings.SITE_URL = "https://blotto.example"
    first = make_round(contest, "open", title="Q&A", rules_text="Twist")
    enter(first, name="<b>Ada</b>")
    advance(first, "published")
    enter(second := make_round(contest, "open", title="Next"), name="Sealedname")
    advance(second, "scored")
    make_round(contest, title="Draft")

    response = client.get(contest.url("feed"))
    feed = ElementTree.fromstring(response.content)
    assert response["Content-Type"].startswith("application/atom+xml")
    assert column("title") == ["Next is open", "The results of Q&A are out", "Q&A is open"]
    assert column("summary") == [
        "<p>Next is open</p>",
        "<p>1st: &lt;b&gt;Ada&lt;/b&gt;</p><p>Entries: 1</p>",
        "<p>The twist: Twist</p>",
    ]
    assert len(set(column("id"))) == 3
    assert all(column("updated"))
    assert feed.find("entry/link", ATOM).get("href") == settings.SITE_URL + second.url("round")
    assert contest.url("feed") in client.get(contest.get_absolute_url()).text


def test_an_empty_feed_is_as_old_as_its_contest(client, contest):
    feed = ElementTree.fromstring(client.get(contest.url("feed")).content)
    assert feed.findtext("updated", namespaces=ATOM) == contest.created_at.isoformat()


@pytest.mark.parametrize("visibility", ["unlisted", "private"])
def test_other_contests_have_none(organiser, organiser_client, visibility):
    contest = make_contest(organiser, visibility=visibility, admission="join_code")
    assert organiser_client.get(contest.url("feed")).status_code == 404
    assert "feed.atom" not in organiser_client.get(contest.get_absolute_url()).text
