"""The numbers of a design. One that the researcher set is met or refused; a default gives way."""

from math import ceil

import pandas as pd

from analysis.config.settings import DesignSettings
from analysis.design.items import rater_counts
from analysis.errors import InputError, plural
from analysis.kinds import FEWEST_SHARED_PAIRS, PAIRS_IN_USE, Kind, StudyKind
from analysis.limits import MAX_COMPARED_MODELS, MAX_ITEMS, MAX_MAIN_PAIRS

# Main pairs to a seat: the paper's load, and the least that is worth recruiting someone for.
USUAL_LOAD = 90 * 3 / 8
LEAST_USEFUL_LOAD = 10
USUAL_SHARED_PAIRS = 30
# With one prompt a model's mean has no interval.
FEWEST_PROMPTS = 2
# With two pairs each the models form a ring, along which errors add up.
FEWEST_PAIRS_PER_MODEL = 4


def lower(settings: DesignSettings, name: str, most: int, reason: str, notes: list[str]) -> DesignSettings:
    """Bring a default down to `most` with a note, or refuse the researcher's own number."""
    wanted = getattr(settings, name)
    if wanted <= most:
        return settings
    if name in settings.model_fields_set:
        raise InputError(
            f"design.{name} is {wanted:,}, but {reason}. Set it to at most {most:,}, or leave it out."
        )
    notes.append(f"{name} is {most:,} rather than {wanted:,}: {reason}.")
    return settings.model_copy(update={name: most})


def main_pairs_wanted(settings: DesignSettings) -> int:
    """The default number of main pairs grows for a crowd that would have next to nothing to rate."""
    if "main_pairs" in settings.model_fields_set or least_load(settings) >= LEAST_USEFUL_LOAD:
        return settings.main_pairs
    return min(main_pairs_for_ratings(settings, settings.annotators * USUAL_LOAD), MAX_MAIN_PAIRS)


def main_pairs_for_ratings(settings: DesignSettings, ratings: float) -> int:
    """The fewest main pairs that give this many ratings."""
    all_shared = ceil(ratings / settings.raters_per_pair)
    if settings.shared_pairs is None:
        return all_shared
    return max(all_shared, ceil(ratings) - settings.shared_pairs * (settings.raters_per_pair - 1))


