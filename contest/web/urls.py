from django.urls import include, path

from contest.web import (
    accounts,
    contests,
    dashboard,
    entries,
    jobs,
    joining,
    moderation,
    people,
    rounds,
)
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
    path("entries/", moderation.all_entries, name="entries"),
    path("entries/rule/", moderation.rule, name="rule-on-entries"),
    path("entries/<int:id>/rationale/", moderation.present_rationale, name="present-rationale"),
    path("flags/<int:id>/dismiss/", moderation.dismiss_flag, name="dismiss-flag"),
    path("deadline.ics", rounds.deadline, name="deadline"),
    path("delete/", rounds.delete_draft, name="delete-draft"),
    path("projector/", dashboard.projector, name="projector"),
    path("manage/", dashboard.manage, name="manage"),
    path("settings/", rounds.round_settings, name="round-settings"),
    path("log/", dashboard.log, name="round-log"),
    path("open/", dashboard.open_round, name="open"),
    path("close/", dashboard.close_round, name="close"),
    path("reopen/", dashboard.reopen_round, name="reopen"),
    path("score/", dashboard.score_round, name="score"),
    path("publish/", dashboard.publish_round, name="publish"),
    path("correct/", dashboard.correct_results, name="correct"),
    *(route for area in _AREAS for route in area.round_routes),
]

contest_routes: Routes = [
    path("", contests.contest_home, name="contest"),
    path("settings/", contests.contest_settings, name="contest-settings"),
    path("season/", contests.season, name="season"),
    path("log/", contests.contest_log, name="contest-log"),
    path("delete/", contests.delete_contest, name="delete-contest"),
    path("people/", people.people, name="people"),
    path("people/remove-organiser/", people.remove_organiser, name="remove-organiser"),
    path("people/join-code/", people.replace_join_code, name="replace-join-code"),
    path("people/roster.csv", people.roster_links, name="roster-links"),
    path("people/roster/<int:id>/", people.change_seat, name="change-seat"),
    path("new-round/", rounds.new_round, name="new-round"),
    path("rounds/<slug:round>/", include(round_routes)),
]

urlpatterns = [
    path("", contests.home, name="home"),
    path("new-contest/", contests.new_contest, name="new-contest"),
    path("contests/<slug:contest>/", include(contest_routes)),
    path("entry/<slug:key>/", entries.guest_entry, name="guest-entry"),
    path("join/", joining.join, name="join"),
    path("join/<slug:code>/", joining.join, name="join-with-code"),
    path("invitation/<slug:key>/", joining.invitation, name="invitation"),
    path("account/", accounts.account, name="account"),
    path("account/data/", accounts.my_data, name="my-data"),
    path("jobs/<uuid:id>/cancel/", jobs.cancel, name="cancel-job"),
    path("jobs/<uuid:id>/retry/", jobs.retry, name="retry-job"),
    *(route for area in _AREAS for route in area.site_routes),
]
