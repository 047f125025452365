import pytest

from tests.support.factories import api_of, api_url, make_round, run_queued_jobs


def test_creating_a_contest_needs_a_token_and_a_free_slug(organiser_api):
    club = {"slug": "club", "title": "Club"}
    assert api_of(None).post("/api/v1/contests/", club).status_code == 401
    assert organiser_api.post("/api/v1/contests/", club).status_code == 201
    again = organiser_api.post("/api/v1/contests/", club)
    assert (again.status_code, list(again.json()["fields"])) == (400, ["slug"])


@pytest.mark.parametrize("token", ["wrong", "caf\xe9", "a\0b"])
def test_a_bad_token_is_401(client, db, token):
    response = client.get("/api/v1/contests/", headers={"Authorization": f"Token {token}"})
    assert response.status_code == 401


def test_a_new_round_is_a_draft_with_its_rules_and_times(organiser_api, contest):
    sent = {"slug": "a", "title": "A", "rules": {"soldiers": 50}, "time_zone": "Asia/Tokyo"}
    times = {"opens_at": "2099-01-01T09:00", "closes_at": "2099-01-02T09:00+01:00"}
    response = organiser_api.post(f"/api/v1/contests/{contest.slug}/rounds/", sent | times)
    made = response.json()
    assert (response.status_code, made["state"], made["rules"]["soldiers"]) == (201, "draft", 50)
    assert (made["opens_at"], made["closes_at"]) == ("2099-01-01T00:00:00Z", "2099-01-02T08:00:00Z")


@pytest.mark.parametrize(
    ("body", "field", "message"),
    [
        ({"rules": {"soldier": 5}}, "rules", "did you mean soldiers?"),
        ({"rules": []}, "rules", "JSON object"),
        ({"preset": "riddler", "rules": {}}, "rules", "not both"),
        ({"preset": "chess"}, "preset", "not a valid choice"),
        ({"slug": "a b"}, "slug", "valid"),
        ({"closes_at": "0001-01-01T00:00+05:00"}, "closes_at", "year"),
    ],
)
def test_a_bad_round_names_the_field(organiser_api, contest, body, field, message):
    url = f"/api/v1/contests/{contest.slug}/rounds/"
    response = organiser_api.post(url, {"slug": "a", "title": "A"} | body)
    assert (response.status_code, response.json()["code"]) == (400, "invalid")
    assert message in response.json()["fields"][field][0]


@pytest.mark.parametrize(
    ("state", "answers"),
    [
        ("draft", [200, 200, 409, 409]),
        ("open", [200, 200, 409, 409]),
        ("closed", [409, 200, 202, 409]),
        ("scored", [409, 409, 202, 200]),
        ("published", [409, 409, 409, 200]),
    ],
)
def test_each_action_in_each_state(organiser_api, contest, state, answers):
    actions = ["open/", "close/", "score/", "publish/"]
    urls = [api_url(make_round(contest, state), action) for action in actions]
    assert [organiser_api.post(url).status_code for url in urls] == answers


def test_a_job_reports_its_state(organiser_api, contest):
    started = organiser_api.post(api_url(make_round(contest, "closed", field="clean"), "score/"))
    url = f"/api/v1/jobs/{started.json()['job']}/"
    waiting = {"state": "queued", "progress": 0, "result": None, "error": None}
    assert organiser_api.get(url).json().items() >= waiting.items()
    run_queued_jobs()
    job = organiser_api.get(url).json()
    assert (job["state"], job["progress"], job["result"]["entries"]) == ("done", 1, 8)


@pytest.mark.parametrize(
    ("body", "status"),
    [("{", 400), ("[]", 400), ("[" * 100_000, 400), (" " * 3_000_000, 413)],
    ids=["broken", "list", "deep", "large"],
)
def test_unreadable_bodies_get_the_one_error_shape(organiser_api, body, status):
    response = organiser_api.post("/api/v1/contests/", body, content_type="application/json")
    assert (response.status_code, set(response.json())) == (status, {"code", "detail", "fields"})


def test_the_schema_is_served(client, db):
    schema = client.get("/api/v1/schema/", headers={"Accept": "application/json"}).json()
    assert "/api/v1/contests/{contest}/rounds/{round}/imports/" in schema["paths"]
