from contest.domain.jobs import queue
from contest.domain.jobs.kinds import BREED, JOB_KINDS, PUZZLE, REPLAY, STORY
from tests.support.factories import make_round


def test_forty_puzzles_keep_none_of_a_rounds_work_waiting(contest):
    round_ = make_round(contest)
    puzzles = [queue.enqueue(PUZZLE, key=str(n)) for n in range(40)]
    challenge = queue.enqueue(BREED)
    story, replay, bot = (queue.enqueue(kind, round_=round_) for kind in (STORY, REPLAY, BREED))
    assert list(queue.due_in(JOB_KINDS[STORY].lane)) == [story]
    assert list(queue.due_in(JOB_KINDS[PUZZLE].lane)) == [replay, *puzzles]
    assert list(queue.due_in(JOB_KINDS[BREED].lane)) == [bot, challenge]
