"""Reading stored ratings back."""

from collections import defaultdict
from dataclasses import dataclass, field
from typing import Any

from annotation_site.studies.models import Rating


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
    rows = Rating.objects.filter(**{f"answer__sitting__{key}": value for key, value in sittings.items()})
    pair = [f"answer__item__pair__{name}" for name in ("name", "prompt_id", "words", "left_out")]
    answer = [f"answer__{name}" for name in ("sitting", "item__position", "item__kind", "round", "seconds")]
    found: dict[int, dict[int, RatedItem]] = defaultdict(dict)
    for row in rows.values_list(*pair, *answer, "scale", "value"):
        name, prompt_id, words, left_out, sitting, position, kind, round_, seconds, scale, value = row
        if not (item := found[sitting].get(position)):
            item = found[sitting][position] = RatedItem(name, prompt_id, kind, words, bool(left_out))
        item.ratings[scale] = value
        item.seconds[round_] = seconds
    return found
