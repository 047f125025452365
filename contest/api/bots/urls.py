from django.urls import path

from contest.api.base import Routes
from contest.api.bots import challenges, practice, runs, showcase

site_routes: Routes = [
    path("challenges/", challenges.Challenges.as_view(), name="challenges"),
    path("challenges/<int:id>/", challenges.OneChallenge.as_view(), name="challenge"),
    path(
        "challenges/<int:id>/cancel/", challenges.CancelChallenge.as_view(), name="cancel-challenge"
    ),
    path(
        "challenges/<int:id>/repeat/", challenges.RepeatChallenge.as_view(), name="repeat-challenge"
    ),
]
round_routes: Routes = [
    path("bots/", runs.Bots.as_view(), name="bots"),
    path("bots/<int:id>/", runs.OneBot.as_view(), name="bot"),
    path("bots/<int:id>/repeat/", runs.Repeat.as_view(), name="repeat-bot"),
    path("bots/<int:id>/withdraw/", runs.Withdraw.as_view(), name="withdraw-bot"),
    path("challengers/", showcase.Challengers.as_view(), name="challengers"),
    path("best-plan/", showcase.BestPlan.as_view(), name="best-plan"),
    path("backtest/", showcase.Backtest.as_view(), name="backtest"),
    path("practice/", practice.Practice.as_view(), name="practice"),
]
