from django.urls import path

from contest.web.base import Routes
from contest.web.operations import health, metrics

site_routes: Routes = [
    path("healthz", health.healthz, name="healthz"),
    path("readyz", health.readyz, name="readyz"),
    path("metrics", metrics.metrics, name="metrics"),
]
round_routes: Routes = []
