"""The study as it fills."""

from django.http import HttpResponse

from annotation_site.console.pages import Request, page, paged
from annotation_site.studies.models import Study
from annotation_site.studies.services import jobs, overview, review
from annotation_site.studies.services.status import standing, study_status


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
