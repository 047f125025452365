"""Sample files, the right answers, and the public Riddler rounds when they are at hand."""

import json
import os
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
INPUTS = ROOT / "tests" / "data" / "inputs"
EXPECTED = json.loads((ROOT / "tests" / "data" / "expected.json").read_text())


def riddler_dir():
    folder = os.environ.get("BLOTTO_RIDDLER_DIR")
    if not folder:
        pytest.skip("BLOTTO_RIDDLER_DIR is unset, so the Riddler files are not at hand")
    return Path(folder)
