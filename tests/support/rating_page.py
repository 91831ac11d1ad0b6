"""Steps through the rating page in a browser."""

from annotation_site.studies.models import Rating
from tests.support.browser import moving_on


def choose(page, value):
    for radio in page.locator(f"#step fieldset:enabled input[value='{value}']").all():
        radio.check()


def step(page, value=5):
    choose(page, value)
    moving_on(page, page.locator("#step button").first.click)


def go_to(page, position):
    while not page.locator(f"input[name=position][value='{position}']").count():
        step(page)


def finish(page):
    while page.locator("#step").count():
        step(page)


def ratings_at(position):
    return list(
        Rating.objects.filter(answer__item__position=position).order_by("id").values_list("value", flat=True)
    )
