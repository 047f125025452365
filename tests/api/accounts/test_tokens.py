from django.utils import timezone
from rest_framework.test import APIClient

from contest.domain.accounts import tokens
from contest.models import TokenDetails
from tests.support.factories import api_of
from tests.support.pages import text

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


def test_a_token_has_a_name_a_last_use_and_an_expiry(organiser_api, organiser_client):
    options = {"name": "Weekly <script>", "expires_at": "2999-01-01T00:00:00Z"}
    new = organiser_api.post(TOKENS, options).json()
    listed = organiser_api.get(TOKENS).json()["results"][0]
    assert listed.items() >= (options | {"last_used_at": None}).items()
    holder = APIClient(HTTP_AUTHORIZATION=f"Token {new['token']}")
    assert holder.get(TOKENS).json()["results"][0]["last_used_at"]

    TokenDetails.objects.filter(name=options["name"]).update(expires_at=timezone.now())
    refusal = holder.get(TOKENS)
    assert refusal.status_code == 401
    assert "This token expired" in refusal.text
    shown = text(organiser_client.get("/account/tokens/"), ".events li:first-child")
    assert all(words in shown for words in ("Weekly <script>", "Last used", "Expired"))
    assert organiser_api.post(TOKENS, {"expires_at": "2001-01-01T00:00:00Z"}).status_code == 400


def test_a_token_from_before_names_still_works(organiser_api):
    TokenDetails.objects.all().delete()
    [listed] = organiser_api.get(TOKENS).json()["results"]
    assert (listed["name"], listed["expires_at"]) == ("", None)
    assert listed["last_used_at"]
