"""Every page's URL."""

from django.urls import URLPattern, URLResolver, include, path
from django.views.generic import TemplateView

from contest.domain.jobs import queue
from contest.web import (
    accounts,
    bots,
    brackets,
    contests,
    duels,
    events,
    exports,
    feeds,
    moderation,
    monitoring,
    results,
    seasons,
    webhooks,
    write_up,
)
from contest.web.debrief import comparison, entry, learning, sharing, story
from contest.web.embedding import entry as embedded
from contest.web.entries import receipts, submitting
from contest.web.imports import uploads
from contest.web.live import phones, projector, starting
from contest.web.people import directory, joining, roster_imports
from contest.web.puzzles import equilibrium, night_king, spy
from contest.web.rounds import dashboard, settings
from contest.web.rules import editor, explain

# Routes are tried in order, so those that a whole hall asks for come first.
round_routes = [
    # Entries
    path("", submitting.round_home, name="round"),
    path("my-entry/", receipts.my_entry, name="my-entry"),
    path("embed/entry/", embedded.frame, name="embed-entry"),
    # Logs hide whatever follows "entry/", as they do for the private link itself.
    path("embed/entry/<slug:key>/", embedded.frame, name="embed-receipt"),
    # Rounds
    path("manage/", dashboard.manage, name="manage"),
    path("projector/", projector.round_projector, name="projector"),
    path("open/", dashboard.open_round, name="open"),
    path("close/", dashboard.close_round, name="close"),
    path("reopen/", dashboard.reopen_round, name="reopen"),
    path("score/", dashboard.score_round, name="score"),
    path("publish/", dashboard.publish_round, name="publish"),
    path("correct/", dashboard.correct_results, name="correct"),
    path("log/", events.round_log, name="round-log"),
    path("settings/", settings.round_settings, name="round-settings"),
    path("delete/", settings.delete_round, name="delete-round"),
    path("deadline.ics", settings.deadline, name="deadline"),
    path("sides/", settings.round_sides, name="round-sides"),
    path("rules/", explain.round_rules, name="round-rules"),
    # Duels
    path("program/", duels.program, name="program"),
    path("duels/", duels.control, name="control-duels"),
    # Moderation
    path("entries/", moderation.all_entries, name="entries"),
    path("entries/rule/", moderation.rule, name="rule-on-entries"),
    path("entries/<int:id>/rationale/", moderation.present_rationale, name="present-rationale"),
    path("entries/<int:id>/name/", directory.hide_name, name="hide-name"),
    path("flags/<int:id>/dismiss/", moderation.dismiss_flag, name="dismiss-flag"),
    # The write-up
    path("write-up.zip", write_up.archive, name="write-up"),
    path("rationales/", write_up.rationales, name="rationales"),
    path("entries/<int:id>/rationale/edit/", write_up.edit_rationale, name="edit-rationale"),
    # Results
    path("leaderboard/", results.leaderboard, name="leaderboard"),
    path("groups/", seasons.round_groups, name="round-groups"),
    path("elimination/", results.elimination, name="elimination"),
    # Debrief
    path("entries/<int:id>/", entry.one_entry, name="entry"),
    path("entries/<int:id>/chart.svg", entry.entry_chart, name="entry-chart"),
    path("entries/<int:id>/best-move/", entry.seek_exact_move, name="entry-best-move"),
    path("entries/<int:id>/battles/", entry.battles, name="entry-battles"),
    path("entries/<int:id>/battles/<int:opponent>/", entry.battle, name="entry-battle"),
    path("entries/<int:id>/preview.png", sharing.entry_image, name="entry-preview"),
    path("embed/", sharing.embed, name="embed"),
    path("preview.png", sharing.round_image, name="round-preview"),
    path("story/", story.round_story, name="story"),
    path("story/<slug:chart>.svg", story.story_chart, name="story-chart"),
    path("learning/", learning.page, name="learning"),
    path("compare/", comparison.page, name="compare"),
    # Imports and exports
    path("imports/", uploads.all_imports, name="imports"),
    path("imports/<int:id>/undo/", uploads.undo, name="undo-import"),
    path("uploads/<uuid:id>/", uploads.preview, name="upload"),
    path("uploads/<uuid:id>/import/", uploads.confirm, name="confirm-upload"),
    path("uploads/<uuid:id>/discard/", uploads.discard, name="discard-upload"),
    path("exports/", exports.all_exports, name="exports"),
    path("exports/<slug:name>.<slug:extension>", exports.export, name="export"),
    # Bots
    path("practice/", bots.practice, name="practice"),
    path("bots/", bots.bots, name="bots"),
    path("bots/best-plan/", bots.seek_best_plan, name="seek-best-plan"),
    path("bots/backtest/", bots.backtest, name="backtest"),
    path("bots/launch/", bots.launch, name="launch-bot"),
    path("bots/<int:id>/", bots.bot, name="bot"),
    path("bots/<int:id>/chart/", bots.chart, name="bot-chart"),
    path("bots/<int:id>/repeat/", bots.repeat, name="repeat-bot"),
    path("bots/<int:id>/withdraw/", bots.withdraw, name="withdraw-bot"),
    # Puzzles
    path("spy/", spy.of_round, name="round-spy"),
]

