from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from contest.api.base import View
from contest.domain.results.elimination import Run, Stage, find_course


class EliminationStageSerializer(serializers.Serializer[Stage]):
    entries_left = serializers.IntegerField()
    rank = serializers.IntegerField(help_text="By match points among those left.")


class EliminationRunSerializer(serializers.Serializer[Run]):
    """One entry's way through. Its record is against those still in when it left."""

    rank = serializers.IntegerField()
    id = serializers.IntegerField(source="entry.pk", help_text="The entry's id.")
    name = serializers.CharField(source="entry.name")
    turn_to_leave = serializers.IntegerField(help_text="1 for the first out; the winner is last.")
    opening_rank = serializers.IntegerField(help_text="In the round robin, before anyone left.")
    wins = serializers.IntegerField()
    ties = serializers.IntegerField()
    losses = serializers.IntegerField()
    stages = EliminationStageSerializer(many=True, help_text="At most 20 stages are kept.")


class Runs(View):
    serializer_class = EliminationRunSerializer

    @extend_schema(
        operation_id="read_elimination",
        parameters=[OpenApiParameter("search", description="Words in a name or rationale.")],
        responses=EliminationRunSerializer(many=True),
    )
    def get(self, request: Request, **_: str) -> Response:
        """From the winner to the first out. It is sealed for as long as the leaderboard is."""
        search = request.query_params.get("search", "")
        return self.page_of(find_course(self.viewer, self.find_round(), search))
