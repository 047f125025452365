import pytest
from playwright.sync_api import expect

from tests.browser.checks import assert_usable_on_each_screen
from tests.support.factories import EVEN, SLOPE

pytestmark = pytest.mark.slow


def test_reading_featuring_and_editing_by_keyboard(visit, site):
    route = site.new_round()
    site.api("PATCH", route.partition("rounds/")[0], json={"accent": "#ffee00"})
    entries = [
        {"name": "Ann", "allocation": EVEN, "rationale": "Fair is fair"},
        {"name": "Bo", "allocation": SLOPE, "rationale": "Ring 020 7946 0958, ask for Bo"},
    ]
    site.api("POST", f"{route}imports/", 201, json={"entries": entries})
    page = visit(f"{route}rationales/", as_admin=True)
    for key in "jjf":
        page.keyboard.press(key)
    expect(page.get_by_label("Feature Bo")).to_have_attribute("aria-pressed", "true")
    expect(page.locator("#featured-count")).to_have_text("1")
    assert_usable_on_each_screen(page)

    page.keyboard.press("e")
    page.get_by_label("What the public reads").fill("Ring [phone]")
    page.get_by_role("button", name="Save").click()
    expect(page.locator(".rationales > :target del")).to_have_text("020 7946 0958, ask for Bo")
    (pick,) = site.listed(f"{route}rationales/")[1:]
    assert (pick["featured"], pick["public_rationale"]) == (True, "Ring [phone]")
