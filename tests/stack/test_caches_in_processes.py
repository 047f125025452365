"""Each web process has its own pages, and none serves one that another process has outdated."""

import pytest
import requests

from tests.support.factories import EVEN, SLOPE
from tests.support.sites import Site


@pytest.mark.slow
def test_a_change_through_one_process_outdates_the_caches_of_another(tmp_path):
    with Site(tmp_path) as first, Site(tmp_path / "second") as second:
        first.serve()
        route = first.new_round()
        entries = [{"name": "Rudename", "allocation": SLOPE}, {"name": "B", "allocation": EVEN}]
        first.api("POST", f"{route}imports/", 201, json={"entries": entries})
        first.api("POST", f"{route}close/")
        first.score(route)
        first.api("POST", f"{route}publish/")
        # A data directory of its own, on the same database.
        second.folder.mkdir()
        second.env["DATABASE_URL"] = f"sqlite:///{tmp_path / 'data' / 'blotto.sqlite3'}"
        second.serve()
        pages = ("", "embed/", "exports/leaderboard.csv")
        addresses = [f"{site.url}/{route}{page}" for site in (first, second) for page in pages]

        warm = [requests.get(address) for address in addresses * 2]
        assert all("Rudename" in page.text for page in warm)
        winner = first.leaderboard(route)[0]["id"]
        first.api("PUT", f"{route}entries/{winner}/name/", json={"hidden": True})
        for address, old in zip(addresses, warm, strict=False):
            page = requests.get(address, headers={"If-None-Match": old.headers.get("ETag")})
            assert page.status_code == 200
            assert "Rudename" not in page.text

        private = {"visibility": "private", "admission": "roster"}
        first.api("PATCH", route.partition("rounds/")[0], json=private)
        assert {requests.get(address).status_code for address in addresses} == {404}
