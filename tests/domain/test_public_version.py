"""No write can forget the public version, which would leave a cache serving what was changed."""

import ast
from functools import cache

from contest.domain.public_version import public_version_of, raise_public_version
from contest.models import Contest
from tests.support.reference_data import ROOT

WRITES = {"save", "update", "delete", "create", "get_or_create", "update_or_create"}
WRITES |= {"bulk_create", "bulk_update"}
RAISES = {"events.record", "public_version.raise_public_version"}

# Functions, modules or folders of the domain whose writes change no cached page, and why.
UNSEEN = {
    "accounts.tokens": "Only their owner sees them.",
    "bots.breeding.progress": "A run is on show only once it has finished.",
    "bots.runs.start": "Likewise.",
    "bots.challenges": "They belong to no contest.",
    "contests.admission.join": "Who may read is checked before any part is reused.",
    "contests.settings.delete_contest": "The version goes with it.",
    "imports.intake": "An upload is for organisers, until importing it records an event.",
    "imports.uploads": "Likewise.",
    "jobs": "What shows a job is kept for a second at most.",
    "live.attendance": "Only the projector and a person's own phone show it.",
    "live.driving._reveal": "The hold shows only from publication, which is an event.",
    "mail": "It writes only to its job.",
    "puzzles.answers": "They belong to no contest.",
    "rate_limits": "Nobody sees them.",
    "results.scoring": "Nothing shows a result set until an event points the round at it.",
    "results.shards": "Likewise.",
    "samples.riddler": "It closes the round next, which is an event.",
    "webhooks": "Only organisers see them and their deliveries.",
}


@cache
def calls():
    """What each function of the domain calls, with the domain's own functions by full name."""
    domain, trees = ROOT / "contest" / "domain", {}
    for path in domain.rglob("*.py"):
        module = ".".join(path.relative_to(domain).with_suffix("").parts)
        trees[module] = ast.parse(path.read_text(encoding="utf-8"))
    found = {}
    for module, tree in trees.items():
        functions = [node for node in ast.walk(tree) if isinstance(node, ast.FunctionDef)]
        known = {function.name: f"{module}.{function.name}" for function in functions}
        for node in tree.body:
            if isinstance(node, ast.ImportFrom) and node.module.startswith("contest.domain"):
                for alias in node.names:
                    full = f"{node.module}.{alias.name}".removeprefix("contest.domain.")
                    known[alias.asname or alias.name] = full
        for function in functions:
            called = found.setdefault(f"{module}.{function.name}", set())
            for node in ast.walk(function):
                if isinstance(node, ast.Call):
                    head, dot, rest = ast.unparse(node.func).removeprefix("self.").partition(".")
                    called.add(known.get(head, head) + dot + rest)
    return found


def is_write(call):
    owner, _, method = call.rpartition(".")
    return bool(owner) and method in WRITES and call not in calls() and "vars(" not in owner


def raises(function):
    """Itself, or through a private helper."""
    called = calls()[function]
    helpers = (c for c in called - {function} if c in calls() and "._" in c)
    return bool(called & RAISES) or any(map(raises, helpers))


def is_listed(function, name):
    return f"{function}.".startswith(f"{name}.")


def is_covered(function, unseen):
    """It raises the version, or is listed, or all that call it are covered."""
    if raises(function) or any(is_listed(function, name) for name in unseen):
        return True
    callers = [each for each, called in calls().items() if function in called and each != function]
    return bool(callers) and all(is_covered(caller, unseen) for caller in callers)


def uncovered(unseen):
    writers = [function for function, called in calls().items() if any(map(is_write, called))]
    return sorted(function for function in writers if not is_covered(function, unseen))


def test_every_write_raises_the_version_or_is_known_to_be_unseen():
    assert uncovered(UNSEEN) == [], "Record an event, raise the version, or add it to UNSEEN"


def test_nothing_is_listed_without_need():
    assert [name for name in UNSEEN if not uncovered(UNSEEN.keys() - {name})] == []


def test_a_restored_database_uses_no_version_again(contest):
    backed_up = public_version_of(contest.pk)
    raise_public_version(contest.pk)
    lost = public_version_of(contest.pk)
    Contest.objects.update(public_version=backed_up)
    raise_public_version(contest.pk)
    assert public_version_of(contest.pk) > lost > backed_up
