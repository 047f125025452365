"""Who gets which language, and that nothing shared or stored depends on it."""

import copy
import pickle
from datetime import UTC, datetime
from zoneinfo import ZoneInfo

import pytest
from django.template import engines
from django.template.loader import render_to_string
from django.test import Client
from django.utils import translation

from contest.domain import clock, wording
from contest.domain.contests import update_contest
from contest.web.debrief import previews
from engine.describe import describe
from engine.plans import PlanError, parse_plan
from engine.rules import Rules
from tests.languages.conftest import disguised
from tests.support.factories import (
    SLOPE,
    advance,
    api_url,
    enter,
    make_round,
    plan_fields,
    run_queued_jobs,
)
from tests.support.pages import soup, text, values_of


def browser(language):
    return Client(headers={"Accept-Language": language})


def language_of(response):
    return soup(response).html["lang"]


@pytest.mark.parametrize(
    ("asked", "given"),
    [
        ("de-AT,en;q=0.8", "de"),
        ("ja,fr;q=0.5", "fr"),
        ("pt-PT", "pt-br"),
        ("zh-CN", "zh-hans"),
        ("en-US,de;q=0.5", "en-gb"),
        ("ja", "en-gb"),
    ],
)
def test_the_browser_gives_the_default(db, asked, given):
    page = browser(asked).get("/?lang=<unknown>")
    assert language_of(page) == given
    assert "Accept-Language" in page["Vary"]
    assert not page.cookies
    assert translation.get_language() == "en-gb"


def test_a_contest_fixes_the_language_and_an_entrant_switches(contest, organiser_api):
    url, client = make_round(contest, "open").get_absolute_url(), browser("fr")
    settings_url = f"/api/v1{contest.get_absolute_url()}"
    assert organiser_api.patch(settings_url, {"language": "klingon"}).status_code == 400
    assert organiser_api.patch(settings_url, {"language": "de"}).data["language"] == "de"
    page = client.get(f"{url}?edit=1")
    assert (language_of(page), language_of(client.get("/"))) == ("de", "fr")
    link = soup(page).select_one(".languages [lang=es]")["href"]
    assert link == "?edit=1&lang=es"
    assert language_of(client.get(url + link)) == language_of(client.get(url)) == "es"


@pytest.mark.slow
def test_organisers_pages_the_api_and_exports_stay_in_english(pseudo, contest, organiser_client):
    round_ = make_round(contest, "published", field=4)
    round_.entries.update(name="")
    update_contest(contest, by=contest.organisers.first(), language="ru")
    urls = [round_.url("manage"), contest.url("people"), "/new-contest/", "/puzzles/spy/"]
    urls += [api_url(round_), api_url(round_, "entries/0/"), contest.url("feed")]
    for url in [*urls, round_.url("export", "leaderboard", "csv")]:
        body = organiser_client.get(url, headers={"Accept-Language": "ru"}).getvalue().decode()
        assert not any("\u0430" <= letter <= "\u044f" for letter in body), url
        assert "\\u043" not in body, url


def test_caches_do_not_mix_languages(pseudo, contest, warm_caches):
    round_ = make_round(contest, "published", field=4)
    run_queued_jobs()
    remembered = {"browser": "a cookie that stops the whole page from being cached"}
    for name in ("leaderboard", "story", "embed", "round-preview"):
        url = round_.url(name)
        english, other, again = (browser(code).get(url) for code in ("en", "ru", "en"))
        assert english.content == again.content != other.content
        assert browser("ru").get(url, headers={"If-None-Match": english["ETag"]}).status_code == 200
    client = browser("ru")
    client.cookies.load(remembered)
    page = client.get(round_.url("leaderboard"))
    assert disguised("Rules") in text(page, ".tabs")
    assert soup(page).select_one("[property='og:image']")["content"].endswith(".png?lang=ru")


def test_the_embedded_form_carries_its_language_without_cookies(pseudo, contest, organiser):
    update_contest(contest, by=organiser, embed_sites=["https://paper.example"])
    client = Client(headers={"Sec-Fetch-Dest": "iframe"})
    page = client.get(make_round(contest, "open").url("embed-entry") + "?lang=ru")
    form = soup(page).select_one(".entry-form")
    data = values_of(form) | plan_fields(SLOPE, name="Oak")
    receipt = client.post(form["action"], data, follow=True)
    assert disguised("Your entry is stored.") in text(receipt)
    assert not client.cookies


