from tests.support.factories import advance, api_url, make_round, run_queued_jobs


def test_an_entry_and_its_battles(client, contest):
    round_ = make_round(contest, "published", field="clean")
    best, *_, worst = round_.results.standings.all()
    url = api_url(round_, f"entries/{worst.entry_id}/")
    debrief = client.get(url + "debrief/").json()
    assert (debrief["standing"]["rank"], debrief["entries"], debrief["percentile"]) == (8, 8, 0)
    assert debrief["review"]["moves_considered"]["exhaustive"]
    move, allocation = debrief["review"]["best_move"], debrief["standing"]["allocation"]
    allocation[move["from_castle"]] -= move["soldiers"]
    allocation[move["to_castle"]] += move["soldiers"]
    assert (move["allocation"], move["wins"] > worst.wins) == (allocation, True)

    lost = client.get(url + "battles/?result=lost&page_size=1").json()
    first = lost["results"][0]
    assert (lost["count"], first["opponent"]["id"]) == (worst.losses, best.entry_id)
    battle = client.get(f"{url}battles/{best.entry_id}/").json()
    assert (battle["result"], battle["my_points"]) == ("lost", first["my_points"])
    assert client.get(url + "battles/?result=drawn").json()["fields"].keys() == {"result"}


def test_everything_is_sealed_until_publication(client, organiser_api, contest):
    round_ = make_round(contest, "scored", field="clean")
    a, b = (entry.pk for entry in round_.entries.all()[:2])
    story = api_url(round_, "story/")
    assert organiser_api.get(story).status_code == 202
    run_queued_jobs()
    routes = ["story/", *(f"entries/{a}/{end}/" for end in ("debrief", "battles", f"battles/{b}"))]
    urls = [api_url(round_, route) for route in routes]
    urls += [round_.url("story"), round_.url("story-chart", "field"), round_.url("entry-chart", a)]
    urls += [round_.url("entry-battles", a), round_.url("entry-battle", a, b)]
    assert {client.get(url).status_code for url in urls} == {403}
    assert {organiser_api.get(url).status_code for url in urls[:4]} == {200}
    advance(round_, "published")
    assert {client.get(url).status_code for url in urls} == {200}
    assert client.get(story).json()["popular"][0]["allocation"] == [10] * 10
