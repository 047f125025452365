"""What must hold after every fault."""

from datetime import datetime

import numpy as np

from engine.presets import preset
from engine.standings import score_field
from tests.stack.faults.traffic import PRESET


def assert_stored_once(site, route, acknowledged):
    """The round holds exactly these entries, and no guest's came after it closed."""
    stored = site.listed(f"{route}entries/")
    assert sorted((e["name"], e["allocation"], e["revision"]) for e in stored) == sorted(
        (name, allocation, 1) for name, allocation in acknowledged.items()
    )
    ends = site.db.times_of("round.closed", route)
    if deadline := site.api("GET", route)["closes_at"]:
        ends.append(datetime.fromisoformat(deadline))
    times = [datetime.fromisoformat(e["stored_at"]) for e in stored if e["source"] == "guest"]
    assert [time for time in times if any(time > end for end in ends)] == []
    return stored


def assert_no_results(site, route):
    """Not even the organiser sees any standings."""
    assert site.api("GET", route)["state"] == "closed"
    site.api("GET", f"{route}leaderboard/", 409)


def assert_sound(site, route, acknowledged, without=()):
    """Each entry is there once, and the one set of standings is what the engine gives for them."""
    entries = [e for e in assert_stored_once(site, route, acknowledged) if e["id"] not in without]
    right = score_field(np.array([e["allocation"] for e in entries]), preset(PRESET))
    tally = right.tally
    columns = (right.ranks, tally.wins, tally.ties, tally.losses, tally.mean_points)
    keys = ("id", "rank", "wins", "ties", "losses", "mean_points")
    assert [[line[key] for key in keys] for line in site.listed(f"{route}leaderboard/")] == [
        [entries[row]["id"], *(column[row] for column in columns)] for row in right.order
    ]
    assert site.db.count("contest_resultset", route) == 1
    assert site.db.value("SELECT count(*) FROM contest_job WHERE kind = 'shard'") == 0


def assert_finishes(site, job_id):
    job = site.finished(job_id)
    assert (job["state"], job["progress"]) == ("done", 1), job
    return job["result"]


def close_and_check(site, route, acknowledged):
    site.api("POST", f"{route}close/")
    site.score(route)
    assert_sound(site, route, acknowledged)
