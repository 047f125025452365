from django.urls import path

from contest.api.base import Routes
from contest.api.exchange import exports, imports, tokens

site_routes: Routes = [
    path("contests/<slug:contest>/import-archive/", imports.Archives.as_view(), name="archives"),
    path("tokens/", tokens.Tokens.as_view(), name="tokens"),
    path("tokens/<slug:id>/", tokens.OneToken.as_view(), name="token"),
]
round_routes: Routes = [
    path("imports/", imports.Imports.as_view(), name="imports"),
    path("imports/<int:id>/", imports.OneImport.as_view(), name="import"),
    path("uploads/<uuid:id>/rejected.csv", exports.RejectedRows.as_view(), name="rejected-rows"),
    path("exports/<slug:name>.<slug:extension>", exports.Export.as_view(), name="export"),
]
