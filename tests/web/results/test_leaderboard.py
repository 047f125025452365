import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from tests.support.factories import api_url, make_round
from tests.support.pages import soup, text


@pytest.fixture
def url(contest):
    return make_round(contest, "published", field="clean").get_absolute_url()


def test_it_shows_shared_ranks_records_and_charts(client, url):
    page = client.get(url)
    assert text(page, "td.rank") == "1 2 3 3 5 5 7 8"
    assert text(page, "td.record").startswith("7-0-0 5-0-2")
    assert text(page, "tbody tr:first-child svg text") == "0 0 0 14 20 2 2 2 33 27"


def test_rationales_stay_text(client, url):
    page = client.get(url, {"search": "<b>7"})
    assert "<b>7 to 10</b> & nothing else" in text(page, ".rationale")
    assert not soup(page).select("main b")


@pytest.mark.parametrize(
    ("search", "names"),
    [("even", "Even Even too"), ("SCOUTS four", "Zoë"), ("zebra%", ""), ("zebra\0'\"", "")],
)
def test_search_covers_names_and_rationales(client, url, search, names):
    assert text(client.get(url, {"search": search}), ".who > a") == names


def test_pages_cover_every_entry_once_and_keep_the_search(client, contest):
    url = make_round(contest, "published", field=120).get_absolute_url()
    for query in ("", "?search=plan"):
        seen = []
        while True:
            page = soup(client.get(url + query))
            seen += [link["href"] for link in page.select(".who > a")]
            if not (following := page.select_one("[rel=next]")):
                break
            assert ("search" in following["href"]) == ("search" in query)
            query = following["href"]
        assert len(seen) == len(set(seen)) == 120


def test_query_counts_do_not_grow_with_the_field(organiser_client, contest):
    def counts(size):
        round_ = make_round(contest, "published", field=size)
        pages = [round_.url(name) for name in ("round", "entries", "manage", "round-log")]
        pages += [api_url(round_, "leaderboard/"), api_url(round_, "entries/")]
        for page in [*pages, contest.get_absolute_url(), "/"]:
            with CaptureQueriesContext(connection) as queries:
                assert organiser_client.get(page).status_code == 200
            yield len(queries)

    assert list(counts(3)) == list(counts(60))
