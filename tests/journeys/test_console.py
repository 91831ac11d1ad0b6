"""A researcher in Chromium, against `pairjury serve` and its worker, under a sub-path."""

import csv
import re
from zipfile import ZipFile

import pandas as pd
import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from tests.support.annotator import StepForm
from tests.support.responses import made_up_responses
from tests.support.server import Server, wait_for

PASSWORD = "a quiet harbour"
WCAG = {"runOnly": ["wcag2a", "wcag2aa", "wcag21a", "wcag21aa", "wcag22aa"]}
DESIGN = {"Annotators": 3, "Main pairs": 12, "Raters per pair": 2, "Halo pairs": 0, "Repeats": 1}
JOB = 120_000


@pytest.fixture
def server(tmp_path):
    server = Server(tmp_path)
    server.environment["PAIRJURY_PUBLIC_URL"] = f"{server.url}/lab"
    with server:
        yield server


def rate(new_page, link):
    """A new person takes the whole study."""
    http = new_page().request
    response = http.get(link)
    while (form := StepForm(response.text())).action:
        value = 5 - int(form.hidden.get("position", 0)) % 2  # Passes every catch pair.
        response = http.post(link.partition("/lab/")[0] + form.action, form=form.filled(value))
    assert "completion-code" in response.text()


def test_from_first_sign_in_to_the_report(server, new_page, tmp_path):
    page, errors = new_page(), []
    page.on("pageerror", lambda error: errors.append(error))
    page.on("console", lambda message: "Content Security" in message.text and errors.append(message.text))

    def press(name):
        page.get_by_role("button", name=name, exact=True).click()

    def go(name):
        page.get_by_role("link", name=name, exact=True).click()

    def check_accessible():
        results = Axe().run(page, options=WCAG)
        assert not results.violations_count, results.generate_report()

    page.goto(wait_for(lambda: re.search(r"http\S+/enter/\S+", server.log)).group())
    page.get_by_label("Name").fill("ada")
    page.get_by_label("New password").fill(PASSWORD)
    page.get_by_label("The same again").fill(PASSWORD)
    press("Sign in")

    go("New study")
    pd.DataFrame(made_up_responses()).rename(columns={"response": "Reply"}).to_csv(tmp_path / "replies.csv")
    page.get_by_label("Name").fill("pilot")
    page.get_by_label("Files of responses").set_input_files(tmp_path / "replies.csv")
    press("Upload and continue")
    expect(page.get_by_text("there is no response column")).to_be_visible()
    check_accessible()
    page.locator("form", has_text="Column for response: Reply").get_by_role("button").click()
    expect(page.get_by_text("response from Reply")).to_be_visible()
    press("Confirm and continue")

    pairs_per_person = page.locator("#forecast dd").first
    expect(pairs_per_person).to_have_text("42")
    for label, value in DESIGN.items():
        page.get_by_label(label, exact=True).fill(str(value))
    expect(pairs_per_person).to_have_text("11")  # 12 x 2 / 3, a repeat and two catch pairs.
    page.get_by_text("Sampling", exact=True).click()
    page.get_by_label("Stratify by").fill("jaccard")
    page.get_by_text("Metrics", exact=True).click()
    page.get_by_label("jaccard").check()
    check_accessible()
    press("Save and continue")
    page.get_by_label("Title", exact=True).fill("Scenes compared")
    press("Save and continue")

    expect(page.locator("article")).to_have_count(14, timeout=JOB)
    page.get_by_role("button", name="Swap out").first.click()
    expect(page.get_by_role("status")).to_contain_text("is replaced by")
    go("Continue to launch")
    with page.expect_popup() as popup:
        press("Preview as an annotator")
    expect(popup.value.get_by_text("Preview: nothing you do here")).to_be_visible()
    popup.value.close()
    press("Open the study")
    link = page.locator("#link").inner_text()

    page.emulate_media(color_scheme="dark")
    page.clock.install()
    go("Dashboard")
    counted = page.locator(".tiles dd").first
    expect(counted).to_have_text("0 of 3")
    for _ in range(3):
        rate(new_page, link)
    page.clock.fast_forward(5000)
    expect(counted).to_have_text("3 of 3")  # With no reload.
    check_accessible()

    go("a002")
    page.get_by_label("Reason").fill("answered by position")
    press("Exclude")
    expect(page.get_by_role("region", name="Logged events")).to_contain_text("answered by position")
    rate(new_page, link)
    go("Dashboard")
    expect(page.get_by_role("row").nth(2)).to_contain_text(re.compile(r"2\s*a004\s*counted"))

    go("Results")
    with page.expect_download() as download:
        press("Download the bundle (zip)")
    ratings = csv.DictReader(ZipFile(download.value.path()).read("ratings.csv").decode().splitlines())
    assert {row["annotator"]: row["counted"] for row in ratings} == {
        "a001": "true",
        "a002": "false",
        "a003": "true",
        "a004": "true",
    }
    press("Build a report")
    page.get_by_role("link", name="Report of").click(timeout=JOB)
    expect(page.get_by_role("heading", level=1)).to_contain_text("Scenes compared")
    expect(page.locator("body")).to_contain_text("answered by position")
    assert not errors
