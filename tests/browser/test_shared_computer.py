"""Back, two tabs and the next person at the same computer."""

import pytest
from playwright.sync_api import expect

from tests.browser.checks import assert_usable
from tests.support.factories import EVEN, SLOPE, TOP_FOUR

pytestmark = pytest.mark.slow


@pytest.fixture
def route(site):
    route = site.new_round()
    site.api("POST", f"{route}open/")
    return route


def fill(page, allocation, name=None):
    for number, soldiers in enumerate(allocation, start=1):
        page.locator(f"[name=castle_{number}]").fill(str(soldiers))
    if name:
        page.get_by_label("Display name").fill(name)


def send(page, allocation, name=None):
    fill(page, allocation, name)
    with page.expect_navigation():
        page.get_by_label("Display name").press("Enter")


def stored(site, route):
    return [(e["name"], e["allocation"]) for e in site.api("GET", f"{route}entries/")["results"]]


def test_back_revises_and_the_next_guest_enters_as_themselves(visit, site, route):
    page = visit(route, phone=True)
    page.get_by_label("Why this plan?").fill("Two per point.")
    send(page, SLOPE, "Alex")
    expect(page.locator("#private-link")).to_be_in_viewport(ratio=1)
    page.go_back()
    send(page, EVEN, "Alex")
    assert stored(site, route) == [("Alex", EVEN)]

    fill(page, TOP_FOUR)
    page.get_by_role("button", name="Keep it private").click()
    expect(page.get_by_text("Only you and the organisers")).to_be_visible()
    expect(page.locator("[name=castle_10]")).to_have_value("25")
    assert_usable(page)
    send(page, SLOPE)  # Enter saves, and presses no other button.
    expect(page.get_by_text("Only you and the organisers")).to_be_visible()

    page.goto(f"/{route}")
    send(page, TOP_FOUR, "Bo")
    assert_usable(page)
    page.get_by_role("button", name="No, I am someone else").click()
    expect(page.get_by_text("Receipt for Bo")).to_be_visible()
    page.get_by_role("button", name="Not you?").click()
    expect(page.locator("[name=castle_10]")).to_have_value("")
    page.go_back()
    expect(page.get_by_role("heading", name="Are you Bo?")).to_be_visible()
    assert_usable(page)
    page.go_forward()
    send(page, EVEN, "Alex")
    assert stored(site, route) == [("Alex", SLOPE), ("Bo", TOP_FOUR), ("Alex", EVEN)]

    link = page.locator("#private-link").input_value()
    site.api("POST", f"{route}close/")
    site.score(route)
    site.api("POST", f"{route}publish/")
    for address in (link, f"/{route}"):
        page.goto(address)
        expect(page.get_by_text("You came")).to_be_in_viewport(ratio=1)


def test_a_classmates_link_in_another_tab_overwrites_nothing(visit, site, route):
    contest = route.split("rounds/")[0]
    site.api("PATCH", contest, json={"admission": "roster"})
    people = {"people": [{"name": "Ann"}, {"name": "Bo"}]}
    ann, bo = (p["link"] for p in site.api("POST", f"{contest}roster/", 201, json=people)["people"])
    first = visit()
    first.goto(ann)
    second = first.context.new_page()
    second.goto(bo)
    send(second, EVEN)
    send(first, SLOPE)
    expect(first.get_by_text("made for somebody else")).to_be_visible()
    assert_usable(first)
    assert stored(site, route) == [("Bo", EVEN)]

    first.goto(ann)
    first.get_by_role("button", name="Submit the plan").click()
    expect(first.get_by_text("Receipt for Ann")).to_be_visible()
    assert stored(site, route) == [("Bo", EVEN), ("Ann", SLOPE)]
    first.get_by_role("button", name="Withdraw the entry").click()
    expect(first.get_by_text("Your entry is withdrawn")).to_be_visible()
    assert stored(site, route) == [("Bo", EVEN)]
