"""Start both set-ups with another interpreter, and take an entry: PYTHON manage.py"""

import sys
import tempfile
from contextlib import closing
from pathlib import Path

import requests

from tests.stack.guests import Guest
from tests.stack.production import Production
from tests.stack.servers import Postgres, Redis
from tests.support.sites import Site, wait_for


def take_an_entry(site):
    wait_for(lambda: requests.get(f"{site.url}/readyz").ok, "readiness")
    route = site.new_round()
    site.api("POST", f"{route}open/")
    with closing(Guest(site.url, route, "Ann")) as guest:
        guest.load_form()
        assert guest.submit()[0] == 302, site.processes[0].log
    assert requests.get(f"{site.url}/accounts/login/").ok


def main():
    program = [Path(argument).absolute() for argument in sys.argv[1:]]
    with tempfile.TemporaryDirectory() as folder, Site(Path(folder), program=program) as site:
        site.serve()
        take_an_entry(site)
    with (
        tempfile.TemporaryDirectory() as folder,
        Postgres() as postgres,
        Redis() as redis,
        Production(Path(folder), postgres, redis, program=program) as site,
    ):
        take_an_entry(site)


if __name__ == "__main__":
    main()
