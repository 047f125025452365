from django.urls import include, path, re_path

from contest.api import contests, entries, guests, jobs, leaderboard, reference, rounds
from contest.api.bots import urls as bots
from contest.api.debrief import urls as debrief
from contest.api.exchange import urls as exchange
from contest.api.hosting import urls as hosting
from contest.api.puzzles import urls as puzzles
from contest.api.variants import urls as variants

app_name = "api"

_AREAS = (bots, debrief, exchange, hosting, puzzles, variants)

round_routes = [
    path("", rounds.OneRound.as_view(), name="round"),
    path("open/", rounds.Open.as_view(), name="open"),
    path("close/", rounds.Close.as_view(), name="close"),
    path("reopen/", rounds.Reopen.as_view(), name="reopen"),
    path("score/", rounds.Score.as_view(), name="score"),
    path("publish/", rounds.Publish.as_view(), name="publish"),
    path("deadline.ics", rounds.Deadline.as_view(), name="deadline"),
    path("guest-entries/", guests.GuestEntries.as_view(), name="guest-entries"),
    path("my-entry/", entries.MyEntry.as_view(), name="my-entry"),
    path("entries/", entries.Entries.as_view(), name="entries"),
    path("entries/<int:id>/", entries.OneEntry.as_view(), name="entry"),
    path("leaderboard/", leaderboard.Standings.as_view(), name="leaderboard"),
    *(route for area in _AREAS for route in area.round_routes),
]

urlpatterns = [
    path("contests/", contests.Contests.as_view(), name="contests"),
    path("contests/<slug:contest>/", contests.OneContest.as_view(), name="contest"),
    path("contests/<slug:contest>/rounds/", rounds.Rounds.as_view(), name="rounds"),
    path("contests/<slug:contest>/rounds/<slug:round>/", include(round_routes)),
    path("rounds/", rounds.AllRounds.as_view(), name="all-rounds"),
    # Logs hide whatever follows "entry/", as they do for the private link itself.
    path("entry/<slug:key>/", guests.GuestEntry.as_view(), name="guest-entry"),
    path("jobs/<uuid:id>/", jobs.OneJob.as_view(), name="job"),
    path("jobs/<uuid:id>/cancel/", jobs.Cancel.as_view(), name="cancel-job"),
    path("jobs/<uuid:id>/retry/", jobs.Retry.as_view(), name="retry-job"),
    path("schema/", reference.Schema.as_view(), name="schema"),
    path("docs/", reference.docs, name="docs"),
    *(route for area in _AREAS for route in area.site_routes),
    re_path("", reference.NoSuchRoute.as_view(), name="no-such-route"),
]
