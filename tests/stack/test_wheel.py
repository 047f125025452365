import subprocess
import sys

import pytest
import requests

from tests.support.reference_data import EXPECTED, INPUTS, ROOT, riddler_dir
from tests.support.sites import Site, records

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    """The built wheel, serving from a new environment outside the checkout."""
    folder = tmp_path_factory.mktemp("wheel")
    subprocess.run([sys.executable, "-m", "build", "--outdir", folder, ROOT], check=True)
    subprocess.run([sys.executable, "-m", "venv", folder / "env"], check=True)
    install = [folder / "env/bin/pip", "install", "-q", "--no-compile"]
    subprocess.run([*install, "-c", ROOT / "requirements.lock", *folder.glob("*.whl")], check=True)
    with Site(folder, program=[str(folder / "env/bin/blotto")]) as site:
        del site.env["NUMBA_CACHE_DIR"]
        site.serve("--demo")
        yield site


def test_the_wheel_hosts_a_round(installed):
    route = installed.host_history(INPUTS / "clean.csv")
    assert records(installed.leaderboard(route)) == EXPECTED["clean_csv_standings"]
    assert "Bjørn" in requests.get(f"{installed.url}/{route}").text
    for path in ("static/css/theme.css", "static/js/site.js", "accounts/signup/", "contests/demo/"):
        assert requests.get(f"{installed.url}/{path}").status_code == 200
    installed.run("challenge", INPUTS / "clean.csv", "--population", "8", "--generations", "4")
    assert list((installed.folder / "data/numba-cache").rglob("*.nbi"))


def test_the_wheel_scores_the_second_riddler_round(installed):
    route = installed.host_history(riddler_dir() / "castle-solutions-2.csv", preset="riddler-open")
    assert records(installed.leaderboard(route)[:5]) == EXPECTED["rounds"][-1]["top_five"]
