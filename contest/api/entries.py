from typing import Any

from drf_spectacular.utils import extend_schema, extend_schema_field
from rest_framework import serializers
from rest_framework.permissions import IsAuthenticated
from rest_framework.request import Request
from rest_framework.response import Response

from contest.api.base import View
from contest.domain import entries, visibility
from contest.domain.entries import Submission
from contest.domain.errors import NotFound
from contest.formats.text import MAX_NAME_LENGTH, MAX_RATIONALE_LENGTH
from contest.models import Entry


@extend_schema_field({"type": "array", "items": {"type": "number", "minimum": 0}})
class AllocationField(serializers.ListField):
    """Soldiers per castle. The items stay as they were sent, for the engine's validator."""


class SubmissionSerializer(serializers.Serializer[Any]):
    name = serializers.CharField(required=False, allow_blank=True, max_length=MAX_NAME_LENGTH)
    allocation = AllocationField()
    rationale = serializers.CharField(default="", allow_blank=True, max_length=MAX_RATIONALE_LENGTH)


class EntrySerializer(serializers.ModelSerializer[Entry]):
    allocation = AllocationField()
    rationale = serializers.SerializerMethodField()
    revision = serializers.IntegerField(source="number")

    class Meta:
        model = Entry
        fields = [
            "id",
            "row",
            "name",
            "allocation",
            "rationale",
            "source",
            "by_organiser",
            "revision",
            "submitted_at",
            "stored_at",
        ]

    def get_rationale(self, entry: Entry) -> str:
        return visibility.rationale_for(self.context["view"].viewer, entry)


class Entries(View):
    serializer_class = EntrySerializer

    @extend_schema(operation_id="list_entries", responses=EntrySerializer(many=True))
    def get(self, request: Request, **_: str) -> Response:
        """In order of arrival. Until publication, all but organisers see only their own."""
        return self.page_of(visibility.visible_entries(self.viewer, self.find_round()))


class OneEntry(View):
    serializer_class = EntrySerializer

    @extend_schema(operation_id="read_entry")
    def get(self, request: Request, id: int, **_: str) -> Response:
        return self.one(visibility.find_entry(self.viewer, self.find_round(), id))


class MyEntry(View):
    serializer_class = EntrySerializer
    permission_classes = [IsAuthenticated]

    @extend_schema(operation_id="read_my_entry")
    def get(self, request: Request, **_: str) -> Response:
        if entry := entries.own_entry(self.find_round(), self.user):
            return self.one(entry)
        raise NotFound("You have no entry in this round.")

    @extend_schema(
        operation_id="submit_my_entry",
        request=SubmissionSerializer,
        responses={200: EntrySerializer, 201: EntrySerializer},
    )
    def put(self, request: Request, **_: str) -> Response:
        """Make or revise the caller's entry. Without `name`, it keeps its own or the username."""
        round_, body = self.find_round(), self.body(SubmissionSerializer)
        earlier = entries.own_entry(round_, self.user)
        body["name"] = body.get("name") or (earlier.name if earlier else self.user.username)
        entry = entries.submit_as_user(round_, self.user, Submission(**body))
        return self.one(entry, 200 if earlier else 201)
