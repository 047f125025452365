from django.urls import include, path

from contest.web import contests, entries, jobs, rounds
from contest.web.base import Routes
from contest.web.bots import urls as bots
from contest.web.debrief import urls as debrief
from contest.web.exchange import urls as exchange
from contest.web.operations import urls as operations
from contest.web.puzzles import urls as puzzles
from contest.web.variants import urls as variants

_AREAS = (bots, debrief, exchange, operations, puzzles, variants)

round_routes: Routes = [
    path("", entries.round_home, name="round"),
    path("my-entry/", entries.my_entry, name="my-entry"),
    path("forget-entry/", entries.forget_entry, name="forget-entry"),
    path("entries/", entries.all_entries, name="entries"),
    path("manage/", rounds.manage, name="manage"),
    path("settings/", rounds.round_settings, name="round-settings"),
    path("log/", rounds.log, name="round-log"),
    path("open/", rounds.open_round, name="open"),
    path("close/", rounds.close_round, name="close"),
    path("reopen/", rounds.reopen_round, name="reopen"),
    path("score/", rounds.score_round, name="score"),
    path("publish/", rounds.publish_round, name="publish"),
    *(route for area in _AREAS for route in area.round_routes),
]

contest_routes: Routes = [
    path("", contests.contest_home, name="contest"),
    path("settings/", contests.contest_settings, name="contest-settings"),
    path("new-round/", rounds.new_round, name="new-round"),
    path("rounds/<slug:round>/", include(round_routes)),
]

urlpatterns = [
    path("", contests.home, name="home"),
    path("new-contest/", contests.new_contest, name="new-contest"),
    path("contests/<slug:contest>/", include(contest_routes)),
    path("entry/<slug:key>/", entries.guest_entry, name="guest-entry"),
    path("jobs/<uuid:id>/cancel/", jobs.cancel, name="cancel-job"),
    path("jobs/<uuid:id>/retry/", jobs.retry, name="retry-job"),
    *(route for area in _AREAS for route in area.site_routes),
]
