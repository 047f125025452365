from tests.domain.puzzles.fixtures import nothing_remembered

__all__ = ["nothing_remembered"]
