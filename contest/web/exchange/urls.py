from django.urls import path

from contest.web.base import Routes
from contest.web.exchange import archives, exports, imports, tokens

site_routes: Routes = [
    path("account/tokens/", tokens.all_tokens, name="tokens"),
    path("account/tokens/<slug:id>/revoke/", tokens.revoke, name="revoke-token"),
    path("contests/<slug:contest>/import-archive/", archives.send, name="import-archive"),
    path("contests/<slug:contest>/import-archive/<uuid:id>/", archives.follow, name="archive-job"),
]
round_routes: Routes = [
    path("imports/", imports.all_imports, name="imports"),
    path("imports/<int:id>/undo/", imports.undo, name="undo-import"),
    path("uploads/<uuid:id>/", imports.preview, name="upload"),
    path("uploads/<uuid:id>/import/", imports.confirm, name="confirm-upload"),
    path("uploads/<uuid:id>/discard/", imports.discard, name="discard-upload"),
    path("exports/", exports.all_exports, name="exports"),
    path("exports/<slug:name>.<slug:extension>", exports.export, name="export"),
]
