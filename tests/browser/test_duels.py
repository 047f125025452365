"""A class of duels on a real server: a projector, two phones, one without scripts, and a robot."""

import pytest
from playwright.sync_api import expect

from tests.browser.checks import assert_usable, click, fill, key, sees, switch_screen
from tests.support.duels import PAPER, ROCK, SCISSORS

pytestmark = pytest.mark.slow


def send(phone, plan, turn):
    sees(phone, f"Turn {turn} of 2")
    fill(phone, plan)
    click(phone, "Submit the plan")


def test_a_class_plays_duels_and_sees_how_it_learned(visit, site):
    projector = visit("run-a-class/", as_admin=True)
    projector.get_by_label("Rules").select_option("three-fields")
    projector.get_by_label("Duels").check()
    expect(projector.get_by_label("Seconds for a turn")).to_have_value("60")
    projector.get_by_label("Turns", exact=True).fill("2")
    projector.get_by_label("Seconds for a turn").fill("3000")
    click(projector, "Open the first round")
    join = projector.locator(".way-in img").get_attribute("alt").partition(f"{site.url}/")[2]

    ann, bo = (visit(join, phone=True) for _ in range(2))
    cy = visit(join, phone=True, java_script_enabled=False)
    # Bo is behind a proxy that holds the stream back, so his phone must poll.
    bo.route("**/poll/**", lambda r: r.request.resource_type == "eventsource" or r.continue_())
    for phone, name in ((ann, "Ann"), (bo, "Bo")):
        phone.get_by_label("Display name").fill(name)
        click(phone, "Join")
        sees(phone, f"You are in, {name}")
    key(projector, "s", "Waiting for")
    cy.get_by_label("Display name").fill("Cy")  # A latecomer, who meets a robot.
    click(cy, "Join")
    sees(cy, "Opponent: robot")

    send(ann, ROCK, 1)
    sees(ann, "Waiting for your opponent")
    expect(projector.locator(".crowd li")).to_have_text(["Cy", "Bo"])
    sees(bo, "Turn 1 of 2")
    fill(bo, SCISSORS)
    key(projector, "p", "Play is paused")
    sees(bo, "Play is paused")
    key(projector, "p", "Time left")
    expect(bo.locator("[data-countdown]")).to_be_visible()
    click(bo, "Submit the plan")  # What he typed has outlived both.
    sees(bo, "Lost 1–2")
    sees(ann, "Won 2–1")
    expect(ann.locator("[name=castle_1]")).to_have_value("10")
    expect(ann.locator(".here strong")).to_have_text("Ann")
    expect(bo.locator(".here strong")).to_have_text("Bo")
    switch_screen(ann, "dark")
    assert_usable(ann)
    assert_usable(projector)

    send(bo, PAPER, 2)
    send(ann, ROCK, 2)
    sees(bo, "Waiting for the others")
    for turn in (1, 2):
        send(cy, [20, 0, 0], turn)
    for screen in (ann, bo, cy, projector):
        sees(screen, "Play is over")
    key(projector, "r", "3 players took the field")
    for shown in (1, 2, 3):
        key(projector, "PageDown", "The top of the table")
        expect(projector.locator(".places bdi")).to_have_count(shown)
    expect(ann.locator(".your-place")).to_contain_text("You came 1st of 3")
    key(projector, "PageDown", "The best reply found scored")
    key(projector, "PageDown", "◆ is the equilibrium")
    expect(projector.locator(".hall-castles figure")).to_have_count(3)
    assert_usable(projector)
