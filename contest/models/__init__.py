"""What is stored, and the constraints on it. Workflows live in contest.domain."""

from contest.models.audit import AuditEvent
from contest.models.contests import Contest, Organiser
from contest.models.entries import Entry, Revision, Source
from contest.models.imports import ImportBatch
from contest.models.jobs import Job, JobState
from contest.models.limits import RateWindow
from contest.models.results import Analysis, PackedField, ResultSet, Standing
from contest.models.rounds import Round, State
from contest.models.users import User

__all__ = [
    "Analysis",
    "AuditEvent",
    "Contest",
    "Entry",
    "ImportBatch",
    "Job",
    "JobState",
    "Organiser",
    "PackedField",
    "RateWindow",
    "ResultSet",
    "Revision",
    "Round",
    "Source",
    "Standing",
    "State",
    "User",
]
