"""A qualifying round in which player 1 comes first, player 2 second, and so on."""

from contest.domain.brackets import running
from contest.domain.brackets.draw import draw_of
from contest.domain.moderation import actions
from contest.domain.results import publishing
from engine.rules import Rules
from tests.support.factories import advance, enter, make_round, make_user, run_queued_jobs

RULES = Rules(castles=(2, 1), soldiers=100)


def plan(strength):
    """The stronger of two such plans wins."""
    return [strength, 100 - strength]


def qualify(contest, count, strengths=None):
    round_, users = make_round(contest, "open", rules=RULES), {}
    for number in range(1, count + 1):
        users[number] = make_user()
        strength = strengths[number - 1] if strengths else 100 - number
        enter(round_, users[number], plan(strength), f"P{number}")
    return advance(round_, "published"), users


def cup(contest, size, **options):
    return running.create_bracket(
        contest, "cup", "Cup", size, by=contest.organisers.first(), **options
    )


def play(stage, users, strengths, state="published"):
    advance(stage, "open")
    for number, strength in strengths.items():
        enter(stage, users[number], plan(strength), f"P{number}")
    return advance(stage, state)


def pairs(bracket, stage):
    matches = draw_of(bracket).stages[stage].matches
    return [tuple(seed and str(seed) for seed in match.seeds) for match in matches]


def correct(round_, *, without):
    by = round_.contest.organisers.first()
    actions.disqualify(round_, round_.entries.filter(name=without), reason="Cheated", by=by)
    publishing.request_correction(round_, by=by, reason="Cheated")
    run_queued_jobs()