def test_mail_is_in_each_recipients_language(pseudo, contest, settings, mailoutbox):
    settings.MAIL_IS_SET_UP = True
    round_, client = make_round(contest, "open"), browser("ru")
    form = soup(client.get(round_.get_absolute_url())).select_one(".entry-form")
    data = values_of(form) | plan_fields(SLOPE, name="Oak", email="oak@example.org")
    client.post(round_.get_absolute_url(), data)
    enter(round_, name="Elm", email="elm@example.org")
    advance(round_, "published")
    run_queued_jobs()
    assert {(mail.to[0][:3], mail.subject.partition(":")[0]) for mail in mailoutbox} == {
        ("oak", disguised("Your entry")),
        ("oak", disguised("Results")),
        ("elm", "Your entry"),
        ("elm", "Results"),
    }


@pytest.mark.parametrize(
    ("language", "written"),
    [
        ("en-gb", "−1,234.5 | 0.50 | 25% | a, b and c"),
        ("de", "−1.234,5 | 0,50 | 25\xa0% | a, b und c"),
        ("fr", "−1\u202f234,5 | 0,50 | 25\xa0% | a, b et c"),
        ("zh-hans", "−1,234.5 | 0.50 | 25% | a、b和c"),
    ],
)
def test_numbers_and_lists_follow_the_locale(language, written):
    with translation.override(language):
        parts = wording.number(-1234.5), wording.number(0.5, 2), wording.percent(0.25)
        assert " | ".join([*parts, wording.listed("abc")]) == written


def test_english_ordinals_and_german_dates():
    ordinals = [wording.ordinal(rank) for rank in (1, 2, 3, 11, 22, 1001)]
    assert ordinals == ["1st", "2nd", "3rd", "11th", "22nd", "1,001st"]
    with translation.override("de"):
        assert "Dez" in clock.format_time(datetime(2030, 12, 3, tzinfo=UTC), ZoneInfo("UTC"))


def test_a_bare_number_in_a_template_is_never_localised():
    with translation.override("de"):
        tower = render_to_string("puzzles/spy/tower.html", {"tower": {"held_height": 1234.5}})
    assert 'height="1234.5"' in tower


def test_the_engines_messages_are_english_until_the_site_words_them(pseudo):
    with translation.override("ru"), pytest.raises(PlanError) as caught:
        parse_plan([1, 1.5], Rules(castles=(1, 2), soldiers=2000, step=0.1))
    assert str(caught.value) == "1,997.5 soldiers are left to place"
    with translation.override("ru"):
        assert wording.worded(caught.value) == "1\xa0997,5" + disguised(
            " soldiers are left to place"
        )
        for sentence in describe(Rules(castles=(1, 2), castle_names=("100%", "%(n)s"))):
            copied = copy.deepcopy(pickle.loads(pickle.dumps(sentence)))
            assert sentence == copied != wording.worded(copied) == wording.worded(sentence)


def test_a_picture_without_a_font_for_chinese_shows_english_and_not_blanks(monkeypatch):
    monkeypatch.setattr(previews, "has_cjk_font", lambda: False)
    assert previews.draw(previews.Preview("联赛", "第一轮", "结果")) == previews.draw(previews.SITE)


def test_a_tag_is_worked_out_once_only_if_nothing_but_the_language_can_change_it():
    source = """{% translate "Join" %} {% translate word %} {% translate "Join"|cut:word %}
        {% translate "Join" as kept %}{{ kept }} {% url 'join' %} {% url 'contest' word %}"""
    page = engines["django"].from_string(source)

    def words(language, word):
        with translation.override(language):
            return page.render({"word": word}).split()

    for _ in range(2):
        assert words("en-gb", "o") == ["Join", "o", "Jin", "Join", "/join/", "/contests/o/"]
        assert words("en-gb", "i") == ["Join", "i", "Jon", "Join", "/join/", "/contests/i/"]
        assert words("es", "Join")[:2] == ["Unirse", "Unirse"]