def main_pairs_for_models(settings: DesignSettings, kind: StudyKind, models: int) -> int:
    """The default also grows to connect the models' matchups, or to rate them all on the same prompts."""
    wanted, single = main_pairs_wanted(settings), kind == StudyKind.SINGLE
    if models > MAX_COMPARED_MODELS:
        raise InputError(
            f"There are {models:,} models; the limit is {MAX_COMPARED_MODELS}. Compare fewer, or check "
            "that the model column is the right one."
        )
    if "main_pairs" not in settings.model_fields_set:
        prompts = min(max(FEWEST_PROMPTS, ceil(wanted / models)), MAX_MAIN_PAIRS // models)
        return models * prompts if single else max(wanted, models * FEWEST_PAIRS_PER_MODEL // 2)
    if wanted < (least := models if single else models - 1):
        raise InputError(
            f"design.main_pairs is {wanted:,}, too few to compare {models} models. "
            f"Set it to at least {least}, or leave it out."
        )
    return wanted


def with_few_shared(settings: DesignSettings) -> DesignSettings:
    """As many ratings, with just enough shared pairs for agreement and for checking every annotator."""
    enough = max(
        USUAL_SHARED_PAIRS, ceil(FEWEST_SHARED_PAIRS * settings.annotators / settings.raters_per_pair)
    )
    shared = min(enough, settings.main_ratings // settings.raters_per_pair)
    pairs = settings.main_ratings - shared * (settings.raters_per_pair - 1)
    return settings.model_copy(update={"shared_pairs": shared, "main_pairs": pairs})


def with_all_shared(settings: DesignSettings) -> DesignSettings:
    """About as many ratings, with `raters_per_pair` for every pair."""
    pairs = max(settings.main_ratings // settings.raters_per_pair, 1)
    return settings.model_copy(update={"shared_pairs": None, "main_pairs": pairs})


def least_load(settings: DesignSettings) -> int:
    """The main pairs of the shortest seat."""
    return settings.main_ratings // settings.annotators


def longest_seat(settings: DesignSettings) -> int:
    """The items of the longest seat, controls included."""
    return ceil(mean_seat(settings))


def mean_seat(settings: DesignSettings) -> float:
    controls = settings.halo_pairs + settings.repeats + settings.catch_pairs
    return settings.main_ratings / settings.annotators + controls


def fit_main_pairs(
    settings: DesignSettings,
    notes: list[str],
    available: int = MAX_MAIN_PAIRS,
    reason: str = "",
    kind: StudyKind = StudyKind.SIMILARITY,
    models: int = 1,
) -> DesignSettings:
    """The settings with the number of main pairs that a design gets from this many candidates."""
    most = min(main_pairs_for_models(settings, kind, models), available)
    if most <= settings.main_pairs:
        return lower(settings, "main_pairs", most, reason, notes)
    if main_pairs_wanted(settings) > settings.main_pairs:
        purpose = f"{settings.annotators:,} annotators have enough to rate"
    else:
        purpose = f"{models} models are compared on equal terms"
    notes.append(
        f"main_pairs is {most:,} rather than {settings.main_pairs}, so that {purpose}. "
        "Set design.main_pairs to choose another number."
    )
    return settings.model_copy(update={"main_pairs": most})


def expected_design(
    settings: DesignSettings, notes: list[str], kind: StudyKind = StudyKind.SIMILARITY, models: int = 1
) -> DesignSettings:
    """The design that `create` builds from enough data."""
    return fit_seats(fit_main_pairs(settings, notes, kind=kind, models=models), notes)


def fit_seats(settings: DesignSettings, notes: list[str]) -> DesignSettings:
    """The settings with repeats that fit the shortest seat. Raises InputError if no seating exists."""
    if settings.shared_pairs is not None:
        there_are = f"there are only {plural(settings.main_pairs, 'main pair')}"
        settings = lower(settings, "shared_pairs", settings.main_pairs, there_are, notes)
    notes += _overlap_notes(settings)
    return _fit_to_ratings(settings, settings.main_ratings, notes)


def seated_settings(pairs: pd.DataFrame, settings: DesignSettings, notes: list[str]) -> DesignSettings:
    """As `fit_seats`, with the numbers of pairs and of raters that this table has."""
    ratings = sum(rater_counts(pairs[pairs["kind"] == Kind.MAIN], settings))
    return _fit_to_ratings(settings.model_copy(update=pair_counts(pairs)), ratings, notes)


def _fit_to_ratings(settings: DesignSettings, ratings: int, notes: list[str]) -> DesignSettings:
    seats, raters, load = settings.annotators, settings.raters_per_pair, ratings // settings.annotators
    if raters > seats:
        raise InputError(
            f"design.raters_per_pair is {raters:,}, more than design.annotators ({seats:,}). "
            f"Set raters_per_pair to at most {seats:,}, or add annotators."
        )
    if not load and ratings < settings.main_pairs * raters:
        raise InputError(
            f"Too few pairs: {plural(ratings, 'rating')} leave some of the {seats:,} annotators without a "
            f"main pair. Raise design.main_pairs, or set design.annotators to at most {ratings:,}."
        )
    if not load:
        raise InputError(
            f"Too few pairs: with main_pairs at {settings.main_pairs:,} and raters_per_pair at {raters:,}, "
            f"some of the {seats:,} annotators would get no main pair. Use more pairs, set "
            f"design.raters_per_pair to at least {ceil(seats / settings.main_pairs):,}, "
            f"or set design.annotators to at most {ratings:,}."
        )
    # A seat ends on a main pair, which therefore cannot be repeated.
    settings = lower(settings, "repeats", load - 1, f"a seat has only {plural(load, 'main pair')}", notes)
    shared = settings.halo_pairs + settings.catch_pairs
    if settings.repeats:
        reason = f"a seat of {load + shared + settings.repeats} items has no room for a wider gap"
        settings = lower(settings, "repeat_gap", load + shared - 2, reason, notes)
    items = ratings + seats * (shared + settings.repeats)
    if items > MAX_ITEMS:
        raise InputError(
            f"The design has {items:,} items to rate, and the limit is {MAX_ITEMS:,}. "
            "Lower design.main_pairs, raters_per_pair or annotators."
        )
    return settings


def _overlap_notes(settings: DesignSettings) -> list[str]:
    raters, enough = settings.raters_per_pair, FEWEST_SHARED_PAIRS * settings.annotators
    if (
        settings.shared_count == settings.main_pairs
        or raters == 1
        or settings.shared_count * raters >= enough
    ):
        return []
    each = settings.shared_count * raters // settings.annotators
    return [
        f"Some annotators share only {plural(each, 'main pair')} with others, too few for the disagrees "
        f"flag. Set design.shared_pairs to at least {ceil(enough / raters):,} for that."
    ]


def raters_in_words(settings: DesignSettings) -> str:
    """Goes after a number of main pairs."""
    raters, everyone = settings.raters_per_pair, plural(settings.annotators, "annotator")
    if settings.shared_count == settings.main_pairs:
        return f"each rated by {raters} of {everyone}"
    return f"{settings.shared_count:,} of them rated by {raters} and the others by 1 of {everyone}"


def pair_counts(pairs: pd.DataFrame) -> dict[str, int]:
    """The numbers of main, halo and catch pairs in a table, by the names of their settings."""
    return {f"{kind}_pairs": int(pairs["kind"].eq(kind).sum()) for kind in PAIRS_IN_USE}
