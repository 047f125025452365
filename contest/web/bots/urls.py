from django.urls import path

from contest.web.base import Routes
from contest.web.bots import practice, runs, showcase

site_routes: Routes = []
round_routes: Routes = [
    path("practice/", practice.practice, name="practice"),
    path("bots/", showcase.bots, name="bots"),
    path("bots/best-plan/", showcase.seek_best_plan, name="seek-best-plan"),
    path("bots/backtest/", showcase.backtest, name="backtest"),
    path("bots/launch/", runs.launch, name="launch-bot"),
    path("bots/<int:id>/", runs.bot, name="bot"),
    path("bots/<int:id>/chart/", runs.chart, name="bot-chart"),
    path("bots/<int:id>/repeat/", runs.repeat, name="repeat-bot"),
    path("bots/<int:id>/withdraw/", runs.withdraw, name="withdraw-bot"),
]
