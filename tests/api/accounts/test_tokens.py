from rest_framework.test import APIClient

from contest.domain.accounts import tokens
from tests.support.factories import api_of

TOKENS = "/api/v1/tokens/"


def test_a_token_works_until_its_owner_revokes_it(organiser_api, entrant):
    new = organiser_api.post(TOKENS).json()
    holder = APIClient(HTTP_AUTHORIZATION=f"Token {new['token']}")
    listed = holder.get(TOKENS)
    assert listed.json()["results"][0]["id"] == new["id"]
    assert new["token"] not in listed.text
    assert api_of(entrant).delete(f"{TOKENS}{new['id']}/").status_code == 404
    assert organiser_api.delete(f"{TOKENS}{new['id']}/").status_code == 204
    assert holder.get(TOKENS).status_code == APIClient().get(TOKENS).status_code == 401


def test_tokens_are_limited(organiser_api, monkeypatch):
    monkeypatch.setattr(tokens, "MAX_TOKENS", 2)
    assert [organiser_api.post(TOKENS).status_code for _ in range(2)] == [201, 409]
