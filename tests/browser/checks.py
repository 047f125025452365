"""What every page owes its readers."""

from axe_playwright_python.sync_playwright import Axe


def assert_usable(page):
    """No serious axe finding, and no sideways scrolling at the page's current width."""
    findings = [
        f"{found['id']}: {found['nodes'][0]['html'][:200]}"
        for found in Axe().run(page).response["violations"]
        if found["impact"] in ("serious", "critical")
    ]
    assert not findings, f"{page.url}: {findings}"
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth"), page.url


def open_tab(page, name):
    """Follow one of the tabs, unfolding its menu if it is in one."""
    for menu in page.locator(".menu").filter(has=page.get_by_text(name, exact=True)).all():
        menu.locator("summary").click()
    page.locator(".tabs").get_by_role("link", name=name, exact=True).click()
