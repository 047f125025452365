"""The Riddler tests skip only when there is no folder to read."""

import pytest

from tests.support import reference_data
from tests.support.reference_data import EXPECTED, riddler_dir


def outcome():
    # Caught, because a skip that escaped would let these tests pass unnoticed.
    try:
        return riddler_dir()
    except (pytest.skip.Exception, pytest.fail.Exception) as stop:
        return type(stop)


@pytest.fixture
def folder(monkeypatch, tmp_path):
    monkeypatch.setenv("BLOTTO_REQUIRE_SERVICES", "1")
    monkeypatch.delenv("BLOTTO_RIDDLER_DIR", raising=False)
    monkeypatch.setattr(reference_data, "RIDDLER_BESIDE_CLONE", tmp_path / "riddler")
    return tmp_path / "riddler"


def test_ci_skips_without_the_folder_and_uses_it_once_it_is_complete(folder):
    assert outcome() is pytest.skip.Exception
    folder.mkdir()
    assert outcome() is pytest.fail.Exception
    for round_ in EXPECTED["rounds"]:
        (folder / round_["file"]).touch()
    assert outcome() == folder


def test_naming_a_wrong_folder_fails(folder, monkeypatch):
    monkeypatch.setenv("BLOTTO_RIDDLER_DIR", str(folder))
    assert outcome() is pytest.fail.Exception
