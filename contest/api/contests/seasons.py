"""The season table."""

from typing import Any

from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from contest.api.base import View
from contest.domain.contests.seasons import Season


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


class SeasonTable(View):
    serializer_class = SeasonLineSerializer

    @extend_schema(operation_id="read_season", responses=SeasonLineSerializer(many=True))
    def get(self, request: Request, **_: str) -> Response:
        return self.page_of(Season(self.find_contest()))
