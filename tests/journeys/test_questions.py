"""Every type of question, in Chromium."""

import pytest
from axe_playwright_python.sync_playwright import Axe

from annotation_site.studies.models import Answer
from annotation_site.studies.services.results.export import export_study
from tests.support.browser import PHONE, WCAG, moving_on
from tests.support.studies import make_study

pytestmark = pytest.mark.django_db(transaction=True)
DESIGN = {"annotators": 2, "main_pairs": 4, "raters_per_pair": 1, "repeats": 0, "catch_pairs": 0}
MIXED = [
    {"name": "topic", "type": "choice", "labels": ["Nature", "Town", "Neither"]},
    {"name": "sure", "type": "slider", "low": -10, "high": 10, "labels": ["Not at all", "Fully"]},
    {"name": "why", "type": "text"},
]


@pytest.fixture
def first_pair(visit):
    def reach(scales=MIXED, **context):
        study = make_study(design=DESIGN | {"halo_pairs": 0}, scales=scales, text={"practice": []})
        page = visit(study, **context)
        for _ in ("consent", "instructions"):
            moving_on(page, page.locator("#step button").first.click)
        return study, page

    return reach


def first_row(study):
    return export_study(study).ratings.loc[0, ["topic", "sure", "why"]].tolist()


def test_by_keyboard_and_typing_a_reason_presses_no_number_key(first_pair):
    study, page = first_pair()
    for keys in ("210", "3 is more than 1\nor 2"):
        page.keyboard.type(keys)
        page.keyboard.press("Tab")
    assert not Answer.objects.exists()
    moving_on(page, lambda: page.keyboard.press("Enter"))
    assert first_row(study) == ["Town", 10, "3 is more than 1\nor 2"]


def test_on_a_phone_an_untouched_slider_is_not_sent_and_its_middle_can_be_tapped(first_pair):
    study, page = first_pair(**PHONE)
    assert Axe().run(page, options=WCAG).violations_count == 0
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
    page.get_by_label("Neither").tap()
    page.locator("#step > button").tap()
    assert page.input_value("[name=sure]") == "" and not Answer.objects.exists()
    page.locator("[type=range]").tap()
    moving_on(page, page.locator("#step > button").tap)
    assert first_row(study) == ["Neither", 0, ""]


def test_without_javascript(first_pair):
    study, page = first_pair(java_script_enabled=False)
    page.get_by_label("Nature").check()
    page.get_by_role("spinbutton", name="Sure").fill("-7")
    page.get_by_role("textbox", name="Why").fill("=1+1")
    with page.expect_navigation():
        page.locator("#step > button").click()
    assert first_row(study) == ["Nature", -7, "=1+1"]


def test_a_scale_from_0_to_10_has_no_number_keys(first_pair):
    _, page = first_pair([{"name": "score", "labels": [str(number) for number in range(11)]}])
    page.keyboard.type("10")
    assert not page.locator("#step :checked").count()
    assert page.locator(".choices label").all_inner_texts() == [str(number) for number in range(11)]
