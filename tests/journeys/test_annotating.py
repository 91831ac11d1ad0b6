"""Annotators in Chromium."""

import json
import re
from datetime import timedelta

import pytest
from axe_playwright_python.sync_playwright import Axe
from django.utils import timezone
from playwright.sync_api import expect

from analysis.config.files import PAPER_ROUNDS, parse_config
from analysis.tables.reader import Upload
from annotation_site.studies.models import Answer, Event, Rating, Sitting
from annotation_site.studies.services.setup import build, drafts, lifecycle
from tests.support.browser import PHONE, WCAG, moving_on
from tests.support.rating_page import choose, finish, go_to, ratings_at, step
from tests.support.responses import without_models
from tests.support.studies import SMALL, fill, gold, make_study, rate

pytestmark = pytest.mark.django_db(transaction=True)
RICH = (
    "# Plan\n\n1. First\n   - nested `List<String>`\n\n| Name | Cost |\n|---|--:|\n| Tea | 3 |\n\n"
    "```python\nif a < b:\n    pass\n```\n\nRoses are red,\nviolets are blue.\n\nمرحبا بالعالم\n\n"
    + "A long paragraph that goes on. "
    * 300
)
HOSTILE = (
    "<script>window.ran = 1</script> <img src=x onerror='window.ran = 1'>\n\n"
    '<div hx-get="/a/" hx-trigger="load">box</div>\n\n'
    "[click](javascript:window.ran=1) ![chart](/tracker.png)"
)


def study_of(response):
    pairs = [{"prompt": f"Task {n}", "response_a": response, "response_b": f"Other {n}"} for n in range(2)]
    files = [Upload("pairs.json", json.dumps(pairs).encode())]
    config = parse_config(
        without_models({"annotators": 1, "raters_per_pair": 1, "repeats": 0, "catch_pairs": 0})
    )
    return lifecycle.store_study(
        "given", None, config, files, {}, build.draw_blueprint(files, {}, config), state="open"
    )


def test_keyboard_alone(visit):
    page = visit(make_study())

    def keys(*names):
        for name in names:
            page.keyboard.press(name)

    for _ in ("consent", "instructions"):
        moving_on(page, lambda: keys("Tab", "Enter"))
    for _ in range(4):
        moving_on(page, lambda: keys("Enter"))
    keys("3", "4", "Enter")
    assert not Answer.objects.exists()  # One scale is missing.
    moving_on(page, lambda: keys("1", "Backspace", "2", "Enter"))
    while page.locator("#step").count():
        moving_on(page, lambda: keys("5", "4", "5", "Enter"))

    expect(page.locator("#completion-code")).to_have_text(Sitting.objects.get().completion_code)
    assert ratings_at(1) == [3, 4, 2]
    assert all(ratings_at(position) == [5, 4, 5] for position in range(2, 9))


def test_shortcuts_can_be_switched_off_and_instructions_keep_the_answers(visit):
    page = visit(make_study())
    go_to(page, 1)
    page.keyboard.press("3")
    page.get_by_role("button", name="Instructions").click()
    expect(page.get_by_text("nearly identical in meaning")).to_be_visible()
    page.keyboard.press("4")
    page.keyboard.press("Escape")
    expect(page.locator("#step :checked")).to_have_count(1)

    page.get_by_label("Number keys").uncheck()
    page.reload()
    page.keyboard.press("3")
    expect(page.locator("#step :checked")).to_have_count(0)


@pytest.mark.parametrize("context", [PHONE, {"java_script_enabled": False}], ids=["phone", "no-script"])
def test_a_study_can_be_finished(visit, context):
    page = visit(make_study(), **context)
    finish(page)

    expect(page.locator("#completion-code")).to_be_visible()
    assert Answer.objects.count() == 8


def test_two_rounds_with_a_wait_and_a_link_to_come_back_by(visit, new_page, live_server):
    page = visit(make_study(rounds=PAPER_ROUNDS))
    step(page)
    assert "meaning" not in page.inner_text("body").lower()
    finish(page)
    expect(page.get_by_text("opens in about 24 h")).to_be_visible()
    assert set(Rating.objects.values_list("scale", flat=True)) == {"overall"}

    Sitting.objects.update(due_at=timezone.now() - timedelta(minutes=1))
    other_device = new_page()
    other_device.goto(page.inner_text("#return-link").replace("http://127.0.0.1:8000", live_server.url))
    expect(other_device.get_by_text("the same pairs again")).to_be_visible()
    finish(other_device)

    expect(other_device.locator("#completion-code")).to_be_visible()
    assert (Answer.objects.count(), Rating.objects.count()) == (16, 24)


