import io
import json
import re
from datetime import UTC, datetime

import pytest
from django.core.management import call_command
from django.urls import get_resolver

from tests.support.factories import api_url, make_round


@pytest.fixture(scope="module")
def schema():
    out = io.StringIO()
    call_command("spectacular", validate=True, fail_on_warn=True, format="openapi-json", stdout=out)
    return json.loads(out.getvalue())


def test_the_schema_validates_and_every_operation_has_a_tag_and_errors(schema):
    tags = set()
    for path, methods in schema["paths"].items():
        for operation in methods.values():
            tags.update(operation["tags"])
            error = operation["responses"]["500"]["content"]["application/json"]["schema"]
            assert error == {"$ref": "#/components/schemas/Error"}, path
    assert tags == {tag["name"] for tag in schema["tags"]}


def test_the_served_schema_is_that_one(schema, client):
    assert client.get("/api/v1/schema/", headers={"Accept": "text/html"}).json() == schema


def test_every_route_has_a_name_of_its_own():
    def names(patterns):
        for each in patterns:
            yield from names(each.url_patterns) if hasattr(each, "url_patterns") else [each.name]

    found = list(names(get_resolver("contest.api.urls").url_patterns))
    assert len(found) == len(set(found) - {None})


def test_the_footer_leads_to_docs_under_the_sites_own_policy(db, client):
    home, docs = client.get("/"), client.get("/api/v1/docs/")
    assert 'href="/api/v1/docs/"' in home.text
    assert docs["Content-Security-Policy"] == home["Content-Security-Policy"]
    for asset in re.findall(r'(?:src|stylesheet" href)="([^"]+)"', docs.text):
        assert asset.startswith("/static/")
        assert client.head(asset).status_code == 200


def test_the_deadline_comes_as_a_calendar(client, contest):
    round_ = make_round(contest, "open", closes_at=datetime(2200, 1, 2, tzinfo=UTC))
    answer = client.get(api_url(round_, "deadline.ics"), headers={"Accept": "text/calendar"})
    assert "DTSTART:22000102T000000Z" in answer.text
