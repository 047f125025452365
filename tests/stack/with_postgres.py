"""Run a command with the test suite pointed at a throwaway PostgreSQL."""

import os
import subprocess
import sys

from tests.stack.servers import Postgres, postgres_programs

if __name__ == "__main__":
    if postgres_programs() is None:
        sys.exit("PostgreSQL's server programs are not installed.")
    with Postgres() as postgres:
        env = os.environ | {"BLOTTO_TEST_DATABASE_URL": postgres.url()}
        sys.exit(subprocess.call(sys.argv[1:], env=env))
