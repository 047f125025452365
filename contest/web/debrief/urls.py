from django.urls import path

from contest.web.base import Routes
from contest.web.debrief import entry, leaderboard

site_routes: Routes = []
round_routes: Routes = [
    path("entries/<int:id>/", entry.one_entry, name="entry"),
    path("leaderboard/", leaderboard.leaderboard, name="leaderboard"),
]
