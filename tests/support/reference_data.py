"""Sample files, the right answers, and the public Riddler rounds when they are at hand."""

import json
import os
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
INPUTS = ROOT / "tests" / "data" / "inputs"
EXPECTED = json.loads((ROOT / "tests" / "data" / "expected.json").read_text())
RIDDLER_BESIDE_CLONE = ROOT.parent / "shared" / "riddler"


def riddler_dir():
    """The folder of the five files. A test skips only when no folder is named or found."""
    folder = os.environ.get("BLOTTO_RIDDLER_DIR")
    if not folder and os.environ.get("BLOTTO_REQUIRE_SERVICES") and RIDDLER_BESIDE_CLONE.is_dir():
        folder = RIDDLER_BESIDE_CLONE
    if not folder:
        pytest.skip("BLOTTO_RIDDLER_DIR is unset, so the Riddler files are not available")
    folder = ROOT / folder
    names = sorted({round_["file"] for round_ in EXPECTED["rounds"]})
    if absent := [name for name in names if not (folder / name).is_file()]:
        pytest.fail(f"The Riddler folder {folder} lacks {', '.join(absent)}")
    return folder
