from contest.web.base import Routes

site_routes: Routes = []
round_routes: Routes = []
