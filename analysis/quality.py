"""The five flags that an annotator's ratings can raise, each with its evidence.

Plain Python, since the web process runs these rules whenever a sitting ends.
"""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from statistics import StatisticsError, correlation, fmean, median

from analysis.config.settings import QualitySettings
from analysis.kinds import Kind

FLAGS = ("attention", "inconsistent", "straight_line", "disagrees", "fast")
# With fewer main pairs than this, a share, a median or a correlation says nothing about a person.
FEWEST_PAIRS = 10


@dataclass(frozen=True)
class Rated:
    """One item as one person rated it, over all rounds. A repeat has its main pair's id."""

    pair_id: str
    kind: str
    ratings: Mapping[str, float]
    seconds: float | None = None  # Per showing.
    words: int | None = None  # In both responses.


@dataclass(frozen=True)
class Assessment:
    """What the rules measured (None where there was nothing to measure), and each flag's evidence."""

    catch_pairs: int
    catch_failed: int
    repeat_difference: float | None
    modal_share: float | None
    correlation: float | None
    words_per_minute: float | None
    flags: dict[str, str]

    @property
    def excludes(self) -> bool:
        """The one rule that acts by itself. One slip is human, so it needs two catch pairs or more."""
        return self.catch_failed == self.catch_pairs >= 2


def assess(
    items: Sequence[Rated],
    passing: Mapping[str, range],
    rules: QualitySettings,
    others: Mapping[tuple[str, str], float] | None = None,
) -> Assessment:
    """Apply every rule to one person.

    `passing` gives each checked scale's acceptable answers for two copies of a text. `others` gives the
    co-raters' mean for each (pair_id, scale).
    """
    main = [item for item in items if item.kind == Kind.MAIN]
    catches = [item for item in items if item.kind == Kind.CATCH and item.ratings.keys() & passing.keys()]
    failed = sum(fails_catch(item.ratings, passing) for item in catches)
    differences = repeat_differences(items)
    difference = fmean(differences) if differences else None

    share = agreement = pace = None
    if len(main) >= FEWEST_PAIRS:
        values = Counter(value for item in main for value in item.ratings.values())
        share = max(values.values()) / values.total() if values else None
        agreement = _correlation_with(main, others or {})
        paces = [60 * item.words / item.seconds for item in main if item.words and item.seconds]
        pace = median(paces) if paces else None

    flags = {}
    if failed:
        flags["attention"] = f"rated {failed} of {len(catches)} identical pairs as different"
    if difference is not None and difference > rules.repeat_difference:
        flags["inconsistent"] = f"repeated pairs moved by {difference:.1f} points on average"
    if share is not None and share >= rules.straight_line_share:
        flags["straight_line"] = f"gave {values.most_common(1)[0][0]:g} as {share:.0%} of answers"
    if agreement is not None and agreement < rules.min_correlation:
        flags["disagrees"] = f"correlation with co-raters is {agreement:.2f}"
    if pace is not None and pace > rules.max_words_per_minute:
        flags["fast"] = f"passed the median pair at {pace:,.0f} words a minute"
    return Assessment(len(catches), failed, difference, share, agreement, pace, flags)


def fails_catch(ratings: Mapping[str, float], passing: Mapping[str, range]) -> bool:
    return any(round(value) not in passing[scale] for scale, value in ratings.items() if scale in passing)


def repeat_differences(items: Sequence[Rated]) -> list[float]:
    """The absolute change of each answer between a pair and its repeat."""
    first = {item.pair_id: item.ratings for item in items if item.kind == Kind.MAIN}
    return [
        abs(value - first[item.pair_id][scale])
        for item in items
        if item.kind == Kind.REPEAT
        for scale, value in item.ratings.items()
        if scale in first.get(item.pair_id, ())
    ]


def _correlation_with(main: Sequence[Rated], others: Mapping[tuple[str, str], float]) -> float | None:
    """Pearson's r with the co-raters' means, averaged over scales.

    Someone who never varies tracks nobody, and gets 0. Co-raters who never vary are no evidence.
    """
    by_scale = []
    for scale in dict.fromkeys(scale for item in main for scale in item.ratings):
        shared = [item for item in main if scale in item.ratings and (item.pair_id, scale) in others]
        theirs = [others[item.pair_id, scale] for item in shared]
        if len(shared) >= FEWEST_PAIRS and len(set(theirs)) > 1:
            try:
                by_scale.append(correlation([item.ratings[scale] for item in shared], theirs))
            except StatisticsError:
                by_scale.append(0.0)
    return fmean(by_scale) if by_scale else None
