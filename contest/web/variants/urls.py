from django.urls import path

from contest.web.base import Routes
from contest.web.variants import explain

site_routes: Routes = []
round_routes: Routes = [path("rules/", explain.round_rules, name="round-rules")]