def test_reporting_a_pair_keeps_the_answers(visit):
    page = visit(make_study())
    go_to(page, 1)
    choose(page, 2)
    page.get_by_role("button", name="Report this pair").click()
    page.get_by_label("What is wrong").press_sequentially("B stops at 1")
    page.get_by_role("button", name="Send").click()

    expect(page.get_by_role("status")).to_contain_text("Thank you")
    expect(page.locator("#step [value='2']:checked")).to_have_count(3)
    assert Event.objects.get().reason == "B stops at 1"


def test_markdown_displays_and_the_scales_stay_in_reach(visit):
    page = visit(study_of(RICH))
    go_to(page, 1)

    expect(page.locator(".pane td").last).to_have_css("text-align", "right")
    expect(page.locator(".pane li li")).to_have_text("nested List<String>")
    expect(page.locator(".prose").get_by_text("مرحبا")).to_have_css("direction", "rtl")
    assert "Roses are red,\nviolets" in page.inner_text(".texts")
    left, right = (pane.bounding_box() for pane in page.locator(".pane").all())
    assert (left["width"], left["y"]) == (right["width"], right["y"])
    assert left["height"] > 2000
    for control in page.locator("#step input[type=radio], #step button").all():
        expect(control).to_be_in_viewport(ratio=1)

    page.set_viewport_size({"width": 320, "height": 640})
    left, right = (pane.bounding_box() for pane in page.locator(".pane").all())
    assert right["y"] >= left["y"] + left["height"]
    assert page.evaluate("document.documentElement.scrollWidth") == 320


@pytest.mark.parametrize(
    "context", [{}, PHONE, {"java_script_enabled": False}], ids=["keyboard", "phone", "no-script"]
)
def test_the_raw_text_is_one_switch_away(visit, context):
    response = "\n**Area**:  $\\pi r^2$ </pre>\n\n\\[ " + "x + " * 90 + "y \\]\n" + "+-" * 90 + "\n|  |"
    page = visit(study_of(response), **context)
    go_to(page, 1)
    raw, switch = page.locator(".pane pre.raw", has_text="Area"), page.get_by_label("Raw text")
    expect(page.locator(".pane msup")).to_be_visible()
    expect(raw).to_be_hidden()
    assert page.locator("html").bounding_box()["width"] == page.viewport_size["width"]
    choose(page, 2)
    requested = []
    page.on("request", lambda request: requested.append(request.url))

    switch.tap() if context is PHONE else switch.press("Space")

    expect(raw).to_be_visible()
    expect(page.locator(".pane msup")).to_be_hidden()
    expect(page.locator("#step :checked")).to_have_count(3)
    assert (raw.text_content(), requested) == (response, [])
    if "java_script_enabled" not in context:
        step(page)
        expect(raw).to_be_visible()
        assert len(requested) == 1
        assert page.evaluate("document.documentElement.scrollWidth") == page.viewport_size["width"]


def test_hostile_responses_stay_text(visit):
    page = visit(study_of(HOSTILE))
    requested = []
    page.on("request", lambda request: requested.append(request.url))
    go_to(page, 1)

    shown = page.inner_text(".texts")
    assert "<script>window.ran = 1</script>" in shown
    assert '<div hx-get="/a/"' in shown
    assert page.locator(".texts :is(script, img, a, [hx-get])").count() == 0
    assert page.evaluate("window.ran") is None
    assert not [url for url in requested if "tracker" in url]
    policy = page.reload().headers["content-security-policy"]
    assert "default-src 'none'; script-src 'self';" in policy
    assert "unsafe" not in policy


@pytest.mark.parametrize("context", [{}, {"color_scheme": "dark", **PHONE}], ids=["light", "dark-phone"])
def test_axe_finds_no_violation_on_any_page(visit, context):
    axe, seen = Axe(), set()
    study = make_study(
        design=SMALL | {"annotators": 2},
        rounds=PAPER_ROUNDS,
        quality={"instructed_check": True},
        text={"contact": "[Write to us](mailto:lab@example.org)"},
    )
    study.pairs.update(response_a_html=build.render_markdown(RICH[:400]))
    page = visit(study, **context)

    def check(name):
        if name not in seen:
            seen.add(name)
            results = axe.run(page, options=WCAG)
            assert results.violations_count == 0, f"{name}: {results.generate_report()}"

    def walk():
        while page.locator("#step").count():
            check(page.inner_text("h1").split()[0] + page.inner_text("#step button"))
            step(page)

    walk()
    check("wait")
    Sitting.objects.update(due_at=timezone.now())
    page.reload()
    go_to(page, 2)
    for panel in ("instructions", "report", "withdraw"):
        page.click(f"header [popovertarget={panel}]")
        check(panel)
        page.keyboard.press("Escape")
    page.evaluate("document.getElementById('save-failed').hidden = false")
    check("failed save")
    moving_on(page, page.get_by_text("Change previous").click)
    walk()
    check("finished")
    Sitting.objects.update(state="withdrawn", counted=False)
    page.reload()
    check("withdrawn")
    page.goto(page.url[:-3] + "/")
    check("unknown link")
    assert len(seen) == 15


