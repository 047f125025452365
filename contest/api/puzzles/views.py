from collections.abc import Callable
from typing import Any

from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework.request import Request
from rest_framework.response import Response

from contest.api.base import View
from contest.api.jobs import JobStartedSerializer, job_started
from contest.api.puzzles import serializers
from contest.domain import visibility
from contest.domain.errors import Invalid, WrongState
from contest.domain.puzzles import night_king, round_spy, spy
from contest.domain.puzzles.answers import Answer, Question, ask
from contest.http.visitors import client_ip

GAME = [
    OpenApiParameter("castles", description="Their values, such as 1,2,3. By default 1 to 10."),
    OpenApiParameter("soldiers", int, default=100),
    OpenApiParameter("step", float, description="1, 0.1 or 0.01."),
    OpenApiParameter("castle_tie", description="split or nobody."),
    OpenApiParameter("capture_margin", description="One lead, or one for each castle."),
]
_DEFENCE = OpenApiParameter("defence", required=True, description="Such as 10,10,…")
_DUELS = [
    OpenApiParameter("dead", int, required=True),
    OpenApiParameter("win", description="The chance that the living win a duel: 0.55, or 2/3."),
    OpenApiParameter("rise", description="The chance that the fallen rise."),
]
_BATTLE = [
    *_DUELS,
    OpenApiParameter("living", int, required=True),
    OpenApiParameter("seed", int, default=0),
]


def puzzle(name: str, shape: type[serializers.Shape], *parameters: Any) -> Callable[[Any], Any]:
    responses = {200: shape, 202: JobStartedSerializer}
    return extend_schema(operation_id=name, parameters=list(parameters), responses=responses)


class PuzzleView(View):
    @property
    def typed(self) -> dict[str, str]:
        return {key: str(text) for key, text in self.request.query_params.items()}

    def answer(self, question: Question) -> Response:
        return _respond(ask(question, client_ip(self.request)))

    def battle(self) -> tuple[night_king.Outlook, int, int]:
        outlook = night_king.Outlook.read(self.typed)
        if outlook.living is None:
            raise Invalid("Say how many living there are.", "living")
        return outlook, outlook.living, night_king.read_seed(self.typed)


def _respond(answer: Answer) -> Response:
    return job_started(answer.job) if answer.job else Response(answer.data)


class CheapestAttack(PuzzleView):
    @puzzle("read_cheapest_attack", serializers.SpyAttackSerializer, *GAME, _DEFENCE)
    def get(self, request: Request) -> Response:
        """The fewest soldiers that beat a defence, which may be partly placed."""
        rules = spy.read_game(self.typed)
        defence = spy.read_defence(self.typed.get("defence", ""), rules)
        return _respond(spy.attack_on(defence, rules, client_ip(request)))


class BestDefence(PuzzleView):
    @puzzle("read_best_defence", serializers.BestDefenceSerializer, *GAME)
    def get(self, request: Request) -> Response:
        """The spy's number, its proof, and the same number for other armies."""
        return self.answer(spy.BestDefence.of(spy.read_game(self.typed)))


class GreedyDefence(PuzzleView):
    @puzzle("read_greedy_defence", serializers.GreedyDefenceSerializer, *GAME)
    def get(self, request: Request) -> Response:
        """The minimal winning sets, and the defence that grows against them."""
        return self.answer(spy.GreedyDefence.of(spy.read_game(self.typed)))


class Odds(PuzzleView):
    @puzzle(
        "read_night_king_odds",
        serializers.NightKingOddsSerializer,
        *_DUELS,
        OpenApiParameter("living", int, description="By default the break-even, or else `dead`."),
    )
    def get(self, request: Request) -> Response:
        """The odds of one battle, the break-even army, and a map of the odds around them."""
        return self.answer(night_king.Outlook.read(self.typed))


class Samples(PuzzleView):
    @puzzle("read_night_king_samples", serializers.SampleBattlesSerializer, *_BATTLE)
    def get(self, request: Request) -> Response:
        """Five random battles, as both armies' sizes over time."""
        return self.answer(night_king.Samples.of(*self.battle()))


class Simulation(PuzzleView):
    @puzzle(
        "read_night_king_simulation",
        serializers.NightKingSimulationSerializer,
        *_BATTLE,
        OpenApiParameter("battles", int, description="By default up to 100,000."),
    )
    def get(self, request: Request) -> Response:
        """The share of many battles that the living win."""
        return self.answer(night_king.Simulation.of(*self.battle(), self.typed.get("battles", "")))


class RoundStudy(View):
    @extend_schema(operation_id="read_spy_study", responses=serializers.SpyStudySerializer)
    def get(self, request: Request, **_: str) -> Response:
        """Whether a published round's hard-to-spy plans did well."""
        study = round_spy.find_study(self.viewer, self.find_round())
        if study.job and study.job.can_be_retried:
            raise WrongState("The spy’s study did not finish. An organiser can start it again.")
        if study.job:
            raise WrongState("The spy is still studying this round. Ask again in a moment.")
        return Response(study.data)


class EntryAttack(View):
    @extend_schema(operation_id="read_attack_on_entry", responses=serializers.SpyAttackSerializer)
    def get(self, request: Request, id: int, **_: str) -> Response:
        """The fewest soldiers that beat a published entry."""
        round_ = self.find_round()
        visibility.require_shown(self.viewer, round_, "spy")
        entry = visibility.find_entry(self.viewer, round_, id)
        return Response(round_spy.attack_on_entry(entry, round_))
