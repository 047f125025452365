import os
import re
import shutil
import subprocess

from tests.support.needs import lacking
from tests.support.reference_data import ROOT


def test_the_worked_example_prints_what_the_page_says(site, tmp_path):
    if not all(map(shutil.which, ("bash", "curl", "jq"))):
        lacking("The example needs bash, curl and jq")
    page = (ROOT / "docs/developers/api.md").read_text()
    script, promised = re.search(r"```sh\n(.*?)```.*?```json\n(.*?)```", page, re.DOTALL).groups()
    done = subprocess.run(
        ["bash", "-euo", "pipefail", "-c", script],
        env=os.environ | {"SITE": site.url, "TOKEN": site.token},
        cwd=tmp_path,
        capture_output=True,
        text=True,
        timeout=180,
    )
    assert done.returncode == 0, done.stdout + done.stderr
    assert done.stdout.endswith(f"\n{promised}")
