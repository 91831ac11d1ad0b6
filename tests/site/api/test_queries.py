from django.db import connection
from django.test.utils import CaptureQueriesContext

from annotation_site.studies.models import Event, Job, Report
from annotation_site.studies.services.fieldwork import recruiting, review
from benchmarks.large_study import build_large_study
from tests.support.api import Script

PAGES = [
    *("", "settings/", "collaborators/", "uploads/", "pairs/", "pairs/main1/", "scores/", "invitations/"),
    *("annotators/", "annotators/?recruiter_ids=true", "annotators/a001/", "decisions/", "ratings/"),
    *("ratings/?counted=true&kind=main", "reports/", "jobs/"),
]


def grow(owner, name, size):
    study = build_large_study(name, size, owner, words=5)
    review.refresh(study)
    recruiting.invite(study, [""] * size)
    for sitting, pair in zip(study.sittings.all(), study.pairs.all(), strict=False):
        Event.objects.create(study=study, sitting=sitting, pair=pair, action="reported_pair")
        Job.objects.create(study=study, kind="build", report=Report.objects.create(study=study))
        study.collaborators.add(Script(f"{name}-{sitting.pseudonym}").user)
        study.files.create(name="responses.csv")


def queries(script, path):
    script.send("GET", path)  # The first call parses the settings and starts the rate limit's period.
    with CaptureQueriesContext(connection) as captured:
        script.send("GET", path)
    return len(captured)


def test_queries_do_not_grow_with_the_study(ada):
    grow(ada.user, "small", 3)
    one_study = queries(ada, "")
    grow(ada.user, "larger", 9)
    assert queries(ada, "") == one_study
    for page in PAGES:
        assert queries(ada, f"small/{page}") == queries(ada, f"larger/{page}") <= 12, page
