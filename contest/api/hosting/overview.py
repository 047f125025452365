"""Read-only views of a contest's life: live figures, the log, revisions and the season."""

from typing import Any

from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from contest.api.base import View
from contest.api.entries import AllocationField
from contest.api.jobs import JobSerializer
from contest.domain import visibility
from contest.domain.errors import Forbidden
from contest.domain.seasons import Season
from contest.domain.status import status_of
from contest.models import AuditEvent, Revision, State


class StatusSerializer(serializers.Serializer[Any]):
    state = serializers.ChoiceField(State.choices)
    entries = serializers.IntegerField()
    seconds_left = serializers.FloatField(allow_null=True)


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


class RoundStatus(View):
    serializer_class = StatusSerializer

    @extend_schema(operation_id="read_status")
    def get(self, request: Request, **_: str) -> Response:
        return self.one(status_of(self.own_round()))


class RoundJobs(View):
    serializer_class = JobSerializer

    @extend_schema(operation_id="list_jobs", responses=JobSerializer(many=True))
    def get(self, request: Request, **_: str) -> Response:
        return self.page_of(self.own_round().jobs.all())


class Log(View):
    serializer_class = EventSerializer

    @extend_schema(operation_id="read_log", responses=EventSerializer(many=True))
    def get(self, request: Request, **_: str) -> Response:
        """Who did what to the contest and its rounds, newest first."""
        return self.page_of(self.own_contest().events.select_related("round", "actor"))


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
