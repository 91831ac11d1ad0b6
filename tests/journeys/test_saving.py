"""Answers in a browser survive failed, slow and repeated saves."""

import pytest
from playwright.sync_api import expect

from annotation_site.studies.models import Answer, Event
from tests.support.browser import moving_on
from tests.support.rating_page import choose, finish, go_to, ratings_at, step
from tests.support.studies import make_study

pytestmark = pytest.mark.django_db(transaction=True)


@pytest.mark.parametrize("fault", ["request lost", "reply lost", "proxy error", "captive portal"])
def test_a_failed_save_says_so_keeps_the_answers_and_retries(visit, fault):
    page = visit(make_study())
    go_to(page, 1)

    def fail(route):
        if fault == "reply lost":
            route.fetch()
        if fault.endswith("lost"):
            route.abort()
        else:
            route.fulfill(status=502 if fault == "proxy error" else 200, body="<h1>Not ours</h1>")

    page.route("**/a/**", fail)
    choose(page, 4)
    page.click("#step button")
    expect(page.get_by_role("alert")).to_contain_text("Not saved yet")
    expect(page.locator("#step :checked")).to_have_count(3)
    page.unroute("**/a/**")

    expect(page.locator("h1")).to_have_text("Pair 2 of 8")
    expect(page.get_by_role("alert")).to_have_count(0)
    assert ratings_at(1) == [4, 4, 4]
    if fault == "request lost":
        finish(page)
        assert Answer.objects.count() == 8


def test_double_click_reload_back_and_a_correction_leave_one_answer_each(visit):
    page = visit(make_study())
    go_to(page, 1)
    choose(page, 2)
    moving_on(page, lambda: page.dblclick("#step button"))
    page.reload()
    page.go_back()
    expect(page.locator("h1")).to_have_text("Pair 2 of 8")

    moving_on(page, page.get_by_text("Change previous").click)
    step(page, 3)
    page.reload()

    expect(page.locator("h1")).to_have_text("Pair 2 of 8")
    assert (Answer.objects.count(), ratings_at(1), Event.objects.get().action) == (1, [3, 3, 3], "corrected")


def test_a_report_made_during_a_network_cut_arrives_with_the_answers(visit):
    page = visit(make_study())
    go_to(page, 1)
    page.context.set_offline(True)
    page.get_by_role("button", name="Report this pair").click()
    page.get_by_label("What is wrong").fill("B is cut off")
    page.get_by_role("button", name="Send").click()
    expect(page.get_by_role("status")).to_contain_text("Not saved yet")
    page.get_by_role("button", name="Close").click()
    page.route("**/report/", lambda route: route.abort())  # The answers get through first.
    choose(page, 4)
    page.click("#step button")

    page.context.set_offline(False)

    expect(page.locator("h1")).to_have_text("Pair 2 of 8")
    event = Event.objects.get()
    assert (event.reason, event.pair, ratings_at(1)) == (
        "B is cut off",
        Answer.objects.get().item.pair,
        [4] * 3,
    )


def test_during_a_slow_save_the_screen_keeps_what_was_sent(visit):
    page = visit(make_study())
    go_to(page, 1)
    held = []
    page.route("**/a/**", lambda route: held.append(route))
    four = page.locator("#step [value='4']").first.bounding_box()

    page.keyboard.type("111\n444")
    page.mouse.click(four["x"] + 5, four["y"] + 5)

    expect(page.locator("#step [value='1']:checked")).to_have_count(3)
    moving_on(page, held[0].continue_)
    assert (len(held), ratings_at(1)) == (1, [1, 1, 1])
