import doctest
import importlib
import re

import pytest

from engine.bots.settings import LIMITS
from tests.support.reference_data import ROOT

PAGE = ROOT / "docs/developers/bots.md"
TEXT = PAGE.read_text(encoding="utf-8")


def test_the_library_examples_run():
    failed, attempted = doctest.testfile(str(PAGE), module_relative=False, encoding="utf-8")
    assert (failed, attempted > 10) == (0, True)


@pytest.mark.parametrize("name", sorted(p.stem for p in ROOT.glob("engine/bots/[a-z]*.py")))
def test_each_module_has_a_row_of_its_public_names(name):
    (row,) = re.findall(rf"^\| `engine\.bots\.{name}` \|(.*?)\|", TEXT, re.MULTILINE)
    assert set(re.findall(r"\w+", row)) == set(
        importlib.import_module(f"engine.bots.{name}").__all__
    )


@pytest.mark.parametrize("key", ["seed", "time_limit", "population", "generations"])
def test_the_stated_limits_are_the_real_ones(key):
    least, most = LIMITS[key]
    assert re.search(rf"^\| `{key}` \|.* {least:,} to {most:,} \|$", TEXT, re.MULTILINE)
