"""Replies that are not a whole response, by their `finish_reason`."""

from collections import Counter, defaultdict
from collections.abc import Mapping

from analysis.errors import listing
from analysis.kinds import UNFINISHED


def unfinished_counts(replies: Mapping[tuple[str, str], int]) -> str:
    """From the number of replies for each model and reason to `gpt: 2 cut off, 1 refused of 40`."""
    totals: Counter[str] = Counter()
    found: dict[str, Counter[str]] = defaultdict(Counter)
    for (model, reason), count in replies.items():
        totals[model] += count
        if reason in UNFINISHED:
            found[model][UNFINISHED[reason]] += count
    return "; ".join(
        f"{model}: {listing(f'{n:,} {word}' for word, n in sorted(words.items()))} of {totals[model]:,}"
        for model, words in sorted(found.items())
    )
