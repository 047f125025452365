"""The puzzles' answers, for the schema. A finished job's ``result`` has the same shape."""

from typing import Any

from rest_framework import serializers
from rest_framework.serializers import BooleanField, CharField, FloatField, IntegerField, ListField

Shape = serializers.Serializer[Any]


def _amounts() -> ListField:
    return ListField(child=FloatField(), help_text="Soldiers for each castle.")


def _integers(meaning: str) -> ListField:
    return ListField(child=IntegerField(), help_text=meaning)


class SpyAttackSerializer(Shape):
    defence = _amounts()
    attack = _amounts()
    outcomes = ListField(child=CharField(), help_text="For the spy: won, tied or lost.")
    soldiers_needed = FloatField()
    points = FloatField()
    defender_points = FloatField()


class CertificateLineSerializer(Shape):
    taken = _integers("Castles, counted from zero.")
    tied = _integers("Castles, counted from zero.")
    repeats = IntegerField(help_text="How often the attack counts. It may be very large.")
    margin = IntegerField(help_text="The spy's lead in points.")


class CertificateSerializer(Shape):
    lines = CertificateLineSerializer(many=True)
    attacks = IntegerField()
    times_taken = _integers("For each castle.")
    times_tied = _integers("For each castle.")
    total_cost = FloatField(help_text="The most that any defence makes the attacks cost together.")


class _SpyNumber(Shape):
    defence = _amounts()
    soldiers_needed = FloatField()
    upper_bound = FloatField()
    exact = BooleanField()


class SpyCurvePointSerializer(_SpyNumber):
    soldiers = IntegerField()


class BestDefenceSerializer(SpyAttackSerializer, _SpyNumber):
    basis = CharField(help_text="certificate, search or bounds.")
    rests_on = CharField()
    certificate = CertificateSerializer(allow_null=True)
    curve = SpyCurvePointSerializer(many=True, help_text="Without armies not reached in time.")


class WinningSetSerializer(Shape):
    castles = _integers("Counted from zero.")
    points = IntegerField()


class GreedyStepSerializer(Shape):
    soldiers = IntegerField()
    defence = _amounts()
    added_to = IntegerField(allow_null=True, help_text="A castle, counted from zero.")
    set_cost = FloatField()
    cheapest_sets = _integers("Places in `sets`.")
    appearances = _integers("How many of the cheapest sets hold each castle.")
    attack_cost = FloatField(help_text="With ties allowed.")


class GreedyDefenceSerializer(Shape):
    sets = WinningSetSerializer(many=True)
    steps = GreedyStepSerializer(many=True)


class BreakEvenSerializer(Shape):
    dead = IntegerField()
    status = CharField(help_text="exact, too_close, past_limit or never.")
    living = IntegerField(allow_null=True)
    probability = FloatField(allow_null=True)
    square = IntegerField()
    square_error = IntegerField(allow_null=True)
    swenson = FloatField()
    swenson_error = FloatField(allow_null=True)


class OddsGridSerializer(Shape):
    living = _integers("The army of each row.")
    dead = _integers("The army of each column.")
    odds = ListField(child=ListField(child=FloatField()))
    even_line = BreakEvenSerializer(many=True)


class NightKingOddsSerializer(Shape):
    living = IntegerField()
    dead = IntegerField()
    probability = FloatField(help_text="That the living win.")
    fraction = CharField(allow_null=True)
    recurrence = FloatField(allow_null=True)
    closed_form = FloatField(allow_null=True)
    break_even = BreakEvenSerializer()
    grid = OddsGridSerializer()


class SampleBattleSerializer(Shape):
    duels = _integers("How many had been fought at each moment.")
    living = _integers("At each moment.")
    dead = _integers("At each moment.")
    living_won = BooleanField()


class SampleBattlesSerializer(Shape):
    seed = IntegerField()
    battles = SampleBattleSerializer(many=True)


class NightKingSimulationSerializer(Shape):
    battles = IntegerField()
    living_wins = IntegerField()
    probability = FloatField()
    low = FloatField(help_text="Of Wilson's 95% interval.")
    high = FloatField()
    seed = IntegerField()


class SpyBandSerializer(Shape):
    fewest = FloatField()
    most = FloatField()
    entries = IntegerField()
    mean_rank = FloatField()
    best_rank = IntegerField()


class SpiedEntrySerializer(Shape):
    entry = IntegerField()
    rank = IntegerField()
    soldiers_needed = FloatField()


class SpyStudySerializer(Shape):
    entries = IntegerField()
    mean_needed = FloatField()
    top_tenth_mean_needed = FloatField()
    most_needed = FloatField()
    hardest_rank = IntegerField()
    correlation = FloatField(allow_null=True, help_text="Positive if hard plans finished higher.")
    verdict = CharField(help_text="How hard-to-spy plans did: better, worse or unclear.")
    bands = SpyBandSerializer(many=True)
    hardest = SpiedEntrySerializer(many=True)
    sample = SpiedEntrySerializer(many=True, help_text="Evenly spaced down the leaderboard.")
