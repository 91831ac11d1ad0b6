"""A team in Chromium: two people editing at once, a dashboard with no server, and axe on every page."""

import pytest
from axe_playwright_python.sync_playwright import Axe
from django.urls import reverse
from playwright.sync_api import expect

from annotation_site.console.urls import STUDY_PAGES
from annotation_site.studies.models import Job
from annotation_site.studies.services.accounts import users
from annotation_site.studies.services.fieldwork import recruiting
from tests.support.browser import PHONE, WCAG, moving_on
from tests.support.researcher import Researcher
from tests.support.studies import fill, make_study


@pytest.fixture
def ada(transactional_db):
    return Researcher("ada")


@pytest.fixture
def signed_in(live_server, new_page):
    def open_page(researcher, **context):
        page = new_page(base_url=live_server.url, **context)
        cookies = researcher.client.cookies.items()
        page.context.add_cookies([{"name": k, "value": v.value, "url": live_server.url} for k, v in cookies])
        return page

    return open_page


def press(page, name):
    moving_on(page, page.get_by_role("button", name=name, exact=True).click)


def test_two_researchers_edit_at_once(ada, signed_in):
    study, bo = make_study(owner=ada.user), Researcher("bo")
    study.collaborators.add(bo.user)
    first, second = pages = signed_in(ada), signed_in(bo)

    def both_save(*edits):
        for page in pages:
            page.goto("/studies/pilot/wording/")
        for page, (label, text) in zip(pages, edits, strict=True):
            page.get_by_label(label, exact=True).first.fill(text)
            press(page, "Save")
        study.refresh_from_db()

    both_save(("Consent", "As approved.\n\nIn two paragraphs."), ("Title", "Scenes"))
    assert (study.config.text.consent, study.config.title) == ("As approved.\n\nIn two paragraphs.", "Scenes")

    both_save(("Consent", "As amended."), ("Consent", "Shorter."))
    expect(second.get_by_text("Consent was changed after you opened the page")).to_contain_text("As amended.")
    assert study.config.text.consent == "As amended."
    press(second, "Replace it with yours")
    first.reload()
    expect(first.get_by_label("Consent", exact=True).first).to_have_value("Shorter.")


def test_the_dashboard_keeps_its_scroll_and_says_when_the_server_is_gone(ada, signed_in):
    fill(make_study(owner=ada.user))
    page = signed_in(ada, **PHONE)
    page.clock.install()
    page.goto("/studies/pilot/dashboard/")
    table, warning = page.locator("#live .scroll"), page.get_by_text("The server does not answer")
    table.evaluate("table => { table.scrollLeft = 60; table.dataset.old = 'yes' }")
    page.context.set_offline(True)
    page.clock.fast_forward(5000)
    expect(warning).to_be_visible()
    page.context.set_offline(False)
    page.clock.fast_forward(5000)
    expect(warning).to_be_hidden()
    expect(table).not_to_have_attribute("data-old", "yes")
    assert table.evaluate("table => table.scrollLeft") == 60


def test_axe_finds_nothing_and_nothing_is_wider_than_a_phone(ada, signed_in, live_server, new_page):
    draft = make_study(
        "draft",
        ada.user,
        text={"language": "de"},
        rounds=[{"scales": ["overall"]}, {"scales": ["meaning", "form"]}],
    )
    recruiting.invite(draft, ["someone"])
    link = users.collaborator_secret(draft, ada.user, "Bo")
    rated = fill(make_study(owner=ada.user))
    job = Job.objects.create(study=rated, kind="report", state="failed", error="It failed.")
    arguments = {"file": draft.files.get().pk, "annotator": "a001", "job": job.pk}
    queries = {"scale": {"name": "form"}, "pair": {"id": rated.pairs.first().name}}
    running = {"dashboard", "annotators", "annotator", "pair", "job", "results"}
    addresses = [
        reverse(
            f"console:{name}",
            args=["pilot" if name in running else "draft", *([arguments[name]] if name in arguments else [])],
            query=queries.get(name),
        )
        for name, (address, _) in STUDY_PAGES.items()
        # The others are downloads, a redirect, part of a page, and the report, which has its own test.
        if address.endswith("/") and name not in ("forecast", "report")
    ]

    def check(page, address=""):
        if address:
            page.goto(address)
        page.evaluate("document.querySelectorAll('details').forEach((each) => each.open = true)")
        results = Axe().run(page, options=WCAG)
        assert not results.violations_count, f"{page.url}\n{results.generate_report()}"
        assert page.evaluate("document.documentElement.scrollWidth") <= PHONE["viewport"]["width"], page.url

    page = signed_in(ada, **PHONE)
    for address in ["/", "/new/", "/import/", "/nowhere/", *addresses, "/account/?token"]:
        check(page, address)
    press(page, "Replace it with a new one")
    check(page)
    stranger = new_page(base_url=live_server.url, color_scheme="dark", **PHONE)
    for address in ["/sign-in/", f"/enter/{link}/", "/enter/spent/"]:
        check(stranger, address)
