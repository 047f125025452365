"""What readers learn from results."""

from contest.domain.job_kind import JobKind

STORY, INDEX = "story", "index"

JOB_KINDS: dict[str, JobKind] = {
    INDEX: JobKind(
        "Indexing for search", "contest.domain.debrief.search.index_round", follows_publishing=True
    ),
    STORY: JobKind(
        "Writing the story",
        "contest.domain.debrief.story.write_story",
        lane="studies",
        follows_publishing=True,
    ),
}
