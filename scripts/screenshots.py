"""Take the README's screenshots from a fresh demo: `python -m scripts.screenshots`."""

import re
import shutil
from io import BytesIO
from pathlib import Path
from tempfile import TemporaryDirectory

from PIL import Image
from playwright.sync_api import Page, sync_playwright

from tests.support.server import Server

IMAGES = Path(__file__).parents[1] / "docs" / "images"


def save(page: Page, name: str) -> None:
    page.mouse.move(0, 0)
    picture = Image.open(BytesIO(page.screenshot())).convert("RGB")
    picture.quantize(method=Image.Quantize.MAXCOVERAGE, dither=Image.Dither.NONE).save(
        IMAGES / f"{name}.png", optimize=True
    )


def show_rating(page: Page, link: str) -> None:
    """The first real pair, with two of its three scales answered."""
    page.goto(link)
    while not page.locator("#step [name=position]").count():
        for scale in page.locator("#step fieldset:enabled").all():
            scale.locator("input").first.check()
        with page.expect_response(lambda response: response.request.method == "POST"):
            page.locator("#step button").first.click()
        page.goto(link)  # It leads to the page that is due, and waits for it to load.
    page.locator("[name=overall][value='2']").check()
    page.locator("[name=meaning][value='2']").check()


def show_report(page: Page, link: str) -> None:
    """From the title, which says that the ratings are simulated, down to the first figure."""
    page.goto(link)
    bottom = page.locator("img").first.evaluate("figure => figure.getBoundingClientRect().bottom")
    page.set_viewport_size({"width": 1280, "height": round(bottom) + 10})


def sign_in(page: Page, link: str) -> None:
    page.goto(link)
    page.get_by_label("Name").fill("researcher")
    for label in ("New password", "The same again"):
        page.get_by_label(label).fill("only for screenshots")
    page.get_by_role("button", name="Sign in").click()


def main() -> None:
    IMAGES.mkdir(exist_ok=True)
    with TemporaryDirectory() as folder, sync_playwright() as playwright:
        server = Server(folder)
        printed = server.run("demo", "--no-serve", "--port", server.port).stdout
        # Reversed, so that the first link of each kind is kept: the similarity study's.
        links = {kind: link for link, kind in reversed(re.findall(r"(http://[^/]+/(\w+)/\S+)", printed))}
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": 1280, "height": 860}, device_scale_factor=1.25)
        with server:
            show_report(page, links["rehearsal"])
            save(page, "report")
            page.set_viewport_size({"width": 1280, "height": 836})
            sign_in(page, links["enter"])
            page.get_by_role("link", name="demo-simulated").click()
            page.wait_for_load_state()
            save(page, "dashboard")
            page.set_viewport_size({"width": 1280, "height": 780})
            show_rating(page, links["s"])
            save(page, "rating")


if __name__ == "__main__":
    main()
