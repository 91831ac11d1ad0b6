"""What a researcher leaves with: exports and reports."""

from django.http import Http404, HttpRequest, HttpResponse
from django.views.decorators.http import require_safe

from annotation_site.studies.models import Report

# A report carries its styles and figures inline. The sandbox keeps it from acting as this site.
REPORT_POLICY = (
    "default-src 'none'; style-src 'unsafe-inline'; img-src data:; frame-ancestors 'none'; sandbox"
)


@require_safe
def rehearsal_report(request: HttpRequest, secret: str) -> HttpResponse:
    """No person gave a simulated study's ratings, so its secret is enough to read its latest report."""
    reports = Report.objects.filter(study__secret=secret, study__simulated=True)
    if not (report := reports.only("html").first()):
        raise Http404
    return HttpResponse(report.html, headers={"Content-Security-Policy": REPORT_POLICY})
