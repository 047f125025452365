from tests.support.factories import EVEN, SLOPE, advance, api_of, api_url, enter, make_round


def test_my_entry_is_made_then_revised_until_the_close(contest, entrant):
    round_, api = make_round(contest, "open"), api_of(entrant)
    url = api_url(round_, "my-entry/")
    assert api.get(url).status_code == 404
    made = api.put(url, {"allocation": SLOPE, "rationale": "Two per point."})
    assert (made.status_code, made.json()["name"]) == (201, "entrant")
    api.put(url, {"allocation": SLOPE, "name": "Ann"})
    revised = api.put(url, {"allocation": EVEN}).json()
    assert (revised["id"], revised["name"], revised["revision"]) == (made.json()["id"], "Ann", 3)

    illegal = api.put(url, {"allocation": [*EVEN[:9], 6]})
    assert (illegal.status_code, illegal.json()["detail"]) == (400, "4 soldiers are left to place")
    advance(round_, "closed")
    assert api.put(url, {"allocation": SLOPE}).status_code == 409
    assert api.get(url).json()["allocation"] == EVEN


def test_before_publication_an_entrant_lists_only_their_own(contest, entrant, organiser):
    round_ = make_round(contest, "open", field="clean")
    enter(round_, entrant)

    def counts():
        url = api_url(round_, "entries/")
        return [api_of(user).get(url).json()["count"] for user in (None, entrant, organiser)]

    advance(round_, "scored")
    assert counts() == [0, 1, 9]
    advance(round_, "published")
    assert counts() == [9, 9, 9]


def test_the_leaderboard_pages_up_to_a_thousand_rows(client, contest):
    round_ = make_round(contest, "published", field=1_005)
    first = client.get(api_url(round_, "leaderboard/?page_size=5000")).json()
    last = client.get(first["next"]).json()
    assert (first["count"], len(first["results"]), len(last["results"])) == (1_005, 1_000, 5)
    assert last["next"] is None
    keys = {
        "rank",
        "id",
        "name",
        "allocation",
        "rationale",
        "wins",
        "ties",
        "losses",
        "mean_points",
    }
    assert set(first["results"][0]) >= keys
