import pytest

from contest.domain.puzzles import answers


@pytest.fixture(autouse=True)
def nothing_remembered(db):
    answers.remembered.clear()
