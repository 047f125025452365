from django.urls import path

from contest.web.base import Routes
from contest.web.variants import editor, elimination, explain

site_routes: Routes = [path("check-rules/", editor.check_rules, name="check-rules")]
round_routes: Routes = [
    path("rules/", explain.round_rules, name="round-rules"),
    path("elimination/", elimination.elimination, name="elimination"),
]
