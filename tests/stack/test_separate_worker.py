import time

from tests.reference_data import EXPECTED, INPUTS
from tests.sites import records
from tests.stack.production import Production


def test_a_round_is_scored_through_redis_by_another_process(tmp_path, postgres, redis):
    with Production(tmp_path, postgres, redis, workers=0, beat=False) as site:
        site.web.restart()
        route = site.new_round()
        site.api("POST", f"{route}imports/", files={"file": (INPUTS / "clean.csv").read_bytes()})
        site.api("POST", f"{route}close/")
        job_id = site.api("POST", f"{route}score/", 202)["job"]
        time.sleep(0.5)
        assert site.api("GET", f"jobs/{job_id}/")["state"] == "queued"

        # No scheduler is running, so only the message waiting in Redis can start the job.
        worker = site.new_worker()
        worker.start()
        assert site.finished(job_id)["state"] == "done"
        site.api("POST", f"{route}publish/")
        assert records(site.leaderboard(route)) == EXPECTED["clean_csv_standings"]
        assert worker.stop() == 0
