"""Reading stored ratings back."""

from collections import defaultdict
from dataclasses import dataclass, field
from typing import Any

from annotation_site.studies.models import Answer, Rating


@dataclass(slots=True)
class RatedItem:
    """One person's ratings of one item, over all rounds."""

    pair_id: str
    prompt_id: str
    kind: str
    words: int
    left_out: bool
    ratings: dict[str, int] = field(default_factory=dict)
    seconds: dict[int, float] = field(default_factory=dict)  # By round.


def rated_items(**sittings: Any) -> dict[int, dict[int, RatedItem]]:
    """{sitting id: {position: item}} for the sittings that match a filter, such as `study=study`."""
    # Ratings first: an answer that arrives or is erased between the two queries is then left out whole.
    ratings: dict[int, dict[str, int]] = defaultdict(dict)
    given = Rating.objects.filter(**{f"answer__sitting__{key}": value for key, value in sittings.items()})
    for answer, scale, value in given.values_list("answer", "scale", "value"):
        ratings[answer][scale] = value

    answers = Answer.objects.filter(**{f"sitting__{key}": value for key, value in sittings.items()})
    pair = [f"item__pair__{name}" for name in ("name", "prompt_id", "words", "left_out")]
    found: dict[int, dict[int, RatedItem]] = defaultdict(dict)
    for row in answers.values_list(
        "id", "sitting", "round", "seconds", "item__position", "item__kind", *pair
    ):
        answer, sitting, round_, seconds, position, kind, name, prompt_id, words, left_out = row
        if answer in ratings:
            item = found[sitting].setdefault(
                position, RatedItem(name, prompt_id, kind, words, bool(left_out))
            )
            item.ratings |= ratings[answer]
            item.seconds[round_] = seconds
    return found
