"""Preference and single-response studies from upload to report, in the console and without JavaScript."""

import re
from io import BytesIO
from zipfile import ZipFile

import pandas as pd
import pytest
from playwright.sync_api import expect

from tests.support.researcher import Researcher, run_jobs

pytestmark = pytest.mark.django_db(transaction=True)
# Each model is wordier than the one before.
MODELS = ["terse", "middling", "wordy"]
RESPONSES = pd.DataFrame(
    {"prompt": f"Describe scene {scene}.", "model": model, "response": "River " * (10 * rank + scene + 1)}
    for scene in range(6)
    for rank, model in enumerate(MODELS)
)
DESIGN = {"Annotators": 2, "Main pairs": 12, "Repeats": 1}


@pytest.fixture
def console(live_server, new_page, settings):
    page = new_page(java_script_enabled=False)
    session = Researcher("ada").client.cookies[settings.SESSION_COOKIE_NAME]
    page.context.add_cookies([{"name": session.key, "value": session.value, "url": live_server.url}])
    page.goto(f"{live_server.url}/new/")
    return page


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def go(page, name):
    page.get_by_role("link", name=name, exact=True).first.click()


def upload(page, template, responses, raters):
    page.get_by_label("Name").fill("pilot")
    page.get_by_role("radio", name=template).check()
    file = {"name": "r.csv", "mimeType": "text/csv", "buffer": responses.to_csv(index=False).encode()}
    page.get_by_label("Files of responses").set_input_files(file)
    press(page, "Upload and continue")
    press(page, "Confirm and continue")
    for label, value in (DESIGN | {"Raters per pair": raters}).items():
        worded = label.replace("pair", "response") if template == "Quality" else label
        page.get_by_label(worded, exact=True).fill(str(value))
    page.get_by_text("Metrics", exact=True).click()
    page.get_by_label("length", exact=True).check()
    page.get_by_text("Quality rules").click()
    page.get_by_label("Max words per minute").fill("1e9")  # These raters do not stop to read.
    press(page, "Save and continue")


def run_study(page, rater, answer):
    """Opens the study, and lets two people take it. `answer` fills in one page's scales."""
    press(page, "Save and continue")
    run_jobs()
    go(page, "Launch")
    press(page, "Open the study")
    link = re.sub(r"http://[^/]+", page.url.partition("/studies/")[0], page.locator("#link").inner_text())
    for _ in range(DESIGN["Annotators"]):
        rater.context.clear_cookies()
        rater.goto(link)
        while not rater.locator("#completion-code").count():
            if rater.locator("#step fieldset:enabled").count():
                answer(rater)
            with rater.expect_navigation():
                rater.locator("#step button").first.press("Enter")
    go(page, "Dashboard")
    expect(page.locator(".tiles")).to_contain_text(re.compile(r"2 of 2.*Flagged\s*0\s*Excluded\s*0", re.S))


def report_tables(page):
    """Leaves the page on the report."""
    go(page, "Results")
    press(page, "Build a report")
    run_jobs()
    page.reload()
    with page.expect_download() as download:
        go(page, "Figures and tables (zip)")
    folder = ZipFile(download.value.path())
    page.get_by_role("link", name="Report of").click()
    return [pd.read_csv(BytesIO(folder.read(name))) for name in ("agreement.csv", "models.csv")]


def test_raters_who_prefer_the_longer_response_agree_and_rank_the_wordiest_first(console, new_page):
    def prefer_the_longer(page):
        left, right = map(len, page.locator(".pane").all_inner_texts())
        page.locator(f"[name=preference][value='{2 - (left > right) + (left < right)}']").press("Space")

    upload(console, "Preference", RESPONSES, raters=2)
    run_study(console, new_page(java_script_enabled=False), prefer_the_longer)
    expect(console.locator(".bars dd").first).to_have_text("1.00")
    agreement, models = report_tables(console)
    assert agreement.set_index("statistic").loc["alpha_nominal", "estimate"] == 1
    ranked = models.set_index("model").loc[MODELS]
    assert (ranked["rank"].tolist(), ranked["win_rate"].tolist()) == ([3, 2, 1], [0, 0.5, 1])
    assert "similarity" not in console.locator("body").inner_text().lower()


def test_single_responses_with_a_slider_and_a_reason(console, new_page):
    def count_words(page):
        told = re.search(r"answer (\d+) here", page.locator("#step").inner_text())
        words = 0 if told else page.locator(".pane").inner_text().count("River")
        page.locator("[name=quality]").fill(told[1] if told else str(3 * words))
        if not told:
            page.locator("[name=why]").fill(f"It has {words} words.")

    upload(console, "Quality", RESPONSES.assign(reference="A river runs through it."), raters=1)
    go(console, "Quality")
    console.get_by_label("Type").select_option("slider")
    press(console, "Save")
    expect(console.get_by_label("High")).to_have_value("100")
    go(console, "Questions")
    go(console, "Text")
    console.get_by_label("Name", exact=True).fill("why")
    press(console, "Save")
    go(console, "Continue to wording")
    run_study(console, new_page(java_script_enabled=False), count_words)

    go(console, "Pairs")
    console.locator("article a").first.click()
    expect(console.locator(".texts h2")).to_have_text(["Prompt", "Reference", re.compile("|".join(MODELS))])
    expect(console.get_by_role("region", name="Ratings")).to_contain_text("It has")
    _, models = report_tables(console)
    # Every model is rated on the same prompts, so each gap is 10 words at 3 points.
    ranked = models.sort_values("estimate")
    assert ranked["model"].tolist() == MODELS
    assert ranked["estimate"].diff().dropna().tolist() == pytest.approx([30, 30])
    expect(console.locator("body")).to_contain_text("It has")
