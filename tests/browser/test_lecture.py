"""A three-round lecture on a real server, with a projector, a remote control and four phones."""

import re
import time
from datetime import datetime

import pytest
from playwright.sync_api import expect

from tests.browser.checks import assert_usable, click, fill, key, pause_between_presses, sees
from tests.support.factories import EVEN, SLOPE, TOP_FOUR
from tests.support.sites import Site, wait_for

pytestmark = pytest.mark.slow

LOW = [25, 25, 25, 25, 0, 0, 0, 0, 0, 0]


# The replay is over in nine seconds, which a busy machine can miss.
WATCH_REPLAY = """new MutationObserver(() => {
    window.wasReplayed ||= document.querySelector(".playing .fought")?.checkVisibility();
}).observe(document.body, { subtree: true, attributeFilter: ["class"] })"""


@pytest.fixture
def site(tmp_path):
    """A new site, since this one is restarted."""
    with Site(tmp_path, BLOTTO_WEB_PROCESSES="1") as running:
        running.serve()
        yield running


def submit(phone, plan=()):
    fill(phone, plan)
    click(phone, "Submit the plan")
    sees(phone, "Your plan is in")


def tap(remote, name, then):
    pause_between_presses(remote)
    click(remote, name)
    sees(remote, then)


def seconds_on(screen):
    parts = screen.locator("[data-countdown]").text_content().split(":")
    return sum(int(part) * 60**power for power, part in enumerate(reversed(parts)))


def set_locked(phone, locked):
    """A locked phone's page is hidden, and asks for nothing."""
    phone.evaluate(
        """hidden => {
            Object.defineProperty(document, "hidden", { value: hidden, configurable: true });
            document.dispatchEvent(new Event("visibilitychange"));
        }""",
        locked,
    )


def test_a_lecture_of_three_rounds(visit, site):
    projector = visit(as_admin=True)
    projector.get_by_role("link", name="Run a class").click()
    click(projector, "Let people join first")
    join = projector.locator(".way-in img").get_attribute("alt").partition(f"{site.url}/")[2]
    contest = projector.url.removeprefix(f"{site.url}/").removesuffix("projector/")
    remote = visit(f"{contest}remote/", phone=True, storage_state=projector.context.storage_state())

    ann, bo, cy = (visit(join, phone=True) for _ in range(3))
    di = visit(join, phone=True, java_script_enabled=False)
    for phone, name in ((ann, "Ann"), (bo, "Bo"), (cy, "Cy"), (di, "Di")):
        phone.get_by_label("Display name").fill(name)
        click(phone, "Join")
        sees(phone, f"You are in, {name}")
    expect(projector.locator(".crowd li")).to_have_text(["Di", "Cy", "Bo", "Ann"])

    # Round 1, by clicker.
    expect(projector.get_by_label("minutes")).to_have_value("3")
    projector.get_by_label("minutes").fill("50")
    key(projector, "PageDown", "Time left")

    def deadline():
        return datetime.fromisoformat(site.listed(f"{contest}rounds/")[0]["closes_at"]).timestamp()

    extended = deadline() + 60
    key(projector, "m", "Time left")
    wait_for(lambda: deadline() == extended, "the added minute")
    for screen in (projector, ann):
        wait_for(lambda s=screen: abs(seconds_on(s) + time.time() - extended) < 30, "the countdown")
    assert_usable(ann)
    di.get_by_role("link", name="Refresh").click()
    for phone, plan in ((ann, SLOPE), (bo, EVEN), (cy, TOP_FOUR), (di, LOW)):
        submit(phone, plan)
    expect(projector.locator("[data-entries]")).to_have_text("4")
    set_locked(bo, True)
    key(projector, "r", "4 plans took the field")
    for place, name in enumerate(("Di", "Bo", "Ann"), start=1):
        key(projector, "PageDown", name)
        expect(projector.locator(".places bdi")).to_have_count(place)
    sees(cy, "Eyes on the screen")
    code = cy.locator("#return-code").text_content()
    key(projector, "PageDown", "Cy")
    expect(cy.locator(".your-place")).to_contain_text("You came 1st of 4")
    expect(cy.locator(".here strong, #return-code")).to_have_text(["Cy", code])
    assert_usable(projector)
    assert_usable(cy)
    di.reload()
    expect(di.locator(".your-place")).to_contain_text("You came 4th of 4")
    projector.evaluate(WATCH_REPLAY)
    key(projector, "PageDown", "The top two meet")
    expect(projector.locator(".verdict")).to_have_text("Cy wins by 13 points.")
    wait_for(lambda: projector.evaluate("window.wasReplayed"), "the replay")
    key(projector, "PageDown", "The biggest crowd")

    # Round 2, from the remote. Bo's phone is still locked, and Cy's loses the network.
    sees(remote, "On the screen: Where the soldiers went")
    remote.get_by_role("button", name="Next round").dblclick()
    expect(projector.locator("h1")).to_have_text("Round 2")
    remote.get_by_label("minutes").fill("50")
    tap(remote, "Open for", "Time left")
    sees(ann, "your plan from Round 1")
    submit(ann)
    expect(bo.locator("h1")).to_have_text("Round 1")
    set_locked(bo, False)
    sees(bo, "your plan from Round 1")
    submit(bo)
    sees(cy, "your plan from Round 1")
    cy.context.set_offline(True)
    fill(cy, LOW)
    click(cy, "Submit the plan")
    sees(cy, "Not sent yet")
    cy.context.set_offline(False)
    sees(cy, "Your plan is in")
    tap(remote, "Close and reveal", "On the screen: The results are in")
    tap(remote, "How the field moved", "On the screen: How the field moved")
    sees(projector, "Compared with Round 1")
    expect(cy.locator(".your-place")).to_contain_text("You came 3rd of 3")

    # Round 3, under other rules. The server restarts while Ann is typing.
    remote.get_by_label("Rules of the next round").select_option("preset:six-fields")
    tap(remote, "Next round", "Round 3")
    expect(projector.locator("h1")).to_have_text("Round 3")
    projector.get_by_label("minutes").fill("50")
    key(projector, "PageDown", "Time left")
    expect(ann.locator(".castle")).to_have_count(6)
    fill(ann, [24] * 5 + [0])
    site.processes[-1].stop()
    sees(ann, "No connection")
    sees(projector, "No connection")
    site.serve("--port", site.url.rpartition(":")[2])
    submit(ann)
    di.reload()
    submit(di, [20] * 6)
    expect(projector.locator("[data-entries]")).to_have_text("2")
    key(projector, "PageDown", "Entries are closed")
    key(projector, "PageDown", "2 plans took the field")
    sees(remote, "On the screen: The results are in")
    tap(remote, "The season so far", "On the screen: The season so far")
    expect(projector.locator("tbody tr").first).to_have_text(re.compile(r"1\s*Ann\s*266.7"))
    expect(ann.locator(".your-place")).to_contain_text("1st in the season")
    rounds = site.listed(f"{contest}rounds/")
    assert [round_["state"] for round_ in rounds] == ["published"] * 3