contest_routes: list[URLPattern | URLResolver] = [
    path("rounds/<slug:round>/", include(round_routes)),
    path("live/", phones.phone, name="live"),
    path("", contests.contest_home, name="contest"),
    path("settings/", contests.contest_settings, name="contest-settings"),
    path("projector/", projector.projector, name="live-projector"),
    path("remote/", projector.projector, {"is_remote": True}, name="live-remote"),
    path("look/", contests.look, name="look"),
    path("logo.png", contests.logo, name="logo"),
    path("season/", seasons.season, name="season"),
    path("season/lines/", seasons.merge_or_split, name="merge-or-split"),
    path("forget/", joining.forget, name="forget"),
    path("return/", joining.come_back, name="return"),
    path("return-requests/<int:id>/", joining.let_in, name="let-in"),
    path("claims/", directory.all_claims, name="claims"),
    path("claims/<int:id>/undo/", directory.undo, name="undo-claim"),
    path("log/", events.contest_log, name="contest-log"),
    path("delete/", contests.delete, name="delete-contest"),
    path("people/", directory.people, name="people"),
    path("people/remove-organiser/", directory.remove_organiser, name="remove-organiser"),
    path("people/join-code/", directory.replace_join_code, name="replace-join-code"),
    path("people/<int:id>/", directory.person, name="person"),
    path("people/names/", directory.fix_names, name="fix-names"),
    path("people/roster/import/", roster_imports.import_roster, name="import-roster"),
    path("groups/", seasons.season_groups, name="season-groups"),
    path("exports/gradebook.<slug:extension>", exports.gradebook, name="gradebook"),
    path("marks/", seasons.all_marks, name="marks"),
    path("exports/marks-<slug:system>.csv", seasons.marks_file, name="marks-file"),
    path("people/roster.csv", directory.roster_links, name="roster-links"),
    path("people/roster/<int:id>/", directory.change_roster_entrant, name="roster-entrant"),
    path("feed.atom", feeds.contest_feed, name="feed"),
    path("webhooks/", webhooks.all_webhooks, name="webhooks"),
    path("webhooks/<int:id>/", webhooks.one_webhook, name="webhook"),
    path("webhooks/<int:id>/test/", webhooks.send_test, name="test-webhook"),
    path("webhooks/<int:id>/delete/", webhooks.delete, name="delete-webhook"),
    path("webhooks/deliveries/<int:id>/retry/", webhooks.send_again, name="retry-delivery"),
    path("import-archive/", uploads.send, name="import-archive"),
    path("import-archive/<uuid:id>/", uploads.follow, name="archive-job"),
    path("new-bracket/", brackets.new_bracket, name="new-bracket"),
    path("brackets/<slug:bracket>/", brackets.page, name="bracket"),
    path("brackets/<slug:bracket>/seeds/<int:seed>/", brackets.seed, name="seed"),
    path("brackets/<slug:bracket>/embed/", brackets.embed, name="bracket-embed"),
    path("brackets/<slug:bracket>/screen/", brackets.screen, name="bracket-screen"),
    path("brackets/<slug:bracket>/delete/", brackets.delete, name="delete-bracket"),
    path("new-round/", settings.new_round, name="new-round"),
]

urlpatterns = [
    path("contests/<slug:contest>/", include(contest_routes)),
    # Live classes
    path("poll/<str:key>/", phones.poll, name="live-poll"),
    path("run-a-class/", starting.run_class, name="run-class"),
    path("play/", duels.play_now, name="play-now"),
    # Contests
    path("", contests.home, name="home"),
    path("new-contest/", contests.new_contest, name="new-contest"),
    path("accent/<slug:colour>.css", contests.stylesheet, name="accent"),
    path("join/", joining.join, name="join"),
    path("join/<slug:code>/", joining.join, name="join-with-code"),
    path("invitation/<slug:key>/", joining.open_link, name="invitation"),
    path("entry/<slug:key>/", joining.open_link, name="guest-entry"),
    path("account/links/<int:id>/detach/", joining.detach, name="detach-link"),
    path("check-rules/", editor.check_rules, name="check-rules"),
    path("preview.png", sharing.site_image, name="site-preview"),
    # Accounts
    path("account/", accounts.account, name="account"),
    path("account/data/", accounts.my_data, name="my-data"),
    path("account/tokens/", accounts.all_tokens, name="tokens"),
    path("account/tokens/<slug:id>/revoke/", accounts.revoke, name="revoke-token"),
    # Jobs
    path("jobs/<uuid:id>/cancel/", dashboard.change_job, {"step": queue.cancel}, name="cancel-job"),
    path("jobs/<uuid:id>/retry/", dashboard.change_job, {"step": queue.retry}, name="retry-job"),
    # Puzzles
    path("puzzles/", TemplateView.as_view(template_name="puzzles/index.html"), name="puzzles"),
    path("puzzles/spy/", spy.page, name="spy"),
    path("puzzles/night-king/", night_king.page, name="night-king"),
    path("puzzles/equilibrium/", equilibrium.page, name="equilibrium"),
    # Monitoring
    path("healthz", monitoring.healthz, name="healthz"),
    path("readyz", monitoring.readyz, name="readyz"),
    path("metrics", monitoring.metrics, name="metrics"),
]
