"""Every rule about annotators, behind one call: `assess`. The site and the report both use it.

To add a flag, name it in `Flag`, measure it in `_assess_one`, and give its threshold in `QualitySettings`.
Plain Python, since the web process runs these rules whenever a sitting ends.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from statistics import correlation, fmean, median
from typing import Any

from analysis.config.gold import GoldItem
from analysis.config.questions import Graded, Scale
from analysis.config.settings import QualitySettings
from analysis.kinds import FEWEST_SHARED_PAIRS, Kind, Level

# With fewer main pairs than this, a share, a median or a correlation says nothing about a person.
FEWEST_PAIRS = 10
# One slip proves little, so nobody is excluded on fewer checks than this.
FEWEST_CHECKS = 2
# A longer stay on one pair is a break, and is left out of the time taken.
LONGEST_READ_SECONDS = 600

Scales = Mapping[str, Scale]
Gold = Mapping[str, GoldItem]  # By pair id.
Totals = Mapping[tuple[str, str], list[float]]  # The sum and number of counted ratings, by pair and scale.


class Flag(StrEnum):
    ATTENTION = "attention"
    GOLD = "gold"
    INCONSISTENT = "inconsistent"
    STRAIGHT_LINE = "straight_line"
    DISAGREES = "disagrees"
    FAST = "fast"


@dataclass(slots=True)
class Rated:
    """One item as one person rated it, over all rounds. A repeat has its main pair's id."""

    pair_id: str
    kind: str
    ratings: dict[str, Any]  # As stored: see `Scale`.
    counted: bool = True
    left_out: bool = False  # A broken pair is no evidence about anyone.
    seconds: list[float] = field(default_factory=list)  # For each round.
    words: int = 0
    swapped: bool = False


@dataclass(frozen=True)
class Annotator:
    items: Sequence[Rated]
    finished: bool = True  # Nobody is flagged for part of their work.
    checks_failed: int = 0  # Of the instructed ones.


@dataclass(frozen=True)
class Assessment:
    """What the rules measured (None where there was nothing to measure), and each flag's evidence."""

    catch_pairs: int
    catch_failed: int
    gold_items: int
    gold_failed: int
    repeat_difference: float | None
    checks_failed: int
    modal_share: float | None
    correlation: float | None
    flags: dict[Flag, str]
    exclusion: str  # Why a rule excludes this person by itself, if one does.


def assess(
    people: Mapping[str, Annotator], scales: Sequence[Scale], rules: QualitySettings, gold: Gold | None = None
) -> dict[str, Assessment]:
    """Apply every rule to everyone."""
    by_name = {scale.name: scale for scale in scales}
    totals: Totals = defaultdict(lambda: [0, 0])
    for item in (item for person in people.values() for item in person.items):
        if item.counted and item.kind == Kind.MAIN:
            for name, _, number in _quantities(item, by_name):
                total = totals[item.pair_id, name]
                total[:] = total[0] + number, total[1] + 1
    return {name: _assess_one(person, by_name, rules, totals, gold or {}) for name, person in people.items()}


def passes_catch(item: Rated, scales: Iterable[Scale], rules: QualitySettings) -> bool | None:
    """None if no scale that was answered has a right answer."""
    results = [
        round(item.ratings[scale.name]) in passing
        for scale in scales
        if scale.name in item.ratings and (passing := scale.catch_answers(rules.catch_distance))
    ]
    return all(results) if results else None


def passes_gold(item: Rated, scales: Iterable[Scale], gold: Gold) -> bool | None:
    """None also for an item whose answers are not known, such as another study's among pooled ratings."""
    return gold[item.pair_id].passed(item.ratings, scales) if item.pair_id in gold else None


def working_seconds(seconds: float) -> float:
    """What one showing of a pair adds to the time that a person took."""
    return min(seconds, LONGEST_READ_SECONDS)


def words_shown(*responses: str) -> int:
    return sum(len(response.split()) for response in responses)


