"""The study as it fills."""

from django.http import HttpResponse

from annotation_site.console.pages import Request, page, paged
from annotation_site.studies import jobs
from annotation_site.studies.models import Study
from annotation_site.studies.services.fieldwork import review
from annotation_site.studies.services.fieldwork.status import standing, study_status
from annotation_site.studies.services.results import overview


def show(request: Request, study: Study) -> HttpResponse:
    jobs.keep_reviewed(study)
    return page(
        request,
        "dashboard",
        study=study,
        status=study_status(study),
        current=review.is_current(study),
        seats=paged(request, overview.seats_with_people(study)),
        standing=standing,
        median_seconds=overview.median_seconds(study),
        flagged=overview.people(study, "flagged").count(),
        coverage=overview.coverage(study),
        comments=overview.people(study, "commented").reverse()[: overview.LATEST],
        reports=overview.pair_reports(study).select_related("sitting")[: overview.LATEST],
    )
