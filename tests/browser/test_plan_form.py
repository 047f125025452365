from datetime import UTC, datetime, timedelta

import pytest
from playwright.sync_api import expect

from tests.support.typed_plans import LISTS, NOT_PLANS

pytestmark = pytest.mark.slow

LIST_IN = "async ([text, game]) => (await import('/static/js/typed-plan.js')).listIn(text, game)"
PASTE = """(field, text) => {
  const clipboardData = new DataTransfer();
  clipboardData.setData("text", text);
  field.dispatchEvent(new ClipboardEvent("paste", { clipboardData, cancelable: true }));
}"""


@pytest.fixture
def route(site):
    route = site.new_round(closes_at=(datetime.now(UTC) + timedelta(minutes=30)).isoformat())
    site.api("POST", f"{route}open/")
    return route


def test_pasting_slips_and_the_deadline_on_a_phone(visit, route):
    page = visit(phone=True)
    page.clock.install()
    page.goto(f"/{route}")
    for rules, typed, items in LISTS:
        game = {"castles": 3, "soldiers": rules.soldiers, "perSoldier": rules.steps_per_soldier}
        assert page.evaluate(LIST_IN, [typed, game]) == items
    first, tally = page.locator("[name=castle_1]"), page.locator(".tally")
    for typed, _ in NOT_PLANS:
        first.fill(typed)
        expect(tally).to_contain_text("Castle 1")
        expect(first).to_have_value(typed)
    first.evaluate(PASTE, "0,0,0,0,0,0,0,0,0,100")
    expect(page.locator("[name=castle_10]")).to_have_value("100")
    expect(tally).to_have_text("All 100 soldiers placed")

    heights = "nodes => nodes.map(node => node.getBoundingClientRect().height)"
    assert min(page.locator(".masthead a, .tabs a").evaluate_all(heights)) >= 44
    tops = "nodes => nodes.map(node => node.offsetTop - node.parentElement.offsetTop)"
    assert len(set(page.locator(".castle small").evaluate_all(tops))) == 1
    submit = page.get_by_role("button", name="Submit the plan")
    assert page.locator(".deadline").bounding_box()["y"] < submit.bounding_box()["y"]
    submit.click()
    expect(page.locator("[name=name][aria-invalid]")).to_be_in_viewport()

    page.wait_for_load_state()
    expect(page.locator(".too-late")).to_be_hidden()
    page.clock.fast_forward("31:00")
    expect(page.locator(".too-late")).to_be_in_viewport()
