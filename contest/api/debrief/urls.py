from contest.api.base import Routes

site_routes: Routes = []
round_routes: Routes = []