def _assess_one(
    person: Annotator, scales: Scales, rules: QualitySettings, totals: Totals, gold: Gold
) -> Assessment:
    items = [item for item in person.items if not item.left_out]
    main = [item for item in items if item.kind == Kind.MAIN]
    results = (passes_catch(item, scales.values(), rules) for item in items if item.kind == Kind.CATCH)
    catches = [passed for passed in results if passed is not None]
    failed = catches.count(False)
    results = (passes_gold(item, scales.values(), gold) for item in items if item.kind == Kind.GOLD)
    golds = [passed for passed in results if passed is not None]
    differences = _repeat_differences(items, scales)
    difference = fmean(differences) if differences else None
    share = agreement = pace = None
    if len(main) >= FEWEST_PAIRS:
        # As on screen: always pressing the left button is a straight line, and always choosing A is not.
        values = Counter(shown for item in main for _, shown, _ in _quantities(item, scales))
        share = max(values.values()) / values.total() if values else None
        agreement = _correlation_with_co_raters(main, scales, totals)
        paces = [60 * item.words / fmean(item.seconds) for item in main if item.words and any(item.seconds)]
        pace = median(paces) if paces else None

    flags, slips = {}, []
    if failed:
        slips.append(f"rated {failed} of {len(catches)} identical pairs as different")
    if person.checks_failed:
        slips.append(f"missed {person.checks_failed} of the instructed answers")
    if slips:
        flags[Flag.ATTENTION] = "; ".join(slips)
    if golds and fmean(golds) < rules.min_gold_share:
        flags[Flag.GOLD] = f"answered {sum(golds)} of {len(golds)} gold items rightly"
    if difference is not None and difference > rules.repeat_difference:
        flags[Flag.INCONSISTENT] = f"repeated pairs moved by {difference:.1f} points on average"
    if share is not None and share >= rules.straight_line_share:
        flags[Flag.STRAIGHT_LINE] = f"gave {values.most_common(1)[0][0]:g} as {share:.0%} of answers"
    if agreement is not None and agreement < rules.min_correlation:
        flags[Flag.DISAGREES] = f"correlation with co-raters is {agreement:.2f}"
    if pace is not None and pace > rules.max_words_per_minute:
        flags[Flag.FAST] = f"passed the median pair at {pace:,.0f} words a minute"
    return Assessment(
        len(catches),
        failed,
        len(golds),
        golds.count(False),
        difference,
        person.checks_failed,
        share,
        agreement,
        flags if person.finished else {},
        _exclusion(catches, golds, person, rules.exclude_rushed and _rushed(main, flags, scales, rules)),
    )


def _exclusion(catches: Sequence[bool], golds: Sequence[bool], person: Annotator, rushed: bool) -> str:
    """The instructed checks decide only where there are no catch pairs."""
    if len(catches) >= FEWEST_CHECKS and not any(catches):
        return f"failed all {len(catches)} catch pairs"
    if not catches and person.checks_failed >= FEWEST_CHECKS:
        return "missed both instructed checks"
    if len(golds) >= FEWEST_CHECKS and not any(golds):
        return f"failed all {len(golds)} gold items"
    return "gave one answer throughout, too fast to have read" if rushed else ""


def _rushed(main: Sequence[Rated], flags: Mapping[Flag, str], scales: Scales, rules: QualitySettings) -> bool:
    """Not on preferences, where an honest person may find nearly every pair a tie."""
    graded = Counter(
        value for item in main for name, value in item.ratings.items() if isinstance(scales[name], Graded)
    )
    one_value = bool(graded) and max(graded.values()) / graded.total() >= rules.straight_line_share
    return one_value and Flag.FAST in flags and Flag.STRAIGHT_LINE in flags


def _quantities(item: Rated, scales: Scales) -> Iterator[tuple[str, Any, float]]:
    """For each answer that is a quantity: its scale, its value as the screen showed it, and its number."""
    for name, value in item.ratings.items():
        if (number := scales[name].number(value)) is not None:
            yield name, scales[name].mirrored(value) if item.swapped else value, number


def _repeat_differences(items: Sequence[Rated], scales: Scales) -> list[float]:
    """The change of each answer between a pair and its repeat."""
    first = {item.pair_id: item.ratings for item in items if item.kind == Kind.MAIN}
    changes = (
        scales[name].change(value, first[item.pair_id][name])
        for item in items
        if item.kind == Kind.REPEAT
        for name, value in item.ratings.items()
        if name in first.get(item.pair_id, ())
    )
    return [change for change in changes if change is not None]


def _correlation_with_co_raters(main: Sequence[Rated], scales: Scales, totals: Totals) -> float | None:
    """Pearson's r with the mean of the other counted ratings, averaged over scales.

    It is 0 for someone who always gives the same answer. A scale on which the others do is skipped.
    """
    points = defaultdict(list)
    for item in main:
        for name, _, number in _quantities(item, scales):
            total, raters = totals.get((item.pair_id, name), (0, 0))
            if raters > item.counted:
                others = (total - number * item.counted) / (raters - item.counted)
                # Preferences as on screen, which vary even where A is always the better response.
                side = -1 if item.swapped and scales[name].level == Level.PREFERENCE else 1
                points[name].append((side * number, side * others))
    by_scale = []
    for own, theirs in (zip(*pairs, strict=True) for pairs in points.values()):
        if len(own) >= FEWEST_SHARED_PAIRS and len(set(theirs)) > 1:
            by_scale.append(correlation(own, theirs) if len(set(own)) > 1 else 0.0)
    return fmean(by_scale) if by_scale else None
