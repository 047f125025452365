from django.urls import path

from contest.api.base import Routes
from contest.api.puzzles import views

site_routes: Routes = [
    path("puzzles/spy/attack/", views.CheapestAttack.as_view()),
    path("puzzles/spy/best-defence/", views.BestDefence.as_view()),
    path("puzzles/spy/greedy-defence/", views.GreedyDefence.as_view()),
    path("puzzles/night-king/odds/", views.Odds.as_view()),
    path("puzzles/night-king/samples/", views.Samples.as_view()),
    path("puzzles/night-king/simulation/", views.Simulation.as_view()),
]
round_routes: Routes = [
    path("spy/", views.RoundStudy.as_view()),
    path("entries/<int:id>/spy/", views.EntryAttack.as_view()),
]
