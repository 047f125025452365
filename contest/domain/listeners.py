"""Who listens to which event. Listeners run in its transaction, so slow work goes in a job."""

from contest.domain import mail, scheduler
from contest.domain.announcements import ANNOUNCED_AS
from contest.domain.bots import showcase
from contest.domain.brackets import matches, running
from contest.domain.debrief import exploitability, learning, story
from contest.domain.duels import playing, robots
from contest.domain.events import Listener, listen
from contest.domain.people import matching
from contest.domain.puzzles import round_spy
from contest.domain.results import elimination, search
from contest.domain.webhooks import deliveries
from contest.domain.webhooks.settings import pause_ownerless

_NEW_RESULTS = ("round.published", "round.corrected")
_NEW_PLAYERS = (
    "duels.joined_late",
    "entry.withdrawn",
    "entries.disqualified",
    "entries.reinstated",
)


def _unless_duels(listener: Listener) -> Listener:
    """For a study that needs one plan for each entry."""
    return lambda event: None if event.results.round.is_duels else listener(event)


listen(matches.seat_seeds, "duels.started", *_NEW_PLAYERS)
listen(playing.follow_players, *_NEW_PLAYERS)
listen(robots.start_solving, "round.opened", "round.changed")
listen(playing.end_play, "round.closed")
listen(scheduler.publish_after_play, "duels.finished")
listen(matching.finish_round, "round.scored")
listen(matching.forget_unused, "import.undone", "round.deleted", "round.discarded")
listen(matches.settle, "round.scored")
listen(running.follow_merge, "season.merged", "season.split")
listen(scheduler.require_corrections, "round.opened", "round.closed")
listen(running.fix_lineup, "round.opened", "round.closed")
listen(running.follow_correction, "round.corrected")
listen(search.start_indexing, *_NEW_RESULTS)
listen(_unless_duels(story.start_stories), *_NEW_RESULTS)
listen(mail.start_sending, *_NEW_RESULTS, "round.revealed")
listen(_unless_duels(round_spy.start_study), *_NEW_RESULTS)
listen(elimination.start_finding, *_NEW_RESULTS)
listen(_unless_duels(exploitability.start_study), *_NEW_RESULTS)
listen(exploitability.let_phones_read, *_NEW_RESULTS, "round.revealed")
listen(learning.start_study, *_NEW_RESULTS)
listen(showcase.start_placing, *_NEW_RESULTS)
listen(deliveries.announce, *ANNOUNCED_AS)
listen(pause_ownerless, "organiser.removed")
