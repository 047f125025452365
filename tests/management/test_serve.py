"""The embedded set-up, as a real process: waitress, the Celery worker and the sweep."""

import re
import signal
from datetime import UTC, datetime, timedelta

import requests

from tests.factories import EVEN, SLOPE
from tests.reference_data import EXPECTED, riddler_dir
from tests.sites import Site, records, wait_for


def test_the_demo_has_a_labelled_published_round_and_an_open_one(site):
    rounds = site.api("GET", "contests/demo/rounds/")["results"]
    assert [round_["state"] for round_ in rounds] == ["published", "open"]
    standings = site.leaderboard("contests/demo/rounds/warm-up/")
    assert len(standings) == 400
    assert all(row["labels"] == ["generated"] and row["rationale"] for row in standings)
    assert requests.get(f"{site.url}/healthz").text == "ok\n"


def test_the_second_riddler_file_comes_out_in_its_own_order(site):
    route = site.host_history(riddler_dir() / "castle-solutions-2.csv", preset="riddler-open")
    standings = site.leaderboard(route)
    entries = site.api("GET", f"{route}entries/?page_size=1000")["results"]
    rows = {entry["id"]: entry["row"] for entry in entries}
    assert [rows[standing["id"]] for standing in standings] == list(range(2, 934))
    assert records(standings[:5]) == EXPECTED["rounds"][-1]["top_five"]
    assert records(standings)[0]["wins_ties_losses"] == [751, 5, 175]


def test_a_scheduled_round_opens_closes_scores_and_publishes_itself(site):
    def soon(seconds):
        return (datetime.now(UTC) + timedelta(seconds=seconds)).isoformat()

    route = site.new_round(opens_at=soon(0.5), closes_at=soon(3600), auto_publish=True)
    wait_for(lambda: site.api("GET", route)["state"] == "open", "the round to open")
    site.api("PUT", f"{route}my-entry/", 201, json={"allocation": SLOPE})
    site.api("POST", f"{route}imports/", json={"entries": [{"allocation": EVEN}]})
    site.api("PATCH", route, json={"closes_at": soon(3)})
    wait_for(lambda: site.api("GET", route)["state"] == "published", "publication")
    assert [row["allocation"] for row in site.leaderboard(route)] == [SLOPE, EVEN]


def test_a_second_server_on_the_same_data_is_refused(site):
    done = site.run("serve", "--port", "0", check=False)
    assert done.returncode == 1
    assert "Another `blotto serve` is using" in done.stderr


def test_a_token_is_printed_alone_and_only_for_a_real_user(site):
    assert re.fullmatch(r"\w{64}", site.token)
    done = site.run("token", "nobody", check=False)
    assert (done.stdout, done.stderr) == ("", "Error: There is no active user called “nobody”.\n")


def test_only_the_first_run_makes_an_account_and_its_password_is_random(tmp_path, site):
    with Site(tmp_path) as fresh:
        assert "Run `blotto serve`" in fresh.run("token", "admin", check=False).stderr
        taken = site.url.rpartition(":")[2]
        assert "Cannot listen" in fresh.run("serve", "--port", taken, check=False).stderr

        first = fresh.serve()
        assert fresh.password not in (None, site.password)
        route = fresh.new_round()
        assert first.stop(signal.SIGINT) == 0
        assert "Traceback" not in first.log

        assert "password" not in fresh.serve().log
        assert fresh.api("GET", route)["state"] == "draft"
