from django.urls import path

from contest.web.base import Routes
from contest.web.debrief import entry, leaderboard, sharing, story

site_routes: Routes = [path("preview.png", sharing.site_image, name="site-preview")]
round_routes: Routes = [
    path("entries/<int:id>/", entry.one_entry, name="entry"),
    path("entries/<int:id>/chart.svg", entry.entry_chart, name="entry-chart"),
    path("entries/<int:id>/preview.png", sharing.entry_image, name="entry-preview"),
    path("entries/<int:id>/battles/", entry.battles, name="entry-battles"),
    path("entries/<int:id>/battles/<int:opponent>/", entry.battle, name="entry-battle"),
    path("leaderboard/", leaderboard.leaderboard, name="leaderboard"),
    path("story/", story.round_story, name="story"),
    path("story/<slug:chart>.svg", story.story_chart, name="story-chart"),
    path("embed/", sharing.embed, name="embed"),
    path("preview.png", sharing.round_image, name="round-preview"),
]
