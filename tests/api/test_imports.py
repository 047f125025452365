import io

import pytest

from contest.models import Entry
from tests.factories import EVEN, SLOPE, advance, api_url, make_round
from tests.reference_data import INPUTS


@pytest.fixture
def round_(contest):
    return make_round(contest)


@pytest.fixture
def send(organiser_api, round_):
    def post(name, **flags):
        file = io.BytesIO((INPUTS / name).read_bytes())
        return organiser_api.post(
            api_url(round_, "imports/"), {"file": file, **flags}, format="multipart"
        )

    return post


def test_an_illegal_row_stops_everything_and_each_has_a_reason(send):
    response = send("eight-bad-rows.csv")
    assert (response.status_code, response.json()["imported"]) == (400, 0)
    rejected = response.json()["rejected"]
    assert [rejection["row"] for rejection in rejected] == list(range(10, 18))
    assert "Castle 1 is −809; soldiers cannot be negative" in rejected[0]["reason"]
    assert not Entry.objects.exists()


def test_skip_invalid_stores_the_rest(send):
    answer = send("eight-bad-rows.csv", skip_invalid="true").json()
    assert (answer["imported"], len(answer["rejected"]), Entry.objects.count()) == (8, 8, 8)


def test_a_dry_run_counts_but_stores_nothing(send):
    assert send("clean.csv", dry_run="true").json()["imported"] == 8
    assert not Entry.objects.exists()
    assert send("clean.csv").status_code == 201


@pytest.mark.parametrize("again", ["clean.csv", "excel-europe.csv"])
def test_the_same_entries_again_add_nothing_but_twins_within_a_file_count(send, again):
    assert [send(name).json()["imported"] for name in ("clean.csv", again)] == [8, 0]
    assert [entry.plan for entry in Entry.objects.all()].count(EVEN) == 2


def test_json_entries_count_rows_from_one(organiser_api, round_):
    entries = [{"name": "A\0", "allocation": SLOPE, "rationale": "Why"}, {"allocation": [1]}]
    body = {"entries": entries, "skip_invalid": True}
    answer = organiser_api.post(api_url(round_, "imports/"), body).json()
    assert (answer["imported"], answer["rejected"][0]["row"]) == (1, 2)
    assert Entry.objects.get().rationale == "Why"


def test_a_request_with_no_entries_is_a_400_with_rejected(organiser_api, round_):
    response = organiser_api.post(api_url(round_, "imports/"), {})
    assert (response.status_code, response.json()["rejected"]) == (400, [])


def test_imports_end_at_publication(send, round_):
    advance(round_, "published")
    assert send("clean.csv").status_code == 409
