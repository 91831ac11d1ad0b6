"""What a pair is for."""

from enum import StrEnum


class Kind(StrEnum):
    MAIN = "main"  # Gives the results.
    HALO = "halo"  # Alike in form only. Everyone rates it.
    REPEAT = "repeat"  # A second showing of a main pair, with its sides reversed.
    CATCH = "catch"  # One text on both sides.
    SPARE = "spare"  # Waits to replace an unsuitable main pair.
    SPARE_HALO = "spare_halo"


PAIRS_IN_USE = (Kind.MAIN, Kind.HALO, Kind.CATCH)
ITEM_KINDS = (Kind.MAIN, Kind.HALO, Kind.REPEAT, Kind.CATCH)
