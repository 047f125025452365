from django.urls import include, path

from contest.api import contests, rounds
from contest.api.base import Routes
from contest.api.hosting import account, moderation, overview, people

_contest_routes = [
    path("delete/", contests.DeleteContest.as_view(), name="delete-contest"),
    path("join-code/", people.JoinCode.as_view(), name="join-code"),
    path("log/", overview.Log.as_view(), name="log"),
    path("organisers/", people.Organisers.as_view(), name="organisers"),
    path("organisers/<str:username>/", people.OneOrganiser.as_view(), name="organiser"),
    path("roster/", people.Roster.as_view(), name="roster"),
    path("roster/<int:id>/", people.OneSeat.as_view(), name="seat"),
    path("roster/<int:id>/link/", people.SeatLink.as_view(), name="seat-link"),
    path("season/", overview.SeasonTable.as_view(), name="season"),
]

site_routes: Routes = [
    path("account/", account.Account.as_view(), name="account"),
    path("account/delete/", account.DeleteAccount.as_view(), name="delete-account"),
    path("join/", people.Join.as_view(), name="join"),
    path("take-seat/", people.TakeSeat.as_view(), name="take-seat"),
    path("contests/<slug:contest>/", include(_contest_routes)),
]

round_routes: Routes = [
    path("clone/", rounds.Clone.as_view(), name="clone"),
    path("corrections/", moderation.Corrections.as_view(), name="corrections"),
    path("disqualify/", moderation.Disqualify.as_view(), name="disqualify"),
    path("reinstate/", moderation.Reinstate.as_view(), name="reinstate"),
    path("entries/<int:id>/rationale/", moderation.Rationale.as_view(), name="rationale"),
    path("entries/<int:id>/revisions/", overview.Revisions.as_view(), name="revisions"),
    path("flags/", moderation.Flags.as_view(), name="flags"),
    path("flags/<int:id>/dismiss/", moderation.DismissFlag.as_view(), name="dismiss-flag"),
    path("jobs/", overview.RoundJobs.as_view(), name="round-jobs"),
    path("status/", overview.RoundStatus.as_view(), name="status"),
]
