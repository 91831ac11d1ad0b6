"""Reading stored ratings back."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

from django.db.models import QuerySet

from analysis.kinds import SittingState
from analysis.quality import Annotator, Assessment, Rated, assess
from annotation_site.studies.models import Answer, Pair, Sitting, Study


@dataclass(slots=True)
class RatedItem(Rated):
    prompt_id: str = ""
    models: tuple[str, ...] = ()


Items = dict[int, dict[int, RatedItem]]  # By the sitting's id and then the item's, in the order shown.


def rated_items(answers: QuerySet[Answer]) -> Items:
    """`answers` is a part of `Answer.objects.of(study)`. Call it in a snapshot or under the lock."""
    rows = answers.order_by("sitting_id", "item_id", "round").values_list(
        *("sitting", "item", "item__pair", "item__kind", "item__swapped", "counted", "round", "seconds"),
        *("ratings__scale", "ratings__value", "ratings__text"),
    )
    stored = Pair.objects.filter(pk__in=answers.values("item__pair"))
    pairs = stored.only("name", "prompt_id", "left_out", "words", "model_a", "model_b").in_bulk()
    found: Items = defaultdict(dict)
    for sitting, item_id, pair_id, kind, swapped, counted, round_, seconds, scale, value, text in rows:
        if not (item := found[sitting].get(item_id)):
            pair = pairs[pair_id]
            item = found[sitting][item_id] = RatedItem(
                *(pair.name, kind, {}, counted, bool(pair.left_out), [], pair.words, swapped),
                prompt_id=pair.prompt_id,
                models=(pair.model_a, pair.model_b),
            )
        item.ratings[scale] = text if value is None else value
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
    return assess(people, study.config.scales, study.config.quality, study.config.seated_gold)
