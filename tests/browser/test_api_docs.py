import pytest
from playwright.sync_api import expect

from tests.browser.checks import assert_usable


@pytest.mark.slow
def test_the_reference_sends_a_real_request_and_asks_no_other_host(visit, site):
    page, asked = visit(as_admin=True), []
    page.on("request", lambda request: asked.append(request.url))
    page.get_by_role("contentinfo").get_by_role("link", name="API").click()
    page.locator("#operations-tag-Account").click()
    operation = page.locator("#operations-Account-create_token")
    operation.wait_for()
    assert_usable(page)

    operation.get_by_text("Create token").click()
    operation.get_by_role("button", name="Try it out").click()
    operation.get_by_role("button", name="Execute").click()
    expect(operation.locator(".live-responses-table tbody .response-col_status")).to_have_text(
        "201"
    )
    assert [url for url in asked if not url.startswith((site.url, "data:"))] == []
