"""The schedule, search and mail, with PostgreSQL, Redis, `web`, `worker` and `beat`."""

from contextlib import closing
from datetime import UTC, datetime, timedelta

import pytest

from tests.stack.faults.databases import PostgresDatabase
from tests.stack.guests import Guest
from tests.stack.production import Production
from tests.support.mail_server import mail_server
from tests.support.sites import wait_for

pytestmark = pytest.mark.slow


def test_a_round_opens_publishes_mails_and_can_be_searched_by_itself(tmp_path, postgres, redis):
    with (
        mail_server() as mail,
        Production(tmp_path, postgres, redis, EMAIL_URL=f"smtp://127.0.0.1:{mail.port}") as site,
    ):
        db, now = PostgresDatabase(site.env["DATABASE_URL"]), datetime.now(UTC)
        route = site.new_round(
            opens_at=(now + timedelta(seconds=2)).isoformat(),
            closes_at=(now + timedelta(days=1)).isoformat(),
            auto_publish=True,
        )
        wait_for(lambda: site.api("GET", route)["state"] == "open", "the round to open")
        for name, address in [("Émile", "e@example.org"), ("Привет", "p@example.org")]:
            with closing(Guest(site.url, route, name)) as guest:
                guest.load_form()
                guest.form["email"] = address
                assert guest.submit()[0] == 302
        wait_for(lambda: len(mail.received) == 2, "the receipts")

        mail.replies["RCPT", "e@example.org"] = [451]
        db.bring_deadline_to_now(route)
        resting = "SELECT id FROM contest_job WHERE kind = 'mail-results' AND not_before > now()"
        [(job,)] = wait_for(lambda: db.rows(resting), "a mail to be deferred")
        db.rows("UPDATE contest_job SET not_before = NULL")
        assert site.finished(job)["result"] == {"sent": 2, "refused": 0}
        results = sorted(address for address, subject in mail.received if subject == "Results")
        assert results == ["e@example.org", "p@example.org"]

        wait_for(lambda: not db.count("entry_search_queue", route), "the search index")
        for words, name in [("emile", "Émile"), ("ПРИВ", "Привет")]:
            found = site.api("GET", f"{route}leaderboard/", params={"search": words})["results"]
            assert [row["name"] for row in found] == [name]
