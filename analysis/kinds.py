"""The kinds and states that all parts of pairjury share."""

from enum import StrEnum


class Kind(StrEnum):
    MAIN = "main"  # Gives the results.
    HALO = "halo"  # Alike in form only. Everyone rates it.
    REPEAT = "repeat"  # A second showing of a main pair, with its sides reversed.
    CATCH = "catch"  # One text on both sides.
    GOLD = "gold"  # From the settings, with the researcher's right answers. Everyone rates it.
    SPARE = "spare"  # Waits to replace an unsuitable main pair.
    SPARE_HALO = "spare_halo"


PAIRS_IN_USE = (Kind.MAIN, Kind.HALO, Kind.CATCH)
ITEM_KINDS = (Kind.MAIN, Kind.HALO, Kind.REPEAT, Kind.CATCH, Kind.GOLD)
# Someone who shares fewer main pairs with other raters cannot be said to agree or disagree with them.
FEWEST_SHARED_PAIRS = 10
# The handicap that a model judge gets for costing less. This one suits crowd workers, and 0.2 experts.
EPSILON = 0.1
# The column that says how many pairs of its pool a main pair stands for.
WEIGHT = "sampling_weight"
# The number that the statistics take for each answer to a preference.
PREFERENCE_CODES = {"a": 1, "tie": 0, "b": -1}
# A score column that ends in one of these is about that response alone.
SIDE_SUFFIXES = ("_a", "_b")


class SittingState(StrEnum):
    RATING = "rating"
    FINISHED = "finished"
    WITHDRAWN = "withdrawn"
    ERASED = "erased"


class Action(StrEnum):
    """An entry in a study's log of decisions."""

    EXCLUDED = "excluded"
    REINSTATED = "reinstated"
    DISPLACED = "displaced"
    WITHDREW = "withdrew"
    ERASED = "erased"
    CORRECTED = "corrected"
    REPORTED_PAIR = "reported_pair"
    LEFT_OUT_PAIR = "left_out_pair"
    RESTORED_PAIR = "restored_pair"


RULINGS = (Action.EXCLUDED, Action.REINSTATED)


class StudyKind(StrEnum):
    SIMILARITY = "similarity"
    PREFERENCE = "preference"  # Any study with a preference scale.
    SINGLE = "single"  # One response is shown at a time.

    @property
    def item(self) -> str:
        """The word for what is rated."""
        return "response" if self == StudyKind.SINGLE else "pair"


class Level(StrEnum):
    """A scale's level of measurement, which decides the statistics that suit it."""

    ORDINAL = "ordinal"
    INTERVAL = "interval"
    PREFERENCE = "preference"  # Ordinal, with a sign that depends on which response is A.
    NOMINAL = "nominal"
    TEXT = "text"


class FinishReason(StrEnum):
    """Why a model's reply ended. Servers have further words for a normal end."""

    STOP = "stop"
    LENGTH = "length"
    CONTENT_FILTER = "content_filter"
    REFUSAL = "refusal"
    EMPTY = "empty"


# The replies that are not a whole response, and what notes call them.
UNFINISHED: dict[str, str] = {
    FinishReason.LENGTH: "cut off",
    FinishReason.CONTENT_FILTER: "refused",
    FinishReason.REFUSAL: "refused",
    FinishReason.EMPTY: "empty",
}
