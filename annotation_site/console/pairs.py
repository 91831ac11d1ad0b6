"""The sampled pairs: drawing them, swapping one before the study, and leaving one out after it."""

from django.http import HttpResponse

from analysis.kinds import StudyKind
from annotation_site.console.pages import Request, confirm, page, paged, typed
from annotation_site.studies import jobs
from annotation_site.studies.models import Job, Study
from annotation_site.studies.services.fieldwork import decisions
from annotation_site.studies.services.results import overview
from annotation_site.studies.services.setup import drafts, scores, swaps


def show_all(request: Request, study: Study) -> HttpResponse:
    chosen = paged(request, overview.pair_ids(study, request.GET.get("only", "")))
    return page(
        request,
        "pairs",
        study=study,
        drawn=study.seats.exists(),
        has_files=study.files.exists(),
        job=overview.unfinished_job(study, Job.Kind.BUILD),
        listing=chosen,
        pairs=overview.pair_excerpts(list(chosen)),
        excerpt_length=overview.EXCERPT,
    )


def build(request: Request, study: Study) -> str:
    jobs.start_job(study, Job.Kind.BUILD)
    return "The pairs are being drawn."


def swap(request: Request, study: Study) -> str:
    name = request.POST.get("pair", "")
    try:
        return f"Pair {name} is replaced by {drafts.swap_pair(study, name).name}."
    except swaps.NoSpare:
        single = study.config.kind == StudyKind.SINGLE
        fewer = "without the responses to its prompt" if single else "with one pair fewer"
        confirm(request, "Drop it", f"No spare is left to replace {name}. The study would go on {fewer}.")
    drafts.drop_pair(study, name)
    return f"Pair {name} is dropped."


def show_one(request: Request, study: Study) -> HttpResponse:
    pair = decisions.find_pair(study, _name(request))
    showings, own = paged(request, overview.showings_of(pair)), scores.own_metrics(study)
    return page(
        request,
        "pair",
        study=study,
        pair=pair,
        showings=showings,
        rated=overview.rated_showings(list(showings)),
        events=overview.history(pair.events),
        own=own,
        built_in=[metric["name"] for metric in study.metrics if metric["name"] not in own],
    )


def leave_out(request: Request, study: Study) -> str:
    decisions.leave_out_pair(study, _name(request), typed(request, "reason"), request.user)
    return "The pair is left out of the analysis. Its ratings stay in the export, uncounted."


def restore(request: Request, study: Study) -> str:
    decisions.restore_pair(study, _name(request), request.user)
    return "The pair counts again."


def _name(request: Request) -> str:
    """In the query, since a researcher's own ids may hold anything, slashes and dots included."""
    return request.GET.get("id", "")
