"""Read-only views of a contest's life: live figures, the log, revisions and the season."""

from dataclasses import asdict
from typing import Any

from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from contest.api import queries
from contest.api.base import View
from contest.api.entries.submitting import AllocationField
from contest.api.jobs import JobSerializer
from contest.domain import visibility
from contest.domain.contests.seasons import Season
from contest.domain.errors import Forbidden
from contest.domain.jobs.kinds import JOB_KINDS
from contest.domain.results import publishing
from contest.domain.rounds.status import status_of
from contest.models import AuditEvent, JobState, Revision, State


class StatusSerializer(serializers.Serializer[Any]):
    state = serializers.ChoiceField(State.choices)
    entries = serializers.IntegerField()
    seconds_left = serializers.FloatField(allow_null=True)
    result_set = serializers.IntegerField(allow_null=True, help_text="The id of its scoring.")
    publication_paused = serializers.BooleanField(help_text="Flags await review.")
    needs_correction = serializers.BooleanField(help_text="Rulings have followed publication.")


class EventSerializer(serializers.ModelSerializer[AuditEvent]):
    round = serializers.CharField(source="round.slug", allow_null=True)
    actor = serializers.CharField(source="actor.username", allow_null=True)

    class Meta:
        model = AuditEvent
        fields = ["at", "round", "actor", "action", "detail"]


class RevisionSerializer(serializers.ModelSerializer[Revision]):
    revision = serializers.IntegerField(source="number")
    allocation = AllocationField()

    class Meta:
        model = Revision
        fields = ["revision", "name", "allocation", "rationale", "stored_at"]


class RoundScoreSerializer(serializers.Serializer[Any]):
    entry = serializers.IntegerField(source="entry_id")
    rank = serializers.IntegerField()
    points = serializers.FloatField()
    counts = serializers.BooleanField()


class SeasonLineSerializer(serializers.Serializer[Any]):
    rank = serializers.IntegerField()
    name = serializers.CharField(source="latest.name")
    points = serializers.FloatField()
    rounds = serializers.ListField(
        source="scores",
        child=RoundScoreSerializer(allow_null=True),
        help_text="One for each published round, in order: null where the person did not enter.",
    )


class JobQuery(serializers.Serializer[Any]):
    state = queries.Choice(JobState.values, "Only jobs in this state.")
    kind = queries.Choice(sorted(JOB_KINDS), "Only jobs of this kind.")
    ordering = queries.ordering("created_at")


class LogQuery(serializers.Serializer[Any]):
    search = queries.text("A piece of the action or its detail.")
    round = queries.text("A round's slug.", source="round__slug")
    actor = queries.text("A username.", source="actor__username")
    since = serializers.DateTimeField(required=False, source="at__gte", help_text="The earliest.")
    ordering = queries.ordering("at")


class RoundStatus(View):
    serializer_class = StatusSerializer

    @extend_schema(operation_id="read_status")
    def get(self, request: Request, **_: str) -> Response:
        """What the organisers' dashboard shows."""
        round_ = self.own_round()
        publication = {
            "result_set": round_.results_id,
            "publication_paused": round_.publication_paused,
            "needs_correction": publishing.needs_correction(round_),
        }
        return self.one(asdict(status_of(round_)) | publication)


class RoundJobs(View):
    serializer_class = JobSerializer

    @extend_schema(
        operation_id="list_jobs", parameters=[JobQuery], responses=JobSerializer(many=True)
    )
    def get(self, request: Request, **_: str) -> Response:
        """A round's jobs, newest first."""
        return self.page_of(queries.narrowed_by(self.own_round().jobs.all(), self.query(JobQuery)))


class Log(View):
    serializer_class = EventSerializer

    @extend_schema(
        operation_id="read_log", parameters=[LogQuery], responses=EventSerializer(many=True)
    )
    def get(self, request: Request, **_: str) -> Response:
        """Who did what to the contest and its rounds, newest first."""
        events = self.own_contest().events.select_related("round", "actor")
        asked = self.query(LogQuery)
        return self.page_of(queries.narrowed_by(events, asked, searched=("action", "detail")))


class Revisions(View):
    serializer_class = RevisionSerializer

    @extend_schema(operation_id="list_revisions", responses=RevisionSerializer(many=True))
    def get(self, request: Request, id: int, **_: str) -> Response:
        """The versions that an entrant has replaced, newest first."""
        entry = visibility.find_entry(self.viewer, self.find_round(), id)
        if not visibility.is_insider(self.viewer, entry):
            raise Forbidden("Earlier revisions are for the entrant and the organisers.")
        return self.page_of(entry.revisions.all())


class SeasonTable(View):
    serializer_class = SeasonLineSerializer

    @extend_schema(operation_id="read_season", responses=SeasonLineSerializer(many=True))
    def get(self, request: Request, **_: str) -> Response:
        return self.page_of(Season(self.find_contest()))
