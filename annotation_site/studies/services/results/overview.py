"""What the console shows of a study. Read-only, and each a fixed number of queries at any size."""

from dataclasses import dataclass, field
from statistics import median
from typing import Any

from django.contrib.auth.models import User
from django.db.models import Count, F, IntegerField, Manager, OuterRef, Prefetch, Q, QuerySet, Subquery
from django.db.models.functions import Coalesce, Left

from analysis.config.questions import Value
from analysis.kinds import PAIRS_IN_USE, Action, Kind
from annotation_site.studies.models import Answer, Event, Job, Pair, Seat, Sitting, Study
from annotation_site.studies.services.accounts.access import visible_studies
from annotation_site.studies.services.fieldwork.status import PAID
from annotation_site.studies.services.setup.build import TEXTS

LATEST = 5
LONGEST_HISTORY = 100
EXCERPT = 320
PEOPLE = {"flagged": ~Q(flags={}), "excluded": Q(excluded=True), "commented": ~Q(comment="")}


def studies_of(user: User) -> QuerySet[Study]:
    def count(rows: QuerySet[Any], study: str = "study") -> Coalesce:
        total = rows.filter(**{study: OuterRef("pk")}).order_by().values(study).annotate(total=Count("pk"))
        return Coalesce(Subquery(total.values("total"), output_field=IntegerField()), 0)

    studies = visible_studies(user).only(
        "name", "state", "simulated", "imported", "created_at", "admission_limit"
    )
    return studies.annotate(
        title=F("built__title"),
        owner_name=F("owner__username"),
        n_seats=count(Seat.objects.all(), "wave__study"),
        n_counted=count(Sitting.objects.filter(counted=True)),
        n_paid=count(Sitting.objects.filter(PAID)),
    )


def unfinished_job(study: Study, kind: str) -> Job | None:
    """The latest job of a kind, unless it went well."""
    job = study.jobs.filter(kind=kind).first()
    return job if job and job.state != Job.State.DONE else None


def seats_with_people(study: Study) -> QuerySet[Seat]:
    """Each seat's `people` are its holder, then its stand-by."""
    claimants = Sitting.objects.exclude(claim=Sitting.Claim.NONE).order_by("claim")
    return study.seats.prefetch_related(Prefetch("sittings", claimants, to_attr="people"))


def people(study: Study, only: str = "", search: str = "") -> QuerySet[Sitting]:
    """`only` is a key of `PEOPLE`. `search` is part of a pseudonym or of a recruiter's id."""
    sittings = study.sittings.filter(PEOPLE.get(only, Q())).select_related("seat", "participant")
    named = Q(pseudonym__icontains=search) | Q(participant__recruiter_id__icontains=search)
    return sittings.filter(named) if search else sittings


def median_seconds(study: Study) -> float | None:
    """How long the people who count spent on their pairs."""
    seconds = list(study.sittings.filter(counted=True).values_list("seconds", flat=True))
    return median(seconds) if seconds else None


def coverage(study: Study) -> dict[str, int]:
    """How many main pairs have all their counted raters, some of them, and none."""
    answers = Answer.objects.counted(study).filter(round=1, item__kind=Kind.MAIN)
    rated = dict(answers.values_list("item__pair").annotate(raters=Count("*")))
    left_out = study.pairs.filter(kind=Kind.MAIN).exclude(left_out="").count()
    planned = study.pairs.main_raters()
    complete = sum(raters == planned.get(pair) for pair, raters in rated.items())
    return {
        "Fully rated": complete,
        "Partly rated": len(rated) - complete,
        "Not yet rated": len(planned) - len(rated) - left_out,
    } | ({"Left out": left_out} if left_out else {})


def model_count(study: Study) -> int:
    matchups = study.pairs.filter(kind=Kind.MAIN).order_by().values_list("model_a", "model_b").distinct()
    return len({model for matchup in matchups for model in matchup if model})


def pair_reports(study: Study) -> QuerySet[Event]:
    reports = study.events.filter(action=Action.REPORTED_PAIR)
    return reports.annotate(pair_name=F("pair__name"), left_out=F("pair__left_out")).reverse()


def pair_ids(study: Study, only: str = "") -> QuerySet[Pair, int]:
    """`only` is a kind, `reported` or `left_out`. Ids alone, so that paging never reads through the texts."""
    pairs = study.pairs.in_use()
    if only in PAIRS_IN_USE:
        pairs = pairs.filter(kind=only)
    elif only == "reported":
        pairs = pairs.filter(pk__in=pair_reports(study).values("pair"))
    elif only == "left_out":
        pairs = pairs.exclude(left_out="")
    return pairs.values_list("pk", flat=True)


def pair_excerpts(ids: list[int]) -> QuerySet[Pair, Any]:
    # One character more than is shown, which tells a page that the text goes on.
    texts = {f"{text}_start": Left(text, EXCERPT + 1) for text in TEXTS}
    fields = ("name", "kind", "stratum", "model_a", "model_b", "left_out")
    return Pair.objects.filter(pk__in=ids).values(*fields, **texts)


@dataclass
class RatedShowing:
    """One person's answers to one item, over all rounds."""

    sitting: Sitting
    kind: str
    seconds: float = 0
    ratings: dict[str, Value] = field(default_factory=dict)


def showings_of(pair: Pair) -> QuerySet[Answer]:
    """The first round's answer stands for each."""
    return Answer.objects.filter(item__pair=pair, round=1).order_by("id").select_related("sitting", "item")


def rated_showings(firsts: list[Answer]) -> list[RatedShowing]:
    found = {(each.sitting_id, each.item_id): RatedShowing(each.sitting, each.item.kind) for each in firsts}
    answers = Answer.objects.filter(
        sitting__in=[each.sitting_id for each in firsts], item__in=[each.item_id for each in firsts]
    )
    for answer in answers.prefetch_related("ratings"):
        if showing := found.get((answer.sitting_id, answer.item_id)):
            showing.seconds += answer.seconds
            showing.ratings |= {rating.scale: rating.given for rating in answer.ratings.all()}
    return list(found.values())


def history(events: Manager[Event]) -> QuerySet[Event]:
    """The newest first."""
    named = events.annotate(pseudonym=F("sitting__pseudonym"), pair_name=F("pair__name"))
    return named.reverse()[:LONGEST_HISTORY]
