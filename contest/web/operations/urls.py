from django.urls import path

from contest.web.base import Routes
from contest.web.operations import health

site_routes: Routes = [path("healthz", health.healthz, name="healthz")]
round_routes: Routes = []
