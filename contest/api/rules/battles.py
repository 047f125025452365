from typing import get_args

from rest_framework import serializers

from engine.battle import Battle, CastleResult, Result, Verdict

_BY_CASTLE = "Null when a formula does not share its points out by castle."
_BONUS = "The part of the points that belongs to no one castle."


class CastleResultSerializer(serializers.Serializer[CastleResult]):
    name = serializers.CharField(source="label")
    value = serializers.IntegerField()
    mine = serializers.FloatField(help_text="In soldiers.")
    theirs = serializers.FloatField(help_text="In soldiers.")
    verdict = serializers.ChoiceField(get_args(Verdict))
    by_streak = serializers.BooleanField(help_text="Whether a streak handed the castle over.")
    my_points = serializers.FloatField(allow_null=True, help_text=_BY_CASTLE)
    their_points = serializers.FloatField(allow_null=True, help_text=_BY_CASTLE)


class BattleSerializer(serializers.Serializer[Battle]):
    """A battle, seen from the first plan's side."""

    result = serializers.ChoiceField(get_args(Result))
    my_points = serializers.FloatField()
    their_points = serializers.FloatField()
    my_bonus = serializers.FloatField(help_text=_BONUS)
    their_bonus = serializers.FloatField(help_text=_BONUS)
    castles = CastleResultSerializer(many=True)
