"""The manual stays true. Settings, the engine and the API check their own pages."""

import doctest
import re
import shlex
from pathlib import Path

import pytest
from click.testing import CliRunner

from contest.cli.main import COMMANDS, cli
from tests.support.reference_data import INPUTS, ROOT

PAGES = [ROOT / "README.md", ROOT / "CONTRIBUTING.md", *sorted((ROOT / "docs").rglob("*.md"))]
COMMANDS_PAGE = (ROOT / "docs/operators/commands.md").read_text(encoding="utf-8")


def prose(page):
    return re.sub(r"```.*?```", "", page.read_text(encoding="utf-8"), flags=re.DOTALL)


def anchors(page):
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("name", COMMANDS)
def test_every_command_and_flag_is_documented(name):
    flags = [flag for param in cli.get_command(None, name).params for flag in param.opts]
    wanted = [f"`blotto {name}", *(flag for flag in flags if flag.startswith("--"))]
    assert [word for word in wanted if word not in COMMANDS_PAGE] == []


def test_the_commands_examples_print_what_the_page_says(monkeypatch):
    monkeypatch.chdir(ROOT)
    examples = re.findall(r"^\$ blotto (.*)\n([^$`]+)", COMMANDS_PAGE, re.MULTILINE)
    assert len(examples) == 2
    for arguments, printed in examples:
        assert CliRunner().invoke(cli, shlex.split(arguments)).stdout.split() == printed.split()


def test_the_puzzles_library_examples_run():
    page = str(ROOT / "docs/entrants/puzzles.md")
    failed, attempted = doctest.testfile(page, module_relative=False, encoding="utf-8")
    assert (failed, attempted > 10) == (0, True)


def offline_examples():
    names = "score|challenge|spy|night-king|verify"
    for page in PAGES:
        text = page.read_text(encoding="utf-8")
        yield from re.findall(rf"^(?:\$ )?blotto ((?:{names})\b[^>#\n]*)", text, re.MULTILINE)


@pytest.mark.slow
@pytest.mark.parametrize("example", list(offline_examples()))
def test_every_offline_example_runs(example):
    samples = {
        ".csv": INPUTS / "form-export.csv" if "responses" in example else INPUTS / "clean.csv",
        ".xlsx": INPUTS / "workbook.xlsx",
        ".zip": ROOT / "tests/released/0.1.0/round.zip",
    }
    arguments = [str(samples.get(Path(word).suffix, word)) for word in shlex.split(example)]
    result = CliRunner().invoke(cli, arguments)
    assert (result.exit_code, bool(result.stdout)) == (0, True), result.output


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_link_within_the_manual_leads_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", prose(page)):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors(target), f"{path}#{anchor}"


def linked_from(page):
    paths = re.findall(r"\]\((?!http)([^)#]+)", prose(page))
    return {(page.parent / path).resolve() for path in paths}


def test_the_index_lists_every_page():
    index = ROOT / "docs/README.md"
    assert set(PAGES) - linked_from(index) == {ROOT / "README.md", index}


def test_every_picture_is_shown_and_can_be_retaken():
    pictures = set((ROOT / "docs").rglob("*.png"))
    script = (ROOT / "docs/pictures/retake.py").read_text(encoding="utf-8")
    assert {path.stem for path in pictures} == set(re.findall(r'save\(\w+, "(.+?)"', script))
    assert pictures <= set().union(*map(linked_from, PAGES))
