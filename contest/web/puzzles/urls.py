from django.urls import path
from django.views.generic import TemplateView

from contest.web.base import Routes
from contest.web.puzzles import night_king, round_spy, spy

site_routes: Routes = [
    path("puzzles/", TemplateView.as_view(template_name="puzzles/index.html"), name="puzzles"),
    path("puzzles/spy/", spy.page, name="spy"),
    path("puzzles/night-king/", night_king.page, name="night-king"),
]
round_routes: Routes = [path("spy/", round_spy.page, name="round-spy")]
