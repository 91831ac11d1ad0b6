"""Reading stored ratings back."""

from collections import defaultdict
from collections.abc import Iterable

from django.db.models import QuerySet

from analysis.kinds import SittingState
from analysis.quality import Annotator, Assessment, Rated, assess
from annotation_site.studies.models import Answer, Pair, Sitting, Study

Items = dict[int, dict[int, Rated]]  # By the sitting's id and then the item's, in the order shown.


def rated_items(answers: QuerySet[Answer]) -> Items:
    """`answers` is a part of `Answer.objects.of(study)`. Call it in a snapshot or under the lock."""
    fields = ("sitting", "item", "item__pair", "item__kind", "counted", "round", "seconds")
    rows = list(
        answers.order_by("sitting_id", "item_id", "round").values_list(
            *fields, "ratings__scale", "ratings__value"
        )
    )
    stored = Pair.objects.filter(pk__in=answers.values("item__pair"))
    pairs = {row[0]: row[1:] for row in stored.values_list("pk", "name", "prompt_id", "left_out", "words")}
    found: Items = defaultdict(dict)
    for sitting, item_id, pair, kind, counted, round_, seconds, scale, value in rows:
        if not (item := found[sitting].get(item_id)):
            name, prompt_id, left_out, words = pairs[pair]
            item = found[sitting][item_id] = Rated(
                name, kind, {}, counted, bool(left_out), [], words, prompt_id
            )
        item.ratings[scale] = value
        item.seconds[round_ - 1 :] = [round(seconds, 3)]  # As exported, so that a report flags the same.
    return found


def assess_sittings(study: Study, sittings: Iterable[Sitting], items: Items) -> dict[str, Assessment]:
    """By pseudonym."""
    people = {
        sitting.pseudonym: Annotator(
            list(items[sitting.pk].values()), sitting.state == SittingState.FINISHED, sitting.checks_failed
        )
        for sitting in sittings
    }
    return assess(people, study.config.catch_answers, study.config.quality)
