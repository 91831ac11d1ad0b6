"""What the tests in Chromium share."""

PHONE = {"viewport": {"width": 360, "height": 640}, "is_mobile": True, "has_touch": True}
WCAG = {"runOnly": ["wcag2a", "wcag2aa", "wcag21a", "wcag21aa", "wcag22aa"]}


def moving_on(page, act):
    """Does something that leads to another page, and waits for that page."""
    page.evaluate("document.querySelectorAll('h1').forEach((heading) => heading.dataset.left = 'yes')")
    act()
    page.locator("h1:not([data-left])").first.wait_for()
    page.wait_for_load_state()
