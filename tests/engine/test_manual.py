import doctest
import importlib
import json
import re
from dataclasses import fields

import pytest

from engine.formula import VOCABULARY
from engine.presets import PRESETS
from engine.rules import Rules
from tests.support.reference_data import ROOT

ENGINE_PAGE = ROOT / "docs/developers/engine.md"
RULES_PAGE = (ROOT / "docs/organisers/rules.md").read_text(encoding="utf-8")


def test_the_library_examples_run():
    failed, attempted = doctest.testfile(str(ENGINE_PAGE), module_relative=False, encoding="utf-8")
    assert (failed, attempted > 30) == (0, True)


@pytest.mark.parametrize(
    "name", [path.stem for path in sorted((ROOT / "engine").glob("[a-z]*.py"))] + ["formula"]
)
def test_the_public_names_are_listed(name):
    page = ENGINE_PAGE.read_text(encoding="utf-8")
    listed = "".join(re.findall(rf"^\| `engine\.{name}` \|(.*)", page, re.MULTILINE))
    public = importlib.import_module(f"engine.{name}").__all__
    assert set(re.findall(r"\w+", listed)) == set(public)


def test_every_key_preset_and_word_is_documented():
    rows = [f"| `{field.name}` |" for field in fields(Rules)]
    rows += [f"| `{name}` | {known.summary} |" for name, known in PRESETS.items()]
    rows += [f"`{known.rules.formula}` |" for known in PRESETS.values() if known.rules.formula]
    rows += [f"| `{word.usage}` | {word.help} |" for word in VOCABULARY]
    assert [row for row in rows if row not in RULES_PAGE] == []


def test_the_example_rules_and_formulas_are_legal():
    example = RULES_PAGE.split("```json")[1].split("```")[0]
    assert Rules.from_dict(json.loads(example)).castle_label(2) == "Keep"
    twists = RULES_PAGE.split("| Twist | Formula |")[1].split("\n\n")[0]
    assert len([Rules(formula=formula) for formula in re.findall("`(.+)`", twists)]) == 6
