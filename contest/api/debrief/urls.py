from django.urls import path

from contest.api.base import Routes
from contest.api.debrief import entries, story

site_routes: Routes = []
round_routes: Routes = [
    path("entries/<int:id>/debrief/", entries.EntryDebrief.as_view(), name="debrief"),
    path("entries/<int:id>/battles/", entries.EntryBattles.as_view(), name="entry-battles"),
    path(
        "entries/<int:id>/battles/<int:opponent>/",
        entries.EntryBattle.as_view(),
        name="entry-battle",
    ),
    path("story/", story.RoundStory.as_view(), name="story"),
]
