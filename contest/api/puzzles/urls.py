from django.urls import path

from contest.api.base import Routes
from contest.api.puzzles import views

site_routes: Routes = [
    path("puzzles/spy/attack/", views.CheapestAttack.as_view(), name="spy-attack"),
    path("puzzles/spy/best-defence/", views.BestDefence.as_view(), name="best-defence"),
    path("puzzles/spy/greedy-defence/", views.GreedyDefence.as_view(), name="greedy-defence"),
    path("puzzles/night-king/odds/", views.Odds.as_view(), name="night-king-odds"),
    path("puzzles/night-king/samples/", views.Samples.as_view(), name="night-king-samples"),
    path(
        "puzzles/night-king/simulation/", views.Simulation.as_view(), name="night-king-simulation"
    ),
]
round_routes: Routes = [
    path("spy/", views.RoundStudy.as_view(), name="round-spy"),
    path("entries/<int:id>/spy/", views.EntryAttack.as_view(), name="entry-spy"),
]
