"""The people in a study: the evidence about each, the researcher's decisions, and the lists for paying."""

from collections import Counter

from django.http import HttpResponse

from analysis.errors import InputError, listing
from analysis.kinds import Kind
from analysis.quality import passes_catch, passes_gold
from annotation_site.console.pages import Request, page, paged, typed
from annotation_site.studies import jobs, sql
from annotation_site.studies.models import Answer, Study
from annotation_site.studies.services.fieldwork import decisions, payments
from annotation_site.studies.services.fieldwork.ratings import rated_items
from annotation_site.studies.services.fieldwork.status import standing
from annotation_site.studies.services.results import overview
from annotation_site.web.downloads import download_lines


def show_all(request: Request, study: Study) -> HttpResponse:
    jobs.keep_reviewed(study)
    people = overview.people(study, request.GET.get("only", ""), request.GET.get("q", "").strip())
    return page(
        request,
        "annotators",
        study=study,
        people=paged(request, people),
        standing=standing,
        unlisted=payments.unlisted(study),
    )


def show_one(request: Request, study: Study, pseudonym: str) -> HttpResponse:
    jobs.keep_reviewed(study)
    sitting, config = decisions.find_sitting(study, pseudonym), study.config
    with sql.snapshot():
        items = list(rated_items(Answer.objects.of(study).filter(sitting=sitting))[sitting.pk].values())
    first = {item.pair_id: item for item in items if item.kind == Kind.MAIN}
    catches = [item for item in items if item.kind == Kind.CATCH and not item.left_out]
    golds = [item for item in items if item.kind == Kind.GOLD and not item.left_out]
    paid = [round_ for round_ in config.paid_rounds if round_ <= sitting.paid_round]
    return page(
        request,
        "annotator",
        study=study,
        sitting=sitting,
        standing=standing,
        catches=[(item, passes_catch(item, config.scales, config.quality) is False) for item in catches],
        golds=[(item, passes_gold(item, config.scales, config.seated_gold) is False) for item in golds],
        codes={round_: payments.earned(study, sitting, round_).code for round_ in paid},
        erasure_warning=payments.erasure_warning(sitting),
        repeats=[(first[item.pair_id], item) for item in items if item.kind == Kind.REPEAT],
        spreads=[
            (
                scale,
                Counter(item.ratings[scale.name] for item in first.values() if scale.name in item.ratings),
            )
            for scale in config.scales
            if scale.limits
        ],
        items=paged(request, list(enumerate(items, 1))),
        events=overview.history(sitting.events),
    )


def exclude(request: Request, study: Study, pseudonym: str) -> str:
    sitting = decisions.exclude(study, pseudonym, typed(request, "reason"), request.user)
    return f"{sitting.pseudonym} is excluded, and no longer holds seat {sitting.seat.number}."


def exclude_several(request: Request, study: Study) -> str:
    people = request.POST.getlist("annotator")
    excluded = decisions.exclude_several(study, people, typed(request, "reason"), request.user)
    return f"Excluded {listing([sitting.pseudonym for sitting in excluded], 25)}."


def reinstate(request: Request, study: Study, pseudonym: str) -> str:
    sitting = decisions.reinstate(study, pseudonym, typed(request, "reason"), request.user)
    return f"{sitting.pseudonym} is reinstated, and is {standing(sitting)}."


def erase(request: Request, study: Study, pseudonym: str) -> str:
    pseudonym = decisions.find_sitting(study, pseudonym).pseudonym
    if typed(request, "confirmation") != pseudonym:
        raise InputError(f"To erase this person for good, type their pseudonym: {pseudonym}")
    decisions.erase(study, pseudonym, request.user)
    return decisions.erasure_message(pseudonym)


def approvals(request: Request, study: Study) -> HttpResponse:
    return _payment_list(request, study, "approvals", bonus=None)


def bonuses(request: Request, study: Study) -> HttpResponse:
    try:
        amount = float(request.GET.get("amount", ""))
    except ValueError:
        raise InputError("Give the bonus as a number, such as 1.50.") from None
    return _payment_list(request, study, "bonuses", amount)


def allow_list(request: Request, study: Study) -> HttpResponse:
    round_ = _round(request) or 0
    return download_lines(f"{study.name}-allow-round-{round_}.txt", payments.allow_list(study, round_).lines)


def _payment_list(request: Request, study: Study, name: str, bonus: float | None) -> HttpResponse:
    round_, screened = _round(request), "screened_out" in request.GET
    part = "-screened-out" if screened else f"-round-{round_}" if round_ else ""
    lines = payments.payment_list(study, round_, bonus, screened).lines
    return download_lines(f"{study.name}-{name}{part}.txt", lines)


def _round(request: Request) -> int | None:
    try:
        return int(request.GET["round"]) if "round" in request.GET else None
    except ValueError:
        raise InputError("Give the round as a number.") from None
