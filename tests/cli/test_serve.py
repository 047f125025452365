"""The embedded set-up, as real processes: the web server, the Celery worker and the sweep."""

import json
import re
import signal
import socket
import sqlite3
import time
from contextlib import ExitStack, closing
from datetime import UTC, datetime, timedelta
from http.client import HTTPConnection
from urllib.parse import urlsplit

import pytest
import requests

from tests.stack.faults.traffic import call
from tests.stack.guests import Visitor
from tests.stack.servers import free_port
from tests.support.factories import EVEN, SLOPE
from tests.support.reference_data import EXPECTED, riddler_dir
from tests.support.sites import Site, records, wait_for

pytestmark = pytest.mark.slow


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
    # A busy machine may find a near deadline already past, and refuse it.
    wait_for(
        lambda: call(site, route, method="PATCH", json={"closes_at": soon(1)}).ok, "a deadline"
    )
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


def test_a_large_body_is_refused_unread_unless_it_is_an_import(site):
    route = f"/api/v1/{site.new_round()}"
    head = f"POST {route}open/ HTTP/1.1\r\nHost: localhost\r\nContent-Length: 400000000"
    with socket.create_connection(("127.0.0.1", urlsplit(site.url).port), timeout=60) as connection:
        connection.sendall(f"{head}\r\n\r\n".encode())
        assert b" 413 " in connection.recv(4096)
    # With no token, the route's own refusal shows that the body got through.
    assert requests.post(f"{site.url}{route}imports/", bytes(20_000_000)).status_code == 401


@pytest.mark.parametrize(
    ("route", "length", "words"),
    [
        ("/api/v1/rules/fight/", 17_000_000, "over 2,621,440 bytes"),
        ("/api/v2/", 17_000_000, "over 2,621,440 bytes"),
        ("/api/v1/challenges/", 600_000_000, "over 500,000,000 bytes"),
    ],
)
def test_a_body_that_is_refused_unread_gets_the_apis_error(site, route, length, words):
    with closing(HTTPConnection("127.0.0.1", urlsplit(site.url).port, timeout=60)) as connection:
        connection.request("POST", route, headers={"Content-Length": str(length)})
        answer = connection.getresponse()
        body = json.load(answer)
    assert (answer.status, answer.headers["Content-Type"]) == (413, "application/json")
    assert (body["code"], body["fields"]) == ("too_large", {})
    assert words in body["detail"]


def test_a_chunked_body_is_read_up_to_the_same_limit(site):
    def send(padding):
        chunks = iter([b'{"rules": {"soldiers": 50}', b" " * padding, b"}"])
        headers = {"Content-Type": "application/json"}
        return requests.post(f"{site.url}/api/v1/rules/check/", chunks, headers=headers)

    assert send(500_000).json() == send(1).json()
    assert (send(1).status_code, send(3_000_000).status_code) == (200, 413)


def test_a_write_that_waited_gives_up_its_connection_and_is_still_stored(site):
    route = f"/api/v1/{site.new_round()}"
    site.api("POST", f"{route.removeprefix('/api/v1/')}open/")
    entry = json.dumps({"name": "Ann", "allocation": SLOPE})
    with (
        closing(HTTPConnection("127.0.0.1", urlsplit(site.url).port, timeout=60)) as phone,
        closing(sqlite3.connect(site.folder / "data/blotto.sqlite3", timeout=60)) as other_writer,
    ):
        phone.request("GET", "/healthz")
        with phone.getresponse() as answer:
            assert (answer.read() != b"", answer.will_close) == (True, False)
        other_writer.execute("BEGIN IMMEDIATE")
        phone.request("POST", f"{route}guest-entries/", entry, {"Content-Type": "application/json"})
        time.sleep(2)
        other_writer.rollback()
        answer = phone.getresponse()
        assert (answer.status, answer.will_close) == (201, True)


def test_proxy_headers_mean_nothing_by_default(site):
    url = f"{site.url}/api/v1/contests/demo/rounds/?page_size=1"
    page = requests.get(url, headers={"X-Forwarded-Proto": "https"}).json()
    assert page["next"].startswith(site.url)
    assert requests.get(f"{site.url}/readyz").ok


def test_in_production_it_trusts_its_proxy_and_logs_no_password(tmp_path):
    with Site(tmp_path, BLOTTO_URL="https://localhost", BLOTTO_PROXY_COUNT="1") as public:
        port = free_port()
        log = public.serve("--port", str(port)).log
        assert public.password is None
        assert "blotto changepassword admin" in log
        for scheme, status in (("https", 200), ("http", 301)):
            headers = {"X-Forwarded-Proto": scheme}
            home = requests.get(f"http://127.0.0.1:{port}/", headers=headers, allow_redirects=False)
            assert home.status_code == status
        # A proxy replaces only the header that is spelt with hyphens.
        headers = {"X_Forwarded_Proto": "https"}
        home = requests.get(f"http://127.0.0.1:{port}/", headers=headers, allow_redirects=False)
        assert home.status_code == 301


@pytest.mark.parametrize("limit", ["-Sn 256", "-n 256"])
def test_sixty_browsers_are_served_under_a_low_limit_on_open_files(tmp_path, limit):
    """A soft limit is raised. Under a hard one, no connection is left idle."""
    program = ["sh", "-c", f'ulimit {limit} && exec "$@"', "sh", *Site(tmp_path).program]
    with Site(tmp_path, program=program) as site, ExitStack() as browsers:
        server = site.serve()
        for number in range(60 * 6):
            visitor = browsers.enter_context(closing(Visitor(site.url)))
            visitor.connection.timeout = 60  # Less than an idle connection is kept for.
            assert visitor.send("/static/icon.svg" if number % 6 else "/")[0] == 200
        assert "Too many open files" not in server.log
        assert ("connections are not reused" in server.log) == (limit == "-n 256")
