from django.urls import path

from contest.api.base import Routes
from contest.api.variants import elimination, rules

site_routes: Routes = [
    path("rules/presets/", rules.Presets.as_view(), name="presets"),
    path("rules/vocabulary/", rules.Vocabulary.as_view(), name="vocabulary"),
    path("rules/check/", rules.Check.as_view(), name="check-rules"),
    path("rules/fight/", rules.Fight.as_view(), name="fight-plans"),
]
round_routes: Routes = [path("elimination/", elimination.Runs.as_view(), name="elimination")]
