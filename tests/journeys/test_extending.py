"""A finished study is extended in the console, and new annotators fill the wave in Chromium."""

import pytest
from axe_playwright_python.sync_playwright import Axe

from annotation_site.studies.services.results.export import export_study
from tests.support.browser import WCAG
from tests.support.researcher import Researcher, run_jobs
from tests.support.studies import fill, make_study

pytestmark = pytest.mark.django_db(transaction=True)


def test_the_report_covers_both_waves_and_no_earlier_answer_changes(live_server, new_page, visit):
    researcher = Researcher("ada")
    study = fill(make_study(owner=researcher.user, text={"practice": []}))
    before = export_study(study).ratings
    console = new_page()
    cookie = {"name": "sessionid", "value": researcher.client.cookies["sessionid"].value}
    console.context.add_cookies([cookie | {"url": live_server.url}])
    console.goto(f"{live_server.url}/studies/pilot/extend/")
    assert Axe().run(console, options=WCAG).violations_count == 0
    console.get_by_label("Further pairs").fill("4")
    console.get_by_role("button", name="Add the wave").click()
    console.get_by_text("The wave is being drawn").wait_for()
    assert "being added already" in researcher.post("pilot/extend/", "extend", {"main_pairs": 4}, 409).text
    run_jobs()
    console.get_by_text("Wave 2: 4 pairs, on 2 seats of 8 items").wait_for()

    for _ in range(2):
        page = visit(study, java_script_enabled=False)
        while page.locator("#step").count():
            for radio in page.locator("#step input[value='4'][type=radio]").all():
                radio.check()
            with page.expect_navigation():
                page.locator("#step button").first.click()

    after = export_study(study)
    assert after.manifest["finished"] and after.ratings.head(len(before)).equals(before)
    researcher.send("pilot/results/", "report")
    run_jobs()
    console.goto(f"{live_server.url}/studies/pilot/reports/{study.reports.get().pk}/")
    assert "20 ratings of 10 pairs" in console.inner_text("body")
