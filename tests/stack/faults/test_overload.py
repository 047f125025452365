"""Readers, stalled senders, locks and a full disk: an entry gets through, or hears why not."""

import resource
import socket
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import ExitStack, closing, contextmanager
from http.client import HTTPConnection
from urllib.parse import urlsplit

import pytest
import requests

from contest.http.lanes import COSTLY
from tests.stack.guests import Guest
from tests.support.reference_data import INPUTS

pytestmark = pytest.mark.slow


def open_round(site):
    route = site.new_round()
    site.api("POST", f"{route}open/")
    return route


def enter(site, route, name="Ann"):
    with closing(Guest(site.url, route, name)) as guest:
        guest.load_form()
        return guest.submit()


@contextmanager
def asking(site, path, count):
    """So many requests, all sent before any answer is read."""
    with ExitStack() as stack:
        netloc = urlsplit(site.url).netloc
        crowd = [HTTPConnection(netloc, timeout=90) for _ in range(count)]
        for connection in crowd:
            stack.callback(connection.close)
            connection.request("GET", path)
        yield crowd


def test_a_class_of_300_reads_its_results_at_once(either):
    route = either.host_history(INPUTS / "clean.csv")
    entry = either.listed(f"{route}entries/")[0]["id"]
    with asking(either, f"/{route}entries/{entry}/", 300) as crowd:
        assert {connection.getresponse().status for connection in crowd} == {200}


def test_searches_that_hang_fill_only_their_own_lane(production):
    published, route = production.host_history(INPUTS / "clean.csv"), open_round(production)
    more_than_fit = 2 * (COSTLY["searches"].room + 1) + 5  # There are two processes.
    with ThreadPoolExecutor(more_than_fit) as pool, production.db.connect() as holder:
        with holder.transaction():
            holder.execute("LOCK entry_search")
            address = f"{production.url}/api/v1/{published}leaderboard/?search=a"
            crowd = [pool.submit(requests.get, address, timeout=90) for _ in range(more_than_fit)]
            refused = next(as_completed(crowd)).result()
            assert (refused.status_code, refused.headers["Retry-After"]) == (503, "5")
            assert refused.json()["detail"].startswith("Too many people")
            assert enter(production, route)[0] == 302
            assert requests.get(f"{production.url}/{published}leaderboard/").ok
        assert {answer.result().status_code for answer in crowd} == {200, 503}


@pytest.mark.parametrize("length", [2_000, 2_000_000, 15_000_000])
def test_half_sent_posts_keep_no_entry_out(either, length):
    route, address = open_round(either), urlsplit(either.url)
    head = f"POST /api/v1/{route}imports/ HTTP/1.1\r\nHost: localhost\r\n"
    head += f"Authorization: Token {either.token}\r\nContent-Type: application/json\r\n"
    with ExitStack() as stack:
        # For the smallest, more than two processes will wait for.
        for _ in range(450 if length == 2_000 else 40):
            stalled = stack.enter_context(
                socket.create_connection((address.hostname, address.port))
            )
            stalled.sendall(f"{head}Content-Length: {length}\r\n\r\n{{".encode())
        assert requests.get(f"{either.url}/healthz", timeout=30).ok
        assert enter(either, route)[0] == 302


def test_a_request_gives_up_on_a_lock_and_says_so(production):
    route = open_round(production)
    with production.db.holding(route):
        status, page = enter(production, route)
    assert (status, "The database is too busy" in page) == (503, True)
    assert enter(production, route)[0] == 302
    assert production.db.count("contest_entry", route) == 1


def test_a_full_disk_under_postgresql_is_named(production):
    route = open_round(production)
    with production.db.refusing("contest_entry"):
        status, page = enter(production, route)
    assert (status, "disk is full" in page) == (503, True)


def test_a_disk_that_takes_nothing_is_named_and_the_site_recovers(embedded):
    route, scored = open_round(embedded), open_round(embedded)
    enter(embedded, scored), enter(embedded, scored, "Bob")
    embedded.api("POST", f"{scored}close/")
    with embedded.db.putting_off_jobs():
        job = embedded.api("POST", f"{scored}score/", 202)["job"]
    server = embedded.web.process.popen.pid
    usual = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.prlimit(server, resource.RLIMIT_FSIZE, (0, usual[1]))
    try:
        embedded.db.rows("UPDATE contest_job SET not_before = NULL")
        status, page = enter(embedded, route)
        assert (status, "cannot write to its disk" in page) == (503, True)
        assert embedded.api("POST", f"{route}close/", 503)["code"] == "unavailable"
        ready = requests.get(f"{embedded.url}/readyz")
        assert (ready.status_code, ready.json()["disk"]) == (503, False)
        assert "disk is full" in embedded.api("GET", f"jobs/{job}/")["stage"]
    finally:
        resource.prlimit(server, resource.RLIMIT_FSIZE, usual)
    assert enter(embedded, route)[0] == 302
    assert embedded.finished(job)["state"] == "done"