def test_a_full_study_says_what_to_do(visit):
    page = visit(fill(make_study()))

    expect(page.get_by_text("Every place in this study is taken")).to_be_visible()
    assert Axe().run(page, options=WCAG).violations_count == 0


def test_no_key_changes_or_opens_anything_by_surprise(visit):
    page = visit(study_of(RICH))
    go_to(page, 1)
    page.keyboard.type("1234")
    page.locator("#step [name=form][value='2']").click()
    page.keyboard.press("ArrowDown")
    expect(page.locator("header h1")).not_to_be_in_viewport()
    page.get_by_role("button", name="Instructions").click()
    page.get_by_role("button", name="Close").click()

    moving_on(page, lambda: page.keyboard.press("Enter"))

    assert ratings_at(1) == [1, 2, 2]


def test_changing_the_previous_answer_is_confirmed_and_keeps_the_current_choices(visit):
    page = visit(make_study())
    go_to(page, 2)
    page.keyboard.type("12")

    moving_on(page, page.get_by_text("Change previous").click)
    expect(page.locator("#step [value='5']:checked")).to_have_count(3)
    step(page, 3)

    expect(page.get_by_role("alert")).to_have_text("Your change is saved.")
    moving_on(page, lambda: page.keyboard.type("4\n"))
    assert (ratings_at(1), ratings_at(2)) == ([3, 3, 3], [1, 2, 4])


def test_a_narrow_phone_shows_notices_every_point_in_a_row_and_that_a_table_scrolls(visit):
    study = study_of(RICH + "\n\n" + "| Column " * 12 + "\n" + "|---" * 12 + "\n" + "| 1 " * 12)
    drafts.amend_settings(study, {"title": "Donaudampfschifffahrtsgesellschaftskapitän"})
    page = visit(study, **PHONE | {"viewport": {"width": 320, "height": 568}})
    assert page.evaluate("document.documentElement.scrollWidth") == 320
    go_to(page, 1)
    assert len({radio.bounding_box()["y"] for radio in page.locator("[name=overall]").all()}) == 1
    expect(page.locator(".pane table").last).to_have_css("background-attachment", re.compile("^local"))

    page.context.set_offline(True)
    choose(page, 3)
    page.click("#step button")
    expect(page.get_by_role("alert")).to_be_in_viewport(ratio=1)
    page.context.set_offline(False)
    moving_on(page, page.get_by_text("Change previous").click)
    step(page)
    expect(page.get_by_role("alert")).to_be_in_viewport(ratio=1)


def test_the_wait_page_gives_local_time_and_moves_on(visit):
    study = make_study(rounds=PAPER_ROUNDS)
    page = visit(study, timezone_id="America/Phoenix")
    step(page)
    rate(Sitting.objects.get().token, pairs=8)
    Sitting.objects.update(due_at=timezone.now() + timedelta(seconds=2))

    page.reload()

    expect(page.locator("#opens time")).to_contain_text("MST")
    expect(page.get_by_text("the same pairs again")).to_be_visible(timeout=20_000)


def test_without_cookies_the_link_resumes_in_the_same_tab(visit):
    page = visit(make_study())
    link = page.url
    page.add_init_script("Object.defineProperty(window, 'sessionStorage', {get() { throw new Error() }})")
    for _ in range(2):
        page.goto(link)
        page.context.clear_cookies()
        go_to(page, 2)

    assert Sitting.objects.count() == 1


def test_the_test_and_the_survey_can_be_done_on_a_phone_and_pass_axe(visit):
    survey = [
        {"name": "language", "type": "choice", "labels": [f"Language {n}" for n in range(9)]},
        {"name": "age", "type": "slider"},
        {"name": "job", "type": "text"},
    ]
    study = make_study(gold=[gold(1, qualification=True)], survey=survey, text={"practice": []})
    page, axe = visit(study, **PHONE), Axe()
    for _ in ("consent", "instructions"):
        step(page)

    for heading in ("Test 1 of 1", "Response similarity", "A few questions"):
        expect(page.locator("h1")).to_have_text(heading)
        assert axe.run(page, options=WCAG).violations_count == 0
        if heading == "A few questions":
            page.get_by_role("spinbutton").fill("30")
        step(page)

    expect(page.locator("h1")).to_have_text("Pair 1 of 8")
    assert Sitting.objects.get().survey == {"language": 5, "age": 30, "job": ""}
