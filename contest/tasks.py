from django.db import connections

from contest.celery import RUN_JOB, app
from contest.domain.jobs import runner


@app.task(name=RUN_JOB)
def run_job(job_id: str) -> None:
    try:
        runner.work(job_id)
    finally:
        connections.close_all()
