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
from contest.visitors import sender_of


@extend_schema_field({"type": "array", "items": {"type": "number", "minimum": 0}})
class AllocationField(serializers.ListField):
    """Soldiers per castle. The items stay as they were sent, for the engine's validator."""


class SubmissionSerializer(serializers.Serializer[Any]):
    name = serializers.CharField(required=False, allow_blank=True, max_length=MAX_NAME_LENGTH)
    allocation = AllocationField()
    rationale = serializers.CharField(default="", allow_blank=True, max_length=MAX_RATIONALE_LENGTH)
    rationale_private = serializers.BooleanField(
        required=False, help_text="Left out, it stays as it was."
    )


class PrivacySerializer(serializers.Serializer[Any]):
    rationale_private = serializers.BooleanField()


class EntrySerializer(serializers.ModelSerializer[Entry]):
    allocation = AllocationField()
    rationale = serializers.SerializerMethodField()
    disqualified = serializers.SerializerMethodField()
    disqualified_reason = serializers.SerializerMethodField()
    revision = serializers.IntegerField(source="number")

    class Meta:
        model = Entry
        fields = [
            "id",
            "row",
            "name",
            "allocation",
            "rationale",
            "rationale_private",
            "rationale_hidden",
            "featured",
            "disqualified",
            "disqualified_reason",
            "source",
            "by_organiser",
            "revision",
            "submitted_at",
            "stored_at",
        ]

    def get_rationale(self, entry: Entry) -> str:
        return visibility.rationale_for(self.context["view"].viewer, entry)

    def get_disqualified(self, entry: Entry) -> bool:
        return entry.disqualified_at is not None

    def get_disqualified_reason(self, entry: Entry) -> str:
        """Only for the entrant and the organisers."""
        is_insider = visibility.is_insider(self.context["view"].viewer, entry)
        return entry.disqualified_reason if is_insider else ""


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
        return self.one(self._entry())

    @extend_schema(operation_id="set_my_privacy", request=PrivacySerializer)
    def patch(self, request: Request, **_: str) -> Response:
        """Keep the rationale private, or stop doing so. This works in any state of the round."""
        entry = self._entry()
        private = self.body(PrivacySerializer).get("rationale_private", entry.rationale_private)
        entries.keep_rationale_private(entry, private)
        return self.one(entry)

    @extend_schema(
        operation_id="submit_my_entry",
        request=SubmissionSerializer,
        responses={200: EntrySerializer, 201: EntrySerializer},
    )
    def put(self, request: Request, **_: str) -> Response:
        """Make or revise the caller's entry. Without `name`, it keeps its own or the username."""
        round_, body = self.find_round(), self.body(SubmissionSerializer)
        earlier = entries.entry_of(self.viewer, round_)
        if not body.get("name"):
            body["name"] = earlier.name if earlier else entries.default_name(self.viewer, round_)
        body.setdefault("rationale_private", bool(earlier and earlier.rationale_private))
        entry = entries.submit_as_known(self.viewer, round_, Submission(**body), sender_of(request))
        return self.one(entry, 200 if earlier else 201)

    def _entry(self) -> Entry:
        if entry := entries.entry_of(self.viewer, self.find_round()):
            return entry
        raise NotFound("You have no entry in this round.")
