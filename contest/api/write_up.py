from typing import Any

from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from contest.api import queries
from contest.api.base import View
from contest.api.entries.submitting import AllocationField
from contest.domain.write_up import reading
from contest.formats.redaction import cuts
from contest.models import Entry


class RationaleSerializer(serializers.ModelSerializer[Entry]):
    rank = serializers.IntegerField(allow_null=True)
    allocation = AllocationField()
    rationale = serializers.CharField(source="own_rationale", help_text="As it was typed.")
    public_rationale = serializers.CharField()
    redacted = serializers.SerializerMethodField()

    class Meta:
        model = Entry
        fields = ["id", "name", "rank", "allocation", "rationale", "public_rationale", "redacted"]
        fields += ["rationale_private", "rationale_hidden", "featured"]

    def get_redacted(self, entry: Entry) -> list[str]:
        """The passages that were cut, by the site or by an organiser."""
        pieces = cuts(entry.typed_rationale, entry.rationale) if entry.typed_rationale else []
        return [text.strip() for text, is_cut in pieces if is_cut]


class RationaleQuery(serializers.Serializer[Any]):
    search = queries.text("Words that must all be in the name or the rationale.")
    featured = queries.switch("Whether it is picked for the story and the write-up.")
    redacted = queries.switch("Whether anything was cut from it.")
    ordering = queries.ordering("rank", "length", "id")


class Rationales(View):
    serializer_class = RationaleSerializer

    @extend_schema(
        operation_id="list_rationales",
        parameters=[RationaleQuery],
        responses=RationaleSerializer(many=True),
    )
    def get(self, request: Request, **_: str) -> Response:
        """For organisers: the entries that have a rationale, best first."""
        round_ = self.own_round()
        return self.page_of(reading.rationales(self.viewer, round_, **self.query(RationaleQuery)))
