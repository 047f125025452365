import shutil

import pytest

from tests.stack.servers import Postgres, Redis, postgres_programs
from tests.support.needs import lacking


@pytest.fixture(scope="session")
def postgres():
    if postgres_programs() is None:
        lacking("PostgreSQL's server programs are not installed")
    with Postgres() as server:
        yield server


@pytest.fixture
def redis():
    if shutil.which("redis-server") is None:
        lacking("redis-server is not installed")
    with Redis() as server:
        yield server
